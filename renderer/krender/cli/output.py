"""Results go to stdout, once and whole. All else goes to stderr."""

from __future__ import annotations

import os
import sys

import click

from krender.core.diagnostics import Diagnostic, RenderError
from krender.load.options import Rendered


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
        click.echo("\n\n".join(remarks), err=True)


def _not_written(cause: str) -> RenderError:
    message = f"the output cannot be written: {cause}"
    return RenderError(Diagnostic("OUTPUT_NOT_WRITTEN", message, "discard what was written"))
