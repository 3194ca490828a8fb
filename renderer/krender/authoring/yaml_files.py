"""`yaml_file`: existing YAML, in a composition's graph or beside the RGDs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from krender.authoring import declarations
from krender.authoring.resources import resource
from krender.authoring.yaml_ids import ID_ANNOTATION, ids_of, shortened
from krender.authoring.yaml_overrides import (
    Override,
    by_constant_key,
    called,
    is_function,
    overridden,
)
from krender.core.diagnostics import (
    Diagnostic,
    Problems,
    RenderError,
    refuse,
    suggest,
    user_location,
)
from krender.core.objects import Object, is_crd
from krender.core.yaml_lines import Steps, at_field, field_line
from krender.load.kustomization import Document
from krender.load.manifests import read_manifests
from krender.rgd.kinds import catalog_of
from krender.schemas.catalog import Catalog
from krender.trace.reading import type_name
from krender.trace.session import LONGEST_LABEL, Session, session
from krender.trace.values import holds_symbolic, mismatch, running, untranslatable

Changes = Override | Mapping[str, Any]
# In YAML that was saved from a cluster. kro's apply would fail on them, for every instance.
_SET_BY_THE_SERVER = (
    *("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"),
)


class YamlHandles(dict[str, Any]):
    """The handles of what `yaml_file` declared, by id."""

    waiting: Sequence[str] = ()

    def __missing__(self, id_: str) -> NoReturn:
        if id_ in self.waiting:
            message = f"`{id_}` is not declared yet, since its own override is a function"
            raise refuse("UNKNOWN_YAML_ID", message, fix="put its override before this one")
        raise _unknown(id_, list(self))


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
    documents = _read(os.fspath(path))
    named = list(zip(ids_of(documents), documents, strict=True))
    changes = {} if overrides is None else by_constant_key(overrides, "`overrides`")
    left_out = [exclude] if isinstance(exclude, str) else list(exclude)
    for each in (*left_out, *changes):
        _check_names_one(each, named)
    named = [(id_, document) for id_, document in named if id_ not in left_out]
    if running.trace is None:
        _declare_plain(named, changes, namespace, declarations.checked_wave(wave))
        return YamlHandles()
    if wave is not None:
        message = "kro orders a graph by its references, and has no sync waves"
        raise refuse("INVALID_WAVE", message, fix="use `Override(depends_on=...)`")
    return _declare_graph(session("`yaml_file`"), named, changes, namespace, id)


def _read(path: str) -> list[Document]:
    caller, collector = user_location(), declarations.collector()
    base = Path(caller.file).parent if caller else Path()
    if collector is None:
        return read_manifests(path, base, Path(base.resolve().anchor), set()).documents
    if (base, path) not in collector.yaml_found:  # a composition may run several times
        found = read_manifests(path, base, collector.settings.root, collector.yaml_read)
        collector.yaml_found[base, path] = found.documents
        collector.warnings += found.warnings
        for file in found.passed_over:
            collector.yaml_passed_over.setdefault(file.resolve(), caller)
    return collector.yaml_found[base, path]


def _unknown(id_: object, known: Sequence[str]) -> RenderError:
    fix = suggest(str(id_), known) if known else "only a composition's `yaml_file` has handles"
    return refuse("UNKNOWN_YAML_ID", f"this YAML has no object with the id `{id_}`", fix=fix)


def _check_names_one(id_: str, named: Sequence[tuple[str, Document]]) -> None:
    found = [document for each, document in named if each == id_]
    if not found:
        raise _unknown(id_, [each for each, _ in named])
    if len(found) > 1:
        raise _duplicate(id_, found[0].location, found[1])


def _duplicate(id_: str, first: object, document: Document) -> RenderError:
    message = f"the id `{id_}` is already used at {first}"
    fix = f"annotate this object with `{ID_ANNOTATION}: anotherId`, or read it in a `yaml_file` "
    fix += "of its own, with `id=`"
    return RenderError(Diagnostic("DUPLICATE_ID", message, fix, document.location))


def _changed(id_: str, document: Document, given: Any, handles: Any) -> tuple[Document, Override]:
    given = called(given, handles) if is_function(given) else given
    override = given if isinstance(given, Override) else Override(given)
    return overridden(document, id_, override), override


def _with_metadata(document: Document, metadata: Object) -> Document:
    notes = metadata.get("annotations")
    if isinstance(notes, dict) and ID_ANNOTATION in notes:
        metadata["annotations"] = {k: v for k, v in notes.items() if k != ID_ANNOTATION}
        if not metadata["annotations"]:
            del metadata["annotations"]
    return document._replace(object={**document.object, "metadata": metadata})


def _is_namespaced(obj: Object, *catalogs: Catalog) -> bool:
    kinds = (each.find(obj["apiVersion"], obj["kind"]) for each in catalogs)
    return next((each.namespaced for each in kinds if each), True)


def _declare_plain(
    named: list[tuple[str, Document]], changes: dict[str, Any], namespace: Any, wave: int | None
) -> None:
    if not isinstance(namespace, str | None):
        raise mismatch(f"a namespace is a str, not a {type_name(namespace)}", "give its name")
    collector = declarations.collector()
    crds = collector.settings.crds if collector and namespace else ()
    catalog = catalog_of([each.object for _, each in named] if namespace else [], crds)
    for id_, document in named:
        metadata = dict(document.object.get("metadata") or {})
        if namespace and not metadata.get("namespace") and _is_namespaced(document.object, catalog):
            metadata["namespace"] = namespace
        document = _with_metadata(document, metadata)
        if id_ in changes:
            document, override = _changed(id_, document, changes[id_], YamlHandles())
            for name in override.options:
                message = f"`{name}` is for a composition's resources, and this is a plain object"
                fix = "move `yaml_file` into a composition, or use `exclude=` and `wave=`"
                raise RenderError(Diagnostic("INVALID_OVERRIDE", message, fix, override.location))
        plain = declarations.Plain(document.object, document.location, wave, hand_written=True)
        declarations.declare("`yaml_file`", plain)


def _declare_graph(
    run: Session,
    named: list[tuple[str, Document]],
    changes: dict[str, Any],
    namespace: Any,
    prefix: str | None,
) -> YamlHandles:
    """An override that is a function reads the others' handles, so its object comes after them."""
    if prefix is not None:
        run.full_id(prefix)
    handles = YamlHandles()
    handles.waiting = late = [id_ for id_, each in changes.items() if is_function(each)]
    own_kinds = Catalog(each.object for _, each in named if is_crd(each.object))
    for id_, document in sorted(named, key=lambda x: late.index(x[0]) if x[0] in late else -1):
        written = document.object.get("metadata") or {}
        metadata = {key: each for key, each in written.items() if key not in _SET_BY_THE_SERVER}
        # kubectl ignores the namespace of a kind that has none.
        own = metadata.pop("namespace", None)
        if _is_namespaced(document.object, run.catalog, own_kinds):
            metadata["namespace"] = namespace if own in (None, "") else own
        run.problems.add(*_empty_items(document))
        document, options = _with_metadata(document, metadata), {}
        if id_ in changes:
            document, override = _changed(id_, document, changes[id_], handles)
            options = override.options
        given = id_ if prefix is None else prefix + id_[:1].upper() + id_[1:]
        given = shortened(given, len(run.prefix + given) - LONGEST_LABEL)
        handles[id_] = _declare(run, given, document, options)
    return handles


