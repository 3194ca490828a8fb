"""Regular expressions: Go's RE2 syntax, rewritten for Python's `re`."""

from __future__ import annotations

import re
import sys
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache

from krender.expr.functions.registry import declare
from krender.expr.values import EvaluationError

_ESCAPE = r"\\(?:[pPx]\{[^}]{0,40}\}|[pP].|x..|0[0-7]{0,2}|[1-7][0-7]{1,2}|.)"
_CLASS_RANGE = re.compile(
    rf"(\[:\^?[a-z]+:\]|\\[dDsSwW]|(?=\\[pP]){_ESCAPE})|({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL
)
_TOKEN = re.compile(
    rf"\\Q.*?(?:\\E|\Z)|{_ESCAPE}|\[\^?+\]?+(?:\[:\^?[a-z]+:\]|{_ESCAPE}|[^\]])*+\]"
    r"|\(\?P?<\w+>|\(\?[imsU]*(?:-[imsU]+)?[:)]|\(\?|(?:[*+?]|\{\d+(?:,\d*)?\})[?+]?|.",
    re.DOTALL,
)
_SETS = {
    **{"alnum": "0-9A-Za-z", "alpha": "A-Za-z", "ascii": "\0-\x7f", "blank": "\t ", "digit": "0-9"},
    **{"cntrl": "\0-\x1f\x7f", "graph": "!-~", "lower": "a-z", "print": " -~", "upper": "A-Z"},
    **{"punct": r"!-/:-@\[-`{-~", "space": "\t-\r ", "word": "0-9A-Za-z_", "xdigit": "0-9A-Fa-f"},
    **{"d": "0-9", "s": "\t\n\f\r ", "w": "0-9A-Za-z_"},
}
_ANCHORS = {r"\A": r"\A", r"\z": r"\Z", r"\b": r"(?a:\b)", r"\B": r"(?a:(?!\b))"}
_IN_RUST = {r"\Z": r"\z", r"(?a:\b)": r"(?-u:\b)", r"(?a:(?!\b))": r"(?-u:\B)"}


