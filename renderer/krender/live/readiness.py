"""Whether a live object is ready, still on its way, or has failed."""

from collections.abc import Callable
from typing import NamedTuple

from krender.core.objects import Object, dig, group_kind
from krender.core.simpleschema import Schema
from krender.live.instances import RECONCILE, condition, is_ready, is_suspended, is_terminating
from krender.live.spec_paths import without_values

_LONGEST_MESSAGE = 400


class Unready(NamedTuple):
    why: str  # holds no value from a spec
    failed: bool = False


def crd_schema(crd: Object, part: str) -> Schema:
    """The schema of `spec` or `status` in a CRD that kro made, which has one version."""
    return dig(crd["spec"]["versions"][0], "schema", "openAPIV3Schema", "properties", part) or {}


def instance_unready(instance: Object, crd: Object) -> Unready | None:
    """With no readyWhen, kro calls an instance Ready at once; then only `status.ready` tells."""
    if is_suspended(instance):
        return Unready(f"it is suspended by the annotation {RECONCILE}")
    if not is_ready(instance):
        return Unready(_kros_account(instance), dig(instance, "status", "state") == "ERROR")
    declared = dig(crd_schema(crd, "status"), "properties", "ready", "type") == "boolean"
    if declared and dig(instance, "status", "ready") is not True:
        return Unready("status.ready is not true")
    return None


def object_unready(obj: Object) -> Unready | None:
    """A kind that reports nothing is ready once it exists."""
    if is_terminating(obj):
        return Unready("it is being deleted")
    if not isinstance(obj.get("status") or {}, dict):
        return None
    observed = dig(obj, "status", "observedGeneration")
    if isinstance(observed, int) and observed < obj["metadata"].get("generation", 0):
        return Unready("its controller has not seen the last change")
    return _RULES.get(group_kind(obj), _by_conditions)(obj)


def _kros_account(instance: Object) -> str:
    if is_terminating(instance):
        return "it is being deleted"
    if not (state := dig(instance, "status", "state")):
        return "kro has not reconciled it yet"
    message = without_values(condition(instance, "Ready").get("message", ""), instance.get("spec"))
    return ": ".join(filter(None, (state, message[:_LONGEST_MESSAGE])))


def _reported(obj: Object, name: str) -> Object:
    """Unlike kro, most controllers put no generation on a condition."""
    entries = dig(obj, "status", "conditions")
    found = (e for e in entries if dig(e, "type") == name) if isinstance(entries, list) else ()
    return next(iter(found), {})


def _is_true(obj: Object, name: str) -> bool:
    return _reported(obj, name).get("status") == "True"


def _count(obj: Object, field: str) -> int:
    return int(dig(obj, "status", field) or 0)


def _short_of(obj: Object, wanted: int, **fields: str) -> Unready | None:
    for word, field in fields.items():
        if _count(obj, field) < wanted:
            return Unready(f"{_count(obj, field)} of {wanted} pods are {word}")
    return None


def _deployment(obj: Object) -> Unready | None:
    if _reported(obj, "Progressing").get("reason") == "ProgressDeadlineExceeded":
        return Unready("its rollout exceeded its deadline", failed=True)
    if dig(obj, "spec", "paused"):
        return None
    wanted = obj["spec"]["replicas"]
    if _count(obj, "replicas") > _count(obj, "updatedReplicas") >= wanted:
        return Unready("old pods are still running")
    return _short_of(obj, wanted, updated="updatedReplicas", available="availableReplicas")


def _stateful_set(obj: Object) -> Unready | None:
    wanted, strategy = obj["spec"]["replicas"], obj["spec"]["updateStrategy"]
    held = wanted if strategy["type"] == "OnDelete" else dig(strategy, "rollingUpdate", "partition")
    updating = _short_of(obj, wanted - (held or 0), updated="updatedReplicas")
    return updating or _short_of(obj, wanted, ready="readyReplicas")


def _daemon_set(obj: Object) -> Unready | None:
    if not _count(obj, "observedGeneration"):
        return Unready("its controller has not seen it yet")
    wanted = _count(obj, "desiredNumberScheduled")
    rolls = obj["spec"]["updateStrategy"]["type"] != "OnDelete"
    updating = _short_of(obj, wanted if rolls else 0, updated="updatedNumberScheduled")
    return updating or _short_of(obj, wanted, available="numberAvailable")


def _job(obj: Object) -> Unready | None:
    if _is_true(obj, "Failed"):
        return Unready(f"it failed ({_reported(obj, 'Failed').get('reason', 'no reason')})", True)
    done = _is_true(obj, "Complete") or dig(obj, "spec", "suspend")
    return None if done else Unready("it has not completed")


def _pod(obj: Object) -> Unready | None:
    phase = dig(obj, "status", "phase")
    if phase == "Succeeded" or _is_true(obj, "Ready"):
        return None
    return Unready(f"it is {phase} and not Ready", failed=phase == "Failed")


def _claim(obj: Object) -> Unready | None:
    """Pending passes: a claim may bind only once a pod of a later wave uses it."""
    return Unready("its volume is lost", True) if dig(obj, "status", "phase") == "Lost" else None


def _application(obj: Object) -> Unready | None:
    """One that waits for a person to sync it is not waited for."""
    if obj.get("operation"):
        return Unready("it is syncing")
    automated = dig(obj, "spec", "syncPolicy", "automated")
    if automated is None or dig(automated, "enabled") is False:
        return None
    # Never `failed`: a status has no generation, so it may speak of the spec before this one.
    sync, health = (dig(obj, "status", part, "status") for part in ("sync", "health"))
    if (sync, health) == ("Synced", "Healthy"):
        return None
    return Unready(f"it is {sync} and {health}" if sync else "Argo CD has not seen it yet")


def _sealed_secret(obj: Object) -> Unready | None:
    unsealed = _reported(obj, "Synced").get("status") != "False"
    return None if unsealed else Unready("its controller cannot unseal it")


def _needing(name: str) -> Callable[[Object], Unready | None]:
    return lambda obj: None if _is_true(obj, name) else Unready(f"it is not {name}")


def _by_conditions(obj: Object) -> Unready | None:
    ready, generation = _reported(obj, "Ready"), obj["metadata"].get("generation")
    if ready.get("observedGeneration", generation) != generation:
        return Unready("its controller has not seen the last change")
    if _is_true(obj, "Stalled"):
        return Unready(f"it is stalled ({_reported(obj, 'Stalled').get('reason')})", failed=True)
    if ready.get("status", "True") != "True":
        return Unready(f"it is not Ready ({ready.get('reason') or 'no reason'})")
    return None


_RULES: dict[tuple[str, str], Callable[[Object], Unready | None]] = {
    ("", "Pod"): _pod,
    ("", "PersistentVolumeClaim"): _claim,
    ("apps", "Deployment"): _deployment,
    ("apps", "StatefulSet"): _stateful_set,
    ("apps", "DaemonSet"): _daemon_set,
    ("batch", "Job"): _job,
    ("apiextensions.k8s.io", "CustomResourceDefinition"): _needing("Established"),
    ("apiregistration.k8s.io", "APIService"): _needing("Available"),
    ("argoproj.io", "Application"): _application,
    ("bitnami.com", "SealedSecret"): _sealed_secret,
}
