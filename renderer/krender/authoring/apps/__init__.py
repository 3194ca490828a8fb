"""App-of-Apps: Argo CD Applications in order, with what each needs and provides."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from krender.authoring.apps.needs import (
    App,
    ConfigMap,
    Image,
    Kind,
    Namespace,
    Object,
    PersistentVolumeClaim,
    Secret,
    SecretValues,
    Service,
    ServiceAccount,
    constant,
    invalid,
    listed,
)
from krender.authoring.declarations import checked_wave, collector
from krender.authoring.plain import as_json
from krender.core.diagnostics import Location, RenderError, refuse, user_location
from krender.load.hook import loading_file
from krender.trace.values import running
from krender.validation.names import is_dns_name, name_problems

__all__ = [
    "PVC",
    "App",
    "Application",
    "ConfigMap",
    "Image",
    "Kind",
    "Namespace",
    "Object",
    "PersistentVolumeClaim",
    "Secret",
    "SecretValues",
    "Service",
    "ServiceAccount",
    "group",
]

PVC = PersistentVolumeClaim


class Application:
    """One Argo CD Application. It is rendered by the `group` that lists it.

    `path` is a folder, from the project's root: compositions, plain YAML, a kustomization, a chart
    or another group. krender renders it to learn what it needs and provides, so `needs` and
    `provides` are for what its objects do not show. `parameters` are the values for `parameter()`,
    and `options` the other flags of `render`. Settings that are left out are the group's.
    """

    def __init__(
        self,
        name: str,
        *,
        path: str | os.PathLike[str] | None = None,
        namespace: str | None = None,
        parameters: Mapping[str, str] | None = None,
        options: Mapping[str, str | bool | int | Sequence[str]] | None = None,
        recursive: bool = False,
        needs: Iterable[Object | Application] = (),
        provides: Iterable[Object] = (),
        read: bool = True,
        plugin: bool | None = None,
        chart: str | None = None,
        helm: Mapping[str, Any] | None = None,
        kustomize: Mapping[str, Any] | None = None,
        repo_url: str | None = None,
        revision: str | None = None,
        project: str | None = None,
        cluster: str | None = None,
        sync_policy: Mapping[str, Any] | None = None,
        cascade: bool | None = None,
        ignore_differences: Sequence[Mapping[str, Any]] = (),
        labels: Mapping[str, str] | None = None,
        annotations: Mapping[str, str] | None = None,
    ) -> None:
        self.location = user_location()
        self.name = _name(name, "Application.name")
        self.namespace = None if namespace is None else _namespace(namespace, "Application")
        path = os.fspath(path) if isinstance(path, os.PathLike) else path
        self.path, self.chart = _text(path, "Application.path"), _text(chart, "Application.chart")
        self.parameters = _mapping(parameters, "Application.parameters")
        for key in (key for key, value in self.parameters.items() if not isinstance(value, str)):
            fix = "convert it with `str()`, or leave it out"
            raise invalid("Application.parameters", f"has a `{key}` that is not a string", fix)
        self.options = _mapping(options, "Application.options")
        self.needs = _objects(needs, "Application.needs")
        self.provides = _objects(provides, "Application.provides")
        self.recursive = _switch(recursive, "Application.recursive")
        self.read = _switch(read, "Application.read")
        self.plugin = None if plugin is None else _switch(plugin, "Application.plugin")
        self.helm = _mapping(helm, "Application.helm")
        self.kustomize = _mapping(kustomize, "Application.kustomize")
        self.repo_url = _text(repo_url, "Application.repo_url")
        self.revision = _text(revision, "Application.revision")
        self.project = _text(project, "Application.project")
        self.cluster = _text(cluster, "Application.cluster")
        self.sync_policy = _mapping(sync_policy, "Application.sync_policy")
        self.cascade = None if cascade is None else _switch(cascade, "Application.cascade")
        self.ignore_differences = as_json(ignore_differences, "Application.ignore_differences")
        self.labels = as_json(_mapping(labels, "Application.labels"))
        self.annotations = as_json(_mapping(annotations, "Application.annotations"))
        given = {"path": path, "needs": needs, "provides": provides, "options": options}
        given |= {"parameters": parameters, "sync_policy": sync_policy}
        self._lines = {key: user_location(f"Application.{key}") for key in given if given[key]}
        if (path is None) == (chart is None):
            fix = "give `path=`, a folder from the project's root, or `chart=` with its `repo_url=`"
            raise invalid("Application.path", "or `chart` must be given, and not both", fix)
        if chart is not None and (repo_url is None or revision is None):
            fix = "give the Helm repository as `repo_url=`, and the chart's version as `revision=`"
            raise invalid("Application.chart", "needs its own `repo_url` and `revision`", fix)
        if (declarations := collector()) is not None:
            declarations.applications.append((loading_file(), self))

    def line_of(self, argument: str) -> Location | None:
        return self._lines.get(argument) or self.location

    def __repr__(self) -> str:
        return f"<Application {self.name}>"


class Group(NamedTuple):
    members: tuple[tuple[int, Application], ...]  # each with its wave
    repo_url: str
    revision: str
    project: str
    provides: tuple[Object, ...]
    sync_policy: dict[str, Any]
    cascade: bool
    cluster: str | None
    argocd_namespace: str
    root: str | None
    location: Location | None
    policy_location: Location | None
    provides_location: Location | None


def group(
    applications: Iterable[Application | Sequence[Application]],
    *,
    repo_url: str,
    revision: str = "HEAD",
    project: str = "default",
    provides: Iterable[Object] = (),
    sync_policy: Mapping[str, Any] | None = None,
    cascade: bool = False,
    cluster: str | None = None,
    argocd_namespace: str = "argocd",
    root: str | None = None,
    wave: int = 0,
) -> None:
    """Render these Applications, each in the wave after the one before. An inner list shares one.

    `provides` is what exists before any of them. `cascade` has a deleted or renamed Application
    take its objects along. `cluster` is a name or a server's URL, by default Argo CD's own.
    `root` is the project's folder in the repository, which krender otherwise works out.
    """
    if running.trace is not None:
        message = "a group is rendered beside the RGDs, so it cannot be declared in a composition"
        raise refuse("INSIDE_COMPOSITION", message, fix="move it to module level")
    field = "group.applications"
    if isinstance(applications, set | frozenset):
        raise invalid(field, "is a set, which has no order", "use a list")
    waves = [x if isinstance(x, list | tuple) else [x] for x in listed(applications, field)]
    members = [(n, x) for n, same in enumerate(waves, checked_wave(wave) or 0) for x in same]
    if not members:
        raise invalid(field, "is empty", "list at least one Application, or remove the group")
    if other := [each for _, each in members if not isinstance(each, Application)]:
        fix = "list what `apps.Application(...)` returns; an inner list shares a wave"
        raise invalid(field, f"holds a {type(other[0]).__name__}", fix)
    declared = Group(
        tuple(members),
        constant(repo_url, "group.repo_url"),
        constant(revision, "group.revision"),
        constant(project, "group.project"),
        _objects(provides, "group.provides"),
        _mapping(sync_policy, "group.sync_policy"),
        _switch(cascade, "group.cascade"),
        _text(cluster, "group.cluster"),
        _namespace(argocd_namespace, "group"),
        root if root == "" else _text(root, "group.root"),
        user_location(),
        user_location("group.sync_policy"),
        user_location("group.provides"),
    )
    if (declarations := collector()) is not None:
        declarations.groups_loading.append((loading_file(), declared))


def _name(value: Any, field: str) -> str:
    name = constant(value, field)
    if len(name) > 253 or not is_dns_name(name, True):
        fix = "use lower-case letters, digits, `-` and `.`, with a letter or digit at each end"
        raise refuse("INVALID_NAME", f"{name!r} cannot be an Application's name", fix=fix)
    return name


def _namespace(value: Any, call: str) -> str:
    name = constant(value, f"{call}.namespace")
    for problem in name_problems("a namespace", name, None, dots=False):
        raise RenderError(problem.at(user_location(f"{call}.namespace")))
    return name


def _text(value: Any, field: str) -> str | None:
    return None if value is None else constant(value, field)


def _switch(value: Any, field: str) -> bool:
    if type(value) is not bool:
        raise invalid(field, "must be True or False", 'compare text first, as in `x == "true"`')
    return value


def _mapping(value: Any, field: str) -> dict[str, Any]:
    """A copy, so that a later change to the caller's dict changes nothing. None is kept."""
    if value is None:
        return {}
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise invalid(field, "must be a dict with string keys", "write it as `{name: value}`")
    return {key: _copied(each, f"{field}.{key}") for key, each in value.items()}


def _copied(value: Any, field: str) -> Any:
    if isinstance(value, Mapping):
        return _mapping(value, field)
    return None if value is None else as_json(value, field)


def _objects(values: Any, field: str) -> tuple[Object, ...]:
    given = listed(values, field)
    if field.endswith(".needs"):
        given = [App(each.name) if isinstance(each, Application) else each for each in given]
    if other := [each for each in given if not isinstance(each, Object)]:
        fix = 'name the kind too, as in `apps.Secret("db")` or `apps.Image("api")`'
        raise invalid(field, f"cannot hold a {type(other[0]).__name__}", fix)
    return tuple(given)
