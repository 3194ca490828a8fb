apiVersion: v1
kind: ConfigMap
metadata:
  name: api
data:
  role: api
