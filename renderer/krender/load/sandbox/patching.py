"""Ways to put a check in front of Python's own functions. Only a render's process uses them."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Sequence
from functools import update_wrapper
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


class Replacement:
    """Stands for a built-in function. A `def` would turn into a method when put in a class."""

    def __init__(self, original: Callable[..., Any], function: Callable[..., Any]) -> None:
        update_wrapper(self, original, updated=())
        self._function = function

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self._function(*args, **keywords)


def guard(module: object, names: str, check: Callable[..., object]) -> None:
    """Have each named function, where this Python has it, call `check` with its arguments first."""
    for name in names.split():
        if (original := getattr(module, name, None)) is not None:
            setattr(module, name, checked(original, check))


def checked(original: Callable[..., Any], check: Callable[..., object]) -> Replacement:
    def function(*args: Any, **keywords: Any) -> Any:
        check(*args, **keywords)
        return original(*args, **keywords)

    return Replacement(original, function)


def set_on_builtin_type(cls: type, name: str, value: object) -> None:
    """A subclass in its place would fail `type(x) is cls`, which pydantic asks."""
    gc.get_referents(cls.__dict__)[0][name] = value
    try:
        import ctypes

        ctypes.pythonapi.PyType_Modified(ctypes.py_object(cls))
    except (ImportError, AttributeError):
        sys._clear_type_cache()


class OnImport:
    """Patches modules of the standard library now, or as they load, so that none loads for it."""

    def __init__(self, patches: dict[str, Callable[[Any], None]]) -> None:
        self._patches = patches
        for name in patches.keys() & sys.modules.keys():
            patches[name](sys.modules[name])
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._patches or (spec := PathFinder.find_spec(name, path)) is None:
            return None
        loader: Any = spec.loader
        load = loader.exec_module

        def exec_module(module: ModuleType) -> None:
            load(module)
            if module.__name__ == name:  # one zip file has one loader
                self._patches[name](module)

        loader.exec_module = exec_module
        return spec
