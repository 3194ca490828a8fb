"""Field ownership, set so that a field which later leaves the file also leaves the cluster.

Server-side apply removes a field only when its last owner drops it. TypeKro's manager never will.
"""

from collections.abc import Callable

from krender.core.objects import Object, dig
from krender.live.client import FIELD_MANAGER
from krender.live.errors import ApiError
from krender.live.fence import reread
from krender.live.job import Job, Pending

Entries = list[Object]


def own_spec_alone(job: Job, instance: Object) -> None:
    """Take the fields that were just applied from whoever once patched them."""
    _rewrite(job, instance, _without_shared_fields)


def leave_spec_to_others(job: Job, rgd: Object) -> None:
    """Give an RGD's spec back to Argo CD or Flux, or else to whoever applies it next.

    This program needs no ownership there, since it removes what the file lacks by a patch.
    """
    _rewrite(job, rgd, _handed_back)


def _rewrite(job: Job, obj: Object, change: Callable[[Entries], Entries]) -> None:
    def look() -> Pending | None:
        nonlocal obj
        entries = dig(obj, "metadata", "managedFields") or []
        if (changed := change(entries)) == entries:
            return None
        try:
            job.client.patch(obj, {"metadata": {"managedFields": changed}}, unchanged=True)
        except ApiError as error:
            if error.status != 409:
                raise
            obj = reread(job.client, obj)
            return Pending()
        return None

    job.wait("a quiet moment to set field ownership", look)


def _without_shared_fields(entries: Entries) -> Entries:
    ours = _applied_here(entries)
    return [
        _with_spec(entry, _minus(_spec(entry), ours)) if entry["operation"] == "Update" else entry
        for entry in entries
    ]


def _handed_back(entries: Entries) -> Entries:
    if not (ours := _applied_here(entries)):
        return entries

    def inherits(entry: Object) -> bool:
        applies = entry["operation"] == "Apply" and entry.get("manager") != FIELD_MANAGER
        return applies and bool(_spec(entry))

    return [_with_spec(entry, ours if inherits(entry) else {}) for entry in entries]


def _applied_here(entries: Entries) -> Object:
    ours = (e for e in entries if (e.get("manager"), e["operation"]) == (FIELD_MANAGER, "Apply"))
    return _spec(next(ours, {}))


def _spec(entry: Object) -> Object:
    return dig(entry, "fieldsV1", "f:spec") or {}


def _with_spec(entry: Object, spec: Object) -> Object:
    if spec == _spec(entry):
        return entry
    others = {key: fields for key, fields in entry["fieldsV1"].items() if key != "f:spec"}
    return entry | {"fieldsV1": others | ({"f:spec": spec} if spec else {})}


def _minus(theirs: Object, ours: Object) -> Object:
    """In this notation {} is a field with nothing beneath it, and "." a parent itself."""
    if not ours:
        return theirs
    rest = {}
    for key, fields in theirs.items():
        if key not in ours:
            rest[key] = fields
        elif ours[key] and (inner := _minus(fields, ours[key])):
            rest[key] = inner
    return {} if list(rest) == ["."] else rest
