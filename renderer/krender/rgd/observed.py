"""What expressions can read of an object: its template, and what a cluster has said of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from krender.core.objects import Identity, Object, dig, group_kind, labels, merged
from krender.expr.access import step
from krender.expr.functions.conversions import to_base64
from krender.expr.types import MapOf, Type
from krender.expr.values import EvaluationError, Record, Unknown
from krender.rgd.expansion import known_identity
from krender.rgd.fields import type_of_field

# The labels and annotations that kro, Argo CD and kubectl add to what they apply.
_ADDED_KEYS = (
    *("kro.run/", "internal.kro.run/", "applyset.kubernetes.io/", "argocd.argoproj.io/"),
    *("app.kubernetes.io/managed-by", "kubectl.kubernetes.io/", "kubernetes.io/"),
)
_SERVER_METADATA = ("uid", "creationTimestamp", "generation", "resourceVersion", "finalizers")


class Observed:
    """The objects that a cluster has answered for.

    `by_reference` gives fields by a resource's id instead, as in `app` or `workers[0]`.
    With `complete`, an external object that is not here does not exist.
    """

    def __init__(
        self,
        objects: Sequence[Object] = (),
        *,
        by_reference: Mapping[str, Any] | None = None,
        complete: bool = False,
    ) -> None:
        self.by_reference = by_reference or {}
        self._objects = {name: each for each in objects if (name := known_identity(each))}
        self.complete = complete

    def find(self, wanted: Identity | None, *, scope_assumed: bool = False) -> Object | None:
        if wanted is None:
            return None
        if scope_assumed and wanted not in self._objects:
            wanted = wanted._replace(namespace="")
        return self._objects.get(wanted)

    def select(self, reference: Object) -> list[Object] | None:
        """What a selector matches, or None if nothing is known of that kind."""
        kind, namespace = group_kind(reference), dig(reference, "metadata", "namespace")
        of_kind = sorted(x for x in self._objects if x[:2] == kind)
        if not of_kind and not self.complete:
            return None
        selector = dig(reference, "metadata", "selector") or {}
        near = (
            self._objects[x] for x in of_kind if not namespace or x.namespace in ("", namespace)
        )
        return [each for each in near if _matches(selector, labels(each))]


def _matches(selector: Any, found: Mapping[str, str]) -> bool:
    try:
        exact = (selector.get("matchLabels") or {}).items()
        return all(found.get(key) == value for key, value in exact) and all(
            _holds(each, found) for each in selector.get("matchExpressions") or ()
        )
    except (AttributeError, KeyError, TypeError):
        raise EvaluationError("the selector is not a label selector") from None


def _holds(requirement: Object, found: Mapping[str, str]) -> bool:
    exists = requirement["key"] in found
    listed = exists and found[requirement["key"]] in (requirement.get("values") or ())
    verdicts = {"In": listed, "NotIn": not listed, "Exists": exists, "DoesNotExist": not exists}
    return verdicts[requirement["operator"]]


def read_back(obj: Object) -> Object:
    """A Secret's `stringData` is never read back: it becomes `data`."""
    if group_kind(obj) != ("", "Secret") or "stringData" not in obj:
        return obj
    texts, data = obj["stringData"], obj.get("data") or {}
    if isinstance(texts, dict) and isinstance(data, dict):
        data = data | {
            key: to_base64(text.encode()) if isinstance(text, str) else text
            for key, text in texts.items()
        }
    elif isinstance(texts, Unknown):
        data = texts
    return {key: item for key, item in obj.items() if key != "stringData"} | {"data": data}


def partly_known(value: Any, type_: Type, reference: str) -> Any:
    """The value, where a field that it lacks is Unknown, since a cluster may fill it in."""
    if isinstance(value, list):
        item_type = type_of_field(type_, 0)
        return [partly_known(x, item_type, step(reference, at)) for at, x in enumerate(value)]
    if not isinstance(value, dict):
        return value
    fields = {
        key: item
        if not isinstance(item, (dict, list))
        else partly_known(item, type_of_field(type_, key), step(reference, key))
        for key, item in value.items()
    }
    if (
        not isinstance(type_, MapOf)
        or reference.endswith(".annotations")
        or ".status." in reference
    ):
        return Record.partial(fields, reference)
    # Nothing adds to the other maps that a template sets, such as a ConfigMap's data.
    return Record.partial(fields, reference, _ADDED_KEYS if reference.endswith(".labels") else ())


def instance_in_scope(instance: Object, live: Object | None) -> Object:
    """`schema`. Its spec is the one given, even where the cluster still holds an older one."""
    metadata = dict(instance["metadata"])
    if live is None:
        for key in ("labels", "annotations"):
            given = metadata[key] if isinstance(metadata.get(key), dict) else {}
            metadata[key] = Record.partial(given, f"schema.metadata.{key}", _ADDED_KEYS)
        metadata = Record.partial(metadata, "schema.metadata", _SERVER_METADATA)
    else:
        metadata = merged(live["metadata"], metadata)
    return {key: item for key, item in instance.items() if key != "status"} | {"metadata": metadata}
