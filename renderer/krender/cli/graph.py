"""`krender graph`: a picture of what reads what."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from krender.cli.expand import rendered_input
from krender.cli.output import print_remarks, print_result
from krender.cli.rendering import render_options
from krender.core.diagnostics import Location, Problems
from krender.load.settings import load_settings


@click.command()
@click.argument("path", default=".", type=click.Path(path_type=Path, allow_dash=True))
@render_options
@click.option(
    "--format",
    "form",
    type=click.Choice(["tree", "mermaid", "dot"]),
    default="tree",
    help="A tree for the terminal, or the source of a drawing.",
)
def graph(path: Path, form: str, **options: Any) -> None:
    """Draw resources, their references and hoisted Namespaces.

    PATH is a folder, a composition file, YAML with RGDs, or - for stdin.
    """
    from krender.cli.graph_formats import drawn
    from krender.cli.graph_picture import picture_of

    if options.get("mode") == "direct":
        raise click.UsageError("--mode direct has no graph; its objects are all known")
    rendered = rendered_input(path, options)
    settings = load_settings(path, kro_version=options.get("kro_version"))
    problems, picture = Problems(), {}
    with problems.collecting(Location(str(path)) if path.is_file() else None):
        picture = picture_of(rendered.objects, settings)
    problems.raise_errors()
    print_remarks(rendered)
    if not picture:
        click.echo("There is no object to draw.", err=True)
    print_result(drawn(picture, form))
