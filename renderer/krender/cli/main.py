"""The scripts `krender` and `render`.

Nothing is imported at the top: `discover` must be quick, and a render's child process should
start before click is loaded.
"""

import sys

_RENDERING = ("render", "check", "generate", "fn", "expand", "diff", "health")


def main() -> None:
    arguments = sys.argv[1:]
    if arguments == ["discover"]:
        from krender.cli.discover import print_claim

        print_claim(".")
    else:
        _run("krender", renders=bool(arguments) and arguments[0] in _RENDERING)


def render_main() -> None:
    _run("render", renders=True)


def _run(program: str, *, renders: bool) -> None:
    try:
        if renders:
            from krender.load.isolation import start_early

            start_early()
        from krender.cli.commands import run

        run(program)
    except KeyboardInterrupt:
        sys.exit(130)
