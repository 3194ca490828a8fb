"""Optional values."""

from __future__ import annotations

from typing import Any

from krender.expr.functions.registry import declare
from krender.expr.values import NOTHING, EvaluationError, Maybe

declare("optional.of(A) -> optional(A)", shallow=True)(lambda value: Maybe(True, value))
declare("optional.none() -> optional(A)")(lambda: NOTHING)
declare("<optional(A)>.hasValue() -> bool", shallow=True)(lambda maybe: maybe.present)
# The evaluator runs these two itself, to leave the fallback alone where it is not needed.
declare("<optional(A)>.or(optional(A)) -> optional(A)")(lambda a, b: a if a.present else b)
declare("<optional(A)>.orValue(A) -> A")(lambda a, b: a.value if a.present else b)


@declare("optional.ofNonZeroValue(A) -> optional(A)")
def _of_non_zero(value: Any) -> Maybe:
    return Maybe(True, value) if value else NOTHING


@declare("<optional(A)>.value() -> A", shallow=True)
def _value(maybe: Maybe) -> Any:
    if not maybe.present:
        raise EvaluationError("value() of an empty optional")
    return maybe.value


@declare("<list(A)>.first() -> optional(A)", shallow=True)
def _first(items: list[Any]) -> Maybe:
    return Maybe(True, items[0]) if items else NOTHING


@declare("<list(A)>.last() -> optional(A)", shallow=True)
def _last(items: list[Any]) -> Maybe:
    return _first(items[-1:])


@declare(
    "optional.unwrap(list(optional(A))) -> list(A)", "<list(optional(A))>.unwrapOpt() -> list(A)"
)
def _unwrap(items: list[Any]) -> list[Any]:
    if not all(isinstance(item, Maybe) for item in items):
        raise EvaluationError("only a list of optionals can be unwrapped")
    return [item.value for item in items if item.present]
