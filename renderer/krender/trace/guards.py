"""Finds unguarded reads in CEL that the tracer did not build itself."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from krender.core.diagnostics import RenderError, refuse
from krender.expr.nodes import (
    Binary,
    Call,
    Has,
    Macro,
    Node,
    Select,
    Ternary,
    Var,
    children,
    free_names,
    map_children,
)
from krender.expr.types import BOOL, Struct
from krender.trace import build, logic
from krender.trace.reading import unguarded


def not_always_there(id_: str) -> RenderError:
    return refuse(
        "CONDITIONAL_RESOURCE_UNGUARDED",
        f"`{id_}` is read where it may not exist, and kro would silently drop what reads it",
        fix="read it under the condition that creates it, as in `x if condition else default`; "
        "its `metadata.name` can be read anywhere",
        path=id_,
    )


def check_guards(node: Node, facts: Sequence[Node], exists: Mapping[str, Node]) -> None:
    """`exists` gives the condition of each resource."""
    for each, known, bound in _walk(node, list(facts), frozenset()):
        match each:
            case Var(name) if name in exists and not _holds(exists[name], known):
                raise not_always_there(name)
            case Select(operand, name, False) if _is_optional(operand, name, bound.union(exists)):
                if not _holds(test := Has(operand, name, type=BOOL), known):
                    raise unguarded(test)


def is_read_unguarded(node: Node, facts: Sequence[Node], id_: str, condition: Node) -> bool:
    reads = (known for each, known, _ in _walk(node, list(facts), frozenset()) if each == Var(id_))
    return not all(_holds(condition, known) for known in reads)


def _holds(test: Node, facts: list[Node]) -> bool:
    return bool(logic.decide(test, [_as_has(fact) for fact in facts]))


def _walk(
    node: Node, facts: list[Node], bound: frozenset[str]
) -> Iterator[tuple[Node, list[Node], frozenset[str]]]:
    yield node, facts, bound
    inner = bound.union(node.variables) if isinstance(node, Macro) else bound
    for child, known in _under(node):
        yield from _walk(child, [*facts, *known], inner)


def _is_optional(operand: Node, name: str, skipped: frozenset[str]) -> bool:
    struct = operand.type
    if not isinstance(struct, Struct) or struct.model is None or name not in struct.members:
        return False
    return not struct.members[name].always_present and skipped.isdisjoint(free_names(operand))


def _under(node: Node) -> list[tuple[Node, list[Node]]]:
    """Each child, with what holds wherever its value matters."""
    match node:
        case Ternary(test, then, otherwise):
            return [(test, []), (then, [test]), (otherwise, [build.negate(test)])]
        case Binary("&&", left, right):  # either side may absorb the other's error
            return [(left, [right]), (right, [left])]
        case Binary("||", left, right):
            return [(left, [build.negate(right)]), (right, [build.negate(left)])]
    return [(child, []) for child in children(node)]


def _as_has(node: Node) -> Node:
    """`a.?b.?c.hasValue()` as `has(a.b) && has(a.b.c)`."""
    if not (isinstance(node, Call) and node.function == "hasValue" and node.target):
        return map_children(node, _as_has)
    tests, step = [], node.target
    while isinstance(step, Select):
        tests.append(Has(_required(step.operand), step.name, type=BOOL))
        step = step.operand
    return build.every(node, *tests)


def _required(node: Node) -> Node:
    return Select(_required(node.operand), node.name) if isinstance(node, Select) else node
