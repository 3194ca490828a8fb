"""Python names for what the cluster calls otherwise."""

from __future__ import annotations

import ast
import builtins
import keyword
import re
from collections.abc import Iterable

import krender

SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
# What the printed module may import or use, and the names that ruff calls ambiguous.
MODULE_NAMES = frozenset(
    {*krender.__all__, *dir(builtins), "spec", "meta", "self", "l", "O", "I", "builtins", "cast"}
    | {"Annotated", "Any", "Literal", "Mapping", "Required", "Sequence", "TypedDict", "Unpack"}
)


def is_name(text: str) -> bool:
    """Whether it can follow a dot, on a handle too."""
    plain = text.isascii() and text.isidentifier() and not text.startswith("_")
    return plain and not keyword.iskeyword(text)


def _words(text: str) -> list[str]:
    words = re.findall(r"[A-Z]{2,}s(?![a-z])|[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z0-9]+", text)
    return words if words and words[0][0].isalpha() else ["x", *words]


def snake_case(text: str) -> str:
    return "_".join(_words(text)).lower()


def pascal_case(text: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in _words(text))


def names_read(source: str) -> set[str]:
    names = (each for each in ast.walk(ast.parse(source)) if isinstance(each, ast.Name))
    return {each.id for each in names if isinstance(each.ctx, ast.Load)}


class Names:
    """Hands out names that differ from each other and from the reserved ones."""

    def __init__(self, reserved: Iterable[str] = MODULE_NAMES) -> None:
        self.reserved = frozenset(reserved)
        self.taken: set[str] = set()

    def inner(self) -> Names:
        return Names(self.reserved | self.taken)

    def new(self, *wanted: str) -> str:
        """The first that is free, or else the last with a suffix."""
        last, number = wanted[-1], 1
        name = next(filter(self._is_free, wanted), last if last in self.taken else f"{last}_")
        while not self._is_free(name):
            number += 1
            name = f"{last}{number}"
        self.taken.add(name)
        return name

    def _is_free(self, name: str) -> bool:
        return not (name in self.reserved or name in self.taken or keyword.iskeyword(name))
