"""`resource_graph`: a composition as two builders."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from krender.authoring.compositions import (
    Column,
    Composition,
    CrdOptions,
    Metadata,
    Scope,
    Spec,
    define,
    with_extras,
)
from krender.authoring.models import Model
from krender.authoring.models.fields import model_type
from krender.core.diagnostics import refuse


@dataclass(frozen=True)
class Schema(Generic[Spec]):
    """The instance, as the builders see it."""

    spec: Spec
    metadata: Metadata


def resource_graph(
    *,
    api_version: str,
    kind: str,
    spec: type[Spec],
    resources: Callable[[Schema[Spec]], Mapping[str, Any]],
    status: type[Model] | None = None,
    status_builder: Callable[[Schema[Spec], Mapping[str, Any]], Any] | None = None,
    name: str | None = None,
    scope: Scope = "Namespaced",
    artifact_bindings: bool | None = None,
    wave: int | None = None,
    printer_columns: Sequence[Column] = (),
    labels: Mapping[str, str] | None = None,
    annotations: Mapping[str, str] | None = None,
    crd: CrdOptions | None = None,
) -> Composition[Spec, Any]:
    """`resources(schema)` gives handles by id; `status_builder(schema, resources)` the status."""
    definition = define(api_version, kind, name, scope, artifact_bindings, wave, printer_columns)
    definition = with_extras(definition, labels, annotations, crd)
    for model in (spec, status or spec):
        model_type(model)
    if (status is None) != (status_builder is None):
        message = "`status` and `status_builder` go together"
        raise refuse("INVALID_COMPOSITION", message, fix="give both, or neither")

    def build(given: Spec, meta: Metadata) -> Any:
        from krender.trace.running import call_user

        schema = Schema(given, meta)
        handles = _by_id(call_user(resources, schema))
        return call_user(status_builder, schema, handles) if status_builder else None

    return Composition(definition, build, lambda: (spec, status, True))


def _by_id(returned: Any) -> Mapping[str, Any]:
    from krender.authoring.handles import ResourceHandle
    from krender.trace.session import session

    if not isinstance(returned, Mapping):
        message = "`resources` must return its handles by id"
        raise refuse("INVALID_COMPOSITION", message, fix='end it with `return {"app": app}`')
    for key, handle in returned.items():
        if isinstance(handle, ResourceHandle) and session("").full_id(key) != handle._resource.id:
            message = f"the resource `{handle._resource.id}` is returned under the key `{key}`"
            raise refuse("INVALID_COMPOSITION", message, fix="use each resource's id as its key")
    return returned
