"""The functions that take items one at a time, and no sooner than Python would."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from krender.expr.nodes import Node
from krender.trace import build, calls, comparisons, loops, runs, sequences
from krender.trace.effects import taking_from
from krender.trace.places import when
from krender.trace.reading import type_name
from krender.trace.regions import Branches
from krender.trace.state import current
from krender.trace.values import NOTHING, Run, Stream, holds_symbolic, is_irregular, untranslatable


def until(stop_on: bool, iterable: Any) -> Any:
    """`any` or `all`. Each item is taken only where those before it did not settle the result."""
    if isinstance(iterable, Iterator):
        taking_from(iterable)
    elif not holds_symbolic(iterable):
        return any(iterable) if stop_on else all(iterable)

    def settles(item: Any) -> Node:
        return comparisons.truth(item) if stop_on else build.negate(comparisons.truth(item))

    branches = Branches()
    for part in runs.parts_of(iterable) if is_irregular(iterable) else _first_only(iterable):
        if branches.enter(runs.any_part([part], settles)):
            branches.leave(stop_on)
            if not branches.undecided:
                return branches.join(stop_on)
    return branches.join(not stop_on)


def _first_only(iterable: Any) -> Iterator[Any]:
    """Parts for a consumer that may stop early, which a run of them cannot do."""
    trace, iterator = current(), runs.pull(iterable)
    while True:
        declared = len(trace.effects)
        if (part := next(iterator, NOTHING)) is NOTHING:
            return
        if isinstance(part, Run):
            trace.spent[id(iterable)] = iterable
            if len(trace.effects) > declared:
                message = "how many of these resources are declared depends on where this stops"
                raise untranslatable(message, "declare them in a list comprehension first")
        yield part


def next_item(iterator: Any, default: Any = NOTHING) -> Any:
    if isinstance(iterator, Stream):
        return sequences.first(runs.parts_of(iterator), default)
    if not isinstance(iterator, Iterator):
        raise TypeError(f"'{type_name(iterator)}' object is not an iterator")
    taking_from(iterator)
    if not calls.is_generator_expression(iterator):
        item = next(iterator) if default is NOTHING else next(iterator, default)
        return sequences.first([item, *iterator], default) if isinstance(item, Run) else item
    parts = _first_only(iterator)
    if (item := next(parts, NOTHING)) is NOTHING:
        return next(iterator) if default is NOTHING else default
    return sequences.first([item, *parts], default) if isinstance(item, Run) else item


def mapped(function: Any, *iterables: Any) -> Any:
    if not any(map(is_irregular, iterables)):
        return calls.natively(map, (partial(calls.apply, function), *iterables), {})
    items = sequences.zipped(*iterables) if len(iterables) > 1 else runs.parts_of(iterables[0])
    many = len(iterables) > 1
    return Stream(loops.mapped(items, lambda x: calls.apply(function, *(x if many else (x,)))))


def filtered(function: Any, iterable: Any) -> Any:
    def judged(item: Any) -> tuple[Any, Any]:
        return item if function is None else calls.apply(function, item), item

    def kept(pair: Any) -> runs.Parts:
        return when(comparisons.truth(pair[0]), [pair[1]])

    if is_irregular(iterable):
        return Stream(runs.map_parts(loops.mapped(runs.parts_of(iterable), judged), kept))
    if not (calls.is_rewritten(function) or holds_symbolic(iterable)):
        return calls.natively(filter, (function, iterable), {})
    current().note_made(parts := (part for item in iterable for part in kept(judged(item))))
    return parts


def chained(*iterables: Any) -> Any:
    return [part for iterable in iterables for part in runs.parts_of(iterable)]


def flattened(iterables: Any) -> Any:
    return runs.map_parts(runs.parts_of(iterables), runs.parts_of)
