"""Values made outside Kubernetes, such as an image's name, which each instance binds."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from krender.core import keys
from krender.core.diagnostics import Diagnostic, Location, RenderError, refuse, suggest
from krender.core.frozen import frozen
from krender.expr.nodes import Select
from krender.expr.types import STRING, MapOf
from krender.trace.session import session
from krender.trace.values import Sym, Symbolic

Output = tuple[str, str]  # an artifact's name, and the name of one of its outputs


def key(prefix: str, name: str) -> str:
    """TypeKro's key: the hash of the name as JavaScript writes it in JSON.

    An imported RGD has only the hash, so a name that is such a key stands for itself.
    """
    if re.fullmatch(f"{prefix}_[0-9a-f]{{64}}", name):
        return name
    return f"{prefix}_{hashlib.sha256(json.dumps(name, ensure_ascii=False).encode()).hexdigest()}"


def _checked(name: object) -> str:
    if not isinstance(name, str) or not name:
        message = "an artifact and its outputs are named by constant strings"
        raise refuse("INVALID_ARTIFACT", message, fix='write `artifact("build").output("image")`')
    return name


@frozen
class Artifact:
    name: str

    def output(self, name: str) -> str:
        run = session("an artifact's output")
        run.artifacts[self.name, _checked(name)] = None
        outputs = MapOf(STRING)
        field = Select(
            Select(run.schema, "spec"), keys.ARTIFACT_BINDINGS_FIELD, type=MapOf(outputs)
        )
        bound = Select(
            Select(field, key("r", self.name), type=outputs), key("o", name), type=STRING
        )
        return Sym(bound)  # type: ignore[return-value]


def artifact(name: str) -> Artifact:
    """Bound by `instance(..., artifacts={name: {output: value}})`. It is plain text: no secrets."""
    return Artifact(_checked(name))


def bindings(
    given: Any, used: Collection[Output], location: Location | None
) -> dict[str, dict[str, Any]]:
    """The value of the bindings field, which must bind just the outputs in use."""
    found: list[Diagnostic] = []

    def problem(code: str, output: Output, message: str, fix: str) -> None:
        found.append(Diagnostic(code, message, fix, location, "artifacts." + ".".join(output)))

    given = {} if given is None else given
    if not isinstance(given, Mapping) or not all(isinstance(v, Mapping) for v in given.values()):
        message, fix = "`artifacts` is a dict of dicts", 'write `{"build": {"image": "..."}}`'
        raise RenderError(Diagnostic("INVALID_ARTIFACT", message, fix, location))
    bound = {
        (str(a), str(o)): value for a, outputs in given.items() for o, value in outputs.items()
    }
    for output in (each for each in used if each not in bound):
        fix = f'add `artifacts={{"{output[0]}": {{"{output[1]}": ...}}}}`'
        problem(
            "ARTIFACT_UNBOUND", output, "the composition uses this output, and it is not bound", fix
        )
    for output, value in bound.items():
        if output not in used:
            fix = suggest(".".join(output), map(".".join, used))
            problem("ARTIFACT_UNKNOWN", output, "the composition does not use this output", fix)
        elif not isinstance(value, str | Symbolic):
            problem("INVALID_ARTIFACT", output, "an output is a str", "convert it with `str()`")
    if found:
        raise RenderError(*found)
    field: dict[str, dict[str, Any]] = {}
    for (name, output_name), value in sorted(bound.items(), key=lambda pair: pair[0]):
        field.setdefault(key("r", name), {})[key("o", output_name)] = value
    return field


def check_written(field: Any, used: Collection[Output], location: Location | None) -> None:
    """The bindings field of an instance, which has hashes for names."""
    names = {
        key(prefix, name): name for pair in used for prefix, name in zip("ro", pair, strict=True)
    }

    def unhashed(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {names.get(each, each): unhashed(held) for each, held in value.items()}

    bindings(unhashed(field), used, location)
