"""What the short forms share. This file is not rewritten, so it tests no value with `if`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from krender.authoring import options
from krender.authoring.handles import ResourceHandle
from krender.authoring.resources import resource
from krender.core.diagnostics import refuse
from krender.expr.types import STRING
from krender.trace import mappings, runs
from krender.trace.places import or_default
from krender.trace.reading import cases, type_of

_Function = TypeVar("_Function", bound=Callable[..., Any])
COMMON = ("namespace", "labels", "annotations")
_CONTAINER = {
    "command": "command",
    "args": "args",
    "env_from": "envFrom",
    "resources": "resources",
    "readiness_probe": "readinessProbe",
    "liveness_probe": "livenessProbe",
    "volume_mounts": "volumeMounts",
}
_OF_POD = (*_CONTAINER, "env", "port", "ports", "volumes", "service_account")
POD = (*COMMON, *_OF_POD)


def takes(more: tuple[str, ...]) -> Callable[[_Function], _Function]:
    """Refuses an unknown argument with a suggestion, before Python misses a required one."""

    def decorate(function: _Function) -> _Function:
        code = function.__code__
        known = (*code.co_varnames[: code.co_argcount + code.co_kwonlyargcount], *more)

        @functools.wraps(function)
        def checked(*args: Any, **given: Any) -> Any:
            options.refuse_unknown({name: None for name in given if name not in known}, known)
            return function(*args, **given)

        return cast(_Function, checked)

    return decorate


def if_given(value: Any, make: Callable[[Any], Any], also: Any = None) -> Any:
    """`make(value)` wherever the value is not None. `also` is a list that follows that one."""

    def both(each: Any, others: Any) -> Any:
        if each is None or others is None:
            return others if each is None else make(each)
        return [*make(each), *runs.parts_of(others)]

    return cases(both, value, also, none=True)


def declare(
    id_: str, api_version: str, kind: str, name: str, more: Mapping[str, Any], **body: Any
) -> Any:
    metadata = {"name": name, **{key: more.get(key) for key in COMMON}}
    manifest = {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}
    return resource(id_, manifest, **{key: more[key] for key in more if key not in COMMON})


def _variables(env: Any) -> Any:
    def variable(name: Any, value: Any) -> Any:
        return {"name": name, "valueFrom" if mappings.is_mapping(value) else "value": value}

    if not mappings.is_mapping(env):
        return env
    return runs.map_parts(
        mappings.items(env), lambda pair: [if_given(pair[1], functools.partial(variable, pair[0]))]
    )


def pod_template(
    name: str, image: str, more: Mapping[str, Any], **pod: Any
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The template, and the arguments that are left for the workload itself."""
    container = {
        "name": name,
        "image": image,
        **{field: more.get(argument) for argument, field in _CONTAINER.items()},
        "env": if_given(more.get("env"), _variables),
        "ports": if_given(more.get("port"), lambda n: [{"containerPort": n}], more.get("ports")),
    }
    pod |= {"serviceAccountName": more.get("service_account"), "containers": [container]}
    # `app` comes last, since the selector must match whatever else is given.
    given = mappings.pairs(or_default(more.get("labels"), {}))
    labels = mappings.from_pairs([*given, ("app", name)])
    template = {"metadata": {"labels": labels}, "spec": {**pod, "volumes": more.get("volumes")}}
    return template, {key: more[key] for key in more if key not in _OF_POD} | {"labels": labels}


def workload(
    id_: str, kind: str, name: str, image: str, spec: dict[str, Any], more: Mapping[str, Any]
) -> Any:
    template, rest = pod_template(name, image, more)
    spec = {**spec, "selector": {"matchLabels": {"app": name}}, "template": template}
    return declare(id_, "apps/v1", kind, name, rest, spec=spec)


def backend(service: Any, port: Any) -> dict[str, Any]:
    def numbered(given: Any) -> Any:
        if given is None and not isinstance(service, ResourceHandle):
            message = "a Service that is given by name needs `port=`"
            raise refuse("MISSING_FIELD", message, fix="give `port=`, or the Service's handle")
        if given is None:
            return {"number": service.spec.ports[0].port}
        return {"name" if type_of(given) == STRING else "number": given}

    name = service.metadata.name if isinstance(service, ResourceHandle) else service
    return {"service": {"name": name, "port": cases(numbered, port, none=True)}}


def scale_target(target: Any) -> Any:
    def reference(each: Any) -> Any:
        if not isinstance(each, ResourceHandle):
            return mappings.from_pairs([("apiVersion", "apps/v1"), *mappings.pairs(each)])
        kind = each._resource.kind
        return {"apiVersion": kind.api_version, "kind": kind.kind, "name": each.metadata.name}

    return cases(reference, target)
