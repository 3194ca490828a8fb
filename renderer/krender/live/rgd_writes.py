"""Writing an RGD, and waiting for what kro makes of it."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from krender.core import keys
from krender.core.diagnostics import Diagnostic, RenderError
from krender.core.objects import Object, annotations, identity, labels
from krender.live.errors import ApiError, TimedOut, failure
from krender.live.fence import reread
from krender.live.field_owners import leave_spec_to_others
from krender.live.instances import condition
from krender.live.job import Job, Pending
from krender.live.rgd_plan import TEMPORARY, RgdPlan, full_spec

ALLOW_BREAKING = {keys.ALLOW_BREAKING_CHANGES: "true"}

_ACCEPTED = ("GraphAccepted", "KindReady", "Ready")
_REFUSING = ("GraphAccepted", "GraphRevisionsResolved", "KindReady", "ControllerReady")
_SHIPPED_POLICY = "'krender-pre-hoist-guard'"
_LAG_SECONDS = 30.0  # for a cache, of the admission policy's or kro's, to catch up
_RETRY_SECONDS = 2.0  # for kro to get over a passing fault


class RgdRefused(RenderError):
    def __init__(self, rgd: Object, verdict: Object) -> None:
        message = f"kro refuses {identity(rgd)} ({verdict['type']}): {verdict.get('message')}"
        fix = "correct it or deploy the previous file, before kro next restarts"
        super().__init__(Diagnostic("RGD_REFUSED", message, fix))


def would_change(job: Job, plan: RgdPlan) -> bool:
    """By a dry run, which also raises what the API server has against it."""
    try:
        result = job.client.apply(plan.rgd, server_dry_run=True)
    except ApiError as error:
        if _SHIPPED_POLICY not in error.summary:  # it says what the guard says, a moment later
            raise
        return True
    live = plan.live or {}
    same_marks = (labels(result), annotations(result)) == (labels(live), annotations(live))
    return not (plan.same_spec and same_marks) or any(key in annotations(live) for key in TEMPORARY)


def write_rgd(job: Job, plan: RgdPlan, temporary: Mapping[str, str]) -> Object:
    """Make the spec exactly the file's, with no temporary annotation but those given.

    Both change in one write, so kro never sees a mixed spec, or a new one under an old permission.
    """
    rgd = plan.rgd
    rgd = rgd | {"metadata": rgd["metadata"] | {"annotations": {**annotations(rgd), **temporary}}}
    if patch := plan.live and _removals(plan.live, rgd):
        _once_admitted(job, lambda: job.client.patch(plan.live or {}, patch))
    return _once_admitted(job, lambda: job.client.apply(rgd))


def await_accepted(job: Job, written: Object) -> Object:
    """The RGD, once its three conditions are true at its current generation."""
    refusal: Object = {}
    since = time.monotonic()

    def look() -> Object | Pending:
        nonlocal refusal, since
        live = reread(job.client, written)
        if all(condition(live, name).get("status") == "True" for name in _ACCEPTED):
            return _unless_replaced(live, written)
        if (current := _refusal(live)).get("message") != refusal.get("message"):
            refusal, since = current, time.monotonic()
        if refusal and time.monotonic() - since > _patience(refusal):
            raise RgdRefused(live, refusal)
        return Pending(refusal.get("message") or _progress(live))

    try:
        return job.wait(f"kro to accept {identity(written)}", look)
    except TimedOut:
        if refusal:
            raise RgdRefused(written, refusal) from None
        raise


def finish_rgd(job: Job, plan: RgdPlan, written: Object) -> None:
    """Leave the normal render, with kro's guard against breaking changes back on."""
    if any(key in annotations(written) for key in TEMPORARY):
        remove_temporary(job, written)
        written = job.client.apply(plan.rgd)
    leave_spec_to_others(job, written)


def remove_temporary(job: Job, rgd: Object) -> None:
    """By a patch, since an apply leaves an annotation that another manager owns too."""
    result = job.client.patch(rgd, {"metadata": {"annotations": dict.fromkeys(TEMPORARY)}})
    if keys.ALLOW_BREAKING_CHANGES in annotations(result):
        message = f"{identity(rgd)} still has {keys.ALLOW_BREAKING_CHANGES} after its removal"
        fix = "stop the webhook or policy that puts it back"
        raise failure("ALLOW_BREAKING_LEFT_BEHIND", message, fix=fix)


def _removals(live: Object, rgd: Object) -> Object | None:
    """The whole change as a merge patch, if it removes what an apply might leave."""
    stale = [key for key in TEMPORARY if key in annotations(live) and key not in annotations(rgd)]
    spec = _replacing(full_spec(live), full_spec(rgd))
    if (
        not stale
        and full_spec(live)["schema"] == full_spec(rgd)["schema"]
        and None not in spec.values()
    ):
        return None
    marks = {"labels": labels(rgd), "annotations": annotations(rgd) | dict.fromkeys(stale)}
    return {"metadata": marks, "spec": spec}


def _replacing(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return dict.fromkeys(old) | {key: _replacing(old.get(key), item) for key, item in new.items()}


def _once_admitted(job: Job, write: Callable[[], Object]) -> Object:
    """The shipped policy reads Namespaces from a cache, so it can lag behind the guard."""

    def look() -> Object | Pending:
        try:
            return write()
        except ApiError as error:
            if _SHIPPED_POLICY not in error.summary:
                raise
            return Pending(f"{error.summary}; a Namespace is still a child of that kind")

    return job.wait("the RGD to be admitted", look, min(job.timeout, _LAG_SECONDS))


def _unless_replaced(live: Object, written: Object) -> Object:
    """What kro accepted must be what was written, not what Argo CD put back meanwhile."""
    if live["spec"] == written["spec"]:
        return live
    message = f"something else changed {identity(live)} while this command waited for it"
    fix = "pause what syncs it, or give that the same render; then run the same command again"
    raise failure("RGD_OVERWRITTEN", message, fix=fix)


def _refusal(live: Object) -> Object:
    found = (condition(live, name) for name in _REFUSING)
    refusal = next((each for each in found if each.get("status") == "False"), {})
    allowed = annotations(live).get(keys.ALLOW_BREAKING_CHANGES) == "true"
    # The annotation makes no new generation, so the refusal that it lifts still looks current.
    return {} if allowed and "breaking changes detected" in refusal.get("message", "") else refusal


def _patience(refusal: Object) -> float:
    """A kind that was installed a moment ago may be unknown to kro still."""
    message = refusal.get("message", "")
    unknown_kind = "schema not found" in message or "no matches for kind" in message
    return _LAG_SECONDS if unknown_kind else _RETRY_SECONDS


def _progress(live: Object) -> str:
    if not any(condition(live, name) for name in _ACCEPTED):
        return "no answer yet; is kro running?"
    return str(condition(live, "Ready").get("message") or "")
