"""Which types fit together, by cel-go's rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count

from krender.core.frozen import frozen
from krender.expr.functions.registry import TypeParameter
from krender.expr.types import DYN, NULL, Dyn, ListOf, MapOf, OptionalOf, Scalar, Struct, Type

_NEVER_NULL = ("bool", "int", "uint", "double", "string", "bytes", "type")


@frozen
class Placed(Type):
    """kro names a struct's type by its path, so one shape at two paths is two types."""

    struct: Struct
    path: str | None  # None where it is not known, as for an iterator

    def __str__(self) -> str:
        return f"{self.struct} at {self.path}" if self.path else str(self.struct)


def parameters(type_: Type) -> tuple[Type, ...]:
    if type(type_) is OptionalOf:
        return (type_.value,)
    if type(type_) is ListOf:
        return (type_.item,)
    return (type_.value, type_.key) if type(type_) is MapOf else ()


def rebuild(type_: Type, change: Callable[[Type], Type]) -> Type:
    """The type with each of its leaves changed."""
    if inner := parameters(type_):
        return type(type_)(*[rebuild(each, change) for each in inner])
    return change(type_)


def is_settled(type_: Type) -> bool:
    """Whether it holds nothing that only the checker knows."""
    if type(type_) is Scalar or type(type_) is Dyn:
        return True
    return bool(inner := parameters(type_)) and all(map(is_settled, inner))


def place(type_: Type, path: str | None) -> Type:
    if type(type_) is Struct:
        return Placed(type_, path)
    if type(type_) is Scalar:
        return type_
    return rebuild(type_, lambda leaf: Placed(leaf, path) if isinstance(leaf, Struct) else leaf)


def most_general(first: Type, second: Type) -> Type:
    return first if _covers(first, second) else second


def _covers(first: Type, second: Type) -> bool:
    if isinstance(first, (Dyn, TypeParameter)):
        return True
    if parameters(first) and type(first) is type(second):
        return all(map(_covers, parameters(first), parameters(second)))
    return first == second


class Unifier:
    """What has been learnt about the type parameters of one expression."""

    def __init__(self) -> None:
        self.bound: dict[Type, Type] = {}
        self.serial = count()

    def fresh(self, types: Sequence[Type]) -> list[Type]:
        """The types with parameters that nothing else uses."""
        suffix = next(self.serial)

        def rename(leaf: Type) -> Type:
            return (
                TypeParameter(f"{leaf.name}{suffix}") if isinstance(leaf, TypeParameter) else leaf
            )

        return [rebuild(each, rename) for each in types]

    def variable(self) -> Type:
        return TypeParameter(f"_{next(self.serial)}")

    def resolve(self, type_: Type) -> Type:
        if not self.bound:
            return type_
        return rebuild(type_, lambda x: self.resolve(self.bound[x]) if x in self.bound else x)

    def final(self, type_: Type) -> Type:
        """With nothing left that only the checker knows."""
        if type(type_) is Placed:
            return type_.struct
        if type(type_) is Scalar:
            return type_

        def plain(leaf: Type) -> Type:
            if isinstance(leaf, Placed):
                return leaf.struct
            return DYN if isinstance(leaf, TypeParameter) else leaf

        return rebuild(self.resolve(type_), plain)

    def fit(self, given: Sequence[Type], wanted: Sequence[Type]) -> bool:
        """Whether each fits its counterpart. Nothing is learnt from a failure."""
        before = dict(self.bound)
        if len(given) == len(wanted) and all(map(self._fits, given, wanted)):
            return True
        self.bound = before
        return False

    def _fits(self, first: Type, second: Type) -> bool:
        if isinstance(second, TypeParameter):
            if self._bind(second, first):
                return True
            if second in self.bound:
                return False
        if isinstance(first, TypeParameter):
            return self._bind(first, second)
        if isinstance(first, Dyn) or isinstance(second, Dyn):
            return True
        if NULL in (first, second):
            other = second if first == NULL else first
            return not isinstance(other, (ListOf, MapOf)) and str(other) not in _NEVER_NULL
        if isinstance(first, Placed) and isinstance(second, Placed):
            paths = {first.path, second.path}
            return first.struct == second.struct and (len(paths) == 1 or None in paths)
        if parameters(first) and type(first) is type(second):
            return all(map(self._fits, parameters(first), parameters(second)))
        return first == second

    def _bind(self, variable: Type, type_: Type) -> bool:
        earlier = self.bound.get(variable)
        if type_ in (variable, earlier):
            return True
        if earlier is not None and not self._fits(type_, earlier):
            return False
        general = type_ if earlier is None else most_general(type_, earlier)
        if self._occurs(variable, general):
            return earlier is not None
        self.bound[variable] = general
        return True

    def _occurs(self, variable: Type, within: Type) -> bool:
        inner = (self.bound[within],) if within in self.bound else parameters(within)
        return variable == within or any(self._occurs(variable, each) for each in inner)
