"""The Argo CD Application that stands for a member of a group."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from krender.authoring.apps import Application, Group
from krender.authoring.plain import as_json
from krender.checks.objects import field_problems
from krender.core import keys
from krender.core.diagnostics import Diagnostic, RenderError
from krender.core.objects import Object, dig, merged
from krender.core.output import Output
from krender.groups.origins import Origin
from krender.load.flags import FLAGS
from krender.schemas.catalog import Catalog

IN_CLUSTER = "https://kubernetes.default.svc"
_TYPE = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"}
_PLUGIN = "krender"
_FINALIZER = "resources-finalizer.argocd.argoproj.io"
_SYNC_OPTIONS = (
    "ApplyOutOfSyncOnly ClientSideApplyMigration CreateNamespace Delete FailOnSharedResource Force "
    "Prune PruneLast PrunePropagationPolicy Replace RespectIgnoreDifferences ServerSideApply "
    "SkipDryRunOnMissingResource Validate"
)


def manifest_of(app: Application, group: Group, origin: Origin) -> Object:
    if keys.SYNC_WAVE in app.annotations:
        message = f"the order of the group gives the waves, so `{app.name}` cannot have its own"
        fix = "move it in the list; Applications in an inner list share a wave"
        raise RenderError(Diagnostic("INVALID_APPLICATION", message, fix, app.location))
    cascades = group.cascade if app.cascade is None else app.cascade
    cluster = app.cluster or group.cluster or IN_CLUSTER
    metadata = {
        "name": app.name,
        "namespace": group.argocd_namespace,
        "labels": app.labels or None,
        "annotations": app.annotations | {keys.COMPARE_OPTIONS: _compare_options(app)},
        "finalizers": [_FINALIZER] if cascades else None,
    }
    spec = {
        "project": app.project or group.project,
        "source": _source(app, group, origin),
        "destination": {
            "server" if "://" in cluster else "name": cluster,
            "namespace": app.namespace,
        },
        "syncPolicy": as_json(merged(group.sync_policy, app.sync_policy)) or None,
        "ignoreDifferences": app.ignore_differences or None,
    }
    made: Object = as_json({**_TYPE, "metadata": metadata, "spec": spec})
    return made


def sync_options(manifest: Object) -> list[str]:
    given = dig(manifest, "spec", "syncPolicy", "syncOptions")
    return [str(each) for each in given] if isinstance(given, list) else []


def default_problems(group: Group, catalog: Catalog) -> list[Diagnostic]:
    """Said once, at the group, and not at each of its Applications."""
    spec = {"project": group.project, "destination": {}, "syncPolicy": group.sync_policy}
    probe = as_json({**_TYPE, "metadata": {"name": "group"}, "spec": spec})
    return field_problems(Output(probe, group.policy_location), catalog, hand_written=False)


def policy_problems(
    app: Application, group: Group, manifest: Object, *, has_instances: bool
) -> Iterator[Diagnostic]:
    """`has_instances` says that the Application syncs both an RGD and an instance of it."""
    from difflib import get_close_matches

    options, known = sync_options(manifest), _SYNC_OPTIONS.split()
    where = (
        app.line_of("sync_policy") if "syncOptions" in app.sync_policy else group.policy_location
    )
    for name in (x for each in options if (x := each.partition("=")[0]) not in known):
        for meant in get_close_matches(name, known, n=1, cutoff=0.75):
            message, fix = f"Argo CD ignores the sync option `{name}`", f"did you mean `{meant}`?"
            yield Diagnostic("UNSAFE_SYNC_OPTION", message, fix, where, severity="warning")
    if not has_instances:
        return
    stalls = f"a commit that adds a field to an RGD of `{app.name}` and uses it would never sync"
    if "ServerSideApply=true" in options:
        fix = "remove it, or give this Application its own `syncOptions`; RGDs have it already"
        message = f"with ServerSideApply=true, {stalls}"
        yield Diagnostic("INSTANCE_SERVER_SIDE", message, fix, where)
    if "ServerSideDiff=true" in _compare_options(app):
        message = f"with ServerSideDiff=true, {stalls}"
        yield Diagnostic("INSTANCE_SERVER_SIDE", message, "remove it", app.location)
    if "ApplyOutOfSyncOnly=true" in options:
        message = f"with ApplyOutOfSyncOnly=true, a retry of `{app.name}` passes an RGD that failed"
        yield Diagnostic("UNSAFE_SYNC_OPTION", message, "remove it", where, severity="warning")


def _compare_options(app: Application) -> str:
    """A server-side diff meets the old CRD, and Argo CD may be set to make one by default."""
    given = str(app.annotations.get(keys.COMPARE_OPTIONS, ""))
    return given if "ServerSideDiff=" in given else f"ServerSideDiff=false,{given}".rstrip(",")


def _source(app: Application, group: Group, origin: Origin) -> Object:
    source: Object = {
        "repoURL": app.repo_url or group.repo_url,
        "targetRevision": app.revision or group.revision,
        "path": origin.path,
        "chart": app.chart,
        "helm": app.helm or None,
        "kustomize": app.kustomize or None,
    }
    if origin.tool == "krender":
        source["plugin"] = {"name": _PLUGIN, "parameters": list(_parameters(origin.given)) or None}
    elif origin.options.get("recursive"):
        source["directory"] = {"recurse": True}
    return source


def _parameters(given: Mapping[str, Any]) -> Iterator[Object]:
    for flag in (each for each in FLAGS if each.name in given):
        value = given[flag.name]
        if flag.shape == "array":
            value = [value] if isinstance(value, str) else value
        elif flag.shape == "map":
            value = dict(sorted(value.items()))
        else:
            value = str(value).lower() if flag.shape == "switch" else str(value)
        yield {"name": flag.name, flag.collection_type: value}
