"""Expands every instance among some objects, and the instances that those create in turn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from krender.core.objects import Object, group_kind
from krender.core.options import KroVersion
from krender.rgd.expand import expand_instance
from krender.rgd.expansion import Expansion, Problem
from krender.rgd.graph import Graph
from krender.rgd.kinds import rgds_by_kind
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
