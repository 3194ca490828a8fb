"""An exception in the user's code, as a diagnostic at their own line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from traceback import walk_tb
from types import FrameType, ModuleType

from krender.core.diagnostics import (
    Diagnostic,
    Location,
    RenderError,
    did_you_mean,
    is_installed_file,
    is_user_file,
)
from krender.core.text import paste_damage
from krender.load.limits import out_of_memory, too_deep

# Python writes these messages itself, and puts names in them, not values.
_NAMES_ONLY = (NameError, AttributeError, ImportError, TypeError, ZeroDivisionError, IndexError)
_Frames = list[tuple[FrameType, int]]
_QUOTED = r"""(["'])(?:\\.|(?!\1).)*\1"""


def _own_frames(error: BaseException) -> _Frames:
    """The project's frames, or else those of what it has installed."""
    own = [
        pair for pair in walk_tb(error.__traceback__) if is_user_file(pair[0].f_code.co_filename)
    ]
    return [pair for pair in own if not is_installed_file(pair[0].f_code.co_filename)] or own


def _location(frames: _Frames) -> Location | None:
    return Location(frames[-1][0].f_code.co_filename, frames[-1][1]) if frames else None


def line_of(error: BaseException) -> Location | None:
    """The user's line that it came from."""
    return _location(_own_frames(error))


def failure(error: BaseException) -> RenderError:
    location = _location(own := _own_frames(error))
    if isinstance(error, SyntaxError) and error.filename:
        location = Location(error.filename, error.lineno or 0)
        return RenderError(Diagnostic("PYTHON_SYNTAX", error.msg, _syntax_fix(error), location))
    if isinstance(error, MemoryError):
        return RenderError(out_of_memory(location))
    if isinstance(error, RecursionError):
        return RenderError(too_deep(location))
    if isinstance(error, SystemExit):
        message = "the file calls `sys.exit`, so what it declares may be incomplete"
        fix = 'remove the call, or put it under `if __name__ == "__main__":`'
        return RenderError(Diagnostic("PYTHON_EXIT", message, fix, location))
    is_raise = Diagnostic("", "", "", location).source_line().startswith(("raise", "assert"))
    text = (
        str(error)
        if is_raise or isinstance(error, _NAMES_ONLY)
        else re.sub(_QUOTED, "...", str(error))
    )
    message = f"{type(error).__name__}: {text}".removesuffix(": ")
    return RenderError(Diagnostic("PYTHON_ERROR", message, _fix(error, own), location))


def _syntax_fix(error: SyntaxError) -> str:
    if "codec can't decode" in error.msg and "unicodeescape" not in error.msg:
        return "save the file as UTF-8"
    if isinstance(error, TabError):
        return "indent with spaces only"
    line = error.lineno or 1
    return paste_damage("\n" * (line - 1) + (error.text or ""), line) or "correct the syntax"


def _fix(error: BaseException, frames: _Frames) -> str:
    known: list[str] = []
    if isinstance(error, NameError) and frames:
        known = [*frames[-1][0].f_locals, *frames[-1][0].f_globals]
    elif isinstance(error, AttributeError) and (fix := _of_the_other_secrets(error)):
        return fix
    elif isinstance(error, AttributeError) and error.name:
        known = dir(error.obj)
    elif isinstance(error, ModuleNotFoundError):
        return "check the name; a local module must be in this folder or the project's root"
    near = did_you_mean(getattr(error, "name", None) or "", (n for n in known if n[0] not in "_@"))
    return near or "correct the code at this line"


def _of_the_other_secrets(error: AttributeError) -> str | None:
    """Python has a module of that name too, and an editor may import either."""
    module = error.obj.__name__ if isinstance(error.obj, ModuleType) else None
    if module == "secrets" and error.name in dir(import_module("krender.authoring.secrets")):
        return "this is Python's own `secrets`: write `from krender import secrets`"
    if module == "krender.authoring.secrets" and str(error.name).startswith(("token_", "rand")):
        return "this is krender's `secrets`; a random value would change with every render"
    return None


@contextmanager
def as_refusal() -> Iterator[None]:
    """Round the user's code."""
    try:
        yield
    except RenderError as error:
        location = line_of(error)
        raise RenderError(*(each.at(location) for each in error.diagnostics)) from None
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        if not isinstance(error, SyntaxError | RecursionError) and not _own_frames(error):
            raise  # krender's own fault
        raise failure(error) from error
