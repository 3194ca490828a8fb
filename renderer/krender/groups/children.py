"""An Application's own render, made as Argo CD will make it."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Sequence
from pathlib import Path

from krender.assembly.gathering import Assembly
from krender.authoring.apps import Application
from krender.authoring.declarations import Declarations, Plain
from krender.core.diagnostics import Diagnostic, Problems, RenderError
from krender.core.options import Settings
from krender.groups.origins import Origin
from krender.load.discovery import Source, manifests_below
from krender.load.imports import project_root
from krender.load.kustomization import Kustomization, kustomization_in
from krender.load.settings import load_settings

Load = Callable[[Sequence[Source], Settings], tuple[Assembly, Declarations]]
# An Application's other kustomize options rename, move, add or patch objects.
_KEEP_IDENTITIES = {"images", "replicas", "commonAnnotations", "version"}
# Argo CD may well build what krender cannot: it has a network, and may have Helm or plugins.
_BEYOND_KRENDER = {
    *("JSONNET_NOT_RENDERED", "KUSTOMIZATION_HELM", "KUSTOMIZATION_PLUGIN"),
    *("KUSTOMIZE_NOT_FOUND", "OUTSIDE_ROOT", "YAML_IS_REMOTE"),
}


class Unreadable(Exception):
    """Argo CD can render this child, and krender cannot."""

    def __init__(self, cause: str | None = None) -> None:
        self.cause = cause  # None where that is to be expected


def load_child(
    app: Application, origin: Origin, parent: Settings, load: Load
) -> tuple[Assembly, Declarations]:
    if origin.folder is None or origin.tool == "helm" or app.kustomize.keys() - _KEEP_IDENTITIES:
        raise Unreadable
    if origin.tool == "krender":
        return _compositions(app, origin, origin.folder, parent, load)
    settings = load_settings(parent.root, destination_namespace=app.namespace)
    try:
        if origin.tool == "kustomize":
            return _kustomization(origin.folder, settings)
        recursive = bool(origin.options.get("recursive"))
        return load(manifests_below(origin.folder, settings.root, recursive=recursive), settings)
    except RenderError as error:
        if _BEYOND_KRENDER.issuperset(error.codes):
            first = error.diagnostics[0]
            raise Unreadable(f"at {first.location}, {first.message}") from None
        raise


def unread(app: Application, cause: str) -> Diagnostic:
    message = f"what `{app.name}` needs and provides is not worked out: {cause}"
    fix = "write its `needs` and `provides` by hand, and add `read=False`"
    return Diagnostic("APPLICATION_NOT_READ", message, fix, app.location, severity="warning")


def rendered_twice(app: Application) -> Diagnostic:
    message = f"the folder of `{app.name}` is also a part of the render that holds its group"
    fix = "render the group without `recursive`, or move it to a folder of its own"
    return Diagnostic("DUPLICATE_PROVIDER", message, fix, app.location)


def _compositions(
    app: Application, origin: Origin, folder: Path, parent: Settings, load: Load
) -> tuple[Assembly, Declarations]:
    options = {k: v for k, v in origin.options.items() if k not in ("recursive", "timeout")}
    below = os.path.relpath(project_root(str(folder)), parent.root)
    root = posixpath.normpath(posixpath.join(parent.root_in_repository, below))
    given = {"app": app.name, "destination_namespace": app.namespace, "root_in_repository": root}
    settings = load_settings(folder, **given | options)
    before = os.getcwd()
    os.chdir(folder)  # a composition may open a file by a relative name
    try:
        assembly, declarations = load(origin.sources, settings)
    finally:
        os.chdir(before)
    assembly.problems.add(*origin.warnings)
    return assembly, declarations


def _kustomization(folder: Path, settings: Settings) -> tuple[Assembly, Declarations]:
    file = kustomization_in(folder)
    assert file is not None
    built = Kustomization(file, settings.root).build()
    assembly = Assembly(settings, Problems())
    assembly.add([Plain(each.object, each.location, hand_written=True) for each in built])
    return assembly, Declarations(settings)
