"""The import hook: modules that a composition may run are rewritten as they load."""

from __future__ import annotations

import ast
import builtins
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from krender.core.diagnostics import PACKAGE_FOLDER, VENDORED, is_installed_file
from krender.load.imports import imports_krender
from krender.load.vendored import is_vendored

REWRITTEN: set[str] = set()  # file names, as their code objects have them
_loading: list[str] = []

Prepare = Callable[[ast.Module, bytes, str], None]


def loading_file() -> str | None:
    """The file whose top level is running."""
    return _loading[-1] if _loading else None


def compile_rewritten(source: str | bytes, file: str, prepare: Prepare | None = None) -> CodeType:
    from krender.trace.rewrite import compile_module

    tree = ast.parse(source, file)
    if prepare is not None:
        prepare(tree, os.fsencode(source), file)
    return runnable(compile_module(tree, source, file))


def runnable(rewritten: CodeType) -> CodeType:
    from krender.trace import rewrite_expressions, runtime

    setattr(builtins, rewrite_expressions.RUNTIME, runtime)
    REWRITTEN.add(rewritten.co_filename)
    return rewritten


class Loader(SourceFileLoader):
    """Keeps no bytecode, which would outlive an upgrade and litter the user's tree."""

    prepare: Prepare | None = None
    builtins: dict[str, Any] | None = None  # in place of Python's, where a render is contained

    @cached_property
    def real_path(self) -> str:
        return os.path.realpath(self.path)

    def get_code(self, fullname: str) -> CodeType:
        return compile_rewritten(self.get_data(self.path), self.path, self.prepare)

    def exec_module(self, module: ModuleType) -> None:
        if self.builtins is not None:
            vars(module)["__builtins__"] = self.builtins
        _loading.append(self.real_path)
        try:
            super().exec_module(module)
        finally:
            _loading.pop()


class Finder:
    def __init__(self, roots: Sequence[Path]) -> None:
        self.roots = tuple(os.path.join(os.path.realpath(root), "") for root in roots)

    def owns(self, file: str) -> bool:
        """Whether it is one of the project's own files."""
        real = os.path.realpath(file)
        root = next((each for each in self.roots if real.startswith(each)), None)
        if root is None or real.startswith(PACKAGE_FOLDER):
            return False
        if is_installed_file(real[len(root) - 1 :]):
            return False
        if is_vendored(real, root):
            VENDORED.add(file)
        return file not in VENDORED

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or top in ("krender", "pydantic", "pydantic_core"):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        file = spec.loader.path
        if not self.owns(file) and not _mentions_krender(file):
            return None
        spec.loader = self.loader(name, file, path)
        return spec if spec.loader else None

    def loader(self, name: str, file: str, path: Sequence[str] | None) -> Any:
        loader = Loader(name, file)
        pytest = next(
            (f for f in sys.meta_path if type(f).__name__ == "AssertionRewritingHook"), None
        )
        if pytest is not None and pytest.find_spec(name, path) is not None:
            from _pytest.assertion.rewrite import rewrite_asserts

            if b"krender" not in loader.get_data(file):
                return None
            config = pytest.config  # type: ignore[attr-defined]

            def prepare(tree: ast.Module, source: bytes, at: str) -> None:
                rewrite_asserts(tree, source, at, config)
                for node in ast.walk(tree):  # the imports that it adds have a start and no end
                    if isinstance(node, ast.Import | ast.alias) and node.end_lineno is None:
                        node.end_lineno, node.end_col_offset = node.lineno, node.col_offset

            loader.prepare = prepare
        return loader


def _mentions_krender(file: str) -> bool:
    source = Path(file).read_bytes()
    return b"krender" in source and imports_krender(source.decode(errors="replace"))


def install(roots: Sequence[Path]) -> None:
    """Rewrite the modules under these folders, and installed ones that import krender."""
    sys.meta_path.insert(0, Finder(roots))


@contextmanager
def installed(finder: Finder) -> Iterator[None]:
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
