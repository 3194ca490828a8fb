"""Diagnostics for a person, a program or a pull request."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from krender.cli.output import print_result
from krender.core.diagnostics import Diagnostic

_GITHUB_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY = _GITHUB_DATA | str.maketrans({":": "%3A", ",": "%2C"})

format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="text goes to stderr; json and GitHub's annotations go to stdout.",
)


def report(found: Sequence[Diagnostic], form: str) -> None:
    """Exits 1 if there is an error."""
    if form == "json":
        print_result(json.dumps({"diagnostics": [*map(_record, found)]}, indent=2) + "\n")
    elif form == "github":
        print_result("".join(map(annotation, found)))
    elif found:
        click.echo("\n\n".join(map(str, found)), err=True)
    if any(each.severity == "error" for each in found):
        sys.exit(1)


def annotation(diagnostic: Diagnostic) -> str:
    properties = {}
    if where := diagnostic.location:
        properties["file"] = _in_repository(where.file)
        properties |= {"line": str(where.line)} if where.line else {}
    properties["title"] = diagnostic.code
    listed = ",".join(
        f"{key}={text.translate(_GITHUB_PROPERTY)}" for key, text in properties.items()
    )
    field = f"\nfield: {diagnostic.path}" if diagnostic.path else ""
    text = f"{diagnostic.message}{field}\nfix: {diagnostic.fix}"
    return f"::{diagnostic.severity} {listed}::{text.translate(_GITHUB_DATA)}\n"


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


def _in_repository(file: str) -> str:
    """GitHub reads a path from the repository's top, which may be checked out below the workspace.

    A submodule's `.git` is a file, and its paths are those of the repository around it.
    """
    folder, name = os.path.split(os.path.abspath(file))
    path = Path(os.path.realpath(folder), name)
    tops = [each for each in (path, *path.parents) if os.path.lexists(each / ".git")]
    tops.sort(key=lambda each: not (each / ".git").is_dir())
    otherwise = os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or ".")
    return os.path.relpath(path, tops[0] if tops else otherwise)
