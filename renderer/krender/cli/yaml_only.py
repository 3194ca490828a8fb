"""What `check` takes where there is no Python: more than a render would, as none is made."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from krender.core.diagnostics import Diagnostic, Location, RenderError
from krender.core.objects import Object, crd_kind, dig, is_crd, is_rgd, served_kind
from krender.core.text import read_bytes
from krender.core.yamlio import load_documents, load_objects
from krender.load.discovery import find_sources
from krender.load.imports import KUSTOMIZATIONS, MANIFEST_SUFFIXES, SETTINGS_FILE
from krender.load.settings import folder_of, load_settings

_RGD, _CRD = b"ResourceGraphDefinition", b"CustomResourceDefinition"
_NOT_MANIFESTS = ("Chart.yaml", "pyvenv.cfg")  # a folder with one of these is not entered


class Run(NamedTuple):
    paths: Sequence[Path]
    overrides: dict[str, Any]


def runs_for(paths: Sequence[Path], *, recursive: bool) -> list[Run]:
    """The renders that check one project's paths."""
    settings = load_settings(Path(os.path.commonpath([folder_of(each) for each in paths])))
    if not all(_is_yaml_only(each, settings.root, recursive) for each in paths):
        return [Run(paths, {})]
    tree = _Tree(settings.root)
    given = [x for each in paths for x in (tree.taken(each) if each.is_dir() else [each])]
    tops = [folder_of(each) for each in paths if each.is_dir()]
    below = [x for top in tops for x in _folders_below(top)] if recursive or not given else []
    # Each folder may be another Application, or the same one for another cluster.
    groups = [tree.taken(each) for each in below if tree.has_rgd(each)]
    if groups and not recursive:
        message, fix = "there is nothing to check here, but there are RGDs below", "add -R"
        raise RenderError(Diagnostic("NOTHING_RENDERED", message, fix, Location(str(paths[0]))))
    definitions = tree.definitions([*map(folder_of, paths), *below])
    projects = _projects_in([*tops, *below]) if recursive else []
    runs = [run for each in projects for run in runs_for([each], recursive=True)]
    for group in filter(None, [given, *groups]):
        crds = (*tree.used_by(group, definitions), *settings.crds)
        runs.append(Run(group, {"root": settings.root, "crds": crds, "recursive": False}))
    return runs or [Run(paths, {})]


def _is_yaml_only(path: Path, root: Path, recursive: bool) -> bool:
    if not path.is_dir():
        return path.suffix != ".py" and path.exists()
    folders = [path, *_folders_below(path)] if recursive else [path]
    if not any(name.endswith(".py") for each in folders for name in _names(each)):
        return True
    with suppress(RenderError):
        return not any(each.entries for each in find_sources(path, root, recursive=recursive)[0])
    return False


def _names(folder: Path) -> list[str]:
    with suppress(OSError):  # the render says what cannot be read
        return sorted(os.listdir(folder))
    return []


def _folders_below(top: Path) -> Iterator[Path]:
    for name in _names(top):
        folder = top / name
        if name.startswith(".") or name == "node_modules" or folder.is_symlink():
            continue
        if folder.is_dir() and not {*_NOT_MANIFESTS, SETTINGS_FILE} & {*_names(folder)}:
            yield folder
            yield from _folders_below(folder)


def _projects_in(folders: Sequence[Path]) -> list[Path]:
    inside = (each / name for each in folders for name in _names(each) if name[0] != ".")
    return [x for x in inside if not x.is_symlink() and os.path.isfile(x / SETTINGS_FILE)]


class _Tree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.read = cache(self._read)

    def _read(self, file: Path) -> bytes:
        with suppress(RenderError):
            return read_bytes(folder_of(file) / file.name, self.root)
        return b""

    def files(self, folder: Path) -> list[Path]:
        """Of a kustomization, only its `resources`, since a patch is a part of an object."""
        names = [x for x in _names(folder) if x.endswith(MANIFEST_SUFFIXES) or x in KUSTOMIZATIONS]
        for name in (each for each in names if each in KUSTOMIZATIONS):
            listed: Any = None
            with suppress(RenderError):
                for document, _ in load_documents(self.read(folder / name), name):
                    listed = dig(document, "resources")
            names = [*map(str, listed)] if isinstance(listed, list) else []
            return [folder / each for each in names if os.path.isfile(folder / each)]
        return [folder / name for name in names]

    def taken(self, folder: Path) -> list[Path]:
        """The paths that check a folder; none if it has no object."""
        files = [each for each in self.files(folder) if b"apiVersion" in self.read(each)]
        if any(name in KUSTOMIZATIONS for name in _names(folder)):
            return [each for each in files if _RGD in self.read(each)]
        return [folder] if files else []

    def has_rgd(self, folder: Path) -> bool:
        return any(b"kind: " + _RGD in self.read(x).replace(b'"', b"") for x in self.files(folder))

    def definitions(self, folders: Sequence[Path]) -> dict[tuple[str, str], list[Path]]:
        """By group and kind, the files that define it. One that does not load defines nothing."""
        found: dict[tuple[str, str], list[Path]] = {}
        for file in dict.fromkeys(x for folder in folders for x in self.files(folder)):
            if file.suffix in MANIFEST_SUFFIXES and (
                _RGD in self.read(file) or _CRD in self.read(file)
            ):
                with suppress(RenderError):
                    objects = [obj for obj, _ in load_objects(self.read(file), str(file))]
                    for kind in filter(None, map(_defined_kind, objects)):
                        found.setdefault(kind, []).append(file)
        return found

    def used_by(
        self, paths: Sequence[Path], definitions: dict[tuple[str, str], list[Path]]
    ) -> list[Path]:
        """The files that define kinds which these may name. Of rivals, only a neighbour counts."""
        given = (x for each in paths for x in (self.files(each) if each.is_dir() else [each]))
        files = [folder_of(each) / each.name for each in given]
        text, folders = b"".join(map(self.read, files)), {each.parent for each in files}
        used = []
        for (group, kind), rivals in definitions.items():
            near = [each for each in rivals if each.parent in folders] or rivals
            if (
                len(near) == 1
                and near[0] not in files
                and group.encode() in text
                and kind.encode() in text
            ):
                used.append(near[0])
        return [*dict.fromkeys(used)]


def _defined_kind(obj: Object) -> tuple[str, str] | None:
    if is_crd(obj):
        return crd_kind(obj)
    return (str(served_kind(obj)[0]), str(served_kind(obj)[1])) if is_rgd(obj) else None
