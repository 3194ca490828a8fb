"""What `verify` adds to a deploy's checks: the state of what is deployed already."""

from collections.abc import Iterator

from krender.core import keys
from krender.core.diagnostics import Diagnostic
from krender.core.objects import Object, annotations, identity, is_rgd
from krender.live.bundle import Bundle
from krender.live.client import Client
from krender.live.instances import condition, name_of
from krender.live.job import Job
from krender.live.preflight import Preflight
from krender.live.resources import RGDS
from krender.live.rgd_plan import RgdPlan, stale_crd_warnings


def annotations_left_behind(client: Client, bundle: Bundle) -> Iterator[Diagnostic]:
    for rgd in bundle.rgds:
        live = client.get(RGDS, name_of(rgd)) or {}
        if annotations(live).get(keys.ALLOW_BREAKING_CHANGES) == "true":
            message = (
                f"{identity(live)} has {keys.ALLOW_BREAKING_CHANGES}, so kro refuses no change"
            )
            fix = (
                "run the `migrate` or `deploy` that set it again, or "
                f"`kubectl annotate rgd {name_of(rgd)} {keys.ALLOW_BREAKING_CHANGES}-`"
            )
            yield Diagnostic("ALLOW_BREAKING_LEFT_BEHIND", message, fix)


def report_state(job: Job, checked: Preflight) -> None:
    """What a deploy would change is no fault. What it would leave, and then wait for, is one."""
    differing = [finding for finding in checked.findings.values() if finding.changes]
    for finding in differing:
        job.report.note(f"{finding.subject} would be {finding.outcome}")
    for plan in checked.plans.values():
        if plan.migrates:
            job.report.note(f"{identity(plan.rgd)} would be migrated from v0.32's bindings")
        job.report.problems(*stale_crd_warnings(plan.rgd, plan.unnoticed))
    for obj in checked.bundle.objects:
        if why := _why_stuck(checked, obj):
            message = f"{identity(obj)} is as the file has it, but is not ready: {why}"
            job.report.problems(Diagnostic("NOT_READY", message, "`kubectl describe` tells more"))
    if not differing:
        job.report.note("the cluster has every object as the file has it")


def _why_stuck(checked: Preflight, obj: Object) -> str | None:
    finding = checked.findings[identity(obj)]
    if finding.changes:
        return None
    if is_rgd(obj):
        return _why_unsettled(checked.plans[name_of(obj)])
    if (rgd := checked.bundle.rgd_of(obj)) and not checked.plans[name_of(rgd)].same_spec:
        return None  # the new graph may cure it
    return finding.unready.why if finding.unready else None


def _why_unsettled(plan: RgdPlan) -> str | None:
    if plan.settled or plan.may_break:
        return None
    return str(condition(plan.live or {}, "Ready").get("message") or "kro has not answered")
