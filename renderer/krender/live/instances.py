"""What kro writes on RGDs, instances and children, and how to read it."""

from krender.core.objects import Object, annotations, dig, labels

FINALIZER = "kro.run/finalizer"
RECONCILE = "kro.run/reconcile"
VERSION_LABEL = "kro.run/kro-version"
RGD_LABEL = "kro.run/resource-graph-definition-name"
INSTANCE_ID_LABEL = "kro.run/instance-id"
INSTANCE_KIND_LABEL = "kro.run/instance-kind"
APPLYSET_ID_LABEL = "applyset.kubernetes.io/id"
NODE_ID_LABEL = "kro.run/node-id"
CHILD_MANAGER = "kro.run/applyset"


def uid(obj: Object) -> str:
    return str(obj["metadata"]["uid"])


def name_of(obj: Object) -> str:
    return str(obj["metadata"]["name"])


def finalizers(obj: Object) -> list[str]:
    return obj["metadata"].get("finalizers") or []


def is_terminating(obj: Object) -> bool:
    return bool(obj["metadata"].get("deletionTimestamp"))


def is_made_by_kro(crd: Object) -> bool:
    return labels(crd).get("kro.run/owned") == "true"


def is_suspended(instance: Object) -> bool:
    return annotations(instance).get(RECONCILE, "").lower() in ("suspended", "disabled")


def condition(obj: Object, name: str) -> Object:
    """That condition, or {} if it is missing or speaks of an earlier generation."""
    generation = obj["metadata"].get("generation")
    for entry in dig(obj, "status", "conditions") or ():
        if entry.get("type") == name and entry.get("observedGeneration") == generation:
            return dict(entry)
    return {}


def is_ready(obj: Object) -> bool:
    """For an RGD or an instance. An author's own conditions may leave only the state to go by."""
    if is_terminating(obj) or is_suspended(obj) or dig(obj, "status", "state") == "ERROR":
        return False
    types = [entry.get("type") for entry in dig(obj, "status", "conditions") or ()]
    if "Ready" in types:
        return condition(obj, "Ready").get("status") == "True"
    return dig(obj, "status", "state") == "ACTIVE" and all(condition(obj, name) for name in types)
