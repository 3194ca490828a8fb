"""The types that kro infers for a status, for RGDs that were not rendered with a record of them."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from krender.core import keys
from krender.core.crd_changes import status_types
from krender.core.objects import Object
from krender.core.simpleschema import PRESERVE_UNKNOWN, Schema
from krender.diff.reads import reads_in
from krender.expr.types import TIMESTAMP, Dyn, ListOf, MapOf, Struct, Type
from krender.rgd.graph import Expression, Graph

_SCALARS: dict[str, Schema] = {
    "bool": {"type": "boolean"},
    "int": {"type": "integer"},
    "uint": {"type": "integer"},
    "double": {"type": "number"},
    "string": {"type": "string"},
    "bytes": {"type": "string", "format": "byte"},
}


def with_status_types(rgd: Object, graph: Graph | None) -> Object:
    inferred = dict(_leaf_types(graph, graph.status, "")) if graph else {}
    record = {keys.STATUS_TYPES: json.dumps(status_types(rgd) | inferred)}
    return rgd | {"metadata": {"annotations": record}}


def _leaf_types(graph: Graph, value: Any, path: str) -> Iterator[tuple[str, Schema]]:
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _leaf_types(graph, member, f"{path}.{name}" if path else name)
    elif schema := _of_value(graph, value):
        yield path, schema


def _of_value(graph: Graph, value: Any) -> Schema | None:
    if isinstance(value, list):
        items = [_of_value(graph, item) for item in value]
        alike = items and all(items) and all(item == items[0] for item in items)
        return {"type": "array", "items": items[0]} if alike else None
    if not isinstance(value, Expression):
        return None
    read = filter(None, (graph.resources.get(each[0]) for each in reads_in(value)))
    if _holds_dyn(value.node.type) and any(resource.type.open for resource in read):
        return None  # kro has the schema of that kind, and we do not
    return _of_type(value.node.type, ())


def _holds_dyn(type_: Type) -> bool:
    if isinstance(type_, ListOf | MapOf):
        return _holds_dyn(type_.item if isinstance(type_, ListOf) else type_.value)
    return isinstance(type_, Dyn) or (isinstance(type_, Struct) and type_.open)


def _of_type(type_: Type, within: tuple[Struct, ...]) -> Schema:
    if isinstance(type_, ListOf):
        return {"type": "array", "items": _of_type(type_.item, within)}
    if isinstance(type_, MapOf):
        return {"type": "object", "additionalProperties": _of_type(type_.value, within)}
    if isinstance(type_, Struct) and type_ not in within:
        members = {n: _of_type(m.type, (*within, type_)) for n, m in type_.members.items()}
        return {"type": "object", "properties": members}
    if type_ == TIMESTAMP and not within:
        return {"type": "string", "format": "date-time"}
    untyped = {PRESERVE_UNKNOWN: True}
    return untyped if isinstance(type_, Dyn) else _SCALARS.get(str(type_), untyped)
