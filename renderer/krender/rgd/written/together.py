"""The hand-written RGDs of one render, which may use each other's kinds, and their instances."""

from __future__ import annotations

from collections.abc import Sequence

from krender.core.diagnostics import Problems
from krender.core.objects import GroupKind, dig, group_kind, is_crd, is_rgd, served_kind
from krender.core.options import Settings
from krender.core.output import Output
from krender.core.plural import plural
from krender.core.simpleschema import Schema, with_defaults
from krender.rgd.graph import Graph
from krender.rgd.kinds import RgdCatalog, rgds_by_kind
from krender.rgd.written.definition import Definition, Kinds
from krender.rgd.written.report import SCHEMA, Report
from krender.rgd.written.values import faults
from krender.validation.names import LONGEST_LABEL


class WrittenRgds:
    """Checks them as it is made, and teaches the catalog their kinds."""

    def __init__(
        self, outputs: Sequence[Output], catalog: RgdCatalog, settings: Settings, problems: Problems
    ) -> None:
        self.graphs: dict[GroupKind, tuple[Graph, Output]] = {}
        self.refused: set[int] = set()  # the `id` of each instance that cannot be expanded
        rgds = [each for each in outputs if is_rgd(each.object) and not each.generated]
        for rgd in rgds_by_kind(each.object for each in rgds).values():
            catalog.add_rgd(rgd)
        kinds, definitions = Kinds(catalog, settings), dict[GroupKind, Definition]()
        owners = {_crd_name(each): each for each in outputs[::-1]}
        owners |= {_crd_name(each): each for each in outputs if is_crd(each.object)}
        for output in rgds:
            definition = Definition(output.object, output.location, kinds)
            if name := _crd_name(output):
                _check_owner(name, owners[name], definition.report)
                definitions.setdefault(served_kind(output.object), definition)
            if graph := definition.graph():
                self.graphs.setdefault(served_kind(output.object), (graph, output))
            problems.add(*definition.report.in_order())
        for output in outputs:
            kind = group_kind(output.object)
            if kind in catalog.generated and not output.generated:
                if kind not in definitions:  # an RGD that is only known here, not rendered
                    definitions[kind] = Definition(catalog.generated[kind], None, kinds)
                report = Report(output.object, output.location, settings)
                _check_instance(definitions[kind], report)
                problems.add(*report.in_order())
                if report.has_errors or definitions[kind].report.has_errors:
                    self.refused.add(id(output.object))


def _crd_name(output: Output) -> str | None:
    obj = output.object
    if is_crd(obj):
        return str(dig(obj, "metadata", "name"))
    if not is_rgd(obj) or not all(isinstance(part, str) for part in served_kind(obj)):
        return None
    group, kind = served_kind(obj)
    return f"{plural(kind)}.{group}"


def _check_owner(name: str, owner: Output, report: Report) -> None:
    """Two RGDs of the very same kind are refused as any two objects of one name are."""
    if is_crd(owner.object) or served_kind(owner.object) != served_kind(report.obj):
        message = f"kro must own the CRD `{name}`, which is already made at {owner.location}"
        report.error("DUPLICATE_OBJECT", (*SCHEMA, "kind"), message, "rename one of the kinds")


def _check_instance(definition: Definition, report: Report) -> None:
    instance, version = report.obj, definition.schema.get("apiVersion")
    served = f"{served_kind(definition.rgd)[0]}/{version}"
    if version and instance["apiVersion"] != served:
        message = f"its RGD does not serve {instance['kind']} as `{instance['apiVersion']}`"
        report.error("INVALID_KIND", ("apiVersion",), message, f"write `{served}`")
    if len(str(dig(instance, "metadata", "name"))) > LONGEST_LABEL:
        message = f"kro puts an instance's name in a label, which holds {LONGEST_LABEL} characters"
        report.error("INVALID_NAME", ("metadata", "name"), message, "shorten it")
    if definition.spec_is_sound:
        members: Schema = {"apiVersion": {}, "kind": {}, "metadata": {}, "status": {}}
        schema = {"type": "object", "properties": {**members, "spec": definition.spec}}
        for fault in faults(with_defaults(schema, instance), schema, ()):
            report.error(*fault, sensitive=True)
