"""`instance`: one custom resource, beside the RGDs or as a part of another graph."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from krender.authoring.compositions import Composition, Metadata, Spec, Status, checked_composition
from krender.authoring.declarations import checked_wave, declare
from krender.authoring.models import Model
from krender.authoring.models.values import from_cluster, to_cluster
from krender.authoring.plain import as_json
from krender.core.diagnostics import Location, refuse, user_location
from krender.core.frozen import frozen
from krender.trace.values import running

if TYPE_CHECKING:
    from krender.authoring.handles import Handle

    _Spec = TypeVar("_Spec", covariant=True)
    _Status = TypeVar("_Status", covariant=True)

    class InstanceHandle(Handle, Generic[_Spec, _Status]):
        @property
        def metadata(self) -> Metadata: ...
        @property
        def spec(self) -> _Spec: ...
        @property
        def status(self) -> _Status: ...


@frozen
class Instance:
    composition: Composition[Any, Any]
    name: str
    namespace: str | None
    spec: Model
    artifacts: Any
    labels: Any
    annotations: Any
    wave: int | None
    location: Location | None


def instance(
    comp: Composition[Spec, Status],
    name: str,
    *,
    spec: Spec | Mapping[str, Any],
    namespace: str | None = None,
    artifacts: Mapping[str, Mapping[str, str]] | None = None,
    labels: Mapping[str, str | None] | None = None,
    annotations: Mapping[str, str | None] | None = None,
    wave: int | None = None,
    id: str | None = None,
    **options: Any,
) -> InstanceHandle[Spec, Status]:
    """`spec` is a model, or a dict in the cluster's spelling.

    Inside a composition it takes `id=` and a resource's options, and returns a handle.
    """
    comp = checked_composition(comp)
    inside = running.trace is not None
    if (id is None) == inside or (wave is not None if inside else options):
        takes = "`id=` and no `wave=`" if inside else f"no `{next(iter(options), 'id')}`"
        raise refuse(
            "UNKNOWN_ARGUMENT",
            f"{'inside' if inside else 'outside'} a composition, `instance` takes {takes}",
            fix="change the arguments to match",
        )
    if inside:
        from krender.authoring.nested import nested_instance

        metadata = {
            "name": name,
            "namespace": namespace,
            "labels": labels,
            "annotations": annotations,
        }
        return nested_instance(comp, id, metadata, spec, artifacts, options)  # type: ignore[no-any-return]
    made = Instance(
        comp,
        name,
        namespace,
        as_spec(comp, spec),
        as_json(artifacts or {}),
        as_json(labels or {}),
        as_json(annotations or {}),
        checked_wave(wave),
        user_location(),
    )
    declare("an instance", made)
    return None  # type: ignore[return-value]


def as_spec(comp: Composition[Any, Any], spec: Any) -> Model:
    if isinstance(spec, Model) and type(spec) is not comp.spec:
        raise refuse(
            "TYPE_MISMATCH",
            f"{comp.definition.kind} takes a {comp.spec.__name__}, not a {type(spec).__name__}",
            fix=f"write `spec={comp.spec.__name__}(...)`",
        )
    # Checked again, and copied: a list inside it may have been changed since it was made.
    return from_cluster(comp.spec, to_cluster(spec) if isinstance(spec, Model) else spec)
