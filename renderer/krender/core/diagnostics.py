"""Problems as data: what is wrong, where, and what to write instead."""

from __future__ import annotations

import linecache
import os
import re
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from types import FrameType
from typing import Literal

from krender.core.frozen import frozen

PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
SHOWN_FROM: list[str] = []  # the user's working directory, in a process that has left it
VENDORED: set[str] = set()  # the libraries' files that were imported from the project
_ASSEMBLY = os.path.join(PACKAGE_FOLDER, "assembly", "")
_NOT_THE_USERS = (PACKAGE_FOLDER, "<", sysconfig.get_path("stdlib") + os.sep)
_CALLERS = r"site-packages[/\\](pydantic|click|_pytest|pluggy|pytest)\b"
_SECRET_WORDS = r"(?i)secret|passw|token|credential|string_?data|api_?key"
_QUOTED = r"""(["'])(?:\\.|(?!\1).)*(?:\1|$)"""


@dataclass(frozen=True, order=True)
class Location:
    file: str
    line: int = 0  # 0 stands for the file as a whole

    @property
    def shown_file(self) -> str:
        """Relative, because Argo CD renders in a randomly named copy of the repository."""
        return os.path.relpath(self.file, *SHOWN_FROM) if os.path.isabs(self.file) else self.file

    def text(self) -> str:
        linecache.checkcache(self.file)
        return linecache.getline(self.file, self.line)

    def statement(self) -> str:
        """The Python statement that the line is a part of. In YAML, its kind and its neighbour."""
        import ast

        lines = linecache.getlines(self.file)
        if not self.file.endswith(".py"):
            before = "".join(lines[: self.line]).rpartition("\n---")[2]
            document = before + "".join(lines[self.line :]).partition("\n---")[0]
            kinds = re.findall(r"""(?m)^(?:  |- |\s*")?kind"?: *["']?\w+""", document)
            return "".join([*kinds, *lines[max(self.line - 2, 0) : self.line]])
        try:
            nodes = ast.walk(ast.parse("".join(lines)))
        except (SyntaxError, ValueError):
            return "".join(lines[max(self.line - 10, 0) : self.line])
        simple = (n for n in nodes if isinstance(n, ast.stmt) and not hasattr(n, "body"))
        spans = ((node.lineno, node.end_lineno or 0) for node in simple)
        return "".join(x for a, b in spans if a <= self.line <= b for x in lines[a - 1 : b])

    def __str__(self) -> str:
        return f"{self.shown_file}:{self.line}" if self.line else self.shown_file


@frozen
class Diagnostic:
    code: str
    message: str
    fix: str
    location: Location | None = None
    path: str | None = None
    severity: Literal["error", "warning"] = "error"
    sensitive: bool = False  # the source line may hold a secret

    def at(self, location: Location | None) -> Diagnostic:
        """Placed there, unless it has a place."""
        return replace(self, location=self.location or location)

    def source_line(self) -> str:
        if self.location is None or not self.location.line:
            return ""
        line = self.location.text().strip()
        if not self.sensitive and not re.search(_SECRET_WORDS, line + self.location.statement()):
            return line
        if re.search("\"\"\"|'''", self.location.statement()):
            return ""  # the line may start inside a string
        # A YAML value needs no quotes, so none of such a line is safe to show.
        line = re.sub(_QUOTED, '"..."', line) if self.location.file.endswith(".py") else ""
        hides_numbers = self.sensitive and re.search(_SECRET_WORDS, self.location.statement())
        return re.sub(r"\b\d[\w.]{2,}", "...", line) if hides_numbers else line

    def __str__(self) -> str:
        where = f"{self.location}: " if self.location else ""
        lines = [f"{where}{self.severity} {self.code}: {self.message}"]
        if source := self.source_line():
            lines.append(f"    {source}")
        if self.path:
            lines.append(f"  field: {self.path}")
        lines.append(f"  fix: {self.fix}")
        return "\n".join(lines)


