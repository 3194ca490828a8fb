# Plain YAML, which Argo CD syncs without the plugin.
apiVersion: batch/v1
kind: Job
metadata:
  name: build-api-1-4
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: build
          image: registry.example/builder:1
          args: [--push, registry.example/api:1.4]
