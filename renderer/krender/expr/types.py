"""The types of expressions and of the fields that they fill, as kro's CEL sees them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import field
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING

from krender.core.frozen import frozen


class Type:
    """Equal types are the same type to CEL; what only krender knows is not compared."""


@frozen
class Scalar(Type):
    name: str
    choices: tuple[str | int, ...] = field(default=(), compare=False)  # all values, if listed
    enum: type[Enum] | None = field(default=None, compare=False)  # the class of a spec field

    if not TYPE_CHECKING:  # as `frozen` would, but quicker: every stage compares these

        def __eq__(self, other):
            return type(other) is Scalar and self.name == other.name

        def __hash__(self):
            return hash(self.name)

    def __str__(self) -> str:
        return self.name


@frozen
class Dyn(Type):
    """Unchecked by kro. `only` lists the types that the API server will take, if it is known."""

    only: tuple[Type, ...] = field(default=(), compare=False)

    def __str__(self) -> str:
        return " or ".join(map(str, self.only)) or "dyn"


@frozen
class ListOf(Type):
    item: Type

    def __str__(self) -> str:
        return f"list({self.item})"


@frozen
class MapOf(Type):
    value: Type
    key: Type = Scalar("string")

    def __str__(self) -> str:
        return f"map({self.key}, {self.value})"


@frozen
class OptionalOf(Type):
    value: Type

    def __str__(self) -> str:
        return f"optional({self.value})"


@frozen
class Member:
    """One field of a struct."""

    type: Type
    required: bool = False  # whoever writes the struct must give it
    defaulted: bool = False  # the API server fills it in when it is left out
    python_name: str | None = None  # of a model's field
    inferred: bool = False  # kro may have given it no type, and then cannot name it

    @property
    def always_present(self) -> bool:
        return self.required or self.defaulted


@frozen
class Struct(Type):
    """An object with named fields. They load on first use, since schemas are large and recurse."""

    name: str  # unique to its shape, as in io.k8s.api.core.v1.Container
    load: Callable[[], Mapping[str, Member]] = field(compare=False, repr=False)
    model: type | None = field(default=None, repr=False)  # the Model that it stands for
    open: bool = field(default=False, compare=False)  # keeps unknown fields

    @cached_property
    def members(self) -> Mapping[str, Member]:
        """By their names in the cluster."""
        return self.load()

    @cached_property
    def by_python_name(self) -> Mapping[str, str]:
        return {x.python_name: name for name, x in self.members.items() if x.python_name}

    @cached_property
    def needed(self) -> tuple[str, ...]:
        """The fields that whoever writes it must give."""
        return tuple(name for name, x in self.members.items() if x.required and not x.defaulted)

    def __str__(self) -> str:
        return self.name.rpartition(".")[2]


BOOL = Scalar("bool")
INT = Scalar("int")
UINT = Scalar("uint")
DOUBLE = Scalar("double")
STRING = Scalar("string")
BYTES = Scalar("bytes")
NULL = Scalar("null")
TIMESTAMP = Scalar("timestamp")
DURATION = Scalar("duration")
DYN = Dyn()
INT_OR_STRING = Dyn((INT, STRING))
QUANTITY = Dyn((STRING, INT, DOUBLE))
UNTYPED = Dyn()  # a schema with no `type`; told from DYN by identity


def hidden_from_cel(member_type: Type) -> bool:
    """Whether kro leaves a member of this type out of its struct.

    It does so for quantities and for schemas with no `type`, such as a HelmRelease's `values`.
    A template may fill such a member, but only `dyn(parent).member` can read it.
    """
    if isinstance(member_type, ListOf):
        return hidden_from_cel(member_type.item)
    return member_type is QUANTITY or member_type is UNTYPED
