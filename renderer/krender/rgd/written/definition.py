"""One hand-written RGD, taken through kro's stages. No stage stops at a problem."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from krender.core.diagnostics import Location
from krender.core.objects import Object, dig, served_kind, split_api_version
from krender.core.options import Settings
from krender.expr.types import DYN, INT, STRING, ListOf, Member, Struct, Type
from krender.rgd.graph import Graph
from krender.rgd.kinds import RgdCatalog
from krender.rgd.reader import read_graph
from krender.rgd.written.reading import Reading
from krender.rgd.written.report import RESOURCES, Report
from krender.rgd.written.resources import Entry, check_entry, check_ids, entries_of
from krender.rgd.written.shape import checked_shape
from krender.rgd.written.spec import checked_spec
from krender.rgd.written.status import Status
from krender.schemas.catalog import Catalog, Kind, object_meta
from krender.schemas.openapi import resource_type

_CONDITION = {
    **dict.fromkeys(("type", "status", "reason", "message", "lastTransitionTime"), Member(STRING)),
    "observedGeneration": Member(INT),
}
_KROS_STATUS = {
    "state": Member(STRING),
    "conditions": Member(ListOf(Struct("kro.Condition", lambda: _CONDITION))),
}


class Kinds:
    """A catalog in which the kinds that RGDs generate have the status that kro infers."""

    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self.catalog, self.settings = catalog, settings
        self.rgds: Mapping[tuple[str, str], Object] = {}
        if isinstance(catalog, RgdCatalog):
            self.rgds = catalog.generated
        self._generated: dict[tuple[str, str], Kind] = {}

    def find(self, api_version: str, kind: str) -> Kind | None:
        known = self.catalog.find(api_version, kind)
        name = split_api_version(api_version)[0], kind
        if known is None or name not in self.rgds:
            return known
        if name not in self._generated:
            self._generated[name] = replace(known, type=self._type(self.rgds[name], known))
        return self._generated[name]

    def _type(self, rgd: Object, known: Kind) -> Struct:
        """Lazily, since RGDs may use each other."""
        name, under_way = known.type.name, list[str]()

        def status() -> dict[str, Member]:
            if under_way:
                return dict.fromkeys(under_way, Member(DYN))
            written = dig(rgd, "spec", "schema", "status")
            under_way.extend([*_KROS_STATUS, *(written if isinstance(written, dict) else ())])
            return _KROS_STATUS | Definition(rgd, None, self).check_status()

        def members() -> dict[str, Member]:
            own = {"spec": Member(DYN), **known.type.members}  # it has none if it is refused
            return own | {"status": Member(Struct(f"{name}.status", status))}

        return Struct(name, members)


class Definition:
    def __init__(self, obj: Object, location: Location | None, kinds: Kinds) -> None:
        self.kinds = kinds
        self.report = Report(obj, location, kinds.settings)
        self.rgd = checked_shape(self.report)
        self.schema: Object = dig(self.rgd, "spec", "schema") or {}
        self.cluster_scoped = self.schema.get("scope") == "Cluster"
        self.spec = checked_spec(self.schema, self.report)
        self.spec_is_sound = all(each[:-1] == RESOURCES for each in self.report.faulty)
        self.entries = entries_of(self.rgd, kinds.find)
        self.name = str(dig(obj, "metadata", "name"))
        # Of two with one id, the first counts.
        self.scope: dict[str, Type] = {x.id: x.type_in_scope for x in self.entries[::-1] if x.id}
        self.scope["schema"] = self._instance_type()
        self.unsure = {each.id for each in self.entries if self._is_unsure(each)}

    def graph(self) -> Graph | None:
        """If the report then holds an error, it has only the resources that are sound."""
        needs = self._check()
        if self.spec_is_sound:
            rgd = self._sound_part(needs) if self.report.has_errors else self.rgd
            if self.report.kro_version < (0, 9, 3) and dig(rgd, "spec", "schema", "status"):
                status = {k: x for k, x in self.schema["status"].items() if k != "conditions"}
                rgd = rgd | {"spec": rgd["spec"] | {"schema": self.schema | {"status": status}}}
            with self.report.collecting(()):
                catalog, version = self.kinds.catalog, self.report.kro_version
                return read_graph(rgd, catalog, kro_version=version, results_fit=True)
        return None

    def _sound_part(self, needs: Mapping[str, Collection[str]]) -> Object:
        faulty = {each.id for each in self.entries if each.steps in self.report.faulty}
        sound: set[str] = set()
        for id, reads in needs.items():
            sound |= {id} if id not in faulty and sound.issuperset(reads) else set()
        resources = [each.given for each in self.entries if each.id in sound]
        return self.rgd | {"spec": {"schema": self.schema | {"status": {}}, "resources": resources}}

    def _check(self) -> Mapping[str, Collection[str]]:
        report, cluster_scoped = self.report, self.cluster_scoped
        check_ids(self.entries, report)
        for entry in self.entries:
            check_entry(entry, self.kinds.catalog, report, cluster_scoped=cluster_scoped)
            if _group_kind(entry) == served_kind(self.rgd):
                message = "kro refuses an RGD that uses its own kind, until that kind is served"
                fix = "apply the RGD once without this resource"
                report.warn("RGD_MAY_FAIL", (*entry.steps, entry.key, "kind"), message, fix)
        reading = Reading(
            self.entries, self.scope, self.unsure, report, cluster_scoped=cluster_scoped
        )
        self.check_status()
        return reading.check(self.spec)

    def check_status(self) -> dict[str, Member]:
        status = Status(self.name, self.scope, self.unsure, self.report)
        return status.check(self.schema.get("status") or {})

    def _is_unsure(self, entry: Entry) -> bool:
        return entry.kind is None or _group_kind(entry) in self.kinds.rgds

    def _instance_type(self) -> Struct:
        unreadable = self.schema.get("spec", {}) is None or not self.schema
        fields = {"x-kubernetes-int-or-string": True} if unreadable else self.spec
        members = dict(resource_type({"properties": {"spec": fields}}, self.name).members)
        if self.cluster_scoped:
            kept = {key: x for key, x in object_meta().members.items() if key != "namespace"}
            members["metadata"] = Member(Struct("cluster.ObjectMeta", lambda: kept))
        return Struct(f"{self.name}.schema", lambda: members)


def _group_kind(entry: Entry) -> tuple[str, str]:
    return split_api_version(str(entry.body.get("apiVersion")))[0], str(entry.body.get("kind"))
