"""Arithmetic, comparison and membership."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from krender.expr.functions.registry import declare
from krender.expr.values import (
    INT_MIN,
    NUMBERS,
    EvaluationError,
    Record,
    Unknown,
    checked_int,
    checked_uint,
    compare,
    equal,
    merge_unknowns,
    unknown_in,
)

ORDERED = ("int", "uint", "double", "bool", "string", "bytes", "timestamp", "duration")


def divide(left: int, right: int) -> int:
    """Towards zero, unlike Python's `//`."""
    if right == 0:
        raise EvaluationError("division by zero")
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def _remainder(left: int, right: int) -> int:
    if (left, right) == (INT_MIN, -1):
        raise EvaluationError("integer overflow")
    return left - right * divide(left, right)


def _declare_arithmetic(symbol: str, run: Callable[[Any, Any], Any]) -> None:
    declare(f"{symbol}(int, int) -> int")(lambda a, b: checked_int(run(a, b)))
    declare(f"{symbol}(uint, uint) -> uint")(lambda a, b: checked_uint(run(a, b)))
    if symbol in "+-*":
        declare(f"{symbol}(double, double) -> double")(run)


def _declare_ordering(symbol: str, holds: Callable[[int, int], bool]) -> None:
    def run(left: Any, right: Any) -> bool:
        return holds(compare(left, right), 0)

    for first in ("bool", "int", "uint", "double", "string", "bytes", "timestamp", "duration"):
        others = sorted(NUMBERS - {first}) if first in NUMBERS else []
        declare(f"{symbol}({first}, {first}) -> bool")(run)
        declare(f"{symbol}({first}, T) -> bool", each=others, since=None)(run)


_declare_arithmetic("+", operator.add)
_declare_arithmetic("-", operator.sub)
_declare_arithmetic("*", operator.mul)
_declare_arithmetic("/", divide)
_declare_arithmetic("%", _remainder)
_declare_ordering("<", operator.lt)
_declare_ordering("<=", operator.le)
_declare_ordering(">", operator.gt)
_declare_ordering(">=", operator.ge)
declare("+(T, T) -> T", each=("string", "bytes"))(operator.add)
declare("+(list(A), list(A)) -> list(A)", shallow=True)(lambda left, right: [*left, *right])
declare("-(int) -> int")(lambda value: checked_int(-value))
declare("-(double) -> double")(operator.neg)
declare("!(bool) -> bool")(operator.not_)
declare("==(A, A) -> bool")(equal)
declare("!=(A, A) -> bool")(lambda left, right: not equal(left, right))
declare("size(T) -> int", "<T>.size() -> int", each=("string", "bytes", "list(A)"), shallow=True)(
    len
)


@declare("/(double, double) -> double")
def _divide_doubles(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


@declare("size(map(A, B)) -> int", "<map(A, B)>.size() -> int", shallow=True)
def _map_size(entries: dict[Any, Any]) -> int | Unknown:
    unknown = merge_unknowns(entries.values())  # such an entry may be absent
    return len(entries) if unknown is None else unknown


@declare("in(A, list(A)) -> bool", shallow=True)
def _in_list(value: Any, items: list[Any]) -> bool | Unknown:
    if unknown_in(value) is None and any(
        unknown_in(item) is None and equal(value, item) for item in items
    ):
        return True
    unknown = unknown_in([value, items]) if items else None
    return False if unknown is None else unknown


@declare("in(A, map(A, B)) -> bool", shallow=True)
def _in_map(key: Any, entries: dict[Any, Any]) -> bool | Unknown:
    from krender.expr.access import has  # which imports this package

    if not isinstance(key, str | int | float) and not isinstance(entries, Record):
        return False
    return has(entries, key)
