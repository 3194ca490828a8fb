"""Inputs that are not in the commit: the environment, the clock, randomness and the machine.

The time of day and randomness are refused through a library too, since they reach what it gives
back. It may ask the rest for its own ends, and gets an empty environment and fixed file times.
"""

from __future__ import annotations

import builtins
import os
import pwd
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NoReturn

from krender.load.sandbox.callers import LOADERS, Callers
from krender.load.sandbox.patching import Replacement, checked, guard, set_on_builtin_type

_PARAMETER = "pass the value in with `parameter(...)`"
_KINDS = {
    "environment": ("the environment", f"{_PARAMETER}, set by `-p NAME=VALUE` or the Application"),
    "clock": (
        "the clock",
        f"write the time out, or {_PARAMETER}; give gzip `mtime=0`, and zipfile a ZipInfo",
    ),
    "random": (
        "randomness",
        "use `cel.random.seededString` or `cel.random.seededInt` in a composition, or "
        f"`random.Random(seed)` or `uuid.uuid5`, or {_PARAMETER}; keep passwords in a secret store",
    ),
    "machine": ("the machine, the user or the process", _PARAMETER),
    "folder": ("the working directory", "start from `Path(__file__).parent`"),
    "file": ("a file's time or owner", f"use a digest of its content, or {_PARAMETER}"),
    "hash": ("a hash that Python salts", "use `hashlib.sha256(text.encode()).hexdigest()`"),
    "id": ("an address in memory", "compare with `is`, or use a name or an index as the key"),
}
_FOR_THEMSELVES = LOADERS | {"logging", "asyncio.base_events"}  # nothing of it reaches the output
_TIMERS = """
    monotonic monotonic_ns perf_counter perf_counter_ns process_time process_time_ns thread_time
    thread_time_ns
"""
_OF_THE_MACHINE = """
    getpid getppid getpgid getpgrp getsid getuid geteuid getgid getegid getresuid getresgid
    getgroups getlogin uname cpu_count process_cpu_count sched_getaffinity getloadavg times
    statvfs get_terminal_size
"""
_EPOCH = 315_532_800  # 1980, the earliest that a zip file can hold
_FIXED_STAT = {
    **dict.fromkeys(("st_atime", "st_mtime", "st_ctime", "st_birthtime"), float(_EPOCH)),
    **dict.fromkeys(("st_atime_ns", "st_mtime_ns", "st_ctime_ns"), _EPOCH * 10**9),
    **dict.fromkeys(("st_uid", "st_gid"), 0),
}


