"""Python's operations on lists and tuples that hold symbolic values or runs."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from krender.expr.nodes import Literal, Node
from krender.expr.types import DOUBLE, DYN, INT, STRING, ListOf
from krender.trace import build, numbers, operators, runs
from krender.trace.places import choose, when
from krender.trace.reading import (
    cases,
    narrow,
    node_of,
    plain,
    read,
    type_name,
    type_of,
)
from krender.trace.regions import fork
from krender.trace.runs import Parts, as_one_run, item_at, parts_of
from krender.trace.state import assuming, current, may_raise
from krender.trace.values import (
    NOTHING,
    Each,
    Run,
    Sym,
    When,
    from_node,
    has_runs,
    mismatch,
    read_only,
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


def ordered(iterable: Any, *, key: Callable[[Any], Any] | None = None, reverse: Any = False) -> Any:
    parts = parts_of(iterable)
    return fork(
        operators.truth(reverse),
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
        ahead = operators.truth(operators.compare(before, theirs, ours))
        behind = operators.truth(operators.compare(before, ours, theirs))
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
            return getitem(_ordered(parts, key, better), 0)
        result = parts[0]
        for item in parts[1:]:
            result = choose(operators.truth(operators.compare(better, item, result)), item, result)
        return result

    if default is NOTHING:
        may_raise(*[ValueError] * has_runs(parts))
        return best()
    return fork(operators.truth(parts), best, lambda: default)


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
    return choose(operators.truth(parts[1:]), result, start)


def first(parts: Parts, default: Any = NOTHING) -> Any:
    """`next(...)` on a generator."""
    if default is NOTHING:
        may_raise(StopIteration)
        return getitem(parts, 0)
    return fork(operators.truth(parts), lambda: getitem(parts, 0), lambda: default)


def _count(value: Any, wanted: Any) -> Any:
    def one(item: Any) -> Parts:
        return when(operators.equal(item, wanted), [1])

    return from_node(runs.length(runs.map_parts(parts_of(value), one)))


def _index(value: Any, wanted: Any) -> Any:
    def number(pair: Any) -> Parts:
        return when(operators.equal(pair[1], wanted), [pair[0]])

    may_raise(ValueError)
    return getitem(runs.map_parts(enumerated(value), number), 0)


def replace_all(value: Any, parts: Parts) -> None:
    if not isinstance(value, list):
        raise read_only(value)
    current().changing(value)
    value[:] = parts


def _changing(change: Callable[..., Any]) -> Callable[..., Any]:
    """A method that changes a list, as a function that changes a copy of its parts."""

    def method(value: Any, *args: Any, **keywords: Any) -> Any:
        parts = list(value) if isinstance(value, list) else []
        result = change(parts, *args, **keywords) if isinstance(value, list) else None
        replace_all(value, parts)
        return result

    return method


def at_known_place(parts: Parts, index: Any, action: str) -> Any:
    """The index, if the elements up to it are the same for every instance."""
    index = plain(narrow(index))
    bounds = (index.start, index.stop, index.step) if isinstance(index, slice) else (index,)
    if not any(type_of(each) and isinstance(each, Sym) for each in bounds):
        passed = parts if not isinstance(index, int) else parts[: index + 1]
        if not has_runs(parts[index:] if isinstance(index, int) and index < 0 else passed):
            return index
    raise untranslatable(
        f"kro cannot {action} at a place that differs from one instance to the next",
        "build a new list with a comprehension or with slices",
    )


def _insert(parts: Parts, index: Any, item: Any) -> None:
    at_start = type(index) is int and index == 0
    parts.insert(0 if at_start else at_known_place(parts, index, "insert"), item)


def _remove(parts: Parts, wanted: Any) -> None:
    for number, part in enumerate(parts):
        same = None if isinstance(part, Run) else operators.equal(part, wanted)
        if same == build.TRUE:
            del parts[number]
            return
        if same != build.FALSE:
            raise untranslatable(
                "which item is removed differs from one instance to the next",
                "write `[x for x in items if x != unwanted]`",
            )
    raise ValueError("list.remove(x): x not in list")


def _sort(parts: Parts, **keywords: Any) -> None:
    parts[:] = parts_of(ordered(parts, **keywords))


def _reverse(parts: Parts) -> None:
    parts[:] = backwards(parts)


METHODS: dict[str, Callable[..., Any]] = {
    "append": _changing(list.append),
    "clear": _changing(list.clear),
    "copy": parts_of,
    "count": _count,
    "extend": _changing(lambda parts, more: parts.extend(parts_of(more))),
    "index": _index,
    "insert": _changing(_insert),
    "pop": _changing(lambda parts, index=-1: parts.pop(at_known_place(parts, index, "pop"))),
    "remove": _changing(_remove),
    "reverse": _changing(_reverse),
    "sort": _changing(_sort),
}
