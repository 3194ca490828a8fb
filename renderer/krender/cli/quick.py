"""`render` and `generate` without click, whose import takes as long as a small render's own work.

Only a plainly correct command line is read here. click gets every other, and words the mistake.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from krender.cli.output import ending_on_errors, print_rendered
from krender.cli.rendering import render_paths
from krender.load.flags import FLAGS, Flag
from krender.load.isolation import start_early
from krender.load.settings import BadValue


def render_quickly(words: list[str]) -> None:
    """Starts the render's process. Returns only if the command is left to click."""
    start_early()
    with ending_on_errors():
        if words == ["generate"]:
            from krender.cli.application import application_options

            rendered = render_paths([Path()], **application_options(os.environ))
        elif words[0] == "render" and (given := read_arguments(words[1:])) is not None:
            rendered = render_paths(given[0], **given[1])
        else:
            return
        print_rendered(rendered)
    os._exit(0)  # all is flushed, and freeing each object would only take time


def read_arguments(arguments: list[str]) -> tuple[list[Path], dict[str, Any]] | None:
    """The paths and the options of `render_paths`."""
    flags = {spelling: flag for flag in FLAGS for spelling in flag.command_line}
    paths: list[Path] = []
    values: dict[Flag, list[str]] = {}
    rest = iter(arguments)
    for word in rest:
        name, equals, value = word.partition("=") if word.startswith("--") else (word, "", "")
        if not word.startswith("-"):
            paths.append(Path(word))
        elif (flag := flags.get(name)) is None or (flag.shape == "switch" and equals):
            return None
        elif flag.shape == "switch":
            values[flag] = ["true"]
        elif (given := value if equals else next(rest, None)) is None:
            return None
        else:
            values.setdefault(flag, []).append(given)
    try:
        return paths, {
            flag.option: flag.read(texts if flag.repeats else texts[-1])
            for flag, texts in values.items()
        }
    except BadValue:
        return None
