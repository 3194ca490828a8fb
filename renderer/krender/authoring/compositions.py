"""`@composition`: a function from a spec to resources and a status."""

from __future__ import annotations

import functools
import inspect
import re
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Concatenate, Generic, Literal, TypeVar

from krender.authoring.declarations import Published, checked_wave, declare
from krender.authoring.models import Model
from krender.authoring.models.fields import model_type
from krender.core.diagnostics import Location, RenderError, refuse, user_location
from krender.core.frozen import frozen
from krender.core.keys import ARTIFACT_BINDINGS_FIELD
from krender.core.objects import split_api_version
from krender.expr.types import INT, STRING, ListOf, MapOf, Member, Struct
from krender.schemas.catalog import Kind, object_meta
from krender.validation.names import check_rgd_names

Spec = TypeVar("Spec", bound=Model)
Status = TypeVar("Status", bound=Model | None)
Scope = Literal["Namespaced", "Cluster"]


class Metadata(typing.Protocol):
    """The instance's own metadata, for a composition's second parameter."""

    @property
    def name(self) -> str: ...
    @property
    def namespace(self) -> str: ...
    @property
    def uid(self) -> str: ...
    @property
    def labels(self) -> dict[str, str]: ...
    @property
    def annotations(self) -> dict[str, str]: ...


class CrdOptions(typing.TypedDict, total=False):
    """Of the CRD that kro generates, in the spelling of an RGD's `schema`."""

    metadata: Mapping[str, Mapping[str, str]]
    shortNames: Sequence[str]
    categories: Sequence[str]
    plural: str


class Condition(Model):
    """An entry of a status's `conditions`. A `status` of None is `Unknown`."""

    type: str
    status: bool | None = None
    reason: str | None = None
    message: str | None = None


@frozen
class Column:
    """A column of `kubectl get`. The path is in the cluster's spelling: `.status.readyReplicas`."""

    name: str
    path: str
    description: str | None = None
    wide: bool = False  # shown only with `-o wide`
    type: Literal["string", "integer", "number", "boolean", "date"] | None = None  # path unchecked


@frozen
class Definition:
    """What a composition says of its RGD."""

    api_version: str
    kind: str
    name: str
    scope: Scope
    artifact_bindings: bool | None
    wave: int | None
    columns: tuple[Column, ...]
    location: Location | None
    extras: Mapping[str, Any] | None = None  # the RGD's `labels` and `annotations`, and `crd`

    @property
    def group(self) -> str:
        return split_api_version(self.api_version)[0]


class Composition(Generic[Spec, Status]):
    def __init__(
        self,
        definition: Definition,
        function: Callable[..., Any],
        models: Callable[[], tuple[type[Model], type[Model] | None, bool]],
    ) -> None:
        self.definition, self.function, self._models = definition, function, models
        declare("a composition", Published(self, definition.location))

    @functools.cached_property
    def _signature(self) -> tuple[type[Model], type[Model] | None, bool]:
        return self._models()  # late, since an annotation may name a class defined further down

    @property
    def spec(self) -> type[Model]:
        return self._signature[0]

    @property
    def status(self) -> type[Model] | None:
        return self._signature[1]

    @property
    def takes_metadata(self) -> bool:
        return self._signature[2]

    @functools.cached_property
    def kind(self) -> Kind:
        """Its instances, as resources of another composition."""
        name, namespaced = f"{self.definition.api_version}.{self.definition.kind}", self.namespaced
        declared = model_type(self.status).members if self.status else {}
        status = {
            key: replace(each, inferred=True)
            for key, each in declared.items()
            if key != "conditions"
        }
        members = {
            "apiVersion": Member(STRING),
            "kind": Member(STRING),
            "metadata": Member(object_meta()),
            "spec": Member(self.spec_with_bindings),
            "status": Member(Struct(f"{name}Status", lambda: {**_kro_status(), **status})),
        }
        struct = Struct(name, lambda: members)
        return Kind(self.definition.api_version, self.definition.kind, namespaced, struct)

    @property
    def spec_with_bindings(self) -> Struct:
        spec, bindings = model_type(self.spec), Member(MapOf(MapOf(STRING)))
        return Struct(spec.name, lambda: {**spec.members, ARTIFACT_BINDINGS_FIELD: bindings})

    @property
    def namespaced(self) -> bool:
        return self.definition.scope == "Namespaced"

    def __call__(
        self, spec: Spec, meta: Metadata | None = None, *, id: str | None = None
    ) -> Status:
        """Inside another composition: adds its resources there, with `id` before each of theirs."""
        from krender.trace.running import inline

        return typing.cast(Status, inline(self, spec, meta, id))


