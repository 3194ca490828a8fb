"""Python values as the JSON of an object that is no part of a graph."""

from __future__ import annotations

import enum
import math
from collections.abc import Mapping
from typing import Any

from krender.core.diagnostics import refuse
from krender.expr.access import step


def as_json(value: Any, path: str = "") -> Any:
    """A copy made of JSON's types, without what is None."""
    if isinstance(value, enum.Enum):
        value = value.value
    if hasattr(type(value), "model_fields"):
        from krender.authoring.model_values import to_cluster

        return to_cluster(value)
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        given = ((str.__str__(key), each) for key, each in value.items() if each is not None)
        return {key: as_json(each, step(path, key)) for key, each in given}
    if isinstance(value, list | tuple):
        return [as_json(each, step(path, n)) for n, each in enumerate(value) if each is not None]
    if type(value) in (str, int, bool) or (type(value) is float and math.isfinite(value)):
        return value
    raise refuse(
        "TYPE_MISMATCH",
        f"this {type(value).__name__} cannot be written as JSON",
        fix="use str, int, finite float, bool, list, and dict with str keys",
        path=path or None,
    )
