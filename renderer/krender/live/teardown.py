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


def teardown(job: Job, target: Target, keep: Collection[str], records: Collection[str]) -> None:
    cleanup = Cleanup(job)
    instance, rgd = target.read(job.client), target.read_rgd(job.client)
    name_reused = rgd is not None and not target.kind.is_served_by(rgd)
    rgd = None if name_reused else rgd
    recorded = set(hoisted_namespaces(instance) or ()) if instance else set()
    before = cleanup.namespaces()
    if instance is None:
        job.report.note(f"{target.identity} is already gone")
    elif not delete_instance(job, cleanup, instance, rgd, keep):
        left = Veto("INSTANCE_LEFT", "the instance is still there", (instance,))
        for each in [*(n for n in before if name_of(n) in recorded), *filter(None, [rgd])]:
            cleanup.keep(each, left)
        return
    _remove_records(job, cleanup, records)
    if name_reused:
        job.report.note(f"the RGD {target.kind.rgd_name} now serves another kind, and is left")
        return
    # With no record to go by, the stamp is all there is.
    by_stamp = instance is None or hoisted_namespaces(instance) is None
    _remove_remains(job, cleanup, target, rgd, before, recorded, by_stamp=by_stamp)


def _remove_remains(
    job: Job,
    cleanup: Cleanup,
    target: Target,
    rgd: Object | None,
    before: list[Object],
    recorded: set[str],
    *,
    by_stamp: bool,
) -> None:
    stamp = target.kind.rgd_name
    own = [each for each in before if name_of(each) in recorded]
    try:
        found = list_instances(job.client, target.kind)
    except ApiError as error:
        for each in [*own, *filter(None, [rgd])]:
            cleanup.keep(each, doubt(error))
        return
    others = [each for each in found if uid(each) not in cleanup.assumed_gone]
    if by_stamp or not others:
        own += [each for each in before if stamp_of(each) == stamp and each not in own]
    candidates = _unwanted(cleanup, own, stamp, recorded, shared=bool(others))
    cleanup.remove(candidates)
    if rgd and others:
        job.report.note(f"the RGD {stamp} stays for its {len(others)} other instance(s)")
    elif rgd and (left := tuple(each for each in cleanup.kept if stamp_of(each) == stamp)):
        cleanup.keep(rgd, Veto("NAMESPACE_LEFT", "a Namespace that it created is left", left))
    elif rgd:
        cleanup.remove([rgd])


def _unwanted(
    cleanup: Cleanup, namespaces: list[Object], stamp: str, recorded: set[str], *, shared: bool
) -> list[Object]:
    wanted, unwanted = cleanup.wanted(), []
    for namespace in namespaces:
        try:
            veto = _foreign(namespace, stamp) or wanted.namespace_veto(namespace)
        except ApiError as error:
            veto = doubt(error)
        if veto is None:
            unwanted.append(namespace)
        elif not (shared and veto.is_use and name_of(namespace) not in recorded):
            cleanup.keep(namespace, veto)  # but not those that plainly are the others' business
    return unwanted


def _foreign(namespace: Object, stamp: str) -> Veto | None:
    if (creator := stamp_of(namespace)) == stamp:
        return None
    who = f"the RGD {creator} created it" if creator else "it has no stamp, so it was adopted"
    return Veto("NOT_OWNED", who)


def _remove_records(job: Job, cleanup: Cleanup, apps: Collection[str]) -> None:
    records = list_records(job.client) if apps else []
    for app in apps:
        named = [each for each in records if app in (dig(each, "data", "app"), name_of(each))]
        if not named:  # a warning only, since an earlier run may have removed it
            fix = "a Namespace kept as WANTED_BY_GIT names the record to remove"
            message = f"there is no record of `{app}`"
            job.report.problems(Diagnostic("RECORD_NOT_FOUND", message, fix, severity="warning"))
        for record in named:
            if job.dry_run:
                cleanup.plan_deletion(record)
            elif job.client.delete(record):
                job.report.deleted(record)
