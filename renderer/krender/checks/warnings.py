"""Which warnings are shown, and which stop the render."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from krender.core.diagnostics import Diagnostic, Location
from krender.core.options import Settings

_IGNORE = re.compile(r"#\s*krender:\s*ignore\[([A-Z0-9_, ]+)\]")


def weighed(found: Sequence[Diagnostic], settings: Settings) -> list[Diagnostic]:
    kept = [x for x in _once(found) if x.severity == "error" or not _silenced(x, settings)]
    return [replace(each, severity="error") for each in kept] if settings.strict else kept


def _once(found: Sequence[Diagnostic]) -> Iterator[Diagnostic]:
    """A kind with no schema is named where it is first used."""
    named = set()
    for each in found:
        if each.code != "NO_SCHEMA" or each.message not in named:
            named.add(each.message)
            yield each


def _silenced(warning: Diagnostic, settings: Settings) -> bool:
    return warning.code in settings.silenced or is_silenced_at(warning.location, warning.code)


def is_silenced_at(where: Location | None, code: str) -> bool:
    comment = _IGNORE.search(where.text()) if where else None
    return code in re.findall(r"\w+", comment[1] if comment else "")
