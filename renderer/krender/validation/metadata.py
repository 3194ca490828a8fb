"""Keys that kro or the job keeps for itself, fields that a pod can read, kinds with no schema."""

from __future__ import annotations

from krender.core import keys
from krender.core.diagnostics import Diagnostic, Location
from krender.core.options import KroVersion

# The fields of a pod that the downward API gives.
_ANYWHERE = ("metadata.name", "metadata.namespace", "metadata.uid")
IN_A_VOLUME = (*_ANYWHERE, "metadata.labels", "metadata.annotations")
IN_A_VARIABLE = (
    *_ANYWHERE,
    *("spec.nodeName", "spec.serviceAccountName"),
    *("status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"),
)


def reserved_because(field: str, key: str, kro_version: KroVersion) -> str | None:
    """Why a template cannot have this key among its `labels` or `annotations`."""
    if key == keys.CREATED_BY_RGD:
        return "only the job that creates a Namespace may stamp it, since it may then be deleted"
    if key == keys.ALLOW_BREAKING_CHANGES:
        return "it turns off kro's guard; `--migrate-v032` and `--allow-breaking` add it for once"
    if field == "labels" and (key.startswith(keys.KRO_PREFIX) or key == keys.APPLYSET_PART_OF):
        return "kro sets these labels itself"
    own = key.startswith((keys.KRO_PREFIX, "internal.kro.run/")) and key != keys.DELETION_POLICY
    return "kro refuses its own prefix from 0.9.4" if own and kro_version >= (0, 9, 4) else None


def no_schema(api_version: str, kind: str, where: Location | None, path: str | None) -> Diagnostic:
    message = f"there is no schema for {kind} ({api_version}), so its fields are not checked"
    fix = "list its CRD under `crds` in krender.toml"
    return Diagnostic("NO_SCHEMA", message, fix, where, path, "warning")
