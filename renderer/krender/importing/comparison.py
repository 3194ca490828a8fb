"""Where the RGD that the Python renders differs in meaning from the one that was imported."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from krender.core.objects import dig
from krender.core.simpleschema import VALIDATIONS, Schema, with_defaults
from krender.emit.rgd import named
from krender.expr.access import step
from krender.expr.evaluator import evaluate
from krender.expr.nodes import (
    Call,
    Index,
    Item,
    ListLiteral,
    Literal,
    Macro,
    Node,
    Select,
    Var,
    free_names,
    map_children,
)
from krender.expr.types import DYN, STRING, ListOf, MapOf, OptionalOf, Struct, Type
from krender.expr.values import EvaluationError
from krender.importing.expressions import Slot
from krender.importing.meaning import (
    as_readiness,
    normal,
    pieces_of,
)
from krender.importing.source import SELF, Source, expressions_of, is_namespace
from krender.rgd.graph import Expression, Resource, expressions_in
from krender.trace import build

_SCHEMA_DEFAULTS = {"group": "kro.run", "scope": "Namespaced"}
_COMPARED_APART = ("spec", "types", "status")


class Difference(NamedTuple):
    path: str
    slots: list[list[Slot]]  # those to try in a plainer form, the likeliest first


class Comparison:
    def __init__(self, old: Source, new: Source) -> None:
        self.old, self.new = old, new
        self.iterators: dict[Node, Node] = {}  # the old names, by what stands for them now

    def differences(self) -> Iterator[Difference]:
        old, new = self.old, self.new
        for path in unlike(_definition(old), _definition(new), "schema"):
            yield Difference(path, [])
        for id_, resource in old.graph.resources.items():
            if id_ in new.graph.resources:
                yield from self.resource(resource, new.graph.resources[id_])
            elif build.FALSE not in old.conditions[id_]:
                yield Difference(id_, [[(by, x) for x, by in old.conditions[id_].items()]])
        self.iterators = {}
        status = {key: each for key, each in old.graph.status.items() if key != "state"}
        yield from self.trees("status", status, new.graph.status, "status")
        conditions = [*old.graph.conditions], [*new.graph.conditions]
        yield from self.trees("status", *conditions, "status.conditions")

    def resource(self, old: Resource, new: Resource) -> Iterator[Difference]:
        id_, self.iterators = old.id, {}
        tests, now = self.old.conditions[id_], {*map(self.now, self.new.conditions[id_])}
        if {*map(self.was, tests)} != now:
            slots = [(by, test) for test, by in tests.items()]
            lost = [slot for slot in slots if self.was(slot[1]) not in now]
            yield Difference(f"{id_}.includeWhen", [lost, slots])
        if self.old.awaited[id_] != self.new.awaited[id_]:
            unread = self.old.awaited[id_] - self.new.awaited[id_]
            read = [x for each in expressions_of(old) for x in slots_of(id_, each.node)]
            yield Difference(
                id_, [[x for x in read if unread.intersection(free_names(x[1]))], read]
            )
        dimensions = _dimensions(new, len(old.for_each))
        if len(dimensions) != len(old.for_each) or old.external != new.external:
            yield Difference(
                f"{id_}.forEach", [[(id_, normal(x.node)) for x in old.for_each.values()]]
            )
            return
        for (name, items), (item, source) in zip(old.for_each.items(), dimensions, strict=True):
            self.iterators[item] = Var(name)
            yield from self.trees(id_, items, Expression(source, ""), f"{id_}.forEach")
        yield from self.trees(id_, _body(old), _body(new), id_)
        ready = normal(self.old.readiness(old)), normal(self.new.readiness(new))
        if not is_namespace(old) and _readiness(ready[0]) != _readiness(ready[1]):
            yield Difference(f"{id_}.readyWhen", [[(f"{id_}/ready", ready[0])]])

    def trees(self, owner: str, old: Any, new: Any, path: str) -> Iterator[Difference]:
        if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
            for key, each in old.items():
                yield from self.trees(owner, each, new[key], step(path, key))
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            for position, pair in enumerate(zip(old, new, strict=True)):
                yield from self.trees(owner, *pair, step(path, position))
        elif isinstance(old, dict | list) or isinstance(new, dict | list):
            slots = [slot for each in expressions_in(old) for slot in slots_of(owner, each.node)]
            if not _is_constant_alike(old, new):
                yield Difference(path, [slots])
        elif not self.alike(owner, _node(old), _node(new)):
            slots, now = slots_of(owner, _node(old)), pieces_of(self.now(_node(new)))
            pieces = [slot for slot in slots if slot[0] == owner]
            lost = [x for x in pieces if not {*pieces_of(self.was(x[1]))} <= {*now}]
            yield Difference(path, [lost, pieces, slots])

    def alike(self, owner: str, old: Node, new: Node) -> bool:
        typed_alike = owner != "status" or _inferred(old.type) == _inferred(new.type)
        return typed_alike and _as_json(self.was(old)) == _as_json(self.now(new))

    def was(self, node: Node) -> Node:
        return named(normal(self.without_namespaces(normal(node))))

    def without_namespaces(self, node: Node) -> Node:
        match node:
            case Select(Select(Var(id_), "metadata"), "name") if id_ in self.old.graph.resources:
                if is_namespace(found := self.old.graph.resources[id_]):
                    return self.without_namespaces(_node(found.body["metadata"].get("name")))
        return map_children(node, self.without_namespaces)

    def now(self, node: Node) -> Node:
        return named(normal(self.with_old_iterators(normal(node))))

    def with_old_iterators(self, node: Node) -> Node:
        match node:
            case Var() | Index() if node in self.iterators:
                return replace(self.iterators[node], type=node.type)
            case Macro("bind", Var(name), (variable,), (body,)) if variable not in free_names(body):
                # It only keeps kro from working the value out for an empty collection.
                if any(name in free_names(each) for each in self.iterators):
                    return self.with_old_iterators(body)
        return map_children(node, self.with_old_iterators)


def _body(resource: Resource) -> Any:
    """An empty selector and one with no labels both match everything."""
    if resource.external and (metadata := resource.body["metadata"]).get("selector") == {}:
        return {**resource.body, "metadata": {**metadata, "selector": {"matchLabels": {}}}}
    return resource.body


def slots_of(owner: str, node: Node) -> list[Slot]:
    meant = normal(node)
    pieces = [each for each in pieces_of(meant) if not isinstance(each, Literal)]
    return [(f"{owner}/text", meant), *((owner, each) for each in dict.fromkeys([*pieces, meant]))]


def _node(leaf: Any) -> Node:
    if isinstance(leaf, Expression):
        return leaf.node
    return Literal(leaf, type=STRING if isinstance(leaf, str) else DYN)


def _as_json(node: Node) -> Node:
    """To JSON, 1.0 is 1."""
    match node:
        case Literal(float(number)) if number.is_integer():
            return Literal(int(number))
    return node


def _is_constant_alike(old: Any, new: Any) -> bool:
    """`${["a"]}` and the list itself."""
    if not isinstance(old, Expression) or free_names(old.node):
        return False
    try:
        return repr(evaluate(old.node, {})) == repr(new)
    except EvaluationError:
        return False


def _readiness(test: Node) -> Node:
    return named(build.substitute(as_readiness(test), {SELF: Var("self")}))


def _dimensions(resource: Resource, count: int) -> list[tuple[Node, Node]]:
    """What stands for each loop's item, and its list. krender has one iterator for them all."""
    found: list[tuple[Node, Node]] = [(Var(x), each.node) for x, each in resource.for_each.items()]
    if count < 2 or len(found) != 1:
        return found
    ((iterator, node),), sources, variables = found, [], []
    node = normal(node)
    for remaining in reversed(range(count)):
        match node, remaining:
            case (Macro("map") as loop, 0) | (Call("flatten", (), Macro("map") as loop), _):
                if len(loop.args) > 1 or (isinstance(node, Call) and not remaining):
                    return []
                sources.append(loop.target)
                variables.append(Item(Var(loop.variables[0])))
                node = loop.args[0]
            case _:
                return []
    items = [Index(iterator, Literal(position)) for position in range(count)]
    return [*zip(items, sources, strict=True)] if node == ListLiteral((*variables,)) else []


