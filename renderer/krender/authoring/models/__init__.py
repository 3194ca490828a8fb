"""`Model` and `Field`: the spec and the status of a composition."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self, dataclass_transform

import pydantic
from pydantic_core import PydanticUndefined

from krender.authoring.models.options import OPTION_NAMES, Options
from krender.authoring.models.source import field_location, note_definition
from krender.core.diagnostics import Diagnostic, RenderError, refuse, suggest, user_location

# `schema`, `json` and `copy` are fair names for fields; the methods they hide are deprecated.
warnings.filterwarnings(
    "ignore", r'Field name "\w+" in ".*" shadows an attribute in parent "Model"'
)

_CONFIG = pydantic.ConfigDict(
    extra="forbid",
    frozen=True,
    protected_namespaces=(),
    defer_build=True,  # values are checked by the API server's rules, so it is seldom built
)
_IN_CEL = 'state a rule in CEL with Field(validation="..."), and derive a value in a property'


def Field(
    default: Any = PydanticUndefined,
    *,
    default_factory: Callable[[], Any] | None = None,
    name: str | None = None,
    description: str | None = None,
    ge: float | None = None,
    gt: float | None = None,
    le: float | None = None,
    lt: float | None = None,
    min_length: int | None = None,
    max_length: int | None = None,
    pattern: str | None = None,
    unique_items: bool = False,
    list_type: Literal["atomic", "set", "map"] | None = None,
    list_map_keys: str | Sequence[str] = (),
    immutable: bool = False,
    validation: str | Sequence[str] = (),
    crd_required: bool | None = None,
) -> Any:
    """A field's default and constraints, all of which the cluster enforces.

    `name` is its name in the cluster. `min_length` and `max_length` count a string's characters or
    a list's items. `pattern` is RE2, and matches anywhere unless it is anchored. `validation` is
    one or more CEL rules on `self`, in the cluster's spelling. `crd_required` says whether the CRD
    lists the field as required, where that must stay as an existing RGD has it.
    """
    list_map_keys, validation = _as_tuple(list_map_keys), _as_tuple(validation)
    arguments = locals()
    info: Any = pydantic.Field(default, default_factory=default_factory)  # type: ignore[call-overload]
    info.metadata.append(Options(**{option: arguments[option] for option in OPTION_NAMES}))
    return info


def _as_tuple(value: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)  # type: ignore[return-value]


if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass

    @dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(Field,))
    class _ModelMeta(ModelMetaclass): ...

else:
    _ModelMeta = type(pydantic.BaseModel)


class Model(pydantic.BaseModel, metaclass=_ModelMeta):
    """The base of specs and statuses. `storage_size` is `storageSize` in the cluster."""

    model_config = _CONFIG

    if not TYPE_CHECKING:  # type checkers derive the constructor from the fields

        def __init__(self, /, **values):
            from krender.authoring.models.values import fill_checked
            from krender.trace.models import fill_symbolic, note_place
            from krender.trace.values import holds_symbolic

            note_place(type(self))
            if holds_symbolic(values):
                fill_symbolic(self, values)
            else:
                fill_checked(self, values)

        def __setattr__(self, name, value):
            raise _frozen(self, name)

        def __delattr__(self, name):
            raise _frozen(self, name)

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        note_definition(cls)
        if found := _python_only(cls):
            raise RenderError(*found)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy with some fields changed. Unlike pydantic's, it checks them."""
        kept = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self)(**{**kept, **(update or {})})


def _frozen(model: Model, name: str) -> RenderError:
    known = type(model).model_fields
    copy = f"make a changed copy with .model_copy(update={{{name!r}: ...}})"
    return refuse(
        "MODEL_FROZEN",
        f"a {type(model).__name__} cannot be changed once it is made",
        fix=copy if name in known else suggest(name, known),
        path=name,
    )


def _python_only(cls: type[Model]) -> list[Diagnostic]:
    """What would make a value in Python other than it is in the cluster."""
    found = {
        name: (f"the cluster cannot run `{name}`", _IN_CEL)
        for group in cls.__pydantic_decorators__.__dataclass_fields__
        for name in getattr(cls.__pydantic_decorators__, group)
    }
    for name in cls.__private_attributes__:
        found[name] = (f"the cluster cannot keep `{name}`", "drop the `_`, or make it a ClassVar")
    for name in ("__init__", "model_post_init"):
        if not cls.__private_attributes__ and getattr(cls, name) is not getattr(Model, name):
            found[name] = (f"the cluster cannot run `{name}`", _IN_CEL)
    if changed := [key for key, value in cls.model_config.items() if _CONFIG.get(key) != value]:
        found["model_config"] = (
            f"the cluster does not follow `{changed[0]}`",
            "remove the setting",
        )
    return [
        Diagnostic("MODEL_RUNS_PYTHON", message, fix, field_location(cls, name) or user_location())
        for name, (message, fix) in found.items()
    ]
