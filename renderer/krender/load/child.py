"""A forked process, as its parent handles it: start, talk, measure and stop."""

from __future__ import annotations

import atexit
import fcntl
import marshal
import os
import re
import select
import signal
import sys
from contextlib import suppress
from typing import Any

from krender.core.diagnostics import Location, is_installed_file, is_user_file

ASK_FOR_STACK = signal.SIGUSR1  # the child writes its stack and ends, even in a loop in C
_GRACE = 1.0  # seconds, for that


class Child:
    """It imports the pipeline at once, and then waits for its request."""

    def __init__(self, installed: tuple[str, ...]) -> None:
        self.installed = installed
        its_input, self._input = _pipe()
        self._output, its_output = _pipe()
        self._stack, its_stack = _pipe()
        try:
            self._pid = os.fork()
            if self._pid == 0:
                try:
                    from krender.load.worker import main

                    main(its_input, its_output, its_stack, installed)
                except Exception:
                    sys.excepthook(*sys.exc_info())
                finally:
                    os._exit(1)  # never back into the parent's code
        finally:
            for end in (its_input, its_output, its_stack):
                os.close(end)
        os.set_blocking(self._input, False)
        self._unsent = memoryview(b"")
        self._status: int | None = None
        atexit.register(self.stop)

    def send(self, message: Any) -> None:
        """`receive` does the writing, so a child that does not read cannot hold up the parent."""
        data = marshal.dumps(message)
        self._unsent = memoryview(bytes(self._unsent) + len(data).to_bytes(8) + data)

    def receive(self, seconds: float) -> bytes | None:
        """What it has written, if that comes in time. Empty once it has ended."""
        poll = select.poll()
        poll.register(self._output, select.POLLIN)
        if self._unsent:
            poll.register(self._input, select.POLLOUT)
        ready = dict(poll.poll(seconds * 1000))
        if self._input in ready:
            try:
                self._unsent = self._unsent[os.write(self._input, self._unsent) :]
            except BrokenPipeError:
                self._unsent = memoryview(b"")
        return os.read(self._output, 1 << 20) if self._output in ready else None

    def resident_bytes(self) -> int:
        """0 where there is no /proc."""
        try:
            with open(f"/proc/{self._pid}/statm", "rb") as stream:
                return int(stream.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        except OSError:
            return 0

    def last_line(self, *, running: bool) -> Location | None:
        """The project's line at which it crashed or, if it is running, at which this ends it."""
        if running:
            with suppress(ProcessLookupError):
                os.kill(self._pid, ASK_FOR_STACK)
        poll = select.poll()
        poll.register(self._stack, select.POLLHUP)
        poll.poll(_GRACE * 1000)
        os.set_blocking(self._stack, False)
        try:
            stack = os.read(self._stack, 1 << 16).decode("unicode_escape", "replace")
        except BlockingIOError:
            return None
        found = re.findall(r'^  File "(.+)", line (\d+|\?+) in ', stack, re.MULTILINE)
        lines = [Location(file, int(n) if n.isdigit() else 0) for file, n in found]
        own = [each for each in lines if is_user_file(each.file)]
        return min(own, key=lambda each: is_installed_file(each.file), default=None)

    def stop(self) -> int:
        """Gives its exit code, or minus its signal."""
        if self._status is None:
            self._status = 0
            with suppress(ProcessLookupError, ChildProcessError):  # the caller may ignore SIGCHLD
                os.kill(self._pid, signal.SIGKILL)
                self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
            for end in (self._input, self._output, self._stack):
                os.close(end)
            atexit.unregister(self.stop)
        return self._status


def _pipe() -> tuple[int, int]:
    """Never on descriptors 0 to 2, which are free if the command was started without them."""
    low = os.pipe()
    reading, writing = (fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 3) for end in low)
    for end in low:
        os.close(end)
    return reading, writing
