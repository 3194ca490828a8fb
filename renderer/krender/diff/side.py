"""One side of a diff: its objects, and the graphs that serve its instances."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from krender.core import keys
from krender.core.diagnostics import Diagnostic, RenderError
from krender.core.objects import (
    Identity,
    Object,
    dig,
    group_kind,
    identity,
    is_crd,
    is_rgd,
)
from krender.core.simpleschema import Schema
from krender.diff.family import Family, Member, family_of
from krender.rgd.graph import Graph
from krender.rgd.kinds import generated_crd, rgds_by_kind
from krender.rgd.reader import read_graph
from krender.schemas.catalog import Catalog

GroupKind = tuple[str, str]

_INSTANCE_LABELS = (keys.RGD_NAME, "typekro.io/rgd")
_NEWEST_SYNTAX = (0, 10, 0)


class Side:
    def __init__(self, objects: Iterable[Object], crds: Sequence[Object] = ()) -> None:
        listed = list(objects)
        self.crds = [*crds, *filter(is_crd, listed)]
        self.rgds = rgds_by_kind(listed)
        self.catalog = Catalog([*map(generated_crd, self.rgds.values()), *self.crds])
        self.objects = {self.identify(each): each for each in listed}
        self.refusals: dict[GroupKind, Diagnostic] = {}  # of the graphs that were asked for
        self._graphs: dict[GroupKind, Graph | None] = {}
        self._families: dict[int, tuple[Object, Family]] = {}  # holding an instance keeps its id

    def identify(self, obj: Object) -> Identity:
        name = identity(obj)
        known = self.catalog.find(obj["apiVersion"], obj["kind"])
        return name._replace(
            namespace="" if is_rgd(obj) or (known and not known.namespaced) else name.namespace,
            name=name.name or f"{dig(obj, 'metadata', 'generateName') or ''}*",
        )

    def is_instance(self, obj: Object) -> bool:
        labelled = any(dig(obj, "metadata", "labels", key) for key in _INSTANCE_LABELS)
        by_group = group_kind(obj)[0] == "kro.run" or ("." in group_kind(obj)[0] and labelled)
        return group_kind(obj) in self.rgds or (by_group and not is_rgd(obj))

    def graph(self, kind: GroupKind) -> Graph | None:
        """None if the RGD is not here, or its resources cannot be read."""
        if kind in self.rgds and kind not in self._graphs:
            rgd = self.rgds[kind]
            self._graphs[kind] = self._read(kind, rgd) or self._read(kind, _without_status(rgd))
        return self._graphs.get(kind)

    def family(self, instance: Object | None) -> Family | None:
        graph = self.graph(group_kind(instance)) if instance else None
        if not (graph and instance):
            return None
        if id(instance) not in self._families:
            self._families[id(instance)] = instance, family_of(graph, instance)
        return self._families[id(instance)][1]

    def descendants(
        self, instance: Object | None, above: tuple[GroupKind, ...] = ()
    ) -> Iterator[Member]:
        if instance and group_kind(instance) not in above and (family := self.family(instance)):
            for member in family.members:
                yield member
                yield from self.descendants(member.raw, (*above, group_kind(instance)))

    @cached_property
    def children(self) -> dict[Identity, Object]:
        """Every object that an instance here makes, at any depth."""
        members = (member for obj in self.objects.values() for member in self.descendants(obj))
        return {member.identity: member.obj for member in members if member.identity}

    def crd_schema(self, obj: Object) -> Schema | None:
        """The schema of a custom kind, if its CRD is at hand."""
        for crd in reversed(self.crds):
            if (dig(crd, "spec", "group"), dig(crd, "spec", "names", "kind")) == group_kind(obj):
                versions = dig(crd, "spec", "versions")
                for version in versions if isinstance(versions, list) else ():
                    if obj["apiVersion"].endswith(f"/{dig(version, 'name')}"):
                        schema = dig(version, "schema", "openAPIV3Schema")
                        return schema if isinstance(schema, dict) else None
        return None

    def _read(self, kind: GroupKind, rgd: Object) -> Graph | None:
        try:
            return _with_literal_kinds(read_graph(rgd, self.catalog, kro_version=_NEWEST_SYNTAX))
        except RenderError as error:
            self.refusals.setdefault(kind, error.diagnostics[0])
            return None


def _with_literal_kinds(graph: Graph) -> Graph:
    for resource in graph.resources.values():
        if not all(isinstance(resource.body[key], str) for key in ("apiVersion", "kind")):
            message, fix = "a kind or an apiVersion is an expression", "write it out"
            raise RenderError(Diagnostic("RGD_MALFORMED", message, fix, path=f"{resource.id}.kind"))
    return graph


def _without_status(rgd: Object) -> Object:
    """A mistake in the status does not hide what the resources are."""
    return rgd | {"spec": rgd["spec"] | {"schema": rgd["spec"]["schema"] | {"status": {}}}}