def _kro_status() -> dict[str, Member]:
    texts = ("type", "status", "reason", "message", "lastTransitionTime")
    fields = {name: Member(STRING) for name in texts} | {"observedGeneration": Member(INT)}
    return {
        "state": Member(STRING),
        "conditions": Member(ListOf(Struct("Condition", lambda: fields))),
    }


def _invalid(message: str, fix: str) -> RenderError:
    return refuse("INVALID_COMPOSITION", message, fix=fix)


def kebab_case(kind: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", kind).lower()


def define(
    api_version: str,
    kind: str,
    name: str | None,
    scope: Scope,
    artifact_bindings: bool | None,
    wave: int | None,
    printer_columns: Sequence[Column],
) -> Definition:
    if not isinstance(api_version, str) or not isinstance(kind, str):
        raise _invalid("`api_version` and `kind` must be strings", 'write `kind="WebApp"`')
    if scope not in ("Namespaced", "Cluster"):
        raise _invalid("`scope` is `Namespaced` or `Cluster`", "use one of the two")
    if not all(isinstance(each, Column) for each in printer_columns):
        raise _invalid(
            "`printer_columns` takes a list of Column", 'write `Column("URL", ".status.url")`'
        )
    definition = Definition(
        api_version if "/" in api_version else f"kro.run/{api_version}",
        kind,
        kebab_case(kind) if name is None else name,
        scope,
        artifact_bindings,
        checked_wave(wave),
        tuple(printer_columns),
        user_location(),
    )
    check_rgd_names(definition.api_version, definition.kind, definition.name, definition.location)
    return definition


def with_extras(definition: Definition, labels: Any, annotations: Any, crd: Any) -> Definition:
    if not (labels or annotations or crd):
        return definition
    from krender.authoring.rgd_extras import checked_extras

    return replace(definition, extras=checked_extras(labels, annotations, crd))


def composition(
    *,
    api_version: str,
    kind: str,
    name: str | None = None,
    scope: Scope = "Namespaced",
    artifact_bindings: bool | None = None,
    wave: int | None = None,
    printer_columns: Sequence[Column] = (),
    labels: Mapping[str, str] | None = None,
    annotations: Mapping[str, str] | None = None,
    crd: CrdOptions | None = None,
) -> Callable[[Callable[Concatenate[Spec, ...], Status]], Composition[Spec, Status]]:
    """Make an RGD of a function. Its annotations give the spec and the status."""
    definition = define(api_version, kind, name, scope, artifact_bindings, wave, printer_columns)
    definition = with_extras(definition, labels, annotations, crd)

    def decorate(function: Callable[Concatenate[Spec, ...], Status]) -> Composition[Spec, Status]:
        names = dict(inspect.currentframe().f_back.f_locals)  # type: ignore[union-attr]
        return Composition(definition, function, lambda: _models_of(function, names))

    return decorate


def _is_model(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Model)


def _models_of(
    function: Callable[..., Any], names: Mapping[str, Any]
) -> tuple[type[Model], type[Model] | None, bool]:
    fix = "write `def name(spec: MySpec) -> MyStatus:`, with `-> None` for no status"
    try:
        hints = typing.get_type_hints(function, localns=dict(names))
    except NameError as error:
        raise _invalid(f"an annotation cannot be read: {error}", "import it at run time") from None
    parameters = list(inspect.signature(function).parameters)
    if not 1 <= len(parameters) <= 2 or not _is_model(hints.get(parameters[0])):
        raise _invalid("a composition takes its spec, which is a Model, and may take `meta`", fix)
    if len(parameters) == 2 and hints.get(parameters[1]) is not Metadata:
        raise _invalid("a second parameter is the instance's metadata", "write `meta: Metadata`")
    status = hints.get("return")
    if status is not type(None) and not _is_model(status):
        raise _invalid("a composition's return annotation is a Model or None", fix)
    return hints[parameters[0]], status if _is_model(status) else None, len(parameters) == 2


def publish(comp: Composition[Any, Any]) -> None:
    """Render the RGD of an imported composition with this file."""
    declare("`publish`", Published(checked_composition(comp), user_location()))


def checked_composition(comp: object) -> Composition[Any, Any]:
    if not isinstance(comp, Composition):
        raise _invalid(
            "this is not a composition", "decorate the function with `@composition(...)`"
        )
    if getattr(comp.function, "__module__", "").startswith("krender.integrations."):
        # No line of it is the user's, so its problems are reported where it is used.
        comp.definition = replace(comp.definition, location=user_location())
    return comp
