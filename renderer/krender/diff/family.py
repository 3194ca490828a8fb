"""The children of one instance, with those that only a cluster can name or count."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from krender.core.objects import Identity, Object, dig
from krender.diff.fields import Runtime
from krender.diff.reads import Recipes, kind_of
from krender.expr.values import Unknown
from krender.rgd.expand import expand_instance
from krender.rgd.expansion import Expansion, known_identity
from krender.rgd.graph import Expression, Graph, Resource


@dataclass(frozen=True, eq=False)
class Member:
    resource: Resource
    obj: Object  # with a Runtime for each value that the cluster gives
    raw: Object | None  # as `expand_instance` takes it; None where it cannot be worked out
    identity: Identity | None
    index: int | None
    certain: bool  # that it exists

    @property
    def subject(self) -> Identity:
        return self.identity or unnamed(self.resource)


@dataclass(frozen=True)
class Family:
    graph: Graph
    expansion: Expansion
    members: tuple[Member, ...]
    recipes: Recipes

    @property
    def stuck(self) -> dict[str, str]:
        """By id, the field that cannot be evaluated. While there is one, kro prunes nothing."""
        problems = self.expansion.problems
        return {each.id: each.path for each in problems if each.id in self.graph.resources}


def family_of(graph: Graph, instance: Object) -> Family:
    expansion = expand_instance(graph, instance)
    recipes = Recipes(graph, expansion.instance)
    return Family(graph, expansion, tuple(_members(graph, expansion, recipes)), recipes)


def unnamed(resource: Resource) -> Identity:
    """Stands for objects whose names are not known, by the resource's id."""
    return Identity(*kind_of(resource), "", f"<{resource.id}>")


def _members(graph: Graph, expansion: Expansion, recipes: Recipes) -> Iterator[Member]:
    for child in expansion.children:
        resource = graph.resources[child.id]
        obj = _comparable(child.object, resource.body, recipes)
        name = known_identity(child.object)
        yield Member(resource, obj, child.object, name, child.index, child.included is True)
    listed = {child.id for child in expansion.children}
    for id in dict.fromkeys([*(each.id for each in expansion.undecided), *expansion.blocked]):
        if id not in listed and not (resource := graph.resources[id]).external:
            yield Member(resource, resource.body, None, None, None, certain=False)


def _comparable(value: Any, template: Any, recipes: Recipes) -> Any:
    def part(step: str | int) -> Any:
        if isinstance(template, Expression):
            return template
        if isinstance(step, str):
            return dig(template, step) if isinstance(template, dict) else template
        return template[step] if len(template or ()) == len(value) else template

    if isinstance(value, Unknown):
        return Runtime(recipes.of(template))
    if isinstance(value, dict):
        return {key: _comparable(item, part(key), recipes) for key, item in value.items()}
    if isinstance(value, list):
        return [_comparable(item, part(index), recipes) for index, item in enumerate(value)]
    return value
