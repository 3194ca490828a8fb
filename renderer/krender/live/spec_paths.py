"""Where one spec differs from another or from its schema: paths, and never values."""

import json
import re
from collections.abc import Iterator
from typing import Any

from krender.core.simpleschema import PRESERVE_UNKNOWN, Schema, member_schema

_SHORTEST_SECRET = 4
_LIST_KEY = re.compile(r"\[[^\]=]*=.*\]")  # the server names an item by value: `[name="db"]`
_SCALAR = re.compile(r'(?<=value: )(?:"(?:\\.|[^"\\])*"|[\w.+-]+(?=:|$))')
# A whole object, or a diff on lines of its own, has no end that could be told for certain.
_STRUCTURE = re.compile(
    r"(?:(?<=value: )(?!\.\.\.)|(?<=, got )|(?=\n)).+?(?=(?:: field is immutable)?\Z)", re.DOTALL
)


def missing_paths(wanted: Any, found: Any, path: str = "spec") -> Iterator[str]:
    """What `found` lacks of `wanted`. Other scalars and added fields do not count."""
    if not isinstance(wanted, dict | list):
        return
    if not isinstance(found, type(wanted)):
        yield path
        return
    present = dict(_members(found))
    for key, member in _members(wanted):
        if key in present:
            yield from missing_paths(member, present[key], _step(path, key))
        elif member is not None:  # a null is no value
            yield _step(path, key)


def undeclared_paths(value: Any, schema: Schema, path: str = "spec") -> Iterator[str]:
    """What the API server would prune."""
    if isinstance(value, dict) and schema.get("type") != "object":
        return  # a wrong type, which the server reports
    for key, member in _members(value):
        inner = schema.get("items", {}) if isinstance(key, int) else member_schema(schema, key)
        if inner is not None:
            yield from undeclared_paths(member, inner, _step(path, key))
        elif not schema.get(PRESERVE_UNKNOWN) and schema.get("additionalProperties") is not True:
            yield _step(path, key)


def without_list_keys(path: str) -> str:
    """A path from the server, made safe to show."""
    return _LIST_KEY.sub("[*]", path)


def without_values(message: str, spec: Any) -> str:
    """kro's message, without what the server quotes, and each value of the spec as its path."""
    paths = {text: path for path, text in _texts(spec, "spec") if len(text) >= _SHORTEST_SECRET}
    message = without_list_keys(_STRUCTURE.sub("...", _SCALAR.sub("...", message), 1))
    if not paths:
        return message
    paths |= {json.dumps(text, ensure_ascii=False)[1:-1]: path for text, path in paths.items()}
    longest_first = "|".join(map(re.escape, sorted(paths, key=len, reverse=True)))
    return re.sub(longest_first, lambda match: f"<{paths[match[0]]}>", message)


def _texts(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        yield path, str(value)
    for key, member in _members(value):
        yield from _texts(member, _step(path, key))


def _members(value: Any) -> list[tuple[str | int, Any]]:
    if isinstance(value, dict):
        return [(str(key), member) for key, member in value.items()]
    return list(enumerate(value)) if isinstance(value, list) else []


def _step(path: str, key: str | int) -> str:
    plain = isinstance(key, str) and key.isidentifier()
    return f"{path}.{key}" if plain else f"{path}[{json.dumps(key)}]"
