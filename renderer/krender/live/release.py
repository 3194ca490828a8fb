"""`release`: free a child from its instance, so that it survives its removal from the graph.

There are two steps with the user's change between them: fence the child while the graph still
declares it, and strip kro's labels once the graph no longer does. All state is in the cluster.
"""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from krender.core.diagnostics import Diagnostic, suggest
from krender.core.objects import Object, dig, identity, labels
from krender.live import fence
from krender.live.children import (
    is_member,
    is_selected,
    known_selectors,
    list_children,
    note_selectors,
    noted_selectors,
)
from krender.live.errors import TimedOut, failure
from krender.live.instances import INSTANCE_ID_LABEL, is_ready, uid
from krender.live.job import Job, Pending
from krender.live.kinds import Target, list_instances

RELEASED = "krender.dev/released"  # on the instance: tells a finished release from a misspelt id


@dataclass(frozen=True)
class _Family:
    instance: Object
    chosen: list[Object]
    siblings: list[Object]

    @property
    def owners(self) -> set[str]:
        """The uids of all that will go with the instance."""
        return set(map(uid, [self.instance, *self.siblings]))


def release(
    job: Job, target: Target, selectors: Collection[str], *, everywhere: bool, wait: bool
) -> None:
    if not (instance := target.read(job.client)):
        _release_leftovers(job, target, selectors)
        return
    families = _families(job, target, instance, selectors, everywhere=everywhere)
    if not everywhere and any(family.chosen for family in families):
        _warn_of_others(job, target, instance, selectors)
    for family in families:  # all are fenced before any is waited for
        _fence(job, family)
    for family in families:
        if _has_left_graph(job, family, wait=wait):
            _strip(job, family, selectors)
        else:
            reason = "fenced; take it out of the graph, then run this command again"
            for child in family.chosen:
                job.report.kept(child, "STILL_DECLARED", reason)


def cancel(job: Job, target: Target, selectors: Collection[str], *, everywhere: bool) -> None:
    """Hand fenced children back to kro. One that has left the graph is free afterwards."""
    if not (instance := target.read(job.client)):
        message = f"{target.identity} does not exist"
        raise failure("INSTANCE_NOT_FOUND", message, fix="check the name and --namespace")
    for family in _families(job, target, instance, selectors, everywhere=everywhere):
        for child in filter(fence.is_fenced, family.chosen):
            if not job.dry_run:
                fence.lift_fence(job.client, family.instance, child)
            job.report.changed(child, "unfenced", "kro takes it back if its graph declares it")


def _families(
    job: Job, target: Target, named: Object, selectors: Collection[str], *, everywhere: bool
) -> list[_Family]:
    families, known = [], known_selectors(target.read_rgd(job.client), ())
    for instance in list_instances(job.client, target.kind) if everywhere else [named]:
        children = list_children(job.client, instance)
        known |= known_selectors(None, children) | noted_selectors(instance, RELEASED)
        own = [each for each in children if is_member(each, instance) or fence.is_fenced(each)]
        if chosen := [each for each in own if is_selected(each, selectors)]:
            families.append(_Family(instance, chosen, [c for c in own if c not in chosen]))
    if unknown := sorted(set(selectors) - known):
        message = f"{target.identity} has no child `{unknown[0]}`"
        raise failure("CHILD_NOT_FOUND", message, fix=suggest(unknown[0], known))
    return families


def _warn_of_others(job: Job, target: Target, instance: Object, selectors: Collection[str]) -> None:
    others = [
        each for each in list_instances(job.client, target.kind) if uid(each) != uid(instance)
    ]
    if others:
        message = (
            f"removing `{min(selectors).partition('/')[0]}` from the RGD would also delete it "
            f"for {len(others)} other instance(s), such as {identity(others[0])}"
        )
        fix = "pass --all-instances, or turn it off in this instance's spec only"
        job.report.problems(Diagnostic("OTHER_INSTANCES", message, fix, severity="warning"))


def _fence(job: Job, family: _Family) -> None:
    unproved = [child for child in family.chosen if not fence.fence_holds(child)]
    if unproved and not job.dry_run:
        fence.fence(job, family.instance, unproved, siblings=family.siblings)
    for child in () if job.dry_run else family.chosen:
        fence.disown(job.client, child, family.owners)
    for child in unproved:
        job.report.changed(child, "fenced")


def _has_left_graph(job: Job, family: _Family, *, wait: bool) -> bool:
    """Behind a proved fence, an instance is ready only once it no longer declares the child."""

    def look() -> Pending | None:
        live = fence.reread(job.client, family.instance)
        if is_ready(live) and dig(live, "status", "state") == "ACTIVE":
            return None
        return Pending(f"the instance is {dig(live, 'status', 'state') or 'without a status'}")

    if job.dry_run or not wait:
        return look() is None and (not job.dry_run or all(map(fence.fence_holds, family.chosen)))
    with suppress(TimedOut):
        job.wait(f"{identity(family.chosen[0])} to leave the graph", look)
        return True
    return False


def _strip(job: Job, family: _Family, selectors: Collection[str]) -> None:
    if not job.dry_run:
        noted = note_selectors(RELEASED, noted_selectors(family.instance, RELEASED) | {*selectors})
        job.client.patch(family.instance, {"metadata": {"annotations": noted}})
    for child in family.chosen:
        _free(job, child, family.owners)


def _free(job: Job, child: Object, owners: set[str]) -> None:
    if not job.dry_run:
        if not fence.is_fenced(fence.reread(job.client, child)):
            message = f"the fence on {identity(child)} was lifted while this command ran"
            raise failure("FENCE_NOT_HELD", message, fix="run the same command again")
        fence.strip(job.client, child, owners=owners)
    job.report.changed(child, "released", "another graph may now adopt it")


def _release_leftovers(job: Job, target: Target, selectors: Collection[str]) -> None:
    """A fenced child can outlive its instance, and would then be refused by every other graph."""
    resource = target.kind.resource
    wanted = {"name": target.name, "kind": resource.kind, "group": resource.group}
    wanted |= {"namespace": target.namespace} if target.namespace else {}
    selector = ",".join(f"kro.run/instance-{key}={value}" for key, value in wanted.items())
    leftovers = [
        child
        for each in job.client.discover().resources
        for child in job.client.list(each, labels=selector, metadata_only=True)
        if fence.is_fenced(child) and is_selected(child, selectors)
    ]
    if not leftovers:
        message = f"{target.identity} does not exist, and has left no such child behind a fence"
        raise failure("INSTANCE_NOT_FOUND", message, fix="check the name and --namespace")
    for child in leftovers:
        _free(job, child, {labels(child).get(INSTANCE_ID_LABEL, "")})
