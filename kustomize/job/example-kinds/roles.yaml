apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: krender-example-teardown
  labels:
    krender.dev/aggregate-to-teardown: "true"
rules:
  - apiGroups: [example.com] # the instances
    resources: ["*"]
    verbs: [delete]
---
# Only for `teardown --keep`, which deletes the other children itself.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: krender-example-keep
  labels:
    krender.dev/aggregate-to-teardown: "true"
rules:
  - apiGroups: [example.com]
    resources: ["*"]
    verbs: [patch]
  - apiGroups: [""] # children to keep, besides claims
    resources: [configmaps]
    verbs: [patch]
  - apiGroups: ["", apps, batch, networking.k8s.io]
    resources:
      - configmaps
      - secrets
      - services
      - persistentvolumeclaims
      - deployments
      - statefulsets
      - jobs
      - cronjobs
      - ingresses
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: krender-example-release
  labels:
    krender.dev/aggregate-to-release: "true"
rules:
  - apiGroups: [example.com]
    resources: ["*"]
    verbs: [patch]
  - apiGroups: [""] # children to release, besides claims
    resources: [configmaps]
    verbs: [patch]
