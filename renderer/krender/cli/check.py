"""`krender check`: a render's diagnostics, for a person, a program or a pull request."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from krender.cli.rendering import render_options, render_paths, settings_file
from krender.cli.reports import format_option, report
from krender.cli.yaml_only import runs_for
from krender.core.diagnostics import Problems
from krender.core.yamlio import dump_all


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]...")
@render_options
@format_option
def check(paths: tuple[Path, ...], form: str, **options: Any) -> None:
    """Report what a render would refuse or warn of, and print no YAML.

    Also takes plain YAML and hand-written ResourceGraphDefinitions, with no Python.
    """
    problems = Problems()
    for project in _by_project(paths or [Path()]):
        with problems.collecting():
            for run in runs_for(project, recursive=bool(options.get("recursive"))):
                with problems.collecting():
                    rendered = render_paths(run.paths, **options | run.overrides)
                    problems.add(*rendered.warnings)
                    dump_all(rendered.objects)  # which refuses values too
    report(problems.found, form)


def _by_project(paths: Sequence[Path]) -> list[list[Path]]:
    projects: dict[Path | None, list[Path]] = {}
    for path in paths:
        projects.setdefault(settings_file(path), []).append(path)
    return list(projects.values())
