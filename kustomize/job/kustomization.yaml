# What managed mode needs in a cluster, and the roles for teardown and release. See docs/job.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespaces.yaml
  - claim.yaml
  - sweep.yaml
  - teardown.yaml
