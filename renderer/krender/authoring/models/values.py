"""Values checked against a model as the API server will check them.

pydantic's own validation is not used: it coerces where the server does not, and its errors quote
the value, which may be a secret.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from enum import Enum
from typing import Any, TypeVar

from krender.authoring.models import Model
from krender.authoring.models.fields import ModelField, model_fields, model_type
from krender.authoring.models.options import NO_OPTIONS, Options
from krender.authoring.models.patterns import matcher
from krender.authoring.models.shapes import Shape
from krender.core.diagnostics import Diagnostic, RenderError, suggest, user_location
from krender.expr.types import BOOL, DOUBLE, DYN, INT, STRING, ListOf, MapOf, Scalar, Struct, Type

M = TypeVar("M", bound=Model)

_INT64 = range(-(2**63), 2**63)
_PYTHON_NAMES = {STRING: "str", INT: "int", DOUBLE: "float", BOOL: "bool"}
_BOUNDS = (
    ("ge", operator.ge, "at least"),
    ("gt", operator.gt, "more than"),
    ("le", operator.le, "at most"),
    ("lt", operator.lt, "less than"),
)
_FREE_FORM: dict[type, Shape] = {
    bool: Shape(BOOL),
    str: Shape(STRING),
    int: Shape(INT),
    float: Shape(DOUBLE),
    list: Shape(ListOf(DYN), item=Shape(DYN)),
    tuple: Shape(ListOf(DYN), item=Shape(DYN)),
    Mapping: Shape(MapOf(DYN), item=Shape(DYN)),
}


def fill(model: Model, values: Mapping[str, Any]) -> None:
    """Give a new model its fields, unchecked. Those left out get their defaults."""
    state = {
        name: values[name] if name in values else _copy_of_default(field)
        for name, field in model_fields(type(model)).items()
    }
    object.__setattr__(model, "__dict__", state)
    object.__setattr__(model, "__pydantic_fields_set__", set(values))
    object.__setattr__(model, "__pydantic_extra__", None)
    object.__setattr__(model, "__pydantic_private__", None)


def fill_checked(model: Model, values: Mapping[str, Any]) -> None:
    reader = Reader(cluster=False)
    checked = reader.fields(type(model), values, type(model).__name__)
    reader.raise_problems()
    fill(model, checked)


def from_cluster(cls: type[M], data: Mapping[str, Any], path: str = "spec") -> M:
    """The model for a dict in the cluster's spelling, with every problem in it refused."""
    reader = Reader(cluster=True)
    model: M = reader.value(Shape(model_type(cls)), data, path)
    reader.raise_problems()
    return model


def to_cluster(model: Model) -> dict[str, Any]:
    """JSON values in the cluster's spelling, with the defaults and without what is None."""
    return {
        field.name: to_json(value)
        for name, field in model_fields(type(model)).items()
        if (value := getattr(model, name)) is not None
    }


def to_json(value: Any) -> Any:
    if type(value) is str:
        return value
    if isinstance(value, Model):
        return to_cluster(value)
    if isinstance(value, list):
        return [to_json(each) for each in value]
    if isinstance(value, dict):
        return {key: to_json(each) for key, each in value.items()}
    return value.value if isinstance(value, Enum) else value


def checked_default(shape: Shape, default: Any) -> Any:
    reader = Reader(cluster=False)
    checked = reader.value(shape, default, "default")
    if reader.problems:
        first = reader.problems[0]
        message = f"the {first.path} does not fit: {first.message}"
        raise RenderError(replace(first, code="MODEL_INVALID_DEFAULT", message=message, path=None))
    return checked


def _copy_of_default(field: ModelField) -> Any:
    return (
        deepcopy(field.default) if isinstance(field.default, (list, dict, Model)) else field.default
    )


