"""A composition, traced and compiled: all that its RGD and its instances are made from."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from krender.authoring.artifacts import Output
from krender.authoring.compositions import Composition
from krender.compile.columns import printer_column
from krender.compile.namespaces import check_known_offline
from krender.compile.resources import Graph, GraphResource
from krender.compile.simpleschema import simple_schema
from krender.compile.status import Status
from krender.core import keys
from krender.core.assumed import Assumed
from krender.core.diagnostics import Diagnostic, Location, Problems, refuse
from krender.core.frozen import frozen
from krender.core.options import Settings
from krender.load.failures import as_refusal
from krender.schemas.catalog import Catalog
from krender.trace import build
from krender.trace.graph import Resource
from krender.trace.running import new_session, run_function
from krender.trace.session import Session
from krender.validation.characters import unwritable


@frozen
class Compiled:
    composition: Composition[Any, Any]
    schema: dict[str, Any]  # the RGD's `spec.schema`, but for its names; the status holds nodes
    status_types: dict[str, Any]
    resources: tuple[GraphResource, ...]
    namespaces: tuple[Resource, ...]
    artifacts: tuple[Output, ...]
    nested: tuple[Composition[Any, Any], ...]
    locations: dict[str, Location | None]  # by id
    provides: tuple[str, ...] = ()  # the custom kinds that its charts install
    assumed: tuple[Assumed, ...] = ()

    @property
    def has_bindings(self) -> bool:
        return keys.ARTIFACT_BINDINGS_FIELD in self.schema["spec"]


class Refused(NamedTuple):
    declared: list[Resource]  # as far as it ran
    problems: list[Diagnostic]


def compile_composition(
    comp: Composition[Any, Any], settings: Settings, catalog: Catalog, problems: Problems
) -> Compiled | Refused:
    """Errors and warnings go to `problems`."""
    own, compiled, declared = Problems(), None, []
    with own.collecting(comp.definition.location):
        run = new_session(comp, settings, catalog)
        run.problems, declared = own, run.effects
        with run.running():
            compiled = _compile(comp, run)
    problems.add(*(each.at(comp.definition.location) for each in own.found))
    return Refused(declared, own.found) if compiled is None or own.has_errors else compiled


def _compile(comp: Composition[Any, Any], run: Session) -> Compiled | None:
    schema: dict[str, Any] = {"spec": {}}
    with run.problems.collecting():
        schema["spec"], schema["types"] = simple_schema(comp.spec)
    with as_refusal():
        returned = run_function(comp, run)
    for at, each in enumerate(run.effects):
        if each.location is None:  # an integration declared it
            run.effects[at] = replace(each, location=comp.definition.location)
    for check in run.deferred:
        check()
    for each in run.effects if run.doubtful_reads else ():
        with run.problems.collecting():
            for node, facts in each.nodes_with_facts():
                run.check_reads(node, facts)
    if run.problems.has_errors:
        return None
    _declare_bindings(comp, run, schema["spec"])
    graph, resources = Graph(run), []
    for each in run.effects:
        with run.problems.collecting(each.location):
            if each.is_namespace:
                check_known_offline(each)
            elif each.condition != build.FALSE:
                resources.append(graph.compile(each))
    status = Status(graph)
    if comp.status is not None and run.settings.mode == "kro":
        location = run.made_at.get(comp.status) or comp.definition.location
        with run.problems.collecting(location):
            schema["status"] = status.compile(comp.status, returned, location)
    elif comp.status is None and returned is not None:
        message = "the composition returns a status, and its annotation says None"
        raise refuse("INVALID_COMPOSITION", message, fix="annotate it with the status's Model")
    if found := unwritable(schema):  # Argo CD applies an RGD as kro applies a child
        run.problems.add(found)
    columns = [printer_column(each, comp.kind.type) for each in comp.definition.columns]
    return Compiled(
        comp,
        {**schema, "additionalPrinterColumns": columns},
        status.types,
        tuple(resources),
        tuple(each for each in run.effects if each.is_namespace),
        tuple(run.artifacts),
        tuple(dict.fromkeys(run.nested)),
        {each.id: each.location for each in run.effects},
        tuple(entry for entries in graph.providing.values() for entry in entries),
        tuple(run.assumed),
    )


def _declare_bindings(comp: Composition[Any, Any], run: Session, spec: dict[str, Any]) -> None:
    """As a map, so that a further artifact changes no schema."""
    wanted = comp.definition.artifact_bindings
    if run.artifacts and wanted is False:
        message = "the composition uses an artifact, and `artifact_bindings` is False"
        raise refuse("INVALID_ARTIFACT", message, fix="remove `artifact_bindings=False`")
    if run.artifacts or wanted:
        spec[keys.ARTIFACT_BINDINGS_FIELD] = "map[string]map[string]string"
