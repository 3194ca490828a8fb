"""All that can be known against a deploy before its first write."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from krender.core.diagnostics import Problems, RenderError
from krender.core.objects import Identity, Object, dig, identity, is_rgd
from krender.core.simpleschema import spec_schema
from krender.live.applying import (
    Kinds,
    differs,
    placed,
    refuse_undeclared,
    write_instance,
    write_plain,
)
from krender.live.bundle import Bundle
from krender.live.errors import ApiError, failure
from krender.live.guard import guard_problems
from krender.live.instances import is_terminating, name_of
from krender.live.job import Job
from krender.live.readiness import Unready, crd_schema
from krender.live.resources import NAMESPACES, Resource
from krender.live.rgd_plan import RgdPlan, plan_problems, plan_rgd
from krender.live.rgd_writes import would_change


@dataclass(frozen=True)
class Finding:
    subject: Identity  # with the namespace that it gets
    exists: bool = False
    changes: bool = True
    unready: Unready | None = None  # as it is now

    @property
    def outcome(self) -> str:
        return "updated" if self.exists else "created"


@dataclass
class Preflight:
    bundle: Bundle
    plans: dict[str, RgdPlan] = field(default_factory=dict)  # by the RGD's name
    findings: dict[Identity, Finding] = field(default_factory=dict)  # by identity in the file
    homes: set[str] = field(default_factory=set)  # instances' namespaces that the file lacks


def preflight(job: Job, bundle: Bundle, *, may_break: bool = True) -> Preflight:
    """Writes nothing. Raises RenderError with every problem that it finds."""
    return _Checker(job, bundle, may_break).run()


@contextmanager
def collecting(problems: Problems) -> Iterator[None]:
    """A server that does not answer would fail each later check as slowly, so that ends it."""
    try:
        yield
    except RenderError as error:
        problems.add(*error.diagnostics)
        if isinstance(error, ApiError) and (error.transient or error.status == 401):
            problems.raise_errors()


class _Checker:
    def __init__(self, job: Job, bundle: Bundle, may_break: bool) -> None:
        self._job, self._client, self._bundle = job, job.client, bundle
        self._may_break = may_break
        self._kinds, self._result = Kinds(job.client), Preflight(bundle)
        self._unhoused: list[Object] = []
        self._namespaces: dict[str, bool] = {}

    def run(self) -> Preflight:
        problems = Problems()
        problems.add(*guard_problems(self._client, self._bundle))
        for obj in sorted(self._bundle.objects, key=lambda obj: not is_rgd(obj)):
            with collecting(problems):
                finding = self._check_rgd(obj) if is_rgd(obj) else self._check_object(obj)
                self._result.findings[identity(obj)] = finding
        for obj in self._unhoused:
            with collecting(problems):
                self._require_namespace(obj)
        problems.raise_errors()
        return self._result

    def _check_rgd(self, rgd: Object) -> Finding:
        plan = plan_rgd(self._client, rgd, may_break=self._may_break)
        if refusals := list(plan_problems(plan)):
            raise RenderError(*refusals)
        self._result.plans[name_of(rgd)] = plan
        changes = would_change(self._job, plan) or plan.migrates
        return Finding(identity(plan.rgd), plan.live is not None, changes)

    def _check_object(self, obj: Object) -> Finding:
        if rgd := self._bundle.rgd_of(obj):
            return self._check_instance(obj, self._result.plans.get(name_of(rgd)))
        may_change = self._bundle.may_define_kind_of(obj)
        if may_change and not self._client.resource(obj["apiVersion"], obj["kind"]):
            return Finding(identity(obj))
        resource = self._client.resource_of(obj)
        obj = placed(self._client, obj, namespaced=resource.namespaced)
        if crd := self._kinds.kro_crd_of(resource):
            self._note_home(obj)
            refuse_undeclared(obj, crd_schema(crd, "spec"))
        elif not self._has_namespace(obj):
            self._unhoused.append(obj)
        return self._try(obj, resource, final=not (may_change and self._kinds.crd_of(resource)))

    def _check_instance(self, obj: Object, plan: RgdPlan | None) -> Finding:
        if plan is None:
            return Finding(identity(obj))  # its RGD is refused already
        _require_served_in_time(self._bundle, obj, plan)
        scope = dig(plan.rgd, "spec", "schema", "scope")
        obj = placed(self._client, obj, namespaced=scope != "Cluster")
        self._note_home(obj)
        refuse_undeclared(obj, spec_schema(plan.rgd))
        if not (plan.crd and (resource := self._client.resource(obj["apiVersion"], obj["kind"]))):
            return Finding(identity(obj))
        if plan.keeps_crd:
            refuse_undeclared(obj, crd_schema(plan.crd, "spec"))
        return self._try(obj, resource, final=plan.keeps_crd)

    def _try(self, obj: Object, resource: Resource, *, final: bool) -> Finding:
        """A dry run. Unless the kind's schema is `final`, only a lack of permission counts."""
        if (live := self._client.read(obj)) and is_terminating(live):
            return Finding(identity(obj))
        crd = self._kinds.kro_crd_of(resource)
        unready = self._kinds.unready(live) if live else None
        try:
            if crd:
                result = write_instance(self._client, obj, crd, dry_run=True)
            else:
                result = write_plain(self._client, obj, dry_run=True)
        except RenderError as error:
            if _is_certain(error, final):
                raise
            return Finding(identity(obj), live is not None, unready=unready)
        return Finding(identity(obj), live is not None, not live or differs(live, result), unready)

    def _note_home(self, instance: Object) -> None:
        if not self._has_namespace(instance):
            self._result.homes.add(instance["metadata"]["namespace"])

    def _has_namespace(self, obj: Object) -> bool:
        name = dig(obj, "metadata", "namespace")
        if name is None or name in self._bundle.namespaces:
            return True
        if name not in self._namespaces:
            live = self._client.get(NAMESPACES, name)
            self._namespaces[name] = live is not None and not is_terminating(live)
        return self._namespaces[name]

    def _require_namespace(self, obj: Object) -> None:
        name = obj["metadata"]["namespace"]
        if name not in self._result.homes and not self._bundle.follows_active_wave(obj):
            message = f"the namespace of {identity(obj)} is neither in the cluster nor in the file"
            raise failure("NAMESPACE_MISSING", message, fix="create it, or add it to the file")


def _is_certain(error: RenderError, final: bool) -> bool:
    """Admission may want an object that the deploy will have applied by then."""
    if isinstance(error, ApiError):
        return error.transient or error.codes[0] in ("API_FORBIDDEN", "API_UNAUTHORIZED")
    return final


def _require_served_in_time(bundle: Bundle, instance: Object, plan: RgdPlan) -> None:
    version = str(dig(plan.rgd, "spec", "schema", "apiVersion"))
    if not instance["apiVersion"].endswith(f"/{version}"):
        message = f"{identity(plan.rgd)} does not serve {instance['apiVersion']}"
        raise failure("KIND_NOT_SERVED", message, fix=f"give {identity(instance)} {version}")
    if not bundle.may_define_kind_of(instance):
        message = f"{identity(instance)} is in an earlier wave than its RGD"
        raise failure("KIND_NOT_SERVED", message, fix="give it the RGD's wave or a later one")
