"""The child process of `isolation`: the only place where the commands run the user's code."""

from __future__ import annotations

import faulthandler
import gc
import io
import marshal
import os
import pickle
import signal
import sys
import threading
from importlib.machinery import SourceFileLoader
from traceback import walk_tb
from typing import Any, NoReturn

from krender.core.diagnostics import (
    PACKAGE_FOLDER,
    SHOWN_FROM,
    Diagnostic,
    Location,
    RenderError,
    refuse,
)
from krender.core.options import Rendered
from krender.load import ahead, answers, limits, programs
from krender.load.child import ASK_FOR_STACK
from krender.load.failures import line_of
from krender.load.sandbox import kernel
from krender.load.sandbox.containment import contain, forget_surroundings
from krender.load.sandbox.places import Places, import_path, is_cached_library
from krender.load.threads import watching_threads

_inherited: list[object] = []


class _Parent:
    def __init__(self, requests: int, channel: int) -> None:
        self._requests, self._channel = open(requests, "rb"), open(channel, "wb")  # noqa: SIM115
        self._lock = threading.RLock()
        self.uncached: list[str] = []

    def receive(self) -> Any:
        if not (size := self._requests.read(8)):
            os._exit(1)
        return marshal.loads(self._requests.read(int.from_bytes(size)))

    def send(self, message: dict[str, Any]) -> None:
        line = answers.line_of(message)
        with self._lock:
            self._channel.write(line)
            self._channel.flush()

    def report(self, problem: Diagnostic) -> None:
        self.send({"refusal": answers.fields_of(problem)})

    def kustomize(self, folder: str) -> bytes:
        with self._lock:
            self.send({"kustomize": folder})
            reply = self.receive()
        if isinstance(reply, bytes):
            return reply
        code, message, fix = reply[0]
        raise refuse(code, message, fix=fix)

    def answer(self, result: Rendered | RenderError) -> NoReturn:
        """Answer and end at once: no exit hook runs, and no thread is waited for."""
        uncached = [*filter(is_cached_library, self.uncached)]
        self.send(answers.encode(result) | {"uncached": uncached})
        os._exit(0)


def main(requests: int, channel: int, stack: int, installed: tuple[str, ...]) -> NoReturn:
    gc.disable()  # importing makes next to no garbage
    debug = bool(os.environ.get("KRENDER_DEBUG"))
    _keep_only(requests, channel, stack)
    _report_stack_to(stack)
    parent = _Parent(requests, channel)
    try:
        parent.answer(_render(parent, installed))
    except RenderError as error:
        parent.answer(error)
    except BaseException as error:
        if debug:
            sys.excepthook(type(error), error, error.__traceback__)
        parent.answer(RenderError(_unexpected(error)))


def _render(parent: _Parent, installed: tuple[str, ...]) -> Rendered:
    libraries = [x for x in os.environ.get("LD_LIBRARY_PATH", "").split(":") if os.path.isabs(x)]
    forget_surroundings()
    sys.path[:] = import_path()
    from krender.pipeline import render  # before the request comes, to save its wait

    sources, settings, folder, allowed, prepared = pickle.loads(parent.receive())
    ahead.RECEIVED.update(prepared)
    SHOWN_FROM[:] = [os.getcwd()]
    os.chdir(folder)
    programs.ask_parent = parent.kustomize
    _note_uncached(parent.uncached)
    kernel.limit_memory(allowed.reserved_bytes)
    signal.alarm(int(allowed.seconds) + 10)  # fatal, in case the parent has been killed
    contain(Places(str(settings.root), installed), libraries, parent.report)
    _allow_calls(limits.CALL_DEPTH)
    gc.freeze()
    gc.set_threshold(400_000, 5, 20)  # nearly all that a render makes lives to its end
    gc.enable()
    with watching_threads():
        return render(sources, settings)


def _keep_only(*pipes: int) -> None:
    """From here on, stdin is empty, stdout is stderr, and no other file of the parent's is open."""
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    try:
        os.dup2(2, 1)
    except OSError:
        os.dup2(nothing, 1)
        os.dup2(nothing, 2)
    edges = [2, *sorted(pipes), max(os.sysconf("SC_OPEN_MAX"), *pipes) + 1]
    for low, high in zip(edges, edges[1:], strict=False):  # noqa: RUF007
        os.closerange(low + 1, high)
    gc.freeze()  # or the parent's file objects could be collected, and close what has their number
    _inherited.extend((sys.stdin, sys.stdout, sys.stderr))  # or they would flush the parent's text
    sys.stdin = sys.__stdin__ = open(0, encoding="utf-8", closefd=False)  # type: ignore[misc]  # noqa: SIM115
    unbuffered = open(2, "wb", buffering=0, closefd=False)  # noqa: SIM115
    text = io.TextIOWrapper(unbuffered, "utf-8", "backslashreplace", write_through=True)
    sys.stdout = sys.stderr = sys.__stdout__ = sys.__stderr__ = text  # type: ignore[misc]


def _report_stack_to(stack: int) -> None:
    os.set_blocking(stack, False)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets it too, and ends this process
    signal.signal(ASK_FOR_STACK, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [ASK_FOR_STACK])
    faulthandler.enable(stack)
    faulthandler.register(ASK_FOR_STACK, stack, chain=True)


def _note_uncached(files: list[str]) -> None:
    def set_data(self: SourceFileLoader, path: str, data: Any, **options: Any) -> None:
        files.append(self.path)

    SourceFileLoader.set_data = set_data  # type: ignore[method-assign]


def _allow_calls(count: int) -> None:
    """The same for every command, however deep in it the fork was."""
    frame, depth = sys._getframe(), 0
    while frame.f_back is not None:
        frame, depth = frame.f_back, depth + 1
    sys.setrecursionlimit(depth + count)


def _unexpected(error: BaseException) -> Diagnostic:
    """The exception's own text is left out: it may hold any value of the project's."""
    where = line_of(error)
    if isinstance(error, MemoryError):
        return limits.out_of_memory(where)
    if isinstance(error, RecursionError):
        return limits.too_deep(where)
    if isinstance(error, KeyboardInterrupt):  # this process ignores the real one
        return Diagnostic("PYTHON_ERROR", "KeyboardInterrupt", "do not raise it", where)
    lines = [Location(f.f_code.co_filename, n or 0) for f, n in walk_tb(error.__traceback__)]
    ours = [line for line in lines if line.file.startswith(PACKAGE_FOLDER)][-1]
    place = f"{os.path.relpath(ours.file, PACKAGE_FOLDER)}:{ours.line}"
    message = f"krender failed with {type(error).__name__} in its {place}"
    fix = "report it as a bug; KRENDER_DEBUG=1 shows the traceback"
    return Diagnostic("INTERNAL_ERROR", message, fix, where)
