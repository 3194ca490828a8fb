# KUSTOMIZE_PLUGIN_HOME=$PWD/kustomize/plugin \
#   kubectl kustomize --enable-alpha-plugins kustomize/examples/legacy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
generators:
  - render.yaml
sortOptions:
  order: fifo # the default order can put an instance before its RGD
