"""An instance of one composition as a resource of another."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from krender.authoring import artifacts, options
from krender.authoring.compositions import Composition
from krender.authoring.handles import handle_of
from krender.authoring.models.fields import model_fields
from krender.authoring.resources import resource, within_scopes
from krender.core import keys, provided
from krender.core.diagnostics import Problems, refuse, suggest, user_location
from krender.expr.nodes import Node
from krender.expr.types import STRING
from krender.trace import build, comparisons, mappings, runs
from krender.trace.graph import Resource
from krender.trace.places import or_default
from krender.trace.reading import is_present
from krender.trace.running import as_model, inline, own_instance, survey
from krender.trace.session import Session, session
from krender.trace.state import assuming
from krender.trace.values import Sym


def nested_instance(
    comp: Composition[Any, Any],
    id_: Any,
    metadata: dict[str, Any],
    spec: Any,
    bound: Any,
    given_options: dict[str, Any],
) -> Any:
    run = session("`instance`")
    run.catalog.add_kind(comp.kind)
    run.nested.append(comp)
    model = as_model(comp, _by_python_name(comp, spec) if isinstance(spec, dict) else spec)
    body = {field.name: getattr(model, name) for name, field in model_fields(comp.spec).items()}
    alone = survey(comp, run)
    if (field := artifacts.bindings(bound, alone.artifacts, user_location())) or (
        comp.definition.artifact_bindings
    ):
        body[keys.ARTIFACT_BINDINGS_FIELD] = field
    names: Any = "[]"
    if any(each.is_namespace for each in alone.effects):
        with assuming(options.condition(given_options.get("include_when", True))):
            names = _hoist_namespaces(run, comp, id_, model, metadata)
    labels = [
        *mappings.pairs(or_default(metadata["labels"], {})),
        (keys.RGD_NAME, comp.definition.name),
    ]
    notes = [
        *mappings.pairs(or_default(metadata["annotations"], {})),
        (keys.HOISTED_NAMESPACES, names),
        *provided.annotation(entry for each in alone.effects for entry in each.provides).items(),
    ]
    metadata |= {"labels": mappings.from_pairs(labels), "annotations": mappings.from_pairs(notes)}
    head = {"apiVersion": comp.definition.api_version, "kind": comp.definition.kind}
    return resource(
        id_,
        {**head, "metadata": metadata, "spec": body},
        **{"ready_when": _is_ready, **given_options},
    )


def _is_ready(self: Any) -> Any:
    """Its state alone can be stale, and an author's conditions may have no `Ready`."""

    def holds_back(condition: Any) -> Node:
        stale = condition.observedGeneration < self.metadata.generation
        failing = comparisons.truth(condition.status != "True")
        not_ready = build.some(
            failing, build.every(is_present(condition.observedGeneration), stale._node)
        )
        return build.every(comparisons.equal(condition.type, "Ready"), not_ready)

    held_back = runs.any_part(runs.parts_of(self.status.conditions), holds_back)
    return Sym(build.every(comparisons.equal(self.status.state, "ACTIVE"), build.negate(held_back)))


def _by_python_name(comp: Composition[Any, Any], spec: dict[str, Any]) -> Any:
    names = {field.name: name for name, field in model_fields(comp.spec).items()}
    given = mappings.keywords(spec)
    for key in (each for each in given if each not in names):
        message = f"{comp.spec.__name__} has no field `{key}`"
        raise refuse("MODEL_UNKNOWN_FIELD", message, fix=suggest(key, names), path=f"spec.{key}")
    return comp.spec(**{names[key]: value for key, value in given.items()})


class _Metadata:
    """The inner instance's, while it is run for its Namespaces alone."""

    def __init__(self, run: Session, given: dict[str, Any]) -> None:
        outer = own_instance(run).metadata
        self.name = given["name"]
        self.namespace = or_default(given["namespace"], outer.namespace if run.namespaced else "")
        self.labels, self.annotations = (
            or_default(given[k], {}) for k in ("labels", "annotations")
        )
        self.uid = outer.uid  # as little known before the cluster gives it


def _hoist_namespaces(
    run: Session, comp: Composition[Any, Any], id_: str, model: Any, metadata: dict[str, Any]
) -> Any:
    """Nothing renders the inner instance, so the outer brings its Namespaces. Gives its record."""
    declared, depth = len(run.effects), sum(each != build.TRUE for each in run.scopes())
    kept = run.problems, run.artifacts, run.deferred
    run.problems, run.artifacts, run.deferred = Problems(), {}, []
    try:
        inline(comp, model, _Metadata(run, metadata), id_)
    finally:
        run.problems, run.artifacts, run.deferred = kept
    namespaces: list[Resource] = [each for each in run.effects[declared:] if each.is_namespace]
    run.effects[declared:] = [replace(each, location=user_location()) for each in namespaces]
    names = [p for each in namespaces for p in within_scopes(each, handle_of(each)._name, depth)]
    listed = runs.rows(names, lambda name, _: (build.TRUE, name), STRING)
    return Sym(build.call("json.marshal", STRING, listed))
