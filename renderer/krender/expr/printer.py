"""Expression trees as CEL text, and as kro's `${...}` strings."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from krender.core.diagnostics import refuse
from krender.expr.names import escape_field, is_selector
from krender.expr.nodes import (
    Binary,
    Call,
    Entry,
    Has,
    Index,
    Item,
    ListLiteral,
    Literal,
    Macro,
    MapLiteral,
    Node,
    Primitive,
    Select,
    Ternary,
    Unary,
    Var,
    map_children,
)
from krender.expr.types import MapOf, OptionalOf, Struct, hidden_from_cel
from krender.expr.values import INT_MAX, INT_MIN, UInt

TERNARY, OR, AND, RELATION, SUM, PRODUCT, UNARY, MEMBER = range(8)
PRECEDENCE = {
    "||": OR,
    "&&": AND,
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">=", "in"), RELATION),
    **dict.fromkeys("+-", SUM),
    **dict.fromkeys("*/%", PRODUCT),
}
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
# Later versions of kro give `$${` a meaning, so no `$` is left just before an expression.
_OPENER = re.compile(r"\$+\{")
_OPENER_OR_LAST_DOLLARS = re.compile(r"\$+(?:\{|\Z)")


def to_cel(node: Node) -> str:
    return _print(node, TERNARY)


def to_template(parts: Sequence[str | Node]) -> str:
    """A string value for an RGD. Text stays text, whatever it holds."""
    if len(parts) == 1:
        if not isinstance(only := parts[0], str):
            return f"${{{to_cel(only)}}}"
        if "$" not in only:
            return only
    joined: list[str | Node] = []
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        members = list(run)
        joined.extend(
            ["".join(each for each in members if isinstance(each, str))] if is_text else members
        )
    printed = []
    for position, part in enumerate(joined, 1):
        if isinstance(part, str):
            special = _OPENER if position == len(joined) else _OPENER_OR_LAST_DOLLARS
            printed.append(special.sub(r'${"\g<0>"}', part))
        else:
            printed.append(f"${{{to_cel(part)}}}")
    return "".join(printed)


def for_message(node: Node) -> str:
    """Shortened, and with no string but the keys that it reads, since one may be a secret."""

    def masked(each: Node) -> Node:
        if isinstance(each, Literal) and isinstance(each.value, str | bytes) and each.value:
            return Literal("...")
        if isinstance(each, Index) and isinstance(each.key, Literal):
            return replace(each, operand=masked(each.operand))
        return map_children(each, masked)

    text = to_cel(masked(node))
    return text if len(text) <= 120 else f"{text[:58]}...{text[-58:]}"


def _print(node: Node, at_least: int) -> str:
    """The only place that writes parentheses for grouping."""
    if type(node) is Var:
        return node.name
    if type(node) is Select and _is_plain(node.name) and not _is_hidden(node):
        return f"{_print(node.operand, MEMBER)}.{'?' * node.optional}{node.name}"
    if type(node := _spellable(node)) is Select:
        return f"{_print(node.operand, MEMBER)}.{'?' * node.optional}{_selector(node)}"
    text = _text(node)
    return text if _precedence(node) >= at_least else f"({text})"


def _precedence(node: Node) -> int:
    match node:
        case Ternary():
            return TERNARY
        case Binary(operator):
            return PRECEDENCE[operator]
        case Unary():
            return UNARY
        case Literal(int() | float() as value) if not isinstance(value, bool):
            return UNARY  # a sign or a dot beside a number would become part of it
    return MEMBER


def _spellable(node: Node) -> Node:
    """The node, or one that means the same where kro cannot read its field after a dot."""
    if not isinstance(node, (Select, Has)):
        return node
    if _is_hidden(node):
        return _spellable(replace(node, operand=Call("dyn", (node.operand,))))
    if _selector(node) is not None:
        return node
    operand, key = node.operand, Literal(node.name)
    if _struct_of(node.operand):
        operand = Call("dyn", (operand,))  # a struct cannot be indexed
    if isinstance(node, Select):
        return Index(operand, key, node.optional)
    if isinstance(operand.type, MapOf):
        return Binary("in", key, operand)
    return Call("hasValue", target=Index(operand, key, optional=True))


@lru_cache(maxsize=1024)
def _is_plain(name: str) -> bool:
    return is_selector(name) and "__" not in name


def _is_hidden(node: Select | Has) -> bool:
    member = struct.members.get(node.name) if (struct := _struct_of(node.operand)) else None
    return member is not None and hidden_from_cel(member.type)


def _struct_of(node: Node) -> Struct | None:
    held = node.type.value if isinstance(node.type, OptionalOf) else node.type
    return held if isinstance(held, Struct) else None


def _selector(node: Select | Has) -> str | None:
    if _is_plain(node.name):
        return node.name
    struct = _struct_of(node.operand)
    if struct and node.name in struct.members:
        return escape_field(node.name)
    return node.name if is_selector(node.name) else None


def _text(node: Node) -> str:
    match node:
        case Literal(value):
            return _literal(value)
        case Has(operand):
            return f"has({_print(operand, MEMBER)}.{_selector(node)})"
        case Index(operand, key, optional):
            return f"{_print(operand, MEMBER)}[{'?' * optional}{to_cel(key)}]"
        case Unary(operator, operand):
            return operator + _print(operand, MEMBER)
        case Binary(operator, left, right):
            level = PRECEDENCE[operator]
            # `a == b == c` is legal, but reads as Python's chain.
            first = _print(left, level + (level == RELATION))
            return f"{first} {operator} {_print(right, level + 1)}"
        case Ternary(test, then, otherwise):
            return f"{_print(test, OR)} ? {_print(then, OR)} : {_print(otherwise, TERNARY)}"
        case Call("runtime.newCondition", (MapLiteral(entries),)):
            return f"runtime.newCondition({{{', '.join(map(_condition_entry, entries))}}})"
        case Call(function, args, None):
            return f"{function}({_listed(args)})"
        case Call(function, args, Node() as target):
            return f"{_print(target, MEMBER)}.{function}({_listed(args)})"
        case Macro("bind", target, (variable,), args):
            return f"cel.bind({variable}, {_listed((target, *args))})"
        case Macro(name, target, variables, args):
            return f"{_print(target, MEMBER)}.{name}({', '.join(variables)}, {_listed(args)})"
        case ListLiteral(items):
            return f"[{_listed(items)}]"
        case MapLiteral(entries):
            return f"{{{_listed(entries)}}}"
        case Item(item, optional):
            return "?" * optional + to_cel(item)
        case Entry(key, item, optional):
            return f"{'?' * optional}{_print(key, OR)}: {to_cel(item)}"
    raise TypeError(f"CEL has no form for {node!r}")


def _listed(nodes: Iterable[Node]) -> str:
    return ", ".join(map(to_cel, nodes))


def _condition_entry(entry: Entry) -> str:
    """kro takes these keys only without quotes."""
    key = entry.key.value if isinstance(entry.key, Literal) else to_cel(entry.key)
    return f"{key!s}: {to_cel(entry.value)}"


def _literal(value: Primitive) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return "true" if value else "false"
        case UInt():
            return f"{int(value)}u"
        case int():
            return _integer(int(value))
        case float() if math.isfinite(value):
            return repr(float(value))
        case float():
            return f'double("{"NaN" if math.isnan(value) else "-Inf" if value < 0 else "Inf"}")'
        case bytes():
            return f'b"{"".join(map(_byte, value))}"'
    if value.isascii() and value.isprintable() and '"' not in value and "\\" not in value:
        return f'"{value}"'
    return f'"{"".join(map(_character, value))}"'


def _integer(value: int) -> str:
    if not INT_MIN <= value <= INT_MAX:
        raise refuse(
            "CEL_LITERAL",
            "an integer in an expression does not fit in 64 bits",
            fix="write it as a string or a float",
        )
    return str(value)


def _byte(code: int) -> str:
    return _character(chr(code)) if 0x20 <= code < 0x7F else f"\\x{code:02x}"


def _character(character: str) -> str:
    code = ord(character)
    if character in _ESCAPES:
        return _ESCAPES[character]
    if 0xD800 <= code <= 0xDFFF:
        raise refuse(
            "CEL_LITERAL",
            "a string in an expression holds a lone surrogate, which is not Unicode text",
            fix="write the whole character, or encode binary data as base64",
        )
    # Not `isprintable`, whose answer changes with Python's Unicode tables.
    if code < 0x20 or 0x7F <= code <= 0xA0 or code in (0x2028, 0x2029, 0xFEFF, 0xFFFE, 0xFFFF):
        return f"\\u{code:04x}"
    return character
