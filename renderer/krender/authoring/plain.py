"""Objects that are no part of a graph, and existing YAML."""

from __future__ import annotations

import enum
import glob
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from krender.authoring import declarations
from krender.core.diagnostics import Location, refuse, user_location
from krender.core.objects import Object
from krender.core.text import read_bytes
from krender.core.yamlio import load_objects
from krender.expr.access import step
from krender.load.imports import KUSTOMIZATIONS
from krender.trace.values import running

_SUFFIXES = (".yaml", ".yml", ".json")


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


def yaml_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Existing YAML: a file, a glob or a folder, relative to the calling file.

    Inside a composition its objects join the graph, and their handles are returned by id: the kind
    and the name in camel case, as in `configMapSettings`. At module level they are plain objects.
    """
    found = [pair for file in _files(os.fspath(path)) for pair in _objects(file)]
    if not found:
        raise refuse("YAML_NOT_FOUND", f"`{path}` holds no Kubernetes object", fix="check the path")
    if running.trace is None:
        for obj, location in found:
            declarations.declare(
                "`yaml_file`", declarations.Plain(obj, location, hand_written=True)
            )
        return {}
    from krender.authoring.resources import resource

    return {id_: resource(id_, obj) for obj, _ in found for id_ in [_id_for(obj)]}


def _files(pattern: str) -> list[Path]:
    caller = user_location()
    base = Path(caller.file).parent if caller else Path()
    exact = base / pattern
    matches = (
        [exact]
        if exact.exists()
        else map(base.joinpath, glob.glob(pattern, root_dir=base, recursive=True))
    )
    files: list[Path] = []
    for match in sorted(matches):
        inside = sorted(match.iterdir()) if match.is_dir() else [match]
        if any(each.name in KUSTOMIZATIONS for each in inside):
            raise refuse(
                "YAML_IS_KUSTOMIZATION",
                f"`{pattern}` is a kustomization, which krender does not build",
                fix="commit the output of `kustomize build`, or name the files themselves",
            )
        files.extend(each for each in inside if each is match or each.suffix in _SUFFIXES)
    return files


def _objects(file: Path) -> list[tuple[Object, Location]]:
    collector = declarations.collector()
    root = collector.settings.root if collector else Path(file.resolve().anchor)
    text = read_bytes(file, root)
    if collector is not None:
        collector.yaml_read.add(file.resolve())
    return load_objects(text, os.path.normpath(file))


def _id_for(obj: Object) -> str:
    name = str(obj.get("metadata", {}).get("name", ""))
    words = "".join(each if each.isascii() and each.isalnum() else " " for each in name).split()
    kind: str = obj["kind"]
    return kind[0].lower() + kind[1:] + "".join(word[0].upper() + word[1:] for word in words)
