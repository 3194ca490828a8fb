apiVersion: v1
kind: ConfigMap
metadata:
  name: scripts
data:
  start.sh: |
    echo "Served by ${HOSTNAME}" > /usr/share/nginx/html/index.html
    exec nginx -g 'daemon off;'
