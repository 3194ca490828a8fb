"""One validation rule. The API server compiles it, and its CEL is not quite kro's."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from krender.core.diagnostics import RenderError
from krender.core.frozen import frozen
from krender.expr.checker import check
from krender.expr.evaluator import EvaluationError, evaluate
from krender.expr.mistakes import refusal
from krender.expr.nodes import (
    Binary,
    Call,
    Macro,
    Node,
    Select,
    Var,
    children,
    free_names,
    map_children,
    walk,
)
from krender.expr.parser import parse
from krender.expr.types import BOOL, DOUBLE, DYN, INT, UINT, MapOf, Type

_ONLY_IN_KRO = re.compile(
    r"(base64|hash|json|random|runtime)\..*|lists\.\w+AtIndex|omit|merge|deepMerge"
)
# Two libraries that kro lacks, and bare type names. A rule with one is left to the API server.
_ONLY_IN_THE_SERVER = {"sets", "format", "string", "int", "double", "bool", "list", "map"}
_ORDERINGS = ("<", "<=", ">", ">=")


@frozen
class Rule:
    node: Node | None  # None where krender cannot check it
    reads_old_value: bool

    def failure(self, value: Any) -> str | None:
        """How the value fails the rule, as a verb; None if it passes or krender cannot tell."""
        try:
            result = self.node and evaluate(self.node, {"self": value, "oldSelf": value})
        except EvaluationError as error:
            return f"causes an error ({error}) in"
        return "breaks" if result is False else None


_COMPILED: dict[tuple[str, Type], Rule] = {}


def compile_rule(text: str, self_type: Type) -> Rule:
    if (text, self_type) not in _COMPILED:
        node = parse(text)
        names = free_names(node)
        checked = None if _ONLY_IN_THE_SERVER.intersection(names) else _checked(node, self_type)
        _COMPILED[text, self_type] = Rule(checked, "oldSelf" in names)
    return _COMPILED[text, self_type]


def _refusal(message: str, fix: str) -> RenderError:
    return refusal("MODEL_INVALID_RULE", message, fix)


def _checked(node: Node, self_type: Type) -> Node:
    for each in walk(node):
        _refuse_kros_own(each)
    typed = _tightened(check(_loosened(node), {"self": self_type, "oldSelf": self_type}))
    if typed.type != BOOL:
        raise _refusal(f"a rule must give a bool, not {typed.type}", "compare it with something")
    for each in walk(typed):
        _refuse_reading_free_form(each)
    return typed


def _refuse_kros_own(node: Node) -> None:
    match node:
        case Call(name) if _ONLY_IN_KRO.fullmatch(name):
            pass
        case Macro("bind"):
            name = "cel.bind"
        case _:
            return
    raise _refusal(f"the API server runs rules, and only kro has `{name}`", "do without it")


def _refuse_reading_free_form(node: Node) -> None:
    match node:
        case Binary("==" | "!=") | Call("dyn"):
            return
    if any(isinstance(each, Var | Select) and each.type == MapOf(DYN) for each in children(node)):
        raise _refusal(
            "the API server shows a rule nothing of a dict[str, Any]",
            "give the values a type, or use a Model",
        )


def _loosened(node: Node) -> Node:
    """Unlike kro, the API server orders an int against a double, so orderings are checked apart."""
    node = map_children(node, _loosened)
    if isinstance(node, Binary) and node.operator in _ORDERINGS:
        return replace(node, left=Call("dyn", (node.left,)), right=Call("dyn", (node.right,)))
    return node


def _tightened(node: Node) -> Node:
    node = map_children(node, _tightened)
    if not (isinstance(node, Binary) and node.operator in _ORDERINGS):
        return node
    left, right = (children(side)[0] for side in (node.left, node.right))
    if not {left.type, right.type} <= {INT, UINT, DOUBLE}:
        check(Binary(node.operator, Var("a"), Var("b")), {"a": left.type, "b": right.type})
    return replace(node, left=left, right=right)
