"""seccomp: the system calls that a render has no use for."""

from __future__ import annotations

import errno
import os
import struct
import sys

from krender.load.sandbox.libc import address_of, call

MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}  # with the kernel's AUDIT_ARCH value
Numbers = dict[str, tuple[int, int | None]]  # on each of the machines

# fmt: off
DENIED: Numbers = {
    # The network, and other ways to talk to a process
    "socket": (41, 198), "connect": (42, 203), "bind": (49, 200), "shmget": (29, 194),
    "shmat": (30, 196), "msgget": (68, 186), "msgsnd": (69, 189), "msgrcv": (70, 188),
    "semget": (64, 190), "mq_open": (240, 180), "keyctl": (250, 219), "add_key": (248, 217),
    "request_key": (249, 218),
    # Other processes
    "fork": (57, None), "vfork": (58, None), "execveat": (322, 281), "tkill": (200, 130),
    "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240), "ptrace": (101, 117),
    "process_vm_readv": (310, 270), "process_vm_writev": (311, 271), "setpriority": (141, 140),
    # Changes to files. Landlock does not see modes, owners, times and attributes.
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "chown": (92, None),
    "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54), "utime": (132, None),
    "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88), "setxattr": (188, 5),
    "lsetxattr": (189, 6), "fsetxattr": (190, 7), "removexattr": (197, 14),
    "lremovexattr": (198, 15), "fremovexattr": (199, 16), "truncate": (76, 45),
    "unlink": (87, None), "unlinkat": (263, 35), "rmdir": (84, None), "rename": (82, None),
    "renameat": (264, 38), "renameat2": (316, 276), "mkdir": (83, None), "mkdirat": (258, 34),
    "link": (86, None), "linkat": (265, 37), "symlink": (88, None), "symlinkat": (266, 36),
    "mknod": (133, None), "mknodat": (259, 33),
    # What root could do to the machine
    "mount": (165, 40), "umount2": (166, 39), "unshare": (272, 97), "setns": (308, 268),
    "chroot": (161, 51), "pivot_root": (155, 41), "open_by_handle_at": (304, 265),
    "bpf": (321, 280), "perf_event_open": (298, 241), "init_module": (175, 105),
    "finit_module": (313, 273), "delete_module": (176, 106), "kexec_load": (246, 104),
    "kexec_file_load": (320, 294), "reboot": (169, 142), "settimeofday": (164, 170),
    "clock_settime": (227, 112), "sethostname": (170, 161), "syslog": (103, 116),
    "fanotify_init": (300, 262),
}
JUDGED: Numbers = {
    "execve": (59, 221), "clone": (56, 220), "socketpair": (53, 199), "kill": (62, 129),
    "tgkill": (234, 131), "prlimit64": (302, 261), "ioctl": (16, 29),
}
# fmt: on
# From here on are the calls of Linux 5.1 and later, such as io_uring and clone3, and those of x32.
# They are said not to exist, so a C library falls back on older ones.
_FIRST_RECENT = 424

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER, _MACHINE, _ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
_ALLOW, _DENY, _UNKNOWN = 0x7FFF0000, 0x50000 | errno.EPERM, 0x50000 | errno.ENOSYS
_CLONE_THREAD, _SOCK_STREAM, _TIOCSTI = 0x10000, 1, 0x5412
_PR_SET_SECCOMP, _MODE_FILTER = 22, 2

_Step = tuple[int, int, int, int]  # operation, steps to skip if true and if false, operand


def restrict(*, may_exec: bool) -> bool:
    """False if the kernel has no seccomp, or the calls' numbers on this machine are not known."""
    machine = os.uname().machine
    if machine not in MACHINES or sys.maxsize < 2**32:
        return False
    code = program(machine, os.getpid(), may_exec=may_exec)
    header = struct.pack("HP", len(code) // 8, address_of(code))
    return call("prctl", _PR_SET_SECCOMP, _MODE_FILTER, header, 0, 0) == 0


def program(machine: str, pid: int, *, may_exec: bool) -> bytes:
    """The filter, in classic BPF."""
    verdicts = {name: [_verdict(_DENY)] for name in DENIED} | {
        "execve": [_verdict(_ALLOW if may_exec else _DENY)],
        "clone": _by_argument(0, _CLONE_THREAD, mask=_CLONE_THREAD),
        "socketpair": _by_argument(1, _SOCK_STREAM, mask=0xF),  # asyncio's, which leads nowhere
        "kill": _by_argument(0, pid),
        "tgkill": _by_argument(0, pid),
        "prlimit64": _by_argument(0, 0),
        "ioctl": _by_argument(1, _TIOCSTI, then=_DENY, otherwise=_ALLOW),  # types at a terminal
    }
    steps = [
        (_LOAD, 0, 0, _MACHINE),
        (_IF_EQUAL, 1, 0, MACHINES[machine]),
        _verdict(_DENY),
        (_LOAD, 0, 0, _NUMBER),
        (_IF_AT_LEAST, 0, 1, _FIRST_RECENT),
        _verdict(_UNKNOWN),
    ]
    column = list(MACHINES).index(machine)
    for name, numbers in (DENIED | JUDGED).items():
        if (number := numbers[column]) is not None:
            steps += [(_IF_EQUAL, 0, len(verdicts[name]), number), *verdicts[name]]
    return b"".join(struct.pack("HBBI", *step) for step in [*steps, _verdict(_ALLOW)])


def _verdict(action: int) -> _Step:
    return _RETURN, 0, 0, action


def _by_argument(
    index: int, value: int, *, mask: int = 0xFFFFFFFF, then: int = _ALLOW, otherwise: int = _DENY
) -> list[_Step]:
    return [
        (_LOAD, 0, 0, _ARGUMENTS + 8 * index),
        (_AND, 0, 0, mask),
        (_IF_EQUAL, 0, 1, value),
        _verdict(then),
        _verdict(otherwise),
    ]
