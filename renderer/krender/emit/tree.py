"""A render as a folder with a file for each object, for tools that run no plugin."""

from __future__ import annotations

import copy
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from krender.core import keys
from krender.core.diagnostics import Diagnostic, Location, Problems, RenderError
from krender.core.objects import Object, dig, identity, is_crd, is_namespace, is_rgd
from krender.core.yamlio import dump_all
from krender.load.generated import STAMP, header, is_generated
from krender.load.imports import KUSTOMIZATIONS, MANIFEST_SUFFIXES

_STAMP_TEXT = "krender --output-dir replaces the files here whose first line says so.\n"
_BASE = "base"
_PATCH = "allow-breaking-changes.yaml"
_SAFE_PART = re.compile(r"[a-z0-9.-]*")
_LONGEST_STEM = 120


def write_tree(objects: Sequence[Object], folder: Path, *, overlay: bool = False) -> None:
    """Make krender's files in `folder` those of this render, or change nothing and raise."""
    documents = _overlay(objects) if overlay else {n: [o] for n, o in _named(objects).items()}
    files = {
        folder / name: (header(Path(name).name) + dump_all(content)).encode()
        for name, content in documents.items()
    }
    try:
        _refuse_foreign_files(files, folder, overlay)
        stamps = {file.parent / STAMP: _STAMP_TEXT.encode() for file in files}
        _replace(folder, stamps | files)
    except OSError as error:
        message = f"the output cannot be written: {error.strerror}"
        fix = "name a folder that can be written to; the earlier files are as they were"
        where = Location(str(folder))
        raise RenderError(Diagnostic("OUTPUT_NOT_WRITTEN", message, fix, where)) from None


def written_files(folder: Path) -> tuple[list[Path], Path | None]:
    """The files of an output's objects, and the patch if it is an overlay."""
    patch = folder / _PATCH if is_generated(folder / _PATCH) else None
    files = sorted((folder / _BASE if patch else folder).glob("*.yaml"))
    return [x for x in files if x.name not in KUSTOMIZATIONS and is_generated(x)], patch


def _named(objects: Sequence[Object]) -> dict[str, Object]:
    """A name depends on its object alone, so adding an object renames no file."""
    named: dict[str, Object] = {}
    for obj in objects:
        stem = _stem(obj)
        names = (f"{stem}_{n}.yaml" if n else f"{stem}.yaml" for n in range(len(objects)))
        named[next(name for name in names if name not in named)] = obj
    return named


def _stem(obj: Object) -> str:
    from hashlib import sha256

    group, kind, namespace, name = map(str, identity(obj))
    # `kubectl apply -f` goes by name.
    stage = 1 if is_namespace(obj) else 2 if is_crd(obj) else 3 if is_rgd(obj) else 4
    parts = [f"{stage}-{kind.lower()}.{group}".rstrip("."), *filter(None, [namespace]), name]
    stem = "_".join(parts)
    if name and len(stem) <= _LONGEST_STEM and all(map(_SAFE_PART.fullmatch, parts)):
        return stem
    prefix = dig(obj, "metadata", "generateName")
    digest = sha256(ascii([group, kind, namespace, name, prefix]).encode()).hexdigest()[:10]
    return f"{re.sub(r'[^a-z0-9._-]+', '-', stem.lower())[:_LONGEST_STEM]}_{digest}"


def _overlay(objects: Sequence[Object]) -> dict[str, list[Object]]:
    """The normal render as a base, and a patch that adds the one annotation."""
    base = _named([_without_permission(obj) if _is_permitted(obj) else obj for obj in objects])
    patches = [_permission(obj) for obj in objects if _is_permitted(obj)]
    return {
        f"{_BASE}/kustomization.yaml": [_kustomization(list(base))],
        **{f"{_BASE}/{name}": [obj] for name, obj in base.items()},
        _PATCH: patches,
        "kustomization.yaml": [_kustomization([_BASE]) | {"patches": [{"path": _PATCH}]}],
    }


