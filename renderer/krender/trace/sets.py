"""The project's sets give their items in sorted order, so no hash decides what is rendered."""

from __future__ import annotations

import enum
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

from krender.core.diagnostics import refuse
from krender.trace.values import attributes_of, running

_DEEPEST = 8  # levels of an item that are compared
_SCALARS = frozenset({str, int, float, bool, type(None)})
_COMPARABLE = ("builtins", "datetime", "decimal", "fractions", "ipaddress", "pathlib", "uuid")
_BY_TEXT = frozenset(
    """re.Pattern builtins.range builtins.complex types.GenericAlias types.UnionType
    zoneinfo.ZoneInfo datetime.timezone""".split()  # noqa: SIM905
)
_MAKING_A_SET = """copy union intersection difference symmetric_difference
    __or__ __and__ __sub__ __xor__ __ror__ __rand__ __rsub__ __rxor__""".split()  # noqa: SIM905


def _key(item: Any, depth: int = 0) -> tuple[Any, ...]:
    """Python's own order, where it has one. Other items go by their type and what they hold."""

    def keys(parts: Iterable[Any]) -> list[Any]:
        return [_key(each, depth + 1) for each in parts] if depth < _DEEPEST else []

    name = f"{type(item).__module__}.{type(item).__qualname__}"
    match item:
        case str():
            return "text", str.__str__(item)
        case int() | float():
            return ("number", item) if item == item else ("not a number",)
        case enum.Enum():
            return name, str(item.name)
        case tuple() | list():
            return "sequence", keys(item)
        case set() | frozenset():
            return "set", sorted(keys(_unordered(item)))
        case dict():
            return "dict", keys(item.items())
    if name in _BY_TEXT or name.startswith("typing."):
        return name, repr(item)
    if isinstance(own := getattr(item, "__qualname__", None), str):
        return "named", own, str(getattr(item, "__module__", ""))
    if name.partition(".")[0] in _COMPARABLE and type(item) not in (object, type(None)):
        return name, item
    return name, keys(sorted(attributes_of(item).items(), key=lambda pair: pair[0]))


def _unordered(items: Any) -> list[Any]:
    return [*(set if isinstance(items, set) else frozenset).__iter__(items)]


def _in_order(items: Any) -> list[Any]:
    found = _unordered(items)
    if len(found) < 2 or {*map(type, found)} in ({str}, {int}):
        return sorted(found)
    keys = [*map(_key, found)]
    try:
        order = sorted(range(len(keys)), key=keys.__getitem__)
        if all(keys[one] < keys[other] for one, other in pairwise(order)):
            return [found[each] for each in order]
    except TypeError:
        pass
    raise refuse(
        "SET_ORDER",
        "the items of this set cannot be sorted, so their order would change between renders",
        fix="keep them in a list, or in `dict.fromkeys(items)`",
    )


class _Sorted:
    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        return iter(_in_order(self))

    def __repr__(self) -> str:
        items = f"{{{', '.join(map(repr, self))}}}" if self else ""
        name = type(self).__name__
        return items if items and name == "set" else f"{name}({items})"

    def __reduce__(self) -> Any:
        return type(self), (_unordered(self),), getattr(self, "__dict__", None) or None


class _Set(_Sorted, set[Any]):
    __slots__ = ()

    def pop(self) -> Any:
        if not self:
            return super().pop()
        is_simple = {*map(type, found := _unordered(self))} in ({str}, {int})
        self.remove(first := min(found) if is_simple else _in_order(self)[0])
        return first


class _FrozenSet(_Sorted, frozenset[Any]):
    __slots__ = ()


class _Twin(type):
    """Equal to Python's own class, so that a table by type, such as PyYAML's, has an entry."""

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is plain_class(cls)

    def __hash__(cls) -> int:
        return hash(set if issubclass(cls, set) else frozenset)


class SortedSet(_Set, metaclass=_Twin):
    __slots__ = ()


class SortedFrozenSet(_FrozenSet, metaclass=_Twin):
    __slots__ = ()


_SORTED: dict[Any, Any] = {set: SortedSet, frozenset: SortedFrozenSet}
_BASES: dict[Any, Any] = {set: _Set, frozenset: _FrozenSet}  # with no metaclass to clash


def ordered(value: Any) -> Any:
    """A copy of a plain set that keeps to the order. Any other value is left as it is."""
    if type(value) is not set and type(value) is not frozenset:
        return value
    made = _SORTED[type(value)](value)
    if running.trace is not None:
        running.trace.note_made(made)
    return made


def ordered_within(value: Any) -> Any:
    """For what is about to become text: a copy with its plain sets sorted, if it holds any."""
    return value if type(value) in _SCALARS else _ordered_within(value, {})


def _ordered_within(value: Any, done: dict[int, Any]) -> Any:
    kind = type(value)
    # pydantic makes a plain set of whatever a field is given.
    is_model = getattr(sys.modules.get("pydantic.main"), "BaseModel", None) in kind.__mro__
    if not is_model and kind not in (list, tuple, dict):
        return ordered(value)
    if id(value) not in done:
        done[id(value)] = value
        parts = vars(value) if is_model else value if kind is dict else dict(enumerate(value))
        made = {
            key: new
            for key, old in parts.items()
            if type(old) not in _SCALARS and (new := _ordered_within(old, done)) is not old
        }
        if made and is_model:
            done[id(value)] = value.__copy__()
            vars(done[id(value)]).update(made)
        elif made:
            done[id(value)] = parts | made if kind is dict else kind((parts | made).values())
    return done[id(value)]


def ordered_class(value: Any) -> Any:
    return _SORTED[value] if value is set or value is frozenset else value


def ordered_base(value: Any) -> Any:
    return _BASES[value] if value is set or value is frozenset else value


def plain_class(value: Any) -> Any:
    """For `type(x)`."""
    return set if value is SortedSet else frozenset if value is SortedFrozenSet else value


def _keeping_order(native: Callable[..., Any]) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        return ordered(native(*operands))

    method.__name__, method.__qualname__ = native.__name__, native.__qualname__
    return method


for _plain, _ours in _BASES.items():
    _SORTED[_plain].__name__ = _plain.__name__
    for _name in _MAKING_A_SET:
        setattr(_ours, _name, _keeping_order(getattr(_plain, _name)))
