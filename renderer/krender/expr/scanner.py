"""Finds the `${...}` in a string exactly where kro does."""

from __future__ import annotations

import re

from krender.expr.lexer import syntax_error

# kro counts braces, and knows only double-quoted strings.
_SIGNIFICANT = re.compile(r'"(?:\\.|[^"\\])*(?:"|\\?\Z)|(?<!")\$\{|[{}]', re.DOTALL)
_PATIENCE = 1_000_000  # characters; each unclosed `${` is followed to the text's end


def scan(text: str) -> list[tuple[str, bool]]:
    """Each piece of the text, and whether it is an expression. An unclosed `${` is text."""
    pieces, done, start = [], 0, text.find("${")
    last_brace, searched_in_vain = text.rfind("}"), 0
    while start >= 0:
        if (end := _closing_brace(text, start)) is not None:
            if start > done:
                pieces.append((text[done:start], False))
            pieces.append((text[start + 2 : end], True))
            done = end + 1
        elif start > last_brace:
            break
        elif (searched_in_vain := searched_in_vain + len(text) - start) > _PATIENCE:
            raise syntax_error(text, start, "many a `${` is not closed", 'write each as `${"${"}`')
        start = text.find("${", max(done, start + 1))
    return [*pieces, (text[done:], False)] if done < len(text) else pieces


def _closing_brace(text: str, start: int) -> int | None:
    depth = 1
    for match in _SIGNIFICANT.finditer(text, start + 2):
        if match[0] == "${":
            fix = 'close the first with `}`, or write literal text as `${"${"}`'
            raise syntax_error(text, match.start(), "one `${` stands inside another", fix)
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if depth == 0:
            return match.start()
    return None
