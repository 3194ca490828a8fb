"""A value against an OpenAPI schema, as the API server judges it. No message quotes the value."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from krender.core.diagnostics import suggest
from krender.core.objects import Steps
from krender.core.simpleschema import (
    LIST_MAP_KEYS,
    LIST_TYPE,
    PRESERVE_UNKNOWN,
    Schema,
    member_schema,
)
from krender.expr.functions.regex import searcher
from krender.expr.values import EvaluationError

RULES = "x-krender-rules"  # by its text, each `validation` rule that compiled
FIX = "x-krender-fix"  # for a value that the schema refuses
SHAPES = {
    "object": "a map",
    "array": "a list",
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "a boolean",
    "null": "null",
}
_JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}
_BOUNDS = {
    "string": ("minLength", "maxLength", " characters"),
    "array": ("minItems", "maxItems", " items"),
    "object": ("minProperties", "maxProperties", " entries"),
    "integer": ("minimum", "maximum", ""),
    "number": ("minimum", "maximum", ""),
}


class Fault(NamedTuple):
    code: str
    steps: Steps
    message: str
    fix: str


def json_type(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return "integer" if value % 1 == 0 else "number"  # JSON does not tell 1.0 from 1
    return next((name for cls, name in _JSON_TYPES.items() if isinstance(value, cls)), "string")


def has_type(value: object, wanted: str | None) -> bool:
    found = json_type(value)
    return wanted in (None, found) or (found, wanted) == ("integer", "number")


def wrong_type(value: object, wanted: list[str], steps: Steps) -> Fault:
    found, needed = json_type(value), " or ".join(SHAPES[each] for each in wanted)
    fix = f"write {needed}"
    if "string" in wanted and found in ("integer", "number", "boolean"):
        fix = "put it in quotes"
    elif found == "string" and wanted[0] in ("integer", "number", "boolean"):
        fix = f"write {needed}, with no quotes"
    elif wanted == ["array"]:
        fix = "write a list, with `- ` before each item"
    return Fault("TYPE_MISMATCH", steps, f"this is {SHAPES[found]}, not {needed}", fix)


def faults(value: Any, schema: Schema, steps: Steps, *, is_default: bool = False) -> list[Fault]:
    """A null field counts as absent, since the API server drops it, but not from a default."""
    if not has_type(value, schema.get("type")):
        fault = wrong_type(value, [schema["type"]], steps)
        return [fault._replace(fix=schema.get(FIX, fault.fix))]
    found = [
        Fault("INVALID_VALUE", steps, message, schema.get(FIX, fix))
        for message, fix in _broken_limits(value, schema)
    ]
    if isinstance(value, dict):
        found += _member_faults(value, schema, steps, is_default)
    elif isinstance(value, list):
        for at, item in enumerate(value):
            found += faults(item, schema.get("items", {}), (*steps, at), is_default=is_default)
        found += () if is_default else _repeats(value, schema, steps)
    for text, rule in schema.get(RULES, {}).items() if not found else ():
        # The API server tries a default as both the new value and the old.
        if (is_default or not rule.reads_old_value) and (how := rule.failure(value)):
            message = f"this {how} the rule `{text}`"
            found.append(Fault("INVALID_VALUE", steps, message, "change the value, or the rule"))
    return found


def well_typed(value: Any, schema: Schema) -> Any:
    """The value with no unknown field, and None in the place of each part of a wrong type."""
    if not has_type(value, schema.get("type")):
        return None
    if isinstance(value, list) and "items" in schema:
        return [well_typed(item, schema["items"]) for item in value]
    if not isinstance(value, dict) or schema.get(PRESERVE_UNKNOWN) or "type" not in schema:
        return value
    members = {key: member_schema(schema, key) for key, item in value.items() if item is not None}
    return {key: well_typed(value[key], each) for key, each in members.items() if each is not None}


def _member_faults(
    value: dict[str, Any], schema: Schema, steps: Steps, is_default: bool
) -> Iterator[Fault]:
    for key, item in value.items():
        if (member := member_schema(schema, key)) is not None:
            if item is not None or is_default:
                yield from faults(item, member, (*steps, key), is_default=is_default)
        elif "type" in schema and not schema.get(PRESERVE_UNKNOWN):
            fix = suggest(str(key), schema.get("properties", {}))
            yield Fault("UNKNOWN_FIELD", (*steps, key), f"there is no field `{key}` here", fix)
    for key in schema.get("required", ()):
        if value.get(key) is None:
            yield Fault("MISSING_FIELD", (*steps, key), f"`{key}` is missing", "add it")


def _broken_limits(value: Any, schema: Schema) -> Iterator[tuple[str, str]]:
    if "enum" in schema and value not in schema["enum"]:
        yield "this is none of the allowed values", suggest(str(value), map(str, schema["enum"]))
    if "pattern" in schema:
        with suppress(NotImplementedError, EvaluationError):
            if not searcher(schema["pattern"])(value):
                how = "is malformed" if FIX in schema else f"does not match `{schema['pattern']}`"
                yield f"this {how}", "make it match"
    if bounds := _BOUNDS.get(json_type(value)):
        least, most, unit = bounds
        size, verb = (len(value), "has") if unit else (value, "is")
        if size < schema.get(least, size):
            yield f"this {verb} under {schema[least]}{unit}", f"give at least {schema[least]}{unit}"
        if size > schema.get(most, size):
            yield f"this {verb} over {schema[most]}{unit}", f"give at most {schema[most]}{unit}"


def _repeats(items: list[Any], schema: Schema, steps: Steps) -> Iterator[Fault]:
    keys, seen = schema.get(LIST_MAP_KEYS), set()
    for at, item in enumerate(items) if schema.get(LIST_TYPE) in ("set", "map") else ():
        name = json.dumps([*map(item.get, keys)] if keys and isinstance(item, dict) else item)
        if name in seen:
            message = f"an earlier item has the same {' and '.join(keys or ['value'])}"
            yield Fault("INVALID_VALUE", (*steps, at), message, "remove one of them")
        seen.add(name)
