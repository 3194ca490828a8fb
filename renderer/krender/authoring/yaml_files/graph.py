"""Objects from YAML as resources of a composition, with each problem at the YAML's own line."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from krender.authoring.resources import resource
from krender.authoring.yaml_files.ids import Named, YamlHandles, duplicate_id, shortened
from krender.authoring.yaml_files.overrides import (
    in_namespace,
    overridden,
    override_of,
)
from krender.core.diagnostics import Diagnostic, Problems, RenderError
from krender.core.objects import is_crd
from krender.core.yaml_lines import Steps, at_field, field_line
from krender.load.kustomization import Document
from krender.schemas.catalog import Catalog
from krender.trace.session import Session
from krender.trace.values import is_function
from krender.validation.names import LONGEST_LABEL

# In YAML that was saved from a cluster. kro's apply would fail on them, for every instance.
_SET_BY_THE_SERVER = (
    *("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"),
)


def declare_graph(
    run: Session,
    named: Sequence[Named],
    changes: Mapping[str, Any],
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
        type_name = document.object["apiVersion"], document.object["kind"]
        kind = run.catalog.find(*type_name) or own_kinds.find(*type_name)
        run.problems.add(*_empty_items(document))
        # kubectl ignores the namespace of a kind that has none.
        unwanted = (*_SET_BY_THE_SERVER, *(["namespace"] if kind and not kind.namespaced else []))
        metadata = {k: v for k, v in document.metadata.items() if k not in unwanted}
        document = in_namespace(document.with_metadata(metadata), namespace, kind)
        override = override_of(changes.get(id_), handles)
        document = overridden(document, id_, override, kind)
        given = id_ if prefix is None else prefix + id_[:1].upper() + id_[1:]
        given = shortened(given, len(run.prefix + given) - LONGEST_LABEL)
        handles[id_] = _declare(run, given, document, override.options)
    return handles


def _declare(run: Session, id_: str, document: Document, options: dict[str, Any]) -> Any:
    def placed(each: Diagnostic) -> Diagnostic:
        of_option = each.path is None or each.path.partition(".")[2] in options
        if options and of_option:
            return each
        return at_field(replace(each, location=document.location))

    outer, run.problems = run.problems, Problems()
    try:
        first = run.find(run.full_id(id_))
        handle = None if first else resource(id_, document.object, **options)
    except RenderError as error:
        raise RenderError(*map(placed, error.diagnostics)) from None
    finally:
        outer.add(*map(placed, run.problems.found))
        run.problems = outer
    if first:
        raise duplicate_id(first.id, first.location, document)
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
