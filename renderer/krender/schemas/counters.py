"""Status counters and flags that Kubernetes leaves out when they are zero or false."""

from __future__ import annotations

from krender.expr.types import BOOL, Struct
from krender.schemas import builtin


def omitted_at_zero(struct: Struct, field: str) -> bool | int | None:
    """The 0 or False that the field's absence means, or None where it means "not known"."""
    if field not in builtin.omitted_zeros().get(struct.name, ()):
        return None
    return False if struct.members[field].type == BOOL else 0
