apiVersion: krender.dev/v1alpha1
kind: Render
metadata:
  name: shop
spec:
  path: ../../../compositions/webapp
