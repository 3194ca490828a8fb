"""Text in the output that differs from render to render, though no call could be refused for it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from krender.core.diagnostics import Diagnostic
from krender.core.objects import identity
from krender.core.options import Settings
from krender.core.output import Output
from krender.core.text import MAX_FILE_MIB
from krender.expr.access import step

_ADDRESS = r"<[^<>\n]*(?:<\w+>[^<>\n]*)* at 0x[0-9a-f]{8,}>"
_OF_ADDRESS = (
    "a Python object's address in memory",
    "call the function, or give the object's own text and not `str(...)` of it",
)
_OF_PATH = (
    "the project's path on this machine",
    "give the file's content or its `name`, or a path relative to `Path(__file__).parent`",
)


class Leaks:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # A path such as /app is as likely to be a container's.
        self._path = str(settings.root) if len(settings.root.parts) > 2 else "\0"
        self._written: dict[str, bool] = {}

    def problems(self, output: Output, as_json: str) -> Iterator[Diagnostic]:
        if " at 0x" not in as_json and self._path not in as_json:
            return
        for path, text in _texts(output.object, ""):
            found = dict.fromkeys(re.findall(_ADDRESS, text), _OF_ADDRESS)
            if re.search(rf"(?<![\w.-]){re.escape(self._path)}(?![\w.-])", text):
                found[self._path] = _OF_PATH
            for what, fix in (why for each, why in found.items() if not self._is_written(each)):
                _, kind, _, name = identity(output.object)
                message = f"{kind} `{name}` holds {what}, which differs from render to render"
                yield Diagnostic("HIDDEN_INPUT", message, fix, output.location, path)

    def _is_written(self, text: str) -> bool:
        """Whether it comes from the commit or from a parameter after all."""
        if text not in self._written:
            given = any(text in each for each in self._settings.parameters.values())
            self._written[text] = given or _in_a_file(os.fsencode(text), str(self._settings.root))
        return self._written[text]


def _in_a_file(text: bytes, root: str) -> bool:
    for folder, folders, names in os.walk(root):
        # Bytecode and virtual environments record the path that they were made at.
        folders[:] = [x for x in folders if not x.startswith((".", "__pycache__"))]
        if "pyvenv.cfg" in names:
            folders.clear()
            continue
        for file in (os.path.join(folder, name) for name in names):
            is_regular = os.path.isfile(file) and not os.path.islink(file)
            if is_regular and os.path.getsize(file) <= MAX_FILE_MIB << 20:
                with suppress(OSError), open(file, "rb") as stream:
                    if text in stream.read():
                        return True
    return False


def _texts(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(key, path)
            yield from _texts(each, step(path, key))
