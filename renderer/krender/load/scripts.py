"""A composition whose library has gone looks like any other script. This says so."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from krender.core.diagnostics import Diagnostic, Location
from krender.load.imports import (
    SETTINGS_FILE,
    ImportGraph,
    is_installed,
)


def unresolved_imports(script: Path, graph: ImportGraph) -> Iterator[Diagnostic]:
    for file in graph.reached(str(script)):
        for name, line in graph.imports(file):
            if missing := _missing_module(graph, name, file, script):
                yield _unresolved(script, *missing, Location(file, line))


def _missing_module(
    graph: ImportGraph, name: str, importer: str, script: Path
) -> tuple[str, bool] | None:
    """The module that cannot be found, and whether it is surely the project's own."""
    if not name.startswith(".") and is_installed(name):
        return None
    found = list(graph.resolve(name, importer, str(script)))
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
