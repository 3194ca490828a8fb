"""From paths and options to objects, for every command that renders."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from krender.core.diagnostics import Diagnostic, Location, Problems, RenderError
from krender.core.options import Rendered, Settings
from krender.load.discovery import Source, find_sources
from krender.load.flags import FLAGS, Flag
from krender.load.imports import SETTINGS_FILE, project_root
from krender.load.isolation import render_isolated
from krender.load.limits import DEFAULT_MEMORY, DEFAULT_TIMEOUT, Limits
from krender.load.settings import BadValue, folder_of, load_settings

Command = TypeVar("Command", bound=Callable[..., Any])


def render_options(command: Command) -> Command:
    """Give a click command the flags of `render`, as the keywords that `render_paths` takes."""
    import click  # a plain render does without

    def read(flag: Flag, _context: click.Context, _option: click.Parameter, value: Any) -> Any:
        try:
            return None if value is None else flag.read(value)
        except BadValue as bad:
            raise click.BadParameter(f"it {bad}") from None

    for flag in reversed(FLAGS):
        command = click.option(
            *flag.command_line,
            flag.option,
            is_flag=flag.shape == "switch" or None,
            multiple=flag.repeats,
            metavar=flag.metavar,
            help=flag.help + (" Repeatable." if flag.repeats else ""),
            callback=partial(read, flag),
            shell_complete=click.Choice(flag.choices).shell_complete,
        )(command)
    return command


def render_paths(
    paths: Sequence[Path | str],
    *,
    recursive: bool = False,
    timeout: float | None = None,
    max_memory: int | None = None,
    **overrides: Any,
) -> Rendered:
    """Render in a child process and print nothing. Raises RenderError.

    No path means the working directory. The overrides are those of `load_settings`.
    """
    given = sorted({Path(path) for path in paths}, key=_absolute) or [Path()]
    folder = Path(os.path.commonpath([folder_of(path) for path in given]))
    _refuse_mixed_projects(given)
    settings = load_settings(folder, **overrides)
    sources, warnings = _find(given, settings, recursive)
    allowed = Limits(timeout or DEFAULT_TIMEOUT, max_memory or DEFAULT_MEMORY)
    try:
        rendered = render_isolated(sources, settings, folder=folder, allowed=allowed)
    except RenderError as error:
        raise RenderError(*warnings, *error.diagnostics) from None
    if settings.strict and warnings:
        raise RenderError(*warnings)
    return replace(rendered, warnings=(*warnings, *rendered.warnings))


def settings_file(path: Path) -> Path | None:
    """The krender.toml that governs a path."""
    file = Path(project_root(str(folder_of(path))), SETTINGS_FILE)
    return file if os.path.lexists(file) else None


def _absolute(path: Path) -> Path:
    return folder_of(path) if path.is_dir() else folder_of(path) / path.name


def _refuse_mixed_projects(paths: Sequence[Path]) -> None:
    files = [settings_file(path) for path in paths]
    for path, file in zip(paths, files, strict=True):
        if file != files[0]:
            message = f"this and {Location(str(paths[0]))} do not share one {SETTINGS_FILE}"
            fix = "render each project by itself"
            raise RenderError(Diagnostic("MIXED_PROJECTS", message, fix, Location(str(path))))


def _find(
    paths: Sequence[Path], settings: Settings, recursive: bool
) -> tuple[list[Source], list[Diagnostic]]:
    problems = Problems()
    sources: list[Source] = []
    for path in paths:
        with problems.collecting():
            found, warnings = find_sources(path, settings.root, recursive=recursive, beside=paths)
            sources += found
            problems.add(*warnings)
    problems.raise_errors()
    kept = [each for each in problems.found if each.code not in settings.silenced]
    if settings.strict:
        kept = [replace(each, severity="error") for each in kept]
    return _merged(sources), kept


def _merged(sources: Iterable[Source]) -> list[Source]:
    """One source for each folder, so that no file runs twice when paths overlap."""
    by_folder: dict[Path, list[Source]] = {}
    for source in sources:
        by_folder.setdefault(source.folder, []).append(source)
    return [
        Source(
            folder,
            tuple(sorted({file for source in same for file in source.entries})),
            tuple(sorted({file for source in same for file in source.yaml_files})),
        )
        for folder, same in sorted(by_folder.items())
    ]
