"""What `pip install --target` put into a project is a library, and none of the project's code."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache


def is_vendored(file: str, root: str) -> bool:
    """Both are real paths, and the file is below the root."""
    folder, below = root, file.removeprefix(os.path.join(root, ""))
    while below not in _recorded(folder):
        name, _, below = below.partition(os.sep)
        if not below:
            return False
        folder = os.path.join(folder, name)
    return True


@cache
def _recorded(folder: str) -> frozenset[str]:
    files: list[str] = []
    with suppress(OSError):
        for name in (each for each in os.listdir(folder) if each.endswith(".dist-info")):
            record = os.path.join(folder, name, "RECORD")
            if os.path.isfile(record):
                with open(record, encoding="utf-8", errors="replace") as lines:
                    files += (line.partition(",")[0] for line in lines)
    return frozenset(files)
