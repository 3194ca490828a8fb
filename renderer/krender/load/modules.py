"""Runs a folder's entry files, each once, with the project importable."""

from __future__ import annotations

import importlib.util
import marshal
import os
import sys
import sysconfig
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from krender.core.diagnostics import VENDORED, Diagnostic, Location, RenderError
from krender.core.text import read_bytes
from krender.load import hook
from krender.load.ahead import RECEIVED, standard_imports
from krender.load.failures import as_refusal
from krender.load.imports import Import
from krender.load.threads import watching_threads


class Project(hook.Finder):
    def __init__(self, root: Path, folder: Path) -> None:
        super().__init__([root])
        self.root = root
        self.folders = list(dict.fromkeys([folder, root]))
        self.modules: dict[str, ModuleType] = {}  # by real path, whatever name imported them
        self.entries: set[str] = set()  # the real paths of the files that `run` was given
        self.commented: list[Path] = []  # those that may hold a `# krender:` comment

    def loader(self, name: str, file: str, path: Sequence[str] | None) -> Any:
        known = self.modules.get(os.path.realpath(file))
        return _Alias(known) if known else _ProjectLoader(name, file, self)

    def owns(self, file: str) -> bool:
        """A link out of the root counts, so that loading it is refused."""
        return os.path.dirname(file) in map(str, self.folders) or super().owns(file)

    def run(self, entry: Path) -> None:
        """Under a private name, so that the file may be called `operator.py`."""
        loader = _ProjectLoader("", str(entry), self)
        self.entries.add(loader.real_path)
        if loader.real_path in self.modules:
            return
        digest = zlib.crc32(os.fsencode(os.path.relpath(entry, self.root)))
        name = loader.name = f"_krender_{entry.stem}_{digest:08x}".replace(".", "_")
        spec = importlib.util.spec_from_file_location(name, entry, loader=loader)
        assert spec is not None and spec.loader is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        with as_refusal(), watching_threads(Location(str(entry))):
            spec.loader.exec_module(module)


class _Alias:
    """A file that has run already, under another name."""

    def __init__(self, module: ModuleType) -> None:
        self.module = module

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = self.module


class _ProjectLoader(hook.Loader):
    def __init__(self, name: str, file: str, project: Project) -> None:
        super().__init__(name, file)
        self.project = project

    def get_code(self, fullname: str) -> CodeType:
        if not self.project.owns(self.path):
            return super().get_code(fullname)
        prepared = RECEIVED.pop(self.path, None)
        source = prepared.source if prepared else read_bytes(Path(self.path), self.project.root)
        if b"krender:" in source:
            self.project.commented.append(Path(self.real_path))
        if prepared:
            self.refuse_standard_names(prepared.standard_imports)
            return hook.runnable(marshal.loads(prepared.code))
        return hook.compile_rewritten(
            source, self.path, lambda tree, *_: self.refuse_standard_names(standard_imports(tree))
        )

    def exec_module(self, module: ModuleType) -> None:
        self.project.modules[self.real_path] = module
        try:
            super().exec_module(module)
        except BaseException:
            del self.project.modules[self.real_path]  # so the next import meets the same error
            raise

    def refuse_standard_names(self, imports: list[Import]) -> None:
        for name, line in imports:
            if self.is_local(name):
                message = (
                    f"the project has a module `{name.partition('.')[0]}`, and so has the standard "
                    "library, whose module this import would get"
                )
                where, fix = Location(self.path, line), "rename the project's module"
                raise RenderError(Diagnostic("MODULE_NAME_TAKEN", message, fix, where))

    def is_local(self, name: str) -> bool:
        parts = name.split(".")
        candidates = [
            file
            for folder in self.project.folders
            for count in {1, len(parts)}
            for base in [folder.joinpath(*parts[:count])]
            for file in (base.with_suffix(".py"), base / "__init__.py")
        ]
        return any(file.is_file() and not file.samefile(self.path) for file in candidates)


@contextmanager
def importable(root: Path, folder: Path) -> Iterator[Project]:
    """Afterwards its modules are forgotten, since another folder may use the same names."""
    project, path, known = Project(root, folder), list(sys.path), dict(sys.modules)
    # After the standard library, which krender and pydantic must still find.
    standard = sysconfig.get_path("stdlib")
    last = max(
        (n for n, each in enumerate(path) if each.startswith(standard) and "-packages" not in each),
        default=-1,
    )
    sys.path[last + 1 : last + 1] = map(str, project.folders)
    # `importlib.invalidate_caches` would import importlib.metadata, which is slow.
    for each in [x for x in sys.path_importer_cache if x.startswith(str(root))]:
        del sys.path_importer_cache[each]
    try:
        with hook.installed(project):
            yield project
    finally:
        for name in [n for n, m in sys.modules.items() if n not in known and _is_of(m, project)]:
            del sys.modules[name]
        sys.path[:] = path


def _is_of(module: Any, project: Project) -> bool:
    attributes = getattr(module, "__dict__", {})
    places = (
        [attributes["__file__"]] if attributes.get("__file__") else attributes.get("__path__", ())
    )
    own = attributes.get("__name__", "").startswith("krender.")  # its integrations stay loaded
    file = attributes.get("__file__")
    return (
        (file in hook.REWRITTEN and not own)
        or file in VENDORED
        or any(project.owns(os.path.join(each, "")) for each in getattr(places, "_path", places))
    )
