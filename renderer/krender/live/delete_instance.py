"""Delete one instance, leaving its children and its finalizer to kro."""

from collections.abc import Collection
from contextlib import suppress

from krender.core.objects import Object, group_kind, identity
from krender.live import keep as keeping
from krender.live.children import is_member, list_children
from krender.live.cleanup import REPLACED, Cleanup, stuck
from krender.live.collateral import Family, nested_families, occupied_children, refuse_harm
from krender.live.errors import ApiError, TimedOut
from krender.live.instances import FINALIZER, finalizers, is_terminating, name_of, uid
from krender.live.job import Job, Pending
from krender.live.wanted import Veto

_FOREGROUND = "foregroundDeletion"
_ORPHAN_BY_DEFAULT = (("batch", "Job"), ("", "ReplicationController"))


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
    nested = nested_families(job.client, doomed)
    descendants = [*doomed, *(each for family in nested for each in family.members)]
    if not is_terminating(instance):  # or it is too late for any of this
        keeping.refuse_collateral(kept, descendants)
        for family in nested if selectors else [Family(instance, children), *nested]:
            refuse_harm(family)
        if not _children_may_go(job, cleanup, instance, descendants):
            return False
    _cure_orphaning(job, descendants)
    if job.dry_run:
        _plan(job, cleanup, instance, kept, descendants)
        return True
    if selectors and not keeping.dismantle(job, cleanup, instance, rgd, selectors):
        return False
    if not selectors and not is_terminating(instance):
        _delete(job, instance)
    return _await_end(job, cleanup, instance)


def _children_may_go(job: Job, cleanup: Cleanup, instance: Object, doomed: list[Object]) -> bool:
    occupied = list(occupied_children(job.client, instance, doomed))
    for child, veto in occupied:
        cleanup.keep(child, veto)
    if occupied:
        reason = "a child could take other objects with it; empty that child, or pass --keep ID"
        cleanup.keep(instance, Veto("CHILD_OCCUPIED", reason, tuple(c for c, _ in occupied)))
    return not occupied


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
