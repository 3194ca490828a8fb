"""What a thread had still to declare would be missing from the output, so none may be left."""

from __future__ import annotations

import _thread
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from krender.core.diagnostics import Diagnostic, Location, RenderError
from krender.load.failures import line_of


@contextmanager
def watching_threads(file: Location | None = None) -> Iterator[None]:
    """Refuses if a thread that was started inside has failed, or is still running."""
    before, report = _thread._count(), threading.excepthook
    failures: list[threading.ExceptHookArgs] = []
    threading.excepthook = failures.append
    try:
        yield
    finally:
        threading.excepthook = report
    if failures:
        error = failures[0].exc_value
        if isinstance(error, RenderError):
            raise error
        what, where = f"raised {type(error).__name__}", (error and line_of(error)) or file
    elif _thread._count() > before:
        what, where = f"was still running when {'this file' if file else 'the render'} ended", file
    else:
        return
    message = f"a thread that the project started {what}, so the output may be incomplete"
    fix = "do this without a thread" if failures else "join it, or shut its pool down with `with`"
    raise RenderError(Diagnostic("THREAD_UNFINISHED", message, fix, where))
