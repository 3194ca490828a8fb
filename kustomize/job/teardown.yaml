# RBAC cannot say "every kind that kro generates", so these two roles gather their rules by label.
# Add your own kinds as example-kinds/ does.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: krender-teardown
  namespace: krender-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: krender-release
  namespace: krender-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: krender-teardown
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {krender.dev/aggregate-to-teardown: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: krender-release
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {krender.dev/aggregate-to-release: "true"}
---
# To add the finalizer that makes their Pods go with them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: krender-teardown-pods
  labels:
    krender.dev/aggregate-to-teardown: "true"
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [patch]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: krender-release-claims
  labels:
    krender.dev/aggregate-to-release: "true"
    krender.dev/aggregate-to-teardown: "true" # for --keep
rules:
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list]
  - apiGroups: [kro.run]
    resources: [resourcegraphdefinitions]
    verbs: [get]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: krender-teardown
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: krender-teardown}
subjects:
  - {kind: ServiceAccount, name: krender-teardown, namespace: krender-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: krender-release
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: krender-release}
subjects:
  - {kind: ServiceAccount, name: krender-release, namespace: krender-system}
---
# For --remove-record.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: krender-teardown
  namespace: krender-records
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: krender-teardown
  namespace: krender-records
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: krender-teardown}
subjects:
  - {kind: ServiceAccount, name: krender-teardown, namespace: krender-system}
