apiVersion: krender.dev/v1alpha1
kind: Render
metadata:
  name: shop
  annotations:
    config.kubernetes.io/function: |
      exec: {path: krender, args: [fn]}
spec:
  path: ../../../compositions/webapp
