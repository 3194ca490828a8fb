"""Values as text: f-strings, `str()`, `%` and `str.format`, with Python's results."""

from __future__ import annotations

import re
import string
from collections.abc import Iterable
from typing import Any

from krender.expr.nodes import Node
from krender.expr.types import BOOL, DOUBLE, INT, INT_OR_STRING, STRING, Dyn
from krender.trace import build, calls, mappings, operators, strings
from krender.trace.reading import cases, node_of, plain, type_name
from krender.trace.values import Sym, Symbolic, from_node, holds_symbolic, untranslatable

CONVERSIONS = {"s": str, "r": repr, "a": ascii}
_WIDTH = re.compile(r"(0?)([1-9][0-9]*)?d")
_PADDING = re.compile(
    r"(?:(?P<fill>.)?(?P<align>[<>]))?(?P<zero>0?)(?P<width>[1-9][0-9]*)?(?P<type>[ds]?)"
)
_PERCENT = re.compile(r"%(?:\((\w+)\))?([^a-zA-Z%]*[a-zA-Z%])")


def joined(pieces: Iterable[Any]) -> Any:
    result: Node = build.literal("")
    for piece in pieces:
        result = build.compute("+", result, node_of(piece))
    return from_node(result)


def _of_float(node: Node) -> Node:
    # CEL turns to an exponent at 1e6 and Python at 1e16, and only Python writes `.0`.
    def spelt(x: Node) -> Node:
        short = build.call("string", STRING, x)
        large = build.method(short, "matches", BOOL, "e[+](0[6-9]|1[0-5])")
        full = build.method(build.literal("%s"), "format", STRING, build.list_of([x], DOUBLE))
        return build.let(build.ternary(large, full, short), with_point)

    def with_point(text: Node) -> Node:
        pointed = build.method(text, "matches", BOOL, "[.e]")
        return build.ternary(pointed, text, build.compute("+", text, ".0"))

    return build.let(node, spelt)


def _of_any(node: Node) -> Node:
    def is_like(example: bool | float) -> Node:
        return build.has_type_of(node, build.literal(example))

    as_bool = build.ternary(build.call("bool", BOOL, node), "True", "False")
    as_float = _of_float(build.call("double", DOUBLE, node))
    other = build.ternary(is_like(0.0), as_float, build.call("string", STRING, node))
    return build.ternary(is_like(True), as_bool, other)


def _of_expression(value: Sym) -> Node | None:
    node = value._whole()
    if node.type == STRING:
        return node
    if node.type == BOOL:
        return build.ternary(node, "True", "False")
    if node.type == INT or node.type is INT_OR_STRING:
        return build.call("string", STRING, node)
    if isinstance(node.type, Dyn):
        return build.let(build.dyn(node), _of_any)
    return _of_float(node) if node.type == DOUBLE else None


def formatted(value: Any, conversion: str = "", spec: Any = "") -> Any:
    """One field of an f-string."""
    return cases(lambda each, known: _formatted(each, conversion, known), value, spec)


def _formatted(value: Any, conversion: str, spec: Any) -> Any:
    def natively(each: Any, known: str) -> str:
        return format(CONVERSIONS[conversion](each) if conversion else each, known)

    if not holds_symbolic([value, spec]):
        return natively(value, spec)
    if isinstance(spec, str) and (text := _translated(value, conversion, spec)) is not None:
        return text
    fix = "write the text out: `str(x).rjust(n)` pads, `', '.join(items)` lists, and "
    fix += '`cel.expr(\'"%.2f".format([\', x, "])")` gives decimals'
    what = "this format spec" if isinstance(spec, Symbolic) or spec else f"a {type_name(value)}"
    refusal = untranslatable(f"CEL cannot print {what} as Python does", fix)
    return calls.case_by_case(natively, (value, spec), {}, refusal)


def _translated(value: Any, conversion: str, spec: str) -> Any:
    own = value._node.type if isinstance(value, Sym) else None
    model = getattr(own, "model", None)
    if own is None or model:
        if not conversion and calls.is_rewritten(spell := (model or type(value)).__format__):
            return calls.apply(spell, value, spec)
        spell = getattr(model or type(value), "__repr__" if conversion == "r" else "__str__")
        return spell(value) if calls.is_rewritten(spell) and not spec else None
    node = _of_expression(value)
    if node is None or (conversion in ("r", "a") and own not in (INT, BOOL, DOUBLE)):
        return None
    if not spec or (spec == "s" and (conversion or own == STRING)):
        return Sym(node)
    is_number = own == INT and not conversion
    parts = _PADDING.fullmatch(spec) if is_number or conversion or own == STRING else None
    if parts is None or parts["type"] not in ("", "d" if is_number else "s"):
        return None
    if parts["zero"] and (parts["align"] or not is_number):
        return None
    width = int(parts["width"] or 0)
    if parts["zero"] or not width:
        return strings.METHODS["zfill"](Sym(node), width) if width else Sym(node)
    to_the_right = parts["align"] == ">" or (is_number and not parts["align"])
    return strings.METHODS["rjust" if to_the_right else "ljust"](
        Sym(node), width, parts["fill"] or " "
    )


def percent(template: str, values: Any) -> Any:
    """`template % values`, or NotImplemented for a conversion that has no translation."""
    remaining = list(values) if isinstance(values, tuple) else [values]
    pieces: list[Any] = []
    for number, piece in enumerate(split := _PERCENT.split(template)):
        if number % 3 == 0:
            pieces.append(piece)
        elif number % 3 == 2 and piece == "%":
            pieces.append("%")
        elif number % 3 == 2:
            name = split[number - 1]
            if not name and not remaining:
                raise TypeError("not enough arguments for format string")
            value = operators.getitem(values, name) if name else remaining.pop(0)
            if not holds_symbolic(value):
                pieces.append(f"%{piece}" % (value,))
            elif piece in ("s", "r"):
                pieces.append(formatted(value, piece))
            elif _WIDTH.fullmatch(piece):
                pieces.append(formatted(value, "", piece))
            else:
                return NotImplemented
    if remaining and not mappings.is_mapping(values):
        raise TypeError("not all arguments converted during string formatting")
    return joined(pieces)


def format_method(template: Any, /, *args: Any, **keywords: Any) -> Any:
    if isinstance(template, Symbolic):
        return NotImplemented
    formatter, pieces, unnumbered = string.Formatter(), [], iter(range(len(args) + 1))
    for text, field, spec, conversion in formatter.parse(plain(template)):
        pieces.append(text)
        if field is None:
            continue
        if "{" in (spec or ""):
            return NotImplemented
        name = f"{next(unnumbered)}{field}" if field[:1] in ("", ".", "[") else field
        pieces.append(
            formatted(formatter.get_field(name, args, keywords)[0], conversion or "", spec)
        )
    return joined(pieces)