@lru_cache(maxsize=256)
def compile_re2(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile("".join(_pieces(pattern)))
    except (re.error, LookupError, ValueError, OverflowError):
        raise EvaluationError("a regular expression is not valid RE2") from None
    except RecursionError:
        raise NotImplementedError("a regular expression that nests so deep") from None


@lru_cache(maxsize=256)
def searcher(pattern: str) -> Callable[[str], bool]:
    """Whether it matches somewhere. Like RE2, and unlike `re`, in linear time.

    `re` needs years to find that `^([a-z]+-?)*$` does not match a long name.
    """
    compiled = compile_re2(pattern)
    if _may_backtrack(pattern):
        from pydantic_core import SchemaError, SchemaValidator, core_schema

        respelt = compiled.pattern
        for python, rust in _IN_RUST.items():
            respelt = respelt.replace(python, rust)
        with suppress(SchemaError):  # too large or too deep for that engine
            schema = core_schema.str_schema(pattern=respelt, regex_engine="rust-regex")
            return SchemaValidator(schema).isinstance_python
    return lambda text: _finder(pattern)(text, 0) is not None


@lru_cache(maxsize=256)
def _finder(pattern: str) -> Callable[[str, int], tuple[int, int] | None]:
    """Where it first matches, from a position on."""
    compiled = compile_re2(pattern)
    if _may_backtrack(pattern):
        from krender.expr.functions.automaton import Automaton

        return Automaton(_pieces(pattern)).span
    return lambda text, start: match.span() if (match := compiled.search(text, start)) else None


def _may_backtrack(pattern: str) -> bool:
    return len(re.findall("[*+?{|]", pattern)) > 1


def check_pattern(pattern: str) -> None:
    with suppress(NotImplementedError):
        compile_re2(pattern)


def _pieces(pattern: str) -> list[str]:
    """Flags are applied to each atom, since Python cannot change them halfway."""
    flags: list[set[str]] = [set()]
    out = []
    for token in (match[0] for match in _TOKEN.finditer(pattern)):
        if token[0] == "(":
            out.append(_open_group(token, flags))
        elif token in "|)":
            out.append(token)
            flags = flags[:-1] if token == ")" else flags
        elif token[0] in "*+?" or (token[0] == "{" and len(token) > 1):
            out.append(_repetition(token, flags[-1]))
        elif token.startswith("\\Q"):
            out.extend(_atom(_character(each), flags[-1]) for each in token[2:].removesuffix("\\E"))
        else:
            out.append(_atom(_single(token, flags[-1]), flags[-1]))
    return out


def _open_group(token: str, flags: list[set[str]]) -> str:
    if token == "(?":
        raise ValueError("RE2 has no look-around")
    on, _, off = (token[2:-1] if token[-1] in ":)" else "").partition("-")
    changed = flags[-1].union(on).difference(off)
    if token[-1] == ")":
        flags[-1] = changed
        return ""
    flags.append(changed)
    return "(?:"


def _repetition(token: str, flags: set[str]) -> str:
    if token[1:].endswith("+") or any(int(count) > 1000 for count in re.findall(r"\d+", token)):
        raise ValueError("RE2 has no such repetition")
    lazy = token[1:].endswith("?")
    return (token[:-1] if lazy else token) + "?" * (lazy != ("U" in flags))


def _atom(text: str, flags: set[str]) -> str:
    return f"(?{''.join(sorted(flags - {'U'}))}:{text})"


def _single(token: str, flags: set[str]) -> str:
    if token == "$" and "m" not in flags:
        return r"\Z"  # Python's `$` also matches before a last newline
    if token in ".^$" or token in _ANCHORS:
        return _ANCHORS.get(token, token)
    if token[0] != "[":
        return f"[{_class_item(token)}]"
    if token == "[":
        raise ValueError("a class is not closed")
    negated = token.startswith("[^")
    ranges = _CLASS_RANGE.findall(token[1 + negated : -1])
    inside = "".join("-".join(map(_class_item, filter(None, ends))) for ends in ranges)
    return f"[{'^' * negated}{inside}]"


def _character(character: str) -> str:
    """Spelt so that no engine takes it for an operator, in a class or outside."""
    return character if character.isalnum() else f"\\U{ord(character):08x}"


def _class_item(item: str) -> str:
    if item.startswith("[:"):
        return _named_set(item.strip("[:^]"), "^" in item)
    if item[0] != "\\" or not item[1].isalnum():
        return _character(item[-1])
    if item[1] in "dDsSwW":
        return _named_set(item[1].lower(), item[1].isupper())
    if item[1] in "pP":
        return _named_set("\\" + item[2:].strip("{^}"), (item[1] == "P") != ("^" in item))
    if item[1] == "x":
        return _character(chr(int(item[2:].strip("{}"), 16)))
    if item[1] == "0" or len(item) > 2:
        return _character(chr(int(item[1:], 8)))
    if item[1] in "afnrtv":
        return item
    raise ValueError("RE2 has no such escape")


@cache
def _named_set(name: str, negated: bool) -> str:
    """The inside of a character class."""
    if name in _SETS and not negated:
        return _SETS[name]
    if name in _SETS:
        member = re.compile(f"[{_SETS[name]}]").match
        return (
            "".join(_character(chr(x)) for x in range(128) if not member(chr(x)))
            + "\x80-\U0010ffff"
        )
    if not re.fullmatch(r"\\[A-Z][A-Za-z_]*", name):
        raise ValueError("RE2 has no such class")
    if len(name) > 3:
        raise NotImplementedError(f"the Unicode script {name[1:]}")  # Python has no such table
    categories = map(unicodedata.category, map(chr, range(sys.maxunicode + 1)))
    marks = bytes(each.startswith(name[1:]) != negated for each in categories)
    runs = re.finditer(b"\x01+", marks)
    return "".join(f"\\U{run.start():08x}-\\U{run.end() - 1:08x}" for run in runs)


@declare("matches(string, string) -> bool", "<string>.matches(string) -> bool")
def _matches(text: str, pattern: str) -> bool:
    return searcher(pattern)(text)


@declare("<string>.find(string) -> string")
def _find(text: str, pattern: str) -> str:
    return "".join(_find_all(text, pattern, 1))


@declare(
    "<string>.findAll(string) -> list(string)", "<string>.findAll(string, int) -> list(string)"
)
def _find_all(text: str, pattern: str, limit: int = -1) -> list[str]:
    find, found = _finder(pattern), list[str]()
    position, last_end = 0, -1
    while len(found) != limit and position <= len(text) and (span := find(text, position)):
        start, end = span
        if end != last_end:  # Go skips an empty match right after another
            found.append(text[start:end])
        position, last_end = end + (start == end), end
    return found
