"""Which objects take something with them that a later render cannot bring back."""

from __future__ import annotations

from krender.core.objects import Object, dig, group_kind

APPLICATION = ("argoproj.io", "Application")
HELM_RELEASE = ("helm.toolkit.fluxcd.io", "HelmRelease")

_STATEFUL = {
    ("", "Namespace"),
    ("", "PersistentVolume"),
    ("", "PersistentVolumeClaim"),
    ("", "Secret"),
    ("apiextensions.k8s.io", "CustomResourceDefinition"),
    ("apps", "StatefulSet"),
}
# Any other group is taken to hold state: its object may stand for a database or a bucket.
_CONFIGURATION_GROUPS = {
    "",
    "admissionregistration.k8s.io",
    "apiregistration.k8s.io",
    "apps",
    "autoscaling",
    "autoscaling.k8s.io",
    "batch",
    "certificates.k8s.io",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "flowcontrol.apiserver.k8s.io",
    "gateway.networking.k8s.io",
    "networking.istio.io",
    "networking.k8s.io",
    "node.k8s.io",
    "policy",
    "rbac.authorization.k8s.io",
    "resource.k8s.io",
    "scheduling.k8s.io",
    "source.toolkit.fluxcd.io",
    "storage.k8s.io",
}
_CONFIGURATION_KINDS = {
    ("cert-manager.io", "ClusterIssuer"),
    ("cert-manager.io", "Issuer"),
    ("monitoring.coreos.com", "PodMonitor"),
    ("monitoring.coreos.com", "PrometheusRule"),
    ("monitoring.coreos.com", "ServiceMonitor"),
}
_ALSO_DELETED = {
    ("", "Namespace"): "Everything in the Namespace goes with it.",
    ("apiextensions.k8s.io", "CustomResourceDefinition"): "Every object of its kind goes with it.",
    HELM_RELEASE: "Flux uninstalls the release.",
    ("kro.run", "ResourceGraphDefinition"): (
        "kro stops serving the kind at once, and deleting an instance hangs until the RGD returns."
    ),
}


def is_stateful(obj: Object) -> bool:
    kind = group_kind(obj)
    if kind == APPLICATION:
        return _cascades(obj)
    return kind in _STATEFUL or not (
        kind[0] in _CONFIGURATION_GROUPS or kind in _CONFIGURATION_KINDS
    )


def consequences(obj: Object) -> tuple[str, ...]:
    """What else the deletion of this object does."""
    kind = group_kind(obj)
    if kind == APPLICATION:
        if _cascades(obj):
            return ("Its finalizer makes Argo CD delete everything that it deployed.",)
        return ("What it deployed stays, and nothing manages it.",)
    if kind == ("apps", "StatefulSet") and _claim_policy(obj, "whenDeleted") == "Delete":
        return ("Its claims go with it, because of whenDeleted: Delete.",)
    return (_ALSO_DELETED[kind],) if kind in _ALSO_DELETED else ()


def claims_lost_by_scaling(old: Object, new: Object) -> list[str]:
    """The names of the claims that a StatefulSet deletes as it shrinks."""
    if group_kind(new) != ("apps", "StatefulSet") or _claim_policy(new, "whenScaled") != "Delete":
        return []
    templates, before, after = dig(old, "spec", "volumeClaimTemplates"), _pods(old), _pods(new)
    if not isinstance(templates, list) or before is None or after is None:
        return []
    return [
        f"{dig(template, 'metadata', 'name')}-{dig(old, 'metadata', 'name')}-{ordinal}"
        for template in templates
        for ordinal in before[:1000]
        if ordinal not in after
    ]


def _pods(stateful_set: Object) -> range | None:
    start = dig(stateful_set, "spec", "ordinals", "start") or 0
    replicas = dig(stateful_set, "spec", "replicas")
    count = 1 if replicas is None else replicas
    return (
        range(start, start + count) if isinstance(start, int) and isinstance(count, int) else None
    )


def _claim_policy(stateful_set: Object, when: str) -> object:
    return dig(stateful_set, "spec", "persistentVolumeClaimRetentionPolicy", when)


def _cascades(application: Object) -> bool:
    finalizers = dig(application, "metadata", "finalizers") or []
    if not isinstance(finalizers, list):
        return True
    return any(
        str(name).startswith("resources-finalizer.argocd.argoproj.io") for name in finalizers
    )
