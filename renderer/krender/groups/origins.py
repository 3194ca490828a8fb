"""Where an Application's objects come from, and which tool Argo CD will give its folder to."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from krender.authoring.apps import Application, Group
from krender.core.diagnostics import Diagnostic, RenderError, did_you_mean
from krender.core.options import Settings
from krender.load.discovery import Source, find_sources
from krender.load.flags import FLAGS, read_options
from krender.load.imports import project_root
from krender.load.kustomization import kustomization_in

Tool = Literal["krender", "directory", "kustomize", "helm"]
_HOLDS = {
    "krender": "holds compositions",
    "directory": "holds no composition, kustomization or chart",
    "kustomize": "is a kustomization",
    "helm": "is a Helm chart",
}


class Origin(NamedTuple):
    tool: Tool
    path: str | None  # from the top of the repository
    given: dict[str, Any]  # the plugin's parameters, by name
    options: dict[str, Any]  # the same, as `load_settings` takes them
    folder: Path | None = None  # None where the work tree does not show what Argo CD will sync
    sources: Sequence[Source] = ()
    warnings: Sequence[Diagnostic] = ()


def origin_of(app: Application, group: Group, settings: Settings) -> Origin:
    given, options = _options(app)
    origin = Origin(_declared_tool(app) or "directory", app.path, given, options)
    if app.path is None:
        return _checked(app, origin._replace(tool="helm"))
    if "\\" in app.path or "\0" in app.path or posixpath.isabs(app.path):
        fix = "write it from the project's root, with `/` between folders"
        raise _refusal(app, "INVALID_APPLICATION", f"`{app.path}` cannot be a path", fix)
    if _repository(app.repo_url or group.repo_url) != _repository(group.repo_url):
        return _unseen(app, origin, "is in another repository")
    root = settings.root_in_repository if group.root is None else group.root
    origin = origin._replace(path=posixpath.normpath(posixpath.join(root.strip("/"), app.path)))
    folder = Path(os.path.realpath(settings.root / app.path))
    is_current = app.revision in (None, group.revision)
    if not folder.is_relative_to(settings.root):
        if app.read or f"{origin.path}/".startswith("../"):
            message = f"`{app.path}` leads outside the project, and a render reads nothing there"
            fix = "put a krender.toml in a folder that holds both, and write the path from there"
            raise _refusal(app, "OUTSIDE_ROOT", message, _from_root(app, settings.root) or fix)
        return _unseen(app, origin, "is outside the project")
    if not folder.is_dir():
        if is_current:
            raise _not_found(app, folder, settings.root)
        return _unseen(app, origin, "is at another revision")
    origin = _detected(origin, folder)
    if is_current:
        return _checked(app, origin._replace(folder=folder) if app.read else origin)
    return _checked(app, origin._replace(tool=_declared_tool(app) or origin.tool))


def _options(app: Application) -> tuple[dict[str, Any], dict[str, Any]]:
    known = {flag.name: flag for flag in FLAGS}
    named = [(name.replace("_", "-"), value) for name, value in app.options.items()]
    named += [("recursive", True)] if app.recursive else []
    options = read_options(named, known, "option", app.line_of("options"))
    if app.parameters:
        if "parameters" in options:
            message, fix = "`parameters` is given twice", "keep it out of `options`"
            raise _refusal(app, "INVALID_APPLICATION", message, fix, "options")
        named.append(("parameters", app.parameters))
        options |= read_options(named[-1:], known, "argument", app.line_of("parameters"))
    values = dict(named) | {"parameters": options.get("parameters")}
    return {flag.name: values[flag.name] for flag in FLAGS if flag.option in options}, options


def _declared_tool(app: Application) -> Tool | None:
    if app.plugin is None and (app.parameters or app.options):
        return "krender"
    if app.plugin:
        return "krender"
    return "helm" if app.helm else "kustomize" if app.kustomize else None


def _detected(origin: Origin, folder: Path) -> Origin:
    """As `krender discover` and then Argo CD decide."""
    recursive = bool(origin.options.get("recursive"))
    other: Tool | None = "kustomize" if kustomization_in(folder) else None
    other = "helm" if os.path.lexists(folder / "Chart.yaml") else other
    if other and not recursive:
        return origin._replace(tool=other)
    root = Path(project_root(str(folder)))
    try:
        sources, warnings = find_sources(folder, root, recursive=recursive)
    except RenderError as error:
        if set(error.codes) != {"JSONNET_NOT_RENDERED"} or _has_python(folder):
            raise
        return origin._replace(tool="directory", warnings=error.diagnostics)
    tool = "krender" if any(each.entries for each in sources) else other or "directory"
    return origin._replace(tool=tool, sources=sources, warnings=warnings)


def _has_python(folder: Path) -> bool:
    return any(name.endswith(".py") for name in os.listdir(folder))


def _unseen(app: Application, origin: Origin, why: str) -> Origin:
    """Without the plugin's name, Argo CD may take compositions for an empty folder, and prune."""
    if app.plugin is None and _declared_tool(app) is None:
        message = f"`{app.path}` {why}, so krender cannot see whether it holds compositions"
        raise _refusal(app, "INVALID_APPLICATION", message, "add `plugin=True` or `plugin=False`")
    return _checked(app, origin)


def _checked(app: Application, origin: Origin) -> Origin:
    tool, what = origin.tool, f"`{app.path or app.chart}` {_HOLDS[origin.tool]}"
    unfit = {
        "parameters": app.parameters and tool != "krender",
        "options": origin.given.keys() - {"recursive", "parameters"} and tool != "krender",
        "recursive": origin.options.get("recursive") and tool in ("helm", "kustomize"),
        "plugin": app.plugin not in (None, tool == "krender"),
        "helm": app.helm and tool != "helm",
        "kustomize": app.kustomize and tool != "kustomize",
    }
    for argument in (name for name, is_unfit in unfit.items() if is_unfit):
        message, fix = f"{what}, so `{argument}` does not apply", "remove it, or correct the path"
        raise _refusal(app, "INVALID_APPLICATION", message, fix, argument)
    return origin


def _repository(url: str) -> str:
    return url.lower().rstrip("/").removesuffix(".git")


def _from_root(app: Application, root: Path) -> str | None:
    """The fix for a path that is written from the folder of the Python file."""
    beside = Path(app.location.file).parent if app.location else root
    meant = Path(os.path.realpath(beside / (app.path or "")))
    if meant.is_relative_to(root) and meant.is_dir():
        return f"write it from the project's root: `{meant.relative_to(root)}`"
    return None


def _not_found(app: Application, folder: Path, root: Path) -> RenderError:
    fix = "write the path from the project's root: the folder of krender.toml, or else the group's"
    if folder.exists():
        fix = "name the folder that holds this file"
    elif meant := _from_root(app, root):
        fix = meant
    elif folder.parent.is_dir():
        near = did_you_mean(folder.name, (x.name for x in folder.parent.iterdir() if x.is_dir()))
        fix = near or fix
    message = f"the project has no folder `{app.path}` for the Application `{app.name}`"
    return _refusal(app, "PATH_NOT_FOUND", message, fix)


def _refusal(
    app: Application, code: str, message: str, fix: str, argument: str = "path"
) -> RenderError:
    field = f"Application.{argument}"
    return RenderError(Diagnostic(code, message, fix, app.line_of(argument), field))
