"""What the parts of a graph read, so that two graphs can be compared without a cluster."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from krender.core.objects import Object, dig, split_api_version
from krender.diff.fields import Named, Path
from krender.expr import nodes
from krender.expr.printer import to_cel
from krender.expr.types import STRING
from krender.rgd.graph import Expression, Graph, Resource, expressions_in

Read = tuple[str, ...]  # a variable and the fields below it, as in ("schema", "spec", "name")


def kind_of(resource: Resource) -> tuple[str, str]:
    return split_api_version(resource.api_version)[0], resource.kind


def reads_in(value: Any) -> list[Read]:
    found = (read for each in expressions_in(value) for read in _reads(each.node, frozenset()))
    return list(dict.fromkeys(found))


def pieces(body: Any, path: Path) -> list[Any]:
    """The parts of a template that may give the field at `path` its value."""
    if not path or isinstance(body, Expression):
        return [body]
    step, inner = path[0], []
    if isinstance(body, dict) and step in body:
        inner = [body[step]]
    elif isinstance(body, list):
        inner = [item for item in body if not isinstance(step, Named) or _may_be(item, step)]
    return [piece for each in inner for piece in pieces(each, path[1:])]


def _may_be(item: Any, step: Named) -> bool:
    name = dig(item, "name")
    return not isinstance(name, str) or name == step.name


def _reads(node: nodes.Node, bound: frozenset[str]) -> Iterator[Read]:
    if read := _chain(node):
        if read[0] not in bound:
            yield read
    elif isinstance(node, nodes.Macro):
        yield from _reads(node.target, bound)
        for arg in node.args:
            yield from _reads(arg, bound.union(node.variables))
    else:
        for child in nodes.children(node):
            yield from _reads(child, bound)


def _chain(node: nodes.Node) -> Read | None:
    match node:
        case nodes.Var(name):
            return (name,)
        case (
            nodes.Select(operand, name)
            | nodes.Has(operand, name)
            | nodes.Index(operand, nodes.Literal(str(name)))
        ):
            start = _chain(operand)
            return (*start, name) if start else None
    return None


class Recipes:
    """Digests of how values are made. Two values with one digest are equal in the cluster."""

    def __init__(self, graph: Graph, instance: Object, *, spec_is_known: bool = True) -> None:
        self.graph, self.instance, self.spec_is_known = graph, instance, spec_is_known
        self._of_read: dict[tuple[Read, bool], str] = {}
        self._conditions: dict[str, frozenset[str]] = {}

    def naming(self, resource: Resource) -> str:
        """Which objects the resource makes, if it is included."""
        names = [self._named(resource, key) for key in ("name", "namespace")]
        lists = [*resource.for_each.values()] if resource.is_loop else []
        return self.of([kind_of(resource), names, lists], wary=True)

    def conditions(self, resource: Resource) -> frozenset[str]:
        """All that must hold for it to be made, but what the spec alone has decided."""
        own = [resource.one_or_none.condition] if resource.one_or_none else []
        return self._inclusion(resource) | self._undecided(own)

    def _inclusion(self, resource: Resource) -> frozenset[str]:
        """The conditions that its readers share. An empty collection excludes none of them."""
        if resource.id not in self._conditions:
            inherited = (self._inclusion(self.graph.resources[x]) for x in resource.dependencies)
            self._conditions[resource.id] = self._undecided(resource.include_when).union(*inherited)
        return self._conditions[resource.id]

    def _undecided(self, conditions: Iterable[Expression]) -> frozenset[str]:
        return frozenset(self.of(x, wary=True) for x in conditions if not self._is_decided(x))

    def of(self, value: Any, *, wary: bool = False) -> str:
        """If `wary`, any change to a resource counts as a change to its status."""
        inputs = [self._read(read, wary) for read in reads_in(value)]
        text = json.dumps([value, inputs], sort_keys=True, default=_as_text)
        return hashlib.sha256(text.encode()).hexdigest()

    def _named(self, resource: Resource, key: str) -> Any:
        """`${ns.metadata.name}` stands for what that resource's template says."""
        value = _as_authored(resource, key)
        match _chain(value.node) if isinstance(value, Expression) else None:
            case (id, "metadata", "name" | "namespace" as part) if id in self.graph.resources:
                return self._named(self.graph.resources[id], part) or value
        return value

    def _is_decided(self, condition: Expression) -> bool:
        return self.spec_is_known and all(r[:2] == ("schema", "spec") for r in reads_in(condition))

    def _read(self, read: Read, wary: bool) -> str:
        if (read, wary) not in self._of_read:
            self._of_read[read, wary] = self.of(self._source(read, wary), wary=wary)
        return self._of_read[read, wary]

    def _source(self, read: Read, wary: bool) -> Any:
        if read[0] == "schema":
            return pieces(self.instance, read[1:])
        if not (resource := self.graph.resources.get(read[0])):
            return None  # an iterator, whose list is a part of the naming
        written = pieces(resource.body, read[1:])
        if wary and not written and read[1:2] == ("status",):
            written = [resource.body]
        return [written, self.naming(resource), [*resource.for_each.values()]]


def _as_authored(resource: Resource, key: str) -> Any:
    """A name or a namespace, alike in both forms of a conditional resource."""
    value = resource.body["metadata"].get(key)
    if not (single := resource.one_or_none):
        return value
    match single.name if key == "name" else value:
        case Expression(nodes.Literal(str(text))):
            return text
        case Expression(nodes.Macro("bind", nodes.Var(iterator), (bound,), (inner,)), path) if (
            iterator in resource.for_each and bound not in nodes.free_names(inner)
        ):
            return Expression(inner, path)
        case other:
            return other


def _as_text(value: Any) -> Any:
    return [to_cel(_plainly(value.node))] if isinstance(value, Expression) else repr(value)


def _plainly(node: nodes.Node) -> nodes.Node:
    """TypeKro puts `string()` round each value in a text, strings included."""
    match node:
        case nodes.Call("string", (inner,), None) if inner.type == STRING:
            return _plainly(inner)
    return nodes.map_children(node, _plainly)
