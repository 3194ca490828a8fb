"""Sorts each set that a module makes, and each set of a library's that it goes through."""

from __future__ import annotations

import ast
from typing import Any

from krender.trace.rewrite_expressions import at, runtime
from krender.trace.syntax import FIELDS, LEAVES

_CLASSES = ("set", "frozenset")
_SET_OPERATORS = (ast.Sub, ast.BitAnd, ast.BitOr, ast.BitXor)  # of a dict's keys too
_TAKING_A_CLASS = frozenset({"defaultdict", "map", "partial", "field", "Field"})
_GOING_THROUGH = frozenset(
    """list tuple enumerate zip map filter iter sorted min max sum dict deque Counter OrderedDict
    join extend fromkeys chain product permutations combinations islice cycle
    reduce""".split()  # noqa: SIM905
)
_MAKING_TEXT = ("str", "repr", "format", "dumps", "safe_dump", "substitute", "safe_substitute")
_DUMPING_A_MODEL = ("model_dump", "model_dump_json")
_NO_PLAIN_SET = frozenset(
    {ast.Constant, ast.List, ast.Tuple, ast.Dict, ast.ListComp, ast.DictComp, ast.GeneratorExp}
    | {ast.JoinedStr, ast.Lambda, ast.Starred, ast.Set, ast.SetComp}
)
# Types and patterns are read, not just run, and must stay as they are written.
_LEFT_ALONE = frozenset({"annotation", "returns", "pattern", "type_params"})


def sort_sets(module: ast.Module) -> None:
    pending: list[Any] = [module]
    for node in pending:
        for name in FIELDS[kind := type(node)]:
            held: Any = getattr(node, name, None)
            if type(held) in LEAVES or name in _LEFT_ALONE:
                continue
            for position, each in enumerate(held if type(held) is list else (held,)):
                if type(each) in LEAVES or type(each).__name__ == "TypeAlias":
                    continue
                pending.append(each)
                if wrapper := _wrapper(each):
                    if type(held) is list:
                        held[position] = _through(wrapper, each)
                    else:
                        setattr(node, name, _through(wrapper, each))
        if kind in _READERS:
            _READERS[kind](node)


def _through(function: str, node: ast.expr) -> ast.expr:
    return at(node, runtime(function, node))


def _wrapper(node: Any) -> str | None:
    """The function of the runtime that its result must go through."""
    if (kind := type(node)) is ast.Call:
        called = node.func.value if type(node.func) is ast.Attribute else node.func
        if getattr(called, "id", "") in _CLASSES or (node.args and _name(node) == "copy"):
            return "ordered"
        asks_type = getattr(node.func, "id", "") == "type" and len(node.args) == 1
        return "plain_class" if asks_type else None
    if kind is ast.BinOp:
        numeric = type(node.left) is ast.Constant or type(node.right) is ast.Constant
        return "ordered" if isinstance(node.op, _SET_OPERATORS) and not numeric else None
    return "ordered" if kind is ast.Set or kind is ast.SetComp else None


def _walked(node: ast.expr) -> ast.expr:
    return node if type(node) in _NO_PLAIN_SET else _through("ordered", node)


def _shown(node: ast.expr) -> ast.expr:
    is_plain = type(node) in (ast.Constant, ast.JoinedStr, ast.Starred)
    return node if is_plain else _through("ordered_within", node)


def _as_class(node: ast.expr, function: str = "ordered_class") -> ast.expr:
    return _through(function, node) if getattr(node, "id", "") in _CLASSES else node


def _name(node: ast.Call) -> str | None:
    return getattr(node.func, "id", None) or getattr(node.func, "attr", None)


def _loop(node: ast.For | ast.comprehension) -> None:
    node.iter = _walked(node.iter)


def _spread(node: ast.Starred | ast.YieldFrom) -> None:
    if not isinstance(getattr(node, "ctx", None), ast.Store):
        node.value = _walked(node.value)


def _formatted(node: ast.FormattedValue) -> None:
    node.value = _shown(node.value)


def _operation(node: ast.BinOp) -> None:
    if type(node.op) is ast.Mod:
        node.right = _shown(node.right)


def _extension(node: ast.AugAssign) -> None:
    if type(node.op) is ast.Add:
        node.value = _walked(node.value)


def _assignment(node: ast.Assign) -> None:
    if len(node.targets) == 1 and isinstance(node.targets[0], ast.Tuple | ast.List):
        node.value = _walked(node.value)


def _call(node: ast.Call) -> None:
    name = _name(node)
    if name in _TAKING_A_CLASS:
        node.args[:1] = map(_as_class, node.args[:1])
        for keyword in node.keywords:
            keyword.value = _as_class(keyword.value)
    if name in _GOING_THROUGH:
        node.args[:] = map(_walked, node.args)
    elif name in _MAKING_TEXT:
        node.args[:] = map(_shown, node.args)
        for keyword in node.keywords:
            keyword.value = _shown(keyword.value)
    elif name in _DUMPING_A_MODEL and isinstance(node.func, ast.Attribute):
        node.func.value = _shown(node.func.value)


def _class(node: ast.ClassDef) -> None:
    node.bases[:] = (_as_class(base, "ordered_base") for base in node.bases)
    for base in node.bases:
        if isinstance(base, ast.Subscript):
            base.value = _as_class(base.value, "ordered_base")


_READERS: dict[type, Any] = {
    ast.For: _loop,
    ast.comprehension: _loop,
    ast.Starred: _spread,
    ast.YieldFrom: _spread,
    ast.FormattedValue: _formatted,
    ast.BinOp: _operation,
    ast.AugAssign: _extension,
    ast.Assign: _assignment,
    ast.Call: _call,
    ast.ClassDef: _class,
}
