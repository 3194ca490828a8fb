"""`teardown`: an instance, then its Namespaces, then its RGD. The CRD always stays."""

from __future__ import annotations

from collections.abc import Collection

from krender.core.diagnostics import Diagnostic
from krender.core.objects import Object, dig
from krender.core.record import hoisted_namespaces
from krender.live.cleanup import Cleanup, doubt
from krender.live.delete_instance import delete_instance
from krender.live.errors import ApiError
from krender.live.instances import name_of, uid
from krender.live.job import Job
from krender.live.kinds import Target, list_instances
from krender.live.wanted import Veto, list_records, stamp_of


class Teardown:
    """Reads its subjects as it is made, so that it never takes a later namesake for one of them."""

    def __init__(self, job: Job, target: Target) -> None:
        self._job, self._target, self._cleanup = job, target, Cleanup(job)
        self._stamp = target.kind.rgd_name
        self._instance = target.read(job.client)
        rgd = target.read_rgd(job.client)
        self._name_reused = rgd is not None and not target.kind.is_served_by(rgd)
        self._rgd = None if self._name_reused else rgd
        self._record = hoisted_namespaces(self._instance) if self._instance else None
        self._namespaces = self._cleanup.namespaces()
        self._recorded = [n for n in self._namespaces if name_of(n) in (self._record or ())]

    def run(self, keep: Collection[str], records: Collection[str]) -> None:
        if self._instance is None:
            self._job.report.note(f"{self._target.identity} is already gone")
        elif not delete_instance(self._job, self._cleanup, self._instance, self._rgd, keep):
            self._keep_all(Veto("INSTANCE_LEFT", "the instance is still there", (self._instance,)))
            return
        for app in records:
            self._remove_record(app)
        if self._name_reused:
            self._job.report.note(f"the RGD {self._stamp} now serves another kind, and is left")
            return
        try:
            found = list_instances(self._job.client, self._target.kind)
        except ApiError as error:
            self._keep_all(doubt(error))
            return
        others = sum(uid(each) not in self._cleanup.assumed_gone for each in found)
        self._cleanup.remove(self._unwanted_namespaces(is_last=not others))
        if self._rgd and others:
            self._job.report.note(f"the RGD {self._stamp} stays for its {others} other instance(s)")
        elif self._rgd:
            self._remove_rgd(self._rgd)

    def _keep_all(self, veto: Veto) -> None:
        for each in [*self._recorded, *filter(None, [self._rgd])]:
            self._cleanup.keep(each, veto)

    def _remove_record(self, app: str) -> None:
        records = list_records(self._job.client)
        named = [each for each in records if app in (dig(each, "data", "app"), name_of(each))]
        if not named:  # a warning only, since an earlier run may have removed it
            message = f"there is no record of `{app}`"
            fix = "a Namespace kept as WANTED_BY_GIT names the record to remove"
            warning = Diagnostic("RECORD_NOT_FOUND", message, fix, severity="warning")
            self._job.report.problems(warning)
        for record in named:
            if self._job.dry_run:
                self._cleanup.plan_deletion(record)
            elif self._job.client.delete(record):
                self._job.report.deleted(record)

    def _unwanted_namespaces(self, *, is_last: bool) -> list[Object]:
        candidates = list(self._recorded)
        if is_last or self._record is None:  # with no record, the stamp is all there is
            stamped = (each for each in self._namespaces if stamp_of(each) == self._stamp)
            candidates += [each for each in stamped if each not in self._recorded]
        wanted, unwanted = self._cleanup.wanted(), []
        for namespace in candidates:
            try:
                veto = self._foreign(namespace) or wanted.namespace_veto(namespace)
            except ApiError as error:
                veto = doubt(error)
            if veto is None:
                unwanted.append(namespace)
            elif is_last or not veto.is_use or namespace in self._recorded:
                self._cleanup.keep(namespace, veto)  # the rest are plainly the other instances'
        return unwanted

    def _foreign(self, namespace: Object) -> Veto | None:
        if (creator := stamp_of(namespace)) == self._stamp:
            return None
        if self._is_stand_in(namespace):
            return Veto("REPLACED", "it has no stamp, and was created after the instance")
        who = f"the RGD {creator} created it" if creator else "it has no stamp, so it was adopted"
        return Veto("NOT_OWNED", who)

    def _is_stand_in(self, namespace: Object) -> bool:
        """Someone may have made it in place of the one that this RGD created."""
        if self._instance is None or stamp_of(namespace):
            return False
        return _born(namespace) > _born(self._instance)

    def _remove_rgd(self, rgd: Object) -> None:
        kept = self._cleanup.kept
        if left := tuple(n for n in kept if stamp_of(n) == self._stamp or self._is_stand_in(n)):
            self._cleanup.keep(rgd, Veto("NAMESPACE_LEFT", "a Namespace of its own is left", left))
        else:
            self._cleanup.remove([rgd])


def _born(obj: Object) -> str:
    """In UTC, so the text sorts as the time does."""
    return str(obj["metadata"]["creationTimestamp"])
