"""Assignments to items and attributes, which an open branch must be able to undo."""

from __future__ import annotations

import operator as python
from collections import OrderedDict
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from krender.expr.types import ListOf, MapOf
from krender.trace import calls, carried, list_methods, mappings, operators, runs
from krender.trace.places import Attributes, outside_state
from krender.trace.reading import cases, narrow, transparent, type_of
from krender.trace.state import current
from krender.trace.values import (
    OPERATORS,
    Symbolic,
    has_extra,
    holds_symbolic,
    is_irregular,
    read_only,
    untranslatable,
)

IN_PLACE = {sign: getattr(python, f"__i{name}__") for name, sign in OPERATORS.items()}
_DELETE: Any = object()


class Items:
    """Stands for `owner` in `owner[key] = value` and `del owner[key]`."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner

    @transparent
    def __setitem__(self, key: Any, value: Any) -> None:
        cases(lambda owner: _store(owner, narrow(key), value), self.owner)

    @transparent
    def __delitem__(self, key: Any) -> None:
        self[key] = _DELETE


def _store(owner: Any, key: Any, value: Any) -> None:
    if isinstance(owner, Symbolic):
        raise read_only(owner)
    current().changing(owner)
    own = getattr(type(owner), "__setitem__", None)
    if isinstance(owner, dict) and (has_extra(owner) or holds_symbolic(key)):
        if value is _DELETE:
            mappings.pop(owner, key)
        else:
            mappings.add(owner, [(key, value)])
        return
    if isinstance(owner, list):
        key = list_methods.at_known_place(owner, key, "assign")
        value = runs.parts_of(value) if isinstance(key, slice) and is_irregular(value) else value
    elif not isinstance(owner, dict) and own and not calls.is_rewritten(own):
        if holds_symbolic([key, value]):
            raise _cannot_hold(owner)
        if current().is_from_outside(owner):
            raise outside_state(f"a {type(owner).__name__}")
    if value is _DELETE:
        del owner[key]
    else:
        owner[key] = value


def _cannot_hold(owner: object) -> Exception:
    message = f"a {type(owner).__name__} cannot hold a value that only the cluster knows"
    return untranslatable(message, "use a list, a dict, or a class of the project's own")


class Fields:
    """Stands for `owner` in `owner.name = value` and `del owner.name`."""

    def __init__(self, owner: Any) -> None:
        object.__setattr__(self, "owner", owner)

    @transparent
    def __setattr__(self, name: str, value: Any) -> None:
        set_attribute(setattr, vars(self)["owner"], name, value)

    @transparent
    def __delattr__(self, name: str) -> None:
        set_attribute(
            lambda owner, known, _: delattr(owner, known), vars(self)["owner"], name, None
        )


def set_attribute(store: Callable[..., None], owner: Any, name: str, value: Any) -> None:
    def one(each: Any) -> None:
        trace = current()
        if isinstance(each, Symbolic):
            raise read_only(each)
        if isinstance(each, type | ModuleType | FunctionType) and trace.is_from_outside(each):
            raise outside_state(f"`{each.__name__}.{name}`")
        if calls.has_foreign_properties(type(each)) and holds_symbolic(value):
            raise _cannot_hold(each)
        trace.changing(each)
        trace.keep(Attributes(each))
        store(each, name, value)

    cases(one, owner)


def in_place(operator: str, left: Any, right: Any) -> Any:
    """`left += right`, and the like."""
    if carried.is_running_total(left):
        return operators.binary(operator, left, right)

    def one(target: Any) -> Any:
        if isinstance(type_of(target), ListOf | MapOf):
            raise read_only(target)
        own = getattr(type(target), f"__{IN_PLACE[operator].__name__}__", None)
        if own is list.__iadd__:
            calls.method(list, "extend", target, right)
            return target
        if own in (dict.__ior__, OrderedDict.__ior__):
            calls.method(type(target), "update", target, right)
            return target
        if isinstance(target, list) and is_irregular(right):
            list_methods.replace_all(
                target, runs.parts_of(operators.binary(operator, target, right))
            )
            return target
        symbolic = isinstance(target, Symbolic | str) or isinstance(right, Symbolic)
        if symbolic and not calls.is_rewritten(own):
            return operators.binary(operator, target, right)
        current().touch(target)
        return IN_PLACE[operator](target, right)

    return cases(one, left)
