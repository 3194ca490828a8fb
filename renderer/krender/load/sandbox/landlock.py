"""Landlock: which files a process may open, wherever a link or `..` leads. Linux 5.13 and later."""

from __future__ import annotations

import os
import stat
import struct
from collections.abc import Iterable

from krender.load.sandbox.libc import call

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on x86_64 and aarch64
_ASK_VERSION = _PATH_BENEATH = 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER = 1, 2, 4, 8
_FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15, 5: 16}  # how many each version knows
_TCP_SINCE, _SCOPES_SINCE = 4, 6


def restrict(readable: Iterable[str], runnable: Iterable[str]) -> bool:
    """False if the kernel has no Landlock, or has it turned off."""
    if os.uname().machine.startswith(("mips", "alpha", "ia64")):  # which number calls otherwise
        return False
    if (version := call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)) < 1:
        return False
    handled = struct.pack(
        "QQQ",
        (1 << _FILE_RIGHTS[min(version, 5)]) - 1,
        0b11 if version >= _TCP_SINCE else 0,  # bind and connect
        0b11 if version >= _SCOPES_SINCE else 0,  # abstract sockets and signals
    )
    if (ruleset := call("syscall", _CREATE_RULESET, handled, len(handled), 0)) < 0:
        return False
    try:
        for path in readable:
            _allow(ruleset, path, _READ_FILE | _READ_FOLDER)
        for path in runnable:
            _allow(ruleset, path, _READ_FILE | _EXECUTE)
        _allow(ruleset, os.devnull, _READ_FILE | _WRITE_FILE)
        return call("syscall", _RESTRICT_SELF, ruleset, 0) == 0
    finally:
        os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        place = os.open(path, os.O_PATH)
    except OSError:
        return
    if not stat.S_ISDIR(os.fstat(place).st_mode):
        rights &= ~_READ_FOLDER
    call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
    os.close(place)
