# Also holds the backups of `migrate`. Let no AppProject target it.
apiVersion: v1
kind: Namespace
metadata:
  name: krender-deploy
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: krender-deployer
  namespace: krender-deploy
