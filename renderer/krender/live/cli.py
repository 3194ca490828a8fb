"""The `krender-job` program."""

from __future__ import annotations

import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from krender.live.errors import Stopped
from krender.live.options import Surroundings

_COMMANDS = {
    **dict.fromkeys(("deploy", "verify", "claim", "guard", "adopt", "migrate"), "deploy_commands"),
    **dict.fromkeys(("release", "teardown", "sweep"), "teardown_commands"),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"krender.live.{_COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="krender")
def commands() -> None:
    """The steps that need a live cluster. Each can be stopped, and run again.

    Exits 0 when done, 1 on failure, 2 on wrong usage, and 3 when it kept something on purpose.
    """


def run(arguments: Sequence[str], around: Surroundings) -> int:
    """Run one command line, and return its exit code."""
    try:
        return int(commands.main(arguments, "krender-job", standalone_mode=False, obj=around) or 0)
    except click.ClickException as error:
        error.show(around.stderr)
        return error.exit_code
    except Stopped as stop:
        return 128 + stop.signal


def main() -> NoReturn:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, _stop)
    sys.exit(run(sys.argv[1:], Surroundings()))


def _stop(number: int, _frame: object) -> NoReturn:
    """Ending at once is safe, since every write leaves a state that the next run goes on from."""
    signal.signal(number, signal.SIG_IGN)  # a second one must not cut the report short
    raise Stopped(number)
