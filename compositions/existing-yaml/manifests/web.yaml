apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  selector:
    matchLabels: &labels
      app: guestbook
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: web
          image: nginx:1.25
          command: [sh, /scripts/start.sh]
          ports:
            - containerPort: 80
          resources:
            limits: {cpu: 0.5, memory: 128Mi}
          volumeMounts:
            - {name: scripts, mountPath: /scripts}
      volumes:
        - name: scripts
          configMap: {name: scripts, defaultMode: 0555}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector:
    app: guestbook
  ports:
    - port: 80
