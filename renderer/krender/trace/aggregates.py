"""`sorted`, `min`, `max` and `sum`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from krender.expr.nodes import Node
from krender.expr.types import DOUBLE, INT, STRING, ListOf
from krender.trace import build, comparisons, numbers, operators, runs, sequences
from krender.trace.places import choose
from krender.trace.reading import cases, narrow
from krender.trace.regions import fork
from krender.trace.runs import Parts, as_one_run, item_at, parts_of
from krender.trace.state import may_raise
from krender.trace.values import NOTHING, Each, Sym, has_runs, mismatch


def ordered(iterable: Any, *, key: Callable[[Any], Any] | None = None, reverse: Any = False) -> Any:
    parts = parts_of(iterable)
    return fork(
        comparisons.truth(reverse),
        lambda: _ordered(parts, key, ">"),
        lambda: _ordered(parts, key, "<"),
    )


def _ordered(parts: Parts, key: Callable[[Any], Any] | None, before: str) -> Parts:
    from krender.trace import calls, loops

    if not runs.leaves(parts):
        return []
    if key is None and (type_ := runs.scalar_type(parts)):
        node = build.method(runs.scalars(parts, type_), "sort", ListOf(type_))
        return runs.over(node if before == "<" else build.method(node, "reverse", node.type), type_)
    each = as_one_run(loops.mapped(parts, lambda x: (calls.apply(key, x) if key else x, x)))
    mine, other = build.fresh(INT), build.fresh(INT)

    def in_order(source: Node) -> Node:
        # CEL's sort is not stable, so sort by rank, with ties going to the earlier item.
        at = [build.index(source, number, each._variable.type) for number in (other, mine)]
        theirs, ours = (item_at(each, element)[0] for element in at)
        ahead = comparisons.truth(comparisons.compare(before, theirs, ours))
        behind = comparisons.truth(comparisons.compare(before, ours, theirs))
        tied = build.every(build.negate(behind), build.compare("<", other, mine))
        every = runs.counting(build.size(source))
        rank = build.size(build.filtered(every, other, build.some(ahead, tied)))
        return build.mapped(build.macro("sortBy", every, (mine,), every.type, rank), mine, at[1])

    return [Each(each._variable, build.let(each._source, in_order), [each._items[0][1]])]


def extreme(name: str, *args: Any, key: Any = None, default: Any = NOTHING) -> Any:
    """`min` or `max`. Of equal items, the first wins."""
    parts = parts_of(args[0]) if len(args) == 1 else list(args)
    better = "<" if name == "min" else ">"

    def best() -> Any:
        if key is None and (type_ := runs.scalar_type(parts)) in (INT, DOUBLE, STRING):
            return Sym(build.method(runs.scalars(parts, type_), name, type_))
        if key is not None or has_runs(parts):
            return sequences.getitem(_ordered(parts, key, better), 0)
        result = parts[0]
        for item in parts[1:]:
            result = choose(
                comparisons.truth(comparisons.compare(better, item, result)), item, result
            )
        return result

    if default is NOTHING:
        may_raise(*[ValueError] * has_runs(parts))
        return best()
    return fork(comparisons.truth(parts), best, lambda: default)


def total(iterable: Any, start: Any = 0) -> Any:
    parts = parts_of(iterable)
    if not has_runs(parts):
        for part in parts:
            start = operators.binary("+", start, part)
        return start
    if isinstance(narrow(start), list):
        return [*start, *runs.map_parts(parts, parts_of)]
    parts = runs.map_parts([start, *parts], lambda x: [cases(numbers.operand, x)])
    if runs.scalar_type(parts) == INT:
        parts = parts[1:] if type(start) is int and start == 0 else parts
        return Sym(build.method(runs.scalars(parts, INT), "sum", INT))
    floats = runs.map_parts(parts, lambda x: [cases(numbers.to_float, x)])
    result = Sym(build.method(runs.scalars(floats, DOUBLE), "sum", DOUBLE))
    if runs.scalar_type(parts[1:]) != DOUBLE:
        raise mismatch("this sum mixes ints and floats", "convert each item with `float()`")
    return choose(comparisons.truth(parts[1:]), result, start)
