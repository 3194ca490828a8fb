# List this folder under `components:` in the kustomization that installs Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ../admission-policy
patches:
  - path: sidecar.yaml
    target: {kind: Deployment, name: argocd-repo-server}
  - path: health.yaml
    target: {kind: ConfigMap, name: argocd-cm}
