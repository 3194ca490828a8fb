"""The files that a render may read: the project's and the Python installation's."""

from __future__ import annotations

import os
import sys
import sysconfig

from krender.core.diagnostics import PACKAGE_FOLDER


def installation() -> tuple[str, ...]:
    """What is importable before any project is, and the time zones that Python was built to use."""
    paths = [PACKAGE_FOLDER, *import_path()]
    paths += (sysconfig.get_config_var("TZPATH") or "").split(os.pathsep)
    paths.append(sys.pycache_prefix or "")
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools' form of `pip install -e`
            paths += getattr(module, "MAPPING", {}).values()
    both = (form(each) for each in paths if each for form in (os.path.abspath, os.path.realpath))
    return tuple(dict.fromkeys(both))


def import_path() -> list[str]:
    """Without the working directory or the script's folder, which Python puts first."""
    path = sys.path if sys.flags.safe_path else sys.path[1:]
    package_parent = os.path.dirname(os.path.dirname(PACKAGE_FOLDER))
    return list(dict.fromkeys([*map(os.path.abspath, path), package_parent]))


class Places:
    def __init__(self, root: str, installed: tuple[str, ...]) -> None:
        self.root = os.path.join(os.path.realpath(root), "")
        self.installed = tuple(os.path.join(each, "") for each in installed)
        self.all = (self.root, *self.installed)

    def hold(self, path: str) -> bool:
        # An installation may be made of links. Its own spare each import a walk along the path.
        if path.startswith(self.installed) and ".." not in path and not path.startswith(self.root):
            return True
        real = os.path.realpath(path)
        return real == os.devnull or (real + os.sep).startswith(self.all)

    def lie_below(self, path: str) -> bool:
        folder = os.path.join(os.path.realpath(path), "")
        return any(each.startswith(folder) for each in self.all)


def is_cached_library(file: str) -> bool:
    """Whether Python would write bytecode for this file, which is none of the project's."""
    folders = (PACKAGE_FOLDER, *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
    is_library = file.startswith(tuple(os.path.join(each, "") for each in folders))
    return is_library and not sys.dont_write_bytecode and os.access(os.path.dirname(file), os.W_OK)
