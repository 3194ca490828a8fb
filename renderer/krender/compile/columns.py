"""Printer columns, checked against the models."""

from __future__ import annotations

import re
from typing import Any

from krender.authoring.compositions import Column
from krender.compile.static_types import openapi
from krender.core.diagnostics import refuse, suggest
from krender.expr.types import TIMESTAMP, MapOf, Struct, Type


def printer_column(column: Column, instance: Struct) -> dict[str, Any]:
    path = column.path if column.path.startswith(".") else f".{column.path}"
    type_: Type = instance
    for name in () if column.type else re.split(r"[\[\\]", path)[0].split(".")[1:]:
        if isinstance(type_, MapOf):
            type_ = type_.value
            break
        members = type_.members if isinstance(type_, Struct) else {}
        if name not in members:
            message = f"the column `{column.name}` shows `{path}`, and there is no field `{name}`"
            raise refuse("UNKNOWN_FIELD", message, fix=suggest(name, members), path=path)
        type_ = members[name].type
    shown = (openapi(type_) or {}).get("type")
    if column.type not in (None, "string", "date", *_SCALARS):
        fix = suggest(str(column.type), ("string", "date", *_SCALARS))
        raise refuse("INVALID_COMPOSITION", f"no column is of type `{column.type}`", fix=fix)
    inferred = "date" if type_ == TIMESTAMP else shown if shown in _SCALARS else "string"
    made: dict[str, Any] = {"name": column.name, "type": column.type or inferred, "jsonPath": path}
    if column.description:
        made["description"] = column.description
    return {**made, "priority": 1} if column.wide else made


_SCALARS = ("boolean", "integer", "number")
