"""Which files a render of PATH takes.

Argo CD prunes what a render leaves out, so a file that cannot be judged stops the render.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from krender.core.diagnostics import Diagnostic, Location, Problems, RenderError
from krender.core.frozen import frozen
from krender.core.text import empty_file, is_blank, read_bytes
from krender.load.generated import is_generated
from krender.load.imports import (
    KUSTOMIZATIONS,
    MANIFEST_SUFFIXES,
    SETTINGS_FILE,
    ImportGraph,
    is_entry_name,
)
from krender.load.pass_through import is_passed_through, warn_of_bare_list, warn_of_suffix
from krender.load.settings import folder_of
from krender.load.vendored import is_vendored

_NOT_THE_PROJECTS = ("__pycache__", "node_modules", "site-packages")
_SCOUTED_FOLDERS = 500  # a warning is not worth reading a whole monorepo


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
    folders = [folder, *finder.folders_below(folder)] if recursive else [folder]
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
            if file.suffix in (*MANIFEST_SUFFIXES, ".jsonnet") and not file.is_dir():
                with self.problems.collecting():
                    if is_passed_through(file, self.root, self.problems):
                        manifests.append(file)
                    else:
                        self._warn_if_empty(file)
                        warn_of_bare_list(file, self._read(str(file)), self.problems)
            elif file.suffix.lower() in MANIFEST_SUFFIXES:
                warn_of_suffix(file, self.root, self.problems)
            elif file.name != SETTINGS_FILE == file.name.lower():
                message, fix = "these settings are not read", f"rename it to {SETTINGS_FILE}"
                self._report("SUFFIX_CASE", message, fix, file)
        return Source(folder, entries, tuple(manifests))

    def sources_below(self, top: Path) -> Iterator[Source]:
        for folder in self.folders_below(top):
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
            for folder in islice(scout.folders_below(source.folder), _SCOUTED_FOLDERS)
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

    def _refuse_suffix(self, file: Path) -> None:
        with suppress(RenderError):
            if self.graph.is_composition(str(file)):
                message = f"this imports krender, and Python takes no `{file.suffix}` for a module"
                self._report("SUFFIX_CASE", message, "rename it to end in .py", file)

    def _warn_if_empty(self, file: Path) -> None:
        if is_blank(self._read(str(file))):
            self.problems.add(empty_file(file))

    def _check_readable(self, entry: Path) -> None:
        """Reading every file that it imports also refuses one that leads outside the root."""
        for file in map(Path, self.graph.reached(str(entry))):
            if file not in self._readable and b"\0" in self._read(str(file)):
                message = "this holds NUL bytes, as UTF-16 does, and Python cannot read it"
                self._report("FILE_ENCODING", message, "save the file as UTF-8", file)
            self._readable.add(file)

    def _check_imports(self, script: Path) -> None:
        from krender.load.scripts import unresolved_imports  # most folders have no script

        if b"__main__" not in read_bytes(script, self.root):
            for each in unresolved_imports(script, self.graph):
                self.problems.add(each)

    def folders_below(self, top: Path) -> Iterator[Path]:
        for path in self._listing(top):
            if path.name.startswith(".") or path.name in _NOT_THE_PROJECTS or path.is_symlink():
                continue
            if path.is_dir() and not os.path.exists(path / "pyvenv.cfg"):
                yield path
                yield from self.folders_below(path)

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
        yield from (x for x in self.folders_below(self.root) if not _settings_between(self.root, x))


def _settings_between(top: Path, folder: Path) -> list[Path]:
    depth = len(folder.parts) - len(top.parts)
    files = (each / SETTINGS_FILE for each in [folder, *folder.parents][:depth])
    return [file for file in files if os.path.exists(file)]
