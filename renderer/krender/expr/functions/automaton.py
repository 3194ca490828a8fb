"""Finds where a regular expression matches as Go does: no step is tried twice at one place."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

_MATCHED, _MOST_STEPS = -1, 100_000
_COUNTS = {"*": "0,", "+": "1,", "?": "0,1"}


class _Repeat(NamedTuple):
    part: _Part
    least: int
    most: int | None
    is_lazy: bool


_Part = re.Pattern[str] | _Repeat | list[list[Any]]  # a list is a group's alternatives


class Automaton:
    """`pieces` are `(?:`, `|`, `)`, repetitions, and atoms that Python's `re` can match."""

    def __init__(self, pieces: Iterable[str]) -> None:
        # An atom and the step after it, or two steps of which the first is preferred.
        self._steps: list[tuple[re.Pattern[str] | int, int]] = []
        self._start = self._compiled(_tree(pieces), _MATCHED)

    def span(self, text: str, position: int) -> tuple[int, int] | None:
        """Of the first match from this position on."""
        tried: set[tuple[int, int]] = set()
        for start in range(position, len(text) + 1):
            pending = [(self._start, start)]
            while pending:
                step, at = state = pending.pop()
                if step == _MATCHED:
                    return start, at
                if state not in tried:
                    tried.add(state)
                    first, after = self._steps[step]
                    if isinstance(first, int):
                        pending += (after, at), (first, at)
                    elif match := first.match(text, at):
                        pending.append((after, match.end()))
        return None

    def _added(self, first: re.Pattern[str] | int, after: int) -> int:
        if len(self._steps) == _MOST_STEPS:
            raise NotImplementedError("a regular expression that is so large")
        self._steps.append((first, after))
        return len(self._steps) - 1

    def _compiled(self, part: _Part, after: int) -> int:
        """Gives its first step."""
        if isinstance(part, re.Pattern):
            return self._added(part, after)
        if isinstance(part, _Repeat):
            return self._repeated(part, after)
        start = None
        for alternative in reversed(part):
            step = after
            for each in reversed(alternative):
                step = self._compiled(each, step)
            start = step if start is None else self._added(step, start)
        return after if start is None else start

    def _repeated(self, repeat: _Repeat, after: int) -> int:
        def choice(again: int) -> tuple[int, int]:
            return (after, again) if repeat.is_lazy else (again, after)

        step, least = after, repeat.least
        if repeat.most is None:
            loop = self._added(after, after)
            step = self._compiled(repeat.part, loop)
            self._steps[loop] = choice(step)
            step, least = (step, least - 1) if least else (self._added(*choice(step)), 0)
        else:
            for _ in range(repeat.most - least):
                step = self._added(*choice(self._compiled(repeat.part, step)))
        for _ in range(least):
            step = self._compiled(repeat.part, step)
        return step


def _tree(pieces: Iterable[str]) -> _Part:
    groups: list[list[list[_Part]]] = [[[]]]
    for piece in filter(None, pieces):
        if piece == "(?:":
            groups.append([[]])
        elif piece == "|":
            groups[-1].append([])
        elif piece == ")":
            closed = groups.pop()
            groups[-1][-1].append(closed)
        elif piece[0] == "(":
            groups[-1][-1].append(re.compile(piece))
        else:
            least, comma, most = (_COUNTS.get(piece[0]) or piece.strip("{}?")).partition(",")
            limit = (int(most) if most else None) if comma else int(least)
            parts = groups[-1][-1]
            parts[-1] = _Repeat(parts[-1], int(least), limit, piece[1:].endswith("?"))
    return groups[0]
