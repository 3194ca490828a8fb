"""Rendered objects as boxes and arrows. An arrow points at what must be there first."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from krender.core import keys
from krender.core.diagnostics import Problems
from krender.core.objects import Object, dig, group_kind, identity, is_rgd
from krender.core.options import Settings
from krender.expr import nodes
from krender.expr.printer import for_message, to_cel
from krender.rgd.expand import expand_instance
from krender.rgd.graph import Expression, Graph, Resource, expressions_in
from krender.rgd.kinds import catalog_of, rgds_by_kind
from krender.rgd.reader import read_graph

Shape = Literal["resource", "collection", "external", "status", "instance", "namespace", "object"]
Verb = Literal["reads", "if", "for each", "after", "in", "hoists", "instance of"]
Key = tuple[str, str]  # the group's title and the box's
_OUTSIDE = "Beside the RGDs"
_LONGEST_EXPRESSION = 100


class Arrow(NamedTuple):
    verb: Verb
    target: Key
    fields: tuple[str, ...] = ()


class Box(NamedTuple):
    title: str
    shape: Shape
    notes: tuple[str, ...]
    arrows: tuple[Arrow, ...]


Picture = dict[str, list[Box]]  # by each group's title


def picture_of(objects: Sequence[Object], settings: Settings) -> Picture:
    """Raises RenderError for an RGD that kro could not build."""
    catalog, problems, graphs = catalog_of(objects, settings.crds), Problems(), {}
    for kind, rgd in rgds_by_kind(objects).items():
        with problems.collecting():
            graphs[kind] = read_graph(rgd, catalog, kro_version=settings.kro_version)
    problems.raise_errors()
    titles = {kind: f"{kind[1]}.{kind[0]} (RGD {each.name})" for kind, each in graphs.items()}
    picture: Picture = {}
    outside: dict[str, Box] = {}
    for kind, graph in graphs.items():
        instances = [each for each in objects if group_kind(each) == kind]
        homes = _homes(graph, instances, settings)
        boxes = [_resource(x, graph, titles[kind], titles, homes) for x in graph.resources.values()]
        if arrows := _arrows("reads", [graph.status, graph.conditions], graph, titles[kind]):
            boxes.append(Box("status", "status", (), arrows))
        picture[titles[kind]] = [*boxes, *map(_instance, instances)]
    for obj in objects:
        for name in _hoisted(obj):
            outside[_namespace(name)[1]] = Box(_namespace(name)[1], "namespace", ("hoisted",), ())
    for obj in (x for x in objects if not is_rgd(x) and group_kind(x) not in graphs):
        box = _instance(obj) if _hoisted(obj) else Box(_name(obj), "object", (), ())
        outside.setdefault(box.title, box)
    return picture | ({_OUTSIDE: [*outside.values()]} if outside else {})


def _name(obj: Object) -> str:
    return f"{identity(obj)}{dig(obj, 'metadata', 'generateName') or ''}"


def _namespace(name: str) -> Key:
    return _OUTSIDE, f"Namespace {name}"


def _hoisted(instance: Object) -> list[str]:
    with suppress(ValueError, TypeError):
        record = json.loads(dig(instance, "metadata", "annotations", keys.HOISTED_NAMESPACES))
        return [str(each) for each in record] if isinstance(record, list) else []
    return []


def _instance(obj: Object) -> Box:
    arrows = tuple(Arrow("hoists", _namespace(name)) for name in _hoisted(obj))
    return Box(_name(obj), "instance", ("instance",), arrows)


def _homes(graph: Graph, instances: list[Object], settings: Settings) -> dict[str, list[str]]:
    """By id, the hoisted Namespaces that it lands in. The RGD itself only has their names."""
    homes: dict[str, list[str]] = {}
    for instance in instances:
        if hoisted := _hoisted(instance):
            expansion = expand_instance(graph, instance, kro_version=settings.kro_version)
            for child in expansion.children:
                name = dig(child.object, "metadata", "namespace")
                if isinstance(name, str) and name in hoisted:
                    homes.setdefault(child.id, []).append(name)
    return homes


def _resource(
    resource: Resource,
    graph: Graph,
    group: str,
    titles: dict[tuple[str, str], str],
    homes: dict[str, list[str]],
) -> Box:
    single = resource.one_or_none
    conditions = [*resource.include_when, *([single.condition] if single else [])]
    loops = [] if single else [*resource.for_each.values()]
    body = [*expressions_in(resource.body), *([single.name] if single else [])]
    order = [each for each in body if keys.DEPENDS_ON in each.path]
    notes = [resource.kind]
    if resource.external:
        notes.append("external, by selector" if resource.is_collection else "external")
    notes += [f"for each of {_text(each)}" for each in loops]
    notes += [f"if {_text(each)}" for each in conditions]
    arrows = [
        *_arrows("if", conditions, graph, group),
        *_arrows("for each", loops, graph, group),
        *_arrows("reads", [each for each in body if each not in order], graph, group),
        *(each._replace(fields=()) for each in _arrows("after", order, graph, group)),
        *(Arrow("in", _namespace(name)) for name in dict.fromkeys(homes.get(resource.id, ()))),
    ]
    if inner := titles.get(group_kind(resource.body)):
        arrows.append(Arrow("instance of", (inner, "")))
    shape: Shape = "external" if resource.external else "collection" if loops else "resource"
    return Box(resource.id, shape, tuple(notes), tuple(arrows))


def _text(expression: Expression) -> str:
    text = to_cel(expression.node)
    is_private = re.search("(?i)secret|passw|token|credential|key", text)
    return for_message(expression.node) if is_private or len(text) > _LONGEST_EXPRESSION else text


def _arrows(verb: Verb, holder: object, graph: Graph, group: str) -> tuple[Arrow, ...]:
    fields: dict[str, set[str]] = {}
    for expression in expressions_in(holder):
        ids = graph.resources.keys() & nodes.free_names(expression.node)
        for id_, *path in _references(expression.node):
            if id_ in ids:
                fields.setdefault(id_, set()).update([".".join(path)] if path else ())
    return tuple(Arrow(verb, (group, id_), tuple(sorted(each))) for id_, each in fields.items())


def _references(node: nodes.Node) -> Iterator[list[str]]:
    if path := _path(node):
        yield path
    else:
        for child in nodes.children(node):
            yield from _references(child)


def _path(node: nodes.Node) -> list[str] | None:
    """A name and the fields that are read from it, one in the other."""
    match node:
        case nodes.Var(name):
            return [name]
        case nodes.Select(operand, name) | nodes.Has(operand, name):
            return [*parent, name] if (parent := _path(operand)) else None
        case nodes.Index(operand, nodes.Literal(key)):
            parent = _path(operand)
            return [*parent, key] if parent and isinstance(key, str) else parent
        case nodes.Call("dyn", (operand,)):
            return _path(operand)
    return None
