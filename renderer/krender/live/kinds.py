"""The kinds that kro has generated, and the instance that a command line names."""

from __future__ import annotations

from dataclasses import dataclass

from krender.core.diagnostics import suggest
from krender.core.objects import Identity, Object, dig, labels, served_kind
from krender.live.client import Client
from krender.live.errors import ApiError, failure
from krender.live.instances import RGD_LABEL
from krender.live.resources import CRDS, RGDS, Resource, crd_resource


@dataclass(frozen=True)
class InstanceKind:
    resource: Resource
    rgd_name: str  # from the CRD, which outlives the RGD
    spellings: frozenset[str]

    def is_served_by(self, rgd: Object) -> bool:
        return served_kind(rgd) == (self.resource.group, self.resource.kind)


@dataclass(frozen=True)
class Target:
    kind: InstanceKind
    namespace: str
    name: str

    @property
    def identity(self) -> Identity:
        resource = self.kind.resource
        return Identity(resource.group, resource.kind, self.namespace, self.name)

    def read(self, client: Client) -> Object | None:
        return next(iter(client.list(self.kind.resource, self.namespace, name=self.name)), None)

    def read_rgd(self, client: Client) -> Object | None:
        return client.get(RGDS, self.kind.rgd_name)


def instance_kinds(client: Client) -> list[InstanceKind]:
    crds = client.list(CRDS, labels=RGD_LABEL)
    return [_instance_kind(crd) for crd in crds if dig(crd, "status", "acceptedNames", "plural")]


def list_instances(client: Client, kind: InstanceKind) -> list[Object]:
    """Metadata only, from every Namespace."""
    try:
        return client.list(kind.resource, metadata_only=True)
    except ApiError as error:
        if error.status == 404 and not client.list(CRDS, name=str(kind.resource)):
            return []
        raise


def find_kind(client: Client, written: str) -> InstanceKind:
    """As kubectl takes it: the kind, the plural or a short name, with or without the group."""
    word, _, group = written.lower().partition(".")
    kinds = instance_kinds(client)
    found = [k for k in kinds if word in k.spellings and group in ("", k.resource.group)]
    if len(found) > 1:
        fix = f"write one of: {', '.join(sorted(map(_qualified, found)))}"
        raise failure("KIND_AMBIGUOUS", f"several groups have a kind `{written}`", fix=fix)
    if not found:
        known = [_qualified(kind) if group else kind.resource.kind for kind in kinds]
        fix = suggest(written, known) if known else "check --context: this cluster has none"
        raise failure("KIND_NOT_GENERATED", f"no RGD has generated a kind `{written}`", fix=fix)
    return found[0]


def _instance_kind(crd: Object) -> InstanceKind:
    names = crd["spec"]["names"]
    spellings = [names["kind"].lower(), names["plural"], *(names.get("shortNames") or ())]
    return InstanceKind(crd_resource(crd), labels(crd)[RGD_LABEL], frozenset(spellings))


def _qualified(kind: InstanceKind) -> str:
    return f"{kind.resource.kind}.{kind.resource.group}"
