"""What rewritten code calls. For ordinary values, each of these does just what Python would."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from types import TracebackType
from typing import Any

from krender.core.diagnostics import RenderError
from krender.trace import (
    attributes,
    build,
    calls,
    comparisons,
    loops,
    mappings,
    operators,
    regions,
    runs,
    sets,
    short_circuits,
    stores,
    text,
)
from krender.trace.effects import taking_from
from krender.trace.places import Attributes, outside_state
from krender.trace.reading import boolean, narrow, transparent
from krender.trace.regions import Assigned, Leave
from krender.trace.state import current
from krender.trace.values import (
    Sym,
    Symbolic,
    has_runs,
    holds_symbolic,
    is_irregular,
    running,
    untranslatable,
)

# Rewritten statements use these as they are.
Function, For, Turn = regions.Function, loops.For, loops.Turn
Branches, GATE, Chain = regions.Branches, short_circuits.GATE, short_circuits.Chain
Conditional, ShortCircuit = short_circuits.Conditional, short_circuits.ShortCircuit
attribute, unary, call_symbolic = attributes.attribute, operators.unary, calls.call_symbolic
ordered, ordered_within, plain_class = sets.ordered, sets.ordered_within, sets.plain_class
ordered_class, ordered_base = sets.ordered_class, sets.ordered_base
_SEE_THE_FRAME = {*map(id, (builtins.locals, builtins.vars, builtins.dir))}
_USE_THE_FRAME = {*map(id, (builtins.eval, builtins.exec, builtins.globals))}


def _is_ordinary(*values: Any) -> bool:
    if running.trace is not None:
        return not holds_symbolic(values)
    for value in values:
        narrow(value)  # refuses one that a composition left behind
    return True


@transparent
def truth(value: Any) -> bool | Sym:
    if value is True or value is False or running.trace is None:
        return bool(value)
    return boolean(comparisons.truth(value))  # type: ignore[no-any-return]


def negation(value: bool | Sym) -> Any:
    return boolean(build.negate(value._node)) if isinstance(value, Sym) else not value


def certain(value: bool | Sym, statement: str) -> bool:
    if not isinstance(value, Sym):
        return value
    if statement == "assert":
        fix = 'state the rule on the spec with `Field(validation="...")`, or branch with `if`'
    else:
        fix = "use `for` over a list or a `range`"
    raise untranslatable(f"kro cannot run this `{statement}`, whose test only it can settle", fix)


@transparent
def compare(operator: str, left: Any, right: Any) -> Any:
    if operator in ("is", "is not"):
        ordinary = not isinstance(left, Symbolic) and not isinstance(right, Symbolic)
    elif operator in ("in", "not in") and running.trace and isinstance(right, Iterator):
        taking_from(right)
        found = calls.apply(any, _equalities(left, right))
        return found if operator == "in" else negation(found)
    elif operator in ("in", "not in") and isinstance(right, dict) and not is_irregular(right):
        ordinary = _is_ordinary(left)
    else:
        ordinary = _is_ordinary(left, right)
    if ordinary:
        return operators.NATIVE[operator](left, right)
    return comparisons.compare(operator, left, right)


def _equalities(wanted: Any, items: Iterator[Any]) -> Iterator[Any]:
    def same(item: Any) -> runs.Parts:
        return [item is wanted or compare("==", item, wanted)]

    steps = (part for item in runs.pull(items) for part in runs.map_parts([item], same))
    current().note_made(steps)
    return steps


@transparent
def binary(operator: str, left: Any, right: Any) -> Any:
    if _is_ordinary(left, right):
        return operators.NATIVE[operator](left, right)
    return operators.binary(operator, left, right)


@transparent
def in_place(operator: str, left: Any, right: Any) -> Any:
    if running.trace is None:
        return stores.IN_PLACE[operator](left, right)
    return stores.in_place(operator, left, right)


@transparent
def getitem(value: Any, key: Any) -> Any:
    if running.trace is None:
        return narrow(value)[narrow(key)]
    if isinstance(value, dict) and hasattr(value, "__missing__"):
        running.trace.touch(value)
    return operators.getitem(value, key)


def items_of(owner: Any) -> Any:
    return owner if running.trace is None else stores.Items(owner)


def fields_of(owner: Any) -> Any:
    return owner if running.trace is None else stores.Fields(owner)


def assigning_outer(assigned: Assigned) -> None:
    """Before an assignment to a `nonlocal` name."""
    if running.trace is not None:
        regions.keep_variables(assigned)


def caching(owner: object) -> None:
    """First in a cached property, whose result is stored by code that is not rewritten."""
    if running.trace is not None:
        running.trace.keep(Attributes(owner))


def assigning_global(name: str) -> None:
    if running.trace is not None and running.trace.is_divided:
        raise outside_state(f"the global `{name}`")


def call(function: Any, /, *args: Any, **keywords: Any) -> Callable[[], Any]:
    if not args and id(function) in _SEE_THE_FRAME:
        return partial(_without_helpers, function, sys._getframe(1))
    if running.trace is None or id(function) in _USE_THE_FRAME:
        return partial(function, *args, **keywords) if callable(function) else function
    if not callable(function):
        return function  # type: ignore[no-any-return]
    return calls.prepare(function, args, keywords)


def _without_helpers(function: Any, frame: Any) -> Any:
    names = {name: value for name, value in frame.f_locals.items() if not name.startswith("@")}
    if len(names) == len(frame.f_locals) and function is not dir:
        return frame.f_locals if isinstance(frame.f_locals, dict) else names
    return sorted(names) if function is dir else names


@transparent
def spread(value: Any) -> Any:
    """For `*value` in a list or tuple."""
    if running.trace is None:
        return value
    return runs.parts_of(value) if is_irregular(value) else calls.drained(value)


@transparent
def arguments(value: Any) -> Any:
    """For `*value` in a call or a set, and for a `for` that takes its items one by one."""
    if has_runs(parts := spread(value)):
        raise untranslatable(
            "the number of items here differs from one instance to the next",
            "pass the list itself, and loop over it in a plain function, not in a generator",
        )
    return parts


@transparent
def one_by_one(value: Any) -> Any:
    if running.trace is not None and isinstance(value, Iterator):
        return calls.checked(value)
    return arguments(value)


@transparent
def delegated(value: Any) -> Any:
    """For `yield from value`, which must keep a generator's own `send` and result."""
    if running.trace is not None and calls.is_generator_expression(value):
        return calls.checked(value)
    return value if isinstance(value, Iterator) else arguments(value)


