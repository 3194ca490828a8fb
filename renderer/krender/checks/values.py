"""Reading an object of which any part may be unknown, or of the wrong type.

A rule acts only on what it can read for certain. Never test a value for truth: `Unknown` raises.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeGuard

from krender.core.diagnostics import did_you_mean
from krender.core.objects import Steps
from krender.expr.nodes import Node, Select, Var
from krender.expr.printer import for_message
from krender.expr.types import NULL, STRING, Scalar
from krender.expr.values import Unknown

UNKNOWN = Unknown(())  # it may also be absent
OWN_NAMESPACE = Select(Select(Var("schema"), "metadata"), "namespace", type=STRING)


class Symbol(NamedTuple):
    """An expression in a template. Its value is unknown, but equal to that of its like."""

    node: Node
    loops: tuple[tuple[Node, int], ...] = ()  # whose items it reads: a list, and which pass over it

    def __str__(self) -> str:
        return f"${{{for_message(self.node)}}}"


def at(value: Any, *keys: str) -> Any:
    """The value at a path: None if it is absent, UNKNOWN if that cannot be told."""
    for key in keys:
        if not isinstance(value, dict):
            return None if value is None else UNKNOWN
        value = value.get(key)
    return value


def mapping(value: Any) -> dict[str, Any]:
    """As much of a map as is known."""
    return value if isinstance(value, dict) else {}


def entries(value: Any) -> list[tuple[int, dict[str, Any]]]:
    """The known items of a list of maps, with their positions."""
    if not isinstance(value, list):
        return []
    return [each for each in enumerate(value) if isinstance(each[1], dict)]


def is_text(value: Any) -> TypeGuard[str]:
    return isinstance(value, str) and value != ""


def is_name(value: Any) -> bool:
    """Whether it can be told to be the same as another."""
    return value != "" if isinstance(value, str) else type(value) is Symbol


def is_set(value: Any) -> bool:
    """Whether the field is certain to have a value."""
    if type(value) is Symbol:
        return isinstance(value.node.type, Scalar) and value.node.type != NULL
    if isinstance(value, Unknown):
        return False
    return value is not None


def all_of(items: Any, key: str = "name") -> list[Any] | None:
    """The constant under that key in each item that has it. None unless all are known."""
    if not isinstance(items, list):
        return [] if items is None else None
    found = [at(item, key) for item in items]
    if all(isinstance(each, str | int | None) for each in found):
        return [each for each in found if each not in (None, "")]
    return None


def repeats(values: Iterable[tuple[Steps, Any]]) -> Iterator[tuple[Any, list[Steps]]]:
    """Each name that is at several places, with those."""
    places: dict[Any, list[Steps]] = {}
    for steps, value in values:
        if is_name(value):
            places.setdefault(value, []).append(steps)
    return (each for each in places.items() if each[1][1:])


def holds_unknown(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(holds_unknown, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Unknown | Symbol)


def correction(name: str, known: Sequence[Any], otherwise: str) -> str:
    """The fix for a name that is not among the known ones."""
    return did_you_mean(name, map(str, known)) or f"correct the name, or {otherwise}"


def listing(names: Iterable[Any], most: int = 10) -> str:
    unique = list(dict.fromkeys(map(str, names)))
    more = ", ..." if len(unique) > most else ""
    return ", ".join(f"`{each}`" for each in unique[:most]) + more or "none"
