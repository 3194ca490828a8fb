"""A template against its kind's schema: its literals, and the types of its expressions."""

from __future__ import annotations

from typing import Any

from krender.core.diagnostics import suggest
from krender.core.objects import Steps
from krender.expr.types import (
    BYTES,
    DOUBLE,
    INT,
    NULL,
    STRING,
    Dyn,
    ListOf,
    MapOf,
    OptionalOf,
    Scalar,
    Struct,
    Type,
    hidden_from_cel,
)
from krender.rgd.fields import fits_field, type_of_field, without_structs
from krender.rgd.written.expressions import Written, is_standalone
from krender.rgd.written.report import Report
from krender.rgd.written.values import SHAPES, has_type, wrong_type

_JSON_TYPES = {"int": "integer", "double": "number", "bool": "boolean"}
_NO_FIELDS = Struct("struct", dict)


def check_literals(value: Any, type_: Type, steps: Steps, report: Report) -> None:
    """kro looks at names and types alone, and at nothing under preserve-unknown-fields."""
    wanted = _json_types(type_)
    if value is None or not wanted or (isinstance(value, str) and is_standalone(value)):
        return
    if not any(has_type(value, each) for each in wanted):
        fault = wrong_type(value, wanted, steps)
        if isinstance(value, str) and "${" in value:
            needed = " or ".join(SHAPES[each] for each in wanted)
            message = f"text round an expression makes this a string, not {needed}"
            fix = "write one `${...}` with nothing round it; a YAML block needs `|-` or `>-`"
            fault = fault._replace(message=message, fix=fix)
        report.error(*fault)
        report.mistyped.add(steps)
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(type_, Struct) and key not in type_.members:
                message, fix = f"{type_} has no field `{key}`", suggest(str(key), type_.members)
                report.error("UNKNOWN_FIELD", (*steps, key), message, fix)
            else:
                check_literals(item, type_of_field(type_, key), (*steps, key), report)


def _json_types(type_: Type) -> list[str]:
    match type_:
        case Dyn(only):
            return [name for each in only for name in _json_types(each)]
        case Struct(open=True):
            return []
        case Struct() | MapOf():
            return ["object"]
        case ListOf():
            return ["array"]
    return [_JSON_TYPES.get(str(type_), "string")]


def check_result(
    written: Written,
    root: Type,
    path: Steps,
    report: Report,
    *,
    in_collection: bool,
    from_collection: bool,
) -> bool:
    """Whether the expression fits the field at that path under the root.

    kro finds a struct's fields by its path, and takes any on trust that lies in a collection or
    under a map's key.
    """
    field, trusted, found = root, in_collection, written.type
    for key in path:
        field, trusted = type_of_field(field, key), trusted or isinstance(field, MapOf)
    if written.steps in report.mistyped:
        return False
    if found is None or hidden_from_cel(field):
        return True
    seen = without_structs(found, _NO_FIELDS) if from_collection else found
    if not fits_field(seen, without_structs(field) if trusted else field):
        message = f"{written} is of type {found}, where kro needs {field}"
        report.error("CEL_TYPE", written.steps, message, _conversion(found, field))
        return False
    if _cannot_be_applied(found, field):
        message = f"{written} is of type {found}: kro accepts it, but the API server needs {field}"
        fix = "give a value of that shape"
        if isinstance(found, OptionalOf) or type(found) is type(field):  # it may be empty
            report.warn("RGD_MAY_FAIL", written.steps, message, fix)
        else:
            report.error("RGD_WOULD_FAIL", written.steps, message, fix)
    return True


def _cannot_be_applied(found: Type, field: Type) -> bool:
    match found, field:
        case OptionalOf(held), _:
            return _cannot_be_applied(held, field)
        case (ListOf(inner), ListOf(wanted)) | (MapOf(inner), MapOf(wanted)):
            return _cannot_be_applied(inner, wanted)
        case Scalar() | ListOf(), Struct() as struct:
            return found != NULL and bool(struct.members)
    return isinstance(found, MapOf) and isinstance(field, ListOf)


def _conversion(found: Type, field: Type) -> str:
    if field == BYTES:
        return "write it under `stringData`, or as `dyn(base64.encode(bytes(...)))`"
    if isinstance(found, Scalar) and found != NULL and field in (STRING, INT, DOUBLE):
        return f"convert it with `{field}(...)`"
    if isinstance(found, Struct) and isinstance(field, Struct):
        extra = ", ".join(sorted(found.members.keys() - field.members.keys()))
        return f"leave out what it lacks: {extra}" if extra else "give each field the same type"
    if isinstance(field, Struct | ListOf | MapOf) and not isinstance(found, Scalar):
        return "correct it, or wrap it in `dyn(...)` if the API server will take it"
    return f"give a value of type {field}"
