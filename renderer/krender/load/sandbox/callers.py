"""On whose behalf something is being done: the project's, a library's, or krender's own."""

from __future__ import annotations

import sys
from collections.abc import Callable, Container
from types import FrameType
from typing import NoReturn

from krender.core.diagnostics import (
    PACKAGE_FOLDER,
    Diagnostic,
    Location,
    RenderError,
    is_installed_file,
    is_user_file,
)
from krender.load.hook import REWRITTEN

# Above a frame of these, a library is being loaded or a traceback is being shown.
LOADERS = frozenset(
    {
        *("_frozen_importlib", "_frozen_importlib_external", "zipimport", "linecache"),
        *("importlib._bootstrap", "importlib._bootstrap_external"),
    }
)
# Modules that only hand on what they read. Any other reads for its own ends.
_WRAPPERS = frozenset(
    {
        *("os", "posixpath", "genericpath", "pathlib", "glob", "platform", "getpass", "uuid"),
        *("socket", "collections", "_collections_abc", "string", "copy", "json", "pprint"),
        "shutil",
    }
)
_ON_THE_PROJECTS_BEHALF = ("krender.trace.", "krender.load.sandbox.")


class Callers:
    def __init__(self, root: str, report: Callable[[Diagnostic], None]) -> None:
        self._root, self._report = root, report

    def _is_projects(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        if file in REWRITTEN:
            return not file.startswith(PACKAGE_FOLDER)
        return file.startswith(self._root) and not is_installed_file(file) and is_user_file(file)

    def asked_by_project(self, unless: Container[str] = ()) -> bool:
        """Itself, or through the standard library's wrappers but for the functions named."""
        frame: FrameType | None = sys._getframe(1)
        while frame is not None:
            module = _module_of(frame)
            if not module.startswith(_ON_THE_PROJECTS_BEHALF):
                if self._is_projects(frame):
                    return True
                code = frame.f_code
                is_wrapper = module.partition(".")[0] in _WRAPPERS or code.co_filename == "<string>"
                if not is_wrapper or code.co_name in unless:
                    return False
            frame = frame.f_back
        return False

    def asked_within(self, modules: Container[str]) -> bool:
        """Whether one of these modules is nearer than any line of the project's."""
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and not self._is_projects(frame):
            if _module_of(frame) in modules:
                return True
            frame = frame.f_back
        return False

    def refuse(self, code: str, message: str, fix: str) -> NoReturn:
        """Reported before it is raised, so catching it does not save the render."""
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and not self._is_projects(frame):
            frame = frame.f_back
        where = Location(frame.f_code.co_filename, frame.f_lineno or 0) if frame else None
        self._report(problem := Diagnostic(code, message, fix, where))
        raise RenderError(problem)


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
