"""`render`, also `krender render`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from krender.cli.output import print_remarks, print_result
from krender.cli.rendering import render_options, render_paths
from krender.core.yamlio import dump_all
from krender.emit.tree import write_tree


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]...")
@render_options
@click.option(
    "--output-dir",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Write a file for each object there, and nothing to stdout.",
)
@click.version_option(package_name="krender", message="krender %(version)s")
def render(paths: tuple[Path, ...], output_dir: str | None, **options: Any) -> None:
    """Print the Kubernetes YAML of composition files.

    PATH is a file or a folder, by default the current one.
    """
    if output_dir == "":  # an unset shell variable
        raise click.BadParameter("it is empty", param_hint="--output-dir")
    rendered = render_paths(paths, **options)
    if output_dir is None:
        print_result(dump_all(rendered.objects))
    else:
        write_tree(rendered.objects, Path(output_dir).resolve(), overlay=options["migrate_v032"])
    print_remarks(rendered)
