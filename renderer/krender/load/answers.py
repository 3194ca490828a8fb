"""What the render's child process says to its parent: lines of JSON, never a pickle.

A line is a `refusal` as it happens, a request for `kustomize`, or the answer, which is the last.
"""

from __future__ import annotations

import json
import os
from typing import Any, NoReturn

from krender.core.diagnostics import Diagnostic, Location, RenderError
from krender.core.options import Rendered
from krender.load.sandbox.places import Places

_PARTS = ("objects", "notes", "children")  # of Rendered
_FIELDS = ("code", "message", "fix", "path", "severity", "sensitive")


def line_of(message: dict[str, Any]) -> bytes:
    return json.dumps(message, separators=(",", ":"), default=_no_json).encode() + b"\n"


def encode(result: Rendered | RenderError) -> dict[str, Any]:
    if isinstance(result, RenderError):
        return {"diagnostics": [*map(fields_of, result.diagnostics)]}
    parts = {name: getattr(result, name) for name in _PARTS}
    return {"diagnostics": [*map(fields_of, result.warnings)], **parts}


def decode(answer: dict[str, Any], places: Places) -> Rendered | RenderError:
    diagnostics = tuple(diagnostic_of(each, places) for each in answer["diagnostics"])
    if "objects" not in answer:
        return RenderError(*diagnostics)
    parts: dict[str, Any] = {name: tuple(answer[name]) for name in _PARTS}
    return Rendered(warnings=diagnostics, **parts)


def fields_of(diagnostic: Diagnostic) -> dict[str, Any]:
    fields = {name: getattr(diagnostic, name) for name in _FIELDS}
    if where := diagnostic.location:
        # The parent has another working directory.
        file = os.path.abspath(where.file) if os.path.lexists(where.file) else where.file
        fields["location"] = file, where.line
    return fields


def diagnostic_of(fields: dict[str, Any], places: Places) -> Diagnostic:
    where = None
    if "location" in fields:
        file, line = fields["location"]
        # The parent shows the line, and can read what the child cannot.
        may_show = not os.path.exists(file) or (os.path.isfile(file) and places.hold(file))
        where = Location(file, int(line) if may_show else 0)
    return Diagnostic(**{name: fields[name] for name in _FIELDS}, location=where)


def _no_json(value: object) -> NoReturn:
    message = f"Kubernetes cannot hold a value of type {type(value).__name__}"
    fix = "use a string, a number, a boolean, None, a list or a dict"
    raise RenderError(Diagnostic("VALUE_NOT_WRITABLE", message, fix))
