"""Gathers what the files declare, and compiles each composition once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from krender.authoring.compositions import Composition
from krender.authoring.declarations import Plain, Published, collector
from krender.authoring.instances import Instance
from krender.checks import objects as rules
from krender.checks.survey import Survey
from krender.compile.compositions import Compiled, Refused, compile_composition
from krender.core.assumed import Assumed
from krender.core.diagnostics import Diagnostic, Location, Problems, RenderError
from krender.core.objects import GroupKind, Object, group_kind, is_crd
from krender.core.options import Settings
from krender.core.output import Output
from krender.emit import instances
from krender.emit.rgd import rgd_of
from krender.rgd.expand import expand_instance
from krender.rgd.expansion import Expansion
from krender.rgd.graph import Graph
from krender.rgd.kinds import catalog_of
from krender.validation.characters import unwritable_object


class Assembly:
    def __init__(
        self, settings: Settings, problems: Problems, *, publish_all: bool = False
    ) -> None:
        self.settings, self.problems, self.publish_all = settings, problems, publish_all
        self.catalog = catalog_of([], settings.crds)
        self.compiled: dict[Composition[Any, Any], Compiled | None] = {}
        self.rgds: dict[Composition[Any, Any], Object] = {}
        self.by_kind: dict[GroupKind, Compiled] = {}
        self.drafts: dict[GroupKind, Refused] = {}
        self.graphs: dict[GroupKind, Graph] = {}
        self.written: dict[GroupKind, Output] = {}  # the hand-written RGDs among the graphs
        self.borrowed: dict[
            GroupKind, Assembly
        ] = {}  # and those that another Application publishes
        self.survey: Survey | None = None  # once it is finished
        self.refused: set[int] = set()  # the `id` of each instance of theirs that is not admitted
        self.outputs: list[Output] = []
        self.assumed: Sequence[Assumed] = ()  # declared to exist, at module level
        self.of_fields: set[Diagnostic] = set()  # faults that leave their object in the render
        self.needed: dict[GroupKind, Location | None] = {}  # kinds that have instances here

    def learn_kinds(self, items: Iterable[Published | Plain | Instance]) -> None:
        for item in items:
            if isinstance(item, Plain):
                if not any(rules.shape_problems(Output(item.object, None))) and is_crd(item.object):
                    self.catalog.add_crd(item.object)
                continue
            with self.problems.collecting(item.composition.definition.location):
                self.catalog.add_kind(item.composition.kind)

    def add(self, items: Sequence[Published | Plain | Instance]) -> None:
        self.learn_kinds(items)
        if (declarations := collector()) is not None:
            self.assumed = declarations.assumed
        for item in items:
            with self.problems.collecting(item.location):
                if isinstance(item, Plain):
                    self.add_plain(item)
                elif (compiled := self.compile(item.composition)) is None:
                    continue
                elif isinstance(item, Instance):
                    self.outputs.append(instances.declared(item, compiled))
                    self.problems.add(*unwritable_object(self.outputs[-1].object, item.location))
                else:
                    self.publish(compiled)

    def add_plain(self, item: Plain) -> None:
        output = Output(item.object, item.location, item.wave)
        if malformed := list(rules.shape_problems(output)):
            raise RenderError(*malformed)
        self.of_fields.update(
            found := rules.field_problems(output, self.catalog, item.hand_written)
        )
        self.problems.add(*found, *unwritable_object(item.object, item.location, item.hand_written))
        self.outputs.append(output)

    def rgd(self, compiled: Compiled) -> Object:
        if compiled.composition not in self.rgds:
            self.rgds[compiled.composition] = rgd_of(compiled)
        return self.rgds[compiled.composition]

    def publish(self, compiled: Compiled) -> None:
        definition = compiled.composition.definition
        self.outputs.append(Output(self.rgd(compiled), definition.location, definition.wave, True))

    def compile(self, comp: Composition[Any, Any]) -> Compiled | None:
        if comp in self.compiled:
            return self.compiled[comp]
        result = compile_composition(comp, self.settings, self.catalog, self.problems)
        compiled = None if isinstance(result, Refused) else result
        if isinstance(result, Refused):
            self.drafts[comp.definition.group, comp.definition.kind] = result
        self.compiled[comp] = compiled
        if compiled is not None:
            self.by_kind[comp.definition.group, comp.definition.kind] = compiled
            if self.publish_all:
                self.publish(compiled)
            for inner in compiled.nested:
                self.compile(inner)
                self.needed[inner.definition.group, inner.definition.kind] = (
                    comp.definition.location
                )
        return compiled

    def expand(self, obj: Object) -> tuple[Expansion, dict[str, Location | None]] | None:
        if (kind := group_kind(obj)) not in self.graphs or id(obj) in self.refused:
            return None
        version = self.settings.kro_version
        lines = self.by_kind[kind].locations if kind in self.by_kind else {}
        return expand_instance(self.graphs[kind], obj, kro_version=version), lines
