apiVersion: v1
kind: ConfigMap
metadata:
  name: db
data:
  DB_HOST: db.shop
