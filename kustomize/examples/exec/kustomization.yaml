# kustomize build --enable-alpha-plugins --enable-exec kustomize/examples/exec
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
generators:
  - render.yaml
sortOptions:
  order: fifo # the default order can put an instance before its RGD
patches:
  # Without --enable-exec, kustomize skips the generator and succeeds with nothing, which a
  # pruning apply would act on. This patch changes nothing, and fails if its object is missing.
  # It must have no `target:`.
  - patch: "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"
