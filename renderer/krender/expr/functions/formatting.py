"""`"...".format([...])`."""

from __future__ import annotations

import math
import re
from typing import Any

from krender.expr.functions.conversions import shortest
from krender.expr.functions.registry import call, declare
from krender.expr.values import NUMBERS, EvaluationError, kind_of

_CLAUSE = re.compile(r"%%|%(?:\.([0-9]{1,6}))?(.?)", re.DOTALL)
_INTEGERS = frozenset({"int", "uint"})
_ACCEPTED = {
    "s": NUMBERS
    | {"bool", "string", "bytes", "null", "type", "timestamp", "duration", "list", "map"},
    **dict.fromkeys("dfe", NUMBERS),
    **dict.fromkeys("xX", _INTEGERS | {"string", "bytes"}),
    "b": _INTEGERS | {"bool"},
    "o": _INTEGERS,
}


def clauses(template: str) -> list[str]:
    """The letter of each clause."""
    letters = [match[2] for match in _CLAUSE.finditer(template) if match[0] != "%%"]
    if not all(letter in _ACCEPTED for letter in letters):
        raise EvaluationError("format() takes only the clauses %s %d %f %e %b %o %x %X and %%")
    return letters


def check_clause(letter: str, kind: str) -> None:
    if kind not in _ACCEPTED[letter]:
        raise EvaluationError(f"format() cannot print a {kind} with %{letter}")


@declare("<string>.format(list(dyn)) -> string")
def _format(template: str, args: list[Any]) -> str:
    if len(clauses(template)) > len(args):
        raise EvaluationError("format() has more clauses than values")
    remaining = iter(args)

    def fill(match: re.Match[str]) -> str:
        return "%" if match[0] == "%%" else _clause(match[2], int(match[1] or 6), next(remaining))

    return _CLAUSE.sub(fill, template)


def _clause(letter: str, precision: int, value: Any) -> str:
    check_clause(letter, kind_of(value))
    if letter in "sd" or (isinstance(value, float) and not math.isfinite(value)):
        return _text(value)
    if letter in "fe":
        return f"{float(value):.{precision}{letter}}"
    if isinstance(value, int):
        return f"{int(value):{letter}}"
    digits = (value.encode() if isinstance(value, str) else value).hex()
    return str(digits.upper() if letter == "X" else digits)


def _text(value: Any) -> str:
    check_clause("s", kind := kind_of(value))
    match kind:
        case "null":
            return "null"
        case "type":
            return str(value.name)
        case "double" if not math.isfinite(value):
            return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        case "double":
            return shortest(value, range(-400, 400))
        case "bytes":
            return str(value.decode(errors="replace"))
        case "timestamp":
            return str(value.in_utc())
        case "list":
            return f"[{', '.join(map(_text, value))}]"
        case "map":
            entries = sorted((_text(key), _text(item)) for key, item in value.items())
            return f"{{{', '.join(f'{key}: {item}' for key, item in entries)}}}"
    return str(call("string", [value]))
