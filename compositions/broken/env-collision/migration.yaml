apiVersion: batch/v1
kind: Job
metadata: {name: migration, namespace: shop}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: example/api:1
          env:
            - name: POD
              value: migration
            - name: POD
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
