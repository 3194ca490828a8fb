"""What the Applications of one cluster tell each other's checks: kinds, pods and Services."""

from __future__ import annotations

from krender.assembly.gathering import Assembly
from krender.checks.objects import field_problems
from krender.checks.world import World
from krender.core.objects import (
    GroupKind,
    Object,
    crd_kind,
    group_kind,
    is_crd,
    is_rgd,
    served_kind,
)
from krender.core.options import Rendered
from krender.rgd.kinds import rgds_by_kind


class Neighbours:
    """Those that have been rendered so far."""

    def __init__(self) -> None:
        self.worlds: list[World] = []
        self._definitions: dict[GroupKind, tuple[Object, Assembly]] = {}  # an RGD or a CRD

    def add(self, assembly: Assembly, rendered: Rendered) -> None:
        if assembly.survey is not None:
            self.worlds.append(assembly.survey.world)
        for obj in rendered.objects:
            if is_crd(obj):
                self._definitions[crd_kind(obj)] = obj, assembly
            elif is_rgd(obj) and served_kind(obj) in assembly.graphs:
                self._definitions[served_kind(obj)] = obj, assembly

    def absorb(self, other: Neighbours) -> None:
        self.worlds += other.worlds
        self._definitions |= other._definitions

    def teach(self, assembly: Assembly) -> None:
        """Before it is finished: the kinds of its plain objects that it has no schema for."""
        if not self._definitions:
            return
        catalog, plain = assembly.catalog, [x for x in assembly.outputs if not x.generated]
        own = rgds_by_kind(each.object for each in plain)
        unknown = [
            each
            for each in plain
            if (kind := group_kind(each.object)) in self._definitions
            if kind not in own and not catalog.find(each.object["apiVersion"], kind[1])
        ]
        for kind in dict.fromkeys(group_kind(each.object) for each in unknown):
            self._lend(kind, assembly)
        for each in unknown:
            if group_kind(each.object) not in assembly.borrowed:
                found = field_problems(each, catalog, hand_written=True)
                assembly.of_fields.update(found)
                assembly.problems.add(*found)

    def _lend(self, kind: GroupKind, assembly: Assembly) -> None:
        if kind not in self._definitions or kind in assembly.borrowed or kind in assembly.by_kind:
            return
        definition, owner = self._definitions[kind]
        if is_crd(definition):
            assembly.catalog.add_crd(definition)
            return
        assembly.catalog.add_rgd(definition)
        assembly.borrowed[kind] = owner
        for each in owner.graphs[kind].resources.values():
            self._lend(group_kind({"apiVersion": each.api_version, "kind": each.kind}), assembly)
