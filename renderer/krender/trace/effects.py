"""Code that was not rewritten, run inside a branch or loop: its changes cannot be undone."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from krender.core.diagnostics import refuse
from krender.trace.places import outside_state, places_of
from krender.trace.state import current
from krender.trace.values import untranslatable

_UNCHANGING = (
    *(str, bytes, int, float, tuple, frozenset, range, type(None)),
    *(type, ModuleType, FunctionType, BuiltinFunctionType, MethodType),
)


def is_log(file: object) -> bool:
    return file is None or file is sys.stdout or file is sys.stderr


def taking_from(iterator: object) -> None:
    trace = current()
    if id(iterator) in trace.spent:
        raise used_twice()
    if trace.is_from_outside(iterator):
        raise untranslatable(
            "an iterator moves on in a branch or loop that differs from one instance to the next",
            "take its values before the branch, or turn it into a list",
        )


def used_twice() -> Exception:
    return untranslatable(
        "an iterator over a symbolic list is used a second time",
        "make a list of it, and use an index or a slice",
    )


def _snapshot(value: object) -> bytes | None:
    import pickle

    try:
        return pickle.dumps(value)
    except Exception:  # each class may fail in its own way
        return None


def watching(call: Callable[[], Any], function: Any, receiver: Any, arguments: list[Any]) -> Any:
    """Make the call, and refuse it if it may have changed something older than the branch."""
    trace, watched = current(), []
    for each in (receiver, *arguments):
        trace.touch(each)
        if isinstance(each, _UNCHANGING) or places_of(each) or is_log(each):
            continue
        if isinstance(each, Iterator):
            taking_from(each)
        elif trace.is_from_outside(each) and not hasattr(type(each), "model_fields"):
            watched.append((each, _snapshot(each)))
    activity = trace.activity()
    result = call()
    for each, before in watched:
        if _snapshot(each) != before or (before is None and each is receiver):
            raise outside_state(f"a {type(each).__name__}")
    if hasattr(function, "cache_info") and trace.is_divided and trace.activity() != activity:
        raise refuse(
            "OUTSIDE_STATE_CHANGED",
            "a cache would keep a result that holds only in this branch or loop",
            fix="call the function once before the branch, or drop the cache",
        )
    if not isinstance(result, (*_UNCHANGING, list, dict)):  # lists and dicts can be merged
        is_new = isinstance(function, type | BuiltinFunctionType) or isinstance(result, Iterator)
        if is_new and not any(result is each for each in (receiver, *arguments)):
            trace.note_made(result)
    return result
