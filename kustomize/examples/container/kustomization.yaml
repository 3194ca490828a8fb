# docker build --target function --tag krender-function .
# kustomize build --enable-alpha-plugins kustomize/examples/container
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
generators:
  - render.yaml
sortOptions:
  order: fifo # the default order can put an instance before its RGD
