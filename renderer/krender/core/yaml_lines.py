"""The line of a field in a YAML file. The file is read again, and only for a message."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from krender.core.diagnostics import Diagnostic, Location, RenderError
from krender.core.text import decode

Steps = Sequence[str | int]
_STEP = r"""(?:^|\.)([^.\[\]]+)|\[(?:([0-9]{1,9})|"(.*?)"|'(.*?)'|([^\]"']+))\](?=$|[.\[])"""


_FIXES_IN_YAML = {
    "convert it with `str()` or an f-string": "put it in quotes; bare, `no` and `1.10` are no text",
    "convert it with `int()`": "write a whole number, without quotes",
    "convert it with `float()`": "write a number, without quotes",
}


class ItemName(str):
    """The step `[web]`: the item of a list that has this name."""


class Layered(Location):
    """Where an object starts, when other places have since changed some of its fields."""

    object: Any  # as it is after the changes
    patches: Sequence[Location]
    overrides: Sequence[tuple[Steps, Callable[[], Location | None]]]


def layered(
    where: Location,
    obj: Any,
    *,
    patches: Sequence[Location] = (),
    overrides: Sequence[tuple[Steps, Callable[[], Location | None]]] = (),
) -> Location:
    made = Layered(where.file, where.line)
    patches = [*getattr(where, "patches", ()), *patches]
    overrides = [*getattr(where, "overrides", ()), *overrides]
    vars(made).update(object=obj, patches=patches, overrides=overrides)
    return made


def steps_of(path: str) -> list[str | int] | None:
    """Of `a.b[0]["c.d"][e]`. None if it is no such path."""
    step, found, end = re.compile(_STEP, re.DOTALL), [], 0
    while end < len(path):
        if (match := step.match(path, end)) is None:
            return None
        found.append(match)
        end = match.end()
    read: dict[int | None, Callable[[str], str | int]] = {2: int, 5: ItemName}
    return [read.get(each.lastindex, str)(each[each.lastindex or 0]) for each in found]


def at_field(diagnostic: Diagnostic) -> Diagnostic:
    """Moved from the start of a YAML object to the field of its path, which is `id.spec.x`."""
    where, steps = diagnostic.location, steps_of(diagnostic.path or "")
    if where is None or where.file.endswith(".py") or not steps:
        return diagnostic
    return in_its_language(replace(diagnostic, location=field_line(where, steps[1:])))


def in_its_language(diagnostic: Diagnostic) -> Diagnostic:
    """With no advice to write Python, if it is placed in YAML."""
    if diagnostic.location is None or diagnostic.location.file.endswith(".py"):
        return diagnostic
    return replace(diagnostic, fix=_FIXES_IN_YAML.get(diagnostic.fix, diagnostic.fix))


def field_line(where: Location, steps: Steps) -> Location:
    """The line of the last step that is written in the object that starts at `where`."""
    if not isinstance(where, Layered):
        return _written(where, steps, None)[0]
    for changed, line in reversed(where.overrides):
        if list(steps[: len(changed)]) == list(changed) and (found := line()):
            return found
    for patch in reversed(where.patches if steps else ()):
        found, whole = _written(patch, steps, where.object)
        if whole:
            return found
    return _written(where, steps, where.object)[0]


def _written(where: Location, steps: Steps, value: Any) -> tuple[Location, bool]:
    """And whether every step is written there."""
    node, line = _mappings(where.file).get(where.line), where.line
    for step in steps:
        if isinstance(value, list):
            value = value[step] if isinstance(step, int) and step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
        mark, node = _item(node, step, value) if isinstance(step, int) else _entry(node, step)
        if node is None:
            return Location(where.file, line), False
        line = mark.start_mark.line + 1
    return Location(where.file, line), True


def _entry(node: Any, key: str, merges_left: int = 3) -> tuple[Any, Any]:
    for name, value in reversed(node.value) if node and node.id == "mapping" else ():
        if name.value == key:
            return name, value
        if name.value == "<<" and merges_left:
            for source in value.value if value.id == "sequence" else [value]:
                if (found := _entry(source, key, merges_left - 1))[1]:
                    return found
    return None, None


def _item(node: Any, index: int, value: Any) -> tuple[Any, Any]:
    """By name if it has one, since a patch or an override may have moved it."""
    items = node.value if node and node.id == "sequence" else []
    found = items[index : index + 1]
    if isinstance(value, dict) and isinstance(name := value.get("name"), str):
        names = ((each, _entry(each, "name")[1]) for each in (*found, *items))
        found = [each for each, written in names if written and written.value == name]
    return (found[0], found[0]) if found else (None, None)


def _mappings(file: str) -> dict[int, Any]:
    try:
        status = os.stat(file)
        return _parsed(os.path.abspath(file), status.st_mtime_ns, status.st_size)
    except OSError:
        return {}


@lru_cache(maxsize=16)
def _parsed(file: str, *_version: int) -> dict[int, Any]:
    """The documents and the items of Lists, by their first line."""
    import yaml

    try:
        with open(file, "rb") as stream:
            text = decode(stream.read(), file)
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        pending: list[Any] = list(yaml.compose_all(text, loader))
    except (RenderError, yaml.YAMLError, RecursionError):
        return {}
    found: dict[int, Any] = {}
    for node in pending:
        if node.id == "mapping" and found.setdefault(node.start_mark.line + 1, node) is node:
            items = _entry(node, "items")[1]
            pending.extend(items.value if items and items.id == "sequence" else ())
    return found
