# Plain objects and direct-mode output; `migrate` also lists an instance's children.
# Add the other kinds that your files hold. A file of RGDs and instances alone needs none of this.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: krender-deployer-workloads
rules:
  - apiGroups: [""]
    resources: [configmaps, persistentvolumeclaims, secrets, serviceaccounts, services]
    verbs: [get, list, create, patch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [get, list, create, patch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list, create, patch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, create, patch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [get, list, create, patch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, create, patch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, create, patch]
  - apiGroups: [source.toolkit.fluxcd.io, helm.toolkit.fluxcd.io]
    resources: [helmrepositories, helmreleases]
    verbs: [get, list, create, patch]
  - apiGroups: [external-secrets.io, bitnami.com]
    resources: [externalsecrets, sealedsecrets]
    verbs: [get, list, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: krender-deployer-workloads
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: krender-deployer-workloads}
subjects:
  - {kind: ServiceAccount, name: krender-deployer, namespace: krender-deploy}
