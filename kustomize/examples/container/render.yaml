apiVersion: krender.dev/v1alpha1
kind: Render
metadata:
  name: greeting
  annotations:
    # The container sees only what is mounted, and kustomize mounts nothing above this folder.
    config.kubernetes.io/function: |
      container:
        image: krender-function
        mounts:
          - {type: bind, src: ., dst: /source}
spec:
  path: .
  parameters: {text: hello from kustomize}
