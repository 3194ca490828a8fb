"""Finds composition files by reading their imports. Nothing is run.

`krender discover` has three interpreter starts' time in all, so this imports next to nothing:
no `pathlib`, `re` or `collections`, and `_ast` for `ast`.
"""

from __future__ import annotations

import _ast
import os
import sys
import warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

SETTINGS_FILE = "krender.toml"
KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")

Import = tuple[str, int]  # a dotted name, with a relative import's leading dots, and its line


def project_root(folder: str) -> str:
    """The nearest folder at or above this one with a krender.toml, or else this one."""
    current = folder
    while not os.path.lexists(os.path.join(current, SETTINGS_FILE)):
        if current == (current := os.path.dirname(current)):
            return folder
    return current


def is_entry_name(name: str) -> bool:
    reserved = name.startswith(("_", ".", "test_")) or name.endswith("_test.py")
    return name.endswith(".py") and not reserved and name != "conftest.py"


def imports_krender(source_text: str | bytes) -> bool:
    """Whether this source imports krender itself. Source with a syntax error may."""
    data = source_text.encode(errors="replace") if isinstance(source_text, str) else source_text
    return b"krender" in data.replace(b"\0", b"") and _names_krender(read_imports(data))


def read_imports(source: bytes) -> list[Import]:
    """`from a import b` gives `a.b`, since b may be a module."""
    # No import follows the last such word, and most often that is near the top.
    head = source[: source.find(b"\n", source.rfind(b"import")) + 1]
    if b"import" in head and (tree := _parsed(head)):
        found = list(_written_imports(tree))
        if _names_krender(found) and b"import_module" not in head and b"__import__" not in head:
            return found
    if (tree := _parsed(source)) is None:
        return list(_guessed_imports(source))
    found = list(_written_imports(tree))
    if b"import_module" in source or b"__import__" in source:
        found += _called_imports(tree)
    return found


def _parsed(source: bytes) -> _ast.AST | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return compile(source, "<source>", "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class ImportGraph:
    """The local files that files import, where a folder and the project's root are importable."""

    def __init__(self, read: Callable[[str], bytes], root: str) -> None:
        self._read, self._root = read, root
        self._imports: dict[str, list[Import]] = {}

    def is_composition(self, entry: str) -> bool:
        return any(_names_krender(self.imports(file)) for file in self.reached(entry))

    def imports(self, file: str) -> list[Import]:
        if file not in self._imports:
            self._imports[file] = read_imports(self._read(file))
        return self._imports[file]

    def reached(self, entry: str) -> Iterator[str]:
        """The entry, then each local file that running it may import."""
        seen, waiting = {entry}, [entry]
        for file in waiting:
            yield file
            for name, _ in self.imports(file):
                for path in self.resolve(name, file, entry):
                    if path.endswith(".py") and path not in seen:
                        seen.add(path)
                        waiting.append(path)

    def resolve(self, name: str, importer: str, entry: str) -> Iterator[str]:
        """The file, or the folder without `__init__.py`, of each leading part of a name."""
        dots = len(name) - len(name.lstrip("."))
        bases = [os.path.dirname(entry), self._root]
        if dots:
            bases = [os.path.normpath(os.path.join(importer, *[".."] * dots))]
        elif name.partition(".")[0] == "krender":
            return
        for path in dict.fromkeys(bases):
            for part in name[dots:].split("."):
                path = os.path.join(path, part)
                if os.path.isfile(package := os.path.join(path, "__init__.py")):
                    yield package
                elif os.path.lexists(path + ".py"):
                    yield path + ".py"
                    break
                elif os.path.isdir(path):
                    yield path
                else:
                    break


def is_installed(name: str) -> bool:
    from importlib.util import find_spec

    top = name.partition(".")[0]
    return top in sys.stdlib_module_names or top in sys.modules or find_spec(top) is not None


def _names_krender(imports: list[Import]) -> bool:
    return any(name.partition(".")[0] == "krender" for name, _ in imports)


def _written_imports(tree: _ast.AST) -> Iterator[Import]:
    waiting = [tree]
    for node in waiting:
        if isinstance(node, _ast.Import):
            yield from ((alias.name, node.lineno) for alias in node.names)
        elif isinstance(node, _ast.ImportFrom):
            package = "." * node.level + (f"{node.module}." if node.module else "")
            yield from ((package + alias.name, node.lineno) for alias in node.names)
        elif isinstance(node, _ast.If) and _last_name(node.test) == "TYPE_CHECKING":
            waiting += node.orelse
        else:
            for block in _BLOCKS:
                waiting += getattr(node, block, ())


def _called_imports(tree: _ast.AST) -> Iterator[Import]:
    import ast

    for node in ast.walk(tree):
        match node:
            case ast.Call(func=function, args=[ast.Constant(value=str(name)), *_]):
                if _last_name(function) in ("import_module", "__import__") and name.strip("."):
                    yield name, node.lineno


def _last_name(node: _ast.AST) -> str | None:
    return getattr(node, "id", None) or getattr(node, "attr", None)


def _guessed_imports(source: bytes) -> Iterator[Import]:
    """What a file that does not parse may import. To skip a composition would prune its objects."""
    import re

    text = source.replace(b"\0", b"").decode(errors="replace")  # UTF-16 too
    for number, line in enumerate(text.splitlines(), start=1):
        words = re.findall(r"[\w.]+", line)
        if any(word.partition(".")[0] == "krender" for word in words):
            yield "krender", number
        elif words[:1] == ["import"]:
            yield from ((word, number) for word in words[1:])
        elif words[:1] == ["from"] and words[2:]:
            package = words[1] if words[1].endswith(".") else words[1] + "."
            yield from ((package + word, number) for word in words[2:])
