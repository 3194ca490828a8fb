"""Finishes a render that declares groups: their Applications, and every render below them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from krender.assembly.finishing import finish
from krender.assembly.gathering import Assembly
from krender.authoring.apps import Application, Group
from krender.authoring.declarations import Declarations, Plain
from krender.checks.declared import Declared
from krender.checks.survey import Survey
from krender.checks.warnings import weighed
from krender.core.assumed import Assumed
from krender.core.diagnostics import Diagnostic, Problems, RenderError
from krender.core.objects import Object, identity
from krender.core.options import Rendered
from krender.core.output import Output
from krender.emit.order import wave_of
from krender.groups.children import Load, Unreadable, load_child, rendered_twice, unread
from krender.groups.contents import (
    HOME,
    Contents,
    Offer,
    cluster_of,
    declared_contents,
    rendered_contents,
)
from krender.groups.manifests import default_problems, manifest_of, policy_problems, sync_options
from krender.groups.neighbours import Neighbours
from krender.groups.origins import Origin, origin_of
from krender.groups.rules import Ledger, Member

# A child alone cannot tell whether another Application has what it lacks. Its group can.
_SETTLED_BY_THE_GROUP = ("MISSING_REFERENCE", "NAMESPACES_NOT_RENDERED", "RGD_NOT_RENDERED")
_DEEPEST = 20
_FIRST = -(2**63)  # a wave
_IN_CHILD = " (in the Application `"


class _Step(NamedTuple):
    """From a group, which is its file with these parameters, down to one of its Applications."""

    file: Path
    parameters: Mapping[str, str]
    application: str


class _Entry(NamedTuple):
    app: Application
    group: Group
    file: Path  # that declares the group
    wave: int
    origin: Origin | None  # None where it is refused
    manifest: Object


def finish_groups(assembly: Assembly, declarations: Declarations, load: Load) -> Rendered:
    return _Parent(assembly, declarations, load, ()).finish(None, HOME)[0]


class _Parent:
    def __init__(
        self, assembly: Assembly, declarations: Declarations, load: Load, above: Sequence[_Step]
    ) -> None:
        self.assembly, self.declarations, self.load = assembly, declarations, load
        self.settings, self.above = assembly.settings, above
        self.problems = Problems()
        self.children: list[Path] = []
        self.forwarded: set[Diagnostic] = set(assembly.problems.found)
        self.neighbours: defaultdict[str, Neighbours] = defaultdict(Neighbours)  # by cluster
        self.warned: list[tuple[Application, str, Survey | None, Sequence[Diagnostic]]] = []

    def finish(self, owner: str | None, cluster: str) -> tuple[Rendered, Contents]:
        """The render, and its contents with those of every Application below it."""
        self._refuse_cycle()
        entries = list(self._applications())
        self.problems.add(*self._unlisted(entries))
        taken_in = self._taken_in(entries)
        outermost = [x for x in entries if x.file.parent not in taken_in]
        members = [self._member(each) for each in outermost or entries]
        rendered, own = self._own(owner, cluster)
        self._forward_warnings()
        beside = [] if taken_in else _beside(rendered, own, entries)
        assumed = _index([*self.declarations.assumed, *self.settings.external])
        ledger = Ledger([*beside, *members], assumed)
        self.problems.add(*ledger.problems())
        found = Problems()
        found.add(*(rendered.warnings if rendered else ()))
        found.add(*weighed(self.problems.found, self.settings))
        found.raise_errors()
        assert rendered is not None
        offers = [*own.offers, *(x for member in members for x in member.contents.offers)]
        below = own._replace(offers=offers, wants=[*own.wants, *ledger.from_outside])
        children = tuple(map(str, self.children))
        return replace(rendered, warnings=tuple(found.found), children=children), below

    def _refuse_cycle(self) -> None:
        files = {Path(file or "") for file, _ in self.declarations.groups}
        same = [x.file in files and x.parameters == self.settings.parameters for x in self.above]
        if any(same) or len(same) > _DEEPEST:
            steps = self.above[same.index(True) if any(same) else 0 :]
            chain = " -> ".join(f"`{each.application}`" for each in steps)
            ending = "leads back to a group above it" if any(same) else "goes on and on"
            message = f"the chain of Applications {chain} {ending}"
            fix = "take one of them out; one that manages its own group needs `read=False`"
            raise RenderError(Diagnostic("APPLICATION_CYCLE", message, fix))

    def _applications(self) -> Iterator[_Entry]:
        """Each goes into the render."""
        added = set()
        for file, declared in self.declarations.groups:
            faults = default_problems(declared, self.assembly.catalog)
            self.problems.add(*faults)
            group = declared._replace(sync_policy={}) if faults else declared
            for wave, app in group.members:
                origin, manifest = None, {}
                with self.problems.collecting(app.location):
                    found = origin_of(app, group, self.settings)
                    origin, manifest = found, manifest_of(app, group, found)
                    if identity(manifest) not in added:  # the ledger reports a second
                        added.add(identity(manifest))
                        self.assembly.add([Plain(manifest, app.location, wave)])
                yield _Entry(app, group, Path(file or ""), wave, origin, manifest)

    def _unlisted(self, entries: Sequence[_Entry]) -> Iterator[Diagnostic]:
        """Another file may declare Applications for many groups to choose from."""
        files, listed = (
            {file for file, _ in self.declarations.groups},
            {x.app.name for x in entries},
        )
        for file, app in self.declarations.applications:
            if file in files and app.name not in listed:
                message = f"no group lists the Application `{app.name}`, so it is not rendered"
                fix = "add it to `apps.group([...])`, or remove it"
                yield Diagnostic(
                    "APPLICATION_NOT_LISTED", message, fix, app.location, None, "warning"
                )

    def _taken_in(self, entries: Sequence[_Entry]) -> set[Path]:
        """The children's folders that are a part of this render too, as under `check -R`."""
        folders = set()
        for app, _, file, _, origin, _ in entries:
            if origin is None or origin.folder not in self.declarations.folders:
                continue
            if origin.folder != file.parent:  # which is a cycle
                folders.add(origin.folder)
                if self.settings.app is not None:
                    self.problems.add(rendered_twice(app))
        return folders

    def _member(self, entry: _Entry) -> Member:
        app, group, _, wave, origin, manifest = entry
        makes_namespace = "CreateNamespace=true" in sync_options(manifest)
        declared = declared_contents(app, group, makes_namespace=makes_namespace)
        child = self._child(entry, origin) if origin else Contents([], [], state="refused")
        if origin is not None:
            has = child.has_instances
            self.problems.add(*policy_problems(app, group, manifest, has_instances=has))
        contents = child._replace(
            offers=[*declared.offers, *child.offers], wants=[*declared.wants, *child.wants]
        )
        where = group.provides_location
        given = _index(Assumed(x.kind, x.name, x.namespace, x.keys, where) for x in group.provides)
        return Member(app.name, wave, contents, given)

    def _child(self, entry: _Entry, origin: Origin) -> Contents:
        app, cluster = entry.app, cluster_of(entry.app, entry.group)
        try:
            assembly, declarations = load_child(app, origin, self.settings, self.load)
            if declarations.groups:
                above = [*self.above, _Step(entry.file, self.settings.parameters, app.name)]
                inner = _Parent(assembly, declarations, self.load, above)
                rendered, contents = inner.finish(app.name, cluster)
                for name, each in inner.neighbours.items():
                    self.neighbours[name].absorb(each)
            else:
                self.neighbours[cluster].teach(assembly)
                rendered = finish(assembly)
                self.neighbours[cluster].add(assembly, rendered)
                contents = rendered_contents(assembly, rendered, app.name, cluster)
        except Unreadable as unreadable:
            self.problems.add(*([unread(app, unreadable.cause)] if unreadable.cause else []))
            return Contents([], [], state="unread")
        except RenderError as error:
            self._forward(app, error.diagnostics)
            return Contents([], [], state="refused")
        self.warned.append((app, cluster, assembly.survey, rendered.warnings))
        self.children += [*(each.folder for each in origin.sources), *map(Path, rendered.children)]
        return contents

    def _forward_warnings(self) -> None:
        """A selector may be for the pods of any Application, a later one too."""
        for app, cluster, survey, warnings in self.warned:
            others = self.neighbours[cluster].worlds
            self._forward(
                app, [x for x in warnings if not (survey and survey.is_met_by(x, others))]
            )

    def _forward(self, app: Application, diagnostics: Sequence[Diagnostic]) -> None:
        """Once each, though many Applications may share a folder."""
        for each in (x.at(app.location) for x in diagnostics):
            is_settled = each.severity == "warning" and each.code in _SETTLED_BY_THE_GROUP
            if not is_settled and each not in self.forwarded:
                self.forwarded.add(each)
                note = "" if _IN_CHILD in each.message else f"{_IN_CHILD}{app.name}`)"
                self.problems.add(replace(each, message=each.message + note))

    def _own(self, owner: str | None, cluster: str) -> tuple[Rendered | None, Contents]:
        try:
            rendered = finish(self.assembly)
        except RenderError as error:
            has_errors = self.problems.has_errors
            own = [x for x in error.diagnostics if x.code != "NOTHING_RENDERED" or not has_errors]
            self.problems.found[:0] = own
            return None, Contents([], [], state="refused")
        self.neighbours[cluster].add(self.assembly, rendered)
        return rendered, rendered_contents(self.assembly, rendered, owner, cluster)


def _index(assumed: Iterable[Assumed]) -> Declared:
    declared = Declared()
    for each in assumed:
        declared.add(each)
    return declared


def _beside(rendered: Rendered | None, own: Contents, entries: Sequence[_Entry]) -> list[Member]:
    """What the group's own render provides, but for the group, as a member for each wave."""
    objects = rendered.objects if rendered else ()
    waves = {identity(x)[1::2]: wave_of(Output(x, None)) or 0 for x in objects}
    names = {("Application", each.app.name) for each in entries}
    by_wave: dict[int, list[Offer]] = {_FIRST: []}
    for offer in own.offers:
        if (name := (offer.ref.kind.partition(".")[0], offer.ref.name)) not in names:
            by_wave.setdefault(waves.get(name, _FIRST), []).append(offer)
    return [Member(None, wave, own._replace(offers=each)) for wave, each in by_wave.items()]
