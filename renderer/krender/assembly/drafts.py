"""What a refused composition got as far as declaring, so that its other mistakes come at once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from krender.checks.graphs import Templates, of_composition
from krender.checks.values import UNKNOWN
from krender.core.diagnostics import Diagnostic
from krender.core.yaml_lines import steps_of
from krender.expr.nodes import Node
from krender.rgd.graph import Expression, Resource
from krender.trace import graph as traced
from krender.trace.state import Loop

# A contract reports its own collisions, by its members' names.
_BY_CONTRACTS = {"DUPLICATE_ENV": "DUPLICATE_ENV", "SECRET_PROVIDED_TWICE": "DUPLICATE_OBJECT"}


def of_draft(declared: Sequence[traced.Resource], problems: Sequence[Diagnostic]) -> Templates:
    lines = {each.id: each.location for each in declared}
    said = {_BY_CONTRACTS[each.code] for each in problems if each.code in _BY_CONTRACTS}
    return of_composition(_sound_parts(declared, problems), lines, (), said)


def _sound_parts(
    declared: Iterable[traced.Resource], problems: Sequence[Diagnostic]
) -> dict[str, Resource]:
    """Whatever a problem is about is unknown, so that it is not reported again in other words."""
    faults: dict[str, list[Sequence[str | int]]] = {}
    for each in problems:
        if each.severity == "error" and (
            steps := steps_of((each.path or "").partition("[...]")[0])
        ):
            # A field that was misspelt is missing from its parent.
            faults.setdefault(str(steps[0]), []).append(
                steps[1:-1] if each.code == "UNKNOWN_FIELD" else steps[1:]
            )
    resources = {}
    for resource in declared:
        body = traced.map_nodes(resource.template, _expression)
        for fault in faults.get(resource.id, ()):
            body = _without(body, fault)
        if isinstance(body, dict) and isinstance(body["metadata"], dict):
            resources[resource.id] = _as_read(resource, body)
    return resources


def _expression(node: Node) -> Expression:
    return Expression(traced.unwrapped(node), "")


def _without(value: Any, steps: Sequence[Any]) -> Any:
    if steps and isinstance(value, dict):
        return {**value, steps[0]: _without(value.get(steps[0]), steps[1:])}
    if steps and isinstance(value, list) and steps[0] in range(len(value)):
        return [_without(x, steps[1:]) if n == steps[0] else x for n, x in enumerate(value)]
    return UNKNOWN


def _as_read(resource: traced.Resource, body: dict[str, Any]) -> Resource:
    kind, scopes = resource.kind, resource.scopes
    return Resource(
        id=resource.id,
        api_version=kind.api_version,
        kind=kind.kind,
        body=body,
        external=resource.external,
        include_when=tuple(_expression(each) for each in scopes if not isinstance(each, Loop)),
        ready_when=(),
        for_each={each.variable.name: _expression(each.source) for each in resource.loops},
        namespaced=kind.namespaced,
        type=kind.type,
        generated=False,
    )
