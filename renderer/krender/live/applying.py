"""Applying one instance or plain object, so that the server drops none of it."""

from collections.abc import Iterable

from krender.core.diagnostics import Diagnostic, RenderError
from krender.core.objects import Object, dig, identity
from krender.core.simpleschema import Schema, with_defaults
from krender.live.client import Client
from krender.live.errors import ApiError, TimedOut, failure
from krender.live.instances import is_made_by_kro
from krender.live.job import Job, Pending
from krender.live.readiness import Unready, crd_schema, instance_unready, object_unready
from krender.live.resources import CRDS, Resource
from krender.live.spec_paths import missing_paths, undeclared_paths, without_list_keys

_SCHEMA_LAG_SECONDS = 15.0  # an API server goes on using a CRD's old schema for a moment
_SERVERS_OWN = ("managedFields", "resourceVersion", "generation")


class SpecPruned(RenderError):
    def __init__(self, instance: Object, paths: Iterable[str]) -> None:
        listed = ", ".join(dict.fromkeys(paths))
        message = f"the server would drop or refuse these fields of {identity(instance)}: {listed}"
        fix = (
            "make the instance fit its RGD's schema. If it does, kro has not noticed the change "
            "to that schema: also change something that it does notice, such as a description"
        )
        super().__init__(Diagnostic("KRO_INSTANCE_SPEC_PRUNED", message, fix, path=listed))


class Kinds:
    """The CRDs of the kinds in a file, each read once."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._crds: dict[Resource, Object | None] = {}

    def crd_of(self, resource: Resource) -> Object | None:
        if resource not in self._crds:
            custom = "." in resource.group
            self._crds[resource] = self._client.get(CRDS, str(resource)) if custom else None
        return self._crds[resource]

    def kro_crd_of(self, resource: Resource) -> Object | None:
        """None unless the resource's objects are instances of an RGD."""
        crd = self.crd_of(resource)
        return crd if crd and is_made_by_kro(crd) else None

    def unready(self, live: Object) -> Unready | None:
        crd = self.kro_crd_of(self._client.resource_of(live))
        return instance_unready(live, crd) if crd else object_unready(live)


def placed(client: Client, obj: Object, *, namespaced: bool) -> Object:
    """With the namespace that the server will give it."""
    metadata = {key: value for key, value in obj["metadata"].items() if key != "namespace"}
    if namespaced:
        metadata["namespace"] = dig(obj, "metadata", "namespace") or client.default_namespace
    return obj | {"metadata": metadata}


def differs(before: Object, after: Object) -> bool:
    return _substance(before) != _substance(after)


def refuse_undeclared(instance: Object, schema: Schema) -> None:
    if paths := list(undeclared_paths(instance.get("spec"), schema)):
        raise SpecPruned(instance, paths)


def write_instance(client: Client, instance: Object, crd: Object, *, dry_run: bool) -> Object:
    """Server-side, which refuses a field that any other write would drop in silence."""
    try:
        result = client.apply(instance, server_dry_run=dry_run)
    except ApiError as error:
        refused = [without_list_keys(path) for path in error.fields if path.startswith("spec")]
        undeclared = list(undeclared_paths(instance.get("spec"), crd_schema(crd, "spec")))
        if not (refused or (error.misfit and undeclared)):
            raise
        raise SpecPruned(instance, undeclared or refused) from None
    if dropped := list(missing_paths(instance.get("spec") or None, result.get("spec"))):
        raise SpecPruned(instance, dropped)  # by a webhook or a policy
    return result


def apply_instance(job: Job, instance: Object, crd: Object) -> Object:
    """Only once a dry run passes, which the server's old schema may prevent at first."""
    refusal: SpecPruned | None = None

    def look() -> Object | Pending:
        nonlocal refusal
        try:
            write_instance(job.client, instance, crd, dry_run=True)
            return write_instance(job.client, instance, crd, dry_run=False)
        except SpecPruned as error:
            refusal = error
            return Pending(f"it refuses {error.diagnostics[0].path}")

    what = f"the server to accept {identity(instance)}"
    try:
        return job.wait(what, look, min(job.timeout, _SCHEMA_LAG_SECONDS))
    except TimedOut as timed_out:
        raise refusal or timed_out from None


def write_plain(client: Client, obj: Object, *, dry_run: bool) -> Object:
    try:
        return client.apply(obj, server_dry_run=dry_run)
    except ApiError as error:
        if not (error.misfit or error.fields):
            raise
        paths = ", ".join(map(without_list_keys, error.fields)) or None
        message = f"the server refuses {identity(obj)} as invalid, or as changing a fixed field"
        fix = "correct it; `kubectl apply --server-side --dry-run=server` tells more, with values"
        raise failure("OBJECT_REFUSED", message, fix=fix, path=paths) from None


def leftover_warnings(instance: Object, result: Object, crd: Object) -> list[Diagnostic]:
    """Removing what another writer set could turn a child off, so it stays, and is named."""
    wanted = with_defaults(crd_schema(crd, "spec"), instance.get("spec")) or {}
    found = {key: value for key, value in (result.get("spec") or {}).items() if value != {}}
    if not (paths := ", ".join(missing_paths(found, wanted))):
        return []
    message = f"{identity(instance)} keeps fields that another writer set and the file lacks"
    fix = "add them to the instance in the file, or remove them with `kubectl edit`"
    return [Diagnostic("SPEC_FIELD_LEFT_OVER", message, fix, None, paths, "warning")]


def _substance(obj: Object) -> Object:
    metadata = {key: value for key, value in obj["metadata"].items() if key not in _SERVERS_OWN}
    return obj | {"metadata": metadata, "status": None}
