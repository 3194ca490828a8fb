"""The methods of a list that holds symbolic values or runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from krender.trace import aggregates, build, comparisons, runs, sequences
from krender.trace.places import when
from krender.trace.reading import narrow, plain, type_of
from krender.trace.runs import Parts, parts_of
from krender.trace.state import current, may_raise
from krender.trace.values import Run, Sym, from_node, has_runs, read_only, untranslatable


def _count(value: Any, wanted: Any) -> Any:
    def one(item: Any) -> Parts:
        return when(comparisons.equal(item, wanted), [1])

    return from_node(runs.length(runs.map_parts(parts_of(value), one)))


def _index(value: Any, wanted: Any) -> Any:
    def number(pair: Any) -> Parts:
        return when(comparisons.equal(pair[1], wanted), [pair[0]])

    may_raise(ValueError)
    return sequences.getitem(runs.map_parts(sequences.enumerated(value), number), 0)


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
        same = None if isinstance(part, Run) else comparisons.equal(part, wanted)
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
    parts[:] = parts_of(aggregates.ordered(parts, **keywords))


def _reverse(parts: Parts) -> None:
    parts[:] = sequences.backwards(parts)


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
