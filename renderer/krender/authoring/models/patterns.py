"""A field's `pattern`, read as the API server's RE2 reads it.

Matching is done by the Rust engine inside pydantic, which is of RE2's family and never backtracks.
The pattern is respelt for it where the two differ, and refused where RE2 would not take it or
would take it for something that a Python author does not mean.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

from krender.authoring.models.options import problem
from krender.core.diagnostics import RenderError

_ESCAPE = r"\\(?:x\{\w*\}|x\w\w|[pP]\{[^}]{0,40}\}|[pP].|0[0-7]{0,2}|[1-7][0-7]{1,2}|.|$)"
_POSIX = r"\[:\^?[a-z]+:\]"
_TOKEN = rf"""(?sx)
    (?P<quoted> \\Q.*?(?:\\E|\Z) )
  | (?P<escape> {_ESCAPE} )
  | (?P<set> \[\^?+\]?+(?:{_POSIX}|\\.|[^]])*+\] )
  | (?P<repeat> (?:[*+?]|\{{\d+(?:,\d*)?\}}|\{{,\d+\}})\?? )
  | (?P<group> \((?:\?(?:P?<\w+>|[imsU]*(?:-[imsU]+)?[:)])|(?!\?)) )
  | (?P<extension> \(\?<?.? )
  | (?P<other> . )
"""
_SET_ITEM = rf"(?s)({_POSIX}|\\[dDsSwW])|({_ESCAPE}|.)(?:-({_ESCAPE}|.))?"
_ASCII_CLASSES = {"d": "0-9", "s": r"\t\n\f\r ", "w": "0-9A-Za-z_"}
_ANCHORS = {"A": r"\A", "z": r"\z", "b": r"(?-u:\b)", "B": r"(?-u:\B)"}
_POSIX_NAMES = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit"
_MAX_REPEAT = 1000


def _refusal(message: str, fix: str) -> RenderError:
    return problem("MODEL_INVALID_PATTERN", message, fix)


@cache
def matcher(pattern: str) -> Callable[[str], bool]:
    """Whether the pattern matches somewhere in a text."""
    try:
        schema = core_schema.str_schema(pattern=_respelt(pattern), regex_engine="rust-regex")
        return SchemaValidator(schema).isinstance_python
    except SchemaError as error:
        if "size limit" in str(error):  # as for \p{L}{600}, which RE2 takes
            from krender.expr.functions.regex import searcher

            return lambda text: searcher(pattern)(text)
        cause = str(error).rpartition("error: ")[2].strip()
        raise _refusal(f"the pattern does not compile: {cause}", "correct it") from None


def _respelt(pattern: str) -> str:
    parts, previous = [], None
    counts = [1]  # for each open group, the most times that anything in it is repeated
    last = 1  # the same for the item just read
    for token in re.finditer(_TOKEN, pattern):
        kind, text = token.lastgroup, token[0]
        if kind == "repeat":
            last = _repeated(text, last, twice=previous == "repeat")
        elif kind == "group" and not text.endswith(")"):
            counts.append(last := 1)
        else:
            last = counts.pop() if text == ")" and len(counts) > 1 else 1
        counts[-1] = max(counts[-1], last)
        parts.append(_token(kind, text))
        previous = kind
    return "".join(parts)


def _repeated(text: str, inner: int, *, twice: bool) -> int:
    if twice:
        raise _refusal("RE2 has no possessive or doubled repeats", "keep one of the two")
    if re.search(r"\{,|[{,]0\d", text):
        raise _refusal(f"RE2 reads `{text}` as plain text", "write it like `{0,3}`")
    total = inner * max([1, *(int(each[:9]) for each in re.findall(r"\d+", text))])
    if total > _MAX_REPEAT:
        raise _refusal(f"RE2 repeats at most {_MAX_REPEAT} times", "use `*` and `max_length=`")
    return total


def _token(kind: str | None, text: str) -> str:
    match kind:
        case "quoted":
            return "".join(map(_literal, text[2:].removesuffix(r"\E")))
        case "escape":
            return _ANCHORS.get(text[1:]) or _escape(text)
        case "set":
            return _set(text)
        case "group":
            return "(" if text.endswith(">") else text
        case "extension":
            raise _refusal(
                f"RE2 has no `{text}`: no lookaround, backreferences or flags but i, m, s and U",
                "rewrite the pattern, or add a `validation=` rule for the rest",
            )
    if text == "[":
        raise _refusal("a `[` is not closed", r"close it, or write `\[`")
    return _literal(text) if text in "{}]" else text


def _literal(character: str) -> str:
    return rf"\x{{{ord(character):x}}}"


def _escape(text: str) -> str:
    letter = text[1:2]
    if letter.lower() in _ASCII_CLASSES:
        return f"[{'^' * letter.isupper()}{_ASCII_CLASSES[letter.lower()]}]"
    if letter in ("p", "P"):
        return _unicode_class(text)
    if re.fullmatch(r"\\(0[0-7]*|[1-7][0-7]+)", text):
        return _literal(chr(int(text[1:], 8)))
    if letter in tuple("afnrtvx"):
        return text
    if letter and letter.isascii() and not letter.isalnum():
        return _literal(letter)
    fixes = {"Z": r"write `\z` or `$`", "u": r"write `\x{...}`", "U": r"write `\x{...}`"}
    raise _refusal(f"RE2 has no `{text}`", fixes.get(letter, "rewrite the pattern without it"))


def _unicode_class(text: str) -> str:
    name = text[2:].strip("{}")
    negated = (text[1] == "P") != name.startswith("^")
    name = name.removeprefix("^")
    is_script = len(name) > 2 and name != "Any"
    return rf"\{'P' if negated else 'p'}{{{'Script=' * is_script}{name}}}"


def _set(text: str) -> str:
    """Each member is spelt out, since Rust reads `[`, `&&`, `--` and `~~` in a set as operators."""
    negated = text.startswith("[^")
    members = []
    for named, first, last in re.findall(_SET_ITEM, text[1 + negated : -1]):
        if named.startswith("[") and named.strip("[:^]") not in _POSIX_NAMES.split():
            raise _refusal(f"RE2 has no `{named}`", f"use one of: {_POSIX_NAMES}")
        ends = [_escape(end) if end[0] == "\\" else _literal(end) for end in (first, last) if end]
        members.append(_escape(named) if named.startswith("\\") else named or "-".join(ends))
    return f"[{'^' * negated}{''.join(members)}]"
