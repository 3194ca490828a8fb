"""Has Linux confine this process, with each layer that it offers. Nothing can be undone."""

from __future__ import annotations

import resource
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress

# The dynamic loader opens these for an extension module, or for a kustomize that is not static.
_SYSTEM_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/nix/store")
_PR_SET_PDEATHSIG, _PR_SET_NO_NEW_PRIVS = 1, 38
LAYERS = ("seccomp", "Landlock")


def confine(readable: Iterable[str], *, program: str | None = None) -> list[str]:
    """No network, no writes, no other reads, and no program but that one. Gives the layers used.

    Only the calling thread and those that it starts are bound.
    """
    try:
        from krender.load.sandbox import landlock, seccomp
        from krender.load.sandbox.libc import call
    except ImportError:  # a Python built without ctypes
        return []
    if sys.platform != "linux" or call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0):
        return []
    call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    runnable = [program, *_SYSTEM_LIBRARIES] if program else []
    # Landlock is first, since the filter refuses its calls.
    has_landlock = landlock.restrict([*readable, *_SYSTEM_LIBRARIES, "/etc/ld.so.cache"], runnable)
    has_seccomp = seccomp.restrict(may_exec=program is not None)
    return [name for name, has in zip(LAYERS, (has_seccomp, has_landlock), strict=True) if has]


def limit_memory(size: int) -> None:
    """Also forbids core files, which would be written into the project."""
    for kind, most in ((resource.RLIMIT_DATA, size), (resource.RLIMIT_CORE, 0)):
        soft, _ = resource.getrlimit(kind)
        most = most if soft == resource.RLIM_INFINITY else min(most, soft)
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (most, most))
