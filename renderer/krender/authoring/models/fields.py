"""A model's fields as the cluster has them. Read once for each class, when it is first used."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic.fields import FieldInfo

from krender.authoring.models import Model
from krender.authoring.models.options import bad_option, check_options, merged, problem
from krender.authoring.models.patterns import matcher
from krender.authoring.models.shapes import Shape, shape_of, unsupported
from krender.authoring.models.source import field_location
from krender.core.diagnostics import Problems, RenderError, refuse
from krender.core.frozen import changed, frozen
from krender.expr.types import Member, Struct

_READABLE_IN_CEL = re.compile(r"[A-Za-z_./-][A-Za-z0-9_./-]*")


@frozen
class ModelField:
    python_name: str
    name: str
    shape: Shape
    default: Any = None  # None where there is none
    bare: bool = False  # the default is its model's own, which `{}` says

    @property
    def required(self) -> bool:
        return self.default is None and not self.shape.nullable

    @property
    def member(self) -> Member:
        return Member(self.shape.type, self.required, self.default is not None, self.python_name)


_READ: dict[type, tuple[Struct, Mapping[str, ModelField]]] = {}
_READING: list[type] = []


def model_type(cls: type) -> Struct:
    """The model as a struct. Refuses each field that the cluster cannot hold as Python does."""
    return _read(cls)[0]


def model_fields(cls: type) -> Mapping[str, ModelField]:
    """By their names in Python."""
    return _read(cls)[1]


def cluster_name(python_name: str) -> str:
    first, *others = python_name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in others)


class at_field:
    """Keep a refusal raised inside, placed at the field unless a nested model has placed it."""

    def __init__(self, problems: Problems, cls: type, python_name: str) -> None:
        self.problems, self.cls, self.name = problems, cls, python_name

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if not isinstance(error, RenderError):
            return False
        location, path = field_location(self.cls, self.name), f"{self.cls.__name__}.{self.name}"
        for each in error.diagnostics:
            self.problems.add(each if each.path else replace(each, location=location, path=path))
        return True


def _read(cls: type) -> tuple[Struct, Mapping[str, ModelField]]:
    if isinstance(cls, type) and cls in _READ:
        return _READ[cls]
    if not (isinstance(cls, type) and issubclass(cls, Model)):
        message = f"`{getattr(cls, '__name__', cls)}` is not a krender Model"
        raise refuse("MODEL_UNSUPPORTED_TYPE", message, fix="derive it from krender.Model")
    if cls in _READING:
        raise unsupported(
            f"{cls.__name__} contains itself, and a CRD's schema cannot",
            "write a model for each level, or dict[str, Any] for free-form data",
        )
    _READING.append(cls)
    try:
        fields = _fields(cls)
    finally:
        _READING.pop()
    members = {each.name: each.member for each in fields.values()}
    _READ[cls] = Struct(f"{cls.__module__}.{cls.__name__}", lambda: members, cls), fields
    return _READ[cls]


def _fields(cls: type[Model]) -> dict[str, ModelField]:
    if not all(getattr(info, "_complete", True) for info in cls.model_fields.values()):
        cls.model_rebuild(raise_errors=False)  # an annotation names a class defined after it
    problems = Problems()
    fields: dict[str, ModelField] = {}
    for python_name, info in cls.model_fields.items():
        with at_field(problems, cls, python_name):
            field = _field(python_name, info)
            _check_name(field.name, {each.name: each.python_name for each in fields.values()})
            fields[python_name] = field
    problems.raise_errors()
    return fields


def _field(python_name: str, info: FieldInfo) -> ModelField:
    shape = shape_of(info.annotation, model_type)
    shape = changed(shape, options=merged(shape.options, [info]))
    level: Shape | None = shape
    while level:
        check_options(level.options, level.type)
        if level.options.pattern:
            matcher(level.options.pattern)
        level = level.item
    name = cluster_name(python_name) if shape.options.name is None else shape.options.name
    if shape.options.crd_required and shape.nullable:
        raise bad_option("a field that the CRD requires is never None", "remove `| None`")
    bare = isinstance(shape.type, Struct) and info.default_factory is shape.type.model
    return ModelField(python_name, name, shape, _default(info, shape), bare)


def _check_name(name: str, taken: Mapping[str, str]) -> None:
    if name in taken:
        raise bad_option(
            f"`{taken[name]}` is also called `{name}` in the cluster",
            'rename one, or give it Field(name="...")',
        )
    if not _READABLE_IN_CEL.fullmatch(name):
        raise bad_option(
            f"CEL cannot read a field called `{name}`",
            'give it Field(name="...") with ASCII letters, digits and _ . - /, not a digit first',
        )


def _bad_default(message: str, fix: str) -> RenderError:
    return problem("MODEL_INVALID_DEFAULT", message, fix)


def _default(info: FieldInfo, shape: Shape) -> Any:
    from krender.authoring.models.values import checked_default

    # pydantic 2.11 takes its own method for the default of a field called `schema` or `json`.
    if info.is_required() or getattr(info.default, "__qualname__", "").startswith("BaseModel."):
        return None
    default = _made(info) if info.default_factory else info.default
    if default is None and not shape.nullable:
        raise _bad_default("the default is None, which the type rules out", "add `| None` to it")
    if default is not None and shape.nullable:
        raise _bad_default(
            "the cluster takes None for left out, and would put the default in its place",
            "remove `| None`, or make the default None",
        )
    return None if default is None else checked_default(shape, default)


def _made(info: FieldInfo) -> Any:
    if info.default_factory_takes_validated_data:
        raise _bad_default(
            "the cluster cannot work out a default from other fields",
            "make the field optional, and choose the value in the composition",
        )
    first, second = (info.get_default(call_default_factory=True) for _ in range(2))
    if first != second:
        raise _bad_default(
            "the factory gives a new value each time, and the cluster keeps one default",
            "give a constant, or make the field required",
        )
    return first
