"""A kustomization: checked for all that is not in the project, then built by kustomize."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from krender.core.diagnostics import Diagnostic, Location, Problems, RenderError
from krender.core.objects import Object, dig, identity
from krender.core.text import check_inside, read_bytes
from krender.core.yaml_lines import Steps, field_line, layered
from krender.core.yamlio import load_documents, load_objects
from krender.load.imports import KUSTOMIZATIONS
from krender.load.programs import run_kustomize

# kustomize reads its keys in any case.
_RESOURCES = ("resources", "bases", "components")
_PLUGINS = ("generators", "transformers", "validators")
_PATCHES = ("patches", "patchesstrategicmerge", "patchesjson6902")
_GENERATED = {"configmapgenerator": "ConfigMap", "secretgenerator": "Secret"}
_WITH_PATHS = ("crds", "configurations", "openapi", "replacements", *_PATCHES, *_GENERATED)
_PATH_KEYS = ("path", "paths", "files", "envs", "env", "targetfilepath")
_REMOTE = re.compile(r"(?i)[a-z][a-z0-9+.-]*://|git::|git@|gh:|github\.com[/:]")
_SSH_USER = re.compile(r"[A-Za-z][\w-]*@.*[:/]")
_CONTENT_HASH = re.compile(r"-[24-9bcdfghkmt]{10}$")
_HIDES_A_DOCUMENT = rb"\0|\r(?!\n)|\n\xef\xbb\xbf|(?m:^\{)"
_HELM_FIX = "use `helm_release`, or commit the output of `helm template`"


class Document(NamedTuple):
    object: Object
    location: Location
    name: str  # for its id, so without the hash that kustomize adds
    is_built: bool = False

    @property
    def metadata(self) -> Object:
        return self.object.get("metadata") or {}

    def with_metadata(self, metadata: Object) -> Document:
        return self._replace(object={**self.object, "metadata": metadata})


def kustomization_in(folder: Path) -> Path | None:
    return next((folder / name for name in KUSTOMIZATIONS if os.path.lexists(folder / name)), None)


def is_remote(path: str) -> bool:
    return bool(_REMOTE.match(path))


class Kustomization:
    """Making one reads every file that it uses, and raises what forbids a build."""

    def __init__(self, file: Path, root: Path) -> None:
        self.file, self.root = file, root
        self.read: set[Path] = set()
        self._sources: dict[str, list[tuple[Object, Location]]] = {}  # by kind
        self._patches: list[tuple[Any, Location]] = []
        self._problems = Problems()
        with self._problems.collecting():
            self._walk(file, ())
        self._problems.raise_errors()

    def build(self) -> list[Document]:
        where = Location(str(self.file))
        try:
            built = load_objects(run_kustomize(self.file.parent, self.root), "kustomize")
        except RenderError as error:
            raise RenderError(*(replace(x, location=where) for x in error.diagnostics)) from None
        return [self._traced(obj, where) for obj, _ in built]

    def _walk(self, file: Path, above: tuple[Path, ...], *, plugins: bool = False) -> None:
        folder = Path(os.path.realpath(file.parent))
        if folder in above:
            message, fix = "this leads back to a kustomization that includes it", "remove it"
            raise _refusal("KUSTOMIZATION_INVALID", message, fix)
        if folder / file.name in self.read and not plugins:
            return
        documents = load_documents(self._bytes(folder / file.name), str(file))
        if len(documents) != 1 or not isinstance(documents[0][0], dict):
            message, fix = "a kustomization must be one mapping", "list files under `resources:`"
            raise _refusal("KUSTOMIZATION_INVALID", message, fix, file)
        fields, start = documents[0]
        for key, value in fields.items():
            name = key.casefold()
            if name in ("helmcharts", "helmchartinflationgenerator") and value:
                message = f"`{key}` runs Helm and downloads charts, and a render does neither"
                where = field_line(start, [key])
                self._problems.add(Diagnostic("KUSTOMIZATION_HELM", message, _HELM_FIX, where))
            for n, entry in enumerate(value if isinstance(value, list) else [value]):
                try:
                    if name in (*_RESOURCES, *_PLUGINS) and isinstance(entry, str):
                        self._include(entry, (*above, folder), plugins or name in _PLUGINS)
                    elif name in _WITH_PATHS:
                        self._use(name, entry, folder, start, (key, n))
                except RenderError as error:
                    where = field_line(start, [key, n])
                    self._problems.add(*(each.at(where) for each in error.diagnostics))

    def _include(self, entry: str, folders: tuple[Path, ...], plugins: bool) -> None:
        if plugins and _is_inline(entry):
            for config, _ in _inline_objects(entry):
                self._plugin(config, None, folders)
        elif (path := self._local(entry, folders[-1])).is_dir():
            if (file := kustomization_in(path)) is None:
                message = f"the folder `{entry}` has no kustomization.yaml"
                raise _refusal("KUSTOMIZATION_INVALID", message, "add one, or list its files")
            self._walk(file, folders, plugins=plugins)
        else:
            for obj, where in load_objects(_whole(self._bytes(path), path), str(path)):
                if plugins:
                    self._plugin(obj, where, folders)
                else:
                    self._sources.setdefault(obj["kind"], []).append((obj, where))

    def _plugin(self, config: Object, where: Location | None, folders: tuple[Path, ...]) -> None:
        if config["kind"] == "HelmChartInflationGenerator":
            message = "this runs Helm and downloads charts, and a render does neither"
            raise RenderError(Diagnostic("KUSTOMIZATION_HELM", message, _HELM_FIX, where))
        if config["apiVersion"] != "builtin":
            message = f"{config['kind']} is a kustomize plugin, and a render runs no such program"
            fix = "do its work in Python, or commit the output of `kustomize build`"
            raise RenderError(Diagnostic("KUSTOMIZATION_PLUGIN", message, fix, where))
        own = {key: each for key, each in config.items() if key != "metadata"}
        for name in _paths_in(own):
            # It is relative to the kustomization that lists the plugin, which may be further up.
            folder = next((x for x in folders[::-1] if os.path.lexists(x / name)), folders[-1])
            self._bytes(self._local(name, folder))

    def _use(self, key: str, entry: Any, folder: Path, start: Location, steps: Steps) -> None:
        for name in _paths_in({"path": entry} if isinstance(entry, str) else entry):
            data = self._bytes(path := self._local(name, folder))
            if key in _PATCHES and _whole(data, path):
                with suppress(RenderError):  # kustomize judges it
                    self._patches += load_documents(data, str(path))
        if key in _GENERATED and isinstance(entry, dict):
            made = {"kind": _GENERATED[key], "metadata": {"name": entry.get("name")}}
            # An entry's own line may hold a Secret's value.
            where = field_line(start, steps[:1] if made["kind"] == "Secret" else steps)
            self._sources.setdefault(_GENERATED[key], []).append((made, where))

    def _local(self, name: str, folder: Path) -> Path:
        path = Path(os.path.normpath(folder / name))
        if is_remote(name) or (_SSH_USER.match(name) and not os.path.isfile(path)):
            message = "this is fetched from elsewhere, and a render has no network"
            fix = "commit a copy in the project, and name that"
            # A URL may hold a password.
            raise RenderError(Diagnostic("YAML_IS_REMOTE", message, fix, sensitive="@" in name))
        if not os.path.lexists(path):
            message = f"there is no `{name}` beside this kustomization"
            raise _refusal("YAML_NOT_FOUND", message, "correct the path, or commit the file")
        check_inside(path, self.root)
        return path

    def _bytes(self, file: Path) -> bytes:
        data = read_bytes(file, self.root)
        self.read |= {file, file.resolve()}
        return data

    def _traced(self, obj: Object, otherwise: Location) -> Document:
        """kustomize may have put a prefix and a suffix on the name, and changed the namespace."""
        _, kind, namespace, name = map(str, identity(obj))
        written = [
            (own, dig(source, "metadata", "namespace") == namespace, where)
            for source, where in self._sources.get(kind, ())
            if isinstance(own := dig(source, "metadata", "name"), str) and own in name
        ]
        if kind in _GENERATED.values() and not any(_CONTENT_HASH.search(x) for x, *_ in written):
            name = _CONTENT_HASH.sub("", name)
        sources = [((len(own), is_beside), at) for own, is_beside, at in written if own in name]
        where = max(sources, key=lambda each: each[0])[1] if sources else otherwise
        patches = [
            at
            for patch, at in self._patches
            if dig(patch, "kind") == kind and str(dig(patch, "metadata", "name")) in name
        ]
        return Document(obj, layered(where, obj, patches=patches), name, is_built=True)


def _whole(data: bytes, file: Path) -> bytes:
    """kustomize splits a file at `---` in ASCII, and drops all but each piece's first document."""
    for piece in re.split(rb"\n---.*\n", data) if re.search(_HIDES_A_DOCUMENT, data) else ():
        if len(load_documents(piece, str(file))) > 1:
            message = "kustomize would read only a part of this file, and say nothing"
            fix = "save it as UTF-8 with line feeds, and put `---` between its documents"
            raise _refusal("FILE_ENCODING", message, fix, file)
    return data


def _is_inline(entry: str) -> bool:
    return "\n" in entry or entry.lstrip().startswith("{")


def _inline_objects(text: str) -> list[tuple[Object, Location]]:
    try:
        return load_objects(text, "")
    except RenderError as error:
        first = error.diagnostics[0]
        raise _refusal("KUSTOMIZATION_INVALID", first.message, first.fix) from None


def _paths_in(entry: Any) -> Iterator[str]:
    """The files that a patch, a generator, a replacement or a built-in plugin names."""
    for key, value in entry.items() if isinstance(entry, dict) else ():
        name = key.casefold()
        for each in value if isinstance(value, list) else [value]:
            if name == "replacements":
                yield from _paths_in(each)
            elif name in _PATH_KEYS and isinstance(each, str) and each and not _is_inline(each):
                yield each.split("=", 1)[-1] if name == "files" else each


def _refusal(code: str, message: str, fix: str, file: Path | None = None) -> RenderError:
    return RenderError(Diagnostic(code, message, fix, Location(str(file)) if file else None))
