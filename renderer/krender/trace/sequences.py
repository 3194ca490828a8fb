"""Python's operations on lists and tuples that hold symbolic values or runs."""

from __future__ import annotations

import itertools
from typing import Any

from krender.expr.nodes import Literal, Node
from krender.expr.types import DYN, INT, STRING, ListOf
from krender.trace import build, comparisons, numbers, operators, runs
from krender.trace.places import when
from krender.trace.reading import cases, narrow, node_of, read, type_name
from krender.trace.regions import fork
from krender.trace.runs import Parts, as_one_run, item_at, parts_of
from krender.trace.state import assuming, may_raise
from krender.trace.values import (
    NOTHING,
    Each,
    Sym,
    When,
    from_node,
    has_runs,
    mismatch,
    untranslatable,
)


def integer(value: Any, role: str) -> Node:
    """An int, as an index or a count."""
    node = node_of(cases(numbers.without_bool, value))
    if node.type not in (INT, DYN):
        raise mismatch(f"{role} must be an int, not {type_name(value)}", "convert it with `int()`")
    return node


def position(index: Any, size: Node) -> Node:
    """Where an index points, counting a negative one from the end."""
    node = integer(index, "an index")
    if isinstance(node, Literal) and isinstance(node.value, int):
        return node if node.value >= 0 else build.compute("-", size, -node.value)
    return build.let(
        node, lambda i: build.ternary(build.compare("<", i, 0), build.compute("+", i, size), i)
    )


def _clamped(index: Any, size: Node, absent: Node) -> Node:
    def clamp(each: Any) -> Any:
        if each is None:
            return Sym(absent)
        place = position(each, size)
        if isinstance(place, Literal):
            return Sym(numbers.extreme("min", place, size) if place.value else place)
        below = numbers.extreme("max", place, build.literal(0))
        return Sym(below if isinstance(each, int) else numbers.extreme("min", below, size))

    return node_of(cases(clamp, index, none=True))


def sliced(node: Node, bounds: slice, function: str) -> Node:
    """`node[start:stop:step]`, where CEL's `function` fails on bounds that Python would clamp."""
    step = narrow(bounds.step)
    if bounds.start is None and bounds.stop is None and type(step) is int and step == -1:
        return build.method(node, "reverse", build.bare(node.type))
    if step is not None and not (type(step) is int and step == 1):
        raise untranslatable(
            "a slice with a step has no translation",
            "write `[x for i, x in enumerate(items) if i % step == 0]`; `[::-1]` works",
        )

    def cut(whole: Node) -> Node:
        size = build.size(whole)
        start = _clamped(bounds.start, size, build.literal(0))
        stop = _clamped(bounds.stop, size, size)
        if stop == size and function == "substring":
            return build.method(whole, function, STRING, start)
        if start == Literal(0) or stop == size:
            return build.method(whole, function, build.bare(node.type), start, stop)
        return build.let(
            start,
            lambda first: build.method(
                whole, function, build.bare(node.type), first, numbers.extreme("max", first, stop)
            ),
        )

    return build.let(node, cut)


def getitem(value: Any, index: Any) -> Any:
    if isinstance(index, slice):
        if not runs.leaves(parts := parts_of(value)):
            return type(value)() if isinstance(value, tuple) else []
        each = as_one_run(parts)
        cut = [Each(each._variable, sliced(each._source, index, "slice"), each._items)]
        return tuple(cut) if isinstance(value, tuple) else cut
    if isinstance(value, Sym):
        may_raise(IndexError)
        node = value._whole()
        item_type = node.type.item if isinstance(node.type, ListOf) else DYN
        element = build.index(node, position(index, build.size(node)), item_type)
        return read(element, value._observed)
    parts = parts_of(value)
    if isinstance(index, int) and not has_runs(parts[: index + 1] if index >= 0 else parts[index:]):
        return parts[index]
    if not runs.leaves(parts):
        raise IndexError("list index out of range")
    may_raise(IndexError)
    each = as_one_run(parts)
    type_ = each._variable.type

    def pick(source: Node) -> Node:
        size = build.size(source) if has_runs(parts) else build.literal(len(parts))
        return build.index(source, position(index, size), type_)

    return item_at(each, build.let(each._source, pick))


