"""Arithmetic, indexing and unpacking, where an operand is symbolic or holds what is."""

from __future__ import annotations

import operator as python
from collections.abc import Callable, Mapping
from typing import Any

from krender.expr.types import BOOL, DYN, INT, STRING, Dyn, ListOf, MapOf, Struct
from krender.trace import (
    attributes,
    calls,
    carried,
    comparisons,
    mappings,
    numbers,
    runs,
    sequences,
    strings,
    text,
)
from krender.trace.reading import cases, narrow, required, type_name, type_of
from krender.trace.values import (
    COMPARISONS,
    OPERATORS,
    Sym,
    Symbolic,
    View,
    holds_symbolic,
    is_irregular,
    is_view,
    mismatch,
    untranslatable,
)

NATIVE: dict[str, Callable[[Any, Any], Any]] = {
    **{sign: getattr(python, f"__{name}__") for name, sign in (OPERATORS | COMPARISONS).items()},
    "is": python.is_,
    "is not": python.is_not,
    "in": lambda item, container: item in container,
    "not in": lambda item, container: item not in container,
}
_UNARY: dict[str, Callable[[Any], Any]] = {"-": python.neg, "+": python.pos, "~": python.invert}
Shape = tuple[Any, ...]  # of a target list: None for a name, "*" for a starred one, or a Shape


def unsupported(operator: str, left: Any, right: Any) -> Exception:
    return mismatch(
        f"`{operator}` does not work on {type_name(left)} and {type_name(right)}",
        "convert one side with `str()`, `int()` or `float()`, or use an f-string",
    )


def binary(operator: str, left: Any, right: Any) -> Any:
    if operator == "+" and carried.is_running_total(left):
        return carried.added(left, right)
    if operator == "%" and isinstance(template := narrow(left), str):
        return calls.translated(text.percent, python.mod, (template, required(right)), {})
    return cases(lambda first, second: _binary(operator, first, second), left, right)


def _binary(operator: str, left: Any, right: Any) -> Any:
    if not is_irregular(left) and not is_irregular(right):
        return NATIVE[operator](left, right)
    if any(isinstance(each, View) or is_view(each) for each in (left, right)):
        message = f"`{operator}` on a dict's view has no translation"
        raise untranslatable(message, "write `[key for key in first if key not in second]`")
    types = type_of(left), type_of(right)
    if operator == "|" and mappings.is_mapping(left) and mappings.is_mapping(right):
        return mappings.from_pairs(mappings.pairs(left) + mappings.pairs(right))
    if operator == "+" and STRING in types and all(each in (STRING, DYN) for each in types):
        return text.joined(Sym(strings.text(each)) for each in (left, right))
    lists = [comparisons.is_list(each) for each in (left, right)]
    if operator == "+" and (all(lists) or (any(lists) and DYN in types)):
        return runs.parts_of(left) + runs.parts_of(right)
    if operator == "+" and isinstance(left, tuple) and isinstance(right, tuple):
        return left + right
    if operator == "*" and (product := _repetition(left, right)) is not None:
        return product
    if all(each in (*numbers.NUMBERS, DYN) for each in types):
        return numbers.arithmetic(operator, left, right)
    raise unsupported(operator, left, right)


def _repetition(left: Any, right: Any) -> Any:
    value, times = (right, left) if type_of(left) in (INT, BOOL) else (left, right)
    if type_of(times) not in (INT, BOOL):
        return None
    if type_of(value) == STRING:
        return Sym(strings.repeated(strings.text(value), sequences.integer(times, "a count")))
    return sequences.repeated(value, times) if comparisons.is_list(value) else None


def unary(operator: str, value: Any) -> Any:
    native = _UNARY[operator]
    return cases(lambda x: numbers.unary(operator, x) if isinstance(x, Sym) else native(x), value)


def getitem(value: Any, key: Any) -> Any:
    return cases(_getitem, value, key)


def _getitem(value: Any, key: Any) -> Any:
    type_ = type_of(value)
    if not is_irregular(value) and not holds_symbolic(key):
        return value[key]
    if type_ == STRING:
        return strings.getitem(value, key)
    if isinstance(type_, Struct) and isinstance(key, str) and (value._observed or not type_.model):
        return attributes.field(value, key)
    untyped_map = isinstance(type_, Dyn) and type_of(key) in (STRING, DYN)
    if untyped_map or isinstance(value, Mapping) or isinstance(type_, MapOf):
        return mappings.getitem(value, key)
    if isinstance(value, list | tuple | range) or isinstance(type_, ListOf | Dyn):
        return sequences.getitem(value, key)
    if calls.is_rewritten(getattr(type(value), "__getitem__", None)):
        return value[key]
    fix = "read a field as an attribute" if isinstance(type_, Struct) else "use a list or a dict"
    raise mismatch(f"a {type_name(value)} cannot be indexed here", fix)


def unpack(value: Any, shape: Shape) -> Any:
    """Something that Python can unpack into a target list of this shape."""
    if not holds_symbolic(value):
        return value
    star = shape.index("*") if "*" in shape else None

    def elements(each: Any) -> Any:
        parts = sequences.unpacked(each, len(shape), star)
        if star is not None or len(parts) != len(shape):
            return tuple(parts)
        return tuple(unpack(p, s) if s else p for p, s in zip(parts, shape, strict=True))

    result = cases(elements, value)
    if isinstance(result, Symbolic):
        raise untranslatable(
            "the number of values to unpack differs from one instance to the next",
            "index the list instead",
        )
    return result
