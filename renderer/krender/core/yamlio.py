"""YAML in and out, with the meaning that kubectl gives it.

The writer is our own: JSON-like values need few rules, and the bytes of a render must not depend
on which build of libyaml is installed.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from krender.core.diagnostics import Diagnostic, Location, Problems, RenderError
from krender.core.objects import Object
from krender.core.text import decode, paste_damage

_PLAIN = re.compile(r"[A-Za-z/][A-Za-z0-9_./-]*")
_RETYPED = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
# Controls, what YAML takes for a line break or a byte order mark, and what UTF-8 cannot hold.
_UNPRINTABLE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff"
_ESCAPED = rf'["\\\t\n{_UNPRINTABLE}]'
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
# White space at the edges needs indicators that some tools mangle, or is lost to an editor.
_UNFIT_FOR_BLOCK = rf"(?m)[{_UNPRINTABLE}]|\A\s|[ \t]$|\n\n\Z"
_LONGEST_SIMPLE_KEY = 1000  # parsers look 1024 characters ahead for the colon


def dump_all(objects: Iterable[Any]) -> str:
    """A YAML stream with keys in the order given, no anchors and no string that is retyped."""
    return "---\n".join(map(_document, objects))


def load_documents(text: str | bytes, file: str) -> list[tuple[Any, Location]]:
    """Each document that is not empty, and where it starts. Takes JSON too."""
    from krender.core.yaml_reader import read_documents  # PyYAML is slow to import

    return read_documents(text, file)


def load_objects(
    text: str | bytes, file: str, *, echoes: bool = False
) -> list[tuple[Object, Location]]:
    """Each Kubernetes object, with lists flattened. Any other document is refused.

    With `echoes`, a key may be repeated with the same value.
    """
    from krender.core.yaml_reader import read_documents

    problems = Problems()
    found = read_documents(text, file, flatten=True, echoes=echoes)
    for value, location in found:
        if flaw := _why_no_object(value):
            fix = "give each document an apiVersion, a kind and metadata, or remove it"
            if not problems.found:  # once, since it reads the whole text
                first_lines = range(location.line, location.line + 5)
                fix = paste_damage(decode(text, file), *first_lines) or fix
            problems.add(Diagnostic("YAML_NOT_AN_OBJECT", flaw, fix, location, sensitive=True))
    problems.raise_errors()
    return found


def _why_no_object(value: Any) -> str | None:
    if isinstance(value, list):
        return "this document is a list; objects are separated by `---`, or are a List's `items`"
    if not isinstance(value, dict):
        return "this document is not a mapping, so it is no Kubernetes object"
    for key in ("apiVersion", "kind"):
        if not value.get(key):
            return f"this document has no `{key}`, so it is no Kubernetes object"
        if not isinstance(value[key], str):
            return f"`{key}` must be a string"
    if not isinstance(value.get("metadata", {}), dict):
        return "`metadata` must be a mapping"
    return None


def _document(value: Any) -> str:
    out: list[str] = []
    if _is_block(value):
        _write_block(value, "", "", out)
    else:
        out.append(_scalar(value, "") + "\n")
    return "".join(out)


def _is_block(value: Any) -> bool:
    return isinstance(value, (dict, list, tuple)) and len(value) > 0


def _write_block(value: Any, lead: str, indent: str, out: list[str]) -> None:
    """Write a mapping or a list. `lead` stands for the indent on its first line."""
    deeper = indent + "  "
    if isinstance(value, dict):
        for key, item in value.items():
            head = lead + _key(key, indent)
            if type(item) is str and "\n" not in item:
                out.append(f"{head}: {_one_line(item)}\n")
            elif _is_block(item):
                out.append(f"{head}:\n")
                inner = deeper if isinstance(item, dict) else indent
                _write_block(item, inner, inner, out)
            else:
                out.append(f"{head}: {_scalar(item, indent)}\n")
            lead = indent
        return
    for item in value:
        if _is_block(item):
            _write_block(item, lead + "- ", deeper, out)
        else:
            out.append(f"{lead}- {_scalar(item, indent)}\n")
        lead = indent


def _key(key: Any, indent: str) -> str:
    if not isinstance(key, str):
        raise _unwritable(f"a key of type {type(key).__name__}", "make the key a string")
    text = _one_line(key)
    return text if len(text) <= _LONGEST_SIMPLE_KEY else f"? {text}\n{indent}"


def _scalar(value: Any, indent: str) -> str:
    if isinstance(value, str):
        if "\n" in value and not re.search(_UNFIT_FOR_BLOCK, value):
            return "\n".join(_literal_block(value, indent + "  "))
        return _one_line(value)
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (int, float)):
        return _number(value)
    if isinstance(value, (dict, list, tuple)):
        return "{}" if isinstance(value, dict) else "[]"
    raise _unwritable(
        f"a value of type {type(value).__name__}",
        "use a string, a number, a boolean, None, a list or a dict",
    )


def _number(value: int | float) -> str:
    if isinstance(value, int):
        if not -(2**63) <= value < 2**63:
            raise _unwritable("an integer beyond 64 bits", "write it as a string")
        return int.__repr__(value)
    if not math.isfinite(value):
        raise _unwritable("an infinity or a NaN", "use a finite number")
    text = float.__repr__(value)
    return text if "." in text else text.replace("e", ".0e")  # YAML 1.1 wants the point


def _literal_block(text: str, indent: str) -> Iterator[str]:
    yield "|" if text.endswith("\n") else "|-"
    for line in text.removesuffix("\n").split("\n"):
        yield indent + line if line else ""


@lru_cache(maxsize=4096)
def _one_line(text: str) -> str:
    if _PLAIN.fullmatch(text) and text.lower() not in _RETYPED:
        return str.__str__(text)  # the value, even of an enum's member
    return '"' + re.sub(_ESCAPED, _escape, text) + '"'


def _escape(match: re.Match[str]) -> str:
    character = match[0]
    if "\ud800" <= character <= "\udfff":
        raise _unwritable("text that is not valid Unicode", "decode it as UTF-8, or use base64")
    return _ESCAPES.get(character) or f"\\u{ord(character):04X}"


def _unwritable(what: str, fix: str) -> RenderError:
    return RenderError(Diagnostic("VALUE_NOT_WRITABLE", f"Kubernetes cannot hold {what}", fix))
