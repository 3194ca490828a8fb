apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
  annotations:
    # A server-side diff meets the old CRD, so a commit that adds a spec field would never sync.
    # For the same reason, never add the sync option ServerSideApply=true.
    argocd.argoproj.io/compare-options: ServerSideDiff=false
spec:
  project: platform
  source:
    repoURL: https://git.example/infra.git
    targetRevision: main
    path: compositions/webapp
    plugin:
      # Without the name, Argo CD ignores a plugin that fails to answer, and prunes what it rendered.
      name: krender
  destination:
    name: in-cluster
    namespace: default
  syncPolicy:
    automated: {prune: true, selfHeal: true}
