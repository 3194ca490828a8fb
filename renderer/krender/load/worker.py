"""The child process of `isolation`: the only place where the commands run the user's code."""

from __future__ import annotations

import fcntl
import os
import pickle
import signal
import sys
import sysconfig
import threading
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import FrameType
from typing import Any, BinaryIO, NoReturn

from krender.core.diagnostics import Diagnostic, Location, RenderError, is_user_file, user_location
from krender.load import answers
from krender.load.isolation import ENVIRONMENT
from krender.load.options import Rendered

_PACKAGE = str(Path(__file__).parents[1])


def main() -> NoReturn:
    debug = bool(os.environ.get("KRENDER_DEBUG"))
    requests, channel = _take_pipes()
    try:
        from krender.pipeline import render  # before the request comes, to save its wait

        sources, settings, folder, timeout = pickle.load(requests)
        _end_with_parent(channel)
        _scrub(folder)
        _stop_after(timeout, channel)
        failed_threads = _watch_threads()
        rendered = render(sources, settings)
        _check_threads(failed_threads)
        _answer(channel, rendered)
    except RenderError as error:
        _answer(channel, error)
    except BaseException as error:
        if debug:
            sys.excepthook(type(error), error, error.__traceback__)
        _answer(channel, _unexpected(error))


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """From here on, stdin is empty and stdout is stderr, for subprocesses too."""
    requests, channel = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.register_at_fork(after_in_child=channel.close)
    # This process group is not the terminal's foreground one, and must not be stopped for it.
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    return requests, channel


def _answer(channel: BinaryIO, result: Rendered | RenderError) -> NoReturn:
    """Answer and end at once: no exit hook runs, and no thread is waited for."""
    signal.setitimer(signal.ITIMER_REAL, 0)
    line = answers.encode(result)
    try:
        fcntl.fcntl(channel, fcntl.F_SETFL, 0)  # or the parent's reading would raise SIGIO
        channel.write(line)
        channel.flush()
    finally:
        os._exit(0)


def _end_with_parent(channel: BinaryIO) -> None:
    """When the parent's end of the pipe closes, Linux sends this group SIGIO, which is fatal."""
    fcntl.fcntl(channel, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(channel, fcntl.F_SETFL, os.O_ASYNC)


def _scrub(folder: Path) -> None:
    for name in set(os.environ) - {*ENVIRONMENT, "PATH"}:
        del os.environ[name]
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # for a Python that the user's code starts
    os.chdir(folder)
    sys.argv[:] = ["krender"]
    _cache_only_libraries()


def _cache_only_libraries() -> None:
    """`sys.dont_write_bytecode` would have each render compile its late imports again."""
    folders = (_PACKAGE, *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
    libraries = tuple(folder + os.sep for folder in folders)
    write = SourceFileLoader.set_data

    def set_data(self: SourceFileLoader, path: str, data: Any, **options: Any) -> None:
        if self.path.startswith(libraries):
            write(self, path, data, **options)

    SourceFileLoader.set_data = set_data  # type: ignore[method-assign]


def _stop_after(seconds: float, channel: BinaryIO) -> None:
    def stop(_signal: int, _frame: FrameType | None) -> None:
        _answer(channel, answers.timed_out(seconds, user_location()))  # raising could be caught

    signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, seconds)


def _watch_threads() -> list[BaseException | None]:
    failures: list[BaseException | None] = []
    threading.excepthook = lambda failure: failures.append(failure.exc_value)
    return failures


def _check_threads(failures: list[BaseException | None]) -> None:
    """What such a thread had still to declare would be missing from the output."""
    if threading.active_count() > 1:
        what, where = "was still running when the render ended", None
    elif failures:
        what, where = f"raised {type(failures[0]).__name__}", _user_line(failures[0])
    else:
        return
    message = f"a thread that the project started {what}, so the output may be incomplete"
    raise RenderError(Diagnostic("THREAD_UNFINISHED", message, "do this without a thread", where))


def _lines(error: BaseException | None) -> list[Location]:
    from traceback import walk_tb

    frames = walk_tb(error.__traceback__ if error else None)
    return [Location(frame.f_code.co_filename, line) for frame, line in frames]


def _user_line(error: BaseException | None) -> Location | None:
    return next((line for line in reversed(_lines(error)) if is_user_file(line.file)), None)


def _unexpected(error: BaseException) -> RenderError:
    """The exception's own text is left out: it may hold any value of the project's."""
    ours = [line for line in _lines(error) if line.file.startswith(_PACKAGE)][-1]
    place = f"{os.path.relpath(ours.file, _PACKAGE)}:{ours.line}"
    message = f"krender failed with {type(error).__name__} in its {place}"
    fix = "report it as a bug; KRENDER_DEBUG=1 shows the traceback"
    return RenderError(Diagnostic("INTERNAL_ERROR", message, fix, _user_line(error)))
