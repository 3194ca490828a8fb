"""A written RGD as a graph: its expressions parsed and typed, its resources in order."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from krender.core.frozen import frozen
from krender.core.objects import Object
from krender.expr.nodes import Item, ListLiteral, Node, Ternary, Var, free_names
from krender.expr.types import ListOf, Struct, Type


@frozen
class Expression:
    """A string value with `${...}` in it. Text around the expressions is joined by `+`."""

    node: Node
    path: str  # within its template, or as in includeWhen[0]


class OneOrNone(NamedTuple):
    """A conditional resource that is written as a collection, so that its readers outlive it."""

    condition: Expression
    name: Expression


@frozen
class Resource:
    id: str
    api_version: str
    kind: str
    body: Object  # the template or the externalRef, with an Expression for each such string
    external: bool
    include_when: tuple[Expression, ...]
    ready_when: tuple[Expression, ...]
    for_each: Mapping[str, Expression]  # by iterator
    namespaced: bool | None  # None where the kind is not known
    type: Struct
    generated: bool  # its kind is known to come from another RGD

    @property
    def is_collection(self) -> bool:
        return bool(self.for_each) or (self.external and "selector" in self.body["metadata"])

    @property
    def one_or_none(self) -> OneOrNone | None:
        """The iterator's name tells it from an author's loop over such a list."""
        if not self.for_each:
            return None
        match self.body["metadata"].get("name"), [*self.for_each.items()]:
            case Expression(Var(name)), [(iterator, Expression(items, path))] if (
                name == iterator and name.startswith(f"{self.id}Name")
            ):
                match items:
                    case Ternary(test, ListLiteral((Item(only, False),)), ListLiteral(())):
                        return OneOrNone(Expression(test, path), Expression(only, path))
        return None

    @property
    def is_loop(self) -> bool:
        """Whether its author wrote it as many objects."""
        return bool(self.for_each) and not self.one_or_none

    @property
    def type_in_scope(self) -> Type:
        return ListOf(self.type) if self.is_collection else self.type

    @cached_property
    def dependencies(self) -> tuple[str, ...]:
        """Every id that it mentions, even in a branch that is not taken."""
        reads = expressions_in([self.include_when, [*self.for_each.values()], self.body])
        names = free_names(*[each.node for each in reads])
        return tuple(x for x in names if x != "schema" and x not in self.for_each)


@frozen
class Graph:
    name: str
    namespaced: bool
    spec_schema: Mapping[str, Any]  # OpenAPI
    instance_type: Struct  # of `schema`
    resources: Mapping[str, Resource]  # by id, each after its dependencies
    status: Object  # with an Expression at each leaf, and without the conditions
    conditions: tuple[Expression, ...]


def expressions_in(value: Any) -> Iterator[Expression]:
    pending = [value]
    while pending:
        if type(each := pending.pop()) is Expression:
            yield each
        elif isinstance(each, (dict, list, tuple)):
            pending += reversed(each.values() if isinstance(each, dict) else each)
