"""Is a Namespace empty? Any doubt is a no."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from krender.core.objects import Object, annotations, dig, group_kind, labels, split_api_version
from krender.live.client import Client
from krender.live.errors import ApiError
from krender.live.instances import INSTANCE_ID_LABEL, is_terminating, name_of, uid
from krender.live.resources import Discovery, Resource
from krender.live.wanted import Veto

CLAIMS = Resource("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims", True)

_EVENTS = (("", "events"), ("events.k8s.io", "events"))
_COMPUTED_GROUPS = ("metrics.k8s.io", "custom.metrics.k8s.io", "external.metrics.k8s.io")
_DEFAULTS = (("", "ServiceAccount", "default"), ("", "ConfigMap", "kube-root-ca.crt"))
_ENDPOINTS_MANAGER = "endpoints.kubernetes.io/managed-by"


@dataclass(frozen=True)
class Leaving:
    """All that is left is on its way out."""

    objects: tuple[Object, ...]


def inspect(
    client: Client, namespace: str, assumed_gone: Collection[str] = ()
) -> Veto | Leaving | None:
    """None if it is empty. Raises ApiError if any list fails."""
    discovery = client.discover()
    if discovery.unknown:
        reason = f"{', '.join(discovery.unknown)} does not answer, so its objects cannot be listed"
        return Veto("DISCOVERY_INCOMPLETE", reason)
    resources = filter(_can_hold_data, discovery.resources)
    found = [each for resource in resources for each in _list(client, resource, namespace)]
    occupants = [each for each in found if not _is_default(each) and uid(each) not in assumed_gone]
    present = {uid(each) for each in found} | _cluster_owners(client, discovery, occupants)
    if staying := _staying(occupants, present - set(assumed_gone)):
        return occupied(staying)
    return Leaving(tuple(occupants)) if occupants else None


def occupied(objects: Iterable[Object]) -> Veto:
    blockers = tuple(sorted(objects, key=lambda each: each["kind"] != CLAIMS.kind))
    count = f"{len(blockers)} objects" if len(blockers) > 1 else "1 object"
    return Veto("NAMESPACE_NOT_EMPTY", f"it holds {count}", blockers)


def still_there(client: Client, leaving: Leaving) -> Leaving | None:
    """Costs a list for each kind that is leaving, not for each kind there is."""
    namespace = leaving.objects[0]["metadata"]["namespace"]
    resources = dict.fromkeys(map(client.resource_of, leaving.objects))
    live = {uid(each): each for r in resources for each in _list(client, r, namespace)}
    left = tuple(live[uid(each)] for each in leaving.objects if uid(each) in live)
    return Leaving(left) if left else None


def _list(client: Client, resource: Resource, namespace: str | None) -> list[Object]:
    try:
        return client.list(resource, namespace, metadata_only=True)
    except ApiError as error:
        if error.status != 404:
            raise
        now = client.discover()
        if now.unknown or now.find(resource.group, resource.kind):
            raise
        return []  # its CRD has just been deleted, and its objects with it


def _can_hold_data(resource: Resource) -> bool:
    ignored = (resource.group, resource.plural) in _EVENTS or resource.group in _COMPUTED_GROUPS
    return resource.namespaced and not ignored


def _is_default(obj: Object) -> bool:
    if group_kind(obj) == ("", "Secret") and name_of(obj).startswith("default-token-"):
        return annotations(obj).get("kubernetes.io/service-account.name") == "default"
    return (*group_kind(obj), name_of(obj)) in _DEFAULTS


def _owners(obj: Object) -> list[Object]:
    return dig(obj, "metadata", "ownerReferences") or []


def _cluster_owners(client: Client, discovery: Discovery, occupants: list[Object]) -> set[str]:
    """The uids of owners that are, or may be, alive outside the Namespace."""
    alive = set()
    for owner in {each["uid"]: each for obj in occupants for each in _owners(obj)}.values():
        resource = discovery.find(split_api_version(owner["apiVersion"])[0], owner["kind"])
        if resource is None:
            alive.add(owner["uid"])
        elif not resource.namespaced:
            alive.update(map(uid, client.list(resource, name=owner["name"], metadata_only=True)))
    return alive


def _staying(occupants: list[Object], present: set[str]) -> list[Object]:
    """Those that neither the garbage collector nor another controller is about to remove."""
    staying = occupants
    while leaving := {uid(each) for each in staying if _is_leaving(each, staying, present)}:
        present = present - leaving
        staying = [each for each in staying if uid(each) not in leaving]
    return staying


def _is_leaving(obj: Object, neighbours: list[Object], present: set[str]) -> bool:
    if is_terminating(obj):
        return True
    if owners := _owners(obj):
        return not any(owner["uid"] in present for owner in owners)
    mirrors_service = _ENDPOINTS_MANAGER in labels(obj) or INSTANCE_ID_LABEL in labels(obj)
    if group_kind(obj) == ("", "Endpoints") and mirrors_service:  # they have no owner reference
        return not any(n["kind"] == "Service" and name_of(n) == name_of(obj) for n in neighbours)
    return False
