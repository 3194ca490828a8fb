"""Updates that the API server refuses. The live tests hold this table against a real one."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from krender.core.objects import Object, dig, group_kind
from krender.core.simpleschema import (
    IMMUTABLE_RULE,
    LIST_MAP_KEYS,
    VALIDATIONS,
    Schema,
    member_schema,
)
from krender.diff.fields import FieldChange, Path, Runtime
from krender.expr.functions.quantities import parse_quantity
from krender.expr.values import EvaluationError

_RBAC = "rbac.authorization.k8s.io"
_VOLUME_SOURCES = (
    "awsElasticBlockStore azureDisk azureFile cephfs cinder csi fc flexVolume flocker "
    "gcePersistentDisk glusterfs hostPath iscsi local nfs photonPersistentDisk portworxVolume "
    "quobyte rbd scaleIO storageos vsphereVolume"
)


def _spec(names: str) -> str:
    return " ".join(f"spec.{name}" for name in names.split())


# `path=value` gives what the server fills in. `path?` may be set once, where it was not set.
_FIELDS = {
    ("", "PersistentVolume"): _spec(f"{_VOLUME_SOURCES} nodeAffinity? volumeMode=Filesystem"),
    ("", "PersistentVolumeClaim"): _spec(
        "accessModes dataSource dataSourceRef selector storageClassName volumeMode=Filesystem "
        "volumeName?"
    ),
    ("", "ResourceQuota"): "spec.scopes",
    ("", "Secret"): "type=Opaque",
    ("apiextensions.k8s.io", "CustomResourceDefinition"): _spec("names.kind scope"),
    ("apps", "DaemonSet"): "spec.selector",
    ("apps", "Deployment"): "spec.selector",
    ("apps", "ReplicaSet"): "spec.selector",
    ("apps", "StatefulSet"): _spec(
        "podManagementPolicy=OrderedReady selector serviceName volumeClaimTemplates"
    ),
    ("batch", "Job"): _spec(
        "backoffLimitPerIndex completionMode=NonIndexed managedBy podFailurePolicy selector "
        "successPolicy template"
    ),
    ("discovery.k8s.io", "EndpointSlice"): "addressType",
    ("networking.k8s.io", "IngressClass"): "spec.controller",
    ("node.k8s.io", "RuntimeClass"): "handler",
    (_RBAC, "ClusterRoleBinding"): "roleRef.kind roleRef.name",
    (_RBAC, "RoleBinding"): "roleRef.kind roleRef.name",
    ("resource.k8s.io", "ResourceClaim"): "spec",
    ("resource.k8s.io", "ResourceClaimTemplate"): "spec",
    ("scheduling.k8s.io", "PriorityClass"): "preemptionPolicy=PreemptLowerPriority value",
    ("storage.k8s.io", "CSIDriver"): _spec("attachRequired=true volumeLifecycleModes"),
    ("storage.k8s.io", "StorageClass"): (
        "parameters provisioner reclaimPolicy=Delete volumeBindingMode=Immediate"
    ),
    ("storage.k8s.io", "VolumeAttributesClass"): "driverName parameters",
}
# Values that read back the same whether they are written or left out, at any depth.
_IMPLIED = {
    "apiVersion": "v1",
    "kind": "PersistentVolumeClaim",
    "volumeMode": "Filesystem",
    "protocol": "TCP",
    "dnsPolicy": "ClusterFirst",
    "terminationGracePeriodSeconds": 30,
    "volumeLifecycleModes": ["Persistent"],
}
_MUTABLE_IN_A_POD = ("activeDeadlineSeconds", "schedulingGates", "tolerations")


def refused_fields(old: Object, new: Object) -> Iterator[FieldChange]:
    """For a built-in kind."""
    for entry in _FIELDS.get(group_kind(new), "").split():
        dotted, _, default = entry.partition("=")
        filled = {"": None, "true": True}.get(default, default)
        change = _change(old, new, dotted.removesuffix("?"), filled)
        if change and not (dotted.endswith("?") and change.old is None):
            yield change
    if rule := _RULES.get(group_kind(new)):
        yield from filter(None, rule(old, new))


def refused_by_schema(schema: Schema, old: Any, new: Any, path: Path = ()) -> Iterator[FieldChange]:
    """For a custom kind. The server tries `self == oldSelf` only where both values exist."""
    if old is None or new is None or old == new:
        return
    rules = {"".join(rule.get("rule", "").split()) for rule in schema.get(VALIDATIONS, ())}
    if rules & {IMMUTABLE_RULE.replace(" ", ""), "oldSelf==self"}:
        if not (_unordered(schema, old, new) and all(item in old for item in new)):
            yield FieldChange(path, old, new)
    elif isinstance(old, dict) and isinstance(new, dict):
        for key in new:
            if member := member_schema(schema, key):
                yield from refused_by_schema(member, old.get(key), new[key], (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and (keys := schema.get(LIST_MAP_KEYS)):
        for index, item in enumerate(new):
            for before in old:
                if all(dig(before, key) == dig(item, key) for key in keys):
                    yield from refused_by_schema(schema["items"], before, item, (*path, index))


def _unordered(schema: Schema, old: Any, new: Any) -> bool:
    keyed = schema.get("x-kubernetes-list-type") in ("set", "map")
    return keyed and isinstance(old, list) and isinstance(new, list) and len(old) == len(new)


def _change(old: Object, new: Object, dotted: str, default: Any = None) -> FieldChange | None:
    path = tuple(dotted.split("."))
    before, after = _at(old, path), _at(new, path)
    stored = [_stored(path[-1], default if value is None else value) for value in (before, after)]
    return FieldChange(path, before, after) if stored[0] != stored[1] else None


def _at(value: Any, path: tuple[str, ...]) -> Any:
    """Like `dig`, but what lies beneath a run-time value is one too."""
    for key in path:
        value = value if isinstance(value, Runtime) else dig(value, key)
    return value


def _stored(key: str, value: Any) -> Any:
    """Without the differences of spelling that the server does not keep."""
    if value == _IMPLIED.get(key):
        return None
    if isinstance(value, dict):
        members = {name: _stored(name, member) for name, member in value.items()}
        return {name: member for name, member in members.items() if member is not None} or None
    if isinstance(value, list):
        return [_stored("", item) for item in value] or None
    if key == "storage":
        return _bytes(value) or value
    return None if value == "" and key != "storageClassName" else value


def _bytes(quantity: Any) -> Fraction | None:
    try:
        return parse_quantity(str(quantity)).amount
    except EvaluationError:
        return None


def _sealed_data(old: Object, new: Object) -> Iterator[FieldChange | None]:
    if old.get("immutable") is True:
        for key in ("immutable", "data", "binaryData", "stringData"):
            yield _change(old, new, key)


def _claim(old: Object, new: Object) -> Iterator[FieldChange | None]:
    if change := _change(old, new, "spec.resources.requests.storage"):
        before, after = _bytes(change.old), _bytes(change.new)
        if before is not None and after is not None and after < before:
            yield change


def _job(old: Object, new: Object) -> Iterator[FieldChange | None]:
    scales_as_one = dig(new, "spec", "completions") == dig(new, "spec", "parallelism")
    if dig(new, "spec", "completionMode") != "Indexed" or not scales_as_one:
        unbounded = dig(old, "spec", "parallelism") is not None
        yield _change(old, new, "spec.completions", None if unbounded else 1)


def _service(old: Object, new: Object) -> Iterator[FieldChange | None]:
    types = {str(dig(side, "spec", "type")) for side in (old, new)}
    if "ExternalName" in types:  # it has no address to keep
        return
    for dotted in ("spec.clusterIP", "spec.healthCheckNodePort"):
        change = _change(old, new, dotted)
        yield change if change and change.new is not None else None
    for key in ("clusterIPs", "ipFamilies"):
        before, after = dig(old, "spec", key), dig(new, "spec", key)
        if isinstance(before, list) and isinstance(after, list) and before[:1] != after[:1]:
            yield FieldChange(("spec", key), before, after)
    if types == {"LoadBalancer"}:
        yield _change(old, new, "spec.loadBalancerClass")


def _pod(old: Object, new: Object) -> Iterator[FieldChange | None]:
    before, after = _fixed_part(old.get("spec")), _fixed_part(new.get("spec"))
    for key in {**before, **after}:
        yield _change({"spec": before}, {"spec": after}, f"spec.{key}")


def _fixed_part(spec: Any) -> Object:
    if not isinstance(spec, dict):
        return {}
    fixed = {key: value for key, value in spec.items() if key not in _MUTABLE_IN_A_POD}
    for key in ("containers", "initContainers"):
        if isinstance(fixed.get(key), list):
            fixed[key] = [c | {"image": None} if isinstance(c, dict) else c for c in fixed[key]]
    return fixed


_RULES = {
    ("", "ConfigMap"): _sealed_data,
    ("", "PersistentVolumeClaim"): _claim,
    ("", "Pod"): _pod,
    ("", "Secret"): _sealed_data,
    ("", "Service"): _service,
    ("batch", "Job"): _job,
}
