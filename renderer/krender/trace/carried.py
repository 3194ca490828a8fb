"""What one turn of a symbolic loop hands to the next.

The body runs once for all items, so it may add to a list, a dict or a total, but not read one.
A second run, with a marker standing for the earlier turns, shows which it does.
"""

from __future__ import annotations

from typing import Any

from krender.expr.types import BOOL, INT, STRING
from krender.trace import aggregates, build, comparisons, operators, runs, strings
from krender.trace.places import (
    Attributes,
    Elements,
    Entries,
    Place,
    Variable,
    choose,
    outside_state,
    shared_length,
    when,
)
from krender.trace.reading import cases, type_of
from krender.trace.state import Loop
from krender.trace.values import EXTRA, UNBOUND, Choice, Each, Run, Unusable, holds_symbolic

_READ_TOO_SOON = (
    "LOOP_STATE",
    "this reads or changes what earlier turns of a loop over a symbolic list left behind",
    "only add to it inside the loop, and read it afterwards; `enumerate` numbers the items",
)
_ONLY_INSIDE = Unusable(
    "LOOP_STATE",
    "a variable that is read here was set inside a loop over a symbolic list",
    "collect values in a list, or use `collection(id)`, `any`, `sum` or `next`",
)


class _Total(Unusable):
    """A variable's value from the earlier turns, and what this one has added."""

    __slots__ = ("_added", "_origin")

    def __init__(self, origin: object, added: tuple[Any, ...] = ()) -> None:
        super().__init__(*_READ_TOO_SOON)
        self._origin, self._added = origin, added


class _Earlier(Unusable, Run):
    """The items that the earlier turns added."""


def is_running_total(value: Any) -> bool:
    if isinstance(value, Choice):
        return is_running_total(value._then) and is_running_total(value._otherwise)
    return isinstance(value, _Total)


def added(total: Any, more: Any) -> Any:
    if isinstance(total, Choice):
        return Choice(total._test, added(total._then, more), added(total._otherwise, more))
    return _Total(total._origin, (*total._added, more))


def may_be_read(place: Place, before: Any) -> bool:
    """Whether a later turn could read what this one changed."""
    had_no_value = isinstance(before, Unusable) and not is_running_total(before)
    return not (isinstance(place, Variable) and had_no_value)


def marked(place: Place, before: Any, after: Any) -> Any:
    """The state to start the second run from."""
    match place:
        case Elements():
            return [*before, _Earlier(*_READ_TOO_SOON)]
        case Entries():
            return {**before, EXTRA: [*before.get(EXTRA, ()), _Earlier(*_READ_TOO_SOON)]}
        case Attributes():
            changed = [name for name in before if after.get(name) is not before[name]]
            return before | {name: _Total(object()) for name in changed}
        case Variable():
            return _Total(object())
    raise outside_state(f"a {type(place.owner).__name__}")


def folded(place: Place, before: Any, start: Any, after: Any, loop: Loop) -> Any:
    """The state after all turns, from that after one."""
    match place:
        case Elements():
            return [*before, *_appended(start, after, loop)]
        case Entries():
            if not place.same(start | {EXTRA: None}, after | {EXTRA: None}):
                raise _Total(None)._error()
            more = _appended(start[EXTRA], after[EXTRA], loop)
            return {**before, EXTRA: [*before.get(EXTRA, ()), *more]} if more else before
        case Attributes():
            return {
                name: _value(before.get(name, UNBOUND), start.get(name, UNBOUND), value, loop)
                for name, value in after.items()
            }
    return _value(before, start, after, loop)


def _appended(start: list[Any], after: list[Any], loop: Loop) -> list[Any]:
    if shared_length(start, after) < len(start):
        raise _Total(None)._error()
    return [Each(*loop, after[len(start) :])] if len(after) > len(start) else []


def _value(before: Any, start: Any, after: Any, loop: Loop) -> Any:
    if after is start:
        return before
    if not isinstance(start, _Total):
        return _ONLY_INSIDE
    ends = _ends(after)
    totals = [end for _, end in ends if isinstance(end, _Total) and end._origin is start._origin]
    if len(totals) == len(ends):
        steps = [Each(*loop, [step for test, end in ends for step in when(test, end._added)])]
        if is_running_total(before):  # of a loop round this one
            return added(before, _summed(_zero_for(steps), steps)) if runs.leaves(steps) else before
        return cases(lambda first: _summed(first, steps), before)
    others = [(test, end) for test, end in ends if end is not start]
    flag = others[0][1]
    if holds_symbolic(flag) or any(end is not flag for _, end in others):
        return _ONLY_INSIDE
    raised = comparisons.truth([Each(*loop, when(build.some(*(test for test, _ in others)), [1]))])
    return choose(raised, flag, before)


def _ends(value: Any, test: Any = build.TRUE) -> list[tuple[Any, Any]]:
    if not isinstance(value, Choice):
        return [(test, value)]
    otherwise = build.every(test, build.negate(value._test))
    return _ends(value._then, build.every(test, value._test)) + _ends(value._otherwise, otherwise)


def _summed(first: Any, steps: runs.Parts) -> Any:
    if type_of(first) == STRING:
        return operators.binary("+", first, strings.METHODS["join"]("", steps))
    return aggregates.total(steps, first)


def _zero_for(steps: runs.Parts) -> Any:
    kinds = {type_of(step) for step in runs.leaves(runs.map_parts(steps, _each_case))}
    if kinds <= {INT, BOOL} or kinds == {STRING}:
        return "" if STRING in kinds else 0
    raise _Total(None)._error()  # floats would be added in another order than Python's


def _each_case(step: Any) -> runs.Parts:
    return [case for _, case in _ends(step)]
