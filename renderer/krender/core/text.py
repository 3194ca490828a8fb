"""Reads a project's files, however they were saved."""

from __future__ import annotations

import codecs
import os
import re
from pathlib import Path

from krender.core.diagnostics import Diagnostic, Location, RenderError

MAX_FILE_MIB = 32
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_PASTE_DAMAGE = [
    (r"^```", "remove the Markdown fence"),
    (r"[\xa0\u2000-\u200b\u202f\u3000]", "type a plain space for the no-break or Unicode space"),
    (r"[\u2018\u2019\u201c\u201d]", "type straight quotes for the curly ones"),
    (r"\ufeff", "remove the byte order mark that joining two files left"),
    (r"^\s*//", "JSON and YAML have no `//` comments: remove the one"),
    (r"^(<{7}|={7}|>{7})( |\r?$)", "resolve the merge conflict"),
    (r"\r(?!$)", "replace the bare carriage returns with line feeds"),
]
_JOINED_MARK = r"(?m)^(---[ \t]*\r?\n|(?=\ufeff---\s))\ufeff"  # left by `cat`


def check_inside(path: Path, root: Path, where: Location | None = None) -> None:
    """With no `where`, the caller places the refusal at the line that names the path."""
    if not Path(os.path.realpath(path)).is_relative_to(root):
        message = "this leads outside the project, and a render reads nothing there"
        fix = "copy the file here, or put a krender.toml in a folder that holds both"
        raise RenderError(Diagnostic("OUTSIDE_ROOT", message, fix, where))


def read_bytes(file: Path, root: Path) -> bytes:
    """The content of a file that is inside the root, wherever symbolic links lead."""
    check_inside(file, root, where := Location(str(file)))
    try:
        if file.is_file():  # opening a named pipe would wait for ever
            if file.stat().st_size > MAX_FILE_MIB << 20:
                message = f"this file is over {MAX_FILE_MIB} MiB, the most that a render reads"
                fix = "split it, or move it out of the rendered folder"
                raise RenderError(Diagnostic("FILE_TOO_LARGE", message, fix, where))
            return file.read_bytes()
        cause = "it is not a regular file" if file.exists() else "it leads to no file"
    except OSError as error:
        cause = str(error.strerror)
    message, fix = f"this cannot be read: {cause}", "make it a readable file, or remove it"
    raise RenderError(Diagnostic("FILE_UNREADABLE", message, fix, where))


def is_blank(data: bytes) -> bool:
    """Nothing but white space and a byte order mark."""
    return not data.lstrip(b" \t\r\n\0\xef\xbb\xbf\xfe\xff")


def empty_file(file: Path) -> Diagnostic:
    message = "this file is empty, so whatever it held is no longer rendered"
    fix = "restore it, remove it, or put a comment in it"
    return Diagnostic("FILE_EMPTY", message, fix, Location(str(file)), severity="warning")


def decode(data: str | bytes, file: str) -> str:
    """UTF-8, or what a byte order mark says: PowerShell's `>` writes UTF-16."""
    if isinstance(data, bytes):
        encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
        try:
            data = data.decode(encoding)
        except UnicodeDecodeError as error:
            where = Location(file, error.object.count(b"\n", 0, error.start) + 1)
            message, fix = f"this is not {encoding.upper()} text", "save the file as UTF-8"
            problem = Diagnostic("FILE_ENCODING", message, fix, where, sensitive=True)
            raise RenderError(problem) from None
    return re.sub(_JOINED_MARK, r"\1", data.removeprefix("\ufeff")) if "\ufeff" in data else data


def paste_damage(text: str, *lines: int) -> str | None:
    """The fix for what a web page or a word processor left on these lines, if anything."""
    for number, line in enumerate(text.split("\n"), start=1):
        for pattern, fix in _PASTE_DAMAGE if number in lines else ():
            if re.search(pattern, line):
                return f"{fix} on line {number}"
    return None
