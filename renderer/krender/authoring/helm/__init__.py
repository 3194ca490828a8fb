"""Helm charts, as the objects with which Flux installs them. Any value may be symbolic."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Unpack

from krender.authoring.handles import Handle, ResourceHandle
from krender.authoring.helm.status import is_ready
from krender.authoring.helm.values import layered
from krender.authoring.simple_parts import COMMON, declare, if_given, takes
from krender.core import provided
from krender.core.diagnostics import RenderError, refuse
from krender.core.objects import dig
from krender.expr.types import BOOL, STRING
from krender.trace import build, mappings
from krender.trace.places import choose, or_default
from krender.trace.reading import cases, node_of, type_name, type_of
from krender.trace.session import session
from krender.trace.state import decide
from krender.trace.values import from_node, holds_symbolic

if TYPE_CHECKING:
    from pathlib import Path

    from krender.authoring.models import Model
    from krender.authoring.simple import _Common

    _Values = Mapping[str, Any] | Model | str | Path | None

_SOURCE_GROUP = "source.toolkit.fluxcd.io"
_SOURCES = ("HelmRepository", "GitRepository", "Bucket")
_DURATION = r"([0-9]+(\.[0-9]+)?(ms|s|m|h))+"
_GROUP = r"[a-z0-9][a-z0-9-]*(?:\.[a-z0-9][a-z0-9-]*)+"
_KIND = r"[A-Z][A-Za-z0-9]*"


@takes(COMMON)
def helm_repository(
    id: str,
    *,
    name: str,
    url: str,
    interval: str = "5m",
    secret: str | None = None,
    spec: Mapping[str, Any] | None = None,
    **more: Unpack[_Common[Any]],
) -> Any:
    """A HelmRepository. An `oci://` URL is the folder above the chart, and sets its type.

    `secret` names the Secret with its credentials, and `spec` is merged over the rest.
    """
    session("`helm_repository`")
    fix = "start it with `https://`, `http://` or `oci://`"
    _check(url, "(?s)(https?|oci)://.+", f"{id}.spec.url", "a repository's URL", fix)
    _check_duration(interval, f"{id}.spec.interval")
    own = {
        "url": url,
        "type": if_given(url, _type_of_repository),
        "interval": interval,
        "secretRef": if_given(secret, lambda each: {"name": each}),
    }
    body = layered([own, spec], f"{id}.spec")
    return declare(id, f"{_SOURCE_GROUP}/v1", "HelmRepository", name, more, spec=body)


@takes(COMMON)
def helm_release(
    id: str,
    *,
    name: str,
    repository: Handle | str,
    chart: str,
    version: str | None,
    values: _Values | Sequence[_Values] = None,
    values_from: Sequence[Any] | None = None,
    provides_crds: Sequence[str] = (),
    repository_namespace: str | None = None,
    target_namespace: str | None = None,
    release_name: str | None = None,
    interval: str = "5m",
    timeout: str = "10m",
    retries: int = 3,
    crds: Literal["Skip", "Create", "CreateReplace"] | None = None,
    spec: Mapping[str, Any] | None = None,
    **more: Unpack[_Common[Any]],
) -> Any:
    """A HelmRelease, which is ready when Flux says so of its current generation.

    A list of `values` is merged in depth, as Helm merges its files: `[{...}, spec.values]`.
    Each is a dict, or the path of a values file from the calling one.
    `provides_crds` names the API groups, or each `Kind.group`, that the chart installs.
    """
    session("`helm_release`")
    _check_duration(interval, f"{id}.spec.interval")
    _check_duration(timeout, f"{id}.spec.timeout")
    fix = "give the chart's name alone, and the URL to `helm_repository`"
    _check(chart, "(?s)(?!.*://).+", f"{id}.spec.chart", "a chart's name", fix)
    if _is_over_http(repository):
        fix = "write `redis` for `bitnami/redis`"
        _check(chart, "[^/]+", f"{id}.spec.chart", "a chart of an HTTP repository", fix)
    fix = 'put it in quotes, as in "1.10"; None follows the newest'
    _check(version, "(?s).+", f"{id}.spec.chart.spec.version", "a version", fix)
    fix = "use up to 53 lower-case letters, digits, `-` and `.`"
    _check(release_name, "[a-z0-9.-]{1,53}", f"{id}.spec.releaseName", "a release's name", fix)
    source = cases(
        lambda each: _source(id, each, repository_namespace, more.get("namespace")), repository
    )
    action = {"crds": crds, "timeout": timeout, "remediation": {"retries": retries}}
    own = {
        "chart": {"spec": {"chart": chart, "version": version, "sourceRef": source}},
        "interval": interval,
        "releaseName": release_name,
        "targetNamespace": target_namespace,
        "install": action,
        "upgrade": action,
        "valuesFrom": values_from,
        "values": layered(values, f"{id}.spec.values"),
    }
    options: dict[str, Any] = {"ready_when": is_ready, **more}
    if noted := provided.annotation(_provided(id, provides_crds)):
        given = mappings.pairs(or_default(more.get("annotations"), {}))
        options["annotations"] = mappings.from_pairs([*given, *noted.items()])
    body = layered([own, spec], f"{id}.spec")
    return declare(id, "helm.toolkit.fluxcd.io/v2", "HelmRelease", name, options, spec=body)


def _invalid(path: str, message: str, fix: str) -> RenderError:
    return refuse("INVALID_VALUE", message, fix=fix, path=path)


def _check(value: Any, pattern: str, path: str, what: str, fix: str) -> None:
    if type(value) in (int, float) or (isinstance(value, str) and not re.fullmatch(pattern, value)):
        raise _invalid(path, f"Flux does not take this as {what}", fix)


def _check_duration(value: Any, path: str) -> None:
    _check(value, _DURATION, path, "a duration", "use `ms`, `s`, `m` and `h`, as in `1h30m`")


def _is_over_http(repository: Any) -> bool:
    if not isinstance(repository, ResourceHandle):
        return False
    template = repository._resource.template
    url = dig(template, "spec", "url") if template["kind"] == "HelmRepository" else None
    return isinstance(url, str) and url.startswith("http")


def _type_of_repository(url: Any) -> Any:
    if isinstance(url, str):
        return "oci" if url.startswith("oci://") else None
    if type_of(url) != STRING:
        return None  # refused when the URL itself is checked
    is_oci = build.method(node_of(url), "startsWith", BOOL, "oci://")
    return choose(is_oci, "oci", "default")


def _source(id_: str, repository: Any, namespace: Any, own_namespace: Any) -> dict[str, Any]:
    path, fix = f"{id_}.repository", "pass what `helm_repository(...)` returned, or its name"
    if type_of(repository) == STRING:
        if isinstance(repository, str) and "/" in repository:
            raise _invalid(path, "`repository` is a HelmRepository, not a URL or a path", fix)
        return {"kind": "HelmRepository", "name": repository, "namespace": namespace}
    declared = repository._resource if isinstance(repository, ResourceHandle) else None
    if (
        declared is None
        or type_of(repository) != declared.kind.type  # its metadata
        or not declared.kind.api_version.startswith(f"{_SOURCE_GROUP}/")
        or declared.kind.kind not in _SOURCES
    ):
        if declared and declared.kind.kind == "OCIRepository":
            fix = "declare the release with `resource(...)`, and name it in `spec.chartRef`"
        raise _invalid(path, f"Flux takes no chart from a {type_name(repository)}", fix)
    if namespace is not None:
        message = "the repository's handle has its namespace already"
        raise _invalid(path, message, "remove `repository_namespace`")
    written = declared.template["metadata"].get("namespace")
    if written is not None and not decide(repository._exists):
        # Where this graph does not make it, something else does.
        namespace = written if isinstance(written, str) else from_node(written)
    elif written is not None or own_namespace is not None:
        namespace = repository.metadata.namespace
    return {"kind": declared.kind.kind, "name": repository.metadata.name, "namespace": namespace}


def _provided(id_: str, given: Any) -> list[str]:
    path = f"{id_}.provides_crds"
    fix = 'list API groups or kinds, as in `["cert-manager.io", "Cluster.postgresql.cnpg.io"]`'
    if given is None:
        return []
    if holds_symbolic(given) or not isinstance(given, list | tuple):
        raise _invalid(path, "`provides_crds` takes a list of constant strings", fix)
    entries = []
    for each in given:
        text = each if isinstance(each, str) else ""
        if slashed := re.fullmatch(rf"({_GROUP})(?:/v\w+)?/({_KIND})", text):
            text = f"{slashed[2]}.{slashed[1]}"
        if not re.fullmatch(rf"(?:{_KIND}\.)?{_GROUP}", text):
            raise _invalid(path, f"`{each}` is neither an API group nor a kind with its group", fix)
        entries.append(text)
    return entries
