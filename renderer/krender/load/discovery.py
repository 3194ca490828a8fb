"""Which files a render of PATH takes.

Argo CD prunes what a render leaves out, so a file that cannot be judged stops the render.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from krender.core.diagnostics import Diagnostic, Location, Problems, RenderError
from krender.core.frozen import frozen
from krender.core.text import decode, empty_file, is_blank, read_bytes
from krender.core.yamlio import load_documents
from krender.emit.tree import is_generated
from krender.load.imports import (
    KUSTOMIZATIONS,
    SETTINGS_FILE,
    ImportGraph,
    imports_krender,
    is_entry_name,
    is_installed,
)
from krender.load.settings import folder_of
from krender.load.vendored import is_vendored

__all__ = ["Source", "find_sources", "imports_krender"]

GENERATOR_TYPE = ("krender.dev/v1alpha1", "Render")  # configures krender's kustomize generator
_MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
_ARGO_CD_SKIP = b"+argocd:skip-file-rendering"
_NOT_THE_PROJECTS = ("__pycache__", "node_modules", "site-packages")
_SCOUTED_FOLDERS = 500  # a warning is not worth reading a whole monorepo
_OBJECT_KEYS = frozenset({"apiVersion", "kind", "metadata"})
_TYPE_LINES = re.compile(r"^apiVersion: +(?![\"']?krender\.dev/).+\nkind: ", re.MULTILINE)


@frozen
class Source:
    folder: Path  # importable while its entries run
    entries: tuple[Path, ...]
    yaml_files: tuple[Path, ...]  # passed through, unless a composition reads them


def find_sources(
    path: Path, root: Path, *, recursive: bool, beside: Sequence[Path] = ()
) -> tuple[list[Source], list[Diagnostic]]:
    """The folders to render, with absolute and sorted paths, and warnings. Raises RenderError.

    `beside` are the paths of the same render, whose files are not left out.
    """
    finder = _Finder(root.resolve())
    folder = folder_of(path)
    if not os.path.lexists(path):
        message, fix = "there is no such file or folder", "check the path"
        raise RenderError(Diagnostic("PATH_NOT_FOUND", message, fix, Location(str(path))))
    if not path.is_dir():
        sources = [finder.named_file(folder / path.name)]
    elif recursive:
        sources = [finder.source(folder, finder.entries(folder)), *finder.sources_below(folder)]
    else:
        sources = [finder.source(folder, finder.entries(folder))]
        finder.warn_of_left_out(sources[0], {each.resolve() for each in beside})
    finder.problems.raise_errors()
    return sources, finder.problems.found


def manifests_below(folder: Path, root: Path, *, recursive: bool) -> list[Source]:
    """What a directory source of Argo CD takes from a folder with no composition."""
    finder = _Finder(root)
    folders = [folder, *finder._folders_below(folder)] if recursive else [folder]
    sources = [finder.source(each, ()) for each in folders]
    finder.problems.raise_errors()
    return sources


class _Finder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.problems = Problems()
        self._readable: set[Path] = set()
        self._read = lru_cache(maxsize=16)(lambda file: read_bytes(Path(file), root))
        self.graph = ImportGraph(self._read, str(root))

    def named_file(self, file: Path) -> Source:
        read_bytes(file, self.root)
        if file.suffix != ".py":
            return Source(file.parent, (), (file,))
        if not self.graph.is_composition(str(file)):
            message = "this file does not import krender, itself or through other local files"
            fix = "name a composition file; other scripts are never run"
            self._report("NOT_A_COMPOSITION", message, fix, file)
            self._check_imports(file)
        self._check_readable(file)
        return Source(file.parent, (file,), ())

    def entries(self, folder: Path) -> tuple[Path, ...]:
        found = []
        for file in self._listing(folder):
            if is_entry_name(file.name) and not file.is_dir():
                with self.problems.collecting():
                    if self.graph.is_composition(str(file)):
                        found.append(file)
                        self._check_readable(file)
                    elif not is_vendored(str(file), str(self.root)):
                        self._check_imports(file)
                        self._warn_if_empty(file)
            elif file.suffix != ".py" and is_entry_name(file.stem + file.suffix.lower()):
                self._refuse_suffix(file)
        return tuple(found)

    def source(self, folder: Path, entries: tuple[Path, ...]) -> Source:
        kustomizations = [folder / name for name in KUSTOMIZATIONS]
        if any(os.path.lexists(file) and not is_generated(file) for file in kustomizations):
            return Source(folder, entries, ())
        manifests = []
        for file in self._listing(folder):
            if file.suffix in (*_MANIFEST_SUFFIXES, ".jsonnet") and not file.is_dir():
                with self.problems.collecting():
                    if self._is_passed_through(file):
                        manifests.append(file)
                    else:
                        self._warn_if_empty(file)
                        self._warn_of_bare_list(file)
            elif file.suffix.lower() in _MANIFEST_SUFFIXES:
                self._warn_of_suffix(file)
            elif file.name != SETTINGS_FILE == file.name.lower():
                message, fix = "these settings are not read", f"rename it to {SETTINGS_FILE}"
                self._report("SUFFIX_CASE", message, fix, file)
        return Source(folder, entries, tuple(manifests))

    def sources_below(self, top: Path) -> Iterator[Source]:
        for folder in self._folders_below(top):
            if not (entries := self.entries(folder)):
                continue
            yield self.source(folder, entries)
            for file in _settings_between(top, folder):
                message = "this starts another project, whose settings this render would ignore"
                self._report("MIXED_PROJECTS", message, "render that folder by itself", file)

    def imported(self, entries: Sequence[Path]) -> set[str]:
        files: set[str] = set()
        for entry in entries:
            with suppress(RenderError):
                files.update(self.graph.reached(str(entry)))
        return files

    def declares_applications(self, entries: Sequence[Path]) -> bool:
        with suppress(RenderError):
            imports = (self.graph.imports(file) for file in sorted(self.imported(entries)))
            return any(name == "krender.apps" for each in imports for name, _ in each)
        return False

    def warn_of_left_out(self, source: Source, rendered: set[Path]) -> None:
        if self.declares_applications(source.entries):
            return  # what lies below is for its Applications
        scout = Scout(self.root)
        below = [
            entry
            for folder in islice(scout._folders_below(source.folder), _SCOUTED_FOLDERS)
            if not _settings_between(source.folder, folder)
            for entry in scout.entries(folder)
            if not rendered & {folder, entry}
        ]
        imported = self.imported(source.entries if below else ())
        if names := [str(f.relative_to(source.folder)) for f in below if str(f) not in imported]:
            more = f" and {len(names) - 10} more" if len(names) > 10 else ""
            message = f"composition files below are not rendered: {', '.join(names[:10])}{more}"
            fix = "add -R (`recursive`) to render them, or start their names with `_`"
            where = Location(str(source.folder))
            self.problems.add(
                Diagnostic("COMPOSITIONS_LEFT_OUT", message, fix, where, severity="warning")
            )

    def _warn_of_suffix(self, file: Path) -> None:
        with suppress(RenderError):
            if self._is_passed_through(file):
                message = f"this is not rendered: as in Argo CD, `{file.suffix}` is no manifest"
                fix = f"rename it to end in {file.suffix.lower()}"
                where = Location(str(file))
                self.problems.add(
                    Diagnostic("SUFFIX_CASE", message, fix, where, severity="warning")
                )

    def _refuse_suffix(self, file: Path) -> None:
        with suppress(RenderError):
            if self.graph.is_composition(str(file)):
                message = f"this imports krender, and Python takes no `{file.suffix}` for a module"
                self._report("SUFFIX_CASE", message, "rename it to end in .py", file)

    def _warn_if_empty(self, file: Path) -> None:
        if is_blank(self._read(str(file))):
            self.problems.add(empty_file(file))

    def _warn_of_bare_list(self, file: Path) -> None:
        data = self._read(str(file))
        if b"apiVersion" not in data or _ARGO_CD_SKIP in data or is_generated(file):
            return
        with suppress(RenderError):
            for value, where in load_documents(data, str(file)):
                if isinstance(value, list) and any(map(_is_meant_as_object, value)):
                    message = "this is a bare list of objects, which is no manifest: it is left out"
                    fix = "put `---` between the objects, or make them the `items` of a List"
                    self.problems.add(
                        Diagnostic("YAML_LEFT_OUT", message, fix, where, None, "warning", True)
                    )

    def _check_readable(self, entry: Path) -> None:
        """Reading every file that it imports also refuses one that leads outside the root."""
        for file in map(Path, self.graph.reached(str(entry))):
            if file not in self._readable and b"\0" in self._read(str(file)):
                message = "this holds NUL bytes, as UTF-16 does, and Python cannot read it"
                self._report("FILE_ENCODING", message, "save the file as UTF-8", file)
            self._readable.add(file)

    def _check_imports(self, script: Path) -> None:
        """A composition whose library has gone looks like any other script. Say so."""
        if b"__main__" in read_bytes(script, self.root):
            return
        for file in self.graph.reached(str(script)):
            for name, line in self.graph.imports(file):
                if missing := self._missing_module(name, file, script):
                    self.problems.add(_unresolved(script, *missing, Location(file, line)))

    def _missing_module(self, name: str, importer: str, script: Path) -> tuple[str, bool] | None:
        """The module that cannot be found, and whether it is surely the project's own."""
        if not name.startswith(".") and is_installed(name):
            return None
        found = list(self.graph.resolve(name, importer, str(script)))
        parts = name.lstrip(".").split(".")
        is_module = any(each.endswith(".py") and "__init__.py" not in each for each in found)
        attributes = 1 if found and found[-1].endswith(".py") else 0  # of a package
        if is_module or len(found) + attributes >= len(parts) or parts[len(found)] == "*":
            return None
        holder = Path(found[-1].removesuffix("__init__.py")) if found else Path(importer).parent
        if any(holder.glob(f"{parts[len(found)]}.*so")):  # an extension module
            return None
        is_package = any(each.endswith("__init__.py") for each in found)
        return ".".join(parts[: len(found) + 1]), is_package or name.startswith(".")

    def _is_passed_through(self, file: Path) -> bool:
        data = read_bytes(file, self.root)
        if _ARGO_CD_SKIP in data.replace(b"\0", b"") or is_generated(file):
            return False
        if file.suffix != ".jsonnet":
            return _holds_objects(data, file)
        message = "Argo CD would evaluate this file; krender cannot, so its objects would be pruned"
        fix = f"commit its output in its place, or add the comment `// {_ARGO_CD_SKIP.decode()}`"
        self._report("JSONNET_NOT_RENDERED", message, fix, file)
        return False

    def _folders_below(self, top: Path) -> Iterator[Path]:
        for path in self._listing(top):
            if path.name.startswith(".") or path.name in _NOT_THE_PROJECTS or path.is_symlink():
                continue
            if path.is_dir() and not os.path.exists(path / "pyvenv.cfg"):
                yield path
                yield from self._folders_below(path)

    def _listing(self, folder: Path) -> list[Path]:
        try:
            if os.access(folder, os.X_OK):
                return [folder / name for name in sorted(os.listdir(folder))]
            cause = "Permission denied"
        except OSError as error:
            cause = str(error.strerror)
        self._report("FILE_UNREADABLE", f"this cannot be read: {cause}", "make it readable", folder)
        return []

    def _report(self, code: str, message: str, fix: str, path: Path) -> None:
        self.problems.add(Diagnostic(code, message, fix, Location(str(path))))


