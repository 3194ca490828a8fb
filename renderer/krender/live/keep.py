"""`teardown --keep`: take an instance apart by hand, so that some of its children survive.

kro 0.9.3 deletes whatever the graph names, whatever its labels. So the instance is suspended, the
other children are deleted here, and the instance goes last, without kro's finalizer. Until then
it is the record from which a second run goes on.
"""

import time
from collections.abc import Collection
from contextlib import suppress
from itertools import groupby

from krender.core import keys
from krender.core.diagnostics import suggest
from krender.core.objects import (
    Object,
    annotations,
    dig,
    group_kind,
    identity,
    is_crd,
    is_namespace,
    labels,
)
from krender.live import fence
from krender.live.children import (
    is_member,
    is_orphaned,
    is_selected,
    known_selectors,
    list_children,
    node_id,
    note_selectors,
    noted_selectors,
)
from krender.live.cleanup import Cleanup, stuck
from krender.live.errors import ApiError, TimedOut, failure
from krender.live.instances import (
    FINALIZER,
    RECONCILE,
    condition,
    finalizers,
    is_suspended,
    is_terminating,
    name_of,
    uid,
)
from krender.live.job import Job, Pending

KEEP = "krender.dev/keep"  # on the instance, so that a second run keeps them even if not asked
_QUIET_SECONDS = 3.5  # kro's own pause between reconciles is 3 s by default


def selectors_to_keep(
    instance: Object, rgd: Object | None, children: list[Object], asked: Collection[str]
) -> set[str]:
    noted = noted_selectors(instance, KEEP)
    known = known_selectors(rgd, children) | noted
    if unknown := sorted(set(asked) - known):
        message = f"{identity(instance)} has no child `{unknown[0]}`"
        raise failure("CHILD_NOT_FOUND", message, fix=suggest(unknown[0], known))
    if selectors := noted | set(asked):
        _refuse_lingering(instance)
    return selectors


def _refuse_lingering(instance: Object) -> None:
    """kro deletes the children of any instance that it finds terminating, finalizer or not."""
    if is_terminating(instance):
        message = f"kro is already deleting {identity(instance)}, so no child can be kept"
        raise failure("INSTANCE_TERMINATING", message, fix="stop kro to save what is left")
    if foreign := [name for name in finalizers(instance) if name != FINALIZER]:
        message = f"{foreign[0]} would hold {identity(instance)} while kro deletes its children"
        raise failure("FOREIGN_FINALIZER", message, fix="remove that finalizer first")


def children_to_keep(children: list[Object], selectors: Collection[str]) -> list[Object]:
    """Those asked for, and those that someone has already marked as worth keeping."""
    return [
        child
        for child in children
        if is_selected(child, selectors) or fence.is_fenced(child) or is_orphaned(child)
    ]


def refuse_collateral(kept: list[Object], doomed: list[Object]) -> None:
    for child, other in ((child, other) for child in kept for other in doomed):
        houses = is_namespace(other) and name_of(other) == child["metadata"].get("namespace")
        defines = is_crd(other) and name_of(other).partition(".")[2] == group_kind(child)[0]
        if houses or defines:
            message = f"deleting {identity(other)} would delete {identity(child)} too"
            raise failure("KEEP_INCOMPLETE", message, fix=f"add --keep {node_id(other)}")


def report_kept(job: Job, child: Object) -> None:
    job.report.kept(child, "KEPT_ON_REQUEST", "it belongs to no instance any more")


def dismantle(
    job: Job, cleanup: Cleanup, instance: Object, rgd: Object | None, selectors: set[str]
) -> bool:
    """Whether the instance's deletion was asked for. If not, the report says why."""
    instance = _suspend(job, instance, selectors)
    children = list_children(job.client, instance)  # final, now that kro writes no more
    kept = children_to_keep(children, selectors)
    doomed = [each for each in children if each not in kept and is_member(each, instance)]
    refuse_collateral(kept, doomed)
    for child in kept:
        fence.strip(job.client, child, owners={uid(instance), *map(uid, doomed)})
        report_kept(job, child)
    if left := _delete_children(job, doomed, dig(rgd, "status", "topologicalOrder") or []):
        cleanup.keep(left[0], stuck(left[0], job.timeout))
        return False
    what, patience = f"kro to leave {identity(instance)} alone", job.timeout + 3 * _QUIET_SECONDS
    job.wait(what, lambda: _delete_bare(job, instance), patience)
    return True


def _suspend(job: Job, instance: Object, selectors: set[str]) -> Object:
    """The probe goes in the same write, so kro's answer shows that it has seen the suspension."""
    children = list_children(job.client, instance)
    kept = children_to_keep(children, selectors)
    watched = [child for child in (*kept, *children) if fence.is_watched(child, instance)]
    paused = fence.is_paused(instance)
    if kept and not paused and not any(child in watched for child in kept):
        fence.fence(job, instance, kept)  # against a fence, kro keeps trying by itself
    metadata = {"annotations": {RECONCILE: "suspended"} | note_selectors(KEEP, selectors)}
    if not (paused and (KEEP in annotations(instance) or _reports_suspension(instance))):
        metadata["labels"] = fence.probe()
    return fence.await_probe(job, job.client.patch(instance, {"metadata": metadata}), watched)


def _reports_suspension(instance: Object) -> bool:
    """kro stops watching a suspended instance's children, so nothing would wake it for a probe."""
    said = condition(instance, "ResourcesReady")
    return (
        said.get("reason") == "ReconciliationSuspended"
        or said.get("message") == "awaiting resource readiness: <nil>"
    )


def _delete_children(job: Job, doomed: list[Object], order: list[str]) -> list[Object]:
    """Dependants first, each awaited, as kro would. Returns those that would not go."""

    def rank(child: Object) -> int:
        return order.index(node_id(child)) if node_id(child) in order else len(order)

    for _, group in groupby(sorted(doomed, key=rank, reverse=True), key=rank):
        wave = list(group)
        for child in wave:
            job.client.delete(child)
        if left := _await_gone(job, wave):
            return left
        for child in wave:
            job.report.deleted(child, "with the instance")
    return []


def _await_gone(job: Job, wave: list[Object]) -> list[Object]:
    uids = set(map(uid, wave))
    selector = f"{keys.APPLYSET_PART_OF}={labels(wave[0])[keys.APPLYSET_PART_OF]}"
    resources = dict.fromkeys(map(job.client.resource_of, wave))
    left = list(wave)

    def look() -> Pending | None:
        lists = (job.client.list(each, labels=selector, metadata_only=True) for each in resources)
        left[:] = [child for found in lists for child in found if uid(child) in uids]
        return Pending(str(identity(left[0]))) if left else None

    with suppress(TimedOut):
        job.wait("the end of a child", look)
    return left


def _delete_bare(job: Job, instance: Object) -> Pending | None:
    """kro puts its finalizer back at each reconcile, so the delete names the version without it.

    It does that by an apply, which would create the instance anew if it landed after the delete.
    So a reconcile that was already scheduled gets the time to show itself, as a 409.
    """
    live = fence.reread(job.client, instance)
    if not is_suspended(live):
        message = f"something resumed {identity(live)}, so kro may have taken its children back"
        raise failure("INSTANCE_RESUMED", message, fix="stop what syncs it; then run this again")
    _refuse_lingering(live)
    try:
        bare = job.client.patch(live, {"metadata": {"finalizers": None}}, unchanged=True)
        time.sleep(_QUIET_SECONDS)
        job.client.delete(bare, unchanged=True)
    except ApiError as error:
        if error.status != 409:
            raise
        return Pending("it keeps changing")
    return None
