"""Ownership of Namespaces: the one that creates a Namespace stamps it, and no one else ever."""

from krender.core import keys
from krender.core.objects import Object, annotations, identity, labels
from krender.live.errors import ApiError
from krender.live.instances import is_terminating, name_of
from krender.live.job import Job, Pending
from krender.live.resources import NAMESPACES

# Not the manager that applies the Namespace, so that no apply which omits the stamp removes it.
_MANAGER = "krender-claim"


def claim_namespace(job: Job, declared: Object, rgd: str) -> None:
    """Create it with the stamp, or leave it exactly as it is."""
    metadata: Object = {"name": name_of(declared), "annotations": {keys.CREATED_BY_RGD: rgd}}
    if lifecycle := labels(declared).get(keys.LIFECYCLE):
        metadata["labels"] = {keys.LIFECYCLE: lifecycle}  # the sweep spares a plain one from birth
    stub = _namespace(metadata)
    if (existing := _create_unless_there(job, stub)) is None:
        job.report.changed(stub, "claimed", f"created for {rgd}")
    elif (owner := annotations(existing).get(keys.CREATED_BY_RGD)) != rgd:
        whose = f"belongs to {owner}" if owner else "has no owner"
        job.report.note(f"{identity(stub)} exists and {whose}, so {rgd} will never delete it")


def ensure_namespace(job: Job, name: str, purpose: str) -> None:
    """One that no file declares. It gets no stamp, so nothing ever deletes it."""
    stub = _namespace({"name": name})
    if _create_unless_there(job, stub) is None:
        job.report.changed(stub, "created", purpose)


def _namespace(metadata: Object) -> Object:
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}


def _create_unless_there(job: Job, stub: Object) -> Object | None:
    """The Namespace that was there, or None if this call made it. Only a 201 says that."""

    def look() -> Object | Pending | None:
        # Read first: admission may refuse a create before the server sees that the name is taken.
        live = job.client.get(NAMESPACES, name_of(stub))
        if live and not is_terminating(live):
            return live
        if job.dry_run:
            return None
        if live:
            return Pending("an earlier one of that name is still being deleted")
        try:
            job.client.create(stub, manager=_MANAGER)
        except ApiError as error:
            if error.status != 409:
                raise
            return Pending()
        return None

    return job.wait(f"{identity(stub)} to be created", look)
