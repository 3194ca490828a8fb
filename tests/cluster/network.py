"""Moves the test run into a network namespace that has nothing but loopback.

Argo CD's controller opens its metrics port on every interface and has no flag against that.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 0x1


def only_loopback():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def leave_the_network():
    """For good, and for every thread and process started later. Raises OSError if not allowed."""
    if only_loopback():
        return
    if sys.platform != "linux":
        raise OSError("network namespaces need Linux")
    if os.geteuid() == 0:
        _unshare(_CLONE_NEWNET)
    else:
        _unshare_without_root()
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _unshare_without_root():
    user, group = os.geteuid(), os.getegid()
    _unshare(_CLONE_NEWUSER | _CLONE_NEWNET)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")


def _unshare(flags):  # os.unshare came with Python 3.12
    if ctypes.CDLL(None, use_errno=True).unshare(flags):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
