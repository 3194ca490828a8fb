"""The expression tree. A node means what it means in CEL; Python's rules are built out of them.

Nodes are immutable and equal when they print alike, so `type` is not compared.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from krender.expr.types import DYN, Type

Primitive = bool | int | float | str | bytes | None


@dataclass(frozen=True)
class Node:
    type: Type = field(default=DYN, compare=False, kw_only=True)


@dataclass(frozen=True, eq=False)
class Literal(Node):
    value: Primitive

    # To Python, 1 == 1.0 == True.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Literal) and repr(self.value) == repr(other.value)

    def __hash__(self) -> int:
        return hash(self.value)


@dataclass(frozen=True)
class Var(Node):
    """`schema`, a resource's id, an iterator, or a name that a macro binds."""

    name: str


@dataclass(frozen=True)
class Select(Node):
    """`operand.name` or `operand.?name`. The name is the cluster's; the printer escapes it."""

    operand: Node
    name: str
    optional: bool = False


@dataclass(frozen=True)
class Has(Node):
    """`has(operand.name)`."""

    operand: Node
    name: str


@dataclass(frozen=True)
class Index(Node):
    """`operand[key]` or `operand[?key]`."""

    operand: Node
    key: Node
    optional: bool = False


@dataclass(frozen=True)
class Unary(Node):
    operator: str  # ! -
    operand: Node


@dataclass(frozen=True)
class Binary(Node):
    operator: str  # || && == != < <= > >= in + - * / %
    left: Node
    right: Node


@dataclass(frozen=True)
class Ternary(Node):
    test: Node
    then: Node
    otherwise: Node


@dataclass(frozen=True)
class Call(Node):
    """`function(args)`, where the name may have dots, or `target.function(args)`."""

    function: str
    args: tuple[Node, ...] = ()
    target: Node | None = None


@dataclass(frozen=True)
class Item(Node):
    """An element of a list literal: `value` or `?value`."""

    value: Node
    optional: bool = False


@dataclass(frozen=True)
class Entry(Node):
    """An entry of a map literal: `key: value` or `?key: value`."""

    key: Node
    value: Node
    optional: bool = False


@dataclass(frozen=True)
class ListLiteral(Node):
    items: tuple[Item, ...]


@dataclass(frozen=True)
class MapLiteral(Node):
    entries: tuple[Entry, ...]


@dataclass(frozen=True)
class Macro(Node):
    """`target.name(variables..., args...)`, with the variables in scope in the args.

    The name `bind` stands for `cel.bind(variable, target, arg)`.
    """

    name: str
    target: Node
    variables: tuple[str, ...]
    args: tuple[Node, ...]


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Select(operand) | Has(operand) | Unary(_, operand) | Item(operand):
            return (operand,)
        case Index(first, second) | Binary(_, first, second) | Entry(first, second):
            return (first, second)
        case Ternary(test, then, otherwise):
            return (test, then, otherwise)
        case Call(_, args, target):
            return args if target is None else (target, *args)
        case Macro(_, target, _, args):
            return (target, *args)
        case ListLiteral(items):
            return items
        case MapLiteral(entries):
            return entries
    return ()


def map_children(node: Node, change: Callable[[Node], Node]) -> Node:
    """The node with each direct child changed."""
    changed: dict[str, object] = {}
    for name, value in vars(node).items():
        if isinstance(value, Node):
            changed[name] = change(value)
        elif name in ("args", "items", "entries"):
            changed[name] = tuple(map(change, value))
    return replace(node, **changed) if changed else node  # type: ignore[arg-type]


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, in reading order."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending.extend(reversed(children(current)))


def free_names(node: Node) -> list[str]:
    """The variables that the node reads and does not bind, in reading order."""
    found: dict[str, None] = {}

    def visit(current: Node, bound: frozenset[str]) -> None:
        if isinstance(current, Var):
            if current.name not in bound:
                found[current.name] = None
        elif isinstance(current, Macro):
            visit(current.target, bound)
            for arg in current.args:
                visit(arg, bound.union(current.variables))
        else:
            for child in children(current):
                visit(child, bound)

    visit(node, frozenset())
    return list(found)
