"""Gathers what the files declare, and makes one output of it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from krender.authoring.compositions import Composition
from krender.authoring.declarations import Plain, Published, collector
from krender.authoring.instances import Instance
from krender.checks import objects as rules
from krender.checks.graphs import Templates, of_composition, of_written_rgd
from krender.checks.instances import InstanceChecks, folded
from krender.checks.leaks import Leaks
from krender.checks.sizes import as_json, size_problems
from krender.checks.survey import Survey
from krender.checks.warnings import weighed
from krender.compile.compositions import Compiled, Refused, compile_composition
from krender.core.assumed import Assumed
from krender.core.diagnostics import Diagnostic, Location, Problems, RenderError
from krender.core.needs import Inventory
from krender.core.objects import Object, group_kind, is_crd, is_rgd, served_kind
from krender.core.options import Rendered, Settings
from krender.core.output import Output
from krender.emit import direct, instances
from krender.emit.order import arranged
from krender.emit.overlay import with_overlay
from krender.emit.rgd import rgd_of
from krender.rgd.expand import expand_instance
from krender.rgd.expansion import Expansion
from krender.rgd.graph import Graph
from krender.rgd.kinds import catalog_of
from krender.rgd.reader import read_graph
from krender.validation import ciphertext
from krender.validation.characters import unwritable_object

_Kind = tuple[str, str]


class Assembly:
    def __init__(
        self, settings: Settings, problems: Problems, *, publish_all: bool = False
    ) -> None:
        self.settings, self.problems, self.publish_all = settings, problems, publish_all
        self.catalog = catalog_of([], settings.crds)
        self.compiled: dict[Composition[Any, Any], Compiled | None] = {}
        self.rgds: dict[Composition[Any, Any], Object] = {}
        self.by_kind: dict[_Kind, Compiled] = {}
        self.drafts: dict[_Kind, Refused] = {}
        self.graphs: dict[_Kind, Graph] = {}
        self.written: dict[_Kind, Output] = {}  # the hand-written RGDs among the graphs
        self.borrowed: dict[_Kind, Assembly] = {}  # and those that another Application publishes
        self.survey: Survey | None = None  # once it is finished
        self.refused: set[int] = set()  # the `id` of each instance of theirs that is not admitted
        self.outputs: list[Output] = []
        self.assumed: Sequence[Assumed] = ()  # declared to exist, at module level
        self.of_fields: set[Diagnostic] = set()  # faults that leave their object in the render
        self.needed: dict[_Kind, Location | None] = {}  # kinds that have instances here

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

    def expand_own(self, obj: Object) -> tuple[Expansion, dict[str, Location | None]] | None:
        """Direct mode leaves the instances of other RGDs to kro."""
        return self.expand(obj) if group_kind(obj) in self.by_kind else None

    def finish(self) -> Rendered:
        self.read_graphs()
        outputs = rules.distinct(self.with_namespaces(), self.problems)
        for output in outputs:
            self.problems.add(*rules.written_by_hand(output, self.settings))
            self.check_ciphertext(output)
        inventory = self.check_objects(outputs)
        self.stop_on_errors()
        if self.settings.mode == "direct":
            outputs = rules.distinct(self.without_kro(outputs), self.problems)
        else:
            self.warn_of_gaps(outputs)
        if not outputs and not self.problems.has_errors:
            message = "there is nothing to render, and Argo CD would prune everything"
            fix = "declare a composition, an instance or a manifest in a file that imports krender"
            self.problems.add(Diagnostic("NOTHING_RENDERED", message, fix))
        outputs = arranged(outputs, self.settings.lifecycle, self.problems)
        self.check_as_written(outputs)
        warnings = self.stop_on_errors()
        backed = [c.composition.definition.name for c in self.by_kind.values() if c.artifacts]
        outputs, notes = with_overlay(outputs, self.settings, backed)
        objects = [each.object for each in outputs]
        if self.settings.lifecycle == "managed":
            from krender.emit.managed import managed_objects

            objects = [*managed_objects(objects, self.settings), *objects]
        return Rendered(tuple(objects), warnings, notes, inventory)

    def check_as_written(self, outputs: Sequence[Output]) -> None:
        leaks = Leaks(self.settings)
        for output in outputs:
            text = as_json(output)
            self.problems.add(*size_problems(output, text), *leaks.problems(output, text))

    def stop_on_errors(self) -> tuple[Diagnostic, ...]:
        found = Problems()
        found.add(*weighed(self.problems.found, self.settings))
        found.raise_errors()
        return tuple(found.found)

    def read_graphs(self) -> None:
        """Each RGD is read back from its text, by kro's rules."""
        for kind, compiled in self.by_kind.items():
            try:
                version = self.settings.kro_version
                self.graphs[kind] = read_graph(
                    self.rgd(compiled), self.catalog, kro_version=version
                )
            except RenderError as error:
                for each in error.diagnostics:
                    own = compiled.locations.get((each.path or "").partition(".")[0])
                    self.problems.add(each.at(own or compiled.composition.definition.location))
        self.graphs |= {kind: owner.graphs[kind] for kind, owner in self.borrowed.items()}
        if self.borrowed or any(not x.generated and is_rgd(x.object) for x in self.outputs):
            from krender.rgd.written.together import WrittenRgds

            written = WrittenRgds(self.outputs, self.catalog, self.settings, self.problems)
            self.refused = written.refused
            for kind, (graph, output) in written.graphs.items():
                if kind not in self.graphs:
                    self.graphs[kind], self.written[kind] = graph, output

    def with_namespaces(self) -> list[Output]:
        made = []
        for output in self.outputs:
            with self.problems.collecting(output.location):
                if compiled := self.by_kind.get(group_kind(output.object)):
                    self.needed[group_kind(output.object)] = output.location
                    output, namespaces = instances.with_namespaces(output, compiled)
                    made.extend(namespaces)
                made.append(output)
        return made

    def check_ciphertext(self, output: Output) -> None:
        obj, where = output.object, output.location
        if is_rgd(obj):
            compiled = self.by_kind.get(served_kind(obj)) if output.generated else None
            lines = compiled.locations if compiled else {}
            self.problems.add(*ciphertext.template_problems(obj, where, lines))
        elif obj["kind"].endswith("Secret"):
            self.problems.add(*ciphertext.ciphertext_problems(obj, where))

    def templates(self, kind: _Kind) -> Templates:
        if kind in self.borrowed:
            return self.borrowed[kind].templates(kind)
        if kind in self.written:
            return of_written_rgd(self.graphs[kind], self.written[kind])
        compiled = self.by_kind[kind]
        return of_composition(self.graphs[kind].resources, compiled.locations, compiled.assumed)

    def check_objects(self, outputs: Sequence[Output]) -> Inventory:
        sources = {kind: self.templates(kind) for kind in self.graphs}
        for kind in (each for each in self.drafts if each not in sources):
            from krender.compile.drafts import of_draft

            sources[kind] = of_draft(*self.drafts[kind])
        survey = self.survey = Survey(self.settings, self.catalog, self.assumed, sources)
        checks, found = InstanceChecks(list(outputs), self.settings), list[Diagnostic]()
        # Plaintext in a template is in each of its instances too.
        said = {each.message for each in self.problems.found if each.code.startswith("SECRET")}

        def check(instance: Output, obj: Object, *makers: _Kind) -> None:
            # A hand-written RGD may make instances of itself, without end.
            if (kind := group_kind(obj)) not in makers and (expanded := self.expand(obj)):
                found.extend(checks.problems(instance, expanded[0]))
                survey.add_expansion(kind, instance, expanded[0])
                for child in (each for each in expanded[0].children if each.included is True):
                    check(instance, child.object, *makers, kind)

        for output in outputs:
            survey.add_object(output)
        for output in outputs:
            check(output, output.object)
        mistakes, inventory = survey.finish(is_partial=self.is_partial)
        self.problems.add(*folded(x for x in found if x.message not in said), *mistakes)
        return inventory

    @property
    def is_partial(self) -> bool:
        """Whether something was refused before its objects could be known."""
        return any(
            each.severity == "error" and each not in self.of_fields for each in self.problems.found
        )

    def without_kro(self, outputs: Sequence[Output]) -> list[Output]:
        made = []
        for output in outputs:
            with self.problems.collecting(output.location):
                if not output.generated:
                    made.append(output)
                elif not is_rgd(output.object):
                    made.extend(direct.children_of(output, self.expand_own))
        return made

    def warn_of_gaps(self, outputs: Sequence[Output]) -> None:
        served = {served_kind(each.object) for each in outputs if is_rgd(each.object)}
        for kind, compiled in self.by_kind.items():
            name, where = kind[1], compiled.composition.definition.location
            if kind not in served and kind in self.needed:
                message = (
                    f"the RGD of {name} is not in this render, so something else must apply it"
                )
                fix = (
                    "call `publish(...)` on the composition, unless another Application renders it"
                )
                self.warn("RGD_NOT_RENDERED", message, fix, self.needed[kind])
            elif kind in served and compiled.namespaces and kind not in self.needed:
                message = (
                    f"{name} has no instance here, and only rendered ones get their Namespaces"
                )
                fix = "declare its instances with `instance(...)`, or create their Namespaces first"
                self.warn("NAMESPACES_NOT_RENDERED", message, fix, where)

    def warn(self, code: str, message: str, fix: str, location: Location | None) -> None:
        self.problems.add(Diagnostic(code, message, fix, location, severity="warning"))
