"""Folders list in the order of their names, whatever order the file system keeps."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from krender.load.sandbox.patching import Replacement


class _Entries(Iterator[Any]):
    def __init__(self, entries: Iterable[Any]) -> None:
        self._rest = iter(entries)

    def __next__(self) -> Any:
        return next(self._rest)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._rest = iter(())


def sort_listings() -> dict[str, Callable[[Any], None]]:
    """glob, walk and pathlib build on these two. Gives the patches for modules that hold copies."""
    listdir, scandir = os.listdir, os.scandir

    def sorted_names(path: Any = None) -> list[Any]:
        return sorted(listdir(path))

    def sorted_entries(path: Any = None) -> _Entries:
        with scandir(path) as entries:
            return _Entries(sorted(entries, key=lambda entry: entry.name))

    os.listdir = Replacement(listdir, sorted_names)
    os.scandir = Replacement(scandir, sorted_entries)

    def patch_glob(module: Any) -> None:
        for cls in (each for each in vars(module).values() if isinstance(each, type)):
            if getattr(cls, "scandir", None) is scandir:  # in Python 3.13
                cls.scandir = os.scandir  # type: ignore[attr-defined]

    return {"glob": patch_glob}
