"""The classes behind `k8s.*`."""

from __future__ import annotations

from functools import cache
from typing import Any

from krender.core.diagnostics import Diagnostic, RenderError, refuse, suggest, user_location
from krender.expr.types import Member
from krender.schemas import builtin
from krender.schemas.catalog import Catalog, Kind

_OPTIONS = ("ready_when", "include_when", "depends_on", "deletion_policy")


@cache
def api_versions() -> dict[str, str]:
    """The preferred apiVersion of each kind that can be applied."""
    found: dict[str, str] = {}
    for name, entry in builtin.served().items():
        if entry["appliable"]:
            api_version, kind = name.split()
            found.setdefault(kind, api_version)
    return found


def builtin_kind(name: str) -> Kind:
    kind = Catalog().find(api_versions()[name], name)
    assert kind is not None
    return kind


def input_fields(kind: Kind) -> dict[str, Member]:
    """The top-level fields that an author writes."""
    fixed = ("apiVersion", "kind", "status")
    return {name: member for name, member in kind.type.members.items() if name not in fixed}


@cache
def kind_class(name: str) -> type:
    """A class, so that `k8s.Service | None` works as an annotation. Calling it gives a handle."""

    def new(cls: type, id: str | None = None, **arguments: Any) -> Any:
        return _declare(builtin_kind(name), id, arguments)

    summary = f"A {name} ({api_versions()[name]}) in the composition."
    return type(name, (), {"__new__": new, "__doc__": summary, "__module__": "krender.k8s"})


def _declare(kind: Kind, id: str | None, arguments: dict[str, Any]) -> Any:
    from krender.authoring.resources import resource

    _refuse_unknown(kind, arguments)
    if id is None:
        fix = 'name it within the composition, as in id="app"'
        raise refuse("K8S_INVALID_ARGUMENT", f"k8s.{kind.kind} needs `id=`", fix=fix)
    manifest = {"apiVersion": kind.api_version, "kind": kind.kind}
    options = {name: arguments.pop(name) for name in _OPTIONS if name in arguments}
    fields = {name: value for name, value in arguments.items() if value is not None}
    return resource(id, {**manifest, **fields}, **options)


def _refuse_unknown(kind: Kind, arguments: dict[str, Any]) -> None:
    known = [*input_fields(kind), *_OPTIONS, "id"]
    found = [
        Diagnostic(
            "K8S_INVALID_ARGUMENT",
            f"k8s.{kind.kind} takes no `{name}=`",
            _fix(kind, name, known),
            user_location(),
            name,
            sensitive=kind.kind == "Secret",
        )
        for name in arguments
        if name not in known
    ]
    if found:
        raise RenderError(*found)


def _fix(kind: Kind, name: str, known: list[str]) -> str:
    if name in kind.type.members:
        return (
            "remove it: the cluster writes it" if name == "status" else "remove it: it is implied"
        )
    for parent in ("metadata", "spec"):
        member = kind.type.members.get(parent)
        if member and name in getattr(member.type, "members", ()):
            return f'write {parent}={{"{name}": ...}}'
    return suggest(name, known)
