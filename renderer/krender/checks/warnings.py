"""Which warnings are shown, and which stop the render."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from krender.core.diagnostics import Diagnostic
from krender.load.options import Settings

_IGNORE = re.compile(r"#\s*krender:\s*ignore\[([A-Z0-9_, ]+)\]")


def weighed(found: Sequence[Diagnostic], settings: Settings) -> list[Diagnostic]:
    kept = [each for each in found if each.severity == "error" or not _silenced(each, settings)]
    return [replace(each, severity="error") for each in kept] if settings.strict else kept


def _silenced(warning: Diagnostic, settings: Settings) -> bool:
    where = warning.location
    comment = _IGNORE.search(where.text()) if where else None
    return warning.code in (*settings.silenced, *re.findall(r"\w+", comment[1] if comment else ""))
