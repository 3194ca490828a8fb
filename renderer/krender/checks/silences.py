"""A silence that can have no effect: its code is misspelt, or is never a warning."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from krender.core.diagnostics import Diagnostic, Location, RenderError, did_you_mean
from krender.core.options import Settings
from krender.core.text import decode, read_bytes
from krender.load.imports import SETTINGS_FILE

_COMMENT = r"#\s*krender:\s*ignore\b(?:\[([^\]]*)\])?"


def unknown_silences(files: Iterable[Path], settings: Settings) -> Iterator[Diagnostic]:
    """Those of krender.toml, and those in the comments of these files."""
    for code in sorted(settings.silenced):
        if fault := _fault(code):
            yield _warning(*fault, _place_in_settings(code, settings))
    for file in sorted(set(files)):
        for codes, where in _comments(file, settings.root):
            for code in codes:
                if fault := _fault(code):
                    yield _warning(*fault, where)


def _fault(code: str) -> tuple[str, str] | None:
    from krender.codes import levels

    if not code:
        return "this silence names no code", "write `# krender: ignore[CODE]`"
    if "warning" in (level := levels().get(code, "")):
        return None
    if level:
        return f"{code} is never a warning, so it cannot be silenced", "remove it from the silence"
    warnings = [each for each, level in levels().items() if "warning" in level]
    listed = "write it as the warning does; `krender explain` lists the codes"
    return f"there is no code `{code}` to silence", did_you_mean(code, warnings) or listed


def _warning(message: str, fix: str, where: Location) -> Diagnostic:
    return Diagnostic("UNKNOWN_SILENCE", message, fix, where, severity="warning")


def _place_in_settings(code: str, settings: Settings) -> Location:
    file = settings.root / SETTINGS_FILE
    lines = enumerate(_text(file, settings.root, b"silence").split("\n"), 1)
    quoted = (n for n, line in lines if f'"{code}"' in line or f"'{code}'" in line)
    return Location(str(file), next(quoted, 0))


def _comments(file: Path, root: Path) -> Iterator[tuple[list[str], Location]]:
    if not (text := _text(file, root, b"krender:")):
        return
    found = {
        n: match
        for n, line in enumerate(text.split("\n"), 1)
        if "krender:" in line and (match := re.search(_COMMENT, line))
    }
    for line in sorted(_in_comments(text, found) if found and file.suffix == ".py" else found):
        yield re.findall(r"[^\s,]+", found[line][1] or "") or [""], Location(str(file), line)


def _in_comments(source: str, lines: Collection[int]) -> set[int]:
    """A docstring may show such a comment."""
    import tokenize
    from io import StringIO

    comments = set()
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(StringIO(source).readline):
            if token.type == tokenize.COMMENT and "krender:" in token.string:
                comments.add(token.start[0])
    return comments.intersection(lines)


def _text(file: Path, root: Path, holding: bytes) -> str:
    """Empty unless it holds those bytes. What cannot be read is reported by its reader."""
    try:
        data = read_bytes(file, root)
        return decode(data, str(file)) if holding in data else ""
    except RenderError:
        return ""
