"""Rendered files, which anyone may have written."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from krender.core.diagnostics import Diagnostic, Location, Problems, RenderError
from krender.core.objects import Identity, Object, dig, identity, is_rgd, merged
from krender.core.yamlio import load_objects
from krender.emit.tree import written_files


def read_rendered(file: Path) -> list[Object]:
    """The objects as they are, with no check but what a diff relies on. A pipe will do."""
    try:
        data = file.read_bytes()
    except OSError as error:
        message, fix = f"this cannot be read: {error.strerror}", "check the path"
        raise RenderError(
            Diagnostic("FILE_UNREADABLE", message, fix, Location(str(file)))
        ) from None
    found = load_objects(data, str(file))
    problems = Problems()
    seen: dict[Identity, Object] = {}
    for obj, location in found:
        flaws = [*_flaws(obj)]
        if not flaws and identity(obj).name and seen.setdefault(identity(obj), obj) != obj:
            flaws.append(("metadata.name", f"{identity(obj)} is here twice, with two contents"))
        for path, message in flaws:
            fix = "correct the file, or render it again"
            problems.add(
                Diagnostic("DIFF_INPUT_INVALID", message, fix, location, path, sensitive=True)
            )
    problems.raise_errors()
    return [obj for obj, _ in found]


def read_output(folder: Path, others: Iterable[Path]) -> list[Object]:
    """What `render --output-dir` wrote, with its overlay applied, and the manifests beside it."""
    files, patch = written_files(folder)
    objects = [obj for file in (*files, *others) for obj in read_rendered(file)]
    patches = load_objects(patch.read_bytes(), str(patch)) if patch else []
    changes = {identity(each): each for each, _ in patches}
    return [merged(obj, changes.get(identity(obj), {})) for obj in objects]


def _flaws(obj: Object) -> Iterator[tuple[str, str]]:
    shapes: dict[str, type] = {"metadata.namespace": str, "metadata.labels": dict}
    shapes |= {"metadata.annotations": dict, "metadata.name": str}
    required = [] if dig(obj, "metadata", "generateName") else ["metadata.name"]
    if is_rgd(obj):
        required = ["metadata.name", "spec.schema.kind", "spec.schema.apiVersion"]
        shapes |= {f"spec.schema.{key}": str for key in ("kind", "apiVersion", "group", "scope")}
        shapes |= {f"spec.schema.{key}": dict for key in ("status", "metadata")}
        shapes |= {"spec.resources": list, "spec.schema.additionalPrinterColumns": list}
    for path, shape in shapes.items():
        value = dig(obj, *path.split("."))
        if path in required and not value:
            yield path, f"this {obj['kind']} has no `{path}`"
        elif value is not None and not isinstance(value, shape):
            yield path, f"`{path}` is not a {_SHAPES[shape]}"


_SHAPES: dict[type, str] = {str: "string", dict: "map", list: "list"}
