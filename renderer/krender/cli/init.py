"""`krender init`: a small project that renders, passes its test and can be synced."""

from __future__ import annotations

import json
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from string import Template

import click

from krender.cli.output import print_result
from krender.core.diagnostics import Diagnostic, Location, RenderError
from krender.load.imports import SETTINGS_FILE, project_root

_STARTER = Path(__file__).with_name("starter")
# YAML in a subfolder is never passed through, so the Application does not deploy itself.
_APPLICATION = "argocd/application.yaml"
_NO_REPOSITORY = "https://git.example/infra.git"
_NAME = r"[a-z]([-a-z0-9]{0,38}[a-z0-9])?"


@click.command()
@click.argument("folder", default=".", type=click.Path(file_okay=False), metavar="[DIR]")
@click.option("--name", help="Of the app, its Namespace and its Application. By default DIR's.")
@click.option("--repo-url", metavar="URL", help="The git repository that Argo CD will read.")
def init(folder: str, name: str | None, repo_url: str | None) -> None:
    """Write a new project: a composition, its test, krender.toml and an Application.

    Nothing is written if any of those files exists.
    """
    if folder == "":  # an unset shell variable
        raise click.BadParameter("it is empty", param_hint="DIR")
    if name is not None and not re.fullmatch(_NAME, name):
        rule = "use up to 40 lower-case letters, digits and `-`, with a letter first"
        raise click.BadParameter(rule, param_hint="--name")
    place = Path(os.path.realpath(folder))
    name = name or _name_from(place.name)
    # A second krender.toml would cut the folder off from the project that it is in.
    outer = Path(project_root(str(place)), SETTINGS_FILE)
    joins = outer.parent != place
    words = name.removesuffix("-app").split("-")
    # pytest and mypy refuse two modules of one name, and `*_test.py` is never rendered.
    module = "_".join(["app", *words]).replace("_test", "test") if joins else "app"
    values = {
        "name": name,
        "module": module,
        "kind": "".join(map(str.capitalize, words)) + "App",
        "repository": json.dumps(repo_url or _NO_REPOSITORY),
        "path": json.dumps(_path_in_repository(place), ensure_ascii=False),
    }
    starters = {
        **({} if joins else {SETTINGS_FILE: SETTINGS_FILE}),
        f"{module}.py": "app.py",
        f"test_{module}.py": "test_app.py",
        _APPLICATION: "application.yaml",
    }
    files = {Path(folder, file): _filled(each, values) for file, each in starters.items()}
    _refuse_taken(files)
    _write(files)
    lines = [f"wrote {each}" for each in files]
    lines += [f"its settings are those of {Location(str(outer))}"] * joins
    lines += ["", "Next:", *[f"  cd {shlex.quote(folder)}"] * (place != Path.cwd())]
    lines += ["  render", "  pytest"]
    lines += [f"  # set repoURL in {_APPLICATION}"] * (not repo_url)
    lines += ["  # commit and push", f"  kubectl apply -f {_APPLICATION}"]
    print_result("\n".join(lines) + "\n")


def _filled(starter: str, values: dict[str, str]) -> str:
    return Template((_STARTER / f"{starter}.txt").read_text(encoding="utf-8")).substitute(values)


def _name_from(text: str) -> str:
    words = re.sub("[^a-z0-9]+", "-", text.lower()).lstrip("-0123456789")
    return words[:40].rstrip("-") or "hello"


def _path_in_repository(place: Path) -> str:
    top = next((each for each in (place, *place.parents) if (each / ".git").exists()), place)
    return place.relative_to(top).as_posix()


def _refuse_taken(files: dict[Path, str]) -> None:
    blocked = (each.parent for each in files if not each.parent.is_dir())
    taken = [each for each in (*files, *dict.fromkeys(blocked)) if os.path.lexists(each)]
    message, fix = "this exists, so nothing was written", "choose an empty folder, or move it"
    if taken:
        places = (Location(str(each)) for each in taken)
        raise RenderError(*(Diagnostic("OUTPUT_CONFLICT", message, fix, x) for x in places))


def _write(files: dict[Path, str]) -> None:
    made: list[Path] = []
    try:
        for file, text in files.items():
            for parent in [each for each in reversed(file.parents) if not each.exists()]:
                parent.mkdir(exist_ok=True)
                made.append(parent)
            with file.open("x", encoding="utf-8", errors="backslashreplace") as opened:
                made.append(file)
                opened.write(text)
    except OSError as error:
        for each in reversed(made):
            with suppress(OSError):
                each.rmdir() if each.is_dir() else each.unlink()
        message, fix = f"this cannot be written: {error.strerror}", "check space and permissions"
        problem = Diagnostic("OUTPUT_NOT_WRITTEN", message, fix, Location(str(file)))
        raise RenderError(problem) from None
