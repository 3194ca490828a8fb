"""An RGD that is to be imported, and what follows from its graph."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from krender.core.objects import Object
from krender.expr.checker import check
from krender.expr.nodes import Has, Node, Select, Var, walk
from krender.expr.types import Struct
from krender.importing.meaning import as_test, held_type, normal, sure_reads, tests_of
from krender.rgd.graph import Expression, Graph, Resource, expressions_in
from krender.rgd.reader import NEWEST_KRO
from krender.trace import build

SELF = "%self"
FieldKey = tuple[str, str]  # a struct's name, and one of its fields


def is_namespace(resource: Resource) -> bool:
    return not resource.external and (resource.api_version, resource.kind) == ("v1", "Namespace")


class Source:
    def __init__(self, rgd: Object, graph: Graph) -> None:
        self.rgd, self.graph = rgd, graph
        self.schema: Object = rgd["spec"]["schema"]

    @cached_property
    def conditions(self) -> dict[str, dict[Node, str]]:
        """By id, all that must hold for kro to keep the resource, with the id that states it."""
        found: dict[str, dict[Node, str]] = {}
        for id_, resource in self.graph.resources.items():
            own = {x: id_ for each in resource.include_when for x in tests_of(each.node)}
            found[id_] = {}
            for tests in (*(found[need] for need in resource.dependencies), own):
                found[id_] |= {x: by for x, by in tests.items() if x not in found[id_]}
        return found

    def as_written(self, id_: str, test: Node) -> Node:
        """One of the resource's own conditions."""
        found = (tests_of(each.node) for each in self.graph.resources[id_].include_when)
        return next(each[test] for each in found if test in each)

    @cached_property
    def awaited(self) -> dict[str, set[str]]:
        """By id, all that kro waits for before it applies the resource."""
        found: dict[str, set[str]] = {}
        for id_, resource in self.graph.resources.items():
            needs = resource.dependencies
            found[id_] = {x for x in needs if not is_namespace(self.graph.resources[x])}
            found[id_].update(*(found[need] for need in needs))
        return found

    def readiness(self, resource: Resource) -> Node:
        name = "each" if resource.for_each else resource.id
        scope = {name: resource.type if resource.for_each else resource.type_in_scope}
        tests = (check(x.node, scope, kro_version=NEWEST_KRO) for x in resource.ready_when)
        itself = {name: Var(SELF, type=scope[name])}
        return build.substitute(build.every(*map(as_test, tests)), itself)

    @cached_property
    def needed_fields(self) -> set[FieldKey]:
        """The fields that no instance can do without, and whose absence nothing tests."""
        everything = [
            *expressions_in([self.graph.status, self.graph.conditions]),
            *(x for each in self.graph.resources.values() for x in expressions_of(each)),
        ]
        tests = (x for each in everything for x in walk(normal(each.node)) if _is_test(x))
        reads = (x for node in self._always_evaluated() for x in sure_reads(normal(node)))
        return set(_fields(reads)) - set(_fields(tests))

    def _always_evaluated(self) -> Iterator[Node]:
        for resource in self.graph.resources.values():
            if any(self.conditions[need] for need in resource.dependencies):
                continue
            first = [*resource.include_when, *resource.for_each.values()][:1]
            yield from (each.node for each in first or expressions_in(resource.body))


def expressions_of(resource: Resource) -> Iterator[Expression]:
    return expressions_in([resource.include_when, [*resource.for_each.values()], resource.body])


def _is_test(node: Node) -> bool:
    return isinstance(node, Has) or (isinstance(node, Select) and node.optional)


def field_key(node: Node) -> FieldKey | None:
    if isinstance(node, Select | Has) and isinstance(
        parent := held_type(node.operand.type), Struct
    ):
        return parent.name, node.name
    return None


def _fields(nodes: Iterator[Node]) -> Iterator[FieldKey]:
    return filter(None, map(field_key, nodes))
