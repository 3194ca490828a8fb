"""Hand-written RGDs, checked as kro and the API server will check them."""

from __future__ import annotations

from krender.core.diagnostics import Location, Problems, RenderError
from krender.core.objects import Object
from krender.core.options import Settings
from krender.rgd.graph import Graph
from krender.rgd.written.definition import Definition, Kinds
from krender.schemas.catalog import Catalog


def written_graph(
    obj: Object,
    location: Location | None,
    catalog: Catalog,
    settings: Settings,
    warnings: Problems | None = None,
) -> Graph:
    """Raises RenderError with every error, each at its own line."""
    definition = Definition(obj, location, Kinds(catalog, settings))
    graph, found = definition.graph(), definition.report.in_order()
    if warnings is not None:
        warnings.add(*(each for each in found if each.severity == "warning"))
    if graph is None or definition.report.has_errors:
        raise RenderError(*(each for each in found if each.severity == "error"))
    return graph
