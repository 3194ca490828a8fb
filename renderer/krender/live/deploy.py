"""Apply a file wave by wave, as Argo CD would, with the checks that Argo CD cannot make."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from krender.core.objects import Object, group_kind, identity, is_crd, is_namespace, is_rgd
from krender.live.applying import (
    Kinds,
    apply_instance,
    differs,
    leftover_warnings,
    placed,
    write_plain,
)
from krender.live.backup import BackupStore
from krender.live.claim import claim_namespace, ensure_namespace
from krender.live.errors import TimedOut, failure
from krender.live.fence import reread
from krender.live.field_owners import own_spec_alone
from krender.live.instances import is_terminating, name_of
from krender.live.job import Job, Pending
from krender.live.preflight import Preflight
from krender.live.readiness import Unready
from krender.live.reconciles import await_reconciles
from krender.live.resources import Resource
from krender.live.rgd_plan import read_crd
from krender.live.roll_out import describe_plan, roll_out

_HOME = "instances live there, and no file declares it"
_ERROR_SECONDS = 30.0  # kro reports ERROR for a passing fault too
# Within a wave, these go first: admission or a starting pod may need them.
_FOUNDATIONS = (
    "PriorityClass",
    "StorageClass",
    "ResourceQuota",
    "LimitRange",
    "NetworkPolicy",
    "ServiceAccount",
    "Secret",
    "ConfigMap",
    "PersistentVolumeClaim",
    "ClusterRole",
    "Role",
    "ClusterRoleBinding",
    "RoleBinding",
    "Service",
)


class _Applied(NamedTuple):
    live: Object
    new_generation: bool


def print_plan(job: Job, checked: Preflight) -> None:
    bundle = checked.bundle
    for name in sorted(checked.homes):
        ensure_namespace(job, name, _HOME)
    for obj in (obj for wave in bundle.waves for obj in sorted(wave, key=_rank)):
        finding = checked.findings[identity(obj)]
        if is_namespace(obj) and (rgd := bundle.claimants.get(name_of(obj))):
            claim_namespace(job, obj, rgd)
        if is_rgd(obj) and finding.changes:
            describe_plan(job, checked.plans[name_of(obj)])
        elif finding.changes:
            job.report.changed(finding.subject, "applied", finding.outcome)


class Deployment:
    """With `as_before`, what has not changed is not written, nor awaited if it was not ready."""

    def __init__(
        self, job: Job, checked: Preflight, backups: BackupStore, *, as_before: bool = False
    ) -> None:
        self._job, self._client, self._checked = job, job.client, checked
        self._backups, self._as_before = backups, as_before
        self._kinds = Kinds(job.client)
        self._new_graphs: set[str] = set()

    def run(self, *, wait: bool = True) -> None:
        for name in sorted(self._checked.homes):
            ensure_namespace(self._job, name, _HOME)
        waves = self._checked.bundle.waves
        for wave in waves:
            applied = self._apply_wave(sorted(wave, key=_rank))
            if wait or wave is not waves[-1]:
                self._await_wave(applied)

    def _apply_wave(self, wave: Sequence[Object]) -> list[_Applied]:
        for namespace in filter(is_namespace, wave):
            self._claim(namespace)
        self._await_wave(self._apply_all([o for o in wave if is_namespace(o) or is_crd(o)]))
        self._roll_out([obj for obj in wave if is_rgd(obj)])
        return self._apply_all([o for o in wave if not (is_namespace(o) or is_crd(o) or is_rgd(o))])

    def _claim(self, namespace: Object) -> None:
        if rgd := self._checked.bundle.claimants.get(name_of(namespace)):
            claim_namespace(self._job, namespace, rgd)

    def _roll_out(self, rgds: Sequence[Object]) -> None:
        plans = [self._checked.plans[name_of(rgd)] for rgd in rgds]
        unchanged = {name_of(r) for r in rgds if not self._checked.findings[identity(r)].changes}
        roll_out(self._job, plans, self._backups, unchanged=unchanged)
        # A migration has seen its instances run the new graph already.
        self._new_graphs |= {name_of(p.rgd) for p in plans if not (p.settled or p.migrates)}
        self._kinds = Kinds(self._client)

    def _apply_all(self, objects: Sequence[Object]) -> list[_Applied]:
        awaited = []
        for obj in objects:
            finding = self._checked.findings[identity(obj)]
            applied = self._apply(obj, needless=self._as_before and not finding.changes)
            if not (self._as_before and finding.unready):
                awaited.append(applied)
        return awaited

    def _apply(self, declared: Object, *, needless: bool) -> _Applied:
        resource = self._await_kind(declared)
        obj = placed(self._client, declared, namespaced=resource.namespaced)
        before = self._await_deletion(obj)
        if before and needless:
            return _Applied(before, False)
        if crd := self._kinds.kro_crd_of(resource):
            after = apply_instance(self._job, obj, crd)
            self._job.report.problems(*leftover_warnings(obj, after, crd))
            own_spec_alone(self._job, after)
        else:
            after = write_plain(self._client, obj, dry_run=False)
        if not before or differs(before, after):
            self._job.report.changed(after, "applied", "updated" if before else "created")
        return _Applied(after, not before or before.get("spec") != after.get("spec"))

    def _await_kind(self, obj: Object) -> Resource:
        def look() -> Resource | Pending:
            return self._client.resource(obj["apiVersion"], obj["kind"]) or Pending()

        return self._job.wait(f"the cluster to serve {obj['kind']} in {obj['apiVersion']}", look)

    def _await_deletion(self, obj: Object) -> Object | None:
        """The live object. What is written to one that is being deleted goes with it."""

        def look() -> Object | Pending | None:
            live = self._client.read(obj)
            return Pending() if live and is_terminating(live) else live

        return self._job.wait(f"the deletion of the earlier {identity(obj)} to end", look)

    def _await_wave(self, applied: Sequence[_Applied]) -> None:
        stale = [each.live for each in applied if not each.new_generation]
        for name in sorted(self._new_graphs):
            rgd = self._checked.plans[name].rgd
            instances = [obj for obj in stale if self._is_instance_of(obj, name)]
            if instances and (crd := read_crd(self._client, rgd)):
                await_reconciles(self._job, crd, instances)
        for each in applied:
            self._await_ready(each.live)

    def _is_instance_of(self, obj: Object, rgd_name: str) -> bool:
        rgd = self._checked.bundle.rgd_of(obj)
        return rgd is not None and name_of(rgd) == rgd_name

    def _await_ready(self, obj: Object) -> None:
        is_instance = self._kinds.kro_crd_of(self._client.resource_of(obj)) is not None
        if not is_instance and "status" not in obj and not self._kinds.unready(obj):
            return
        state: Unready | None = None
        sound_at = time.monotonic()

        def look() -> Pending | None:
            nonlocal state, sound_at
            if not (state := self._kinds.unready(reread(self._client, obj))):
                return None
            if not state.failed:
                sound_at = time.monotonic()
            elif not is_instance or time.monotonic() - sound_at > _ERROR_SECONDS:
                return None
            return Pending(state.why)

        try:
            self._job.wait(f"{identity(obj)} to be ready", look)
        except TimedOut:
            if not (state and state.failed):
                raise
        if state:
            fix = "`kubectl describe` tells more; correct it and deploy again"
            raise failure("NOT_READY", f"{identity(obj)} has failed: {state.why}", fix=fix)


def _rank(obj: Object) -> int:
    """Objects of one rank keep the order of the file."""
    for rank, matches in enumerate((is_namespace, is_crd, is_rgd), -3):
        if matches(obj):
            return rank
    group, kind = group_kind(obj)
    built_in = "." not in group or group.endswith(".k8s.io")
    return _FOUNDATIONS.index(kind) if built_in and kind in _FOUNDATIONS else len(_FOUNDATIONS)
