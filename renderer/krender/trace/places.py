"""What a branch can change, and how two branches' changes become one."""

from __future__ import annotations

import copy
import inspect
from collections import OrderedDict, deque
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from types import CellType
from typing import Any

from krender.core.diagnostics import RenderError, refuse
from krender.expr.nodes import Binary, Literal, Node, map_children, walk
from krender.expr.types import INT, STRING, Scalar
from krender.trace import build
from krender.trace.values import (
    ABSENT,
    EXTRA,
    UNBOUND,
    Choice,
    Sym,
    Unusable,
    When,
    attributes_of,
    from_node,
    has_runs,
)

_SHORT = 12  # nodes; a longer expression is not spelt twice
_CACHED_IN_A_BRANCH = Unusable(
    "OUTSIDE_STATE_CHANGED",
    "a cached property was first read in a branch, and what it kept holds only there",
    "read it once before the branch, or make it a plain property",
)


def choose(test: Node, then: Any, otherwise: Any) -> Any:
    """One value for `then if test else otherwise`."""
    if isinstance(test, Literal):
        return then if test.value else otherwise
    if then is otherwise:
        return then
    first, second = _scalar_node(then), _scalar_node(otherwise)
    if first is not None and second is not None and first.type == second.type:
        return from_node(_merged_scalar(test, first, second))
    tuples = type(then) is type(otherwise) is tuple and len(then) == len(otherwise)
    if tuples and not has_runs(then + otherwise):
        return tuple(choose(test, *pair) for pair in zip(then, otherwise, strict=True))
    return Choice(test, then, otherwise)


def or_default(value: Any, default: Any) -> Any:
    """The value, with the default wherever it is None or not in its dict."""
    if isinstance(value, Choice):
        sides = (or_default(side, default) for side in (value._then, value._otherwise))
        return choose(value._test, *sides)
    return default if value is None or value is ABSENT else value


def _scalar_node(value: object) -> Node | None:
    match value:
        case Sym(node, False) if isinstance(node.type, Scalar):
            return node
        case bool() | int() | float() | str() if type(value) in build.TYPE_OF:
            with suppress(RenderError):  # `math.inf` is fine until it reaches the cluster
                return build.literal(value)
    return None


def _merged_scalar(test: Node, then: Node, otherwise: Node) -> Node:
    """Keeps a run of `if flag: total += n` from doubling in length at each step."""
    match then:
        case Binary("+", left, right) if left is otherwise and then.type in (INT, STRING):
            nothing = 0 if then.type == INT else ""
            return build.compute("+", left, build.ternary(test, right, nothing))
    repeated = any(each is otherwise for side in (test, then) for each in walk(side))
    if not repeated or len(list(walk(otherwise))) < _SHORT:
        return build.ternary(test, then, otherwise)

    def swapped(node: Node, name: Node) -> Node:
        return name if node is otherwise else map_children(node, lambda n: swapped(n, name))

    return build.let(otherwise, lambda v: build.ternary(swapped(test, v), swapped(then, v), v))


def when(test: Node, items: Sequence[Any]) -> list[Any]:
    if isinstance(test, Literal) or not items:
        return list(items) if test == build.TRUE else []
    return [When(test, list(items))]


def shared_length(first: Sequence[Any], second: Sequence[Any]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (a, b) in pairs if a is not b), min(len(first), len(second)))


def _merged_lists(test: Node, then: list[Any], otherwise: list[Any]) -> list[Any]:
    same = shared_length(then, otherwise)
    if len(then) == len(otherwise) and not has_runs(then[same:] + otherwise[same:]):
        return [choose(test, *pair) for pair in zip(then, otherwise, strict=True)]
    return [*then[:same], *when(test, then[same:]), *when(build.negate(test), otherwise[same:])]


def outside_state(what: str) -> RenderError:
    return refuse(
        "OUTSIDE_STATE_CHANGED",
        f"{what} is changed in a branch or loop that differs from one instance to the next",
        fix="keep the result in a local variable, list or dict, or return it",
    )