def _declare(run: Session, id_: str, document: Document, options: dict[str, Any]) -> Any:
    def placed(each: Diagnostic) -> Diagnostic:
        of_option = each.path is None or each.path.partition(".")[2] in options
        if options and of_option:
            return each
        return at_field(replace(each, location=document.location))

    outer, run.problems = run.problems, Problems()
    try:
        if first := run.find(run.full_id(id_)):
            raise _duplicate(first.id, first.location, document)
        handle = resource(id_, document.object, **options)
    except RenderError as error:
        raise RenderError(*map(placed, error.diagnostics)) from None
    finally:
        outer.add(*map(placed, run.problems.found))
        run.problems = outer
    run.effects[-1] = replace(run.effects[-1], location=document.location)
    return handle


def _empty_items(document: Document) -> Iterator[Diagnostic]:
    def below(value: Any, steps: Steps) -> Iterator[Steps]:
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(each, dict | list):
                yield from below(each, (*steps, key))
            elif each is None and isinstance(key, int):
                yield (*steps, key)

    for steps in below(document.object, ()):
        message = "this list item is null, and is left out; kubectl would send it"
        fix = 'remove it, or write `""` or `{}`'
        where = field_line(document.location, steps)
        yield Diagnostic("YAML_NULL_ITEM", message, fix, where, None, "warning")
