"""Characters that cannot pass through kro, whose JSON the API server reads as YAML."""

from __future__ import annotations

import re
from typing import Any

from krender.core.diagnostics import Diagnostic
from krender.expr.nodes import Literal, Node
from krender.trace import build

_LOST = re.compile("[\x7f-\x9f\ufffe\uffff]")  # U+0085 becomes a space; the others are refused


def unwritable(value: Any) -> Diagnostic | None:
    """For an object, or for a template with the constant text of its expressions."""
    match value:
        case str() if found := _LOST.search(value):
            message = f"kro cannot write the character U+{ord(found[0]):04X} to an object"
            return Diagnostic("INVALID_VALUE", message, "escape it, or encode the value as base64")
        case dict():
            held = [*value, *value.values()]
        case Node():
            held = [each.value for each in build.operands(value, "+") if isinstance(each, Literal)]
        case _:
            held = value if isinstance(value, list) else []
    return next(filter(None, map(unwritable, held)), None)