class Hidden:
    def __init__(self, callers: Callers) -> None:
        self._callers = callers
        self._clock = partial(self._by_anyone, "clock")
        self._random = partial(self._by_anyone, "random")
        self._machine = partial(self._by_project, "machine")

    def install(self) -> None:
        guard(time, "time time_ns clock_gettime clock_gettime_ns", self._clock)
        guard(time, "gmtime localtime ctime asctime", lambda *when: self._now_unless(when))
        guard(time, "strftime", lambda *given: self._now_unless(given[1:]))
        guard(time, _TIMERS, partial(self._by_project, "clock"))
        guard(os, "urandom getrandom", self._random)
        guard(os, _OF_THE_MACHINE, self._machine)
        guard(pwd, "getpwuid getpwnam getpwall", self._machine)
        guard(os, "getcwd getcwdb", self._working_directory)
        self._guard_environment()
        self._guard_file_times()

    def patches(self) -> dict[str, Callable[[Any], None]]:
        """For modules that may not be loaded yet."""
        return {
            "datetime": self._patch_datetime,
            "pathlib": self._patch_pathlib,
            "random": self._patch_random,
            "uuid": lambda module: guard(module, "uuid1 uuid6 uuid7 getnode", self._random),
            "ssl": lambda module: guard(module, "RAND_bytes", self._random),
            "socket": lambda module: guard(module, "gethostname if_nameindex", self._machine),
            "getpass": lambda module: guard(module, "getuser", self._machine),
            "platform": lambda module: guard(module, "uname", self._machine),  # which it caches
            "mimetypes": lambda module: module.knownfiles.clear(),  # the machine's own tables
        }

    def project_builtins(self) -> dict[str, Any]:
        """Only the project's modules get these, so that krender's own calls stay quick."""
        own = {"hash": Replacement(hash, self._hash), "id": checked(id, self._id)}
        return _Builtins(vars(builtins) | own)

    def _refuse(self, kind: str) -> NoReturn:
        what, fix = _KINDS[kind]
        message = f"this reads {what}, so the same commit would not always render the same"
        self._callers.refuse("HIDDEN_INPUT", message, fix)

    def _by_anyone(self, kind: str, /, *_: object, **__: object) -> None:
        if not self._callers.asked_within(_FOR_THEMSELVES):
            self._refuse(kind)

    def _by_project(self, kind: str, /, *_: object, **__: object) -> None:
        if self._callers.asked_by_project():
            self._refuse(kind)

    def _now_unless(self, when: tuple[object, ...]) -> None:
        if not when or when[0] is None:
            self._clock()

    def _working_directory(self, *_: object) -> None:
        if self._callers.asked_by_project(unless=("abspath", "realpath", "absolute", "relpath")):
            self._refuse("folder")

    def _hash(self, value: object, /) -> int:
        result = hash(value)
        if not _has_fixed_hash(value) and not _called_from("__hash__"):
            self._refuse("hash")
        return result

    def _id(self, _value: object, /) -> None:
        if not _called_from("__hash__", "__eq__", "__deepcopy__"):
            self._by_project("id")  # the methods that attrs writes get these builtins too

    def _guard_environment(self) -> None:
        written: set[bytes] = set()

        def check(name: Any = None) -> None:
            is_own = isinstance(name, str | bytes) and os.fsencode(name) in written
            if not is_own and self._callers.asked_by_project(unless=("setdefault",)):
                self._refuse("environment")

        class Environment(os._Environ):  # type: ignore[type-arg]
            def __getitem__(self, name: Any) -> Any:
                check(name)
                return super().__getitem__(name)

            def __setitem__(self, name: Any, value: Any) -> None:
                super().__setitem__(name, value)
                if not _called_from("setdefault"):  # what it sets stands in for the outside's value
                    written.add(os.fsencode(name))

            def __iter__(self) -> Iterator[Any]:
                check()
                return super().__iter__()

            def __len__(self) -> int:
                check()
                return super().__len__()

            def __repr__(self) -> str:
                check()
                return super().__repr__()

        os.environ.__class__ = os.environb.__class__ = Environment

    def _guard_file_times(self) -> None:
        def read(field: Any, fixed: float, result: os.stat_result) -> Any:
            if sys._getframe(1).f_globals.get("__name__") in LOADERS:  # to judge cached bytecode
                return field.__get__(result)
            self._by_project("file")
            return fixed

        def item(result: os.stat_result, index: Any) -> Any:
            if isinstance(index, int) and index % len(result) in (4, 5, 7, 8, 9):
                self._by_project("file")
            return tuple.__getitem__(result, index)

        for name in _FIXED_STAT.keys() & vars(os.stat_result).keys():
            getter = partial(read, vars(os.stat_result)[name], _FIXED_STAT[name])
            setattr(os.stat_result, name, property(getter))
        os.stat_result.__getitem__ = item  # type: ignore[assignment,method-assign]

    def _patch_datetime(self, module: Any) -> None:
        def checking(original: Any) -> Any:
            def method(cls: type, /, *args: Any, **keywords: Any) -> Any:
                self._clock()
                return original.__get__(None, cls)(*args, **keywords)

            return classmethod(method)

        for cls, name in (
            (module.datetime, "now"),
            (module.datetime, "utcnow"),
            (module.date, "today"),
        ):
            set_on_builtin_type(cls, name, checking(vars(cls)[name]))

    def _patch_pathlib(self, module: Any) -> None:
        """From Python 3.12, `cwd` asks through `absolute`, which is allowed."""
        module.Path.cwd = classmethod(checked(module.Path.cwd.__func__, self._working_directory))

    def _patch_random(self, module: Any) -> None:
        """A generator is refused when it is drawn from, since a seed may come after it is made."""
        cls, shared = module.Random, module._inst
        real_seed, real_setstate = cls.seed, cls.setstate
        draws = {name: getattr(cls, name) for name in ("random", "getrandbits", "getstate")}

        def mark(generator: Any, *, seeded: bool) -> None:
            for name, draw in draws.items():
                vars(generator).pop(name, None)
                if not seeded and getattr(type(generator), name) is draw:
                    vars(generator)[name] = checked(draw.__get__(generator), self._random)

        def seed(generator: Any, a: Any = None, version: int = 2) -> None:
            real_seed(generator, a, version)
            mark(generator, seeded=a is not None)

        def setstate(generator: Any, state: Any) -> None:
            real_setstate(generator, state)
            mark(generator, seeded=True)

        def of_shared(name: str, /, *args: Any, **keywords: Any) -> Any:
            return getattr(shared, name)(*args, **keywords)

        cls.seed, cls.setstate = seed, setstate
        mark(shared, seeded=False)
        for name in (*draws, "seed", "setstate"):
            setattr(module, name, Replacement(getattr(module, name), partial(of_shared, name)))
        module._urandom = os.urandom


class _Builtins(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        self[name] = vars(builtins)[name]  # added since, as the rewriter's runtime is
        return self[name]


def _has_fixed_hash(value: object) -> bool:
    if type(value) is tuple or type(value) is frozenset:
        return all(map(_has_fixed_hash, value))
    return type(value) in (int, bool, float, complex) and value == value  # NaN's is its address


def _called_from(*functions: str) -> bool:
    frame = sys._getframe(2)
    while frame.f_back and (
        str(frame.f_globals.get("__name__")).startswith("krender.")
        or frame.f_code.co_name in ("<genexpr>", "<listcomp>")
    ):
        frame = frame.f_back
    return frame.f_code.co_name in functions
