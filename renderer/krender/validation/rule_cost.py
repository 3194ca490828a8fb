"""A lower bound on the API server's estimate of a rule's worst-case cost.

The server takes whatever has no maximum to be as large as a request can hold, and refuses a CRD
with a rule that could then cost too much. Only the costly operations are counted here, so a rule
that is refused here is sure to be refused there.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

from krender.expr.nodes import Binary, Call, Literal, Macro, Node, Select, Ternary, Var, children
from krender.expr.types import BOOL, DOUBLE, DYN, INT, STRING, ListOf, MapOf, Scalar, Struct, Type

_LIMIT = 10_000_000
_REQUEST_BYTES = 3 * 1024 * 1024
_LOOPS = ("all", "exists", "exists_one", "map", "filter")


class Extent(NamedTuple):
    """How large a value can be."""

    type: Type
    limit: int | None  # of its characters, items or entries
    item: Extent | None
    fields: Mapping[str, Extent]
    required: Collection[str]  # the fields that must be written


_Scope = Mapping[str, Extent | None]


def certainly_too_costly(rule: Node, shape: Extent, repeats: int | None) -> bool:
    if repeats is None:
        repeats = _REQUEST_BYTES // (_least_bytes(shape) + 1)
    return _cost(rule, {"self": shape, "oldSelf": shape}) * repeats > _LIMIT


def _cost(node: Node, scope: _Scope) -> int:
    match node:
        case Macro(name, target, (variable,), (body, *_)) if name in _LOOPS:
            inner = {**scope, variable: _item(_shape(target, scope))}
            return _cost(target, scope) + _size(target, scope) * (_cost(body, inner) + 1)
        case Macro(_, target):
            return _cost(target, scope)
        case Ternary(test, then, otherwise):
            return _cost(test, scope) + max(_cost(then, scope), _cost(otherwise, scope))
    return _own_cost(node, scope) + sum(_cost(child, scope) for child in children(node))


def _own_cost(node: Node, scope: _Scope) -> int:
    match node:
        case Var():
            return 1
        case Binary("==" | "!=" | "<" | "<=" | ">" | ">=", left, right):
            return _scan(min(_size(left, scope), _size(right, scope)))
        case Binary("in", _, right) if isinstance(right.type, ListOf):
            return _size(right, scope)
        case Call("matches", (pattern,), Node() as text):
            return _scan(_size(text, scope) + 1) * math.ceil(_size(pattern, scope) / 4)
        case Call("contains", (part,), Node() as text):
            return _scan(_size(text, scope)) * _scan(_size(part, scope))
    return 0


def _scan(size: int) -> int:
    return math.ceil(size / 10)


def _shape(node: Node, scope: _Scope) -> Extent | None:
    match node:
        case Var(name):
            return scope.get(name)
        case Select(operand, name, optional=False):
            holder = _shape(operand, scope)
            return holder.fields.get(name) if holder else None
    return None


def _item(shape: Extent | None) -> Extent | None:
    return shape.item if shape and isinstance(shape.type, ListOf) else None


def _size(node: Node, scope: _Scope) -> int:
    """The most bytes or items that the server reckons with, or 0 where that is not worked out."""
    if isinstance(node, Literal) and isinstance(node.value, str):
        return len(node.value)
    shape = _shape(node, scope)
    if shape is None or shape.type == MapOf(DYN):
        return 0
    limit = shape.limit
    if shape.item:
        separators = 1 if isinstance(shape.type, ListOf) else 6
        most = (_REQUEST_BYTES - 2) // (_least_bytes(shape.item) + separators)
        return most if limit is None else limit
    if not isinstance(shape.type, Scalar) or shape.type != STRING:
        return 0
    if limit is not None:
        return 4 * limit
    return max((len(str(each)) for each in shape.type.choices), default=_REQUEST_BYTES - 2)


def _least_bytes(shape: Extent) -> int:
    """Of a value as JSON."""
    if isinstance(shape.type, Struct):
        return 2 + sum(len(name) + _least_bytes(shape.fields[name]) + 4 for name in shape.required)
    return 1 if shape.type in (INT, DOUBLE) else 4 if shape.type == BOOL else 2
