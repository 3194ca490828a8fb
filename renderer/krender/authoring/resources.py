"""`resource`, `external` and `collection`: the objects of a composition's graph."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from krender.authoring import handles, options, references, templates
from krender.authoring.handles import Handle
from krender.core.diagnostics import refuse, suggest, user_location
from krender.expr.nodes import Node
from krender.trace import build
from krender.trace.graph import Resource
from krender.trace.places import choose
from krender.trace.session import Session, session
from krender.trace.state import Loop, assuming, decide, settled
from krender.trace.values import Each, When


def resource(
    id: str,
    manifest: Mapping[str, Any],
    *,
    ready_when: Callable[[Any], bool] | None = None,
    include_when: bool = True,
    depends_on: Sequence[Handle | Sequence[Handle] | None] = (),
    deletion_policy: str | None = None,
    job_finalizer: bool = True,
    **unknown: Any,
) -> Any:
    """Any object, as a dict in Kubernetes' spelling. None, at any depth, means "left out"."""
    options.refuse_unknown(unknown)
    run = session("declaring a resource")

    def describe(full_id: str) -> Resource:
        draft = templates.Draft.of(run, full_id, manifest)
        options.add_dependencies(draft, depends_on)
        options.add_deletion_policy(draft, deletion_policy)
        return Resource(full_id, draft.kind, draft.template(job_finalizer), (), user_location())

    return _declare(run, id, describe, include_when, ready_when)


def external(
    id: str,
    *,
    api_version: str,
    kind: str,
    name: str | None = None,
    namespace: str | None = None,
    selector: Mapping[str, Any] | None = None,
    ready_when: Callable[[Any], bool] | None = None,
    include_when: bool = True,
) -> Any:
    """An object that something else manages, or with `selector` the list of those that match.

    The selector is a label selector or a dict of labels. With no namespace it searches them all.
    """
    run = session("`external`")
    if (name is None) == (selector is None):
        message = "an external reference takes either a name or a selector"
        raise refuse("INVALID_EXTERNAL", message, fix="give exactly one of the two", path=id)
    if selector is not None and ready_when is not None:
        message, fix = "kro cannot wait for a selector's objects", "test the list in the status"
        raise refuse("INVALID_EXTERNAL", message, fix=fix, path=id)
    if any(isinstance(scope, Loop) for scope in run.scopes()):
        message = "kro cannot repeat an external reference for each item of a list"
        fix = "declare one with `selector=` before the loop, and pick from its list"
        raise refuse("INVALID_EXTERNAL", message, fix=fix, path=id)

    def describe(full_id: str) -> Resource:
        known = templates.kind_of(run, api_version, kind, full_id)
        reference = references.reference(run, full_id, known, name, namespace, selector)
        return Resource(full_id, known, reference, (), user_location(), external=True)

    return _declare(run, id, describe, include_when, ready_when)


def _declare(
    run: Session, id_: str, describe: Callable[[str], Resource], include_when: Any, ready_when: Any
) -> Any:
    full_id, test = run.new_id(id_), settled(options.condition(include_when))
    with nullcontext() if test == build.FALSE else assuming(test):
        described = describe(full_id)
    scopes = tuple(scope for scope in (*run.scopes(), test) if scope != build.TRUE)
    ready = options.readiness(described, ready_when)
    run.effects.append(declared := replace(described, scopes=scopes, ready_when=ready))
    return (
        _all_of(declared) if declared.external and declared.is_list else handles.handle_of(declared)
    )


def collection(id: str) -> list[Any]:
    """The objects that a `for` over a symbolic list declared under this id."""
    run = session("`collection`")
    found = run.find(run.full_id(id))
    if found is None or not found.is_list:
        made = [each.id for each in run.effects if each.is_list]
        raise refuse(
            "UNKNOWN_COLLECTION",
            f"no loop over a symbolic list has declared `{id}` before this line",
            fix=suggest(run.full_id(id), made) if made else "use the resource's own handle",
        )
    return _all_of(found)  # type: ignore[no-any-return]


def _all_of(declared: Resource) -> Any:
    if declared.is_namespace:
        return within_scopes(declared, handles.handle_of(declared))
    everything = handles.list_of(declared)
    return everything if decide(declared.condition) else choose(declared.condition, everything, [])


def within_scopes(declared: Resource, item: Any, skip: int = 0) -> list[Any]:
    """A list with the item once for each object that the resource stands for."""
    items = [item]
    for scope in reversed(declared.scopes[skip:]):
        items = [When(scope, items) if isinstance(scope, Node) else Each(*scope, items)]
    return items
