"""Functions of lists: cel-go's, Kubernetes' and kro's."""

from __future__ import annotations

from functools import cmp_to_key, reduce
from itertools import pairwise
from typing import Any

from krender.expr.functions.operators import ORDERED
from krender.expr.functions.registry import call, declare
from krender.expr.functions.times import Duration
from krender.expr.values import EvaluationError, UInt, compare, equal, kind_of

_ORDER = cmp_to_key(compare)
_LONGEST_RANGE = 1_000_000

declare("<list(A)>.reverse() -> list(A)", shallow=True)(lambda items: items[::-1])


@declare("lists.range(int) -> list(int)")
def _range(count: int) -> list[int]:
    if count > _LONGEST_RANGE:
        raise EvaluationError(f"lists.range() of more than {_LONGEST_RANGE} items")
    return list(range(count))


@declare("<list(A)>.slice(int, int) -> list(A)", shallow=True)
def _slice(items: list[Any], start: int, end: int) -> list[Any]:
    if not 0 <= start <= end <= len(items):
        raise EvaluationError(f"cannot slice({start}, {end}) a list of {len(items)}")
    return items[start:end]


@declare("<list(list(A))>.flatten() -> list(A)", "<list(dyn)>.flatten(int) -> list(dyn)")
def _flatten(items: list[Any], depth: int = 1) -> list[Any]:
    if depth < 0:
        raise EvaluationError("flatten() to a negative depth")
    flat = []
    for item in items:
        flat.extend(_flatten(item, depth - 1) if depth and kind_of(item) == "list" else [item])
    return flat


@declare("<list(A)>.distinct() -> list(A)")
def _distinct(items: list[Any]) -> list[Any]:
    kept: list[Any] = []
    for item in items:
        if _index_of(kept, item) < 0:
            kept.append(item)
    return kept


@declare("<list(T)>.sort() -> list(T)", each=ORDERED)
def _sort(items: list[Any]) -> list[Any]:
    return sort_by(items, items)


def sort_by(items: Any, keys: list[Any]) -> list[Any]:
    kinds = set(map(kind_of, keys))
    if kind_of(items) != "list" or len(kinds) > 1 or not kinds <= set(ORDERED):
        raise EvaluationError("sorting needs a list, and keys of one type that has an order")
    return [items[index] for index in sorted(range(len(keys)), key=lambda i: _ORDER(keys[i]))]


@declare("<list(T)>.isSorted() -> bool", each=ORDERED)
def _is_sorted(items: list[Any]) -> bool:
    return all(compare(left, right) <= 0 for left, right in pairwise(items))


def _declare_sum(name: str, zero: Any) -> None:
    def total(items: list[Any]) -> Any:
        return reduce(lambda left, right: call("+", [left, right]), items) if items else zero

    declare(f"<list({name})>.sum() -> {name}")(total)


_declare_sum("int", 0)
_declare_sum("uint", UInt(0))
_declare_sum("double", 0.0)
_declare_sum("duration", Duration(0))


def _some(items: list[Any]) -> list[Any]:
    if not items:
        raise EvaluationError("min() or max() of an empty list")
    return items


declare("<list(T)>.min() -> T", each=ORDERED)(lambda items: min(_some(items), key=_ORDER))
declare("<list(T)>.max() -> T", each=ORDERED)(lambda items: max(_some(items), key=_ORDER))


@declare("<list(A)>.indexOf(A) -> int")
def _index_of(items: list[Any], value: Any) -> int:
    return next((index for index, item in enumerate(items) if equal(item, value)), -1)


@declare("<list(A)>.lastIndexOf(A) -> int")
def _last_index_of(items: list[Any], value: Any) -> int:
    return max((index for index, item in enumerate(items) if equal(item, value)), default=-1)


def _splice(items: list[Any], index: int, removed: int, *added: Any) -> list[Any]:
    if not 0 <= index <= len(items) - removed:
        raise EvaluationError(f"index {index} is outside a list of {len(items)}")
    return [*items[:index], *added, *items[index + removed :]]


declare("lists.setAtIndex(list(A), int, A) -> list(A)", shallow=True)(
    lambda items, index, value: _splice(items, index, 1, value)
)
declare("lists.insertAtIndex(list(A), int, A) -> list(A)", shallow=True)(
    lambda items, index, value: _splice(items, index, 0, value)
)
declare("lists.removeAtIndex(list(A), int) -> list(A)", shallow=True)(
    lambda items, index: _splice(items, index, 1)
)
