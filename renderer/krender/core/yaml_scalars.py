"""The type that kubectl gives a YAML scalar. It is neither YAML 1.1's nor 1.2's."""

from __future__ import annotations

import base64
import math
import re

Scalar = str | int | float | bool | None

_TAG = "tag:yaml.org,2002:"
_WORDS: dict[str, Scalar] = {
    spelling: value
    for words, value in [
        (("y", "yes", "true", "on"), True),
        (("n", "no", "false", "off"), False),
        (("", "~", "null"), None),
    ]
    for word in words
    for spelling in (word, word.title(), word.upper())
}
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|[1-9][0-9]{0,19})")
_OCTAL = re.compile(r"[-+]?0[0-7]*")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_FRACTION = re.compile(r"\.[0-9]+(_[0-9]+)*([eE][-+]?[0-9]+(_[0-9]+)*)?")
_TYPES_OF_TAG: dict[str, tuple[type, ...]] = {
    _TAG + "int": (int,),
    _TAG + "float": (int, float),
    _TAG + "bool": (bool,),
    _TAG + "null": (type(None),),
}


class ScalarError(Exception):
    """Says what is wrong, and never quotes the scalar."""


def typed(text: str, tag: str | None, plain: bool) -> Scalar:
    if tag is None:
        return _untagged(text) if plain else text
    if tag == _TAG + "binary":
        return _binary(text)
    if tag not in _TYPES_OF_TAG:
        return text
    value = _untagged(text)
    if type(value) not in _TYPES_OF_TAG[tag]:
        raise ScalarError(f"this value is no !!{tag.removeprefix(_TAG)}")
    return value


def as_key(value: object) -> str:
    """JSON has only string keys, so `on:` becomes "true" and `0x10:` becomes "16"."""
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        return str(value).lower()
    if isinstance(value, float) and float(f"{value:g}") == value:
        return f"{value:g}"
    if isinstance(value, (dict, list)):
        raise ScalarError("a mapping or a list cannot be a key; is this a template with {{ }}?")
    raise ScalarError("this key does not read as a string")


def through_json(value: Scalar) -> Scalar:
    """kubectl passes numbers through JSON, where 2.0 is 2 and integers have 64 bits."""
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return int(value)
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return float(value)
    return value


def _untagged(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-.":
        return text
    if _NOT_FINITE.fullmatch(text):
        raise ScalarError("Kubernetes cannot hold an infinity or a NaN")
    if text[0] == "." and not _FRACTION.fullmatch(text):
        return text
    number = _number(text.replace("_", ""))
    return text if number is None else number


def _number(digits: str) -> int | float | None:
    digits = re.sub(r"^0b([-+])(?=[01]+$)", r"\g<1>0b", digits)  # Go takes a sign there too
    octal = _OCTAL.fullmatch(digits)
    if octal or _INTEGER.fullmatch(digits):
        whole = int(digits, 8 if octal else 0)
        if -(2**63) <= whole < 2**64:
            return whole
    if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
        return float(digits)
    return None


def _binary(text: str) -> str:
    try:
        return base64.b64decode(text.replace("\n", ""), validate=True).decode()
    except ValueError:
        raise ScalarError("this !!binary value is not the base64 of UTF-8 text") from None
