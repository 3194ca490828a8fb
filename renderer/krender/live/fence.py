"""Take objects out of kro's hands while kro runs.

kro neither writes nor prunes an object whose ApplySet label names another set. Such a label is a
fence. It holds only once no reconcile is in flight that read the object before, so it needs proof.
"""

import secrets
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from krender.core import keys
from krender.core.objects import Object, annotations, dig, identity, labels
from krender.live.client import Client
from krender.live.errors import ApiError, failure
from krender.live.instances import (
    CHILD_MANAGER,
    RECONCILE,
    VERSION_LABEL,
    is_suspended,
    is_terminating,
    name_of,
    uid,
)
from krender.live.job import Job, Pending

FENCE_PREFIX = "released-"
PROOF = "krender.dev/fence"  # annotation: the fence that was seen to hold
_WAKING = "krender.dev/waking"  # annotation on an instance, between two writes
_AWAKE = {RECONCILE: None, _WAKING: None}
_PROBE_PREFIX = "probe-"
_COLLECTION = "kro.run/collection-index"
_MANAGED_BY = "app.kubernetes.io/managed-by"
_KROS_PREFIXES = (keys.KRO_PREFIX, "internal.kro.run/")
_ATTEMPTS = 20
_NUDGE_SECONDS = 2.0


def is_fenced(obj: Object) -> bool:
    return labels(obj).get(keys.APPLYSET_PART_OF, "").startswith(FENCE_PREFIX)


def fence_holds(obj: Object) -> bool:
    """Fenced, and proved so by this run or an earlier one."""
    return is_fenced(obj) and annotations(obj).get(PROOF) == labels(obj)[keys.APPLYSET_PART_OF]


def fence(
    job: Job, instance: Object, children: Sequence[Object], *, siblings: Sequence[Object] = ()
) -> list[Object]:
    """Fence children of one instance, prove it, and return them as they then are.

    Afterwards the instance's status is from a reconcile that met the fence: it is in ERROR for as
    long as its graph declares one of them. `siblings` wake kro if the graph no longer does.
    """
    for _ in range(_ATTEMPTS):
        live = [reread(job.client, child) for child in children]
        if not (unproved := [child for child in live if not fence_holds(child)]):
            return live
        _require_reconciling(instance := reread(job.client, instance))
        value = FENCE_PREFIX + secrets.token_hex(8)
        for child in unproved:
            job.client.patch(child, {"metadata": {"labels": {keys.APPLYSET_PART_OF: value}}})
        _await_whole_reconcile(job, instance, unproved, siblings)
        for child in unproved:
            if labels(reread(job.client, child)).get(keys.APPLYSET_PART_OF) == value:
                job.client.patch(child, {"metadata": {"annotations": {PROOF: value}}})
    message = f"the fence on {identity(unproved[0])} was overwritten {_ATTEMPTS} times"
    raise failure("FENCE_NOT_HELD", message, fix="stop whatever else writes its labels")


def lift_fence(client: Client, instance: Object, child: Object) -> None:
    """With no proof of anything: kro adopts the child again if its graph still declares it."""
    if _WAKING in annotations(instance):
        client.patch(instance, {"metadata": {"annotations": _AWAKE}})
    strip(client, child, owners={uid(instance)})


def is_watched(child: Object, instance: Object) -> bool:
    """Whether a write to it wakes kro, which watches a collection only in the instance's home."""
    home = instance["metadata"].get("namespace")
    return _COLLECTION not in labels(child) or home in (None, child["metadata"].get("namespace"))


def is_paused(instance: Object) -> bool:
    """Suspended, and not just by a run that died while it was waking kro."""
    return is_suspended(instance) and _WAKING not in annotations(instance)


def probe() -> dict[str, str]:
    """A label that kro puts right on an instance as a reconcile begins, even a suspended one.

    Unlike the conditions, this shows under an author's own, and cannot be left from before.
    """
    return {VERSION_LABEL: _PROBE_PREFIX + secrets.token_hex(4)}


def is_probed(instance: Object) -> bool:
    return labels(instance).get(VERSION_LABEL, "").startswith(_PROBE_PREFIX)


