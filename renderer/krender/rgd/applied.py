"""What the API server makes of an object that kro applies: its nulls, and what it refuses."""

from __future__ import annotations

import math
from typing import Any

from krender.core.diagnostics import suggest
from krender.expr import types
from krender.expr.access import step
from krender.expr.functions.conversions import to_base64
from krender.expr.types import Dyn, ListOf, MapOf, Struct, Type
from krender.expr.values import Unknown, kind_of
from krender.rgd.fields import type_of_field

_ZEROS = {"string": "", "bytes": "", "int": 0, "double": 0, "bool": False}
_STORED_AS = {"bytes": "string", "timestamp": "string", "duration": "string"}


class Rejected(Exception):
    def __init__(self, path: str, why: str, fix: str) -> None:
        super().__init__(why)
        self.path, self.why, self.fix = path, why, fix


def to_json(value: Any, path: str, *, bytes_allowed: bool) -> Any:
    """The result of an expression as JSON."""
    if type(value) is str:
        return value
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise Rejected(path, "a map has a key that is no string", "convert it with `string()`")
        return {k: to_json(v, step(path, k), bytes_allowed=bytes_allowed) for k, v in value.items()}
    if isinstance(value, list):
        return [to_json(x, step(path, i), bytes_allowed=bytes_allowed) for i, x in enumerate(value)]
    if isinstance(value, bytes):
        if not bytes_allowed:
            fix = "write `string(...)`, or `dyn(base64.encode(...))` for a Secret's data"
            raise Rejected(path, "kro cannot write bytes here", fix)
        return to_base64(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise Rejected(path, "a number is infinite or NaN", "guard the division")
        return int(value) if value.is_integer() and abs(value) < 2**63 else value
    return int(value) if isinstance(value, int) and not isinstance(value, bool) else value


def as_stored(value: Any, type_: Type, path: str = "") -> Any:
    """Without the nulls that read back as absent. Raises Rejected for a wrong field or type."""
    if type(value) is dict and type(type_) is Struct:
        return _struct(value, type_, path)
    if (type(value) is str and type_ is types.STRING) or (
        type(value) is int and type_ is types.INT
    ):
        return value
    if isinstance(value, Unknown) or (isinstance(type_, Dyn) and not type_.only):
        return value
    if value is None:
        return _zero(type_, path)
    if not _fits(value, type_):
        why = f"a value of type {kind_of(value)} fills a field of type {type_}"
        raise Rejected(path, why, "convert it")
    if isinstance(type_, Struct):
        return _struct(value, type_, path)
    if isinstance(type_, MapOf):
        return {key: as_stored(item, type_.value, step(path, key)) for key, item in value.items()}
    if isinstance(type_, ListOf):
        return [as_stored(item, type_.item, step(path, at)) for at, item in enumerate(value)]
    return value


def reject_nulls(value: Any, type_: Type, path: str) -> None:
    """In a kind that kro generates, null is legal only where a default replaces it."""
    if value is None and not isinstance(type_, Dyn):
        fix = 'write the parent as one expression, as in `dyn({?"field": optional})`'
        raise Rejected(path, f"null stands where a value of type {type_} must", fix)
    if isinstance(value, (dict, list)):
        members = type_.members if isinstance(type_, Struct) else {}
        defaulted = {name for name, member in members.items() if member.defaulted}
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if item is not None or key not in defaulted:
                reject_nulls(item, type_of_field(type_, key), step(path, key))


def _struct(value: dict[str, Any], struct: Struct, path: str) -> dict[str, Any]:
    stored = {}
    for name, item in value.items():
        if member := struct.members.get(name):
            if item is not None:
                stored[name] = as_stored(item, member.type, step(path, name))
        elif struct.open or not struct.members:
            stored[name] = item
        else:
            why = f"{struct} has no field `{name}`"
            raise Rejected(step(path, name), why, suggest(name, struct.members))
    return stored


def _fits(value: Any, type_: Type) -> bool:
    match type_:
        case Dyn(only):
            return any(_fits(value, each) for each in only)
        case Struct() | MapOf():
            return isinstance(value, dict)
        case ListOf():
            return isinstance(value, list)
    wanted = _STORED_AS.get(str(type_), str(type_))
    if wanted in ("int", "double") and kind_of(value) in ("int", "double"):
        return wanted == "double" or value % 1 == 0
    return kind_of(value) == wanted


def _zero(type_: Type, path: str) -> Any:
    """A null in a map or a list is not left out."""
    if type_ is types.QUANTITY:
        return "0"
    if str(type_) not in _ZEROS:
        fix = "leave the entry out, as in `[?optional]`, where it has no value"
        raise Rejected(path, f"null stands where a value of type {type_} must", fix)
    return _ZEROS[str(type_)]
