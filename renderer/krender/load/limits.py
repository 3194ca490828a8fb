"""How much a render may take, and what is said when it ends early."""

from __future__ import annotations

from typing import NamedTuple

from krender.core.diagnostics import Diagnostic, Location

DEFAULT_TIMEOUT = 45  # seconds; Argo CD allows 60, fetch included, and then shows no message
DEFAULT_MEMORY = 1024  # MiB
CALL_DEPTH = 1000


class Limits(NamedTuple):
    seconds: float = DEFAULT_TIMEOUT
    mebibytes: int = DEFAULT_MEMORY

    @property
    def resident_bytes(self) -> int:
        """The parent watches for this."""
        return self.mebibytes << 20

    @property
    def reserved_bytes(self) -> int:
        """The kernel grants no more. It counts threads' stacks, which are mostly never used."""
        return 2 * self.resident_bytes + (512 << 20)


def timed_out(seconds: float, where: Location | None) -> Diagnostic:
    message = f"the render was stopped {'here ' if where else ''}after {seconds:g} s"
    fix = (
        "look for an endless loop or a wait, or split the Application; to allow longer, raise "
        "`timeout`, and keep it below Argo CD's own deadline (60 s unless changed)"
    )
    return Diagnostic("RENDER_TIMEOUT", message, fix, where)


def out_of_memory(where: Location | None, mebibytes: int | None = None) -> Diagnostic:
    most = f"{mebibytes} MiB of memory" if mebibytes else "memory than it may have"
    message = f"the render needed more {'than ' if mebibytes else ''}{most}"
    fix = (
        "look for a value that grows without end, or split the Application; to allow more, raise "
        "`max-memory`, and keep it below the container's own limit"
    )
    return Diagnostic("RENDER_MEMORY", message, fix, where)


def too_deep(where: Location | None) -> Diagnostic:
    message = f"calls or values are nested too deeply: Python stops at {CALL_DEPTH} calls"
    fix = "look for a function that calls itself without end, or a value that holds itself"
    return Diagnostic("RENDER_RECURSION", message, fix, where)


def died(status: int, where: Location | None) -> Diagnostic:
    import signal

    how = f"exit code {status}" if status >= 0 else f"signal {-status}, {signal.strsignal(-status)}"
    message = f"the process that runs the compositions ended before it finished ({how})"
    fix = "remove any os._exit() or os.abort() call; if it was killed, it may need more memory"
    return Diagnostic("RENDER_DIED", message, fix, where)


def not_started(error: OSError) -> Diagnostic:
    message = f"the process that runs the compositions could not start: {error.strerror}"
    return Diagnostic("RENDER_DIED", message, "check the limits on processes and open files")