def unpacked(value: Any, count: int, star: int | None) -> Parts:
    """The elements for `a, b = value` or `a, *b = value`."""
    parts = parts_of(value)
    if not has_runs(parts):
        return parts
    may_raise(ValueError)
    each = as_one_run(parts)

    def checked(source: Node) -> Node:
        operator, wanted = ("==", count) if star is None else (">=", count - 1)
        fits = build.compare(operator, build.size(source), wanted)
        first = build.ternary(fits, 0, build.failure("wrong number of values to unpack"))
        return build.method(source, "slice", source.type, first, build.size(source))

    whole = [Each(each._variable, build.let(each._source, checked), each._items)]
    if star is None:
        return [getitem(whole, n) for n in range(count)]
    after = count - star - 1
    return [
        *(getitem(whole, n) for n in range(star)),
        *getitem(whole, slice(star, -after or None)),
        *(getitem(whole, n - after) for n in range(after)),
    ]


def enumerated(iterable: Any, start: Any = 0) -> Parts:
    numbered: Parts = []
    for part in parts_of(iterable):
        match part:
            case When(test, items):
                with assuming(test):
                    numbered.extend(when(test, enumerated(items, start)))
            case Each():
                each, number = as_one_run([part]), build.fresh(INT)
                item = item_at(each, build.index(each._source, number, each._variable.type))
                pair = operators.binary("+", start, Sym(number)), item
                numbered.append(Each(number, runs.counting(build.size(each._source)), [pair]))
            case _:
                numbered.append((start, part))
        start = operators.binary("+", start, from_node(runs.length([part])))
    return numbered


def zipped(*iterables: Any, strict: bool = False) -> Parts:
    if any(
        isinstance(each, itertools.count | itertools.cycle | itertools.repeat) for each in iterables
    ):
        message = "an endless iterator cannot be zipped with a symbolic list"
        raise untranslatable(message, "use `enumerate(items, start)`")
    lists = [parts_of(each) for each in iterables]
    if not any(map(has_runs, lists)):
        return list(zip(*lists, strict=strict))
    if not strict and not all(map(runs.leaves, lists)):
        return []
    sizes = [runs.length(parts) for parts in lists]
    count = build.method(build.list_of(sizes, INT), "min", INT)
    if strict:
        may_raise(ValueError)
        alike = build.every(*(build.compare("==", sizes[0], other) for other in sizes[1:]))
        count = build.ternary(alike, sizes[0], build.failure("zip of lists of unequal length"))
    number = build.fresh(INT)
    items = tuple(
        item_at(each, build.index(each._source, number, each._variable.type))
        for each in map(as_one_run, lists)
    )
    return [Each(number, runs.counting(count), [items])]


def backwards(iterable: Any) -> Parts:
    turned: Parts = []
    for part in reversed(parts_of(iterable)):
        match part:
            case When(test, items):
                part = When(test, backwards(items))
            case Each(variable, source, items):
                source = build.method(source, "reverse", source.type)
                part = Each(variable, source, backwards(items))
        turned.append(part)
    return turned


def ranged(*bounds: Any) -> Parts:
    start, stop, step = (0, bounds[0], 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    if not isinstance(step := narrow(step), int) or step == 0:
        raise untranslatable(
            "the step of a range must be a constant other than 0", "use a constant"
        )
    first, last = integer(start, "a range's start"), integer(stop, "a range's end")
    span = build.compute("-", *((last, first) if step > 0 else (first, last)))
    if abs(step) > 1:
        span = build.compute("/", build.compute("+", span, abs(step) - 1), abs(step))
    number = build.fresh(INT)
    item = build.compute("+", first, build.compute("*", number, step))
    return [
        Each(number, runs.counting(numbers.extreme("max", span, build.literal(0))), [Sym(item)])
    ]


def repeated(value: Any, times: Any) -> Parts:
    (each,) = ranged(times)
    return [Each(each._variable, each._source, parts_of(value))]


def first(parts: Parts, default: Any = NOTHING) -> Any:
    """`next(...)` on a generator."""
    if default is NOTHING:
        may_raise(StopIteration)
        return getitem(parts, 0)
    return fork(comparisons.truth(parts), lambda: getitem(parts, 0), lambda: default)
