"""The methods of `str`, where the string or an argument is symbolic.

A method gives NotImplemented for arguments that it cannot translate exactly.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from krender.expr.nodes import Literal, Node
from krender.expr.types import BOOL, BYTES, DYN, INT, STRING, ListOf
from krender.trace import build, numbers, runs, sequences
from krender.trace.build import compare, compute, let, method, size, ternary
from krender.trace.reading import boolean, cases, node_of, type_name, type_of
from krender.trace.regions import fork
from krender.trace.state import may_raise
from krender.trace.values import Sym, Symbolic, from_node, has_runs, mismatch

# What `str.isspace` takes, which is more than CEL's `trim` does.
_SPACE = "\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
_BREAKS = "\n-\r\x1c-\x1e\x85\u2028\u2029"
_STRINGS = ListOf(STRING)


def text(value: Any) -> Node:
    def checked(each: Any) -> Any:
        if type_of(each) not in (STRING, DYN):
            raise mismatch(f"a {type_name(each)} is not a str", "convert it with `str()`")
        return Sym(build.call("string", STRING, each._node)) if type_of(each) == DYN else each

    return node_of(cases(checked, value))


def getitem(value: Any, index: Any) -> Any:
    if isinstance(index, slice):
        return Sym(sequences.sliced(text(value), index, "substring"))
    may_raise(IndexError)

    def character(whole: Node) -> Node:
        place = sequences.position(index, size(whole))
        return let(place, lambda n: method(whole, "substring", STRING, n, compute("+", n, 1)))

    return Sym(let(text(value), character))


def repeated(piece: Node, times: Node) -> Node:
    count = runs.counting(numbers.extreme("max", times, build.literal(0)))
    return method(build.mapped(count, build.fresh(INT), piece), "join", STRING)


def _ends(function: str, value: Any, ends: Any) -> Any:
    options = ends if isinstance(ends, tuple) else (ends,)
    whole = text(value)
    return boolean(runs.any_part(list(options), lambda e: method(whole, function, BOOL, text(e))))


def _strip(pattern: str, value: Any, characters: Any = None) -> Any:
    if isinstance(characters, Symbolic):
        return NotImplemented
    if characters == "":
        return value
    members = _SPACE if characters is None else re.sub(r"[\\\[\]^&~|-]", r"\\\g<0>", characters)
    return Sym(method(text(value), "find", STRING, pattern.format(f"[^{members}]")))


def _split(value: Any, sep: Any = None, maxsplit: Any = -1) -> Any:
    if isinstance(maxsplit, Symbolic) or (sep is None and maxsplit >= 0):
        return NotImplemented
    if sep is None:
        return runs.over(method(text(value), "findAll", _STRINGS, f"[^{_SPACE}]+"), STRING)
    if text(sep) == Literal(""):
        raise ValueError("empty separator")
    limit = (maxsplit + 1,) if maxsplit >= 0 else ()
    return runs.over(method(text(value), "split", _STRINGS, text(sep), *limit), STRING)


def _mirrored(node: Node) -> Node:
    if isinstance(node, Literal) and isinstance(node.value, str):
        return build.literal(node.value[::-1])
    return method(node, "reverse", STRING)


def _rsplit(value: Any, sep: Any = None, maxsplit: Any = -1) -> Any:
    if sep is None:
        return _split(value, sep, maxsplit)
    parts = _split(Sym(_mirrored(text(value))), from_node(_mirrored(text(sep))), maxsplit)
    if parts is NotImplemented:
        return parts
    return sequences.backwards(runs.map_parts(parts, lambda each: [Sym(_mirrored(each._node))]))


def _partition(split: Callable[..., Any], value: Any, sep: Any) -> Any:
    def found() -> Any:
        parts = split(value, sep, 1)
        return sequences.getitem(parts, 0), sep, sequences.getitem(parts, 1)

    otherwise = (value, "", "") if split is _split else ("", "", value)
    return fork(method(text(value), "contains", BOOL, text(sep)), found, lambda: otherwise)


def _join(separator: Any, iterable: Any) -> Any:
    parts = runs.map_parts(runs.parts_of(iterable), lambda each: [from_node(text(each))])
    if has_runs(parts):
        return Sym(method(runs.scalars(parts, STRING), "join", STRING, text(separator)))
    result = text(parts[0]) if parts else build.literal("")
    for part in parts[1:]:
        result = compute("+", compute("+", result, text(separator)), text(part))
    return from_node(result)


def _replace(value: Any, old: Any, new: Any, count: Any = None) -> Any:
    limit = () if count is None else (sequences.integer(count, "a count"),)
    return Sym(method(text(value), "replace", STRING, text(old), text(new), *limit))


def _remove(test: str, value: Any, end: Any) -> Any:
    def without(whole: Node, piece: Node) -> Node:
        rest = compute("-", size(whole), size(piece))
        bounds = (size(piece),) if test == "startsWith" else (build.literal(0), rest)
        cut = method(whole, "substring", STRING, *bounds)
        return ternary(method(whole, test, BOOL, piece), cut, whole)

    return Sym(let(text(value), lambda whole: let(text(end), partial(without, whole))))


def _unless_empty(piece: Any, found: Callable[[Node], Node], otherwise: Node) -> Any:
    def choice(node: Node) -> Node:
        empty = build.literal(not node.value) if isinstance(node, Literal) else None
        return ternary(empty or compare("==", node, ""), otherwise, found(node))

    return from_node(let(text(piece), choice))


def _count(value: Any, piece: Any) -> Any:
    def found(node: Node) -> Node:
        return compute("-", size(method(text(value), "split", _STRINGS, node)), 1)

    return _unless_empty(piece, found, compute("+", size(text(value)), 1))


def _find(value: Any, piece: Any) -> Any:
    return _unless_empty(piece, partial(_first_place, text(value)), build.literal(0))


def _first_place(whole: Node, piece: Node) -> Node:
    def place(each: Node) -> Node:
        before = build.index(method(each, "split", _STRINGS, piece, 2), 0, STRING)
        return ternary(method(each, "contains", BOOL, piece), size(before), -1)

    return let(whole, place)


def _rfind(value: Any, piece: Any) -> Any:
    whole = text(value)

    def last(node: Node) -> Node:
        def from_start(place: Node) -> Node:
            start = compute("-", compute("-", size(whole), place), size(node))
            return ternary(compare("<", place, 0), -1, start)

        return let(_first_place(_mirrored(whole), _mirrored(node)), from_start)

    return _unless_empty(piece, last, size(whole))


def _index(value: Any, piece: Any) -> Any:
    may_raise(ValueError)
    missing = build.failure("substring not found")
    return Sym(let(node_of(_find(value, piece)), lambda n: ternary(compare("<", n, 0), missing, n)))


def _splitlines(value: Any) -> Any:
    line = build.fresh(STRING)
    ended = f"[^{_BREAKS}]*(?:\r\n|[{_BREAKS}])|[^{_BREAKS}]+"
    bare = method(line, "find", STRING, f"^[^{_BREAKS}]*")
    lines = build.mapped(method(text(value), "findAll", _STRINGS, ended), line, bare)
    return runs.over(lines, STRING)


def _capitalized(whole: Node) -> Node:
    head = method(sequences.sliced(whole, slice(None, 1), "substring"), "upperAscii", STRING)
    tail = method(sequences.sliced(whole, slice(1, None), "substring"), "lowerAscii", STRING)
    return compute("+", head, tail)


def _title(value: Any) -> Any:
    word = build.fresh(STRING)
    words = method(text(value), "findAll", _STRINGS, "[A-Za-z]+|[^A-Za-z]+")
    return Sym(method(build.mapped(words, word, _capitalized(word)), "join", STRING))


def _padded(side: str, value: Any, width: Any, fill: Any = " ") -> Any:
    def pad(whole: Node) -> Node:
        padding = repeated(
            text(fill), compute("-", sequences.integer(width, "a width"), size(whole))
        )
        if side == "sign":
            sign = method(whole, "find", STRING, "^[+-]?")
            digits = method(whole, "substring", STRING, size(sign))
            return compute("+", compute("+", sign, padding), digits)
        return compute("+", *((padding, whole) if side == "left" else (whole, padding)))

    return Sym(let(text(value), pad))


def _is_ascii(whole: Node) -> Node:
    return method(whole, "matches", BOOL, r"^[\x00-\x7f]*$")


def _is_all(members: str, value: Any) -> Any:
    # CEL's Unicode classes are not Python's, so other text is an error and never a wrong answer.
    def test(whole: Node) -> Node:
        failure = compare("==", build.failure("text that is not ASCII cannot be classified"), 0)
        others = method(whole, "matches", BOOL, rf"[^{members}\x{{80}}-\x{{10ffff}}]")
        certain = build.some(_is_ascii(whole), others)
        return ternary(certain, method(whole, "matches", BOOL, f"^[{members}]+$"), failure)

    return Sym(let(text(value), test))


def _encode(value: Any, encoding: Any = "utf-8") -> Any:
    if str(encoding).lower() not in ("utf-8", "utf8"):
        return NotImplemented
    return Sym(build.call("bytes", BYTES, text(value)))


def _format(value: Any, /, *args: Any, **keywords: Any) -> Any:
    from krender.trace.text import format_method

    return format_method(value, *args, **keywords)


METHODS: dict[str, Callable[..., Any]] = {
    "capitalize": lambda value: Sym(let(text(value), _capitalized)),
    "count": _count,
    "encode": _encode,
    "endswith": partial(_ends, "endsWith"),
    "find": _find,
    "format": _format,
    "index": _index,
    "isalnum": partial(_is_all, "A-Za-z0-9"),
    "isalpha": partial(_is_all, "A-Za-z"),
    "isascii": lambda value: Sym(_is_ascii(text(value))),
    "isdecimal": partial(_is_all, "0-9"),
    "isdigit": partial(_is_all, "0-9"),
    "isspace": lambda value: Sym(method(text(value), "matches", BOOL, f"^[{_SPACE}]+$")),
    "join": _join,
    "ljust": partial(_padded, "right"),
    "lower": lambda value: Sym(method(text(value), "lowerAscii", STRING)),
    "lstrip": partial(_strip, "(?s){0}.*"),
    "partition": partial(_partition, _split),
    "removeprefix": partial(_remove, "startsWith"),
    "removesuffix": partial(_remove, "endsWith"),
    "replace": _replace,
    "rfind": _rfind,
    "rjust": partial(_padded, "left"),
    "rpartition": partial(_partition, _rsplit),
    "rsplit": _rsplit,
    "rstrip": partial(_strip, "(?s)^.*{0}"),
    "split": _split,
    "splitlines": _splitlines,
    "startswith": partial(_ends, "startsWith"),
    "strip": partial(_strip, "(?s){0}(?:.*{0})?"),
    "title": _title,
    "upper": lambda value: Sym(method(text(value), "upperAscii", STRING)),
    "zfill": lambda value, width: _padded("sign", value, width, "0"),
}
