"""Characters that cannot pass through kro or Argo CD, whose JSON is read as YAML."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from krender.core.diagnostics import Diagnostic, Location
from krender.core.objects import Object
from krender.expr.access import step
from krender.expr.nodes import Binary, Literal

_LOST = re.compile("[\x7f-\x9f\ufffe\uffff]")  # U+0085 becomes a space; the others are refused


def unwritable(value: Any) -> Diagnostic | None:
    """For an object, or for a template with the constant text of its expressions."""
    texts, pending = [], [value]
    for each in pending:
        if isinstance(each, str):
            texts.append(each)
        elif isinstance(each, dict):
            texts += map(str, each)
            pending += each.values()
        elif isinstance(each, list):
            pending += each
        elif isinstance(each, Literal):
            pending.append(each.value)
        elif isinstance(each, Binary) and each.operator == "+":
            pending += each.left, each.right
    if not (found := _LOST.search("".join(texts))):
        return None
    message = f"kro and Argo CD cannot write the character U+{ord(found[0]):04X} to an object"
    return Diagnostic("INVALID_VALUE", message, "escape it, or encode the value as base64")


def unwritable_object(
    obj: Object, where: Location | None, hand_written: bool = False
) -> list[Diagnostic]:
    """YAML that was there before krender only warns, since kubectl can carry any character."""
    if (found := unwritable(obj)) is None:
        return []
    from krender.core.yaml_lines import at_field

    path: str = obj["kind"]
    value: Any = obj
    while isinstance(value, dict | list):
        entries = value.items() if isinstance(value, dict) else enumerate(value)
        key, value = next((pair for pair in entries if unwritable([*pair])), ("", None))
        path = step(path, key) if key != "" else path
    found = replace(found, location=where, path=path, sensitive=True)
    return [at_field(replace(found, severity="warning") if hand_written else found)]
