"""kro's own functions."""

from __future__ import annotations

import hashlib
import json
import math
import re
from typing import Any

from krender.core.objects import MAX_DEPTH, extent
from krender.expr.functions.conversions import shortest, to_base64
from krender.expr.functions.registry import call, declare
from krender.expr.names import CONDITION_KEYS
from krender.expr.values import (
    OMIT,
    EvaluationError,
    Maybe,
    Opaque,
    Unknown,
    merge_unknowns,
    unknown_in,
)

_ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyz"
_HTML_SAFE = {ord(each): f"\\u{ord(each):04x}" for each in "<>&\u2028\u2029"}

declare("omit() -> dyn")(lambda: OMIT)
declare("hash.sha256(string) -> bytes")(lambda text: hashlib.sha256(text.encode()).digest())
declare("hash.md5(string) -> bytes")(
    lambda text: hashlib.md5(text.encode(), usedforsecurity=False).digest()
)


@declare("hash.fnv64a(string) -> bytes")
def _fnv64a(text: str) -> bytes:
    state = 0xCBF29CE484222325
    for byte in text.encode():
        state = (state ^ byte) * 0x100000001B3 % 2**64
    return state.to_bytes(8)


@declare("random.seededInt(int, int, string) -> int")
def _seeded_int(low: int, high: int, seed: str) -> int:
    if low >= high:
        raise EvaluationError("random.seededInt() needs a minimum below its maximum")
    return low + int.from_bytes(hashlib.sha256(seed.encode()).digest()[:8]) % (high - low)


@declare("random.seededString(int, string) -> string")
def _seeded_string(length: int, seed: str) -> str:
    if not 0 < length <= 2**24:
        raise EvaluationError("random.seededString() needs a positive length that an object holds")
    digest = hashlib.sha256(seed.encode()).digest()
    # kro never hashes again, so the string repeats after eight characters.
    words = (int.from_bytes(digest[start : start + 4]) for start in range(0, len(digest), 4))
    period = "".join(_ALPHABET[word % len(_ALPHABET)] for word in words)
    return (period * (length // len(period) + 1))[:length]


@declare("<map(A, B)>.merge(map(A, B)) -> map(A, B)", shallow=True)
def _merge(left: dict[Any, Any], right: dict[Any, Any]) -> dict[Any, Any]:
    return {**left, **right}


@declare("<dyn>.deepMerge(dyn) -> dyn", since=(0, 9, 4), shallow=True)
def _deep_merge(left: Any, right: Any) -> Any:
    if not isinstance(left, dict) or not isinstance(right, dict):
        raise EvaluationError("deepMerge() needs two maps")
    merged = {**left, **right}
    for key in sorted(left.keys() & right.keys(), key=str):
        sides = left[key], right[key]
        if all(isinstance(side, dict | Unknown) for side in sides):
            known = merge_unknowns(sides) is None
            merged[key] = _deep_merge(*sides) if known else unknown_in(sides)
    return merged


@declare("json.marshal(dyn) -> string")
def _marshal(value: Any) -> str:
    match value:
        case Maybe():
            return _marshal(value.value)
        case Opaque():
            return "{}" if value is OMIT else _marshal(value.to_json())
        case bytes():
            return _marshal(to_base64(value))
        case float() if math.isfinite(value):
            return re.sub(r"e-0", "e-", shortest(value, range(-6, 21)))
        case list() | tuple():
            return f"[{','.join(map(_marshal, value))}]"
        case dict() if all(isinstance(key, str) for key in value):
            entries = (f"{_marshal(key)}:{_marshal(value[key])}" for key in sorted(value))
            return f"{{{','.join(entries)}}}"
        case float() | dict():
            raise EvaluationError("json.marshal() needs finite numbers and string keys")
    return json.dumps(value, ensure_ascii=False).translate(_HTML_SAFE)


@declare("json.encode(dyn) -> string", since=(0, 9, 4))
def _encode(value: Any) -> str:
    return _marshal(_as_protobuf(value))


def _as_protobuf(value: Any) -> Any:
    """Protobuf's JSON holds as a string what a double cannot."""
    match value:
        case dict():
            return {key: _as_protobuf(item) for key, item in value.items()}
        case list() | tuple():
            return [_as_protobuf(item) for item in value]
        case int() if abs(value) >= 2**53:
            return str(int(value))
        case Opaque() if value.kind in ("timestamp", "duration"):
            return call("string", [value])
    return value


@declare("json.unmarshal(string) -> dyn")
def _unmarshal(text: str) -> Any:
    def number(digits: str) -> float:
        if not math.isfinite(value := float(digits)):
            raise ValueError(digits)
        return value

    try:
        value = json.loads(text, parse_int=number, parse_float=number, parse_constant=number)
    except (ValueError, RecursionError):
        raise EvaluationError("json.unmarshal() of a string that is not JSON") from None
    if extent(value)[0] > MAX_DEPTH:
        raise NotImplementedError("JSON that nests so deep")
    return value


@declare("runtime.newCondition(map(string, string)) -> condition", since=(0, 9, 3), shallow=True)
def _new_condition(fields: dict[str, Any]) -> dict[str, Any]:
    if not all(isinstance(value, str | Unknown) for value in fields.values()):
        raise EvaluationError("each field of a condition must be a string")
    status = fields.get("status")
    if not isinstance(status, Unknown) and status not in ("True", "False", "Unknown"):
        raise EvaluationError('the status of a condition must be "True", "False" or "Unknown"')
    if fields.get("type", "") == "":
        raise EvaluationError("a condition needs a type")
    return {key: fields.get(key, "") for key in CONDITION_KEYS}


@declare("runtime.condition(dyn, string) -> condition", since=(0, 9, 3), shallow=True)
def _condition(obj: Any, wanted: str) -> Any:
    from krender.expr.access import read  # which imports this package

    if not isinstance(obj, dict):
        raise EvaluationError("runtime.condition() needs an object")
    found = read(read(obj, "status", optional=True), "conditions", optional=True)
    if isinstance(found, Unknown):
        return Unknown(found.references)
    conditions = found.value or []
    if not isinstance(conditions, list) or not all(isinstance(x, dict) for x in conditions):
        raise EvaluationError("runtime.condition() needs a list of conditions in the status")
    match: dict[str, Any] = next((each for each in conditions if each.get("type") == wanted), {})
    return {key: match.get(key, "") for key in CONDITION_KEYS}
