"""Bring RGDs to the file's state: plainly, past a deliberate breaking change, or from v0.32."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from krender.core import keys
from krender.core.crd_changes import compare_with_crd
from krender.core.diagnostics import Diagnostic, RenderError
from krender.core.objects import Object, identity
from krender.live.backup import BackupStore
from krender.live.instances import name_of
from krender.live.job import Job
from krender.live.migration import Migration, Regressed
from krender.live.rgd_plan import MIGRATING, RgdPlan, read_crd, stale_crd_warnings
from krender.live.rgd_writes import (
    ALLOW_BREAKING,
    RgdRefused,
    await_accepted,
    finish_rgd,
    remove_temporary,
    write_rgd,
)


def roll_out(
    job: Job, plans: Sequence[RgdPlan], backups: BackupStore, *, unchanged: Collection[str] = ()
) -> None:
    """Plain ones are written together, since one may wait for the kind of another."""
    plain = [plan for plan in plans if not (plan.migrates or _breaks(plan))]
    written = [_write(job, plan, name_of(plan.rgd) in unchanged) for plan in plain]
    for plan in plans:
        if plan.migrates:
            _migrate(job, plan, backups)
        elif _breaks(plan):
            _break(job, plan)
    for plan, rgd in zip(plain, written, strict=True):
        finish_rgd(job, plan, await_accepted(job, rgd))
    for plan in plans:
        _warn_of_stale_crd(job, plan)


def describe_plan(job: Job, plan: RgdPlan) -> None:
    if plan.migrates:
        job.report.changed(plan.rgd, "migrated", "from v0.32's artifact bindings, after a backup")
    else:
        job.report.changed(plan.rgd, "applied", _outcome(plan))
    job.report.problems(*stale_crd_warnings(plan.rgd, plan.unnoticed))


def _breaks(plan: RgdPlan) -> bool:
    """Also when no breaking change is in sight: a hand-written status has no known types."""
    return plan.may_break and plan.crd is not None and not plan.settled


def _outcome(plan: RgdPlan) -> str:
    if paths := ", ".join(dict.fromkeys(change.path for change in plan.breaking)):
        return f"with breaking changes to {paths}"
    if plan.annotation_left and not _breaks(plan):
        return f"without the {keys.ALLOW_BREAKING_CHANGES} that was left on it"
    return "updated" if plan.live else "created"


def _write(job: Job, plan: RgdPlan, unchanged: bool) -> Object:
    if unchanged and plan.live:
        return plan.live
    written = write_rgd(job, plan, {})
    job.report.changed(written, "applied", _outcome(plan))
    return written


def _break(job: Job, plan: RgdPlan) -> None:
    written = write_rgd(job, plan, ALLOW_BREAKING)
    job.report.changed(written, "applied", _outcome(plan))
    with _minding_the_annotation(job, written):
        accepted = await_accepted(job, written)
    finish_rgd(job, plan, accepted)


def _migrate(job: Job, plan: RgdPlan, backups: BackupStore) -> None:
    migration = Migration(job, plan, backups)
    written = write_rgd(job, plan, ALLOW_BREAKING | {MIGRATING: migration.back_up()})
    with _minding_the_annotation(job, written):
        accepted = await_accepted(job, written)
        migration.confirm()
    finish_rgd(job, plan, accepted)
    job.report.changed(plan.rgd, "migrated", "its artifact bindings are a map")


@contextmanager
def _minding_the_annotation(job: Job, rgd: Object) -> Iterator[None]:
    """It goes once kro has decided. Until then kro needs it, or it would refuse this very RGD."""
    try:
        yield
    except (RgdRefused, Regressed):
        remove_temporary(job, rgd)
        raise
    except RenderError:
        message = f"{identity(rgd)} still has {keys.ALLOW_BREAKING_CHANGES}, since it is unfinished"
        fix = "run the same command again"
        job.report.problems(
            Diagnostic("ALLOW_BREAKING_LEFT_BEHIND", message, fix, severity="warning")
        )
        raise


def _warn_of_stale_crd(job: Job, plan: RgdPlan) -> None:
    may_be_stale = any(change.verdict == "unseen" for change in plan.changes)
    if may_be_stale and (crd := read_crd(job.client, plan.rgd)):
        left = [c for c in compare_with_crd(plan.rgd, crd) if c.verdict == "unseen"]
        job.report.problems(*stale_crd_warnings(plan.rgd, left))
