"""Runs a render in a child process, so that nothing the user's code does can pass for output.

The child is a new interpreter, because only that fixes the hash seed. It answers once, on a pipe
of its own; no answer, for whatever reason, is a refusal. `start_early` runs before the command
line is parsed, so this module imports little at the top.
"""

from __future__ import annotations

import atexit
import os
import sys
import time
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from pathlib import Path

    from krender.load.discovery import Source
    from krender.load.options import Rendered, Settings

DEFAULT_TIMEOUT = 45  # seconds; Argo CD allows 60, fetch included, and then shows no message
_GRACE = 5.0  # for the child to say which line it is at
ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "LC_ALL": "C", "TZ": "UTC0"}
# What an interpreter may need to start. The user's code sees only PATH.
_INHERITED = (
    "PATH",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "PYTHONHOME",
    "PYTHONPYCACHEPREFIX",
    "PYTHONDONTWRITEBYTECODE",
    "KRENDER_DEBUG",
)
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from krender.load.worker import main; main()"
_started: list[_Child] = []


def start_early() -> None:
    """Let a child import the pipeline while this process reads its flags and finds the files."""
    with suppress(OSError):  # `render_isolated` tries again, and reports it
        _started.append(_Child())


def render_isolated(
    sources: Sequence[Source], settings: Settings, *, folder: Path, timeout: float
) -> Rendered:
    """`pipeline.render` with `folder` as the working directory. Raises RenderError."""
    import pickle

    from krender.load import answers

    request = pickle.dumps((sources, settings, folder, timeout))
    try:
        child = _started.pop() if _started else _Child()
    except OSError as error:
        raise answers.not_started(error) from None
    try:
        answer = child.ask(request, time.monotonic() + timeout + _GRACE)
    except TimeoutError:
        raise answers.timed_out(timeout, None) from None
    finally:
        status = child.stop()
    if not answer.endswith(b"\n"):
        raise answers.died(status)
    return answers.decode(answer)


class _Child:
    """Reads its request from descriptor 0 and answers on 1, until it has moved them elsewhere."""

    def __init__(self) -> None:
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        its_input, self._input = os.pipe()
        self._output, its_output = os.pipe()
        try:
            self._pid = os.posix_spawn(
                sys.executable,
                [sys.executable, "-P", "-u", "-c", _PROGRAM, *_import_path()],
                inherited | ENVIRONMENT,
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, its_input, 0),
                    (os.POSIX_SPAWN_DUP2, its_output, 1),
                ],
                setpgroup=0,  # so that `stop` reaches what the user's code started
            )
        finally:
            os.close(its_input)
            os.close(its_output)
        self._status: int | None = None
        atexit.register(self.stop)

    def ask(self, request: bytes, deadline: float) -> bytes:
        """The answer, which is whole only if it ends in a newline."""
        import selectors

        with suppress(BrokenPipeError), open(self._input, "wb", closefd=False) as stream:
            stream.write(request)
        chunks = [b""]
        with selectors.DefaultSelector() as selector:
            selector.register(self._output, selectors.EVENT_READ)
            while not chunks[-1].endswith(b"\n"):
                if not selector.select(deadline - time.monotonic()):
                    raise TimeoutError
                if not (chunk := os.read(self._output, 1 << 20)):
                    break
                chunks.append(chunk)
        return b"".join(chunks)

    def stop(self) -> int:
        """End the child and all that it started. Gives its exit code, or minus its signal."""
        import signal

        if self._status is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pid, signal.SIGKILL)
            self._status = 0
            with suppress(ChildProcessError):  # the caller may ignore SIGCHLD
                self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
            os.close(self._input)
            os.close(self._output)
            atexit.unregister(self.stop)
        return self._status


def _import_path() -> list[str]:
    """This process's, without the working directory or script's folder that Python puts first."""
    package_parent = os.path.abspath(os.path.join(__file__, "..", "..", ".."))
    path = sys.path if sys.flags.safe_path else sys.path[1:]
    return list(dict.fromkeys([*map(os.path.abspath, path), package_parent]))
