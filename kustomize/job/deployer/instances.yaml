# The instances. Put the API groups of your compositions in place of example.com.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: krender-deployer-instances
rules:
  - apiGroups: [kro.run, example.com]
    resources: ["*"]
    verbs: [get, list, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: krender-deployer-instances
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: krender-deployer-instances}
subjects:
  - {kind: ServiceAccount, name: krender-deployer, namespace: krender-deploy}
