"""Take Namespaces out of a running graph, and keep them with everything in them.

Each step can be read back from the cluster, so a run that was cut off goes on where it stopped:

1. Fence each Namespace, with proof. From here on kro neither relabels nor prunes it.
2. Mark it, and drop the label by which the admission policy would refuse the new RGD.
3. Record the Namespaces on their instances, and apply the new RGD.
4. See every instance run the new graph, so that none can take its Namespace back.
5. Remove all that is kro's, the fence included, and last of all the mark.
"""

import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from krender.core import keys
from krender.core.diagnostics import Diagnostic, Problems, RenderError
from krender.core.objects import Object, annotations, identity, labels
from krender.core.record import hoisted_namespaces
from krender.live.backup import BackupStore
from krender.live.bundle import Bundle
from krender.live.fence import FENCE_PREFIX, PROOF, fence, fence_holds, strip
from krender.live.guard import ADOPTING, Conflict, conflicts, holder_of
from krender.live.instances import (
    APPLYSET_ID_LABEL,
    CHILD_MANAGER,
    INSTANCE_ID_LABEL,
    INSTANCE_KIND_LABEL,
    RECONCILE,
    is_suspended,
    is_terminating,
    name_of,
    uid,
)
from krender.live.job import Job
from krender.live.preflight import collecting
from krender.live.readiness import instance_unready
from krender.live.reconciles import await_reconciles
from krender.live.resources import NAMESPACES, crd_resource
from krender.live.rgd_plan import RgdPlan, plan_problems, plan_rgd
from krender.live.rgd_writes import would_change
from krender.live.roll_out import describe_plan, roll_out


class _Held(NamedTuple):
    namespace: Object
    instance: Object | None  # None if it is gone


def adopt_namespaces(job: Job, bundle: Bundle, backups: BackupStore) -> None:
    problems, adoptions = Problems(), []
    found = list(conflicts(bundle, job.client.list(NAMESPACES, metadata_only=True)))
    problems.add(*(_foreign(c) for c in found if not c.rgd and not is_terminating(c.namespace)))
    for rgd in bundle.rgds:
        if any(conflict.rgd is rgd for conflict in found):
            with collecting(problems):
                adoptions.append(_Adoption(job, bundle, plan_rgd(job.client, rgd), backups))
                adoptions[-1].check()
    problems.raise_errors()
    if not adoptions:
        job.report.note("kro holds no Namespace that this file would make it delete")
    for adoption in adoptions:
        if job.dry_run:
            adoption.describe()
        else:
            adoption.run()


