"""Which names CEL can spell, and Kubernetes' escaping of the field names that it cannot."""

from __future__ import annotations

import re

KEYWORDS = frozenset({"true", "false", "null", "in"})
# These may follow a dot, but cannot name a variable or a function.
RESERVED = KEYWORDS | {
    *("as", "break", "const", "continue", "else", "for", "function", "if", "import"),
    *("let", "loop", "package", "namespace", "return", "var", "void", "while"),
}
CONDITION_KEYS = ("type", "status", "reason", "message")
_ESCAPABLE = re.compile(r"[A-Za-z_./-][A-Za-z0-9_./-]*")
_ESCAPES = {"__": "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__"}
_UNESCAPES = {escaped: plain for plain, escaped in _ESCAPES.items()}


def is_selector(name: str) -> bool:
    """Whether `x.name` parses."""
    return name.isidentifier() and name.isascii() and name not in KEYWORDS


def escape_field(name: str) -> str | None:
    """How a struct's field is spelt after a dot, if it can be."""
    if name in KEYWORDS:
        return f"__{name}__"
    if not _ESCAPABLE.fullmatch(name):
        return None
    return re.sub(r"__|[./-]", lambda match: _ESCAPES[match[0]], name)


def unescape_field(name: str) -> str:
    if name[:2] == name[-2:] == "__" and name[2:-2] in RESERVED:
        return name[2:-2]
    return re.sub(r"__[^_]+__", lambda match: _UNESCAPES.get(match[0], match[0]), name)
