apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: platform
  namespace: argocd
spec:
  sourceRepos: [https://git.example/infra.git]
  destinations: # every namespace that holds an instance
    - {name: in-cluster, namespace: default}
  clusterResourceWhitelist:
    - {group: "", kind: Namespace}
    - {group: kro.run, kind: ResourceGraphDefinition}
