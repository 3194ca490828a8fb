"""The scripts `krender` and `render`.

Nothing is imported at the top: `discover` must be quick, and a plain render needs no click.
"""

import os
import sys

_RENDERING = (
    *("render", "generate", "fn", "check", "check-changed"),
    *("expand", "diff", "graph", "health"),
)


def main() -> None:
    arguments = sys.argv[1:]
    if arguments == ["discover"]:
        from krender.cli.discover import print_claim

        print_claim(".")
        os._exit(0)  # it has flushed, and taking the interpreter down costs a fifth of its time
    _run("krender", arguments)


def render_main() -> None:
    _run("render", ["render", *sys.argv[1:]])


def _run(program: str, words: list[str]) -> None:
    try:
        if words and words[0] in _RENDERING and f"_{program.upper()}_COMPLETE" not in os.environ:
            _restart_if_odd()
            from krender.cli.quick import render_quickly

            render_quickly(words)
        from krender.cli.commands import run

        run(program)
    except KeyboardInterrupt:
        sys.exit(130)


def _restart_if_odd() -> None:
    """A fork cannot undo these two, which would change file names or skip the project's asserts."""
    if sys.flags.optimize or sys.getfilesystemencoding() != "utf-8":
        os.environ.pop("PYTHONOPTIMIZE", None)
        os.execv(sys.executable, [sys.executable, "-P", "-Xutf8", *sys.argv])
