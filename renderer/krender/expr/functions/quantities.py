"""Kubernetes' quantities and semantic versions."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from krender.expr.functions.registry import declare, succeeds
from krender.expr.values import INT_MAX, INT_MIN, UINT_MAX, EvaluationError, Opaque

_POWERS_OF_TEN = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15}
_POWERS_OF_TEN["E"] = 18
_QUANTITY = re.compile(r"([+-]?)(\d*)(?:\.(\d*))?([KMGTPE]i|[eE][+-]?\d{1,3}|[numkMGTPE]?)", re.A)
_NUMBER = r"(0|[1-9]\d*)"
_PRERELEASE = r"(?:0|[1-9]\d*|\d*[A-Za-z-][\dA-Za-z-]*)"
_SEMVER = re.compile(
    rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-({_PRERELEASE}(?:\.{_PRERELEASE})*))?"
    r"(?:\+[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*)?",
    re.ASCII,
)


@dataclass(frozen=True, order=True)
class Quantity(Opaque):
    kind = "quantity"
    amount: Fraction
    # Kubernetes holds an int64 times ten to this power, or else (None) a big decimal. Whether it
    # calls the quantity an integer depends on that form: 1000m is none.
    scale: int | None = field(default=0, compare=False)

    @property
    def is_integer(self) -> bool:
        return self.scale is not None and self.scale >= 0 and INT_MIN <= self.amount <= INT_MAX


@declare("quantity(string) -> quantity")
def parse_quantity(text: str) -> Quantity:
    if not 0 < len(text) < 1000 or not (match := _QUANTITY.fullmatch(text)):
        raise EvaluationError("a quantity is not written like 500m or 1Gi")
    sign, whole, fraction, suffix = match.groups("")
    digits = len(whole.lstrip("0") or "0") + len(fraction)
    amount = Fraction(f"0{whole}.{fraction}0")
    if suffix.endswith("i"):
        bits = 10 * ("KMGTPE".index(suffix[0]) + 1)
        amount, scale = min(amount * 2**bits, Fraction(INT_MAX)), 0
        small = not fraction and digits + bits * 3 // 10 <= 14
    else:
        power = _POWERS_OF_TEN[suffix] if suffix in _POWERS_OF_TEN else int(suffix[1:])
        amount, scale = amount * Fraction(10) ** power, power - len(fraction)
        small = digits <= 18 and scale >= -9
    amount = Fraction(math.ceil(amount * 10**9), 10**9)
    return Quantity(-amount if sign == "-" else amount, scale if small else None)


@declare("<quantity>.add(T) -> quantity", each=("quantity", "int"))
def _add(left: Quantity, right: Quantity | int, sign: int = 1) -> Quantity:
    other = right if isinstance(right, Quantity) else Quantity(Fraction(right))
    total = left.amount + sign * other.amount
    if left.scale is None or other.scale is None:
        return Quantity(total, None)
    scale = min((x.scale or 0 for x in (left, other) if x.amount), default=left.scale)
    return Quantity(total, scale if abs(total / Fraction(10) ** scale) <= INT_MAX else None)


@declare("<quantity>.asInteger() -> int")
def _as_integer(quantity: Quantity) -> int:
    if not quantity.is_integer:
        raise EvaluationError("asInteger() of a quantity that Kubernetes does not hold as one")
    return int(quantity.amount)


@declare("<quantity>.asApproximateFloat() -> double")
def _as_float(quantity: Quantity) -> float:
    scale = -9 if quantity.scale is None else quantity.scale
    try:
        return float(quantity.amount / Fraction(10) ** scale) * float(f"1e{scale}")
    except OverflowError:
        return math.inf if quantity.amount > 0 else -math.inf


declare("isQuantity(string) -> bool")(succeeds(parse_quantity))
declare("sign(quantity) -> int")(lambda it: (it.amount > 0) - (it.amount < 0))
declare("<quantity>.isInteger() -> bool")(lambda quantity: quantity.is_integer)
declare("<quantity>.sub(T) -> quantity", each=("quantity", "int"))(lambda a, b: _add(a, b, -1))


@dataclass(frozen=True, order=True)
class Semver(Opaque):
    kind = "semver"
    release: tuple[int, ...]
    is_final: bool
    prerelease: tuple[tuple[bool, Any], ...]  # a number sorts before a word


@declare("semver(string) -> semver")
def _semver(text: str) -> Semver:
    match = _SEMVER.fullmatch(text[:1000])
    if not match or max(release := tuple(map(int, match.groups()[:3]))) > UINT_MAX:
        raise EvaluationError("a version is not written like 1.2.3")
    words = match[4].split(".") if match[4] else []
    prerelease = tuple((False, int(word)) if word.isdigit() else (True, word) for word in words)
    return Semver(release, not words, prerelease)


declare("isSemver(string) -> bool")(succeeds(_semver))
declare("<semver>.major() -> int")(lambda version: version.release[0])
declare("<semver>.minor() -> int")(lambda version: version.release[1])
declare("<semver>.patch() -> int")(lambda version: version.release[2])


@declare("<T>.compareTo(T) -> int", each=("quantity", "semver"))
def _compare(left: Any, right: Any) -> int:
    return int(left > right) - int(left < right)


declare("<T>.isGreaterThan(T) -> bool", each=("quantity", "semver"))(lambda a, b: a > b)
declare("<T>.isLessThan(T) -> bool", each=("quantity", "semver"))(lambda a, b: a < b)
