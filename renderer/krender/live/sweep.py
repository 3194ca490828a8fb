"""`sweep`: remove the Namespaces and RGDs that nothing wants any more. Never an instance."""

from __future__ import annotations

from collections.abc import Callable

from krender.core import keys
from krender.core.objects import Object, labels
from krender.live.cleanup import Cleanup, doubt
from krender.live.errors import ApiError
from krender.live.instances import name_of
from krender.live.job import Job
from krender.live.resources import RGDS
from krender.live.wanted import Veto, stamp_of


def sweep(job: Job) -> None:
    cleanup = Cleanup(job)
    # Candidates are read before records: a record is written before what it lists.
    namespaces = [each for each in cleanup.namespaces() if stamp_of(each)]
    rgds = job.client.list(RGDS, labels=f"{keys.LIFECYCLE}=managed")
    wanted = cleanup.wanted()
    # One that TypeKro stamped has no label, and goes on the same terms.
    managed = [n for n in namespaces if labels(n).get(keys.LIFECYCLE, "managed") == "managed"]
    unwanted = _unwanted(cleanup, managed, wanted.namespace_veto)
    cleanup.remove(unwanted)
    not_in_use = set(map(name_of, [*unwanted, *cleanup.kept]))
    still_needed = {stamp_of(each) for each in namespaces if name_of(each) not in not_in_use}
    idle = [rgd for rgd in rgds if name_of(rgd) not in still_needed]
    cleanup.remove(_unwanted(cleanup, idle, wanted.rgd_veto))


def _unwanted(
    cleanup: Cleanup, candidates: list[Object], judge: Callable[[Object], Veto | None]
) -> list[Object]:
    """What is in use is no news, and is left out of the report."""
    unwanted = []
    for position, candidate in enumerate(candidates):
        try:
            veto = judge(candidate)
        except ApiError as error:
            for each in candidates[position:]:
                cleanup.keep(each, doubt(error))
            break
        if veto is None:
            unwanted.append(candidate)
        elif not veto.is_use:
            cleanup.keep(candidate, veto)
    return unwanted
