"""A graph as the pass reads it: its templates, where each is written, and what it assumes."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from krender.checks import fields
from krender.checks.declared import of_external
from krender.checks.subjects import Origin
from krender.checks.values import at
from krender.core.assumed import Assumed
from krender.core.diagnostics import Location
from krender.core.output import Output
from krender.rgd.graph import Graph, Resource


class Templates:
    def __init__(
        self,
        resources: Mapping[str, Resource],
        origins: dict[str, Origin],
        assumed: Sequence[Assumed] = (),
        said: Collection[str] = (),
    ) -> None:
        self.resources, self.origins, self.assumed = resources, origins, list(assumed)
        self.said = said  # codes that have been reported for it already
        self.is_written = any(each.prefix for each in origins.values())
        self.watched: dict[str, fields.Watched] = {}
        self.has_branches = self.has_instances = False
        for id_, resource in resources.items():
            if resource.external:
                self.assumed += of_external(resource)
                origins[id_].used = True
                continue
            self.watched[id_], branching = fields.scan(resource)
            self.has_branches |= branching


def of_composition(
    resources: Mapping[str, Resource],
    lines: Mapping[str, Location | None],
    assumed: Sequence[Assumed] = (),
    said: Collection[str] = (),
) -> Templates:
    origins = {id_: Origin(lines.get(id_), (), each) for id_, each in resources.items()}
    return Templates(resources, origins, assumed, said)


def of_written_rgd(graph: Graph, rgd: Output) -> Templates:
    origins = {}
    for n, entry in enumerate(rgd.object["spec"].get("resources") or ()):
        if (resource := graph.resources.get(str(at(entry, "id")))) is None:
            continue  # it has an error of its own
        prefix = ("spec", "resources", n, "externalRef" if resource.external else "template")
        origins[resource.id] = Origin(rgd.location, prefix, resource)
    return Templates(graph.resources, origins)