def await_probe(job: Job, instance: Object, children: Sequence[Object]) -> Object:
    """The instance, once kro has answered its probe. Only a write to a child makes kro look."""
    due, turn = 0.0, 0

    def look() -> Object | Pending:
        nonlocal due, turn
        if not is_probed(live := reread(job.client, instance)):
            return live
        if children and time.monotonic() >= due:
            _nudge(job.client, children[turn % len(children)])
            due, turn = time.monotonic() + _NUDGE_SECONDS, turn + 1
        return Pending("is kro running, and does it accept the RGD?")

    return job.wait(f"kro to reconcile {identity(instance)}", look)


def strip(client: Client, child: Object, *, owners: Collection[str] = ()) -> Object:
    """Remove kro's labels, annotations and field ownership in one write, and no other field.

    Owner references to the uids in `owners` go too. Only call this once kro will not apply the
    child again; it would adopt it anew.
    """
    return _edit(client, child, lambda live: _without_kro(live) | _without_owners(live, owners))


def disown(client: Client, child: Object, owners: Collection[str]) -> Object:
    """A fence holds against kro, but not against the garbage collector."""
    return _edit(client, child, lambda live: _without_owners(live, owners))


def _edit(client: Client, child: Object, change: Callable[[Object], Object]) -> Object:
    attempts = _ATTEMPTS
    while True:
        live = reread(client, child)
        if not (changes := change(live)):
            return live
        try:
            return client.patch(live, {"metadata": changes}, unchanged=True)
        except ApiError as error:
            if error.status != 409 or not (attempts := attempts - 1):
                raise


def reread(client: Client, obj: Object) -> Object:
    """That very object, now. By a list, so that no role needs `get` on every kind."""
    resource, namespace = client.resource_of(obj), obj["metadata"].get("namespace")
    for live in client.list(resource, namespace, name=name_of(obj)):
        if uid(live) == uid(obj):
            return live
    message = f"{identity(obj)} was deleted or replaced while this command ran"
    raise failure("OBJECT_VANISHED", message, fix="find out what did that; then run it again")


def _await_whole_reconcile(
    job: Job, instance: Object, fenced: Sequence[Object], siblings: Sequence[Object]
) -> None:
    """The start of one shows that all earlier ones have ended; that of a second, that it has."""
    first: Object = {"labels": probe()}
    if _WAKING in annotations(instance) or not any(is_watched(c, instance) for c in fenced):
        # The end of a suspension is the only change to its metadata that wakes kro.
        asleep = {RECONCILE: "suspended", _WAKING: "true"}
        job.client.patch(instance, {"metadata": {"annotations": asleep}})
        first["annotations"] = _AWAKE
    watched = [child for child in (*fenced, *siblings) if is_watched(child, instance)]
    for metadata in (first, {"labels": probe()}):
        job.client.patch(instance, {"metadata": metadata})
        await_probe(job, instance, watched)


def _without_owners(live: Object, owners: Collection[str]) -> Object:
    references = dig(live, "metadata", "ownerReferences") or []
    foreign = [each for each in references if each["uid"] not in owners]
    return {} if foreign == references else {"ownerReferences": foreign or None}


def _without_kro(live: Object) -> Object:
    ours = (keys.APPLYSET_PART_OF, PROOF)
    changes: Object = {}
    for section, entries in (("labels", labels(live)), ("annotations", annotations(live))):
        doomed = [
            key
            for key, value in entries.items()
            if key in ours
            or (key, value) == (_MANAGED_BY, "kro")
            or (key.startswith(_KROS_PREFIXES) and (section == "labels" or "internal." in key))
        ]
        if doomed:
            changes[section] = dict.fromkeys(doomed)
    managers = dig(live, "metadata", "managedFields") or []
    if (others := [each for each in managers if each.get("manager") != CHILD_MANAGER]) != managers:
        changes["managedFields"] = others or [{}]  # an empty list would mean "leave as it is"
    return changes


def _nudge(client: Client, child: Object) -> None:
    """kro removes this trace itself, unless the child is fenced; then `strip` does."""
    with suppress(ApiError):  # the wait says if none got through
        client.patch(child, {"metadata": {"labels": probe()}})


def _require_reconciling(instance: Object) -> None:
    if is_terminating(instance):
        message = f"{identity(instance)} is being deleted, and no fence holds against that"
        raise failure("INSTANCE_TERMINATING", message, fix="stop kro to save what is left")
    if is_paused(instance):
        message = f"{identity(instance)} is suspended, so its status cannot show a fence"
        raise failure("INSTANCE_SUSPENDED", message, fix=f"remove its annotation {RECONCILE}")
