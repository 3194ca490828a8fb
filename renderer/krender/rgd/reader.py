"""Reads an RGD, whoever wrote it, and refuses one whose graph kro cannot build."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from krender.core.diagnostics import Diagnostic, Problems, RenderError
from krender.core.frozen import changed
from krender.core.objects import Object, dig, group_kind
from krender.core.options import KroVersion
from krender.core.simpleschema import spec_schema
from krender.expr.access import step
from krender.expr.checker import check
from krender.expr.mistakes import shown
from krender.expr.nodes import Binary, Literal, Node
from krender.expr.parser import parse_template
from krender.expr.types import BOOL, BYTES, DYN, ListOf, MapOf, Struct, Type
from krender.rgd.fields import filled_fields, fits_field, without_structs
from krender.rgd.graph import Expression, Graph, Resource
from krender.rgd.kinds import RgdCatalog
from krender.schemas.catalog import Catalog
from krender.schemas.openapi import ANY_KIND, resource_type

NEWEST_KRO = (0, 9, 4)

_T = TypeVar("_T")
_SHAPES: dict[type, str] = {dict: "a map", list: "a list", str: "a string"}


def read_graph(
    rgd: Object,
    catalog: Catalog | None = None,
    *,
    kro_version: KroVersion = NEWEST_KRO,
    results_fit: bool = False,
) -> Graph:
    """Raises RenderError, with a path for each problem and no location.

    `results_fit` says that the caller has held each expression's type against its field's.
    """
    return _Reader(rgd, catalog or Catalog(), kro_version, results_fit).graph()


def _malformed(path: str, problem: str, fix: str) -> RenderError:
    return RenderError(Diagnostic("RGD_MALFORMED", problem, fix, path=path))


def _field(parent: Object, key: str, shape: type[_T], path: str, *, required: bool = False) -> _T:
    value = parent.get(key)
    if value is None and not required:
        return shape()
    if not isinstance(value, shape) or (required and value == ""):
        problem = f"`{key}` is {'missing' if value is None else 'not ' + _SHAPES[shape]}"
        raise _malformed(step(path, key), problem, f"write `{key}` as {_SHAPES[shape]}")
    return value


def _joined(nodes: Sequence[Node]) -> Node:
    """In halves, so that a long script does not make a deep tree."""
    half = (len(nodes) + 1) // 2
    return Binary("+", _joined(nodes[:half]), _joined(nodes[half:])) if nodes[1:] else nodes[0]


@lru_cache(maxsize=4096)
def _node_of(text: str) -> Node | None:
    """None for text with no expression in it."""
    parts = parse_template(text)
    if all(isinstance(part, str) for part in parts):
        return None
    return _joined([Literal(part) if isinstance(part, str) else part for part in parts])


class _Reader:
    def __init__(
        self, rgd: Object, catalog: Catalog, kro_version: KroVersion, results_fit: bool
    ) -> None:
        self.rgd, self.results_fit = rgd, results_fit
        self.name = str(dig(rgd, "metadata", "name"))
        self.catalog = catalog
        self.kro_version = kro_version
        self.problems = Problems()

    @contextmanager
    def at(self, *path: str) -> Iterator[None]:
        """Keep a refusal, with the RGD's name and the path put before its own."""
        try:
            yield
        except RenderError as error:
            for each in error.diagnostics:
                where = ".".join(filter(None, (*path, each.path))) or None
                self.problems.add(
                    replace(each, message=f"RGD {self.name}: {each.message}", path=where)
                )

    def graph(self) -> Graph:
        with self.at():
            spec = _field(self.rgd, "spec", dict, "", required=True)
            schema = _field(spec, "schema", dict, "spec", required=True)
            status = _field(schema, "status", dict, "spec.schema")
            conditions = _field(status, "conditions", list, "spec.schema.status")
            entries = _field(spec, "resources", list, "spec")
            fields = spec_schema(self.rgd)
        self.problems.raise_errors()
        resources = self.resources(entries)
        instance_type = resource_type({"properties": {"spec": fields}}, f"{self.name}.schema")
        scope = {"schema": instance_type} | {x.id: x.type_in_scope for x in resources.values()}
        resources = {id: self.typed_resource(each, scope) for id, each in resources.items()}
        status = self.typed("status", self.parsed("status", status), scope)
        conditions = status.pop("conditions", None) or []
        with self.at("status.conditions"):
            _require_expressions(conditions)
        self.problems.raise_errors()
        with self.at():
            resources = _in_order(resources)
        self.problems.raise_errors()
        namespaced = schema.get("scope") != "Cluster"
        return Graph(
            self.name, namespaced, fields, instance_type, resources, status, (*conditions,)
        )

    def resources(self, entries: list[Any]) -> dict[str, Resource]:
        found: dict[str, Resource] = {}
        for position, entry in enumerate(entries):
            with self.at(f"spec.resources[{position}]"):
                if not isinstance(entry, dict):
                    raise _malformed("", "a resource is not a map", "give it `id` and `template`")
                id = _field(entry, "id", str, "", required=True)
                if id in found or id == "schema":
                    raise _malformed("id", f"the id `{id}` is taken", "give it another")
                found[id] = self.resource(id, entry)
        self.problems.raise_errors()
        return found

    def resource(self, id: str, entry: Object) -> Resource:
        external = entry.get("externalRef") is not None
        if external and (entry.get("template") or entry.get("forEach")):
            problem = "`externalRef` stands beside `template` or `forEach`"
            raise _malformed("", problem, "keep one of them")
        key = "externalRef" if external else "template"
        body = _field(entry, key, dict, "", required=True)
        api_version, kind = (
            _field(body, x, str, key, required=True) for x in ("apiVersion", "kind")
        )
        if "${" in api_version + kind:
            raise _malformed(key, "`apiVersion` or `kind` holds an expression", "write it out")
        metadata = _field(body, "metadata", dict, key, required=True)
        if external and ("name" in metadata) == ("selector" in metadata):
            problem = "an externalRef needs exactly one of `name` and `selector`"
            raise _malformed(f"{key}.metadata", problem, "give one")
        known = self.catalog.find(api_version, kind)
        return Resource(
            id,
            api_version,
            kind,
            self.parsed(id, body),
            external,
            include_when=self.conditions(id, entry, "includeWhen"),
            ready_when=self.conditions(id, entry, "readyWhen"),
            for_each=self.iterators(id, entry),
            namespaced=known.namespaced if known else None,
            type=known.type if known else ANY_KIND,
            generated=isinstance(self.catalog, RgdCatalog)
            and group_kind(body) in self.catalog.generated,
        )

    def conditions(self, id: str, entry: Object, key: str) -> tuple[Expression, ...]:
        if key not in entry:
            return ()
        found = self.parsed(id, _field(entry, key, list, ""), key)
        _require_expressions(found, key)
        return tuple(found)

    def iterators(self, id: str, entry: Object) -> dict[str, Expression]:
        if "forEach" not in entry:
            return {}
        dimensions = self.parsed(id, _field(entry, "forEach", list, ""), "forEach")
        if not all(isinstance(each, dict) and len(each) == 1 for each in dimensions):
            raise _malformed("forEach", "an entry is not one iterator", "write `- item: ${list}`")
        found = {name: items for each in dimensions for name, items in each.items()}
        _require_expressions([*found.values()], "forEach")
        return found

    def parsed(self, owner: str, value: Any, path: str = "") -> Any:
        if isinstance(value, dict):
            return {key: self.parsed(owner, item, step(path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.parsed(owner, item, step(path, at)) for at, item in enumerate(value)]
        if not isinstance(value, str) or "${" not in value:
            return value
        try:
            return value if (node := _node_of(value)) is None else Expression(node, path)
        except RenderError:
            with self.at(owner, path):
                raise
        return Expression(Literal(None), path)  # stands in for what was refused

    def typed(self, owner: str, value: Any, scope: Mapping[str, Type]) -> Any:
        if type(value) is not Expression:
            if isinstance(value, dict):
                return {k: self.typed(owner, item, scope) for k, item in value.items()}
            many = isinstance(value, (list, tuple))
            return type(value)([self.typed(owner, x, scope) for x in value]) if many else value
        try:
            return Expression(check(value.node, scope, kro_version=self.kro_version), value.path)
        except RenderError:
            with self.at(owner, value.path):
                raise
        return value

    def typed_resource(self, resource: Resource, scope: Mapping[str, Type]) -> Resource:
        id = resource.id
        for_each = self.typed(id, dict(resource.for_each), scope)
        iterators = {name: _item_type(items.node.type) for name, items in for_each.items()}
        itself = {"each": resource.type} if for_each else {id: resource.type_in_scope}
        ready_when = self.typed(id, resource.ready_when, itself)
        include_when = self.typed(id, resource.include_when, scope)
        body = self.typed(id, resource.body, {**scope, **iterators})
        wanted = [
            *((each, BOOL) for each in (*include_when, *ready_when)),
            *((each, ListOf(DYN)) for each in for_each.values()),
            *(() if resource.external else filled_fields(body, resource.type)),
        ]
        for expression, type_ in () if self.results_fit else wanted:
            if expression.node.type is not type_:
                with self.at(id, expression.path):
                    _require_type(expression, without_structs(type_) if for_each else type_)
        # readyWhen stays untyped, since kro runs it on plain JSON.
        return changed(resource, body=body, include_when=include_when, for_each=for_each)


def _require_type(expression: Expression, wanted: Type) -> None:
    if not fits_field(found := expression.node.type, wanted):
        message = f"{shown(expression.node)} is of type {found}, where kro needs {wanted}"
        fix = "convert it, as in `string(...)`"
        if isinstance(wanted, Struct | ListOf | MapOf) or wanted == BYTES:
            fix = "correct it, or wrap it in `dyn(...)` if the API server will take it"
        raise RenderError(Diagnostic("CEL_TYPE", message, fix))


def _item_type(items: Type) -> Type:
    return items.item if isinstance(items, ListOf) else DYN


def _require_expressions(values: list[Any], path: str = "") -> None:
    if not all(isinstance(each, Expression) for each in values):
        raise _malformed(path, "an entry is not an expression", "write each as `${...}`")


def _in_order(resources: dict[str, Resource]) -> dict[str, Resource]:
    """Dependencies first, and otherwise as written."""
    ordered: dict[str, Resource] = {}
    waiting = {id: each.dependencies for id, each in resources.items()}
    while waiting:
        free = next((id for id, needs in waiting.items() if waiting.keys().isdisjoint(needs)), None)
        if free is None:
            raise _cycle(waiting)
        ordered[free] = resources[free]
        del waiting[free]
    return ordered


def _cycle(waiting: Mapping[str, tuple[str, ...]]) -> RenderError:
    chain = [next(iter(waiting))]
    while chain[-1] not in chain[:-1]:
        chain.append(next(need for need in waiting[chain[-1]] if need in waiting))
    message = f"resources read each other: {' -> '.join(chain[chain.index(chain[-1]) :])}"
    return RenderError(Diagnostic("RGD_CYCLE", message, "let one of them read the spec instead"))