def _inferred(type_: Type) -> Any:
    """What of a status field's type reaches the CRD."""
    match type_:
        case OptionalOf():
            return "optional"
        case ListOf(item) | MapOf(item) as many:
            return type(many), _inferred(item)
        case Struct(open=True):
            return "free-form"
        case Struct() as struct:
            return sorted(struct.members)
        case scalar:
            return scalar


def _definition(source: Source) -> dict[str, Any]:
    given = {k: _pruned(x) for k, x in source.schema.items() if k not in _COMPARED_APART}
    names = {key: each for key, each in given.items() if each}
    spec = _as_stored(dict(source.graph.spec_schema))
    return {**_SCHEMA_DEFAULTS, **names, "spec": spec, "name": dig(source.rgd, "metadata", "name")}


def _pruned(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: kept for key, each in value.items() if (kept := _pruned(each))}
    return [*map(_pruned, value)] if isinstance(value, list) else value


def _as_stored(schema: Schema) -> Schema:
    """With defaults as instances get them, and rules in no order."""
    made = dict(schema)
    if "default" in schema:
        made["default"] = with_defaults(schema, None)
    if VALIDATIONS in schema:
        made[VALIDATIONS] = sorted({each["rule"] for each in schema[VALIDATIONS]})
    if "enum" in schema:
        made["enum"] = [*dict.fromkeys(schema["enum"])]
    if "properties" in schema:
        made["properties"] = {key: _as_stored(x) for key, x in schema["properties"].items()}
    for key in sorted(schema.keys() & {"items", "additionalProperties"}):
        made[key] = _as_stored(schema[key])
    return made


def unlike(old: Any, new: Any, path: str) -> Iterator[str]:
    """The paths at which two JSON values differ."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in {**old, **new}:
            if key in old and key in new:
                yield from unlike(old[key], new[key], step(path, key))
            else:
                yield step(path, key)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for position, pair in enumerate(zip(old, new, strict=True)):
            yield from unlike(*pair, step(path, position))
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield path
