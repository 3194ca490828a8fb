"""Conversions between scalars, with Go's ways of reading and printing numbers."""

from __future__ import annotations

import binascii
import math
import re
from decimal import Decimal
from typing import Any

from krender.expr.functions.registry import declare
from krender.expr.values import EvaluationError, TypeValue, checked_int, checked_uint, kind_of

_DECIMAL = r"(?ai)[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?"
_HEXADECIMAL = r"(?ai)[+-]?0x([\da-f]+\.?[\da-f]*|\.[\da-f]+)p[+-]?\d{1,3}"
_NOT_FINITE = r"(?ai)[+-]?inf(inity)?|nan"
_TYPE_NAMES = {
    "null": "null_type",
    "optional": "optional_type",
    "timestamp": "google.protobuf.Timestamp",
    "duration": "google.protobuf.Duration",
}

_SAME = ("bool", "bytes", "double", "int", "uint", "string", "timestamp", "duration")
for _name in _SAME:
    declare(f"{_name}({_name}) -> {_name}")(lambda value: value)
declare("dyn(A) -> dyn", shallow=True)(lambda value: value)
declare("int(uint) -> int")(checked_int)
declare("uint(int) -> uint")(checked_uint)
declare("double(T) -> double", each=("int", "uint"))(float)
declare("string(T) -> string", each=("int", "uint"))(lambda value: str(int(value)))
declare("string(bool) -> string")(lambda value: "true" if value else "false")
declare("bytes(string) -> bytes")(str.encode)


@declare("type(A) -> type", shallow=True)
def _type(value: Any) -> TypeValue:
    return TypeValue(_TYPE_NAMES.get(kind_of(value), kind_of(value)))


@declare("int(double) -> int")
def _truncate(value: float) -> int:
    if not -(2.0**63) < value < 2.0**63:
        raise EvaluationError("integer overflow")
    return int(value)


@declare("uint(double) -> uint")
def _truncate_unsigned(value: float) -> int:
    return checked_uint(int(value) if 0 <= value < math.inf else -1)


@declare("int(string) -> int")
def _parse_int(text: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]{1,4000}", text):
        raise EvaluationError("int() of a string that is not an integer")
    return checked_int(int(text))


@declare("uint(string) -> uint")
def _parse_uint(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,4000}", text):
        raise EvaluationError("uint() of a string that is not an unsigned integer")
    return checked_uint(int(text))


@declare("double(string) -> double")
def _parse_double(text: str) -> float:
    if re.fullmatch(_NOT_FINITE, text) or (
        re.fullmatch(_DECIMAL, text) and math.isfinite(float(text))
    ):
        return float(text)
    if re.fullmatch(_HEXADECIMAL, text):
        return float.fromhex(text)
    raise EvaluationError("double() of a string that is not a number")


@declare("bool(string) -> bool")
def _parse_bool(text: str) -> bool:
    if text in ("1", "t", "T", "true", "True", "TRUE"):
        return True
    if text in ("0", "f", "F", "false", "False", "FALSE"):
        return False
    raise EvaluationError("bool() of a string that is neither true nor false")


@declare("string(bytes) -> string")
def _decode(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise EvaluationError("string() of bytes that are not UTF-8") from None


@declare("string(double) -> string")
def _print_double(value: float) -> str:
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "+Inf" if value > 0 else "-Inf"
    return shortest(value, range(-4, 6))


def shortest(value: float, plain_exponents: range) -> str:
    """The fewest digits that read back as the value, with an exponent outside that range."""
    digits = Decimal(repr(value)).normalize()
    if digits.adjusted() in plain_exponents:
        return f"{digits:f}"
    mantissa, _, exponent = f"{digits:e}".partition("e")
    return f"{mantissa}e{int(exponent):+03d}"


@declare("base64.encode(bytes) -> string")
def to_base64(data: bytes) -> str:
    return binascii.b2a_base64(data, newline=False).decode()


@declare("base64.decode(string) -> bytes")
def _from_base64(text: str) -> bytes:
    text = re.sub(r"[\r\n]", "", text)
    padded = text if "=" in text else text + "=" * (-len(text) % 4)
    if not re.fullmatch(r"([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}(==|[A-Za-z0-9+/]=))?", padded):
        raise EvaluationError("base64.decode() of a string that is not base64")
    return binascii.a2b_base64(padded)
