"""An instance's spec as the API server holds it, which is not always what was applied."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from krender.core.simpleschema import PRESERVE_UNKNOWN, member_schema


def pruned(schema: Mapping[str, Any], value: Any) -> Any:
    """Without the fields that the schema lacks."""
    if isinstance(value, list) and "items" in schema:
        return [pruned(schema["items"], item) for item in value]
    if not isinstance(value, dict) or schema.get(PRESERVE_UNKNOWN):
        return value
    members = {key: member_schema(dict(schema), key) for key in value}
    return {key: pruned(member, value[key]) for key, member in members.items() if member}


def with_stored_defaults(new: Any, old: Any, admitted: Any) -> Any:
    """`new`, with the defaults that were stored when `old` became `admitted`.

    A default is written once. An apply that leaves the field out, as the one before it did, does
    not touch it, so a later default never reaches it. A list that changes is replaced whole.
    """
    if new == old:
        return admitted
    if not isinstance(admitted, dict) or not isinstance(new, dict):
        return new
    old = old if isinstance(old, dict) else {}
    merged = {
        key: with_stored_defaults(new.get(key), old.get(key), admitted.get(key))
        for key in {**new, **admitted}
    }
    return {key: value for key, value in merged.items() if value is not None or key in new}
