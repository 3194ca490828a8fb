"""Renders Python that is only text so far, and holds the result against what was imported."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NamedTuple

from krender.assembly.finishing import finish
from krender.assembly.gathering import Assembly
from krender.authoring.declarations import Declarations, collecting
from krender.compile.compositions import Compiled
from krender.core import keys
from krender.core.diagnostics import Problems
from krender.core.objects import Object, dig, identity, is_rgd, served_kind
from krender.core.options import Settings
from krender.core.simpleschema import with_defaults
from krender.emit.rgd import written
from krender.expr.nodes import Var
from krender.importing.comparison import unlike
from krender.importing.source import Source
from krender.load.failures import as_refusal
from krender.load.hook import compile_rewritten
from krender.rgd.reader import read_graph
from krender.schemas.catalog import Catalog
from krender.trace import build
from krender.trace.graph import Resource, map_nodes, unwrapped

_MODULE = "_krender_imported"
FILE = "/krender import/imported.py"  # of no file, so that no message quotes a line of it
_SYNC_KEYS = (keys.SYNC_OPTIONS, keys.HOISTED_NAMESPACES)


class Trial(NamedTuple):
    objects: dict[Any, Object]  # by identity
    sources: dict[tuple[str, str], Source]  # by the kind that each serves


def render_text(text: str, settings: Settings, catalog: Catalog) -> Trial:
    """Raises the render's refusal. `catalog` is the one that the old RGDs were read with."""
    problems, declarations = Problems(), Declarations(settings)
    assembly = Assembly(settings, problems)
    sys.modules[_MODULE] = module = ModuleType(_MODULE)
    try:
        with collecting(declarations), as_refusal():
            exec(compile_rewritten(text, FILE), vars(module))
            assembly.add([item for _, item in declarations.items])
            objects = finish(assembly).objects
    finally:
        del sys.modules[_MODULE]
    sources = {}
    for rgd in filter(is_rgd, objects):
        whole = _with_namespaces(rgd, assembly.by_kind[served_kind(rgd)])
        graph = read_graph(whole, catalog, kro_version=settings.kro_version)
        sources[served_kind(rgd)] = Source(whole, graph)
    return Trial({identity(each): each for each in objects}, sources)


def _with_namespaces(rgd: Object, compiled: Compiled) -> Object:
    """As if they were not hoisted, so that they are compared like any other resource."""
    resources = [*map(_entry, compiled.namespaces), *rgd["spec"]["resources"]]
    return {**rgd, "spec": {**rgd["spec"], "resources": resources}}


def _entry(namespace: Resource) -> Object:
    loops = {f"{namespace.id}Item{n}": each for n, each in enumerate(namespace.loops)}
    items = {loop.variable.name: Var(x, type=loop.variable.type) for x, loop in loops.items()}
    template = map_nodes(namespace.template, lambda x: build.substitute(unwrapped(x), items))
    tests = [] if namespace.condition == build.TRUE else [namespace.condition]
    return {
        "id": namespace.id,
        "template": written(template),
        "includeWhen": [written(unwrapped(each)) for each in tests],
        "forEach": [{name: written(unwrapped(each.source))} for name, each in loops.items()],
    }


def changes(old: Object, new: Object | None, source: Source | None) -> Iterator[str]:
    """Of an object that is no RGD. `source` is its RGD. A render may add to its metadata."""
    if new is None:
        yield "metadata.name"
        return
    old, new = dict(old), dict(new)
    if source is not None:
        for each in (old, new):
            each["spec"] = with_defaults(dict(source.graph.spec_schema), each.get("spec") or {})
            each["spec"][keys.ARTIFACT_BINDINGS_FIELD] = (
                each["spec"].get(keys.ARTIFACT_BINDINGS_FIELD) or {}
            )
    yield from metadata_changes(old.pop("metadata", {}), new.pop("metadata", {}))
    yield from unlike(old, new, "")


def metadata_changes(old: Object, new: Object) -> Iterator[str]:
    for key, value in old.items():
        now = new.get(key)
        if key in ("labels", "annotations") and isinstance(value, dict):
            value = {name: each for name, each in value.items() if name not in _SYNC_KEYS}
            now = {name: dig(now, name) for name in value}
        yield from unlike(value, now, f"metadata.{key}")
