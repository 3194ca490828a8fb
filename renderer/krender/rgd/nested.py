"""Expands every instance among some objects, and the instances that those create in turn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from krender.core.objects import Object, dig, group_kind, is_crd, is_rgd, served_kind
from krender.core.yamlio import load_objects
from krender.expr.functions.registry import KroVersion
from krender.rgd.expand import expand_instance
from krender.rgd.expansion import Expansion, Problem
from krender.rgd.graph import Graph
from krender.rgd.observed import Observed
from krender.rgd.reader import NEWEST_KRO, read_graph
from krender.schemas.catalog import Catalog

_DEEPEST = 10


def expand_all(
    objects: Sequence[Object],
    observed: Observed,
    catalog: Catalog,
    kro_version: KroVersion | None = None,
) -> list[Expansion]:
    """Each instance whose RGD is among the objects, followed by those among its children."""
    rgds = rgds_by_kind(objects)

    @cache
    def graph(kind: tuple[str, str]) -> Graph:
        return read_graph(rgds[kind], catalog, kro_version=kro_version or NEWEST_KRO)

    def expand(candidates: Iterable[Object], depth: int) -> Iterator[Expansion]:
        for obj in (each for each in candidates if group_kind(each) in rgds):
            found = expand_instance(graph(group_kind(obj)), obj, observed, kro_version=kro_version)
            if depth == _DEEPEST:
                why = f"instances create instances more than {_DEEPEST} deep"
                problem = Problem("fails", "spec", "", why, "end the chain with includeWhen")
                yield replace(found, problems=(problem,))
                return
            yield found
            yield from expand((x.object for x in found.children if x.included is True), depth + 1)

    expansions = []
    for each in expand(objects, 0):
        expansions.append(each)
        if any(problem.id == "spec" for problem in each.problems):
            break  # the rest of an endless tree says nothing new
    return expansions


def rgds_by_kind(objects: Iterable[Object]) -> dict[tuple[str, str], Object]:
    rgds = [(served_kind(each), each) for each in objects if is_rgd(each)]
    return {kind: rgd for kind, rgd in rgds if all(isinstance(part, str) for part in kind)}


def catalog_of(objects: Sequence[Object], crds: Iterable[Path] = ()) -> Catalog:
    """The built-in kinds, and those that the objects and these files and folders define."""
    files = [x for path in crds for x in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    documents = [x for x in files if x.suffix in (".yaml", ".yml", ".json")]
    stored = [obj for x in documents for obj, _ in load_objects(x.read_bytes(), str(x))]
    return Catalog(
        [*filter(is_crd, [*stored, *objects]), *map(_crd_of, rgds_by_kind(objects).values())]
    )


def _crd_of(rgd: Object) -> Object:
    """Only its scope is certain: the types in its status are inferred by kro."""
    (group, kind), schema = served_kind(rgd), dig(rgd, "spec", "schema")
    version = {"name": schema.get("apiVersion"), "served": True}
    spec = {"group": group, "names": {"kind": kind}, "scope": schema.get("scope")}
    return {"spec": spec | {"versions": [version]}}
