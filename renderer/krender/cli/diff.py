"""`krender diff`: what a change does to a cluster."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from krender.cli.output import print_remarks, print_result
from krender.cli.rendering import render_options, render_paths
from krender.core.diagnostics import RenderError
from krender.core.objects import Object, is_crd
from krender.core.options import Rendered
from krender.load.discovery import find_sources
from krender.load.generated import STAMP
from krender.load.settings import load_settings

# These say how the change is made or judged, and the old side may well be refused under them.
_ONLY_FOR_NEW = ("migrate_v032", "allow_breaking", "strict")


@click.command()
@click.argument(
    "paths", nargs=-1, metavar="OLD NEW | --base REF [PATH]", type=click.Path(path_type=Path)
)
@click.option("--base", metavar="REF", help="Take OLD from this git revision of PATH.")
@click.option(
    "--format",
    "format_",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    show_default=True,
)
@render_options
def diff(paths: tuple[Path, ...], base: str | None, format_: str, **options: Any) -> None:
    """Tell what a change does to a cluster. Each side is a path to render, or rendered YAML.

    Exits 1 when the change is breaking or deletes state.
    """
    from krender.diff.compare import compare
    from krender.diff.context import Target
    from krender.diff.formats import FORMATS
    from krender.rgd.kinds import stored_objects

    if len(paths) not in ((2,) if base is None else (0, 1)):
        raise click.UsageError("give OLD and NEW, or --base REF and at most one PATH")
    path = paths[-1] if paths else Path()
    for_old = {name: value for name, value in options.items() if name not in _ONLY_FOR_NEW}
    old = _side(paths[0], for_old).objects if base is None else _at_revision(base, path, for_old)
    is_deleted = base is not None and bool(old) and not os.path.lexists(path)
    new = Rendered(()) if is_deleted else _side(path, options)
    settings = load_settings(
        path, kro_version=options["kro_version"], feature_gates=options["feature_gates"]
    )
    crds = [*filter(is_crd, stored_objects(settings.crds))]
    target = Target(settings.kro_version, settings.feature_gates, crds)
    findings = compare(old, new.objects, target)
    print_remarks(Rendered((), new.warnings))
    print_result(FORMATS[format_](findings))
    if any(finding.fails for finding in findings):
        sys.exit(1)


def _side(path: Path, options: dict[str, Any]) -> Rendered:
    from krender.diff.inputs import read_output, read_rendered

    if (path / STAMP).is_file():
        sources, _ = find_sources(path, load_settings(path).root, recursive=False)
        if not any(source.entries for source in sources):
            others = [file for source in sources for file in source.yaml_files]
            return Rendered(tuple(read_output(path, others)))
    if path.is_dir() or path.suffix == ".py" or not os.path.lexists(path):
        return render_paths([path], **options)
    return Rendered(tuple(read_rendered(path)))


def _at_revision(revision: str, path: Path, options: dict[str, Any]) -> Sequence[Object]:
    from krender.diff.base import exported

    with exported(revision, path) as export:
        try:
            if export.path is None or _holds_nothing(export.path, options["recursive"]):
                return ()
            return _side(export.path, options).objects
        except RenderError as error:
            # Written out now, while the lines that it quotes exist.
            text = str(error).replace(f"{os.path.relpath(export.top)}{os.sep}", f"{revision}:")
            click.echo(f"The old side, at {revision}, is refused.\n\n{text}", err=True)
            sys.exit(1)


def _holds_nothing(path: Path, recursive: bool | None) -> bool:
    if not path.is_dir() or (path / STAMP).is_file():
        return False
    sources, _ = find_sources(path, load_settings(path).root, recursive=bool(recursive))
    return not any(source.entries or source.yaml_files for source in sources)