class Scout(_Finder):
    """Looks around a project. It raises nothing: what is not rendered is no render's problem."""

    def folders(self) -> Iterator[Path]:
        yield self.root
        yield from (
            x for x in self._folders_below(self.root) if not _settings_between(self.root, x)
        )


def _unresolved(script: Path, module: str, is_local: bool, where: Location) -> Diagnostic:
    return Diagnostic(
        "IMPORT_NOT_FOUND",
        f"there is no module `{module}`, so krender cannot tell whether {script.name} is a "
        "composition, and does not run it",
        f"correct the import, or put a {SETTINGS_FILE} in the folder that holds the module; if "
        f"this is no composition, rename it to _{script.name}",
        where,
        severity="error" if is_local else "warning",
    )


def _settings_between(top: Path, folder: Path) -> list[Path]:
    depth = len(folder.parts) - len(top.parts)
    files = (each / SETTINGS_FILE for each in [folder, *folder.parents][:depth])
    return [file for file in files if os.path.exists(file)]


def _holds_objects(data: bytes, file: Path) -> bool:
    """True for a manifest with a mistake in it too, so that loading it refuses the render."""
    narrow = data.replace(b"\0", b"")
    if sum(key.encode() in narrow for key in _OBJECT_KEYS) < 2:
        return False
    try:
        text = decode(data, str(file))
        if _TYPE_LINES.search(text):  # spares the usual manifest a second parse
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
