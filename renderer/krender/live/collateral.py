"""What would go with an instance, although it is not the instance's to take."""

from collections.abc import Iterator
from typing import NamedTuple

from krender.core.objects import Object, annotations, identity, is_crd, is_namespace, labels
from krender.live import empty_gate
from krender.live.children import is_instance, is_member, is_orphaned, list_children, node_id
from krender.live.cleanup import doubt
from krender.live.client import Client
from krender.live.errors import ApiError, failure
from krender.live.fence import is_fenced
from krender.live.instances import VERSION_LABEL, condition, is_terminating, name_of, uid
from krender.live.resources import CRDS, crd_resource
from krender.live.wanted import Veto

# Written from kro 0.9.4 on, which finds what to delete by label and not by name.
_INVENTORY_HASH = "internal.kro.run/applyset-inventory-hash"


class Family(NamedTuple):
    instance: Object
    children: list[Object]
    branch: str = ""  # for a nested instance, the id by which `--keep` would spare it

    @property
    def members(self) -> list[Object]:
        return [each for each in self.children if is_member(each, self.instance)]


def nested_families(client: Client, doomed: list[Object]) -> list[Family]:
    """The instances among `doomed`, and theirs in turn."""
    families, seen = [], set(map(uid, doomed))
    queue = [(each, node_id(each)) for each in doomed]
    for child, branch in queue:  # grows as it goes
        if is_instance(child):
            families.append(
                Family(_with_status(client, child), list_children(client, child), branch)
            )
            queue += [(each, branch) for each in families[-1].members if uid(each) not in seen]
            seen.update(map(uid, families[-1].members))
    return families


def refuse_harm(family: Family) -> None:
    """For an instance that is about to be left to kro."""
    if not is_terminating(family.instance):
        _refuse_deadlock(family)
        _refuse_foreign(family)
        _refuse_orphaned(family)


def occupied_children(
    client: Client, instance: Object, doomed: list[Object]
) -> Iterator[tuple[Object, Veto]]:
    """A Namespace goes with everything in it, and a CRD with every object of its kind."""
    going = set(map(uid, [instance, *doomed]))
    for child in (each for each in doomed if not is_terminating(each)):
        try:
            verdict = _judge(client, child, going)
        except ApiError as error:
            verdict = doubt(error)
        if isinstance(verdict, Veto):
            yield child, verdict


def _judge(client: Client, child: Object, going: set[str]) -> Veto | empty_gate.Leaving | None:
    if is_namespace(child):
        return empty_gate.inspect(client, name_of(child), going)
    for crd in client.list(CRDS, name=name_of(child)) if is_crd(child) else ():
        found = client.list(crd_resource(crd), metadata_only=True)
        if staying := tuple(o for o in found if uid(o) not in going and not is_terminating(o)):
            return Veto("IN_USE", "there are other objects of its kind", staying)
    return None


def _with_status(client: Client, instance: Object) -> Object:
    resource, namespace = client.resource_of(instance), instance["metadata"].get("namespace")
    found = client.list(resource, namespace, name=name_of(instance))
    return next((each for each in found if uid(each) == uid(instance)), instance)


def _refuse_deadlock(family: Family) -> None:
    instance = family.instance
    home = instance["metadata"].get("namespace")
    if any(is_namespace(each) and name_of(each) == home for each in family.members):
        message = f"{identity(instance)} owns the Namespace it lives in, so neither could ever go"
        raise failure("INSTANCE_OWNS_ITS_NAMESPACE", message, fix="run `krender-job adopt` first")


def _refuse_foreign(family: Family) -> None:
    instance = family.instance
    if _INVENTORY_HASH in annotations(instance):
        return
    fenced = list(filter(is_fenced, family.children))
    conflict = "belongs to ApplySet" in condition(instance, "ResourcesReady").get("message", "")
    if fenced or conflict:
        message = (
            f"{identity(instance)} declares an object that is fenced or another instance's, "
            "and this kro would delete it all the same"
        )
        raise failure("WOULD_DELETE_FOREIGN", message, fix=_keep_flags(family, fenced))


def _refuse_orphaned(family: Family) -> None:
    instance = family.instance
    version = labels(instance).get(VERSION_LABEL, "").removeprefix("v")
    if _INVENTORY_HASH in annotations(instance) and not version.startswith("0.9."):
        return
    if marked := list(filter(is_orphaned, family.members)):
        message = f"{identity(marked[0])} is marked Orphaned, and this kro would delete it anyway"
        raise failure("WOULD_DELETE_ORPHANED", message, fix=_keep_flags(family, marked))


def _keep_flags(family: Family, children: list[Object]) -> str:
    ids = [family.branch] if family.branch else sorted(set(map(node_id, children)))
    return f"pass --keep {' --keep '.join(ids) or 'ID, with the id of that object'}"
