"""Runs a render in a child process, so that nothing the user's code does can pass for output.

The child answers once, on a pipe of its own; no answer, for whatever reason, is a refusal. Time and
memory are watched from here, where the user's code cannot reach.
"""

from __future__ import annotations

import json
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from krender.core.diagnostics import Diagnostic, RenderError
from krender.core.options import Rendered, Settings
from krender.load import answers, limits
from krender.load.child import Child
from krender.load.discovery import Source
from krender.load.limits import Limits
from krender.load.sandbox.places import Places, installation, is_cached_library

_TICK = 0.02  # seconds between looks at the child's memory
_RETRIES, _AFTER_RETRIES = 5, 2.0  # code that meets one refusal so often gets so many seconds more
_started: list[Child] = []


def start_early() -> None:
    """Let a child import the pipeline while this process reads its flags and finds the files."""
    with suppress(OSError):  # `render_isolated` tries again, and reports it
        _started.append(Child(installation()))


def render_isolated(
    sources: Sequence[Source], settings: Settings, *, folder: Path, allowed: Limits
) -> Rendered:
    """`pipeline.render` with `folder` as the working directory. Raises RenderError."""
    import pickle

    try:
        child = _started.pop() if _started else Child(installation())
    except OSError as error:
        raise RenderError(limits.not_started(error)) from None
    try:
        from krender.load.ahead import compile_ahead  # once the child is under way

        ahead = compile_ahead((x for each in sources for x in each.entries), settings.root)
        child.send(pickle.dumps((sources, settings, folder, allowed, ahead)))
        return _Supervisor(child, str(settings.root), allowed).result()
    finally:
        child.stop()


class _Supervisor:
    def __init__(self, child: Child, root: str, allowed: Limits) -> None:
        self._child, self._root, self._allowed = child, root, allowed
        self._places = Places(root, child.installed)
        self._deadline = time.monotonic() + allowed.seconds
        self._refusals: Counter[Diagnostic] = Counter()

    def result(self) -> Rendered:
        outcome = self._outcome()
        if isinstance(outcome, Rendered) and not self._refusals:
            return outcome
        found = outcome.warnings if isinstance(outcome, Rendered) else outcome.diagnostics
        # One that was not caught has come twice, and may have gained a place or a field since.
        own = [
            x
            for x in self._refusals
            if not any(x.message == y.message and x.location in (None, y.location) for y in found)
        ]
        raise RenderError(*own, *found)

    def _outcome(self) -> Rendered | RenderError:
        try:
            for line in self._lines():
                if (answer := self._handle(json.loads(line))) is not None:
                    return answer
        except TimeoutError:
            if self._refusals:
                return RenderError()
            where = self._child.last_line(running=True)
            return self._ended(limits.timed_out(self._allowed.seconds, where))
        except MemoryError:
            where = self._child.last_line(running=True)
            return self._ended(limits.out_of_memory(where, self._allowed.mebibytes))
        except RecursionError:
            return RenderError(limits.too_deep(None))
        except (ValueError, TypeError, KeyError):  # the project's code wrote to the pipe
            return RenderError(limits.died(self._child.stop(), None))
        where = self._child.last_line(running=False)
        return self._ended(limits.died(self._child.stop(), where))

    def _ended(self, problem: Diagnostic) -> RenderError:
        return RenderError(answers.diagnostic_of(answers.fields_of(problem), self._places))

    def _lines(self) -> Iterator[bytearray]:
        """Until the child ends. Raises TimeoutError or MemoryError at a limit."""
        pending, most = bytearray(), self._allowed.resident_bytes
        while (chunk := self._child.receive(_TICK)) != b"":
            if chunk:
                pending += chunk
                if b"\n" in chunk:
                    *whole, pending = pending.split(b"\n")
                    yield from whole
            if time.monotonic() > self._deadline:
                raise TimeoutError
            if len(pending) > most or self._child.resident_bytes() > most:
                raise MemoryError

    def _handle(self, message: dict[str, Any]) -> Rendered | RenderError | None:
        if "refusal" in message:
            refusal = answers.diagnostic_of(message["refusal"], self._places)
            self._refusals[refusal] += 1
            if self._refusals[refusal] == _RETRIES:
                self._deadline = min(self._deadline, time.monotonic() + _AFTER_RETRIES)
        elif "kustomize" in message:
            self._child.send(self._kustomize(message["kustomize"]))
        else:
            _cache_bytecode(message["uncached"])
            return answers.decode(message, self._places)
        return None

    def _kustomize(self, folder: str) -> bytes | list[tuple[str, str, str]]:
        from krender.load.programs import build

        left = self._deadline - time.monotonic()
        try:
            return build(folder, self._root, left, self._allowed.reserved_bytes)
        except RenderError as error:
            return [(each.code, each.message, each.fix) for each in error.diagnostics]


def _cache_bytecode(files: list[str]) -> None:
    """The child writes nothing, so each render would compile the libraries that it imports late."""
    if files:
        import py_compile

        for file in filter(is_cached_library, map(os.path.normpath, files)):
            with suppress(OSError):
                py_compile.compile(file, quiet=2)
