"""A template as rules read it: JSON as far as its expressions are lists, maps and constants."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from krender.checks.values import OWN_NAMESPACE, UNKNOWN, Symbol
from krender.core.frozen import changed
from krender.expr.nodes import (
    Binary,
    Call,
    Index,
    ListLiteral,
    Literal,
    MapLiteral,
    Node,
    Select,
    Ternary,
    Var,
    free_names,
    map_children,
)
from krender.expr.types import Scalar
from krender.rgd.graph import Expression, Resource
from krender.trace import build, logic

Facts = tuple[Node, ...]
_MOST_TESTS = 32
_LEFT_OUT = object()


def branches(
    resource: Resource, facts: Facts, others: Mapping[str, Any]
) -> Iterator[tuple[Facts, dict[str, Any]]]:
    """The template as it always is, and then as it is on each side of each test in it.

    Only a test inside another is combined with it, so the work grows only with their number.
    """
    pending = [facts]
    seen: set[Node] = set()
    for known in pending:
        unfolder = _Unfolder(resource, known, others)
        body = unfolder.value(resource.body)
        if single := resource.one_or_none:
            body["metadata"]["name"] = unfolder.value(single.name)
        if resource.namespaced is not False and isinstance(body["metadata"], dict):
            body["metadata"].setdefault("namespace", Symbol(OWN_NAMESPACE))
        yield known, body
        for test in unfolder.open_tests:
            if test not in seen and len(seen) < _MOST_TESTS:
                seen.add(test)
                pending += [(*known, test), (*known, build.negate(test))]


class _Unfolder:
    def __init__(self, resource: Resource, facts: Facts, others: Mapping[str, Any]) -> None:
        self.resource, self.facts, self.others = resource, facts, others
        self.open_tests: list[Node] = []

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return _present({key: self.value(each) for key, each in value.items()})
        if isinstance(value, list):
            return [each for each in map(self.value, value) if each is not _LEFT_OUT]
        return self.node(value.node) if isinstance(value, Expression) else value

    def node(self, node: Node) -> Any:
        match node:
            case Literal(value):
                return UNKNOWN if isinstance(value, bytes) else value
            case Call("dyn" | "optional.of", (inner,), None):
                return self.node(inner)
            case Call("omit" | "optional.none"):
                return _LEFT_OUT
            case Ternary():
                return self.choice(node)
            case ListLiteral(items):
                found = (self.member(each.value, each.optional) for each in items)
                return [each for each in found if each is not _LEFT_OUT]
            case MapLiteral(entries):
                keys = [self.node(each.key) for each in entries]
                values = (self.member(each.value, each.optional) for each in entries)
                known = all(isinstance(key, str) for key in keys)
                return _present(dict(zip(keys, values, strict=True))) if known else UNKNOWN
            case Binary("+", left, right):
                sides = self.node(left), self.node(right)
                if any(isinstance(side, list) for side in sides):
                    return [
                        x for side in sides for x in (side if type(side) is list else [UNKNOWN])
                    ]
            case Select() | Index() if (found := self.read(node)) is not None:
                return found
        return self.symbol(node)

    def symbol(self, node: Node) -> Symbol:
        """Resources of one loop each have their own name for its item."""
        iterators = self.resource.for_each
        read = [name for name in free_names(node) if name in iterators] if iterators else []
        if not read:
            return Symbol(node)
        sources = [each.node for each in iterators.values()]
        places = [list(iterators).index(name) for name in read]
        loops = tuple((sources[n], sources[:n].count(sources[n])) for n in places)
        return Symbol(_renamed(node, read), loops)

    def member(self, node: Node, optional: bool) -> Any:
        if optional and not isinstance(node, Ternary):
            return UNKNOWN
        return self.node(node)

    def choice(self, node: Ternary) -> Any:
        if (holds := logic.decide(node.test, self.facts)) is not None:
            return self.node(node.then if holds else node.otherwise)
        self.open_tests.append(node.test)
        # Any other may leave the field out.
        return self.symbol(node) if isinstance(node.type, Scalar) else UNKNOWN

    def read(self, node: Node) -> Any:
        """What another resource's template has at the path that this reads, or None."""
        match node:
            case Var(name) if name not in self.resource.for_each:
                return self.others.get(name)
            case Select(operand, name, False):
                parent = self.read(operand)
                return parent.get(name) if isinstance(parent, dict) else None
            case Index(operand, Literal(int(position)), False):
                parent = self.read(operand)
                # An unknown item may be none, or many.
                if isinstance(parent, list) and 0 <= position < len(parent):
                    return None if UNKNOWN in parent[: position + 1] else parent[position]
        return None


def _renamed(node: Node, items: list[str]) -> Node:
    if type(node) is Var and node.name in items:
        return changed(node, name=f"item{items.index(node.name) or ''}")
    return map_children(node, lambda each: _renamed(each, items))


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: each for key, each in fields.items() if each is not _LEFT_OUT}
