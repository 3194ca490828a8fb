"""Every diagnostic code, described in the TOML files of this folder.

A file has a `title`, and for each code a table with `level`, `summary` and `detail`. Files with
one title share a section of the manual.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

LEVELS = {
    "error": "The command stops, with exit 1.",
    "warning": "The command goes on. In a render, `--strict` makes it an error.",
    "error or warning": "Either, as its text says.",
    "kept": "`krender-job` kept something on purpose, and exits 3.",
}


class Entry(NamedTuple):
    code: str
    section: str
    level: str
    summary: str
    detail: str  # Markdown: the cause and the fix


def entries() -> list[Entry]:
    """In the order of the files and their tables."""
    import tomllib

    found = []
    for text in _texts():
        tables = tomllib.loads(text)
        title = tables.pop("title")
        found += [Entry(code, title, **table) for code, table in tables.items()]
    return found


@cache
def levels() -> dict[str, str]:
    """By code. A render that silences a warning asks, and parsing would take ten times as long."""
    table = re.compile(r'^\[(\w+)\]\nlevel = "(.*)"', re.MULTILINE)
    return dict(pair for text in _texts() for pair in table.findall(text))


def _texts() -> Iterator[str]:
    for file in sorted(Path(__file__).parent.glob("*.toml")):
        yield file.read_text(encoding="utf-8")
