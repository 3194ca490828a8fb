apiVersion: v1
kind: ServiceAccount
metadata:
  name: krender-claim
  namespace: krender-records
---
# It cannot patch, so it can never stamp a Namespace that exists.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: krender-claim
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: krender-claim
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: krender-claim}
subjects:
  - {kind: ServiceAccount, name: krender-claim, namespace: krender-records}
