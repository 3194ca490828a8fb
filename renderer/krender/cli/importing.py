"""`krender import`: YAML as Python."""

from __future__ import annotations

from pathlib import Path

import click

from krender.cli.output import print_remarks, print_result, read_input
from krender.core.diagnostics import Diagnostic, Location, RenderError
from krender.core.objects import Object
from krender.core.options import Rendered
from krender.core.yamlio import load_objects
from krender.load.settings import FEATURE_GATES, BadValue, load_settings


@click.command("import")
@click.argument(
    "files",
    nargs=-1,
    required=True,
    type=click.Path(path_type=Path, allow_dash=True, dir_okay=False),
    metavar="FILE...",
)
@click.option(
    "--factories/--manifests",
    default=None,
    help="Print typed factories for the CRDs and nothing else, or keep CRDs as objects. "
    "By default, an input of only CRDs gives factories.",
)
@click.option(
    "--kro-version", metavar="V", help="The kro that runs it, in place of krender.toml's."
)
@click.option(
    "--feature-gate",
    "gates",
    multiple=True,
    type=click.Choice(sorted(FEATURE_GATES)),
    help="A gate that kro has on. Repeatable.",
)
@click.option("--migrate-v032", is_flag=True, help="Take an RGD with TypeKro 0.32's artifacts.")
def import_(
    files: tuple[Path, ...],
    factories: bool | None,
    kro_version: str | None,
    gates: tuple[str, ...],
    migrate_v032: bool,
) -> None:
    """Print RGDs, their instances, plain manifests or CRDs as Python. FILE may be - for stdin."""
    from krender.importing.importer import import_objects
    from krender.importing.style import style_at, styled

    try:
        settings = load_settings(Path(), kro_version=kro_version, feature_gates=gates or None)
    except BadValue as bad:
        raise click.BadParameter(f"it {bad}", param_hint="--kro-version") from None
    found = [pair for file in dict.fromkeys(files) for pair in _read(file)]
    try:
        with styled(style_at(Path())):
            imported = import_objects(
                found, settings, factories=factories, migrate_v032=migrate_v032
            )
    except RecursionError:
        message, fix = "the input is nested too deeply for Python", "keep it as YAML"
        raise RenderError(Diagnostic("IMPORT_NOT_EXACT", message, fix, found[0][1])) from None
    print_result(imported.python)
    print_remarks(Rendered((), imported.warnings))


def _read(file: Path) -> list[tuple[Object, Location]]:
    return load_objects(read_input(file), "stdin" if file == Path("-") else str(file), echoes=True)
