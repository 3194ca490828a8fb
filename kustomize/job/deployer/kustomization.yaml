# The service account for `krender-job deploy`, `verify`, `guard`, `claim`, `adopt` and `migrate`.
# No role here can delete anything. See docs/job.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - account.yaml
  - protocol.yaml
  - instances.yaml
  - workloads.yaml
