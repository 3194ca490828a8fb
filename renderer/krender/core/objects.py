"""Kubernetes objects as plain dicts."""

from typing import Any, NamedTuple

from krender.core import keys

Object = dict[str, Any]
GroupKind = tuple[str, str]
Steps = tuple[str | int, ...]  # the keys and positions that lead to a field
MAX_DEPTH = 150  # the deepest real CRDs have about 40 levels; later stages recurse


class Identity(NamedTuple):
    """What makes two objects the same one. The version is no part of it."""

    group: str
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace + '/' if self.namespace else ''}{self.name}"


def split_api_version(api_version: str) -> tuple[str, str]:
    """The group, which is empty for the core one, and the version."""
    group, _, version = api_version.rpartition("/")
    return group, version


def dig(value: Any, *path: str) -> Any:
    """The value at a path of keys, or None."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def extent(value: Any) -> tuple[int, int]:
    """How deep its dicts and lists nest, and how many there are. It does not recurse."""
    depth, count, level = 0, 0, [value]
    while level := [each for each in level if isinstance(each, (dict, list))]:
        depth, count = depth + 1, count + len(level)
        level = [x for each in level for x in (each.values() if isinstance(each, dict) else each)]
    return depth, count


def merged(base: Any, over: Any) -> Any:
    """Maps are merged, and anything else is replaced."""
    if not isinstance(base, dict) or not isinstance(over, dict):
        return over
    return base | {key: merged(base.get(key), item) for key, item in over.items()}


def group_kind(obj: Object) -> GroupKind:
    return obj["apiVersion"].rpartition("/")[0], obj["kind"]


def identity(obj: Object) -> Identity:
    own = metadata if isinstance(metadata := obj.get("metadata"), dict) else {}
    return Identity(*group_kind(obj), own.get("namespace") or "", own.get("name") or "")


def labels(obj: Object) -> dict[str, str]:
    return dig(obj, "metadata", "labels") or {}


def annotations(obj: Object) -> dict[str, str]:
    return dig(obj, "metadata", "annotations") or {}


def is_namespace(obj: Object) -> bool:
    return group_kind(obj) == ("", "Namespace")


def is_crd(obj: Object) -> bool:
    return group_kind(obj) == ("apiextensions.k8s.io", "CustomResourceDefinition")


def is_rgd(obj: Object) -> bool:
    return group_kind(obj) == ("kro.run", keys.RGD_KIND)


def is_hook(obj: Object) -> bool:
    """Argo CD makes a hook anew at each sync, and never prunes one."""
    phases = (dig(obj, "metadata", "annotations", key) for key in keys.HOOKS)
    return any(phase not in (None, "crd-install") for phase in phases)


def served_kind(rgd: Object) -> GroupKind:
    """The group and kind of an RGD's instances. A malformed RGD may have None for either."""
    group, kind = dig(rgd, "spec", "schema", "group"), dig(rgd, "spec", "schema", "kind")
    found: Any = (x if isinstance(x, str) else None for x in (group or "kro.run", kind))
    return next(found), next(found)


def crd_kind(crd: Object) -> GroupKind:
    return str(dig(crd, "spec", "group")), str(dig(crd, "spec", "names", "kind"))


def resources_of(rgd: Object) -> list[Any]:
    """Its entries, whatever each is. A malformed RGD has none."""
    entries = dig(rgd, "spec", "resources")
    return entries if isinstance(entries, list) else []
