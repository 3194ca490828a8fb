"""Functions of strings. Positions count code points, as in Python."""

from __future__ import annotations

from typing import Any

from krender.expr.functions.registry import declare
from krender.expr.values import EvaluationError

# Go's white space. Python's also has the separators U+001C to U+001F.
_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_QUOTED = str.maketrans(
    {plain: "\\" + name for plain, name in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)}
)

declare("<string>.contains(string) -> bool")(lambda text, part: part in text)
declare("<string>.startsWith(string) -> bool")(str.startswith)
declare("<string>.endsWith(string) -> bool")(str.endswith)
declare("<string>.lowerAscii() -> string")(lambda text: text.encode().lower().decode())
declare("<string>.upperAscii() -> string")(lambda text: text.encode().upper().decode())
declare("<string>.trim() -> string")(lambda text: text.strip(_SPACE))
declare("<string>.reverse() -> string")(lambda text: text[::-1])
declare("strings.quote(string) -> string")(lambda text: f'"{text.translate(_QUOTED)}"')
declare(
    "<string>.replace(string, string) -> string", "<string>.replace(string, string, int) -> string"
)(str.replace)


def _check_position(position: int, last: int) -> None:
    if not 0 <= position <= last:
        raise EvaluationError(f"index out of range: {position}")


@declare("<string>.charAt(int) -> string")
def _char_at(text: str, position: int) -> str:
    _check_position(position, len(text))
    return text[position : position + 1]


@declare("<string>.indexOf(string) -> int", "<string>.indexOf(string, int) -> int")
def _index_of(text: str, part: str, offset: int = 0) -> int:
    if not part:
        return offset
    _check_position(offset, abs(offset))
    return text.find(part, offset)


@declare("<string>.lastIndexOf(string) -> int", "<string>.lastIndexOf(string, int) -> int")
def _last_index_of(text: str, part: str, offset: int | None = None) -> int:
    if offset is None:
        return text.rfind(part)
    if not part:
        return offset
    _check_position(offset, abs(offset))
    return -1 if offset >= len(text) else text.rfind(part, 0, offset + len(part))


@declare("<string>.substring(int) -> string", "<string>.substring(int, int) -> string")
def _substring(text: str, start: int, end: int | None = None) -> str:
    end = len(text) if end is None else end
    _check_position(end, len(text))
    _check_position(start, end)
    return text[start:end]


@declare("<string>.split(string) -> list(string)", "<string>.split(string, int) -> list(string)")
def _split(text: str, separator: str, limit: int = -1) -> list[str]:
    if limit == 0:
        return []
    if separator:
        return text.split(separator, max(limit - 1, -1))
    return [*text[: limit - 1], text[limit - 1 :]] if 0 < limit < len(text) else list(text)


@declare("<list(string)>.join() -> string", "<list(string)>.join(string) -> string")
def _join(parts: list[Any], separator: str = "") -> str:
    if not all(isinstance(part, str) for part in parts):
        raise EvaluationError("join() of a list that holds something other than strings")
    return separator.join(parts)
