"""Walks Python's syntax trees, several times as fast as `ast` does. Every render pays for it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

LEAVES = frozenset({ast.Name, ast.Constant, str, type(None)})
_NO_CODE = frozenset(
    """ctx op ops id attr arg name asname module level kind type_comment type_ignores conversion
    is_async simple rest kwd_attrs str lineno tag""".split()  # noqa: SIM905
)
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


class _Fields(dict[type, tuple[str, ...]]):
    def __missing__(self, kind: Any) -> tuple[str, ...]:
        names = () if kind in LEAVES or kind is ast.MatchSingleton else kind._fields
        self[kind] = tuple(name for name in names if name not in _NO_CODE)
        return self[kind]


FIELDS = _Fields()  # for each class of node, the fields that hold nodes or lists of them


def below(node: Any) -> list[Any]:
    """Its direct parts. Among them may be a None, or a name as a str."""
    found = []
    for name in FIELDS[type(node)]:
        if type(held := getattr(node, name, None)) is list:
            found += held
        elif held is not None:
            found.append(held)
    return found


def statements(tree: ast.AST) -> Iterator[ast.AST]:
    """At any depth."""
    pending = [tree]
    for node in pending:
        yield node
        for name in _BLOCKS:
            pending += node.__dict__.get(name, ())


class Transformer:
    """As `ast.NodeTransformer`."""

    def visit(self, node: Any) -> Any:
        if (kind := type(node)) in LEAVES:
            return node
        return getattr(self, "visit_" + kind.__name__, self.generic_visit)(node)

    def generic_visit(self, node: Any) -> Any:
        for name in FIELDS[type(node)]:
            if type(held := getattr(node, name, None)) is list:
                made = []
                for each in held:
                    new = self.visit(each)
                    made += new if type(new) is list else [new]
                held[:] = made
            elif type(held) not in LEAVES:
                setattr(node, name, self.visit(held))
        return node
