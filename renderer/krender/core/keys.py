"""Label and annotation keys. Clusters store them, so none may ever be respelt."""

# TypeKro's spelling, so that a cluster deployed with it can be taken over in place.
HOISTED_NAMESPACES = "typekro.io/hoisted-namespaces"  # on an instance: a compact JSON array
CREATED_BY_RGD = "typekro.io/created-by-rgd"  # the ownership stamp; never rendered
ARTIFACT_BINDINGS_FIELD = "typekroArtifactBindings"

LIFECYCLE = "krender.dev/lifecycle"  # label on Namespaces and RGDs: plain or managed
RGD_NAME = "krender.dev/rgd"  # label on an instance
DEPENDS_ON = "krender.dev/depends-on"  # on a child: its expression makes kro wait
ENCRYPTED_FOR = "krender.dev/encrypted-for-namespace"  # on a child that is tied to one
PROVIDES_CRDS = "krender.dev/provides-crds"  # on a HelmRelease, and on each instance above it
# On an RGD: JSON from each dotted status path to the OpenAPI type that kro will infer for it.
# The job has no type checker, and reads this to compare an RGD with the live CRD.
STATUS_TYPES = "krender.dev/status-types"

RGD_API_VERSION = "kro.run/v1alpha1"
RGD_KIND = "ResourceGraphDefinition"
KRO_PREFIX = "kro.run/"
ALLOW_BREAKING_CHANGES = "kro.run/allow-breaking-changes"
DELETION_POLICY = "kro.run/deletion-policy"
APPLYSET_PART_OF = "applyset.kubernetes.io/part-of"

SYNC_WAVE = "argocd.argoproj.io/sync-wave"
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
COMPARE_OPTIONS = "argocd.argoproj.io/compare-options"
HOOKS = ("argocd.argoproj.io/hook", "helm.sh/hook")  # Argo CD honours both
FLUX_PRUNE = "kustomize.toolkit.fluxcd.io/prune"
