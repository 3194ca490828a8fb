"""`krender sandbox`: which of the kernel's layers confine a render on this machine."""

from __future__ import annotations

import subprocess
import sys

import click

from krender.cli.output import print_result
from krender.load.sandbox.kernel import LAYERS

_TRIAL = "from krender.load.sandbox.kernel import confine; print(*confine([]))"
_ENFORCES = ("no network, no programs", "no writes, and no reads outside the project")


@click.command()
def sandbox() -> None:
    """Say what the kernel enforces on a render here. Exits 1 if a layer is missing."""
    trial = subprocess.run([sys.executable, "-P", "-c", _TRIAL], capture_output=True, text=True)
    used = trial.stdout.split()
    for layer, rule in zip(LAYERS, _ENFORCES, strict=True):
        state = "enforces" if layer in used else "is missing, so only Python's audit hook enforces"
        print_result(f"{layer} {state}: {rule}\n")
    sys.exit(0 if set(used) >= set(LAYERS) else 1)
