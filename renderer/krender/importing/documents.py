"""The objects of the input, without what a cluster or a render has added to them."""

from __future__ import annotations

import copy
from dataclasses import replace
from typing import Any, NamedTuple

from krender.core import keys
from krender.core.diagnostics import Diagnostic, Location
from krender.core.objects import Object, dig, group_kind, identity, is_rgd
from krender.core.yaml_lines import Steps, field_line

_SET_BY_SERVER = ("uid", "resourceVersion", "generation", "managedFields", "selfLink")
_APPLIED = ("kubectl.kubernetes.io/last-applied-configuration", "argocd.argoproj.io/tracking-id")
_SET_BY_KRO = ("kro.run/", "internal.kro.run/", "applyset.kubernetes.io/")
_RECONCILE = "kro.run/reconcile"
_RENDERED = (keys.STATUS_TYPES, keys.LIFECYCLE, keys.RGD_NAME)


class Document(NamedTuple):
    object: Object
    location: Location

    def problem(self, code: str, message: str, fix: str, steps: Steps = ()) -> Diagnostic:
        name = str(identity(self.object)).rstrip()
        about = message if message.startswith(f"{name} ") else f"{name}: {message}"
        return Diagnostic(code, about, fix, field_line(self.location, steps), sensitive=True)

    def warning(self, code: str, message: str, fix: str, steps: Steps = ()) -> Diagnostic:
        return replace(self.problem(code, message, fix, steps), severity="warning")


def as_authored(obj: Object, *, of_kro: bool) -> Object:
    """`of_kro` is for an RGD or an instance, on which kro and krender put keys of their own."""
    obj = copy.deepcopy(obj)
    metadata = obj.get("metadata", {})
    if "resourceVersion" in metadata and "uid" in metadata:  # it comes from `kubectl get`
        _remove(metadata, *_SET_BY_SERVER, "creationTimestamp")
        _remove(obj, "status")
    _remove(metadata.get("annotations"), *_APPLIED)
    if of_kro:
        for held in (metadata.get("labels"), metadata.get("annotations")):
            own = (x for x in held or () if str(x).startswith(_SET_BY_KRO) and x != _RECONCILE)
            _remove(held, *own, *_RENDERED)
        if metadata.get("finalizers") == ["kro.run/finalizer"]:
            del metadata["finalizers"]
    if is_rgd(obj):
        _remove(metadata, "namespace")  # the API server ignores it
    _remove(metadata, *(key for key in ("labels", "annotations") if not metadata.get(key)))
    _without_null_times(obj)
    return obj


def _remove(held: Any, *names: str) -> None:
    for name in names if isinstance(held, dict) else ():
        held.pop(name, None)


def _without_null_times(value: Any) -> None:
    """Go's encoder writes `creationTimestamp: null`, which says nothing."""
    if isinstance(metadata := dig(value, "metadata"), dict) and not metadata.get(
        "creationTimestamp"
    ):
        _remove(metadata, "creationTimestamp")
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            _without_null_times(each)


def has_null(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(has_null, value.values() if isinstance(value, dict) else value))
    return value is None


def written_secrets(obj: Object) -> list[str]:
    """The keys of a Secret whose values are written out."""
    if not isinstance(obj.get("apiVersion"), str) or group_kind(obj) != ("", "Secret"):
        return []
    maps = (obj[x] for x in ("data", "stringData") if isinstance(obj.get(x), dict))
    return [key for each in maps for key, text in each.items() if text and "${" not in str(text)]
