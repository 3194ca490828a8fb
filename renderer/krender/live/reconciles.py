"""Proof that instances run an RGD's new graph.

A change to an RGD leaves its instances' generations alone, so their conditions prove nothing.
"""

import secrets
import time
from collections.abc import Sequence

from krender.core.objects import Object, identity
from krender.live.errors import ApiError
from krender.live.fence import is_probed, probe
from krender.live.instances import is_terminating, uid
from krender.live.job import Job, Pending
from krender.live.resources import crd_resource

_NUDGE = "krender.dev/nudge"  # annotation on a CRD, for a moment
_NUDGE_SECONDS = 10.0


def await_reconciles(job: Job, crd: Object, instances: Sequence[Object]) -> None:
    """Wait until kro has begun and ended a reconcile of each, all after this call.

    kro reconciles an instance once at a time, so the start of a second shows the end of the first.
    """
    for _ in range(2 if instances else 0):
        for instance in instances:
            _probe(job, instance)
        _await_answers(job, crd, {uid(instance) for instance in instances})


def _probe(job: Job, instance: Object) -> None:
    try:
        job.client.patch(instance, {"metadata": {"labels": probe()}})
    except ApiError as error:
        live = job.client.read(instance)
        if live and uid(live) == uid(instance):  # one that is gone runs no graph
            raise error from None


def _await_answers(job: Job, crd: Object, uids: set[str]) -> None:
    due = 0.0

    def look() -> Pending | None:
        nonlocal due
        if time.monotonic() >= due:
            _nudge(job, crd)
            due = time.monotonic() + _NUDGE_SECONDS
        live = job.client.list(crd_resource(crd), metadata_only=True)
        silent = [i for i in live if uid(i) in uids and is_probed(i) and not is_terminating(i)]
        return Pending(f"no answer yet for {identity(silent[0])}") if silent else None

    job.wait(f"kro to reconcile each {crd_resource(crd).kind}", look)


def _nudge(job: Job, crd: Object) -> None:
    """kro ignores a change to an instance's labels, but looks at them all when its CRD changes."""
    for value in (secrets.token_hex(4), None):
        job.client.patch(crd, {"metadata": {"annotations": {_NUDGE: value}}})
