"""`krender check-changed`: check what some changed files may have broken. It serves pre-commit."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from krender.cli.rendering import render_options, render_paths, settings_file
from krender.cli.reports import format_option, report
from krender.core.diagnostics import Diagnostic, Problems, RenderError
from krender.core.yamlio import dump_all
from krender.load.discovery import Scout
from krender.load.imports import MANIFEST_SUFFIXES, SETTINGS_FILE
from krender.load.settings import folder_of, load_settings


@click.command("check-changed")
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[FILE]...")
@render_options
@format_option
def check_changed(files: tuple[Path, ...], form: str, **options: Any) -> None:
    """Check each folder that these files are a part of, and skip what is not krender's."""
    groups, others = affected([folder_of(each) / each.name for each in files if not each.is_dir()])
    found: dict[Path, Sequence[Diagnostic]] = {}
    children: set[Path] = set()
    for path in groups:
        found[path], below = _checked(path, options)
        children.update(below)
    # A child needs its Application's parameters, and a refused group does not say which they are.
    refused = {settings_file(x) for x in groups if any(d.severity == "error" for d in found[x])}
    for path in others:
        if children.isdisjoint((path, path.parent) if path.is_file() else (path,)):
            is_doubtful = settings_file(path) in refused - {None}
            found[path] = () if is_doubtful else _checked(path, options)[0]
    problems = Problems()
    problems.add(*(each for path in sorted(found.keys() - children) for each in found[path]))
    report(problems.found, form)


def affected(files: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The folders that declare Applications, and the other folders and lone RGD files."""
    by_project: dict[Path | None, list[Path]] = {}
    for file in files:
        by_project.setdefault(settings_file(file), []).append(file)
    groups: set[Path] = set()
    others: set[Path] = set()
    for settings, changed in by_project.items():
        for path, is_group in _in_project(settings, changed) if settings else _alone(changed):
            (groups if is_group else others).add(path)
    return sorted(groups), sorted(others - groups)


def _in_project(settings: Path, changed: Sequence[Path]) -> Iterator[tuple[Path, bool]]:
    scout, root = Scout(settings.parent), settings.parent
    folders = {x: entries for x in scout.folders() if (entries := scout.entries(x))}
    own = {file: next((x for x in file.parents if x in folders), None) for file in changed}
    crds: Sequence[Path] = ()
    with suppress(RenderError):  # each render reports it
        crds = load_settings(root).crds
    for_all = any(x.name == SETTINGS_FILE or any(map(x.is_relative_to, crds)) for x in changed)
    has_manifest = any(file.suffix in MANIFEST_SUFFIXES for file in changed)
    python = {str(file) for file in changed if file.suffix == ".py"}
    touched = {
        folder
        for folder, entries in folders.items()
        if for_all
        or folder in own.values()
        or not python.isdisjoint(scout.imported(entries))
        or (has_manifest and any(map(_reads_above, scout.imported(entries))))
    }
    for folder, entries in folders.items():
        is_group = scout.declares_applications(entries)
        if folder in touched or (is_group and (touched or has_manifest)):
            yield folder, is_group
    yield from ((x, False) for x in changed if own[x] != x.parent and _is_whole_rgd(x))


def _alone(changed: Sequence[Path]) -> Iterator[tuple[Path, bool]]:
    """With no krender.toml, a render reads only its own folder and those below it."""
    top, entries = Path.cwd().resolve(), {}
    for file in changed:
        for folder in (x for x in file.parents if x == file.parent or x.is_relative_to(top)):
            if folder not in entries:
                entries[folder] = (scout := Scout(folder)).entries(folder)
                if entries[folder]:
                    yield folder, scout.declares_applications(entries[folder])
        if not entries[file.parent] and _is_whole_rgd(file):
            yield file, False


def _reads_above(file: str) -> bool:
    """Which files `yaml_file` takes is known only to a render."""
    return (
        re.search(rb"""["']\.\.["'/]|\.parent\.parent|\.parents\[""", _content(Path(file)))
        is not None
    )


def _is_whole_rgd(file: Path) -> bool:
    """And so neither a Helm template nor a kustomize patch."""
    text = _content(file) if file.suffix in MANIFEST_SUFFIXES[:2] else b""
    if re.search(rb"(?<!\$)\{\{-? *[.$a-z]", text) and any(
        (each / "Chart.yaml").exists() for each in file.parents
    ):
        return False
    parts = (rb"^kind: *[\"']?ResourceGraphDefinition", rb"^ +schema:", rb"^ +resources:")
    return all(re.search(each, text, re.MULTILINE) for each in parts)


def _content(file: Path) -> bytes:
    with suppress(OSError):
        if file.is_file():
            return file.read_bytes()
    return b""


def _checked(path: Path, options: dict[str, Any]) -> tuple[list[Diagnostic], list[Path]]:
    problems, children = Problems(), []
    with problems.collecting():
        rendered = render_paths([path], **options)
        problems.add(*rendered.warnings)
        children = [*map(Path, rendered.children)]
        dump_all(rendered.objects)  # which refuses values too
    # Each folder is checked by itself.
    return [each for each in problems.found if each.code != "COMPOSITIONS_LEFT_OUT"], children
