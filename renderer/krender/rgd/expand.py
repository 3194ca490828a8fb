"""Works out what kro will create for an instance, without a cluster."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from krender.core.objects import Identity, Object, dig
from krender.core.simpleschema import with_defaults
from krender.expr.access import step
from krender.expr.functions.registry import KroVersion
from krender.expr.values import EvaluationError, Unknown, merge_unknowns, unknown_in
from krender.rgd.expansion import Child, Expansion, Problem, Undecided, known_identity
from krender.rgd.graph import Graph, Resource
from krender.rgd.observed import Observed, instance_in_scope, merged, partly_known, read_back
from krender.rgd.reader import NEWEST_KRO, read_graph
from krender.rgd.status import instance_status
from krender.rgd.templates import Stuck, Template, all_hold
from krender.schemas.catalog import Catalog


def expand_instance(
    rgd: Object | Graph,
    instance: Object,
    observed: Sequence[Object] | Observed = (),
    *,
    catalog: Catalog | None = None,
    kro_version: KroVersion | None = None,
) -> Expansion:
    """Raises RenderError for an RGD that cannot be read; an instance's faults are in the result.

    With no `kro_version`, whatever works on one supported version passes. For many instances of
    one RGD, pass the result of `read_graph`.
    """
    if not isinstance(rgd, Graph):
        rgd = read_graph(rgd, catalog, kro_version=kro_version or NEWEST_KRO)
    cluster = observed if isinstance(observed, Observed) else Observed(observed)
    bytes_allowed = kro_version is None or kro_version < (0, 9, 4)
    return _Expander(rgd, _as_admitted(rgd, instance), cluster, bytes_allowed).run()


def _as_admitted(graph: Graph, instance: Object) -> Object:
    metadata = dict(instance.get("metadata") or {})
    namespace = metadata.pop("namespace", None)
    if graph.namespaced:
        metadata["namespace"] = "default" if namespace in (None, "") else namespace
    admitted = {**instance, "metadata": metadata}
    if (spec := with_defaults(dict(graph.spec_schema), admitted.pop("spec", None))) is not None:
        admitted["spec"] = spec
    return admitted


class _Expander:
    def __init__(self, graph: Graph, instance: Object, cluster: Observed, bytes_allowed: bool):
        self.graph, self.instance, self.cluster = graph, instance, cluster
        self.bytes_allowed = bytes_allowed
        schema = instance_in_scope(instance, cluster.find(known_identity(instance)))
        # Templates read each object as it will be once it is ready; the status, as it is now.
        self.eventual: dict[str, Any] = {"schema": schema}
        self.current: dict[str, Any] = {"schema": schema}
        self.observed_ids: set[str] = set()
        self.readiness: dict[str, bool | Unknown] = {}
        self.doubts: dict[str, Unknown] = {}  # whether these are included
        self.owners: dict[Identity, str] = {}
        self.children: list[Child] = []
        self.excluded: dict[str, str] = {}
        self.blocked: dict[str, str] = {}
        self.undecided: list[Undecided] = []
        self.problems: list[Problem] = []

    def run(self) -> Expansion:
        dependencies = {id: each.dependencies for id, each in self.graph.resources.items()}
        for id, resource in self.graph.resources.items():
            if cause := _first_in(self.excluded, dependencies[id]):
                self.excluded[id] = cause
            elif cause := _first_in(self.blocked, dependencies[id]):
                self.blocked[id] = cause
            else:
                self.attempt(resource, dependencies[id])
        ready = False if self.problems else all_hold(self.readiness.values())
        status, problems = instance_status(self.graph, self.current, ready)
        return Expansion(
            self.instance,
            tuple(self.children),
            self.excluded,
            tuple(self.undecided),
            (*self.problems, *problems),
            self.blocked,
            dependencies,
            False if problems else ready,
            status,
        )

    def attempt(self, resource: Resource, needs: tuple[str, ...]) -> None:
        id, namespace = resource.id, dig(self.instance, "metadata", "namespace")
        template = Template(resource, namespace, self.observed_ids, self.bytes_allowed)
        doubt = merge_unknowns(self.doubts.get(need) for need in needs)
        try:
            included = all_hold(
                [True if doubt is None else doubt, template.included(self.eventual)]
            )
            if included is False:
                self.excluded[id] = id
                return
            doubt = None if included is True else included
            self.expand(template, needs, True if doubt is None else doubt)
        except Stuck as stuck:
            if doubt is None:  # otherwise kro may never come to it
                self.problems.append(stuck.problem)
                self.blocked[id] = id
                return
            self.eventual[id] = Unknown.at(id)
        if doubt is not None:
            self.doubts[id] = doubt
            self.leave_undecided(resource, "includeWhen", doubt)

    def leave_undecided(self, resource: Resource, path: str, unknown: Unknown) -> None:
        self.current[resource.id] = self.readiness[resource.id] = Unknown(unknown.references)
        if not resource.external:
            kind = resource.api_version, resource.kind
            self.undecided.append(Undecided(resource.id, *kind, path, unknown.references))

    def expand(
        self, template: Template, needs: tuple[str, ...], included: Literal[True] | Unknown
    ) -> None:
        resource = template.resource
        waiting_for = tuple(need for need in needs if self.readiness[need] is False)
        if resource.external and resource.is_collection:
            self.eventual[resource.id] = self.current[resource.id] = self.selected(template)
            self.readiness[resource.id] = True
        elif isinstance(rounds := template.rounds(self.eventual), Unknown):
            self.eventual[resource.id] = Unknown(rounds.references)
            self.leave_undecided(resource, "forEach", rounds)
        else:
            objects = [template.object({**self.eventual, **each}) for each in rounds]
            readiness = self.observe(template, objects)
            if not resource.external:
                self.add_children(resource, objects, readiness, needs, included, waiting_for)
        if waiting_for:  # kro does not even look at it yet
            self.readiness[resource.id] = False
            del self.current[resource.id]

    def selected(self, template: Template) -> list[Object] | Unknown:
        id, reference = template.resource.id, template.object(self.eventual)
        try:
            found = self.cluster.select(reference) if unknown_in(reference) is None else None
        except EvaluationError as error:
            raise template.failure("metadata.selector", str(error), "correct it") from None
        if (found := self.cluster.by_reference.get(id, found)) is None:
            return Unknown.at(id)
        if found and template.resource.ready_when:
            why = "kro cannot evaluate readyWhen for what a selector matches"
            raise Stuck(Problem("hangs", id, "readyWhen", why, "remove it"))
        self.observed_ids.add(id)
        return [_read_as(reference, each) for each in found]

    def observe(self, template: Template, objects: list[Object]) -> list[bool | Unknown]:
        """Put the objects in scope, and tell whether each is ready."""
        resource, id = template.resource, template.resource.id
        references = [step(id, at) for at in range(len(objects))] if resource.for_each else [id]
        views = [self.view(template, *pair) for pair in zip(objects, references, strict=True)]
        current, eventual, readiness = ([view[at] for view in views] for at in range(3))
        self.current[id] = current if resource.for_each else current[0]
        self.eventual[id] = eventual if resource.for_each else eventual[0]
        self.readiness[id] = all_hold(readiness)
        return readiness

    def view(self, template: Template, obj: Object, reference: str) -> tuple[Any, Any, Any]:
        """The object as it is now and as it will be, and whether it is ready."""
        resource, name = template.resource, known_identity(obj)
        live = self.cluster.find(name, scope_assumed=resource.namespaced is None)
        live = self.cluster.by_reference.get(reference, live)
        if live is not None:
            self.observed_ids.add(resource.id)
            current = merged(read_back(obj), _read_as(obj, live))
            ready = template.ready(current)
            later = current if ready is True else partly_known(current, resource.type, reference)
            return current, later, ready
        if resource.external and self.cluster.complete and name:
            raise Stuck(Problem("waits", resource.id, "", f"{name} does not exist", "create it"))
        partial = partly_known(read_back(obj), resource.type, reference)
        if (ready := template.ready(partial)) is False:
            why = "readyWhen is false for what the template itself sets"
            raise Stuck(Problem("hangs", resource.id, "readyWhen", why, "change one of them"))
        exists = Unknown((reference,)) if resource.external else True
        return partial, partial, all_hold([exists, ready])

    def add_children(
        self,
        resource: Resource,
        objects: list[Object],
        readiness: list[bool | Unknown],
        needs: tuple[str, ...],
        included: Literal[True] | Unknown,
        waiting_for: tuple[str, ...],
    ) -> None:
        if included is True:
            self.claim(resource.id, objects)
        assumed = resource.namespaced is None and not dig(resource.body, "metadata", "namespace")
        for position, (obj, ready) in enumerate(zip(objects, readiness, strict=True)):
            index, ready = position if resource.for_each else None, False if waiting_for else ready
            child = Child(resource.id, obj, needs, index, included, ready, waiting_for, assumed)
            self.children.append(child)

    def claim(self, id: str, objects: list[Object]) -> None:
        for name in filter(None, map(known_identity, objects)):
            if name not in self.owners:
                self.owners[name] = id
            elif self.owners[name] == id:
                fix = "make the items' names differ"
                raise Stuck(Problem("fails", id, "metadata.name", f"two items are {name}", fix))
            else:
                why = f"`{self.owners[name]}` and `{id}` are both {name}"
                raise Stuck(Problem("hangs", id, "metadata.name", why, "rename one"))


def _read_as(wanted: Object, live: Object) -> Object:
    return read_back(live | {"apiVersion": wanted["apiVersion"], "kind": wanted["kind"]})


def _first_in(causes: Mapping[str, str], ids: Sequence[str]) -> str | None:
    return next((causes[id] for id in ids if id in causes), None)
