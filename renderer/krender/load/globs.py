"""A shell's glob. Python's own skips a folder that it cannot read, and follows links for ever."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from krender.core.diagnostics import Location, refuse
from krender.core.text import check_inside


def matching(pattern: str, base: Path, root: Path) -> list[Path]:
    """Sorted. `**` is any number of folders, and a wildcard matches no leading dot."""
    check_inside(base / os.path.dirname(re.split(r"[*?[]", pattern)[0]), root)
    parts, found = Path(pattern).parts, [base]
    for part in parts:
        if part == "**":
            seen: set[str] = set()
            found = [x for each in found for x in _folders(each, root, seen)]
        elif re.search(r"[*?[]", part):
            found = [x for each in found for x in _named(part, each, root)]
        else:
            found = [each / part for each in found if os.path.lexists(each / part)]
    if pattern.endswith("/"):
        found = [each for each in found if each.is_dir()]
    elif parts[-1:] == ("**",):
        found += [x for each in found for x in _named("*", each, root)]
    return sorted(set(found))


def listing(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError as error:
        message = f"the folder `{folder.name}` cannot be read: {error.strerror}"
        raise refuse("FILE_UNREADABLE", message, fix="make it readable") from None


def _named(pattern: str, folder: Path, root: Path) -> list[Path]:
    if not folder.is_dir():
        return []
    check_inside(folder, root, Location(str(folder)))
    shown = (x for x in listing(folder) if pattern.startswith(".") or not x.name.startswith("."))
    return [each for each in shown if fnmatchcase(each.name, pattern)]


def _folders(top: Path, root: Path, seen: set[str]) -> Iterator[Path]:
    """Each once, however many links lead to it."""
    if top.is_dir() and (real := os.path.realpath(top)) not in seen:
        seen.add(real)
        yield top
        for each in _named("*", top, root):
            yield from _folders(each, root, seen)
