"""Who still wants a Namespace or an RGD: git, through its records, or a live instance."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from krender.core import keys
from krender.core.objects import (
    Object,
    annotations,
    dig,
    identity,
    labels,
    served_kind,
    split_api_version,
)
from krender.core.record import RECORDS_NAMESPACE, hoisted_namespaces, is_record, parse_record
from krender.live.client import Client
from krender.live.instances import name_of, uid
from krender.live.kinds import InstanceKind, instance_kinds, list_instances
from krender.live.resources import CONFIG_MAPS, RGDS


@dataclass(frozen=True)
class Veto:
    """Why something stays."""

    code: str
    reason: str
    blockers: tuple[Object, ...] = ()

    @property
    def is_use(self) -> bool:
        """It is known to be needed, as opposed to not known to be disposable."""
        return self.code in ("WANTED_BY_GIT", "IN_USE")


def stamp_of(namespace: Object) -> str | None:
    return annotations(namespace).get(keys.CREATED_BY_RGD)


def list_records(client: Client) -> list[Object]:
    return list(filter(is_record, client.list(CONFIG_MAPS, RECORDS_NAMESPACE)))


class Wanted:
    """One reading of the cluster, each part fetched when first needed. Raises ApiError.

    `assumed_gone` holds the uids that a dry run has planned to delete.
    """

    def __init__(self, client: Client, assumed_gone: Collection[str] = ()) -> None:
        self._client, self._assumed_gone = client, assumed_gone

    def namespace_veto(self, namespace: Object) -> Veto | None:
        name = name_of(namespace)
        if veto := self._git_veto("namespaces", name):
            return veto
        if keys.APPLYSET_PART_OF in labels(namespace):
            return Veto("IN_USE", "it is a member of an ApplySet, as a child of an instance is")
        if users := self._recorded_by.get(name):
            return Veto("IN_USE", "an instance records it", tuple(users))
        if unknown := self._without_record(stamp_of(namespace)):
            reason = f"an instance has no valid {keys.HOISTED_NAMESPACES}, so it may use it"
            return Veto("INSTANCE_RECORD_INVALID", reason, unknown)
        return self._damaged_records()

    def rgd_veto(self, rgd: Object) -> Veto | None:
        if veto := self._git_veto("rgds", name_of(rgd)):
            return veto
        if instances := self.instances_of(rgd):
            return Veto("IN_USE", "it has instances", tuple(instances))
        if users := tuple(other for other in self._rgds if served_kind(rgd) in _kinds_used(other)):
            return Veto("IN_USE", "another RGD makes instances of it", users)
        return self._damaged_records()

    def instances_of(self, rgd: Object) -> list[Object]:
        return [each for k, found in self._instances if k.is_served_by(rgd) for each in found]

    def _git_veto(self, section: str, name: str) -> Veto | None:
        if not (config_maps := self._git_wants.get((section, name))):
            return None
        apps = ", ".join(sorted(each["data"]["app"] for each in config_maps))
        return Veto("WANTED_BY_GIT", f"the record of {apps} lists it", tuple(config_maps))

    def _damaged_records(self) -> Veto | None:
        if damaged := tuple(each for each in self._records if parse_record(each) is None):
            return Veto("RECORD_UNREADABLE", "a record cannot be read, and may list it", damaged)
        return None

    def _without_record(self, rgd_name: str | None) -> tuple[Object, ...]:
        """Instances of other RGDs need no record, but one that they have must be readable."""
        return tuple(
            instance
            for kind, instances in self._instances
            for instance in instances
            if kind.rgd_name == rgd_name or keys.HOISTED_NAMESPACES in annotations(instance)
            if hoisted_namespaces(instance) is None
        )

    @cached_property
    def _records(self) -> list[Object]:
        return self._present(list_records(self._client))

    @cached_property
    def _git_wants(self) -> dict[tuple[str, str], list[Object]]:
        wants: dict[tuple[str, str], list[Object]] = {}
        for config_map in self._records:
            if record := parse_record(config_map):
                for section, names in (("namespaces", record.namespaces), ("rgds", record.rgds)):
                    for name in names:
                        wants.setdefault((section, name), []).append(config_map)
        return wants

    @cached_property
    def _instances(self) -> list[tuple[InstanceKind, list[Object]]]:
        kinds = instance_kinds(self._client)
        return [(kind, self._present(list_instances(self._client, kind))) for kind in kinds]

    @cached_property
    def _recorded_by(self) -> dict[str, list[Object]]:
        users: dict[str, list[Object]] = {}
        for _, instances in self._instances:
            for instance in sorted(instances, key=identity):
                for name in hoisted_namespaces(instance) or ():
                    users.setdefault(name, []).append(instance)
        return users

    @cached_property
    def _rgds(self) -> list[Object]:
        return self._present(self._client.list(RGDS))

    def _present(self, objects: list[Object]) -> list[Object]:
        return [each for each in objects if uid(each) not in self._assumed_gone]


def _kinds_used(rgd: Object) -> set[tuple[str, str]]:
    templates = [dig(each, "template") or {} for each in dig(rgd, "spec", "resources") or ()]
    used = {(split_api_version(str(t.get("apiVersion")))[0], str(t.get("kind"))) for t in templates}
    return used - {served_kind(rgd)}
