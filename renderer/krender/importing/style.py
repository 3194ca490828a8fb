"""What the user's ruff wants of the printed Python."""

from __future__ import annotations

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

from krender.core.objects import dig


class Style(NamedTuple):
    """The defaults are ruff's."""

    line_length: int = 88
    flags_long_lines: bool = False  # without E501, it is a `noqa` that ruff flags


STYLE = ContextVar("style", default=Style())  # noqa: B039


@contextmanager
def styled(style: Style) -> Iterator[None]:
    token = STYLE.set(style)
    try:
        yield
    finally:
        STYLE.reset(token)


def style_at(folder: Path) -> Style:
    """By the nearest of ruff's files. One that ruff could not read either is passed over."""
    for each in (start := folder.resolve(), *start.parents):
        for name in (".ruff.toml", "ruff.toml", "pyproject.toml"):
            with suppress(OSError, ValueError):
                table = tomllib.loads((each / name).read_text(encoding="utf-8-sig"))
                table = dig(table, "tool", "ruff") if name == "pyproject.toml" else table
                if isinstance(table, dict):
                    return _style(table)
    return Style()


def _style(table: dict[str, Any]) -> Style:
    def closest(option: str) -> int:
        """Of the selectors that take in E501, the longest wins."""
        names = (option, f"extend-{option}")
        lists = [dig(held, name) for held in (table, table.get("lint")) for name in names]
        given = [each for held in lists if isinstance(held, list) for each in held]
        ranks = enumerate(("ALL", "E", "E5", "E50", "E501"), 1)
        return max((rank for rank, selector in ranks if selector in given), default=0)

    length = table.get("line-length")
    length = length if isinstance(length, int) and length > 1 else Style().line_length
    return Style(length, closest("select") > closest("ignore"))
