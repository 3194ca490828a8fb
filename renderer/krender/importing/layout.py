"""Python source, laid out as `ruff format` leaves it.

What is split gets a trailing comma, which ruff keeps split at any line length.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from krender.importing.style import STYLE

INDENT = "    "
_LEAST_ROOM = 24  # with less, text overflows, or it would stand a letter to a line
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


class Bracket(NamedTuple):
    """A call or a display: on one line, or with an item to a line."""

    open: str
    items: Sequence[Code]
    close: str


class Labelled(NamedTuple):
    label: str  # as in `name=` or `"key": `
    value: Code


class Clauses(NamedTuple):
    """Operands, or a comprehension's clauses. With no brackets, it gets parentheses if split."""

    open: str
    clauses: Sequence[str | Labelled]  # the latter is an operator, and Clauses in brackets
    close: str


class Hole(NamedTuple):
    source: str


class Text(NamedTuple):
    """A string, which is an f-string if it has holes."""

    parts: Sequence[str | Hole]


Code = str | Bracket | Labelled | Clauses | Text


def call(function: str, *args: Code, **keywords: Code | None) -> Bracket:
    named = [Labelled(f"{key}=", each) for key, each in keywords.items() if each is not None]
    return Bracket(f"{function}(", [*args, *named], ")")


def mapping(entries: Iterable[tuple[str, Code]]) -> Bracket:
    return Bracket("{", [Labelled(f"{quoted(key)}: ", each) for key, each in entries], "}")


def listed(items: Iterable[Code]) -> Bracket:
    return Bracket("[", [*items], "]")


def constant(value: Any) -> Code:
    """Any JSON value."""
    if isinstance(value, dict):
        return mapping((key, constant(each)) for key, each in value.items())
    if isinstance(value, list):
        return listed(map(constant, value))
    return Text([value]) if isinstance(value, str) else repr(value).replace("e+", "e")


def quoted(text: str) -> str:
    return _literal([text])


def flat(code: Code) -> str:
    match code:
        case Bracket(open_, items, close):
            return open_ + ", ".join(map(flat, items)) + close
        case Labelled(label, value):
            return label + flat(value)
        case Clauses(open_, clauses, close):
            return open_ + " ".join(map(flat, clauses)) + close
        case Text(parts):
            return _literal(parts)
    return code


def width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + sum(map(_is_wide, line))


def fits(line: str) -> bool:
    return width(line) <= STYLE.get().line_length


def lines(code: Code, depth: int = 0, lead: str = "", tail: str = "") -> Iterator[str]:
    pad = INDENT * depth
    if isinstance(code, Labelled):
        yield from lines(code.value, depth, lead + code.label, tail)
        return
    whole = pad + lead + flat(code) + tail
    if isinstance(code, str) or fits(whole) or (isinstance(code, Bracket) and not code.items):
        yield whole
    elif isinstance(code, Bracket):
        yield pad + lead + code.open
        for item in code.items:
            yield from lines(item, depth + 1, tail=",")
        yield pad + code.close + tail
    else:
        open_, close = (code.open, code.close) if isinstance(code, Clauses) else ("", "")
        yield pad + lead + (open_ or "(")
        room = (length := STYLE.get().line_length) - len(pad + INDENT)
        room = room if room >= _LEAST_ROOM else length
        for each in _split(code, room):
            yield from lines(each, depth + 1)
        yield pad + (close or ")") + tail


def splits_well(code: Code, depth: int) -> bool:
    """Whether each clause fits at that depth, since ruff splits a longer one in ways of its own."""
    match code:
        case Clauses(_, clauses, _):
            return all(splits_well(each, depth) for each in clauses)
        case Labelled(_, inner) if splits_well(inner, depth + 1):
            return True
    return fits(INDENT * depth + flat(code)) or is_dotted(code)


def is_dotted(code: Code) -> bool:
    """Names and dots, which nothing splits."""
    return re.fullmatch(r"[\w.]+", flat(code)) is not None


def excused(line: str) -> str:
    """A line that cannot be split, with the comment that ruff then wants, and only then."""
    words = line.split()
    if not STYLE.get().flags_long_lines or fits(line) or not words[1:]:
        return line
    is_link = "://" in words[-1] and fits(line.removesuffix(words[-1]))
    return line if is_link else f"{line}  # noqa: E501"


def _split(code: Clauses | Text, room: int) -> Sequence[Code]:
    joined = " ".join(map(flat, code.clauses)) if isinstance(code, Clauses) else flat(code)
    if width(joined) <= room:
        return [joined]
    return code.clauses if isinstance(code, Clauses) else [*map(_literal, _rows(code, room))]


def _rows(text: Text, room: int) -> Iterator[list[str | Hole]]:
    """A row for each line of the text, and for what of a line fits."""
    row: list[str | Hole] = []
    for word in _words(text, room):
        if row and width(_literal([*row, word])) > room:
            yield row
            row = []
        row.append(word)
        if isinstance(word, str) and word.endswith("\n"):
            yield row
            row = []
    if row:
        yield row


def _words(text: Text, room: int) -> Iterator[str | Hole]:
    for part in text.parts:
        if isinstance(part, Hole):
            yield part
            continue
        for word in re.findall(r"[^ \n]*(?: *\n| +|\Z)", part):
            is_short = width(_literal([word, Hole("")])) <= room
            yield from filter(None, [word] if is_short else word)


def _literal(parts: Sequence[str | Hole]) -> str:
    text = "".join(each for each in parts if isinstance(each, str))
    holes = [each.source for each in parts if isinstance(each, Hole)]
    quote = "'" if text.count('"') > text.count("'") else '"'

    def spelt(part: str | Hole) -> str:
        if isinstance(part, Hole):
            return f"{{{part.source}}}"
        escaped = re.sub(r"[^ -\[\]-~]", _escape, part).replace(quote, "\\" + quote)
        return escaped.replace("{", "{{").replace("}", "}}") if holes else escaped

    return "f" * bool(holes) + quote + "".join(map(spelt, parts)) + quote


def _escape(match: re.Match[str]) -> str:
    """What might be taken for ASCII is escaped, as ruff asks."""
    character, code = match[0], ord(match[0])
    latin = 0xC0 <= code < 0x17F and code != 0x131 and character.isalpha()
    if latin or (0x4E00 < code <= 0xD7A3 and code != 0x4E3F and _is_wide(character)):
        return character
    return _ESCAPES.get(character) or ascii(character)[1:-1]


def _is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) == "W"
