"""`krender completion`: one script that completes all three programs."""

from __future__ import annotations

import click
from click.shell_completion import get_completion_class

from krender.cli.output import print_result

_PROGRAMS = ("krender", "render", "krender-job")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print a shell's completion for krender, render and krender-job.

    \b
    bash, zsh:  eval "$(krender completion bash)"
    fish:       krender completion fish | source
    """
    kind = get_completion_class(shell)
    assert kind is not None
    # The script only calls a program back, with the variable that click looks for.
    variables = {name: f"_{name}_complete".replace("-", "_").upper() for name in _PROGRAMS}
    scripts = (kind(completion, {}, name, each).source() for name, each in variables.items())
    print_result("\n".join(scripts))
