"""Compiles entry files in the parent process, which is idle while the child imports the pipeline.

Nothing is run here, and a file with any problem is left to the child, which reports it.
"""

from __future__ import annotations

import ast
import marshal
import sys
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from krender.core.text import read_bytes
from krender.load.imports import Import
from krender.trace.rewrite import compile_module
from krender.trace.syntax import statements

_LARGEST, _IN_ALL = 32 << 10, 192 << 10  # bytes: all that takes about as long as the child's start


class Prepared(NamedTuple):
    source: bytes  # the child does not read the file again
    code: bytes  # marshalled
    standard_imports: list[Import]


RECEIVED: dict[str, Prepared] = {}  # in the child, by file


def compile_ahead(entries: Iterable[Path], root: Path) -> dict[str, Prepared]:
    made, left = {}, _IN_ALL
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for entry in entries:
            with suppress(Exception):
                if (size := entry.stat().st_size) <= min(_LARGEST, left):
                    left -= size
                    tree = ast.parse(source := read_bytes(entry, root), entry)
                    names = standard_imports(tree)
                    code = marshal.dumps(compile_module(tree, source, str(entry)))
                    made[str(entry)] = Prepared(source, code, names)
    return made


def standard_imports(tree: ast.Module) -> list[Import]:
    """What it imports under a name that the standard library has."""
    return [
        (name, getattr(node, "lineno", 0))
        for node in statements(tree)
        for name in _imported(node)
        if name.partition(".")[0] in sys.stdlib_module_names
    ]


def _imported(node: ast.AST) -> list[str]:
    if isinstance(node, ast.ImportFrom) and node.module and not node.level:
        return [node.module, *(f"{node.module}.{each.name}" for each in node.names)]
    return [each.name for each in node.names] if isinstance(node, ast.Import) else []
