"""Delete Namespaces and RGDs that are provably ours, unwanted and empty."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from krender.core import keys
from krender.core.objects import Object, dig, identity
from krender.live import empty_gate
from krender.live.empty_gate import Leaving
from krender.live.errors import ApiError, TimedOut
from krender.live.instances import finalizers, is_terminating, name_of, uid
from krender.live.job import Job, Pending
from krender.live.resources import NAMESPACES
from krender.live.wanted import Veto, Wanted, stamp_of

REPLACED = Veto("REPLACED", "another object took its name while this command ran")
_CHANGED = Veto("CHANGED", "it was edited while this command ran")


@dataclass
class _Removal:
    """One object on its way from a candidate to a 404 or a veto."""

    obj: Object
    leaving: Leaving | None = None  # what a Namespace is waiting out
    asked: bool = False  # whether this run deleted it
    gone: bool = False
    veto: Veto | None = None


class Cleanup:
    """Works on all candidates at once, since a Namespace takes seconds to go."""

    def __init__(self, job: Job) -> None:
        self._job, self._client = job, job.client
        self.assumed_gone: set[str] = set()  # the uids that a dry run has planned to delete
        self.kept: list[Object] = []

    def wanted(self) -> Wanted:
        return Wanted(self._client, self.assumed_gone)

    def keep(self, obj: Object, veto: Veto) -> None:
        self.kept.append(obj)
        self._job.report.kept(obj, veto.code, veto.reason, veto.blockers)

    def plan_deletion(self, obj: Object, reason: str = "") -> None:
        self.assumed_gone.add(uid(obj))
        self._job.report.deleted(obj, reason)

    def namespaces(self) -> list[Object]:
        found = self._client.list(NAMESPACES, metadata_only=True)
        return [each for each in found if uid(each) not in self.assumed_gone]

    def remove(self, candidates: Iterable[Object]) -> None:
        """Namespaces or RGDs, known to be ours. Each ends up deleted or kept."""
        removals = [_Removal(each) for each in candidates]

        def look() -> Pending | None:
            for removal in list(removals):
                self._step(removal)
                if removal.gone or removal.veto:
                    removals.remove(removal)
                    self._report(removal)
            return Pending(_describe(removals)) if removals else None

        try:
            if look():  # judging many takes time, which is not time spent waiting
                self._job.wait("the deletions", look)
        except TimedOut:
            for removal in removals:
                self.keep(removal.obj, _overdue(removal, self._job.timeout))

    def _report(self, removal: _Removal) -> None:
        if removal.veto:
            self.keep(removal.obj, removal.veto)
        elif self._job.dry_run:
            self.plan_deletion(removal.obj)
        else:
            reason = "" if removal.asked else "its deletion had already begun"
            self._job.report.deleted(removal.obj, reason)

    def _step(self, removal: _Removal) -> None:
        try:
            if self._refresh(removal) and not is_terminating(removal.obj):
                self._delete_if_allowed(removal)
            elif self._job.dry_run and not removal.veto:
                removal.gone = True
        except ApiError as error:
            removal.veto = doubt(error)

    def _refresh(self, removal: _Removal) -> bool:
        """Whether it is still there, as the object that was chosen."""
        chosen, live = removal.obj, self._client.read(removal.obj)
        if live is None:
            removal.gone = True
        elif uid(live) != uid(chosen):
            removal.veto = REPLACED
        elif not is_terminating(live) and _ownership(live) != _ownership(chosen):
            removal.veto = _CHANGED
        else:
            removal.obj = live
        return not (removal.gone or removal.veto)

    def _delete_if_allowed(self, removal: _Removal) -> None:
        is_namespace = removal.obj["kind"] == NAMESPACES.kind
        verdict = self._judge_namespace(removal) if is_namespace else self._judge_rgd(removal.obj)
        removal.leaving = verdict if isinstance(verdict, Leaving) else None
        if isinstance(verdict, Veto):
            removal.veto = verdict
        elif self._job.dry_run:
            removal.gone = True
        elif verdict is None:
            try:
                removal.asked = self._client.delete(removal.obj, unchanged=True)
            except ApiError as error:
                if error.status != 409:  # after a 409, the next step finds out what changed
                    raise

    def _judge_namespace(self, removal: _Removal) -> Veto | Leaving | None:
        name = name_of(removal.obj)
        if removal.leaving and (left := empty_gate.still_there(self._client, removal.leaving)):
            return left
        verdict = empty_gate.inspect(self._client, name, self.assumed_gone)
        if verdict and not (self._job.dry_run and isinstance(verdict, Leaving)):
            return verdict
        if veto := self.wanted().namespace_veto(removal.obj):
            return veto
        if self._job.dry_run:
            return None
        # Checking and deleting cannot be atomic, so what matters most is looked at last.
        claims = self._client.list(empty_gate.CLAIMS, name, metadata_only=True)
        return empty_gate.occupied(claims) if claims else None

    def _judge_rgd(self, rgd: Object) -> Veto | None:
        if stamped := tuple(n for n in self.namespaces() if stamp_of(n) == name_of(rgd)):
            return Veto("NAMESPACE_LEFT", "a Namespace of its own is left", stamped)
        return self.wanted().rgd_veto(rgd)


def doubt(error: ApiError) -> Veto:
    return Veto("REQUEST_FAILED", error.summary)


def stuck(obj: Object, seconds: float) -> Veto:
    conditions = dig(obj, "status", "conditions") or ()
    is_namespace = obj["kind"] == NAMESPACES.kind
    causes = [c["type"] for c in conditions if c.get("status") == "True"] if is_namespace else []
    held = ", ".join([*finalizers(obj), *causes])
    reason = f"still being deleted after {seconds:g} s" + (f", held by {held}" if held else "")
    return Veto("DELETION_STUCK", reason)


def _ownership(obj: Object) -> object:
    """All that a candidate was chosen by."""
    return stamp_of(obj), dig(obj, "metadata", "labels", keys.LIFECYCLE)


def _overdue(removal: _Removal, seconds: float) -> Veto:
    if is_terminating(removal.obj) or removal.asked:
        return stuck(removal.obj, seconds)
    if not removal.leaving:
        return _CHANGED
    left = removal.leaving.objects
    held = ", ".join(sorted({name for each in left for name in finalizers(each)}))
    reason = f"objects in it have not gone after {seconds:g} s" + (held and f", held by {held}")
    return Veto("DELETION_STUCK", reason, left)


def _describe(removals: list[_Removal]) -> str:
    first = removals[0]
    text = f"{identity(first.obj)} is terminating"
    if first.leaving:
        text = f"{identity(first.obj)} still holds {identity(first.leaving.objects[0])}"
    return text + (f", and {len(removals) - 1} more" if len(removals) > 1 else "")
