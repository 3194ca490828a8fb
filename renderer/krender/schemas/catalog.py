"""The kinds whose schemas are known: Kubernetes' own, those of the CRDs at hand, and a few more."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from typing import cast

from krender.core import keys
from krender.core.diagnostics import suggest
from krender.core.frozen import frozen
from krender.core.objects import Object, dig, split_api_version
from krender.expr.types import Struct
from krender.schemas import builtin
from krender.schemas.openapi import OBJECT_META, builtin_type, resource_type

_Name = tuple[str, str]  # apiVersion, kind
_ANYTHING = {"x-kubernetes-preserve-unknown-fields": True}


@frozen
class Kind:
    api_version: str
    kind: str
    namespaced: bool
    type: Struct

    @cached_property
    def body(self) -> Struct:
        """The type without the three fields that every kind has."""
        shared = ("apiVersion", "kind", "metadata")
        members = {name: x for name, x in self.type.members.items() if name not in shared}
        return replace(self.type, load=lambda: members)


def object_meta() -> Struct:
    return cast(Struct, builtin_type(OBJECT_META))


class Catalog:
    def __init__(self, crds: Iterable[Object] = ()) -> None:
        self._custom: dict[_Name, Kind] = {}
        self.schemas: dict[_Name, Object] = {}  # of the CRDs, whole
        for crd in crds:
            self.add_crd(crd)

    def add_crd(self, crd: Object) -> None:
        """Learn each served version. A malformed CRD teaches nothing; the checks refuse it."""
        group, kind = dig(crd, "spec", "group"), dig(crd, "spec", "names", "kind")
        versions = dig(crd, "spec", "versions")
        if not (isinstance(group, str) and isinstance(kind, str) and isinstance(versions, list)):
            return
        namespaced = dig(crd, "spec", "scope") != "Cluster"
        for version in versions:
            if not dig(version, "served"):
                continue
            api_version = f"{group}/{version.get('name')}"
            schema = dig(version, "schema", "openAPIV3Schema")
            struct = resource_type(
                schema if isinstance(schema, dict) else _ANYTHING, f"{api_version}.{kind}"
            )
            self._custom[api_version, kind] = Kind(api_version, kind, namespaced, struct)
            if isinstance(schema, dict) and "metadata" in crd:  # which an RGD's stand-in lacks
                self.schemas[api_version, kind] = schema

    def add_kind(self, kind: Kind) -> None:
        self._custom[kind.api_version, kind.kind] = kind

    def find(self, api_version: str, kind: str) -> Kind | None:
        if (name := f"{api_version} {kind}") in builtin.served():
            return _built_in(name)
        return self._custom.get((api_version, kind)) or _bundled(api_version, kind)

    def misspelling(self, api_version: str, kind: str) -> str | None:
        """The fix for a kind that cannot be served. None if it is, or may be a custom one."""
        if self.find(api_version, kind) or f"{api_version} {kind}" in builtin.served_elsewhere():
            return None
        group = _group(api_version)
        own = [cast(_Name, tuple(name.split())) for name in builtin.served()]
        # A CRD's group must have a dot, so a group without one is Kubernetes' own or nobody's.
        if "." not in group or any(_group(each) == group for each, _ in own):
            return _builtin_fix(api_version, kind, own)
        siblings = [name for name in self._custom if _group(name[0]) == group]
        if group == _group(keys.RGD_API_VERSION) and kind != keys.RGD_KIND:
            siblings.append((keys.RGD_API_VERSION, keys.RGD_KIND))
        return _custom_fix(kind, siblings) or _group_fix(group, kind, own)


@cache
def _built_in(name: str) -> Kind:
    entry, (api_version, kind) = builtin.served()[name], name.split()
    struct = cast(Struct, builtin_type(entry["definition"]))
    return Kind(api_version, kind, entry["namespaced"], struct)


@cache
def _bundled(api_version: str, kind: str) -> Kind | None:
    """The project's own CRD comes first, since its cluster may have another release."""
    if (entry := builtin.bundled(api_version, kind)) is None:
        return None
    struct = resource_type(entry["schema"], f"{api_version}.{kind}")
    return Kind(api_version, kind, entry["namespaced"], struct)


def _group(api_version: str) -> str:
    return split_api_version(api_version)[0]


def _nearest(word: str, known: Iterable[str], cutoff: float) -> str | None:
    from difflib import get_close_matches

    by_lower = {each.lower(): each for each in known}
    close = get_close_matches(word.lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[close[0]] if close else None


def _write(kind: str, meant: str, known: list[_Name], group: str) -> str:
    versions = [api_version for api_version, each in known if each == meant]
    api_version = next((each for each in versions if _group(each) == group), versions[0])
    if meant == kind:
        return f"{kind} is served as `apiVersion: {api_version}`"
    return f"did you mean `{meant}`, with `apiVersion: {api_version}`?"


def _builtin_fix(api_version: str, kind: str, own: list[_Name]) -> str:
    if meant := _nearest(kind, (each for _, each in own), cutoff=0.8):
        return _write(kind, meant, own, _group(api_version))
    unknown = f"Kubernetes {builtin.kubernetes_version()} has no such kind"
    if in_version := [each for version, each in own if version == api_version]:
        return f"{unknown}; {suggest(kind, in_version)}"
    return f"{unknown}; a custom kind's apiVersion is like `example.com/v1`"


def _custom_fix(kind: str, siblings: list[_Name]) -> str | None:
    # A project may hold only some of a group's CRDs, and TCPRoute is no slip for TLSRoute.
    meant = _nearest(kind, (each for _, each in siblings), cutoff=0.9)
    return _write(kind, meant, siblings, "") if meant else None


def _group_fix(group: str, kind: str, own: list[_Name]) -> str | None:
    if group.endswith("x-k8s.io"):  # where Kubernetes' extensions live, under like names
        return None
    meant = _nearest(group, (_group(version) for version, each in own if each == kind), cutoff=0.9)
    return _write(kind, kind, own, meant) if meant else None
