"""The fields in which two versions of an object differ."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple


class Named(NamedTuple):
    """A step to the list item that has this `name`."""

    name: str


Path = tuple[str | int | Named, ...]


@dataclass(frozen=True)
class Runtime:
    """A value that only the cluster knows. Equal ones are computed alike from equal inputs."""

    inputs: str


@dataclass(frozen=True)
class FieldChange:
    path: Path
    old: Any  # None if absent
    new: Any


def changed_fields(old: Any, new: Any, path: Path = ()) -> Iterator[FieldChange]:
    before, after = _members(old, new), _members(new, old)
    if before is None or after is None:
        if old != new or isinstance(old, bool) != isinstance(new, bool):
            yield FieldChange(path, old, new)
        return
    if (old is None and not new) or (new is None and not old):  # `emptyDir: {}` says something
        yield FieldChange(path, old, new)
    for step in {**before, **after}:
        yield from changed_fields(before.get(step), after.get(step), (*path, step))


def _members(value: Any, other: Any) -> dict[Any, Any] | None:
    """The parts to compare one by one, or None to compare the value whole."""
    if isinstance(value, dict):
        return value
    if value is None and isinstance(other, dict):
        return {}
    if not isinstance(value, list) or not isinstance(other, list):
        return None
    names, others = _names(value), _names(other)
    if names is not None and others is not None:
        same_order = [n for n in names if n in others] == [n for n in others if n in names]
        return dict(zip(names, value, strict=True)) if same_order else None
    return dict(enumerate(value)) if len(value) == len(other) else None


def _names(items: list[Any]) -> list[Named] | None:
    names = [item.get("name") if isinstance(item, dict) else None for item in items]
    found = [Named(name) for name in names if isinstance(name, str)]
    return found if len(set(found)) == len(items) else None


def path_text(path: Path) -> str:
    text = ""
    for step in path:
        if isinstance(step, Named):
            text += f"[name={step.name}]"
        elif isinstance(step, str) and re.fullmatch(r"[\w-]+", step):
            text += f".{step}"
        else:
            text += f"[{json.dumps(step, ensure_ascii=False)}]"
    return text.removeprefix(".")


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from leaves(member)
    else:
        yield value


def is_known(value: Any) -> bool:
    return not any(isinstance(leaf, Runtime) for leaf in leaves(value))
