"""OpenAPI schemas as the types that kro's CEL gives them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from krender.expr import types
from krender.expr.types import (
    UNTYPED,
    ListOf,
    MapOf,
    Member,
    Scalar,
    Struct,
    Type,
    hidden_from_cel,
)
from krender.schemas import builtin

Schema = Mapping[str, Any]

OBJECT_META = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"

_QUANTITY = "io.k8s.apimachinery.pkg.api.resource.Quantity"
_SCALARS = {
    "string": types.STRING,
    "integer": types.INT,
    "number": types.DOUBLE,
    "boolean": types.BOOL,
}
_STRING_FORMATS = {
    "byte": types.BYTES,
    "duration": types.DURATION,
    "date": types.TIMESTAMP,
    "date-time": types.TIMESTAMP,
}
_RESOURCE_FIELDS = {
    "apiVersion": {"type": "string"},
    "kind": {"type": "string"},
    "metadata": {"$ref": OBJECT_META},
}


def to_type(schema: Schema, name: str) -> Type:
    """The type of a schema. `name` must be unique to it; the structs inside extend it."""
    if "$ref" in schema:
        return builtin_type(schema["$ref"])
    if schema.get("x-kubernetes-int-or-string") or schema.get("format") == "int-or-string":
        return types.INT_OR_STRING
    if schema.get("x-kubernetes-embedded-resource"):
        return resource_type(schema, name)
    match schema.get("type"):
        case "object":
            return _object(schema, name)
        case "array":
            return ListOf(to_type(schema.get("items") or {}, name))
        case str(scalar) if scalar in _SCALARS:
            return _scalar(schema)
    return UNTYPED


def resource_type(schema: Schema, name: str) -> Struct:
    """A custom resource, to which the API server adds apiVersion, kind and the full metadata."""
    properties = {**(schema.get("properties") or {}), **_RESOURCE_FIELDS}
    return _struct({**schema, "properties": properties}, name)


@cache
def builtin_type(name: str) -> Type:
    return types.QUANTITY if name == _QUANTITY else to_type(builtin.definition(name), name)


def _scalar(schema: Schema) -> Scalar:
    if schema["type"] == "string" and schema.get("format") in _STRING_FORMATS:
        return _STRING_FORMATS[schema["format"]]
    scalar = _SCALARS[schema["type"]]
    if "enum" not in schema:
        return scalar
    choices = tuple(each for each in schema.get("enum") or () if each is not None)
    listed = choices and scalar in (types.STRING, types.INT)
    return replace(scalar, choices=choices) if listed else scalar


def _object(schema: Schema, name: str) -> Type:
    values = schema.get("additionalProperties")
    if isinstance(values, Mapping):
        value = to_type(values, name)
        return MapOf(types.DYN if isinstance(value, ListOf) and hidden_from_cel(value) else value)
    return MapOf(types.DYN) if values else _struct(schema, name)


def _struct(schema: Schema, name: str) -> Struct:
    def load() -> dict[str, Member]:
        required = schema.get("required") or ()
        return {
            field: _member(each or {}, f"{name}.{field}", listed=field in required)
            for field, each in (schema.get("properties") or {}).items()
        }

    return Struct(name, load, open=bool(schema.get("x-kubernetes-preserve-unknown-fields")))


def _member(schema: Schema, name: str, *, listed: bool) -> Member:
    # Defaults are filled in before validation, so a field that has one need never be given.
    defaulted = schema.get("default") is not None
    return Member(to_type(schema, name), required=listed and not defaulted, defaulted=defaulted)


ANY_KIND = resource_type({"x-kubernetes-preserve-unknown-fields": True}, "object")  # no schema
