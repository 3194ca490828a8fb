"""The two commands of the Argo CD plugin."""

from __future__ import annotations

import os
from pathlib import Path

import click

from krender.cli.application import application_options
from krender.cli.discover import print_claim
from krender.cli.output import print_rendered
from krender.cli.rendering import render_paths


@click.command()
@click.argument("folder", default=".", type=click.Path(exists=True, file_okay=False))
def discover(folder: str) -> None:
    """For Argo CD: print a line if FOLDER is krender's. Runs none of its code."""
    print_claim(folder)


@click.command()
def generate() -> None:
    """For Argo CD: render the current folder with the Application's parameters."""
    print_rendered(render_paths([Path()], **application_options(os.environ)))
