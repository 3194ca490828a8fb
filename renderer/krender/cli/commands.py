"""The list of commands, and how any of them ends."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from krender.cli.output import ending_on_errors

# Each is imported only when it is run.
COMMANDS = {
    "check": "krender.cli.check:check",
    "completion": "krender.cli.completion:completion",
    "check-changed": "krender.cli.changed:check_changed",
    "diff": "krender.cli.diff:diff",
    "discover": "krender.cli.argocd:discover",
    "expand": "krender.cli.expand:expand",
    "explain": "krender.cli.explain:explain",
    "fn": "krender.cli.kustomize:fn",
    "generate": "krender.cli.argocd:generate",
    "graph": "krender.cli.graph:graph",
    "health": "krender.cli.health:health",
    "import": "krender.cli.importing:import_",
    "init": "krender.cli.init:init",
    "render": "krender.cli.render:render",
    "sandbox": "krender.cli.sandbox:sandbox",
}
_HELP = {"help_option_names": ["-h", "--help"]}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        with ending_on_errors():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings=_HELP)
@click.version_option(package_name="krender", message="krender %(version)s")
def krender() -> None:
    """Render Kubernetes platforms written in Python to kro, with no cluster."""


def run(program: str) -> NoReturn:
    """Exit 0 when done, 1 when refused, 2 on wrong usage and 130 on Ctrl-C."""
    command = krender if program == "krender" else _load(program)
    try:
        with ending_on_errors():
            status = command.main(prog_name=program, standalone_mode=False, **_HELP)  # type: ignore[call-overload]
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(130)
    sys.exit(status if isinstance(status, int) else 0)


def _load(name: str) -> click.Command:
    module, _, attribute = COMMANDS[name].partition(":")
    command: click.Command = getattr(import_module(module), attribute)
    return command
