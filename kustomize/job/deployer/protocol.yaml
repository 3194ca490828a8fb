# What the commands need whatever the file holds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: krender-deployer
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, create, patch]
  - apiGroups: [kro.run]
    resources: [resourcegraphdefinitions]
    verbs: [get, list, create, patch]
  # A patch to the generated CRD's annotations is what makes kro reconcile its instances.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: krender-deployer
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: krender-deployer}
subjects:
  - {kind: ServiceAccount, name: krender-deployer, namespace: krender-deploy}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: krender-backups
  namespace: krender-deploy
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: krender-backups
  namespace: krender-deploy
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: krender-backups}
subjects:
  - {kind: ServiceAccount, name: krender-deployer, namespace: krender-deploy}
