"""An RGD set against the cluster before it is applied.

The API server accepts a breaking RGD, and kro then keeps the old CRD but runs the new templates.
So whatever kro would refuse has to be found here first.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from krender.core import keys
from krender.core.crd_changes import IDENTITY_PATHS, Change, compare_with_crd
from krender.core.diagnostics import Diagnostic
from krender.core.objects import Object, annotations, dig, identity, labels, served_kind
from krender.core.plural import plural
from krender.core.simpleschema import Schema, spec_schema
from krender.live.client import Client
from krender.live.errors import failure
from krender.live.instances import RGD_LABEL, is_made_by_kro, is_ready, is_terminating, name_of
from krender.live.readiness import crd_schema
from krender.live.resources import CRDS, RGDS

MIGRATING = "krender.dev/migrating"  # annotation on an RGD, until `migrate` ends: its backup's name
TEMPORARY = (keys.ALLOW_BREAKING_CHANGES, MIGRATING)

_SCHEMA_DEFAULTS = {"group": "kro.run", "scope": "Namespaced"}


@dataclass(frozen=True)
class RgdPlan:
    rgd: Object  # the normal render, without the annotation
    may_break: bool  # the file has the annotation, and the command honours it
    live: Object | None
    crd: Object | None

    @cached_property
    def changes(self) -> list[Change]:
        return compare_with_crd(self.rgd, self.crd) if self.crd else []

    @property
    def same_spec(self) -> bool:
        return self.live is not None and full_spec(self.live) == full_spec(self.rgd)

    @property
    def settled(self) -> bool:
        """kro has accepted this very spec already."""
        return self.live is not None and self.same_spec and is_ready(self.live)

    @property
    def meets_v032(self) -> bool:
        if not self.crd or not has_bindings_map(spec_schema(self.rgd)):
            return False
        return bool(dig(_bindings(crd_schema(self.crd, "spec")), "properties"))

    @property
    def migrates(self) -> bool:
        return self.meets_v032 or MIGRATING in annotations(self.live or {})

    @property
    def breaking(self) -> list[Change]:
        """All but the change from v0.32's bindings to the map."""
        found = [] if self.settled else [c for c in self.changes if c.verdict == "breaking"]
        return [c for c in found if not (self.meets_v032 and c.is_bindings_migration)]

    @property
    def keeps_crd(self) -> bool:
        """Whether the live CRD is certain to be the one that instances meet afterwards."""
        unseen = (c.verdict == "unseen" and c.path.startswith("spec") for c in self.changes)
        return self.crd is not None and (self.settled or all(unseen))

    @property
    def unnoticed(self) -> list[Change]:
        """The changes that kro will leave out of the CRD."""
        return [c for c in self.changes if c.verdict == "unseen"] if self.keeps_crd else []

    @property
    def annotation_left(self) -> bool:
        return keys.ALLOW_BREAKING_CHANGES in annotations(self.live or {})


def plan_rgd(client: Client, declared: Object, *, may_break: bool = True) -> RgdPlan:
    if not client.resource(RGDS.api_version, RGDS.kind):
        raise failure("KIND_NOT_SERVED", "the cluster serves no RGDs", fix="install kro first")
    spec_schema(declared)  # refuses a SimpleSchema that kro would
    metadata = {key: value for key, value in declared["metadata"].items() if key != "namespace"}
    if "annotations" in metadata:
        metadata["annotations"] = {
            key: value for key, value in annotations(declared).items() if key not in TEMPORARY
        }
    annotated = annotations(declared).get(keys.ALLOW_BREAKING_CHANGES) == "true"
    live, crd = client.get(RGDS, name_of(declared)), read_crd(client, declared)
    return RgdPlan(declared | {"metadata": metadata}, annotated and may_break, live, crd)


def read_crd(client: Client, rgd: Object) -> Object | None:
    group, kind = served_kind(rgd)
    return client.get(CRDS, f"{dig(rgd, 'spec', 'schema', 'plural') or plural(kind)}.{group}")


def full_spec(rgd: Object) -> Object:
    """The spec as the server stores it."""
    schema = {key: value for key, value in rgd["spec"]["schema"].items() if value is not None}
    spec = {key: value for key, value in rgd["spec"].items() if value is not None}
    return spec | {"schema": _SCHEMA_DEFAULTS | schema}


def has_bindings_map(spec: Schema) -> bool:
    leaf = dig(_bindings(spec), "additionalProperties", "additionalProperties", "type")
    return bool(leaf == "string")


def plan_problems(plan: RgdPlan) -> Iterator[Diagnostic]:
    for obj in (plan.live, plan.crd):
        if obj and is_terminating(obj):
            fix = "wait until it is gone, then run the same command again"
            yield Diagnostic("DEFINITION_TERMINATING", f"{identity(obj)} is being deleted", fix)
            return
    if plan.crd and (foreign := _foreign_crd(plan.rgd, plan.crd)):
        yield foreign
    elif not plan.may_break or plan.meets_v032:
        yield from (_breaking(plan, change) for change in plan.breaking)
    else:
        yield from (_breaking(plan, c) for c in plan.breaking if c.path in IDENTITY_PATHS)


def stale_crd_warnings(rgd: Object, changes: list[Change]) -> Iterator[Diagnostic]:
    for change in changes:
        message = f"{identity(rgd)}: {change.what}, but kro does not notice, and keeps the old CRD"
        fix = "also change something that kro does notice, such as a field's description"
        yield Diagnostic("CRD_CHANGE_NOT_APPLIED", message, fix, None, change.path, "warning")


def _bindings(spec: Schema) -> Schema:
    return dig(spec, "properties", keys.ARTIFACT_BINDINGS_FIELD) or {}


def _foreign_crd(rgd: Object, crd: Object) -> Diagnostic | None:
    owner = labels(crd).get(RGD_LABEL) if is_made_by_kro(crd) else None
    if owner == name_of(rgd):
        return None
    whose = f"belongs to the RGD {owner}" if owner else "was not made by kro"
    fix = "give the composition another kind or group"
    if owner:
        fix = (
            f'write `@composition(name="{owner}", ...)`; or, if that RGD is gone for good, run '
            f"`kubectl label crd {name_of(crd)} {RGD_LABEL}={name_of(rgd)} --overwrite`"
        )
    message = f"kro would refuse {identity(rgd)}: the CRD {name_of(crd)} {whose}"
    return Diagnostic("CRD_NOT_OWNED", message, fix)


def _breaking(plan: RgdPlan, change: Change) -> Diagnostic:
    message = (
        f"{identity(plan.rgd)}: {change.what}, so kro would keep the live CRD, "
        "yet run the new templates"
    )
    return Diagnostic("CRD_BREAKING_CHANGE", message, _fix(plan, change), path=change.path)


def _fix(plan: RgdPlan, change: Change) -> str:
    if change.path in IDENTITY_PATHS:
        return "keep it as it is; changing it takes a new RGD, of another kind or group"
    if change.path == f"spec.{keys.ARTIFACT_BINDINGS_FIELD}":
        return "write `@composition(artifact_bindings=True, ...)`, which keeps the field"
    deliberate = f"`deploy` a render made with `--allow-breaking {served_kind(plan.rgd)[1]}`"
    if plan.meets_v032:
        return f"migrate without this change first; afterwards {deliberate}"
    return f"keep the field as it is; if the change is meant, {deliberate}"
