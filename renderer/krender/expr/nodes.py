"""The expression tree. A node means what it means in CEL; Python's rules are built out of them.

Nodes are immutable and equal when they print alike, so `type` is not compared.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import field
from operator import is_
from typing import Any

from krender.core.frozen import changed, frozen
from krender.expr.types import DYN, Type

Primitive = bool | int | float | str | bytes | None


@frozen
class Node:
    type: Type = field(default=DYN, compare=False, kw_only=True)


@frozen
class Literal(Node):
    value: Primitive

    # To Python, 1 == 1.0 == True.
    def __eq__(self, other: object) -> bool:
        if self is other or type(other) is not Literal:
            return self is other
        return self.value == other.value and repr(self.value) == repr(other.value)

    def __hash__(self) -> int:
        return hash(self.value)


@frozen
class Var(Node):
    """`schema`, a resource's id, an iterator, or a name that a macro binds."""

    name: str


@frozen
class Select(Node):
    """`operand.name` or `operand.?name`. The name is the cluster's; the printer escapes it."""

    operand: Node
    name: str
    optional: bool = False


@frozen
class Has(Node):
    """`has(operand.name)`."""

    operand: Node
    name: str


@frozen
class Index(Node):
    """`operand[key]` or `operand[?key]`."""

    operand: Node
    key: Node
    optional: bool = False


@frozen
class Unary(Node):
    operator: str  # ! -
    operand: Node


@frozen
class Binary(Node):
    operator: str  # || && == != < <= > >= in + - * / %
    left: Node
    right: Node


@frozen
class Ternary(Node):
    test: Node
    then: Node
    otherwise: Node


@frozen
class Call(Node):
    """`function(args)`, where the name may have dots, or `target.function(args)`."""

    function: str
    args: tuple[Node, ...] = ()
    target: Node | None = None


@frozen
class Item(Node):
    """An element of a list literal: `value` or `?value`."""

    value: Node
    optional: bool = False


@frozen
class Entry(Node):
    """An entry of a map literal: `key: value` or `?key: value`."""

    key: Node
    value: Node
    optional: bool = False


@frozen
class ListLiteral(Node):
    items: tuple[Item, ...]


@frozen
class MapLiteral(Node):
    entries: tuple[Entry, ...]


@frozen
class Macro(Node):
    """`target.name(variables..., args...)`, with the variables in scope in the args.

    The name `bind` stands for `cel.bind(variable, target, arg)`.
    """

    name: str
    target: Node
    variables: tuple[str, ...]
    args: tuple[Node, ...]


# In reading order. Every stage walks trees, and a table is several times as fast as `match`.
_CHILD_FIELDS: dict[type, tuple[str, ...]] = {
    Select: ("operand",),
    Has: ("operand",),
    Unary: ("operand",),
    Item: ("value",),
    Index: ("operand", "key"),
    Binary: ("left", "right"),
    Entry: ("key", "value"),
    Ternary: ("test", "then", "otherwise"),
    Call: ("target", "args"),
    Macro: ("target", "args"),
    ListLiteral: ("items",),
    MapLiteral: ("entries",),
}


def children(node: Node) -> tuple[Node, ...]:
    found: tuple[Node, ...] = ()
    for name in _CHILD_FIELDS.get(type(node), ()):
        if (held := getattr(node, name)) is not None:
            found += held if type(held) is tuple else (held,)
    return found


def map_children(node: Node, change: Callable[[Node], Node]) -> Node:
    """The node with each direct child changed. It is the same node if they all are."""
    for name in _CHILD_FIELDS.get(type(node), ()):
        new: Any
        if type(held := getattr(node, name)) is tuple:
            if all(map(is_, held, new := tuple(map(change, held)))):
                continue
        elif held is None or (new := change(held)) is held:
            continue
        node = changed(node, **{name: new})
    return node


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, in reading order."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        if type(current) is Select:
            pending.append(current.operand)
        elif type(current) is not Var:
            pending.extend(reversed(children(current)))


def free_names(*nodes: Node) -> list[str]:
    """The variables that the nodes read and do not bind, in reading order."""
    found: dict[str, None] = {}
    pending = [*reversed(nodes)]
    while pending:
        node = pending.pop()
        while type(node) is Select:
            node = node.operand
        if type(node) is Var:
            found[node.name] = None
        elif type(node) is Binary:
            pending += node.right, node.left
        elif type(node) is Macro:
            inner = [x for arg in node.args for x in free_names(arg) if x not in node.variables]
            found |= dict.fromkeys(free_names(node.target) + inner)
        elif type(node) is not Literal:
            pending += reversed(children(node))
    return [*found]
