"""The audit hook: says which line reached for the network, a program or a file, and why not."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from krender.load.sandbox.callers import LOADERS, Callers
from krender.load.sandbox.patching import guard
from krender.load.sandbox.places import Places

_NETWORK = """
    socket.connect socket.bind socket.sendto socket.sendmsg socket.getaddrinfo socket.getnameinfo
    socket.gethostbyname socket.gethostbyaddr socket.sethostname http.client.connect ftplib.connect
    smtplib.connect syslog.syslog syslog.openlog
"""
_PROGRAMS = """
    subprocess.Popen os.system os.exec os.posix_spawn os.spawn os.fork os.forkpty pty.spawn
    webbrowser.open
"""
_CHANGES = """
    os.mkdir os.remove os.rmdir os.rename os.link os.symlink os.truncate os.chmod os.chown os.utime
    os.chflags os.setxattr os.removexattr shutil.rmtree tempfile.mkstemp tempfile.mkdtemp
"""
_READS = "os.listdir os.scandir os.chdir os.getxattr os.listxattr"
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND


class Audit:
    def __init__(self, places: Places, callers: Callers) -> None:
        self._places, self._callers, self._pid = places, callers, os.getpid()

    def install(self) -> None:
        rules: dict[str, Callable[..., object]] = {
            **dict.fromkeys(_NETWORK.split(), self._network),
            **dict.fromkeys(_PROGRAMS.split(), self._program),
            **dict.fromkeys(_CHANGES.split(), self._change),
            **dict.fromkeys(_READS.split(), self._read),
            "socket.__new__": self._socket,
            "open": self._open,
            "sqlite3.connect": self._database,
            "os.kill": self._signal,
            "os.killpg": self._signal,
        }

        def hook(event: str, args: tuple[Any, ...]) -> None:
            if event in rules:
                rules[event](*args)

        # These raise no event.
        guard(os, "mkfifo mknod", self._change)
        guard(os, "stat access readlink", self._look)
        sys.addaudithook(hook)

    def patches(self) -> dict[str, Callable[[Any], None]]:
        """These modules would meet the kernel's refusal, or another rule's, before any event."""
        return {
            "multiprocessing.util": lambda module: guard(module, "spawnv_passfds", self._program),
            "multiprocessing.synchronize": lambda m: guard(m.SemLock, "__init__", self._program),
            "tempfile": lambda m: guard(
                m, "_get_default_tempdir _get_candidate_names", self._change
            ),
        }

    def _deny(self, code: str, message: str, fix: str) -> NoReturn:
        """A library may try such things as it loads, and do without."""
        if self._callers.asked_within(LOADERS):
            raise PermissionError(errno.EACCES, message)
        self._callers.refuse(code, message, fix)

    def _network(self, *_: object) -> None:
        fix = "commit what it fetches, or pass it in with `parameter(...)`"
        self._deny("NETWORK_REFUSED", "this uses the network, and a render has none", fix)

    def _socket(self, *_: object) -> None:
        frame = sys._getframe(2)  # past the hook
        if frame.f_back is None or frame.f_back.f_code.co_name != "socketpair":  # as in asyncio
            self._network()

    def _program(self, *_: object, **__: object) -> None:
        message = "this starts a process, and a render starts none but kustomize"
        fix = "run it beforehand and commit its output, or pass that in with `parameter(...)`"
        self._deny("PROGRAM_REFUSED", message, fix)

    def _signal(self, pid: int, _signal: int) -> None:
        if pid != self._pid:
            self._deny("PROGRAM_REFUSED", "this signals another process", "remove it")

    def _change(self, *_: object, **__: object) -> None:
        message = "this writes or changes a file, and a render only reads"
        fix = "keep the data in memory, as with io.StringIO, and use `print` to debug"
        self._deny("WRITE_REFUSED", message, fix)

    def _open(self, path: Any, _mode: object, flags: int) -> None:
        if not flags & _WRITING:
            self._read(path)
        elif not isinstance(path, int) and os.fsdecode(path) != os.devnull:
            self._change()

    def _database(self, path: Any) -> None:
        name, _, query = os.fsdecode(path).removeprefix("file:").partition("?")
        if name not in ("", ":memory:") and "mode=memory" not in query:
            self._read(name)
            if not os.path.exists(name):
                self._change()

    def _read(self, path: Any, *_: object) -> None:
        if not isinstance(path, int) and not self._places.hold(os.fsdecode(path or ".")):
            self._outside()

    def _look(self, path: Any, *_: object, **__: object) -> None:
        """Whether a file exists outside is an input too. The way to the project is known."""
        is_path = isinstance(path, str | bytes | os.PathLike)
        if is_path and self._callers.asked_by_project(unless=("realpath", "resolve")):
            name = os.fsdecode(path)
            if not self._places.hold(name) and not self._places.lie_below(name):
                self._outside()

    def _outside(self) -> None:
        message = "this reads outside the project, and a render reads nothing there"
        fix = "copy the file into the project, or put a krender.toml in a folder that holds both"
        self._deny("OUTSIDE_ROOT", message, fix)
