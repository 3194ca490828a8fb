"""Characters that cannot pass through kro, whose JSON the API server reads as YAML."""

from __future__ import annotations

import re
from typing import Any

from krender.core.diagnostics import Diagnostic
from krender.expr.nodes import Binary, Literal
from krender.trace import build

_LOST = re.compile("[\x7f-\x9f\ufffe\uffff]")  # U+0085 becomes a space; the others are refused


def unwritable(value: Any) -> Diagnostic | None:
    """For an object, or for a template with the constant text of its expressions."""
    texts, pending = [], [value]
    for each in pending:
        if isinstance(each, str):
            texts.append(each)
        elif isinstance(each, dict):
            pending += each
            pending += each.values()
        elif isinstance(each, list):
            pending += each
        elif isinstance(each, Literal | Binary):
            pending += (x.value for x in build.operands(each, "+") if isinstance(x, Literal))
    if not (found := _LOST.search("".join(texts))):
        return None
    message = f"kro cannot write the character U+{ord(found[0]):04X} to an object"
    return Diagnostic("INVALID_VALUE", message, "escape it, or encode the value as base64")
