"""Results go to stdout, once and whole. All else goes to stderr."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from krender.core.diagnostics import Diagnostic, RenderError
from krender.core.options import Rendered
from krender.core.yamlio import dump_all


def read_input(file: os.PathLike[str]) -> bytes:
    """`-` is stdin, and one that is closed holds nothing."""
    if os.fspath(file) == "-":
        return sys.stdin.buffer.read() if sys.stdin else b""
    with open(file, "rb") as opened:
        return opened.read()


def print_rendered(rendered: Rendered) -> None:
    print_result(dump_all(rendered.objects))
    print_remarks(rendered)


def print_result(text: str) -> None:
    """As UTF-8 in any locale. A write that fails never ends in exit 0."""
    if sys.stdout is None:
        raise _not_written("stdout is closed")
    try:
        rest = memoryview(text.encode(errors="backslashreplace"))
        while rest:  # unbuffered, as under PYTHONUNBUFFERED, a write may be a short one
            rest = rest[sys.stdout.buffer.write(rest) or 0 :]
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes again as it exits, and would report that.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        raise _not_written(str(error.strerror)) from None


def print_remarks(rendered: Rendered) -> None:
    if remarks := [*map(str, rendered.warnings), *rendered.notes]:
        _print_aside("\n\n".join(remarks))


@contextmanager
def ending_on_errors() -> Iterator[None]:
    """A refusal, or the system's own error, is printed and ends in exit 1."""
    try:
        yield
    except RenderError as error:
        _print_aside(str(error))
        sys.exit(1)
    except OSError as error:
        name = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes) else ""
        _print_aside(f"error: {name}{error.strerror or error}")
        sys.exit(1)


def _print_aside(text: str) -> None:
    if sys.stderr is not None:
        with suppress(OSError):
            print(text, file=sys.stderr, flush=True)


def _not_written(cause: str) -> RenderError:
    message = f"the output cannot be written: {cause}"
    return RenderError(Diagnostic("OUTPUT_NOT_WRITTEN", message, "discard what was written"))
