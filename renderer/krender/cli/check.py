"""`krender check`: a render's diagnostics, for a person, a program or a pull request."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from krender.cli.output import print_result
from krender.cli.rendering import render_options, render_paths, settings_file
from krender.cli.yaml_only import runs_for
from krender.core.diagnostics import Diagnostic, Problems
from krender.core.yamlio import dump_all

_GITHUB_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY = _GITHUB_DATA | str.maketrans({":": "%3A", ",": "%2C"})


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]...")
@render_options
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="text goes to stderr; json and GitHub's annotations go to stdout.",
)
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
    if form == "json":
        print_result(json.dumps({"diagnostics": [*map(_record, problems.found)]}, indent=2) + "\n")
    elif form == "github":
        print_result("".join(map(_annotation, problems.found)))
    elif problems.found:
        click.echo("\n\n".join(map(str, problems.found)), err=True)
    if any(each.severity == "error" for each in problems.found):
        sys.exit(1)


def _by_project(paths: Sequence[Path]) -> list[list[Path]]:
    projects: dict[Path | None, list[Path]] = {}
    for path in paths:
        projects.setdefault(settings_file(path), []).append(path)
    return list(projects.values())


def _record(diagnostic: Diagnostic) -> dict[str, Any]:
    where = diagnostic.location
    return {
        "code": diagnostic.code,
        "severity": diagnostic.severity,
        "file": where.shown_file if where else None,
        "line": where.line if where and where.line else None,
        "path": diagnostic.path,
        "message": diagnostic.message,
        "fix": diagnostic.fix,
    }


def _annotation(diagnostic: Diagnostic) -> str:
    properties = {}
    if where := diagnostic.location:
        # GitHub reads the path from the top of the repository, wherever the step runs.
        properties["file"] = os.path.relpath(where.file, os.environ.get("GITHUB_WORKSPACE") or ".")
        properties |= {"line": str(where.line)} if where.line else {}
    properties["title"] = diagnostic.code
    listed = ",".join(
        f"{key}={text.translate(_GITHUB_PROPERTY)}" for key, text in properties.items()
    )
    field = f"\nfield: {diagnostic.path}" if diagnostic.path else ""
    text = f"{diagnostic.message}{field}\nfix: {diagnostic.fix}"
    return f"::{diagnostic.severity} {listed}::{text.translate(_GITHUB_DATA)}\n"