def _kustomization(resources: list[str]) -> Object:
    return {
        "apiVersion": "kustomize.config.k8s.io/v1beta1",
        "kind": "Kustomization",
        "sortOptions": {"order": "fifo"},
        "resources": resources,
    }


def _is_permitted(obj: Object) -> bool:
    return (
        is_rgd(obj) and dig(obj, "metadata", "annotations", keys.ALLOW_BREAKING_CHANGES) == "true"
    )


def _without_permission(rgd: Object) -> Object:
    rgd = copy.deepcopy(rgd)
    del rgd["metadata"]["annotations"][keys.ALLOW_BREAKING_CHANGES]
    if not rgd["metadata"]["annotations"]:
        del rgd["metadata"]["annotations"]
    return rgd


def _permission(rgd: Object) -> Object:
    metadata = {"name": identity(rgd).name, "annotations": {keys.ALLOW_BREAKING_CHANGES: "true"}}
    return {"apiVersion": rgd["apiVersion"], "kind": rgd["kind"], "metadata": metadata}


def _refuse_foreign_files(files: Mapping[Path, bytes], folder: Path, overlay: bool) -> None:
    own = set(_own_files(folder))
    in_the_way = [file for file in files if os.path.lexists(file)]
    if overlay:
        in_the_way += [folder / _BASE] if (folder / _BASE).is_symlink() else []
        in_the_way += filter(_is_manifest, sorted(folder.rglob("*")))
    problems = Problems()
    for file in (each for each in in_the_way if each not in own):
        effect = "replace it" if file in files else "leave it out, so it would be pruned"
        message = f"this is no part of the output, which would {effect}"
        fix = "move it out of the output folder; YAML beside the compositions is passed through"
        problems.add(Diagnostic("OUTPUT_CONFLICT", message, fix, Location(str(file))))
    problems.raise_errors()


def _is_manifest(file: Path) -> bool:
    if not file.is_file():
        return False
    is_data = file.suffix in MANIFEST_SUFFIXES
    return file.name in KUSTOMIZATIONS or (is_data and b"apiVersion" in file.read_bytes())


def _own_files(folder: Path) -> Iterator[Path]:
    yield from filter(is_generated, sorted(folder.glob("*.yaml")))
    base = folder / _BASE
    # It may instead be another render's output, which has no kustomization or has a patch too.
    is_ours = is_generated(base / "kustomization.yaml") and not (base / _PATCH).exists()
    if is_ours and not base.is_symlink():
        yield from filter(is_generated, sorted(base.glob("*.yaml")))
        yield base / STAMP


def _replace(folder: Path, files: Mapping[Path, bytes]) -> None:
    """Write aside, then only rename. Stale files go last: even a kill leaves no object missing."""
    import shutil
    import tempfile

    stale = [file for file in _own_files(folder) if file not in files]
    changed = [file for file, data in files.items() if not _holds(file, data)]
    with ExitStack() as cleanup, ExitStack() as undo:
        for parent in sorted({each for file in files for each in file.parents}):
            if not parent.is_dir():
                parent.mkdir()
                cleanup.callback(_remove_if_empty, parent)
        aside = Path(tempfile.mkdtemp(prefix=".krender-", dir=folder))
        cleanup.callback(shutil.rmtree, aside, ignore_errors=True)
        for number, file in enumerate(changed):
            (aside / f"{number}.new").write_bytes(files[file])
        for number, file in enumerate([*changed, *stale]):
            if os.path.lexists(file):
                kept = shutil.copy2(file, aside / f"{number}.old", follow_symlinks=False)
                undo.callback(os.replace, kept, file)
            else:
                undo.callback(file.unlink, missing_ok=True)
            if file in files:
                os.replace(aside / f"{number}.new", file)
            else:
                file.unlink()
        undo.pop_all()
    if any(file.parent != folder for file in stale):
        _remove_if_empty(folder / _BASE)


def _holds(file: Path, data: bytes) -> bool:
    return file.is_file() and file.read_bytes() == data


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
