"""YAML that was there before krender may be meant for a later Kubernetes, or a later CRD."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from krender.core import keys
from krender.core.diagnostics import Diagnostic
from krender.core.objects import Object, dig, split_api_version
from krender.core.yaml_lines import steps_of
from krender.schemas import builtin

_PAST_VERSION = r"v1|v[12](alpha|beta)[0-9]"


def is_certain(fault: Diagnostic, obj: Object) -> bool:
    """Whether every cluster would refuse it. A later one may know a new field, value or kind."""
    group, version = split_api_version(obj["apiVersion"])
    path = fault.path or ""
    if fault.code == "INVALID_KIND":
        kinds = {each.partition(" ")[2] for each in builtin.served()} | {"PodSecurityPolicy"}
        is_own = "." not in group or group.endswith(".k8s.io")
        return is_own and obj["kind"] in kinds and bool(re.fullmatch(_PAST_VERSION, version))
    if "Validate=false" in str(dig(obj, "metadata", "annotations", keys.SYNC_OPTIONS)):
        return False
    if "sops" in obj or path.startswith(f"{obj['kind']}.status"):  # never applied as it is written
        return False
    if fault.code == "INVALID_VALUE":
        return "base64" in fault.message or ".accessModes[" in path or _is_miscased(fault, obj)
    if fault.code == "MISSING_FIELD":
        return f"{obj['apiVersion']} {obj['kind']}" in builtin.served()
    return fault.code == "TYPE_MISMATCH"


def _is_miscased(fault: Diagnostic, obj: Object) -> bool:
    """No later release will take `never` beside `Never`."""
    value: Any = obj
    with suppress(LookupError, TypeError):
        for step in (steps_of(fault.path or "") or [])[1:]:
            value = value[step]
    return isinstance(value, str) and fault.fix.lower() == f"did you mean `{value.lower()}`?"
