"""Delete one instance, leaving its children and its finalizer to kro."""

from collections.abc import Collection
from contextlib import suppress

from krender.core.objects import Object, annotations, group_kind, identity, is_namespace
from krender.live import keep as keeping
from krender.live.children import is_instance, is_member, list_children, node_id
from krender.live.cleanup import REPLACED, Cleanup, stuck
from krender.live.errors import ApiError, TimedOut, failure
from krender.live.fence import is_fenced
from krender.live.instances import FINALIZER, condition, finalizers, is_terminating, name_of, uid
from krender.live.job import Job, Pending
from krender.live.wanted import Veto

_FOREGROUND = "foregroundDeletion"
_ORPHAN_BY_DEFAULT = (("batch", "Job"), ("", "ReplicationController"))
# Written from kro 0.9.4 on, which finds what to delete by label and not by name.
_INVENTORY_HASH = "internal.kro.run/applyset-inventory-hash"


def delete_instance(
    job: Job, cleanup: Cleanup, instance: Object, rgd: Object | None, keep: Collection[str]
) -> bool:
    """Whether it is gone. If not, the report says why."""
    if rgd is None and FINALIZER in finalizers(instance):
        reason = "its RGD is gone, so kro cannot delete its children; apply the RGD again first"
        cleanup.keep(instance, Veto("RGD_MISSING", reason))
        return False
    children = list_children(job.client, instance)
    selectors = keeping.selectors_to_keep(instance, rgd, children, keep)
    kept = keeping.children_to_keep(children, selectors) if selectors else []
    doomed = [each for each in children if each not in kept and is_member(each, instance)]
    if selectors:
        keeping.refuse_collateral(kept, doomed)
    elif not is_terminating(instance):
        _refuse_harm(instance, children)
    descendants = _with_descendants(job, doomed)
    _cure_orphaning(job, descendants)
    if job.dry_run:
        _plan(job, cleanup, instance, kept, descendants)
        return True
    if selectors and not keeping.dismantle(job, cleanup, instance, rgd, selectors):
        return False
    if not selectors and not is_terminating(instance):
        _delete(job, instance)
    return _await_end(job, cleanup, instance)


def _refuse_harm(instance: Object, children: list[Object]) -> None:
    home = instance["metadata"].get("namespace")
    if any(is_namespace(c) and name_of(c) == home and is_member(c, instance) for c in children):
        message = f"{identity(instance)} owns the Namespace it lives in, so neither could ever go"
        raise failure("INSTANCE_OWNS_ITS_NAMESPACE", message, fix="run `krender-job adopt` first")
    if _INVENTORY_HASH in annotations(instance):
        return
    fenced = sorted({node_id(each) for each in children if is_fenced(each)})
    conflict = "belongs to ApplySet" in condition(instance, "ResourcesReady").get("message", "")
    if fenced or conflict:
        message = (
            f"{identity(instance)} declares an object that is fenced or another instance's, "
            "and this kro would delete it all the same"
        )
        fix = f"pass --keep {' --keep '.join(fenced) or 'ID, with the id of that object'}"
        raise failure("WOULD_DELETE_FOREIGN", message, fix=fix)


def _with_descendants(job: Job, children: list[Object]) -> list[Object]:
    found, seen = list(children), set(map(uid, children))
    for child in found:  # grows as it goes
        for each in list_children(job.client, child) if is_instance(child) else ():
            if uid(each) not in seen and is_member(each, child):
                seen.add(uid(each))
                found.append(each)
    return found


def _cure_orphaning(job: Job, children: list[Object]) -> None:
    """kro deletes with the API's default policy, which for these kinds leaves the Pods for good."""
    for child in children:
        if group_kind(child) in _ORPHAN_BY_DEFAULT and _needs_cure(child):
            if not job.dry_run:
                job.wait(f"a write to {identity(child)}", lambda: _cure(job, child))  # noqa: B023
            job.report.changed(child, "patched", "its Pods now go with it")


def _needs_cure(child: Object) -> bool:
    return not is_terminating(child) and not {_FOREGROUND, "orphan"} & set(finalizers(child))


def _cure(job: Job, child: Object) -> Pending | None:
    resource, namespace = job.client.resource_of(child), child["metadata"]["namespace"]
    for live in job.client.list(resource, namespace, name=name_of(child), metadata_only=True):
        if uid(live) == uid(child) and _needs_cure(live):
            patch = {"metadata": {"finalizers": [*finalizers(live), _FOREGROUND]}}
            try:
                job.client.patch(live, patch, unchanged=True)
            except ApiError as error:
                if error.status not in (404, 409):
                    raise
                return Pending("it keeps changing")
    return None


def _plan(
    job: Job, cleanup: Cleanup, instance: Object, kept: list[Object], doomed: list[Object]
) -> None:
    for child in kept:
        keeping.report_kept(job, child)
    cleanup.plan_deletion(instance)
    for child in doomed:
        cleanup.plan_deletion(child, "with the instance")


def _delete(job: Job, instance: Object) -> None:
    try:
        job.client.delete(instance)
    except ApiError as error:
        if error.status != 409:  # another has its name now, which the wait reports
            raise


def _await_end(job: Job, cleanup: Cleanup, instance: Object) -> bool:
    resource, namespace = job.client.resource_of(instance), instance["metadata"].get("namespace")
    live = [instance]

    def look() -> Pending | None:
        live[:] = job.client.list(resource, namespace, name=name_of(instance), metadata_only=True)
        if live and uid(live[0]) == uid(instance):
            return Pending(f"held by {', '.join(finalizers(live[0]))}")
        return None

    try:
        job.wait(f"the end of {identity(instance)}", look)
    except TimedOut:
        left: list[Object] = []
        with suppress(ApiError):
            left = list_children(job.client, live[0])
        holding = tuple(filter(is_terminating, left)) or tuple(left)
        cleanup.keep(instance, Veto("DELETION_STUCK", stuck(live[0], job.timeout).reason, holding))
        return False
    if live:
        cleanup.keep(instance, REPLACED)
        return False
    job.report.deleted(instance)
    return True