class RenderError(Exception):
    """A refusal, with every problem that was found."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = tuple(dict.fromkeys(diagnostics))

    @property
    def codes(self) -> list[str]:
        return [diagnostic.code for diagnostic in self.diagnostics]

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


def is_installed_file(file: str) -> bool:
    """Whether it is a library's, though it may lie in the project, as a virtualenv's does."""
    return "/site-packages/" in file or "/dist-packages/" in file or file in VENDORED


@cache
def is_user_file(file: str) -> bool:
    if "site-packages" in file and not file.startswith(PACKAGE_FOLDER):
        return not re.search(_CALLERS, file)
    return not file.startswith(_NOT_THE_USERS)


def user_location(path: str = "") -> Location | None:
    """The innermost running line that is neither krender's, pydantic's nor Python's own.

    Where a call spans lines, it is the one that names the last part of the field's path.
    """
    frame = sys._getframe(1)
    while not is_user_file(file := frame.f_code.co_filename):
        # Whoever started the render did not write the line at fault.
        if frame.f_back is None or file.startswith(_ASSEMBLY):
            return None
        frame = frame.f_back
    return Location(file, _line_naming(path, frame) if path else frame.f_lineno)


def _line_naming(path: str, frame: FrameType) -> int:
    first, last, *_ = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    lines = range(first or 0, (last or 0) + 1)
    texts = [Location(frame.f_code.co_filename, n).text().replace("_", "") for n in lines]
    for name in reversed(re.findall(r"[A-Za-z][\w/-]*", path.replace("_", ""))[1:]):
        named = re.compile(rf"""(?i)["']{name}["']\s*:|\b{name}=""")
        if (
            len(found := [n for n, text in zip(lines, texts, strict=True) if named.search(text)])
            == 1
        ):
            return found[0]
    return frame.f_lineno


def refuse(code: str, message: str, *, fix: str, path: str | None = None) -> RenderError:
    """An error at the user's line that is running now."""
    return RenderError(Diagnostic(code, message, fix, user_location(path or ""), path))


def did_you_mean(word: str, known: Iterable[str]) -> str | None:
    """The fix for an unknown name, if a known one is near."""
    from difflib import get_close_matches

    def folded(name: str) -> str:
        return name.lower().replace("_", "")

    by_folded = {folded(name): name for name in sorted(known)}
    close = get_close_matches(folded(word), by_folded, n=1)
    return f"did you mean `{by_folded[close[0]]}`?" if close else None


def suggest(word: str, known: Iterable[str]) -> str:
    """The fix for an unknown name: the nearest known one, or else the choices."""
    names = sorted(known)
    if not names:
        return "remove it"
    choices = f"use one of: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}"
    return did_you_mean(word, names) or choices


class Problems:
    """Collects diagnostics, so that one run reports them all."""

    def __init__(self) -> None:
        self.found: list[Diagnostic] = []
        self._seen: set[Diagnostic] = set()

    def add(self, *diagnostics: Diagnostic) -> None:
        for each in diagnostics:
            if each not in self._seen:
                self._seen.add(each)
                self.found.append(each)

    def collecting(self, location: Location | None = None) -> _Collecting:
        """Keep a refusal raised inside, placed at `location` if it has no place, and go on."""
        return _Collecting(self, location)

    @property
    def has_errors(self) -> bool:
        return any(diagnostic.severity == "error" for diagnostic in self.found)

    def raise_errors(self) -> None:
        if self.has_errors:
            raise RenderError(*self.found)


class _Collecting:
    def __init__(self, problems: Problems, location: Location | None) -> None:
        self.problems, self.location = problems, location

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, _kind: object, error: BaseException | None, _traceback: object
    ) -> bool | None:
        if not isinstance(error, RenderError):
            return None
        self.problems.add(*(each.at(self.location) for each in error.diagnostics))
        return True
