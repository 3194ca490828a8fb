"""`yaml_file`: existing YAML, in a composition's graph or beside the RGDs."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from krender.authoring import declarations
from krender.authoring.yaml_files.graph import declare_graph
from krender.authoring.yaml_files.ids import Named, YamlHandles, check_names_one, with_ids
from krender.authoring.yaml_files.overrides import (
    Override,
    by_constant_key,
    in_namespace,
    overridden,
    override_of,
)
from krender.core.diagnostics import Diagnostic, RenderError, refuse, user_location
from krender.load.kustomization import Document
from krender.load.manifests import read_manifests
from krender.rgd.kinds import catalog_of
from krender.trace.reading import type_name
from krender.trace.session import session
from krender.trace.values import holds_symbolic, mismatch, running, untranslatable

Changes = Override | Mapping[str, Any] | None


def yaml_file(
    path: str | os.PathLike[str],
    *,
    id: str | None = None,
    namespace: str | None = None,
    overrides: Mapping[str, Changes | Callable[[YamlHandles], Changes]] | None = None,
    exclude: Sequence[str] = (),
    wave: int | None = None,
) -> YamlHandles:
    """Existing YAML: a file, a glob, a folder or a kustomization, relative to the calling file.

    Inside a composition its objects join the graph, and their handles are returned by id: the kind
    and the name in camel case, as in `configMapSettings`. At module level they are plain objects.

    `namespace` goes to the objects that have none. `overrides` gives new values by id and path:
    `{"deploymentWeb": {"spec.replicas": 3}}`. `exclude` lists the ids to leave out. `id` is put
    before each id in the RGD, and `wave` is the sync wave of plain objects.
    """
    if holds_symbolic([path, exclude]):
        message = "YAML is read now, so `path` and `exclude` must be the same for every instance"
        raise untranslatable(message, "call `yaml_file` in each branch of an `if`")
    if not isinstance(path, str | os.PathLike):
        raise mismatch(f"`yaml_file` takes a path, not a {type_name(path)}", "give one path")
    named = with_ids(_read(os.fspath(path)))
    changes = by_constant_key(overrides, "`overrides`")
    left_out = [exclude] if isinstance(exclude, str) else list(exclude or ())
    for each in (*left_out, *changes):
        check_names_one(each, named)
    named = [(id_, document) for id_, document in named if id_ not in left_out]
    if running.trace is None:
        _declare_plain(named, changes, namespace, declarations.checked_wave(wave))
        return YamlHandles()
    if wave is not None:
        message = "kro orders a graph by its references, and has no sync waves"
        raise refuse("INVALID_WAVE", message, fix="use `Override(depends_on=...)`")
    return declare_graph(session("`yaml_file`"), named, changes, namespace, id)


def _read(path: str) -> list[Document]:
    (base, root), collector = declarations.reading_from(), declarations.collector()
    if collector is None:
        return read_manifests(path, base, root, set()).documents
    if (base, path) not in collector.yaml_found:  # a composition may run several times
        found = read_manifests(path, base, root, collector.yaml_read)
        collector.yaml_found[base, path] = found.documents
        collector.warnings += found.warnings
        for file in found.passed_over:
            collector.yaml_passed_over.setdefault(file.resolve(), user_location())
    return collector.yaml_found[base, path]


def _declare_plain(
    named: list[Named], changes: dict[str, Any], namespace: Any, wave: int | None
) -> None:
    if not isinstance(namespace, str | None):
        raise mismatch(f"a namespace is a str, not a {type_name(namespace)}", "give its name")
    collector = declarations.collector()
    crds = collector.settings.crds if collector else ()
    catalog = catalog_of([each.object for _, each in named], crds) if namespace or changes else None
    for id_, document in named:
        obj = document.object
        kind = catalog.find(obj["apiVersion"], obj["kind"]) if catalog else None
        document = in_namespace(document, namespace or None, kind)
        override = override_of(changes.get(id_), YamlHandles())
        for name in override.options:
            message = f"`{name}` is for a composition's resources, and this is a plain object"
            fix = "move `yaml_file` into a composition, or use `exclude=` and `wave=`"
            raise RenderError(Diagnostic("INVALID_OVERRIDE", message, fix, override.location))
        document = overridden(document, id_, override, kind)
        plain = declarations.Plain(document.object, document.location, wave, hand_written=True)
        declarations.declare("`yaml_file`", plain)