@transparent
def keywords(value: Any) -> Any:
    return mappings.keywords(value) if running.trace and is_irregular(value) else value


@transparent
def unpack(value: Any, shape: operators.Shape) -> Any:
    if running.trace is None:
        return value
    if isinstance(value, Iterator):
        taking_from(value)
        enough = None if "*" in shape else len(shape) + 1  # as many as Python would take
        value = list(islice(runs.pull(value), enough))
    return operators.unpack(value, shape)


@transparent
def entries(value: Any) -> runs.Parts:
    """For `**value` in a dict display: as it is now, since a later operand may change it."""
    return mappings.pairs(value) if running.trace is not None else [*{**value}.items()]


@transparent
def mapping(*given: tuple[Any, ...]) -> dict[Any, Any]:
    """A dict display, from single pairs and from lists of them."""
    pairs = [pair for each in given for pair in ([each] if len(each) == 2 else each[0])]
    return mappings.from_pairs(pairs) if running.trace is not None else dict(pairs)


def made(value: Any) -> Any:
    """A new set or generator, which a branch that is open now may change freely."""
    if running.trace is not None:
        running.trace.note_made(value)
        if isinstance(value, Iterator) and running.trace.last_source_was_symbolic:
            running.trace.symbolic_generators[id(value)] = value
    return value


@transparent
def formatted(value: Any, conversion: str, spec: Any) -> Any:
    if running.trace is not None:
        return text.formatted(value, conversion, spec)
    return format(text.CONVERSIONS[conversion](value) if conversion else value, spec)


def joined(*pieces: Any) -> Any:
    return "".join(pieces) if all(isinstance(p, str) for p in pieces) else text.joined(pieces)


@transparent
def comprehension(
    iterable: Any, assigned: Assigned, shape: operators.Shape | None
) -> Sequence[loops.Comprehension]:
    if (trace := running.trace) is not None:
        symbolic = is_irregular(iterable) or id(iterable) in trace.symbolic_generators
        trace.last_source_was_symbolic = symbolic
    return (loops.Comprehension(iterable, assigned, shape),)


def listed(items: list[Any]) -> list[Any]:
    if items and isinstance(items[-1], runs.Rest):
        items[-1:] = items[-1]._parts
    return items


class Attempt:
    """Round the body of a `try` or a `with`, whose owner may swallow an exception."""

    def __init__(self, caught: Callable[[], Any] = tuple) -> None:
        self.caught = caught

    def __enter__(self) -> None:
        self.trace = running.trace
        if self.trace is not None:
            self.trace.catchers.append(self.caught)

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        if self.trace is not None:
            self.trace.catchers.pop()
            if isinstance(error, RenderError):
                self.trace.refusal = self.trace.refusal or error


def handling() -> None:
    """First in each `except` block: krender's own exceptions are not the user's to catch."""
    if running.trace is not None and isinstance(error := sys.exception(), Leave | RenderError):
        raise error


def is_ordinary(subject: Any) -> bool:
    """Whether a `match` can be left to Python."""
    return _is_ordinary(subject)


def is_sequence_of(subject: Any, count: int) -> Any:
    if not calls.apply(isinstance, subject := narrow(subject), (list, tuple)):
        return False
    return compare("==", calls.apply(len, subject), count)


def unmatchable() -> None:
    raise untranslatable(
        "this pattern cannot be matched against a value from the cluster",
        "match on literals, enum members, None and fixed-length sequences of them, or use `if`",
    )
