"""Which files beside the compositions are manifests, as Argo CD would judge them."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from krender.core.diagnostics import Diagnostic, Location, Problems, RenderError
from krender.core.text import decode, read_bytes
from krender.core.yamlio import load_documents
from krender.load.generated import is_generated

GENERATOR_TYPE = ("krender.dev/v1alpha1", "Render")  # configures krender's kustomize generator
_ARGO_CD_SKIP = b"+argocd:skip-file-rendering"
_OBJECT_KEYS = frozenset({"apiVersion", "kind", "metadata"})
_TYPE_LINES = r"(?m)^apiVersion: +(?![\"']?krender\.dev/).+\nkind: "


def is_passed_through(file: Path, root: Path, problems: Problems) -> bool:
    data = read_bytes(file, root)
    if _ARGO_CD_SKIP in data.replace(b"\0", b"") or is_generated(file):
        return False
    if file.suffix != ".jsonnet":
        return _holds_objects(data, file)
    message = "Argo CD would evaluate this file; krender cannot, so its objects would be pruned"
    fix = f"commit its output in its place, or add the comment `// {_ARGO_CD_SKIP.decode()}`"
    problems.add(Diagnostic("JSONNET_NOT_RENDERED", message, fix, Location(str(file))))
    return False


def warn_of_suffix(file: Path, root: Path, problems: Problems) -> None:
    with suppress(RenderError):
        if is_passed_through(file, root, problems):
            message = f"this is not rendered: as in Argo CD, `{file.suffix}` is no manifest"
            fix = f"rename it to end in {file.suffix.lower()}"
            where = Location(str(file))
            problems.add(Diagnostic("SUFFIX_CASE", message, fix, where, severity="warning"))


def warn_of_bare_list(file: Path, data: bytes, problems: Problems) -> None:
    if b"apiVersion" not in data or _ARGO_CD_SKIP in data or is_generated(file):
        return
    with suppress(RenderError):
        for value, where in load_documents(data, str(file)):
            if isinstance(value, list) and any(map(_is_meant_as_object, value)):
                message = "this is a bare list of objects, which is no manifest: it is left out"
                fix = "put `---` between the objects, or make them the `items` of a List"
                problems.add(
                    Diagnostic("YAML_LEFT_OUT", message, fix, where, None, "warning", True)
                )


def _holds_objects(data: bytes, file: Path) -> bool:
    """True for a manifest with a mistake in it too, so that loading it refuses the render."""
    narrow = data.replace(b"\0", b"")
    if sum(key.encode() in narrow for key in _OBJECT_KEYS) < 2:
        return False
    try:
        text = decode(data, str(file))
        if re.search(_TYPE_LINES, text):  # spares the usual manifest a second parse
            return True
        return any(_is_meant_as_object(value) for value, _ in load_documents(text, str(file)))
    except RenderError:
        return b"apiVersion" in narrow


def _is_meant_as_object(value: Any) -> bool:
    if isinstance(value, str):  # as when each space is a no-break one
        return "apiVersion:" in value
    if not isinstance(value, dict):
        return False
    if value.get("kind") == "List" and "items" in value:
        return True
    is_generator = (value.get("apiVersion"), value.get("kind")) == GENERATOR_TYPE
    return len(_OBJECT_KEYS & value.keys()) >= 2 and not is_generator
