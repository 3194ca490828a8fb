"""What managed mode adds to a render: the record, and the hook that claims Namespaces."""

from __future__ import annotations

from collections.abc import Sequence

from krender.core import keys
from krender.core.diagnostics import Diagnostic, RenderError
from krender.core.objects import Object, identity, is_namespace, is_rgd, labels
from krender.core.options import Settings
from krender.core.record import (
    CLAIMS_KEY,
    RECORDS_NAMESPACE,
    Record,
    app_slug,
    claim_stubs,
    hoisted_namespaces,
)
from krender.core.yamlio import dump_all

CLAIM_ACCOUNT = "krender-claim"

_RECORD_WAVE, _CLAIM_WAVE = "-40", "-30"  # Namespaces follow at -20
_CONFIG_MAP_BYTES = 1024 * 1024
_MOUNT = "/etc/krender"


def managed_objects(objects: Sequence[Object], settings: Settings) -> list[Object]:
    """The objects to put ahead of `objects`, which are the rest of the render."""
    app = (settings.app or "").strip()
    stubs = claim_stubs(objects)
    if problems := _problems(app, stubs, settings):
        raise RenderError(*problems)
    record = _record(app, objects, stubs)
    image = settings.job_image or _default_image()
    return [record, _claim_hook(app, record, image)] if stubs else [record]


def _default_image() -> str:
    from importlib.metadata import version  # slow to import

    return f"krender-job:{version('krender')}"


def _problems(app: str, stubs: list[Object], settings: Settings) -> list[Diagnostic]:
    found = []
    if not app:
        message = "managed mode names its record after the Application, and none was given"
        fix = "pass --app ID, unique in the cluster; under Argo CD the plugin does that"
        found.append(Diagnostic("MANAGED_NEEDS_APP", message, fix))
    hoisted = {stub["metadata"]["name"] for stub in stubs if is_namespace(stub)}
    if settings.destination_namespace in hoisted:
        message = (
            f"the Namespace `{settings.destination_namespace}` is also the Application's "
            "destination, which Argo CD creates before the claim; it would never be cleaned up"
        )
        fix = f"set the Application's destination.namespace to `{RECORDS_NAMESPACE}`"
        found.append(Diagnostic("MANAGED_NAMESPACE_IS_DESTINATION", message, fix))
    return found


def _record(app: str, objects: Sequence[Object], stubs: list[Object]) -> Object:
    """It lists what the render needs, even where another Application renders that."""
    namespaces, rgds = set(), set()
    for obj in objects:
        _, _, namespace, name = identity(obj)
        namespaces |= {name if is_namespace(obj) else namespace, *(hoisted_namespaces(obj) or ())}
        rgds.add(name if is_rgd(obj) else labels(obj).get(keys.RGD_NAME, ""))
    record = Record(app, frozenset(namespaces - {""}), frozenset(rgds - {""})).to_config_map()
    # A client-side apply would copy it into an annotation, which holds only 256 KiB.
    options = "PruneLast=true,ServerSideApply=true"
    record["metadata"]["annotations"] = {keys.SYNC_WAVE: _RECORD_WAVE, keys.SYNC_OPTIONS: options}
    record["data"][CLAIMS_KEY] = dump_all(stubs)
    if (size := sum(len(text.encode()) for text in record["data"].values())) > _CONFIG_MAP_BYTES:
        message = f"the record would take {size} bytes, and a ConfigMap holds 1 MiB"
        raise RenderError(Diagnostic("RECORD_TOO_LARGE", message, "split the Application"))
    return record


def _claim_hook(app: str, record: Object, image: str) -> Object:
    metadata = {
        "name": f"claim-{app_slug(app)}",
        "namespace": RECORDS_NAMESPACE,
        "annotations": {
            "argocd.argoproj.io/hook": "Sync",
            "argocd.argoproj.io/hook-delete-policy": "BeforeHookCreation,HookSucceeded",
            keys.SYNC_WAVE: _CLAIM_WAVE,
        },
    }
    # The job retries by itself, and Argo CD retries the sync.
    spec = {
        "backoffLimit": 0,
        "activeDeadlineSeconds": 600,
        "template": {"spec": _claim_pod(record["metadata"]["name"], image)},
    }
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec}


def _claim_pod(record_name: str, image: str) -> Object:
    container = {
        "name": "claim",
        "image": image,
        "command": ["krender-job", "claim", "-f", f"{_MOUNT}/{CLAIMS_KEY}"],
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [{"name": "record", "mountPath": _MOUNT, "readOnly": True}],
        "resources": {"requests": {"cpu": "50m", "memory": "64Mi"}, "limits": {"memory": "256Mi"}},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
    return {
        "serviceAccountName": CLAIM_ACCOUNT,
        "restartPolicy": "Never",
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": 999,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [container],
        "volumes": [{"name": "record", "configMap": {"name": record_name}}],
    }