@dataclass(frozen=True)
class _Adoption:
    job: Job
    bundle: Bundle
    plan: RgdPlan
    backups: BackupStore

    def check(self) -> None:
        """A fence puts instances in ERROR, so first rule out what would leave them there."""
        refusals = [*plan_problems(self.plan)]
        refusals += [refusal for held in self._survey() for refusal in _obstacles(held)]
        if refusals:
            raise RenderError(*refusals)
        would_change(self.job, self.plan)

    def describe(self) -> None:
        held = self._survey()
        for each in held:
            if not self._is_sealed(each.namespace):
                self.job.report.changed(each.namespace, "fenced", _against(each))
        for instance, record in self._missing_records(held):
            self.job.report.changed(instance, "recorded", record)
        describe_plan(self.job, self.plan)
        for each in held:
            self.job.report.changed(each.namespace, "adopted", "with everything in it")

    def run(self) -> None:
        try:
            held = self._seal_all()
            roll_out(self.job, [self.plan], self.backups)
            if self.plan.crd:
                await_reconciles(self.job, self.plan.crd, self._instances())
        except RenderError:
            self.job.report.note("each fence stays, and keeps kro off; run `adopt` again to go on")
            raise
        for each in held:
            self._set_free(each.namespace)
        self._warn_of_failures()

    def _warn_of_failures(self) -> None:
        crd = self.plan.crd or {}
        for instance in self.job.client.list(crd_resource(crd)) if crd else ():
            if (unready := instance_unready(instance, crd)) and unready.failed:
                message = f"{identity(instance)} fails under the new graph: {unready.why}"
                fix = "its Namespaces are safe; correct the composition and deploy it"
                self.job.report.problems(Diagnostic("NOT_READY", message, fix, severity="warning"))

    def _seal_all(self) -> list[_Held]:
        """Ends on a fresh look that finds nothing to do, in case an instance was just added."""
        while True:
            held = self._survey()
            if unsealed := [each for each in held if not self._is_sealed(each.namespace)]:
                for group in _by_instance(unsealed).values():
                    self._seal(group)
            elif records := list(self._missing_records(held)):
                for instance, record in records:
                    change = {"annotations": {keys.HOISTED_NAMESPACES: record}}
                    self.job.client.patch(instance, {"metadata": change})
                    self.job.report.changed(instance, "recorded", record)
            else:
                return held

    def _seal(self, group: list[_Held]) -> None:
        """The Namespaces of one instance, since one proof serves them all."""
        instance = group[0].instance
        change: Object = {
            "labels": {INSTANCE_KIND_LABEL: None},
            "annotations": {ADOPTING: name_of(self.plan.rgd)},
        }
        if instance and self.plan.live:
            fence(self.job, instance, [each.namespace for each in group])
        else:  # nothing reconciles it, so there is no proof to be had, and none is needed
            value = FENCE_PREFIX + secrets.token_hex(8)
            change["labels"][keys.APPLYSET_PART_OF] = change["annotations"][PROOF] = value
        for each in group:
            self.job.client.patch(each.namespace, {"metadata": change})
            self.job.report.changed(each.namespace, "fenced", _against(each))

    def _is_sealed(self, namespace: Object) -> bool:
        marked = annotations(namespace).get(ADOPTING) == name_of(self.plan.rgd)
        return marked and fence_holds(namespace) and INSTANCE_KIND_LABEL not in labels(namespace)

    def _missing_records(self, held: list[_Held]) -> Iterator[tuple[Object, str]]:
        """Teardown keeps every Namespace while any instance of the kind lacks its record."""
        groups = _by_instance(held)
        for instance in self._instances():
            recorded = hoisted_namespaces(instance)
            own = {name_of(each.namespace) for each in groups.get(uid(instance), ())}
            if recorded is None or not own.issubset(recorded):
                yield instance, json.dumps(sorted({*own, *(recorded or ())}), separators=(",", ":"))

    def _set_free(self, namespace: Object) -> None:
        client, name = self.job.client, name_of(namespace)
        pinned = {"name": name, "uid": uid(namespace)}
        if declared := self.bundle.namespaces.get(name):
            client.apply(declared | {"metadata": declared["metadata"] | pinned})
            # Applying nothing in kro's name drops what only the old template asked for.
            bare = {"apiVersion": "v1", "kind": "Namespace", "metadata": pinned}
            client.apply(bare, manager=CHILD_MANAGER)
        strip(client, namespace)
        client.patch(namespace, {"metadata": {"annotations": {ADOPTING: None}}})
        self.job.report.changed(namespace, "adopted", "with everything in it")

    def _survey(self) -> list[_Held]:
        """Namespaces before instances, so that the instance of each one is seen."""
        namespaces = self.job.client.list(NAMESPACES, metadata_only=True)
        holders = {key: each for each in self._instances() for key in _keys_of(each)}
        return [
            _Held(conflict.namespace, _holder(conflict.namespace, holders))
            for conflict in conflicts(self.bundle, namespaces)
            if conflict.rgd and name_of(conflict.rgd) == name_of(self.plan.rgd)
        ]

    def _instances(self) -> list[Object]:
        crd = self.plan.crd
        return self.job.client.list(crd_resource(crd), metadata_only=True) if crd else []


def _keys_of(instance: Object) -> Iterator[str]:
    """Each way in which a child's labels can name it."""
    _, _, namespace, name = identity(instance)
    return filter(
        None, (labels(instance).get(APPLYSET_ID_LABEL), uid(instance), f"{namespace}/{name}")
    )


def _holder(namespace: Object, holders: dict[str, Object]) -> Object | None:
    """kro prunes by ApplySet, and an instance made anew under one name has the same set."""
    found = labels(namespace)
    place = "/".join(found.get(f"kro.run/instance-{part}", "") for part in ("namespace", "name"))
    named = (found.get(keys.APPLYSET_PART_OF), found.get(INSTANCE_ID_LABEL), place)
    return next((holders[key] for key in named if key and key in holders), None)


def _by_instance(held: list[_Held]) -> dict[str, list[_Held]]:
    groups: dict[str, list[_Held]] = {}
    for each in held:
        groups.setdefault(uid(each.instance) if each.instance else "", []).append(each)
    return groups


def _against(held: _Held) -> str:
    return f"against {identity(held.instance)}" if held.instance else "its instance is gone"


def _obstacles(held: _Held) -> Iterator[Diagnostic]:
    namespace, instance = held
    for obj in filter(None, (namespace, instance)):
        if is_terminating(obj):
            message = f"{identity(obj)} is being deleted, and no fence holds against that"
            yield Diagnostic("ADOPTION_IMPOSSIBLE", message, "let that end, then try again")
    if instance and is_suspended(instance) and not fence_holds(namespace):
        message = f"{identity(instance)} is suspended, so a fence cannot be proved"
        yield Diagnostic("INSTANCE_SUSPENDED", message, f"remove its annotation {RECONCILE}")


def _foreign(conflict: Conflict) -> Diagnostic:
    message = (
        f"{identity(conflict.namespace)} is a child of {holder_of(conflict.namespace)}, "
        "and no RGD in this file lets go of it"
    )
    fix = "put that instance's RGD in the file, without the Namespace; or use another name"
    return Diagnostic("ADOPTION_IMPOSSIBLE", message, fix)
