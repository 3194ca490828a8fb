"""Python annotations as the cluster's types, or a refusal where it has none to match."""

from __future__ import annotations

import collections.abc
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, Flag
from types import NoneType, UnionType
from typing import Annotated, Any, ForwardRef, Literal, NewType, Union, get_args, get_origin

from krender.authoring.models import Model
from krender.authoring.models.options import NO_OPTIONS, Options, merged, problem
from krender.core.diagnostics import RenderError
from krender.core.frozen import frozen
from krender.expr.types import BOOL, DOUBLE, DYN, INT, STRING, ListOf, MapOf, Scalar, Struct, Type

_SCALARS: dict[Any, Scalar] = {str: STRING, int: INT, float: DOUBLE, bool: BOOL}
_LISTS = (list, collections.abc.Sequence, collections.abc.MutableSequence)
_MAPS = (dict, collections.abc.Mapping, collections.abc.MutableMapping)
_INSTEAD = {
    "set": "write list[...] = Field(unique_items=True)",
    "frozenset": "write list[...] = Field(unique_items=True)",
    "tuple": "write list[...], or a Model with a field for each position",
    "SecretStr": "a spec is stored as plain text: take the name of a Secret, as a str",
}
_SUPPORTED = (
    "use str, int, float, bool, Literal, Enum, a krender Model, list[...] or dict[str, ...]"
)


@frozen
class Shape:
    """A type with its constraints."""

    type: Type
    options: Options = NO_OPTIONS
    item: Shape | None = None  # of a list or a map
    nullable: bool = False


def unsupported(message: str, fix: str) -> RenderError:
    return problem("MODEL_UNSUPPORTED_TYPE", message, fix)


def shape_of(annotation: Any, struct_of: Callable[[type[Model]], Struct]) -> Shape:
    if type(annotation) is type and annotation in _SCALARS:
        return Shape(_SCALARS[annotation])
    origin, args = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated:
        shape = shape_of(args[0], struct_of)
        return replace(shape, options=merged(shape.options, args[1:]))
    if isinstance(annotation, NewType):
        return shape_of(annotation.__supertype__, struct_of)
    if type(annotation).__name__ == "TypeAliasType":
        return _alias(annotation, struct_of)
    if origin in (Union, UnionType):
        return _union(args, struct_of)
    if origin is Literal:
        return Shape(_choices([each for each in args if each is not None]), nullable=None in args)
    if origin in _LISTS:
        item = _element(args[0] if args else Any, struct_of)
        return Shape(ListOf(item.type), item=item)
    if origin in _MAPS:
        return _map(*(args or (str, Any)), struct_of=struct_of)
    return Shape(_named(origin, struct_of))


_EXPANDING: list[Any] = []


def _alias(alias: Any, struct_of: Callable[[type[Model]], Struct]) -> Shape:
    if alias in _EXPANDING:
        raise unsupported(f"{alias} contains itself", "write dict[str, Any] for free-form data")
    _EXPANDING.append(alias)
    try:
        return shape_of(alias.__value__, struct_of)
    finally:
        _EXPANDING.pop()


def _named(annotation: Any, struct_of: Callable[[type[Model]], Struct]) -> Type:
    if annotation is Any or annotation is object:
        return DYN
    if isinstance(annotation, str | ForwardRef):
        name = getattr(annotation, "__forward_arg__", annotation)
        raise unsupported(f"`{name}` names something undefined", "define or import it first")
    if isinstance(annotation, type):
        if annotation in _SCALARS:
            return _SCALARS[annotation]
        if issubclass(annotation, Model):
            return struct_of(annotation)
        if issubclass(annotation, Enum) and not issubclass(annotation, Flag):
            return _choices(list(annotation))
    name = getattr(annotation, "__name__", str(annotation))
    raise unsupported(f"the cluster has no type for `{name}`", _INSTEAD.get(name, _SUPPORTED))


def _union(args: tuple[Any, ...], struct_of: Callable[[type[Model]], Struct]) -> Shape:
    options = [each for each in args if each is not NoneType]
    if len(options) > 1 and all(get_origin(each) is Literal for each in options):
        options = [Literal[tuple(value for each in options for value in get_args(each))]]
    if len(options) > 1:
        raise unsupported(
            "a field has one type in the cluster, so it cannot be a union",
            "choose one type, or give each its own optional field",
        )
    shape = shape_of(options[0], struct_of)
    return replace(shape, nullable=shape.nullable or NoneType in args)


def _choices(members: list[Any]) -> Scalar:
    values = tuple(each.value if isinstance(each, Enum) else each for each in members)
    if {type(each) for each in values} not in ({str}, {int}) or len(set(map(type, members))) > 1:
        raise unsupported(
            "the choices must be all strings or all integers",
            "give them one type; for True and False write bool",
        )
    enum = type(members[0]) if isinstance(members[0], Enum) else None
    return replace(_SCALARS[type(values[0])], choices=values, enum=enum)


def _element(annotation: Any, struct_of: Callable[[type[Model]], Struct]) -> Shape:
    shape = shape_of(annotation, struct_of)
    if shape.nullable:
        raise unsupported(
            "the cluster keeps no None in a list or a map",
            "remove `| None`, and leave such entries out",
        )
    return shape


def _map(key: Any, value: Any = Any, *, struct_of: Callable[[type[Model]], Struct]) -> Shape:
    keys = shape_of(key, struct_of)
    if keys != Shape(STRING) or (isinstance(keys.type, Scalar) and keys.type.choices):
        raise unsupported(
            "a map's keys are plain strings in the cluster",
            "write dict[str, ...]; for a fixed set of keys, write a Model",
        )
    item = _element(value, struct_of)
    return Shape(MapOf(item.type), item=item)
