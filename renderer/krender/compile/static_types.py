"""Where kro needs to see an expression's type, which a `dyn` on the way may have hidden."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from krender.expr.checker import check
from krender.expr.nodes import Binary, Literal, Node, Var, free_names, walk
from krender.expr.types import BOOL, DOUBLE, DYN, INT, STRING, ListOf, MapOf, Scalar, Type
from krender.trace import build
from krender.trace.session import Session

_OPENAPI: dict[Type, str] = {BOOL: "boolean", INT: "integer", DOUBLE: "number", STRING: "string"}


def as_kro_sees_it(run: Session, node: Node) -> Type:
    names = free_names(node)
    scope = {each.id: each.variable.type for each in run.effects if each.id in names}
    typed = (each for each in walk(node) if isinstance(each, Var) and each.name in names)
    scope |= {each.name: each.type for each in typed if each.type != DYN}
    scope["schema"] = run.schema.type
    return check(node, scope, kro_version=run.settings.kro_version).type


def statically(run: Session, node: Node, wanted: Type) -> Node:
    """The node, converted if kro would not see that it is of this type."""
    if not build.is_simple_type(wanted) or _plain_type(node) == wanted:
        return node
    return node if as_kro_sees_it(run, node) == wanted else _converted(node, wanted)


def _plain_type(node: Node) -> Type | None:
    """The type that its operator gives it, whatever kro makes of the operands."""
    if type(node) is not Binary:
        return None
    if node.operator in ("==", "!=", "<", "<=", ">", ">=", "in", "&&", "||"):
        return BOOL
    texts = (type(x) is Literal and type(x.value) is str for x in (node.left, node.right))
    return STRING if node.operator == "+" and any(texts) else None


def _converted(node: Node, wanted: Type) -> Node:
    match wanted:
        case ListOf(item):
            each = build.fresh(item)
            return build.macro("map", node, (each,), wanted, _converted(each, item))
        case MapOf(value):
            key, each = build.fresh(STRING), build.fresh(value)
            return build.macro("transformMap", node, (key, each), wanted, _converted(each, value))
    assert isinstance(wanted, Scalar)
    return replace(build.call(wanted.name, wanted, node), type=wanted)


def openapi(type_: Type) -> dict[str, Any] | None:
    """The schema that kro infers for a status field."""
    if isinstance(type_, ListOf) and (item := openapi(type_.item)):
        return {"type": "array", "items": item}
    if isinstance(type_, MapOf) and (value := openapi(type_.value)):
        return {"type": "object", "additionalProperties": value}
    return {"type": _OPENAPI[type_]} if type_ in _OPENAPI else None
