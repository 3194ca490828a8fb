"""Whether kro lets an expression of one type fill a field of another, holes and all."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from krender.expr.types import (
    DYN,
    STRING,
    Dyn,
    ListOf,
    MapOf,
    OptionalOf,
    Struct,
    Type,
    hidden_from_cel,
)
from krender.expr.unify import rebuild
from krender.rgd.graph import Expression


def fits_field(result: Type, field: Type) -> bool:
    if isinstance(result, Dyn) or isinstance(field, Dyn) or result == field:
        return True
    match result, field:
        case OptionalOf(held), _:
            return fits_field(held, field)
        case MapOf(value, key), Struct() as struct:
            return key == STRING and all(fits_field(value, x) for x in _visible(struct).values())
        case Struct() as given, MapOf(value):
            return all(fits_field(each, value) for each in _visible(given).values())
        case Struct() as given, Struct(open=False) as struct:
            wanted = _visible(struct)
            return all(x in wanted and fits_field(y, wanted[x]) for x, y in _visible(given).items())
        case _, Struct():
            return True  # even a scalar
        case ListOf(first) | MapOf(_, first), ListOf(item):
            return fits_field(first, item)  # of a map, kro compares the keys
        case MapOf(value, key), MapOf(wanted_value):
            return fits_field(key, STRING) and fits_field(value, wanted_value)
    return False


def without_structs(type_: Type, instead: Type = DYN) -> Type:
    """kro takes a struct on trust where it cannot find its fields, as in a collection."""
    return rebuild(type_, lambda leaf: instead if isinstance(leaf, Struct) else leaf)


def _visible(struct: Struct) -> dict[str, Type]:
    return {name: x.type for name, x in struct.members.items() if not hidden_from_cel(x.type)}


def type_of_field(parent: Type, key: str | int) -> Type:
    """dyn where the schema does not say."""
    if type(parent) is Struct:
        return parent.members[key].type if key in parent.members else DYN  # type: ignore[index]
    if type(parent) is ListOf:
        return parent.item
    return parent.value if type(parent) is MapOf else DYN


def filled_fields(value: Any, type_: Type) -> Iterator[tuple[Expression, Type]]:
    """Each expression in a template, with the type of the field that it fills."""
    if isinstance(value, Expression):
        yield value, DYN if hidden_from_cel(type_) else type_
    elif isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if type(item) is not str:
                yield from filled_fields(item, type_of_field(type_, key))
