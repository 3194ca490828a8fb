# Its accounts can list every Secret and delete Namespaces, so no AppProject may target it.
apiVersion: v1
kind: Namespace
metadata:
  name: krender-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Every managed Application writes its record and runs its claim hook here.
apiVersion: v1
kind: Namespace
metadata:
  name: krender-records
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    # Without the records, the sweep would take everything empty for unwanted.
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
