"""Requests and limits."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from krender.checks.subjects import Subject
from krender.checks.values import mapping
from krender.core.objects import Steps
from krender.expr.values import EvaluationError

if TYPE_CHECKING:
    from fractions import Fraction

_IN_BYTES = ("memory", "ephemeral-storage", "storage")
_SMALLEST_WORKING_LIMIT = 2**20


@lru_cache(maxsize=1024)
def _amount(text: str) -> Fraction | None:
    from krender.expr.functions.quantities import parse_quantity

    try:
        return parse_quantity(text.strip()).amount
    except EvaluationError:
        return None


def check_resources(subject: Subject, resources: Any, steps: Steps, of: str) -> None:
    if not isinstance(resources, dict):
        return
    requests, limits = (_read(subject, resources, steps, x, of) for x in ("requests", "limits"))
    # Only of a container does the API server compare them.
    for name, amount in requests.items() if "storage" not in requests else ():
        if amount > limits.get(name, amount):
            request, limit = resources["requests"][name], resources["limits"][name]
            message = f"{of}{subject} requests {request} of {name}, above its limit of {limit}"
            fix = "lower the request, or raise the limit"
            subject.error("REQUEST_ABOVE_LIMIT", (*steps, "requests", name), message, fix, request)


def _read(
    subject: Subject, resources: dict[str, Any], steps: Steps, field: str, of: str
) -> dict[str, Fraction]:
    amounts = {}
    for name, given in mapping(resources.get(field)).items():
        if not isinstance(given, str | int | float) or isinstance(given, bool):
            continue
        place = (*steps, field, name)
        if (amount := _amount(str(given))) is None:
            message = f"the {name} of {of}{subject} is `{given}`, which is no quantity"
            subject.error("INVALID_VALUE", place, message, "write it like 500m, 2 or 1Gi", given)
            continue
        amounts[name] = amount
        if amount.denominator != 1 and name in _IN_BYTES:
            message = f"the {name} of {of}{subject} is {given}, which is no whole number of bytes"
            fix = "use a whole number of a smaller unit, such as Mi"
            if isinstance(given, str) and given.endswith("m"):
                fix = f"`m` is a thousandth of a byte; write `{given[:-1]}Mi` or `{given[:-1]}M`"
            fatal = field == "limits" and amount < _SMALLEST_WORKING_LIMIT
            (subject.error if fatal else subject.warn)(
                "FRACTIONAL_BYTES", place, message, fix, given
            )
    return amounts
