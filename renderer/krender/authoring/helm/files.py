"""A chart's values from a file, as `helm -f` reads it."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from krender.authoring import declarations
from krender.core.diagnostics import Diagnostic, RenderError, refuse
from krender.core.text import check_inside, empty_file, is_blank, read_bytes
from krender.core.yamlio import load_documents
from krender.trace import build
from krender.trace.values import Sym


def is_file(layer: Any) -> bool:
    named = isinstance(layer, str) and layer.endswith((".yaml", ".yml", ".json"))
    return named or isinstance(layer, Path)


def values_in(path: str | Path) -> dict[str, Any]:
    base, root = declarations.reading_from()
    check_inside(file := base / path, root)
    if not os.path.lexists(file):
        fix = "commit it, and write its path from the folder of this file"
        raise refuse("YAML_NOT_FOUND", "there is no such file of values", fix=fix)
    documents = load_documents(data := read_bytes(file, root), str(file))
    if collector := declarations.collector():
        if is_blank(data) and file.resolve() not in collector.yaml_read:
            collector.warnings.append(empty_file(file))
        collector.yaml_read.add(file.resolve())
    for number, (value, where) in enumerate(documents):
        if number or not isinstance(value, dict):
            message = "a file of values must be one mapping"
            fix = "write `key: value`, and give each further document a file of its own"
            raise RenderError(Diagnostic("TYPE_MISMATCH", message, fix, where, sensitive=True))
    values: dict[str, Any] = _with_nulls(documents[0][0]) if documents else {}
    return values


def _with_nulls(value: Any) -> Any:
    """None would be left out, but to Helm a null drops the chart's default."""
    if isinstance(value, dict):
        return {key: _with_nulls(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(_with_nulls, value)]
    return Sym(build.literal(None)) if value is None else value
