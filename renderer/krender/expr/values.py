"""CEL's values where JSON has none, and what is not known without a cluster."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from krender.core.frozen import frozen
from krender.expr.types import Struct

INT_MIN, INT_MAX, UINT_MAX = -(2**63), 2**63 - 1, 2**64 - 1


class EvaluationError(Exception):
    """What kro reports as an error. The message holds no string value, which may be a secret."""


class Missing(EvaluationError):
    """No such key, index or resource. kro takes this for "not there yet", and waits."""

    def __init__(self, message: str, variables: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.variables = tuple(variables)  # those that the failed read names


@frozen
class Unknown:
    """A value that only a cluster can give, with the references that it waits for."""

    references: tuple[str, ...]
    is_reference: bool = False  # it is the value of its one reference, not computed from it

    @classmethod
    def at(cls, reference: str) -> Unknown:
        return cls((reference,), is_reference=True)

    def __bool__(self) -> bool:
        raise TypeError(f"{self} is neither true nor false")

    def __str__(self) -> str:
        return f"<known at run time: {', '.join(self.references)}>"


class Record(dict[Any, Any]):
    """An object read from a resource. Its struct says what JSON does not, such as bytes."""

    struct: Struct | None = None
    reference: str | None = None  # when set, a cluster may add keys: an absent one is Unknown
    prefixes: tuple[str, ...] = ("",)  # of the keys that it may add

    @classmethod
    def partial(
        cls, fields: dict[Any, Any], reference: str, prefixes: tuple[str, ...] = ("",)
    ) -> Record:
        record = cls(fields)
        record.reference, record.prefixes = reference, prefixes
        return record

    @classmethod
    def like(cls, original: dict[Any, Any], fields: dict[Any, Any]) -> Record:
        record = cls(fields)
        if type(original) is cls:
            record.__dict__.update(original.__dict__)
        return record


class UInt(int):
    def __repr__(self) -> str:
        return f"{int(self)}u"


class Opaque:
    """A value that is neither a scalar nor a container."""

    kind: ClassVar[str]

    def to_json(self) -> Any:
        raise EvaluationError(f"a value of type {self.kind} cannot be written to an object")


@frozen
class Maybe(Opaque):
    """CEL's optional."""

    kind = "optional"
    present: bool
    value: Any = None


@frozen
class TypeValue(Opaque):
    kind = "type"
    name: str


class _Omit(Opaque):
    kind = "omit"

    def __repr__(self) -> str:
        return "omit()"


NOTHING = Maybe(False)
OMIT = _Omit()
_KINDS = {
    type(None): "null",
    bool: "bool",
    UInt: "uint",
    int: "int",
    float: "double",
    str: "string",
    bytes: "bytes",
    list: "list",
    tuple: "list",
    dict: "map",
}
NUMBERS = frozenset({"int", "uint", "double"})


def kind_of(value: Any) -> str:
    """The name of the value's type at run time."""
    if kind := _KINDS.get(type(value)):
        return kind
    if isinstance(value, Opaque):
        return value.kind
    for base in type(value).__mro__:
        if base in _KINDS:
            return _KINDS[base]
    raise EvaluationError(f"a Python {type(value).__name__} is not a CEL value")


def unknown_in(value: Any) -> Unknown | None:
    """One Unknown for all that the value holds at any depth."""
    return merge_unknowns(_unknowns(value))


def merge_unknowns(values: Iterable[Any]) -> Unknown | None:
    """One Unknown for those of the values that are Unknown themselves."""
    found = [name for each in values if isinstance(each, Unknown) for name in each.references]
    return Unknown(tuple(dict.fromkeys(found))) if found else None


def _unknowns(value: Any) -> Iterator[Unknown]:
    if isinstance(value, Unknown):
        yield value
    elif isinstance(value, Maybe):
        yield from _unknowns(value.value)
    elif isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _unknowns(item)


def equal(left: Any, right: Any) -> bool:
    """Numbers compare across types; other values of different types are unequal."""
    kinds = {kind_of(left), kind_of(right)}
    if kinds <= NUMBERS:
        return float(left) == float(right) if "double" in kinds else bool(left == right)
    if len(kinds) > 1:
        return False
    if "list" in kinds:
        return len(left) == len(right) and all(map(equal, left, right))
    if "map" in kinds:
        return len(left) == len(right) and all(
            key in right and equal(item, right[key]) for key, item in left.items()
        )
    if isinstance(left, Maybe):
        return left.present == right.present and equal(left.value, right.value)
    if left is OMIT:
        raise EvaluationError("omit() cannot be compared")
    return bool(left == right)


def compare(left: Any, right: Any) -> int:
    kinds = {kind_of(left), kind_of(right)}
    if kinds <= NUMBERS:
        if "double" in kinds:
            left, right = float(left), float(right)
        if left != left or right != right:
            raise EvaluationError("NaN cannot be ordered")
    elif len(kinds) > 1 or not kinds <= {"bool", "string", "bytes", "timestamp", "duration"}:
        raise EvaluationError(f"{kind_of(left)} and {kind_of(right)} cannot be ordered")
    return int(left > right) - int(left < right)


def checked_int(value: int) -> int:
    if not INT_MIN <= value <= INT_MAX:
        raise EvaluationError("integer overflow")
    return int(value)


def checked_uint(value: int) -> UInt:
    if not 0 <= value <= UINT_MAX:
        raise EvaluationError("unsigned integer overflow")
    return UInt(value)


def to_plain(value: Any) -> Any:
    """As kro hands a result on: an empty optional is null, and `omit()` drops its place."""
    if type(value) is str:
        return value
    if isinstance(value, Maybe):
        return to_plain(value.value)
    if isinstance(value, dict):
        fields = {key: to_plain(item) for key, item in value.items()}
        return {key: item for key, item in fields.items() if item is not OMIT}
    if isinstance(value, (list, tuple)):
        return [item for item in map(to_plain, value) if item is not OMIT]
    if isinstance(value, Opaque) and value is not OMIT:
        return value.to_json()
    return value
