"""Where a model's fields are written."""

from __future__ import annotations

import ast
import linecache
import sys
from functools import lru_cache
from types import FrameType
from weakref import WeakKeyDictionary

from krender.core.diagnostics import Location

_DEFINED_AT: WeakKeyDictionary[type, Location] = WeakKeyDictionary()


def note_definition(cls: type) -> None:
    """Remember the class statement that is running now."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__name__") != cls.__module__:
        frame = frame.f_back
    if frame:
        _DEFINED_AT[cls] = Location(frame.f_code.co_filename, frame.f_lineno)


def field_location(cls: type, python_name: str) -> Location | None:
    """The line that declares a field, in the class or a base of it; else the class's own line."""
    for each in cls.__mro__:
        if (at := _DEFINED_AT.get(each)) and (line := _lines(each, at).get(python_name)):
            return Location(at.file, line)
    return _DEFINED_AT.get(cls)


def _lines(cls: type, at: Location) -> dict[str, int]:
    for node in _classes("".join(linecache.getlines(at.file))):
        first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
        if node.name == cls.__name__ and first <= at.line <= (node.end_lineno or first):
            return {name: each.lineno for each in node.body if (name := _declared(each))}
    return {}


def _declared(statement: ast.stmt) -> str | None:
    match statement:
        case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]) | ast.FunctionDef(name):
            return name
    return None


@lru_cache(maxsize=8)
def _classes(source: str) -> list[ast.ClassDef]:
    try:
        return [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ClassDef)]
    except SyntaxError:  # the file has changed since it ran
        return []
