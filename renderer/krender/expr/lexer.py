"""CEL text as tokens."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from krender.core.diagnostics import Diagnostic, RenderError
from krender.expr.nodes import Primitive
from krender.expr.values import UINT_MAX, UInt

_TOKEN = re.compile(
    r"""(?P<space>[ \t\r\n\f]+|//[^\n]*)
    |(?P<raw>[bB]?[rR](?:\"\"\".*?\"\"\"|'''.*?'''|"[^"\r\n]*"|'[^'\r\n]*'))
    |(?P<text>[bB]?(?:\"\"\"(?:\\.|[^\\])*?\"\"\"|'''(?:\\.|[^\\])*?'''
        |"(?:\\.|[^\\"\r\n])*"|'(?:\\.|[^\\'\r\n])*'))
    |(?P<double>\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+)
    |(?P<int>(?:0x[0-9a-fA-F]+|\d+)[uU]?)
    |(?P<name>[A-Za-z_]\w*)
    |(?P<symbol>&&|\|\||[=!<>]=|[-+*/%<>!?:.,(){}\[\]])""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_PIECE = re.compile(
    r"\\(?:[xX][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-3][0-7]{2}|.)|[^\\]+", re.DOTALL
)
_SIMPLE_ESCAPES = dict(zip("abfnrtv\\'\"`?", "\a\b\f\n\r\t\v\\'\"`?", strict=True))
_STRAY = {
    **dict.fromkeys("\"'", "close the string on its line, and write a line break as \\n"),
    "=": "compare with `==`",
    "&": "write `&&`",
    "|": "write `||`",
    "$": "leave out `${` and `}` inside an expression",
}


class Token(NamedTuple):
    kind: str  # literal, name, symbol or end
    text: str  # empty for a literal
    offset: int
    value: Primitive = None


def syntax_error(source: str, offset: int, problem: str, fix: str) -> RenderError:
    line, column = source.count("\n", 0, offset) + 1, offset - source.rfind("\n", 0, offset)
    place = f"line {line}, column {column}" if line > 1 else f"column {column}"
    return RenderError(Diagnostic("CEL_SYNTAX", f"{problem} at {place} of the expression", fix))


def tokenize(source: str) -> list[Token]:
    tokens, offset = [], 0
    while offset < len(source):
        match = _TOKEN.match(source, offset)
        if match is None:
            stray = source[offset]
            problem = "a string is not closed" if stray in "\"'" else f"unexpected {stray!r}"
            raise syntax_error(source, offset, problem, _STRAY.get(stray, "remove it"))
        kind = match.lastgroup
        if kind in ("name", "symbol"):
            tokens.append(Token(kind, match[0], offset))
        elif kind != "space":
            try:
                value = _number(match[0], kind) if kind in ("int", "double") else _string(match[0])
            except ValueError as error:
                raise syntax_error(source, offset, *error.args) from None
            tokens.append(Token("literal", "", offset, value))
        offset = match.end()
    return [*tokens, Token("end", "", offset)]


def _number(text: str, kind: str) -> int | float:
    digits = text.rstrip("uU")
    if kind == "double" and math.isfinite(float(text)):
        return float(text)
    if kind == "int" and len(digits) < 100:
        value = int(digits, 16 if "x" in digits else 10)
        if value <= UINT_MAX:
            return value if digits == text else UInt(value)
    raise ValueError("a number does not fit in 64 bits", "write it as a string")


def _string(text: str) -> str | bytes:
    quoted = text.lstrip("bBrR")
    prefix = text[: len(text) - len(quoted)].lower()
    width = 3 if quoted[:3] == quoted[0] * 3 else 1
    body = re.sub(r"\r\n?", "\n", quoted[width:-width])
    try:
        pieces = [body.encode()] if "r" in prefix else _unescaped(body, "b" in prefix)
    except (KeyError, ValueError, OverflowError):
        fix = "write a backslash as \\\\, and a character above U+FFFF as itself"
        raise ValueError("a string holds an escape that CEL does not have", fix) from None
    return b"".join(pieces) if "b" in prefix else b"".join(pieces).decode()


def _unescaped(body: str, is_bytes: bool) -> list[bytes]:
    pieces = []
    for piece in _PIECE.findall(body):
        if piece[0] != "\\":
            pieces.append(piece.encode())
        elif len(piece) == 2 or (is_bytes and piece[1] in "uU"):
            pieces.append(_SIMPLE_ESCAPES[piece[1]].encode())
        else:
            code = int(piece[1:], 8) if piece[1].isdigit() else int(piece[2:], 16)
            pieces.append(bytes([code]) if is_bytes else chr(code).encode())
    return pieces
