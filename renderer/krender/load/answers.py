"""What the render's child process says to its parent: one line of JSON, never a pickle."""

from __future__ import annotations

import json
import os
import signal
from dataclasses import asdict
from typing import Any, NoReturn

from krender.core.diagnostics import Diagnostic, Location, RenderError
from krender.load.options import Rendered


def encode(result: Rendered | RenderError) -> bytes:
    answer: dict[str, Any]
    if isinstance(result, RenderError):
        answer = {"diagnostics": [_fields(each) for each in result.diagnostics]}
    else:
        warnings = [_fields(each) for each in result.warnings]
        answer = {"diagnostics": warnings, "objects": result.objects, "notes": result.notes}
        answer["children"] = result.children
    return json.dumps(answer, separators=(",", ":"), default=_no_json).encode() + b"\n"


def decode(line: bytes) -> Rendered:
    answer = json.loads(line)
    diagnostics = tuple(map(_diagnostic, answer["diagnostics"]))
    if "objects" not in answer:
        raise RenderError(*diagnostics)
    objects, notes, children = (tuple(answer[key]) for key in ("objects", "notes", "children"))
    return Rendered(objects, diagnostics, notes, children=children)


def timed_out(seconds: float, where: Location | None) -> RenderError:
    message = f"the render was stopped {'here ' if where else ''}after {seconds:g} s"
    fix = (
        "look for an endless loop or a wait, or split the Application; to allow longer, raise "
        "`timeout`, and keep it below Argo CD's own deadline (60 s unless changed)"
    )
    return RenderError(Diagnostic("RENDER_TIMEOUT", message, fix, where))


def died(status: int) -> RenderError:
    how = f"exit code {status}" if status >= 0 else f"signal {-status}, {signal.strsignal(-status)}"
    message = f"the process that runs the compositions ended before it finished ({how})"
    fix = "remove any os._exit() or os.exec call; if it was killed, it may need more memory"
    return RenderError(Diagnostic("RENDER_DIED", message, fix))


def not_started(error: OSError) -> RenderError:
    message = f"the process that runs the compositions could not start: {error.strerror}"
    return RenderError(Diagnostic("RENDER_DIED", message, "check the limits on processes"))


def _fields(diagnostic: Diagnostic) -> dict[str, Any]:
    fields = asdict(diagnostic)
    if diagnostic.location and os.path.exists(diagnostic.location.file):
        # The parent has another working directory.
        fields["location"]["file"] = os.path.abspath(diagnostic.location.file)
    return fields


def _diagnostic(fields: dict[str, Any]) -> Diagnostic:
    location = fields.pop("location")
    return Diagnostic(**fields, location=Location(**location) if location else None)


def _no_json(value: object) -> NoReturn:
    message = f"Kubernetes cannot hold a value of type {type(value).__name__}"
    fix = "use a string, a number, a boolean, None, a list or a dict"
    raise RenderError(Diagnostic("VALUE_NOT_WRITABLE", message, fix))
