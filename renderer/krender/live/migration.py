"""The parts of the v0.32 runbook around the RGD's write: the backup before, the proof after."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from krender.core.diagnostics import Diagnostic, RenderError
from krender.core.objects import Object, annotations, dig, identity, labels, served_kind
from krender.core.yamlio import dump_all
from krender.live.backup import BackupStore
from krender.live.errors import ApiError, TimedOut
from krender.live.instances import (
    INSTANCE_ID_LABEL,
    INSTANCE_KIND_LABEL,
    NODE_ID_LABEL,
    is_terminating,
    name_of,
    uid,
)
from krender.live.job import Job, Pending
from krender.live.readiness import Unready, crd_schema, instance_unready, object_unready
from krender.live.reconciles import await_reconciles
from krender.live.resources import crd_resource
from krender.live.rgd_plan import MIGRATING, RgdPlan, has_bindings_map, read_crd

OBJECTS_FILE = "objects.yaml"
HEALTH_FILE = "health.json"

_NO_STATUS = ("Secret", "ConfigMap")  # so their contents need never be read
_RESTORABLE = ("name", "namespace", "labels", "annotations")


@dataclass(frozen=True)
class Health:
    """Of an instance, or of one of its children."""

    subject: str
    uid: str
    unready: str  # empty if it is ready
    instance: str  # its own or its parent's `uid@generation`
    node: str = ""  # a child's id in the graph
    kind: str = ""


class Regressed(RenderError):
    def __init__(self, rgd: Object, what: str, backup: str) -> None:
        message = f"{identity(rgd)} is migrated, but {what}"
        fix = f"correct the composition and deploy it; the earlier objects are in {backup}"
        super().__init__(Diagnostic("MIGRATION_REGRESSED", message, fix))


class Migration:
    def __init__(self, job: Job, plan: RgdPlan, backups: BackupStore) -> None:
        self._job, self._client, self._plan, self._backups = job, job.client, plan, backups
        self._before: list[Health] = []
        self._name = annotations(plan.live or {}).get(MIGRATING, "")
        self._unreadable: set[str] = set()

    def back_up(self) -> str:
        """The backup's name. A resumed run takes it from the RGD, and writes no other."""
        crd = self._plan.crd
        if self._name and (saved := self._saved_health()) is not None:
            self._before = saved
        elif crd:
            instances = self._instances(crd)
            self._before = self._health(crd, instances)
            if not self._name:
                self._save(crd, instances)
        return self._name

    def confirm(self) -> None:
        crd = self._job.wait("the CRD to declare the bindings as a map", self._migrated_crd)
        await_reconciles(self._job, crd, self._instances(crd))

        def look() -> Pending | None:
            worse = next(self._regressions(self._health(crd, self._instances(crd))), None)
            return Pending(worse) if worse else None

        try:
            self._job.wait("instances and children to be as ready as before", look)
        except TimedOut:
            if worse := look():
                place = self._backups.place_of(self._name)
                raise Regressed(self._plan.rgd, worse.state, place) from None

    def _migrated_crd(self) -> Object | Pending:
        crd = read_crd(self._client, self._plan.rgd)
        return crd if crd and has_bindings_map(crd_schema(crd, "spec")) else Pending()

    def _save(self, crd: Object, instances: list[Object]) -> None:
        objects = [*filter(None, [self._plan.live]), *instances]
        # The same state gives the same name, so a retry finds the backup that it made.
        versions = sorted(map(_version, [crd, *objects]))
        digest = hashlib.sha256(" ".join(versions).encode()).hexdigest()[:12]
        self._name = f"{name_of(self._plan.rgd)}-v032-{digest}"
        files = {
            OBJECTS_FILE: dump_all(map(_restorable, objects)),
            HEALTH_FILE: json.dumps([asdict(each) for each in self._before]),
        }
        place = self._backups.place_of(self._name)
        if self._backups.save(self._name, files):
            self._job.report.changed(self._plan.rgd, "backed up", f"with its instances, to {place}")
        else:
            self._job.report.note(f"{identity(self._plan.rgd)} is backed up already, in {place}")

    def _saved_health(self) -> list[Health] | None:
        try:
            entries = json.loads(self._backups.load(self._name, HEALTH_FILE) or "")
            return [Health(**entry) for entry in entries]
        except (ValueError, TypeError):
            message = (
                f"the backup of this migration is not in {self._backups.place_of(self._name)}, "
                "so readiness is compared with how it is now"
            )
            self._warn("BACKUP_NOT_FOUND", message, "pass the --backup-dir of the first run")
            return None

    def _instances(self, crd: Object) -> list[Object]:
        return [obj for obj in self._client.list(crd_resource(crd)) if not is_terminating(obj)]

    def _health(self, crd: Object, instances: list[Object]) -> list[Health]:
        versions = {uid(instance): _version(instance) for instance in instances}
        found = [_health(obj, instance_unready(obj, crd), _version(obj)) for obj in instances]
        for child in self._children() if instances else ():
            if owner := versions.get(labels(child).get(INSTANCE_ID_LABEL, "")):
                node = labels(child).get(NODE_ID_LABEL, "")
                found.append(_health(child, object_unready(child), owner, node))
        return found

    def _children(self) -> Iterator[Object]:
        selector = f"{INSTANCE_KIND_LABEL}={served_kind(self._plan.rgd)[1]}"
        templates = _templates(self._plan.rgd).values()
        for api_version, kind in sorted({(t["apiVersion"], t["kind"]) for t in templates}):
            resource = self._client.resource(api_version, kind)
            if not resource or kind in self._unreadable:
                continue
            bare = not resource.group and kind in _NO_STATUS
            try:
                yield from self._client.list(resource, labels=selector, metadata_only=bare)
            except ApiError as error:
                if error.status != 403:
                    raise
                self._unreadable.add(kind)
                message = f"children of the kind {kind} are not compared: {error.summary}"
                self._warn("CHILDREN_NOT_CHECKED", message, f"grant `list` on {resource}")

    def _regressions(self, now: list[Health]) -> Iterator[str]:
        """An instance that was edited or deleted since has no "before" to be held to."""
        current = {each.subject: each for each in now}
        filled = {(each.instance, each.node) for each in now}
        kinds = {node: t["kind"] for node, t in _templates(self._plan.rgd).items()}
        for old in self._before:
            if (old.instance, "") not in filled or old.kind in self._unreadable:
                continue
            if (new := current.get(old.subject)) is None:
                if kinds.get(old.node) == old.kind and (old.instance, old.node) not in filled:
                    yield f"{old.subject} is gone"
            elif new.unready and not old.unready:
                yield f"{old.subject} was ready and no longer is: {new.unready}"

    def _warn(self, code: str, message: str, fix: str) -> None:
        self._job.report.problems(Diagnostic(code, message, fix, severity="warning"))


def _health(obj: Object, unready: Unready | None, instance: str, node: str = "") -> Health:
    why = unready.why if unready else ""
    return Health(str(identity(obj)), uid(obj), why, instance, node, obj["kind"])


def _version(obj: Object) -> str:
    return f"{uid(obj)}@{obj['metadata']['generation']}"


def _templates(rgd: Object) -> dict[str, Object]:
    return {
        str(resource.get("id")): resource["template"]
        for resource in dig(rgd, "spec", "resources") or ()
        if all(isinstance(dig(resource, "template", key), str) for key in ("apiVersion", "kind"))
    }


def _restorable(obj: Object) -> Object:
    """Without what the server sets, so that `kubectl apply` takes it."""
    metadata = {key: obj["metadata"][key] for key in _RESTORABLE if key in obj["metadata"]}
    head = {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": metadata}
    return head | ({"spec": obj["spec"]} if "spec" in obj else {})