class Reader:
    """Makes Python values out of given ones, in Python's spelling or the cluster's."""

    def __init__(self, *, cluster: bool) -> None:
        self.cluster = cluster
        self.problems: list[Diagnostic] = []

    def raise_problems(self) -> None:
        if self.problems:
            raise RenderError(*self.problems)

    def add(self, path: str, message: str, fix: str, code: str = "MODEL_INVALID_VALUE") -> None:
        self.problems.append(Diagnostic(code, message, fix, user_location(), path, sensitive=True))

    def fields(self, cls: type, given: Mapping[Any, Any], path: str) -> dict[str, Any]:
        known = {f.name if self.cluster else f.python_name: f for f in model_fields(cls).values()}
        fixes = {key: suggest(str(key), known) for key in given if key not in known}
        for key, fix in fixes.items():
            message = f"{cls.__name__} has no field `{key}`"
            self.add(f"{path}.{key}", message, fix, "MODEL_UNKNOWN_FIELD")
        values = {}
        for key, field in known.items():
            # The API server drops a null, and then treats the field as left out.
            left_out = given.get(key) is None and (
                self.cluster or field.shape.nullable or key not in given
            )
            if not left_out:
                values[field.python_name] = self.value(field.shape, given[key], f"{path}.{key}")
            elif field.required and not any(f"`{key}`" in fix for fix in fixes.values()):
                message = f"{cls.__name__} needs `{key}`"
                self.add(f"{path}.{key}", message, f"give `{key}`", "MODEL_MISSING_FIELD")
        return values

    def value(self, shape: Shape, value: Any, path: str) -> Any:
        if shape.options is NO_OPTIONS:
            return self.typed(shape, value, path)
        before = len(self.problems)
        result = self.typed(shape, value, path)
        if len(self.problems) == before:
            for wanted in _unmet(shape.options, result):
                self.add(path, f"the value must {wanted}", "change it, or the field's constraint")
        return result

    def typed(self, shape: Shape, value: Any, path: str) -> Any:
        if type(shape.type) is Scalar:
            return self._scalar(shape.type, value, path)
        match shape.type:
            case Struct(model=type() as cls) if type(value) is cls:
                return value
            case Struct(model=type() as cls) if isinstance(value, Mapping):
                model: Any = object.__new__(cls)
                fill(model, self.fields(cls, value, path))
                return model
            case ListOf() if shape.item and isinstance(value, (list, tuple)):
                return [self.value(shape.item, v, f"{path}[{i}]") for i, v in enumerate(value)]
            case MapOf() if shape.item and isinstance(value, Mapping):
                return self._map(shape.item, value, path)
            case Struct() | ListOf() | MapOf():
                return self._mistyped(shape.type, value, path)
        return self._free_form(value, path)

    def _map(self, item: Shape, given: Mapping[Any, Any], path: str) -> dict[str, Any]:
        if not all(isinstance(key, str) for key in given):
            self.add(path, "a map's keys must be strings", "put the keys in quotes")
            return {}
        entries = ((self._scalar(STRING, key, path), each) for key, each in given.items())
        return {key: self.value(item, each, f"{path}[{key!r}]") for key, each in entries}

    def _free_form(self, value: Any, path: str) -> Any:
        for python_type, shape in _FREE_FORM.items():
            if isinstance(value, python_type):
                return self.typed(shape, value, path)
        if value is not None:
            message = f"a {type(value).__name__} is no JSON value"
            self.add(path, message, "give a str, number, bool, None, list or dict")
        return None

    def _scalar(self, scalar: Scalar, value: Any, path: str) -> Any:
        if isinstance(value, Enum) and (
            type(value) is scalar.enum or (not scalar.enum and isinstance(value, (str, int)))
        ):
            value = value.value
        if self.cluster and scalar == INT and type(value) is float and value.is_integer():
            value = int(value)  # JSON does not tell 3.0 from 3
        plain = _plain(scalar, value)
        if plain is None:
            return self._mistyped(scalar, value, path)
        if flaw := _not_storable(plain):
            self.add(path, f"the cluster cannot store {flaw}", "change the value")
        elif scalar.choices and plain not in scalar.choices:
            fix = f"use one of: {', '.join(map(repr, scalar.choices))}"
            self.add(path, "the value is not one of the choices", fix)
        elif scalar.enum:
            return scalar.enum(plain)
        elif scalar == DOUBLE:
            return float(plain)
        return plain

    def _mistyped(self, wanted: Type, value: Any, path: str) -> None:
        given = "None" if value is None else type(value).__name__
        name = _python_name(wanted)
        fix = f"give a value of type {name}; nothing is converted"
        if value is None:
            fix = "give a value, leave the field out, or add `| None` to its type"
        self.add(path, f"expected {name}, got {given}", fix)


def _python_name(type_: Type) -> str:
    if isinstance(type_, Scalar):
        return type_.enum.__name__ if type_.enum else _PYTHON_NAMES[type_]
    return {ListOf: "list", MapOf: "dict"}.get(type(type_), str(type_))  # type: ignore[arg-type,unused-ignore]


def _plain(scalar: Scalar, value: Any) -> Any:
    """The value without its subclass, or None if it is of another type."""
    if isinstance(value, (bool, Enum)):
        return value if scalar == BOOL and isinstance(value, bool) else None
    if isinstance(value, str) and scalar == STRING:
        return str.__str__(value)
    if isinstance(value, int) and scalar in (INT, DOUBLE):
        return int(value)
    return float(value) if isinstance(value, float) and scalar == DOUBLE else None


def _not_storable(value: Any) -> str | None:
    if isinstance(value, int) and value not in _INT64:
        return "an integer of more than 64 bits"
    if isinstance(value, float) and not math.isfinite(value):
        return "infinity or NaN"
    if isinstance(value, str) and not value.isascii():
        lone = any("\ud800" <= character <= "\udfff" for character in value)
        return "a lone surrogate" if lone else None
    return None


def _unmet(options: Options, value: Any) -> Iterator[str]:
    """What the value must do, and does not."""
    plain = value.value if isinstance(value, Enum) else value
    for name, holds, words in _BOUNDS:
        if (bound := getattr(options, name)) is not None and not holds(plain, bound):
            yield f"be {words} {bound}"
    if options.min_length is not None and len(plain) < options.min_length:
        yield f"have a length of at least {options.min_length}"
    if options.max_length is not None and len(plain) > options.max_length:
        yield f"have a length of at most {options.max_length}"
    if options.pattern and not matcher(options.pattern)(plain):
        yield f"match the pattern `{options.pattern}`"
    if options.is_set and _repeats(plain):
        yield "hold no item twice"
    keys = options.list_map_keys
    if keys and _repeats([[getattr(item, key) for key in keys] for item in plain]):
        yield f"hold no two items with the same {' and '.join(keys)}"


def _repeats(items: list[Any]) -> bool:
    return len({repr(to_json(each)) for each in items}) < len(items)
