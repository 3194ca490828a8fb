"""What a thread had still to declare would be missing from the output, so none may be left."""

from __future__ import annotations

import _thread
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from krender.core.diagnostics import Diagnostic, Location, RenderError, is_user_file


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
        what, where = f"raised {type(error).__name__}", _user_line(error) or file
    elif _thread._count() > before:
        what, where = f"was still running when {'this file' if file else 'the render'} ended", file
    else:
        return
    message = f"a thread that the project started {what}, so the output may be incomplete"
    raise RenderError(Diagnostic("THREAD_UNFINISHED", message, "do this without a thread", where))


def _user_line(error: BaseException | None) -> Location | None:
    from traceback import walk_tb

    frames = walk_tb(error.__traceback__ if error else None)
    lines = [Location(frame.f_code.co_filename, line) for frame, line in frames]
    return next((line for line in reversed(lines) if is_user_file(line.file)), None)
