"""Calls into the C library, for what `os` does not offer."""

from __future__ import annotations

import ctypes

_LIBC = ctypes.CDLL(None)


def call(function: str, *arguments: int | bytes | None) -> int:
    """Numbers are passed at full width, which a variadic function does not see to."""
    passed = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    result: int = getattr(_LIBC, function)(*passed)
    return result


def address_of(data: bytes) -> int:
    return ctypes.c_void_p.from_buffer(ctypes.c_char_p(data)).value or 0
