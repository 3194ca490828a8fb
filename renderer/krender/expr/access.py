"""Reading a key or an index, of values that may be optional or partly unknown."""

from __future__ import annotations

import binascii
from functools import lru_cache
from typing import Any

from krender.expr.functions.times import parse_duration, parse_stored_time
from krender.expr.names import is_selector, unescape_field
from krender.expr.types import (
    BYTES,
    DOUBLE,
    DURATION,
    INT,
    TIMESTAMP,
    ListOf,
    MapOf,
    Scalar,
    Struct,
    Type,
)
from krender.expr.values import (
    NOTHING,
    NUMBERS,
    EvaluationError,
    Maybe,
    Missing,
    Record,
    Unknown,
    equal,
    kind_of,
    merge_unknowns,
)

_ABSENT = object()


def as_type(value: Any, type_: Type) -> Any:
    """A JSON value as kro reads it from a field of that type."""
    if type(value) is str:
        decode = _DECODERS.get(type_.name) if type(type_) is Scalar else None
        return decode(value) if decode else value
    if isinstance(value, dict):
        if isinstance(type_, Struct):
            if type(value) is Record and value.struct is type_:
                return value
            record = Record.like(value, value)
            record.struct = type_
            return record
        if isinstance(type_, MapOf):
            items = {key: as_type(item, type_.value) for key, item in value.items()}
            return Record.like(value, items)
    elif isinstance(value, (list, tuple)) and isinstance(type_, ListOf):
        return [as_type(item, type_.item) for item in value]
    elif type(value) is int and type_ == DOUBLE:
        return float(value)
    elif isinstance(value, float) and type_ == INT and value.is_integer():
        return int(value)
    elif isinstance(value, str):
        return as_type(str.__str__(value), type_)
    return value


def _decode_bytes(text: str) -> bytes:
    try:
        return binascii.a2b_base64(text.replace("-", "+").replace("_", "/"), strict_mode=True)
    except ValueError:
        raise EvaluationError("a field of bytes does not hold base64") from None


_DECODERS: dict[str, Any] = {
    BYTES.name: _decode_bytes,
    TIMESTAMP.name: parse_stored_time,
    DURATION.name: parse_duration,
}


def read(operand: Any, key: Any, optional: bool) -> Any:
    """`operand[key]`. After one optional step, each later step is optional too."""
    if type(operand) is Record and type(key) is str:
        found = _find_field(operand, key)
    elif isinstance(operand, Maybe):
        return read(operand.value, key, True) if operand.present else NOTHING
    else:
        found = _find(operand, key)
    if type(found) is Unknown:
        return found
    if optional:
        return NOTHING if found is _ABSENT else Maybe(True, found)
    if found is _ABSENT:
        raise Missing("index out of bounds" if kind_of(operand) == "list" else "no such key")
    return found


def has(operand: Any, key: Any) -> bool | Unknown:
    found = read(operand, key, optional=True)
    # Even a key that is set may be left out, once its unknown value is known.
    return Unknown(found.references) if isinstance(found, Unknown) else bool(found.present)


@lru_cache(maxsize=8192, typed=True)  # each stage names the same fields
def step(reference: str, key: Any) -> str:
    """The path of a key or an index below another path."""
    if isinstance(key, str) and is_selector(key):
        return f"{reference}.{key}" if reference else key
    return f'{reference}["{key}"]' if isinstance(key, str) else f"{reference}[{key}]"


def _find(operand: Any, key: Any) -> Any:
    if isinstance(operand, Unknown) and operand.is_reference and isinstance(key, (str, int)):
        return Unknown.at(step(operand.references[0], key))
    if (unknown := merge_unknowns((operand, key))) is not None:
        return unknown
    if isinstance(operand, (list, tuple)):
        if kind_of(key) not in NUMBERS or key % 1 != 0:
            raise EvaluationError(f"a list cannot be indexed by this {kind_of(key)}")
        return operand[int(key)] if 0 <= key < len(operand) else _ABSENT
    if kind_of(key) not in {*NUMBERS, "string", "bool"}:
        raise EvaluationError(f"a {kind_of(key)} cannot be a key")
    if isinstance(operand, Record):
        return _find_field(operand, key)
    if not isinstance(operand, dict):
        return _ABSENT
    if isinstance(key, str):
        return operand.get(key, _ABSENT)
    return next((item for each, item in operand.items() if equal(each, key)), _ABSENT)


def _find_field(record: Record, key: Any) -> Any:
    members = record.struct.members if record.struct else {}
    if members and isinstance(key, str) and key not in members and key not in record:
        key = unescape_field(key)
    if key not in record and record.reference and str(key).startswith(record.prefixes):
        return Unknown.at(step(record.reference, key))
    if key not in record or (members and record[key] is None):
        return _ABSENT
    return as_type(record[key], members[key].type) if key in members else record[key]
