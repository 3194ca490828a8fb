"""Direct mode: each instance's children as plain objects, for clusters without kro."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from krender.core import keys
from krender.core.diagnostics import Diagnostic, Location, RenderError
from krender.core.objects import Object
from krender.core.objects import annotations as annotations_of
from krender.core.output import Output
from krender.emit.order import never_pruned, wave_of
from krender.expr.values import Unknown
from krender.rgd.expansion import Expansion, unknown_fields

# For an instance with no namespace: its children get theirs where they are applied.
_DESTINATION = Unknown.at("meta.namespace")
# The expansion of an instance and the line of each id, or None for any other object.
Expand = Callable[[Object], tuple[Expansion, dict[str, Location | None]] | None]


def children_of(instance: Output, expand: Expand) -> list[Output]:
    """Each is one wave after the last thing that it reads."""
    metadata = {"namespace": _DESTINATION, **instance.object["metadata"]}
    start = replace(instance, object={**instance.object, "metadata": metadata})
    return list(_flattened(start, wave_of(instance) or 0, expand))


def _flattened(output: Output, wave: int, expand: Expand) -> Iterator[Output]:
    if (found := expand(output.object)) is None:
        yield _plain(replace(output, wave=wave if wave_of(output) is None else None))
        return
    expansion, lines = found
    _refuse_run_time_values(expansion, lines)
    last: dict[str, int] = {}
    objects: dict[str, list[Object]] = {}
    for child in expansion.children:
        first = max((last[each] + 1 for each in child.dependencies if each in last), default=wave)
        reads = (
            *(output.reads or ()),
            *(x for n in child.dependencies for x in objects.get(n, ())),
        )
        each = Output(child.object, lines.get(child.id), reads=reads)
        for made in _flattened(each, first, expand):
            objects.setdefault(child.id, []).append(made.object)
            last[child.id] = max(wave_of(made) or 0, last.get(child.id, first))
            yield made


def _plain(output: Output) -> Output:
    metadata, notes = dict(output.object["metadata"]), dict(annotations_of(output.object))
    if metadata.get("namespace") == _DESTINATION:
        del metadata["namespace"]
    notes.pop(keys.DEPENDS_ON, None)
    policy = notes.pop(keys.DELETION_POLICY, None)
    output = replace(
        output, object={**output.object, "metadata": {**metadata, "annotations": notes}}
    )
    return never_pruned(output) if policy == "Orphaned" else output


def _refuse_run_time_values(expansion: Expansion, lines: dict[str, Location | None]) -> None:
    needs = [(each.id, each.path, each.references) for each in expansion.undecided]
    for child in expansion.children:
        if isinstance(child.included, Unknown):
            needs.append((child.id, "includeWhen", child.included.references))
        needs.extend(
            (child.id, path, value.references)
            for path, value in unknown_fields(child.object)
            if keys.DEPENDS_ON not in path and (path, value) != ("metadata.namespace", _DESTINATION)
        )
    found = [
        Diagnostic(
            "DIRECT_MODE_RUNTIME_VALUE",
            f"this needs {', '.join(f'`{each}`' for each in references)}, which only a cluster has",
            "use a value that is known now, such as a Service's DNS name, or render for kro",
            lines.get(id_),
            f"{id_}.{path}",
        )
        for id_, path, references in dict.fromkeys(needs)
    ]
    if found:
        raise RenderError(*found)
