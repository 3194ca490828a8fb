"""Whether a template can be a `k8s.Kind(...)` that a type checker will take."""

from __future__ import annotations

from typing import Any

from krender.authoring.k8s_kinds import api_versions
from krender.expr.types import DYN, Dyn, ListOf, MapOf, Scalar, Struct, Type
from krender.rgd.fields import type_of_field
from krender.rgd.graph import Expression, Resource


def has_typed_form(resource: Resource) -> bool:
    body = {key: each for key, each in resource.body.items() if key not in ("apiVersion", "kind")}
    built_in = api_versions().get(resource.kind) == resource.api_version
    return built_in and "status" not in body and _fits(body, resource.type)


def _fits(value: Any, wanted: Type) -> bool:
    if isinstance(value, Expression):
        return value.node.type == DYN or _is_assignable(value.node.type, wanted)
    if isinstance(value, list):
        return all(_fits(each, type_of_field(wanted, 0)) for each in value)
    if not isinstance(value, dict):
        return True
    if isinstance(wanted, Struct):
        required = {name for name, member in wanted.members.items() if member.required}
        if not required <= value.keys() <= wanted.members.keys():
            return False
    return all(_fits(each, type_of_field(wanted, key)) for key, each in value.items())


def _is_assignable(given: Type, wanted: Type) -> bool:
    match given, wanted:
        case (ListOf(item), ListOf(inner)) | (MapOf(item), MapOf(inner)):
            return _is_assignable(item, inner)
        case Struct(open=False), Struct():
            return given == wanted or not given.name.startswith("io.k8s.")  # or else a Model
        case _, Dyn(only):
            return not only or given in only
    return isinstance(given, Scalar) and given == wanted
