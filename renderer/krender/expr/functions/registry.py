"""The table of functions. One declaration serves the checker and the evaluator."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from importlib import import_module
from typing import Any, TypeVar

from krender.core.frozen import frozen
from krender.core.options import KroVersion
from krender.expr.types import DYN, ListOf, MapOf, OptionalOf, Scalar, Type
from krender.expr.values import EvaluationError, Unknown, kind_of, unknown_in

_Function = TypeVar("_Function", bound=Callable[..., Any])
_SIGNATURE = re.compile(r"(?:<(.+)>\.)?([^(]+)\((.*)\) -> (.+)")


@frozen
class TypeParameter(Type):
    name: str

    def __str__(self) -> str:
        return "dyn"


@frozen
class Overload:
    member: bool  # called as `first.name(rest)`
    written_parameters: str
    written_result: str
    run: Callable[..., Any]
    since: KroVersion | None = (0, 0, 0)  # None for an ordering of two kinds of number
    shallow: bool = False  # it does not look at the elements, so those may be Unknown

    @cached_property
    def parameters(self) -> list[Type]:
        return parse_types(self.written_parameters)

    @cached_property
    def result(self) -> Type:
        return parse_types(self.written_result)[0]

    @cached_property
    def kinds(self) -> list[str]:
        return [str(each).partition("(")[0] for each in self.parameters]

    def exists_in(self, kro_version: KroVersion) -> bool:
        return self.since is not None and self.since <= kro_version

    def takes(self, kinds: Sequence[str]) -> bool:
        return len(kinds) == len(self.kinds) and all(
            wanted in ("dyn", given) for wanted, given in zip(self.kinds, kinds, strict=True)
        )


FUNCTIONS: dict[str, list[Overload]] = {}
_ON_DEMAND = ("formatting", "regex", "kro", "quantities", "network")  # rare, and slow to import


def overloads_of(name: str) -> list[Overload]:
    """Once a name is not found, FUNCTIONS is complete."""
    for module in _ON_DEMAND:
        if name not in FUNCTIONS:
            import_module(f"{__package__}.{module}")
    return FUNCTIONS.get(name, [])


def declare(
    *signatures: str,
    each: Sequence[str] = ("",),
    since: KroVersion | None = (0, 0, 0),
    shallow: bool = False,
) -> Callable[[_Function], _Function]:
    """Declare `name(int, list(A)) -> A`, or the member function `<string>.name() -> int`.

    `A` and `B` stand for any type, and `T` for each type of `each` in turn.
    """

    def register(run: _Function) -> _Function:
        for signature in signatures:
            match = _SIGNATURE.fullmatch(signature)
            assert match, signature
            receiver, name, rest, result = match.groups("")
            for type_name in each:
                written = f"{receiver} {rest}".replace("T", type_name)
                overload = Overload(
                    bool(receiver), written, result.replace("T", type_name), run, since, shallow
                )
                FUNCTIONS.setdefault(name, []).append(overload)
        return run

    return register


def succeeds(parse: Callable[[str], object]) -> Callable[[str], bool]:
    def test(text: str) -> bool:
        try:
            parse(text)
        except EvaluationError:
            return False
        return True

    return test


def call(name: str, args: list[Any], *, member: bool = False) -> Any:
    if name != "dyn" and Unknown in map(type, args):
        return unknown_in(args)
    overload = _overload(name, member, ("dyn",) if name == "dyn" else tuple(map(kind_of, args)))
    unknown = None if overload.shallow else unknown_in(args)
    try:
        return overload.run(*args) if unknown is None else unknown
    except UnicodeEncodeError:
        raise EvaluationError("a string is not valid Unicode") from None
    except NotImplementedError as error:
        return Unknown((str(error),))


@cache
def _overload(name: str, member: bool, kinds: tuple[str, ...]) -> Overload:
    for overload in overloads_of(name):
        if overload.member == member and overload.takes(kinds):
            return overload
    raise EvaluationError(f"`{name}` cannot be applied to ({', '.join(kinds)})")


def parse_types(text: str) -> list[Type]:
    words = re.findall(r"\w+", text)[::-1]

    def take() -> Type:
        match words.pop():
            case "list":
                return ListOf(take())
            case "optional":
                return OptionalOf(take())
            case "map":
                return MapOf(key=take(), value=take())
            case "dyn":
                return DYN
            case word:
                return TypeParameter(word) if word.isupper() else Scalar(word)

    found = []
    while words:
        found.append(take())
    return found
