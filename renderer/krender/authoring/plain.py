"""Python values as the JSON of an object that is no part of a graph."""

from __future__ import annotations

import enum
import math
from collections.abc import Mapping
from typing import Any

from krender.core.diagnostics import refuse
from krender.expr.access import step


def as_json(value: Any, path: str = "", *, keep_none: bool = False) -> Any:
    """A copy made of JSON's types, without what is None, unless it is to be kept."""
    if value is None and keep_none:
        return None
    if isinstance(value, enum.Enum):
        value = value.value
    if hasattr(type(value), "model_fields"):
        from krender.authoring.models.values import to_cluster

        return to_cluster(value)
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        given = ((str.__str__(k), x) for k, x in value.items() if keep_none or x is not None)
        return {key: as_json(each, step(path, key), keep_none=keep_none) for key, each in given}
    if isinstance(value, list | tuple):
        items = ((n, each) for n, each in enumerate(value) if keep_none or each is not None)
        return [as_json(each, step(path, n), keep_none=keep_none) for n, each in items]
    if type(value) in (str, int, bool) or (type(value) is float and math.isfinite(value)):
        return value
    raise refuse(
        "TYPE_MISMATCH",
        f"this {type(value).__name__} cannot be written as JSON",
        fix="use str, int, finite float, bool, list, and dict with str keys",
        path=path or None,
    )
