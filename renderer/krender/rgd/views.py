"""The objects of an instance as its expressions see them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from krender.core.objects import Identity, Object, merged
from krender.expr.access import step
from krender.expr.values import EvaluationError, Unknown, unknown_in
from krender.rgd.expansion import Problem, known_identity
from krender.rgd.observed import Observed, partly_known, read_back
from krender.rgd.templates import Scope, Stuck, Template, all_hold

_T = TypeVar("_T")


class _View(NamedTuple):
    current: Any
    likely: Any
    certain: Any
    ready: bool | Unknown


class Views:
    """Three scopes, which differ only where an object is observed and is not ready.

    The status reads `current`. kro evaluates a template only once its dependencies are ready; by
    then they may have gained fields (`likely`), and their status may be any other (`certain`).
    """

    def __init__(self, schema: Object, cluster: Observed) -> None:
        self.cluster = cluster
        self.current: dict[str, Any] = {"schema": schema}
        self.likely = dict(self.current)
        self.certain = dict(self.current)
        self.observed_ids: set[str] = set()

    def put(self, id: str, value: Any) -> None:
        self.current[id] = self.likely[id] = self.certain[id] = value

    def once_ready(self, evaluate: Callable[[Scope], _T]) -> _T:
        """What fails on a status that is yet to change is no problem so far."""
        try:
            return evaluate(self.likely)
        except Stuck:
            return evaluate(self.certain)

    def add_selected(self, template: Template) -> None:
        id, reference = template.resource.id, self.once_ready(template.object)
        try:
            found = self.cluster.select(reference) if unknown_in(reference) is None else None
        except EvaluationError as error:
            raise template.failure("metadata.selector", str(error), "correct it") from None
        if (found := self.cluster.by_reference.get(id, found)) is None:
            self.put(id, Unknown.at(id))
        elif found and template.resource.ready_when:
            why = "kro cannot evaluate readyWhen for what a selector matches"
            raise Stuck(Problem("hangs", id, "readyWhen", why, "remove it"))
        else:
            self.observed_ids.add(id)
            self.put(id, [_read_as(reference, each) for each in found])

    def add(self, template: Template, objects: list[Object]) -> list[bool | Unknown]:
        """Put the objects in scope, and tell whether each is ready."""
        id, many = template.resource.id, template.resource.is_collection
        references = [step(id, at) for at in range(len(objects))] if many else [id]
        views = [self._view(template, *pair) for pair in zip(objects, references, strict=True)]
        for position, scope in enumerate((self.current, self.likely, self.certain)):
            scope[id] = [view[position] for view in views] if many else views[0][position]
        return [view.ready for view in views]

    def _view(self, template: Template, obj: Object, reference: str) -> _View:
        resource = template.resource
        name = known_identity(obj)
        live = self.cluster.find(name, scope_assumed=resource.namespaced is None)
        if (live := self.cluster.by_reference.get(reference, live)) is None:
            return self._unobserved(template, obj, reference, name)
        self.observed_ids.add(resource.id)
        current = merged(read_back(obj), _read_as(obj, live))
        if (ready := template.ready(current)) is True:
            return _View(current, current, current, ready)
        settled = {key: item for key, item in current.items() if key != "status"}
        likely, certain = (partly_known(x, resource.type, reference) for x in (current, settled))
        return _View(current, likely, certain, ready)

    def _unobserved(
        self, template: Template, obj: Object, reference: str, name: Identity | None
    ) -> _View:
        resource = template.resource
        if resource.external and self.cluster.complete and name:
            raise Stuck(Problem("waits", resource.id, "", f"{name} does not exist", "create it"))
        partial = partly_known(read_back(obj), resource.type, reference)
        if (ready := template.ready(partial)) is False:
            why = "readyWhen is false for what the template itself sets"
            raise Stuck(Problem("hangs", resource.id, "readyWhen", why, "change one of them"))
        exists = Unknown((reference,)) if resource.external else True
        return _View(partial, partial, partial, all_hold([exists, ready]))


def _read_as(wanted: Object, live: Object) -> Object:
    return read_back(live | {"apiVersion": wanted["apiVersion"], "kind": wanted["kind"]})
