"""The line of a field, in the YAML or the Python that declares its object."""

from __future__ import annotations

import ast
import linecache
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from krender.core.diagnostics import Location
from krender.core.objects import Steps


def line_of(
    where: Location | None, steps: Sequence[str | int], word: Any = None
) -> Location | None:
    """`word` is the value at fault. Where the field cannot be told, it is the object's line."""
    if where is None or not steps:
        return where
    if not where.file.endswith(".py"):
        from krender.core.yaml_lines import field_line

        return field_line(where, steps)
    linecache.checkcache(where.file)
    call = _calls("".join(linecache.getlines(where.file))).get(where.line)
    if call is None or call.end_lineno == call.lineno:
        return where
    wanted = [_folded(each) for each in steps]
    scores: dict[tuple[bool, int, int], set[int]] = {}
    for trail, line, value in _parts(call, ()):
        has_word = word is not None and type(value) is type(word) and value == word
        shared = _shared(trail, wanted)
        if shared or (has_word and not _is_own_name(trail, wanted)):
            scores.setdefault((has_word and shared > 0, shared, has_word), set()).add(line)
    lines = scores[max(scores)] if scores else ()
    return Location(where.file, min(lines)) if len(lines) == 1 else where


def _is_own_name(trail: Steps, wanted: list[str | int]) -> bool:
    return trail in (("id",), ("name",)) and wanted != ["metadata", "name"]


def _shared(trail: Steps, wanted: list[str | int]) -> int:
    """How much of the field's path the trail spells. A short form leaves out some of the start."""
    if trail == ("name",):
        return 2 * (wanted == ["metadata", "name"])
    fits = (wanted[n : n + len(trail)] == list(trail) for n in range(len(wanted)))
    return len(trail) if any(fits) else 0


def _folded(step: str | int) -> str | int:
    return step.replace("_", "").lower() if isinstance(step, str) else step


def _parts(node: ast.expr, trail: Steps) -> Iterator[tuple[Steps, int, Any]]:
    """Each value that is written inside: the keys that lead to it, its line, and its constant."""
    inner: list[tuple[Any, Any, ast.expr]] = []
    if isinstance(node, ast.Call):
        inner = [(None, x, x) for x in node.args] + [(x.arg, x, x.value) for x in node.keywords]
    elif isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        inner = [(getattr(key, "value", None), key or value, value) for key, value in pairs]
    elif isinstance(node, ast.List | ast.Tuple):
        inner = [(n, each, each) for n, each in enumerate(node.elts)]
    for key, start, value in inner:
        longer = (*trail, _folded(key)) if isinstance(key, str | int) else trail
        yield longer, start.lineno, value.value if isinstance(value, ast.Constant) else None
        yield from _parts(value, longer)


@lru_cache(maxsize=8)
def _calls(source: str) -> dict[int, ast.Call]:
    """By line, the outermost call that starts there."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    return {node.lineno: node for node in reversed(nodes) if isinstance(node, ast.Call)}
