"""kro's deletion policy, which deletes the object on any slip."""

from __future__ import annotations

from collections.abc import Collection

from krender.core import keys
from krender.core.diagnostics import Diagnostic
from krender.core.objects import dig
from krender.core.options import Settings, dotted


def policy_problem(
    values: Collection[object], owned: bool, settings: Settings
) -> Diagnostic | None:
    """For the values that a policy may have. `owned` says that the object may have an owner too."""
    if not set(values) <= {"Delete", "Orphaned"}:
        message = "a deletion policy is `Delete` or `Orphaned`; kro deletes on any other value"
        fix = 'write `"Orphaned" if keep else "Delete"`, or give the field that Literal type'
        return Diagnostic("INVALID_DELETION_POLICY", message, fix)
    if "Orphaned" not in values:
        return None
    if owned:
        message = "the garbage collector deletes an object with its owner, whatever the policy"
        return Diagnostic("ORPHANED_WITH_OWNER", message, "remove `ownerReferences`")
    honoured = settings.kro_version >= (0, 10, 0) and "DeletionPolicy" in settings.feature_gates
    if honoured or settings.mode == "direct":
        return None
    version = dotted(settings.kro_version)
    return Diagnostic(
        "ORPHANED_NOT_HONOURED",
        f"kro {version} would {'ignore' if settings.kro_version < (0, 9, 4) else 'reject'} "
        "`Orphaned`, and the object would be deleted all the same",
        'it needs `kro_version = "0.10.0"` and "DeletionPolicy" in `feature_gates`; until then, '
        "`krender-job release` frees a child from its graph, and `krender-job teardown --keep ID` "
        "keeps one when its instance is deleted",
    )


def written_policy_problem(obj: object, settings: Settings) -> Diagnostic | None:
    """For a finished object, or a hand-written template whose policy is a literal."""
    policy = dig(obj, "metadata", "annotations", keys.DELETION_POLICY)
    if not isinstance(policy, str) or "${" in policy:
        return None
    owners = dig(obj, "metadata", "ownerReferences")
    return policy_problem([policy], isinstance(owners, list) and bool(owners), settings)
