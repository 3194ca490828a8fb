"""One instance of a composition, as kro would run it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from krender.core.diagnostics import Diagnostic, RenderError, suggest, user_location
from krender.core.objects import Object, group_kind, is_namespace, merged
from krender.core.options import KroVersion, Rendered
from krender.expr.access import step
from krender.expr.values import Unknown
from krender.load.settings import load_settings
from krender.rgd.applied import Rejected, as_stored
from krender.rgd.expand import expand_instance
from krender.rgd.expansion import Expansion
from krender.rgd.graph import Graph, Resource
from krender.rgd.kinds import catalog_of, rgds_by_kind
from krender.rgd.observed import Observed
from krender.rgd.reader import read_graph


def expand(
    composition: Any,
    spec: Any,
    *,
    name: str = "test",
    namespace: str = "default",
    artifacts: Mapping[str, Mapping[str, str]] | None = None,
    **settings: Any,
) -> Preview:
    """Render one instance and expand it. Raises RenderError if it is refused, fails or hangs.

    `settings` are those of krender.toml, such as `kro_version="0.9.4"`, and `parameters`.
    """
    __tracebackhide__ = True
    from krender.pipeline import render_composition

    rendered = render_composition(
        composition, spec, name=name, namespace=namespace, artifacts=artifacts, **settings
    )
    rgds = rgds_by_kind(rendered.objects)
    instance = next(each for each in rendered.objects if group_kind(each) in rgds)
    where = user_location()
    project = load_settings(Path(where.file if where else "."), **settings)
    catalog = catalog_of(rendered.objects, project.crds)
    graph = read_graph(rgds[group_kind(instance)], catalog, kro_version=project.kro_version)
    return Preview(rendered, instance, graph, project.kro_version)._checked()


@dataclass(frozen=True, repr=False, eq=False)
class Preview:
    """`preview["app"]` is a child by its id, and `"app" in preview` says whether it is made."""

    _rendered: Rendered
    _instance: Object
    _graph: Graph
    _kro_version: KroVersion
    _observed: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def _expansion(self) -> Expansion:
        observed = Observed(by_reference=self._observed)
        return expand_instance(self._graph, self._instance, observed, kro_version=self._kro_version)

    def observe(self, id: str, index: int | None = None, **fields: Any) -> Preview:
        """A preview in which the cluster has given that resource these fields, such as `status`.

        What an observed object still lacks is missing, as on a cluster. For a collection, `index`
        picks one item; without it, each has these fields. For a selector, give `items=[...]`.
        """
        __tracebackhide__ = True
        resource, observed = self._resource(id), dict(self._observed)
        if resource.external and resource.is_collection:
            if index is not None or set(fields) != {"items"}:
                raise TypeError(f"`{id}` is a selector: call observe({id!r}, items=[...])")
            observed[id] = [_valid(resource, each) for each in fields["items"]]
        else:
            for reference in self._references(resource, index):
                observed[reference] = merged(observed.get(reference, {}), _valid(resource, fields))
        return replace(self, _observed=observed)._checked()

    def __getitem__(self, id: str) -> Object:
        __tracebackhide__ = True
        if self._resource(id).is_loop:
            raise KeyError(f"`{id}` is a collection: call collection({id!r})")
        return self._objects(id)[0]

    def collection(self, id: str) -> list[Object]:
        """The objects that a loop makes, in order."""
        __tracebackhide__ = True
        if not self._resource(id).is_loop:
            raise KeyError(f"`{id}` is one object: write preview[{id!r}]")
        return [] if id in self._expansion.excluded else self._objects(id)

    def __contains__(self, id: str) -> bool:
        __tracebackhide__ = True
        self._resource(id)  # a misspelt id must not pass `not in`
        left_out = (*self._expansion.excluded, *self._expansion.turned_off)
        return id not in left_out and bool(self._objects(id))

    @property
    def children(self) -> list[Object]:
        """Every object that is certain to be made, each after its dependencies."""
        return [each.object for each in self._expansion.children if each.included is True]

    @property
    def namespaces(self) -> list[Object]:
        """Those that are rendered beside the RGD."""
        return [each for each in self._rendered.objects if is_namespace(each)]

    @property
    def status(self) -> Object:
        """In the cluster's spelling. A field that kro would leave out is not here."""
        return self._expansion.status

    @property
    def ready(self) -> bool | Unknown:
        return self._expansion.ready

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return self._rendered.warnings

    def __repr__(self) -> str:
        ids = dict.fromkeys(each.id for each in self._expansion.children)
        return f"<Preview of {self._instance['kind']} with {', '.join(ids) or 'no children'}>"

    def _checked(self) -> Preview:
        """Waiting for an observed object to gain a field is a state that a test may want."""
        __tracebackhide__ = True
        certain = [each for each in self._expansion.problems if each.verdict != "waits"]
        if certain:
            raise RenderError(*(each.diagnostic(self._instance) for each in certain))
        return self

    def _resource(self, id: str) -> Resource:
        __tracebackhide__ = True
        if id not in self._graph.resources:
            raise KeyError(f"no resource has the id `{id}`; {suggest(id, self._graph.resources)}")
        return self._graph.resources[id]

    def _references(self, resource: Resource, index: int | None) -> list[str]:
        __tracebackhide__ = True
        id = resource.id
        if not resource.is_loop:
            if index is not None:
                raise TypeError(f"`{id}` is one object, and takes no index")
            return [step(id, 0) if resource.one_or_none else id]
        positions = range(len(self.collection(id)))
        return [step(id, at) for at in (positions if index is None else [positions[index]])]

    def _objects(self, id: str) -> list[Object]:
        __tracebackhide__ = True
        expansion = self._expansion
        if self._resource(id).external:
            raise KeyError(f"`{id}` is external: kro reads it, and does not make it")
        if cause := expansion.excluded.get(id):
            raise KeyError(f"`{id}` is left out: the condition of `{cause}` is false")
        if id in expansion.turned_off:
            raise KeyError(f"`{id}` is left out: its condition is false")
        for problem in expansion.problems:
            if problem.id == expansion.blocked.get(id):
                raise KeyError(f"`{id}` is not made yet: {problem.why}")
        for each in expansion.undecided:
            if each.id == id:
                raise KeyError(f"`{id}` depends on {', '.join(each.references)}: observe that")
        return [each.object for each in expansion.children if each.id == id]


def _valid(resource: Resource, fields: Object) -> Object:
    """A misspelt field would read as missing, and a test could pass for the wrong reason."""
    __tracebackhide__ = True
    try:
        as_stored(fields, resource.type)
    except Rejected as error:
        raise ValueError(f"{resource.id}.{error.path}: {error.why}; {error.fix}") from None
    return fields