class Place:
    def __init__(self, owner: Any) -> None:
        self.owner = owner
        self.key: object = id(owner)

    def read(self) -> Any:
        return copy.copy(self.owner)

    def write(self, state: Any) -> None:
        if not self.same(self.read(), state):
            raise outside_state(f"a {type(self.owner).__name__}")

    def same(self, first: Any, second: Any) -> bool:
        return bool(first == second)

    def merge(self, test: Node, then: Any, otherwise: Any) -> Any:
        raise outside_state(f"a {type(self.owner).__name__}")


class Variable(Place):
    def read(self) -> Any:
        try:
            return self.owner.cell_contents
        except ValueError:
            return UNBOUND

    def write(self, state: Any) -> None:
        self.owner.cell_contents = state
        if state is UNBOUND:
            del self.owner.cell_contents

    def same(self, first: Any, second: Any) -> bool:
        return first is second

    def merge(self, test: Node, then: Any, otherwise: Any) -> Any:
        return choose(test, then, otherwise)


class Elements(Place):
    def read(self) -> list[Any]:
        return list.copy(self.owner)

    def write(self, state: list[Any]) -> None:
        list.__setitem__(self.owner, slice(None), state)

    def same(self, first: list[Any], second: list[Any]) -> bool:
        return len(first) == len(second) == shared_length(first, second)

    def merge(self, test: Node, then: list[Any], otherwise: list[Any]) -> list[Any]:
        return _merged_lists(test, then, otherwise)


class Entries(Place):
    def read(self) -> dict[Any, Any]:
        return dict(self.owner.items())

    def write(self, state: dict[Any, Any]) -> None:
        base: Any = OrderedDict if isinstance(self.owner, OrderedDict) else dict
        base.clear(self.owner)
        for key, value in state.items():
            base.__setitem__(self.owner, key, value)

    def same(self, first: dict[Any, Any], second: dict[Any, Any]) -> bool:
        return list(first) == list(second) and all(first[key] is second[key] for key in first)

    def merge(self, test: Node, then: dict[Any, Any], otherwise: dict[Any, Any]) -> dict[Any, Any]:
        merged = {}
        for key, other in zip(then, otherwise, strict=False):
            if key is EXTRA or key != other:
                break
            merged[key] = choose(test, then[key], otherwise[key])
        first, second = (pairs_of(side)[len(merged) :] for side in (then, otherwise))
        same = shared_length(first, second)
        rest = [*first[:same], *when(test, first[same:]), *when(build.negate(test), second[same:])]
        return {**merged, EXTRA: rest} if rest else merged


def pairs_of(entries: dict[Any, Any]) -> list[Any]:
    """The dict as (key, value) pairs and runs of them."""
    plain = [(key, value) for key, value in entries.items() if key is not EXTRA]
    return [*plain, *dict.get(entries, EXTRA, ())]


class Attributes(Place):
    def __init__(self, owner: Any) -> None:
        super().__init__(owner)
        self.key = id(owner), "attributes"

    def read(self) -> dict[str, Any]:
        return attributes_of(self.owner)

    def write(self, state: dict[str, Any]) -> None:
        present = self.read()
        for name in present.keys() - state.keys():
            object.__delattr__(self.owner, name)
        for name, value in state.items():
            if present.get(name, UNBOUND) is not value:
                object.__setattr__(self.owner, name, value)

    def same(self, first: dict[str, Any], second: dict[str, Any]) -> bool:
        return first.keys() == second.keys() and all(first[n] is second[n] for n in first)

    def merge(self, test: Node, then: dict[str, Any], otherwise: dict[str, Any]) -> dict[str, Any]:
        return {
            name: choose(
                test, *(side.get(name, self.inherited(name)) for side in (then, otherwise))
            )
            for name in then | otherwise
        }

    def inherited(self, name: str) -> Any:
        """What reading the attribute gives where the object has none of its own."""
        found = inspect.getattr_static(type(self.owner), name, UNBOUND)
        if isinstance(found, cached_property):
            return _CACHED_IN_A_BRANCH
        return UNBOUND if hasattr(type(found), "__get__") else found


def places_of(value: object) -> list[Place]:
    if isinstance(value, CellType):
        return [Variable(value)]
    if isinstance(value, list):
        return [Elements(value)]
    if isinstance(value, dict):
        return [Entries(value)]
    if isinstance(value, set | deque | bytearray):
        return [Place(value)]
    return []
