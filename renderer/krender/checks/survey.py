"""The one pass over a render: plain objects, each instance's children, and the templates."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from krender.checks import fields, rules
from krender.checks.declared import for_instance
from krender.checks.graphs import Templates
from krender.checks.inventory import inventory_of
from krender.checks.subjects import Finding, Origin, Subject
from krender.checks.values import UNKNOWN, at
from krender.checks.world import World, namespace_key
from krender.core import keys
from krender.core.assumed import Assumed
from krender.core.diagnostics import Diagnostic, Location
from krender.core.needs import Inventory
from krender.core.objects import GroupKind, Object, is_rgd, split_api_version
from krender.core.options import Settings
from krender.core.output import Output
from krender.expr.nodes import Select, walk
from krender.rgd.expansion import Expansion
from krender.rgd.graph import Expression
from krender.schemas.catalog import Catalog, Kind
from krender.validation.metadata import no_schema

_OF_ABSENCE = ("MISSING_REFERENCE", "SELECTS_NOTHING", "NO_HEADLESS_SERVICE")


class Survey:
    def __init__(
        self,
        settings: Settings,
        catalog: Catalog,
        assumed: Iterable[Assumed],
        sources: Mapping[GroupKind, Templates],
    ) -> None:
        self.catalog, self.destination = catalog, settings.destination_namespace
        self.world = World()
        for each in (*settings.external, *assumed):
            self.world.declared.add(each)
        self.sources = sources
        self.causes: dict[Diagnostic, list[Finding]] = {}
        self.failed: set[tuple[Origin, str]] = set()  # where an instance is reported already
        self.unchecked: dict[GroupKind, Subject] = {}  # by apiVersion and kind, the first of each
        self._kinds: dict[GroupKind, tuple[str, str, Kind | None]] = {}

    def add_object(self, output: Output) -> None:
        obj = output.object
        group, subject = self._subject(obj, Origin(output.location), None)
        if "Validate=false" in str(at(obj, "metadata", "annotations", keys.SYNC_OPTIONS)):
            rules.note_unread(subject, group)  # Argo CD's way to apply a part of an object
        elif output.generated or is_rgd(obj):
            rules.note(subject)
        else:
            self._check(subject, group, obj)

    def add_expansion(self, kind: GroupKind, instance: Output, expansion: Expansion) -> None:
        source, where = self.sources[kind], instance.location
        origins, source.has_instances = source.origins, True
        unplaced = _is_unplaced(instance.object, expansion.instance)
        for child in expansion.children:
            origin = origins[child.id]
            group, subject = self._subject(child.object, origin, where)
            if unplaced and subject.namespace == "default" and _follows_instance(origin):
                subject.namespace = self.destination
            origin.used, subject.certain = True, child.included is True
            self._check(subject, group, child.object)
            fields.check_watched(subject, child.object, source.watched[child.id])
        self.failed.update((origins[x.id], x.path) for x in expansion.problems if x.id in origins)
        unread = [each.id for each in expansion.undecided if each.path == "forEach"]
        for id_ in (*unread, *expansion.blocked):
            resource = source.resources[id_]
            group, name, _ = self._kind(resource.api_version, resource.kind)
            rules.note_unread(Subject(self.world, name, UNKNOWN, UNKNOWN, origins[id_]), group)
        if source.assumed:
            self._declare(source, expansion, unplaced)

    def _declare(self, source: Templates, expansion: Expansion, unplaced: bool) -> None:
        scope = {child.id: child.object for child in expansion.children if child.index is None}
        scope["schema"] = expansion.instance
        for each in (for_instance(each, scope) for each in source.assumed):
            anywhere = unplaced and each.namespace == "default"
            self.world.declared.add(each._replace(namespace=None) if anywhere else each)

    def _kind(self, api_version: str, kind: str) -> tuple[str, str, Kind | None]:
        if (found := self._kinds.get((api_version, kind))) is None:
            group, known = split_api_version(api_version)[0], self.catalog.find(api_version, kind)
            found = self._kinds[api_version, kind] = group, rules.kind_name(group, kind), known
        return found

    def _subject(self, obj: Object, origin: Origin, where: Location | None) -> tuple[str, Subject]:
        group, kind, known = self._kind(obj["apiVersion"], obj["kind"])
        metadata = obj["metadata"]
        if known is not None and not known.namespaced:
            namespace = None
        elif (namespace := metadata.get("namespace")) in (None, ""):
            namespace = self.destination
        name, place = metadata.get("name", UNKNOWN), namespace_key(namespace)
        if name is UNKNOWN and isinstance(prefix := metadata.get("generateName"), str):
            name = f"{prefix}*"
        subject = Subject(self.world, kind, place, name, origin, where)
        subject.certain = "name" in metadata
        return group, subject

    def _check(self, subject: Subject, group: str, obj: Object) -> None:
        api_version, kind = obj["apiVersion"], obj["kind"]
        known = self._kind(api_version, kind)[2]
        if subject.origin.resource is None:
            rules.check_unique(subject)
        rules.check(subject, group, obj, has_schema=known is not None)
        if (group, kind) in self.sources:
            return
        if known is None:
            self.unchecked.setdefault((api_version, kind), subject)
        elif schema := self.catalog.schemas.get((api_version, kind)):
            from krender.checks.crds import check_custom

            check_custom(subject, obj, schema)

    def finish(self, *, is_partial: bool) -> tuple[list[Diagnostic], Inventory]:
        """`is_partial` says that something was refused, which may be all that seems missing."""
        self.world.run_deferred()
        inventory = inventory_of(self.world)
        found, of_templates = self.world.findings, self._check_templates()
        reported = [
            no_schema(*kind, subject.origin.location, None)
            for kind, subject in self.unchecked.items()
            if not self.catalog.misspelling(*kind)
        ]
        if found or of_templates:
            from krender.checks.findings import diagnostics

            self.causes = diagnostics(of_templates, found)
            reported += self.causes
        return [x for x in reported if not (is_partial and x.code in _OF_ABSENCE)], inventory

    def is_met_by(self, warning: Diagnostic, others: Sequence[World]) -> bool:
        """Whether it is of something absent, which these other renders have."""
        causes = self.causes.get(warning, ())
        return bool(causes) and all(x.met_by and any(map(x.met_by, others)) for x in causes)

    def _check_templates(self) -> list[Finding]:
        """Those of which their instances have not shown everything, or have shown a fault."""
        at_fault = {each.subject.origin for each in self.world.findings}
        worlds = [
            (source, self._template_world(source))
            for source in self.sources.values()
            if source.is_written
            or source.has_branches
            or any(x in at_fault or not x.used for x in source.origins.values())
        ]
        for _, each in worlds:
            self.world.absorb(each)
        for _, each in worlds:
            each.run_deferred()
        return [x for source, each in worlds for x in each.findings if x.code not in source.said]

    def _template_world(self, source: Templates) -> World:
        from krender.checks.templates import template_world

        def check(subject: Subject, group: str, body: Any) -> None:
            self._check(subject, group, body)
            if source.is_written and (resource := subject.origin.resource):
                fields.check_value(subject, body, resource.type, (), required=True)

        for each in () if source.has_instances else source.assumed:
            self.world.declared.add(for_instance(each, {}))
        return template_world(source.resources, source.origins, self.world, check, self.failed)


def _is_unplaced(given: Object, expanded: Object) -> bool:
    """Without a namespace an instance is expanded in `default`, and may be applied anywhere."""
    return "namespace" in expanded["metadata"] and not given["metadata"].get("namespace")


def _follows_instance(origin: Origin) -> bool:
    """Whether the template's namespace is left out, or is read from an object's metadata."""
    given = origin.resource and origin.resource.body["metadata"].get("namespace")
    if not isinstance(given, Expression):
        return given is None
    return any(type(node) is Select and node.name == "metadata" for node in walk(given.node))
