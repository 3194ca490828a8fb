"""What each resource of a graph reads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from krender.core.diagnostics import Diagnostic, Location, RenderError
from krender.expr.nodes import free_names
from krender.trace.graph import Resource


def dependencies(resources: Sequence[Resource]) -> dict[str, list[str]]:
    """By id, the ids that it reads. Refuses a cycle."""
    ids = {each.id: each.location for each in resources}
    reads = {each.id: [n for n in free_names(*each.nodes()) if n in ids] for each in resources}
    position = {id_: number for number, id_ in enumerate(ids)}
    if any(position[read] >= position[id_] for id_ in reads for read in reads[id_]):
        in_order(reads, ids, "give one of them the value from the spec, or a constant")
    return reads


def in_order(
    needs: Mapping[str, Sequence[str]], places: Mapping[str, Location | None], fix: str
) -> list[str]:
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        chain = error.args[1][::-1]
        message = f"each of these needs the next: {' -> '.join(chain)}"
        raise RenderError(Diagnostic("DEPENDENCY_CYCLE", message, fix, places[chain[0]])) from None
