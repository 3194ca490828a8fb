"""Works out what kro will create for an instance, without a cluster."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

from krender.core.objects import Identity, Object, dig
from krender.core.options import KroVersion
from krender.core.simpleschema import with_defaults
from krender.expr.values import Unknown
from krender.rgd.expansion import Child, Expansion, Problem, Undecided, known_identity
from krender.rgd.graph import Graph, Resource
from krender.rgd.observed import Observed, instance_in_scope
from krender.rgd.reader import NEWEST_KRO, read_graph
from krender.rgd.status import instance_status
from krender.rgd.templates import Stuck, Template, all_hold
from krender.rgd.views import Views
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
        self.graph, self.instance, self.bytes_allowed = graph, instance, bytes_allowed
        schema = instance_in_scope(instance, cluster.find(known_identity(instance)))
        self.views = Views(schema, cluster)
        self.dependencies = {id: each.dependencies for id, each in graph.resources.items()}
        self.readiness: dict[str, bool | Unknown] = {}
        self.included: dict[str, Literal[True] | Unknown] = {}
        self.owners: dict[Identity, str] = {}
        self.children: list[Child] = []
        self.excluded: dict[str, str] = {}
        self.turned_off: list[str] = []
        self.blocked: dict[str, str] = {}
        self.undecided: list[Undecided] = []
        self.problems: list[Problem] = []

    def run(self) -> Expansion:
        namespace = dig(self.instance, "metadata", "namespace")
        for id, resource in self.graph.resources.items():
            if cause := _first_in(self.excluded, self.dependencies[id]):
                self.excluded[id] = cause
            elif cause := _first_in(self.blocked, self.dependencies[id]):
                self.blocked[id] = cause
            else:
                observed = self.views.observed_ids
                self.attempt(Template(resource, namespace, observed, self.bytes_allowed))
        ready = False if self.problems else all_hold(self.readiness.values())
        status, problems = instance_status(self.graph, self.views.current, ready)
        return Expansion(
            self.instance,
            tuple(self.children),
            self.excluded,
            tuple(self.undecided),
            (*self.problems, *problems),
            self.blocked,
            self.dependencies,
            False if problems else ready,
            status,
            tuple(self.turned_off),
        )

    def attempt(self, template: Template) -> None:
        id = template.resource.id
        included = all_hold(self.included[need] for need in self.dependencies[id])
        try:
            included = all_hold([included, template.included(self.views.certain)])
            if included is False:
                self.excluded[id] = id
                return
            self.included[id] = included
            self.expand(template)
        except Stuck as stuck:
            if not isinstance(included, Unknown):  # or else kro may never come to it
                self.problems.append(stuck.problem)
                self.blocked[id] = id
                self.views.current.pop(id, None)
                return
            self.included[id] = included
            self.views.put(id, Unknown.at(id))
        if isinstance(included, Unknown):
            self.leave_undecided(template.resource, "includeWhen", included)

    def leave_undecided(self, resource: Resource, path: str, unknown: Unknown) -> None:
        self.views.current[resource.id] = self.readiness[resource.id] = Unknown(unknown.references)
        if not resource.external:
            kind = resource.api_version, resource.kind
            self.undecided.append(Undecided(resource.id, *kind, path, unknown.references))

    def expand(self, template: Template) -> None:
        resource, id = template.resource, template.resource.id
        if resource.external and resource.is_collection:
            self.views.add_selected(template)
            self.readiness[id] = True
        elif isinstance(objects := self.views.once_ready(template.objects), Unknown):
            self.views.put(id, Unknown(objects.references))
            self.leave_undecided(resource, "forEach", objects)
        else:
            readiness = self.views.add(template, objects)
            self.readiness[id] = all_hold(readiness)
            if not resource.external:
                self.add_children(resource, objects, readiness)
            if resource.one_or_none and not objects:
                self.turned_off.append(id)
        if self.waiting_for(id):  # kro does not even look at it yet
            self.readiness[id] = False
            del self.views.current[id]

    def waiting_for(self, id: str) -> tuple[str, ...]:
        return tuple(need for need in self.dependencies[id] if self.readiness[need] is False)

    def add_children(
        self, resource: Resource, objects: list[Object], readiness: list[bool | Unknown]
    ) -> None:
        id, waiting_for = resource.id, self.waiting_for(resource.id)
        if self.included[id] is True:
            self.claim(id, objects)
        assumed = resource.namespaced is None and not dig(resource.body, "metadata", "namespace")
        self.children += (
            Child(
                id,
                obj,
                self.dependencies[id],
                index=position if resource.is_loop else None,
                included=self.included[id],
                ready=False if waiting_for else ready,
                waiting_for=waiting_for,
                scope_assumed=assumed,
            )
            for position, (obj, ready) in enumerate(zip(objects, readiness, strict=True))
        )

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


def _first_in(causes: Mapping[str, str], ids: Sequence[str]) -> str | None:
    return next((causes[id] for id in ids if id in causes), None) if causes else None
