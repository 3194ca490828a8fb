"""Truth, equality, order and membership, where an operand is symbolic."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Callable
from functools import partial
from numbers import Number
from typing import Any

from krender.core.diagnostics import Diagnostic, suggest, user_location
from krender.expr.nodes import Entry, Node, Ternary
from krender.expr.types import (
    BOOL,
    BYTES,
    DOUBLE,
    DYN,
    INT,
    STRING,
    Dyn,
    ListOf,
    MapOf,
    Scalar,
    Struct,
)
from krender.trace import (
    attributes,
    build,
    calls,
    mappings,
    numbers,
    operators,
    runs,
    sequences,
    strings,
)
from krender.trace.reading import (
    boolean,
    cases,
    filled,
    is_literal_choice,
    is_present,
    narrow,
    node_of,
    type_name,
    type_of,
)
from krender.trace.regions import fork
from krender.trace.state import assuming, current
from krender.trace.values import (
    Choice,
    Sym,
    Symbolic,
    View,
    describe,
    from_node,
    has_extra,
    has_runs,
    holds_symbolic,
    is_irregular,
    is_view,
    untranslatable,
)

_NEGATED = {"!=": "==", "is not": "is", "not in": "in"}


_ZEROS: dict[object, Any] = {INT: 0, DOUBLE: 0.0, STRING: "", BYTES: b""}


def _test(function: Callable[..., Node], *values: Any) -> Node:
    """A test that has an answer for None too, over all the cases of the values."""
    known = [narrow(value) for value in values]
    for place, value in enumerate(known):
        if isinstance(value, Choice):
            sides = []
            for holds, side in ((value._test, value._then), (None, value._otherwise)):
                with assuming(holds or build.negate(value._test)):
                    sides.append(_test(function, *known[:place], side, *known[place + 1 :]))
            return build.ternary(value._test, *sides)
    return function(*known)


def truth(value: Any) -> Node:
    return _test(_truth, value)


def _truth(value: Any) -> Node:
    if has_runs(value):
        return runs.any_part(list(value), lambda _: build.TRUE)
    if has_extra(value):
        return runs.any_part(mappings.pairs(value), lambda _: build.TRUE)
    if not isinstance(value, Sym):
        for name in ("__bool__", "__len__"):
            if calls.is_rewritten(own := getattr(type(value), name, None)):
                return truth(own(value))  # type: ignore[misc]
        return build.literal(bool(value))
    node, type_ = value._node, value._node.type
    if isinstance(type_, (ListOf, MapOf)):
        return build.compare(">", build.size(filled(value)), 0)
    if type_ in _ZEROS:
        return build.every(is_present(value), build.negate(_same_scalar(node, _ZEROS[type_])))
    if isinstance(type_, Dyn):
        empty = [None, False, 0, "", build.list_of([]), build.map_of([])]
        node = build.negate(build.compare("in", build.dyn(node), build.list_of(empty)))
    return build.every(is_present(value), node if node.type == BOOL else build.TRUE)


def _same_scalar(node: Node, constant: Any) -> Node:
    if isinstance(node, Ternary) and is_literal_choice(node):
        sides = (equal(from_node(side), constant) for side in (node.then, node.otherwise))
        return build.ternary(node.test, *sides)
    return build.compare("==", node, node_of(constant))


def _is_none(value: Sym) -> Node:
    absent = build.negate(is_present(value))
    if isinstance(value._node.type, Dyn):
        return build.some(absent, build.compare("==", build.dyn(value._node), None))
    return absent


def _identical(left: Any, right: Any) -> Node:
    if isinstance(right, Sym) and not isinstance(left, Sym):
        left, right = right, left
    if not isinstance(left, Sym) or left is right:
        return build.literal(left is right)
    if right is None:
        return _is_none(left)
    if type_of(right) == BOOL:
        return equal(left, right) if left._node.type in (BOOL, DYN) else build.FALSE
    if type_of(right) is None or isinstance(right, enum.Enum):
        return build.FALSE
    raise untranslatable("values in the cluster have no identity for `is` to test", "use `==`")


def equal(left: Any, right: Any) -> Node:
    return _test(_equal, left, right)


def is_list(value: Any) -> bool:
    return isinstance(value, list) or isinstance(type_of(value), ListOf)


def _equal(left: Any, right: Any) -> Node:
    if not holds_symbolic(left) and not holds_symbolic(right):
        return build.literal(bool(left == right))
    for one, other in ((left, right), (right, left)):
        if calls.is_rewritten(own := type(one).__eq__):
            return truth(own(one, other))  # type: ignore[call-arg]
        if isinstance(one, View) or is_view(one) or _is_another_number(one):
            message = f"a {_kind(one)} cannot be compared with what only the cluster knows"
            raise untranslatable(message, "compare sorted lists, ints or floats")
    if isinstance(right, Sym) and not isinstance(left, Sym):
        left, right = right, left
    if isinstance(left, Sym) and isinstance(right, Sym) and left._node == right._node:
        return build.TRUE
    if isinstance(left, Sym) and right is None:
        return _is_none(left)
    if isinstance(type_of(left), Dyn) or isinstance(type_of(right), Dyn):
        return _when_present(left, right, build.compare("==", *map(_untyped, (left, right))))
    if (is_list(left) and is_list(right)) or all(isinstance(x, tuple) for x in (left, right)):
        return _equal_lists(runs.parts_of(left), runs.parts_of(right))
    if mappings.is_mapping(left) and mappings.is_mapping(right):
        return mappings.equal(left, right)
    if isinstance(type_of(left), Scalar) or isinstance(type_of(right), Scalar):
        return _when_present(left, right, _equal_scalars(left, right))
    return _equal_objects(left, right)


def _is_another_number(value: Any) -> bool:
    return isinstance(value, Number) and type_of(value) is None


def _kind(value: Any) -> str:
    return "dict's view" if isinstance(value, View) or is_view(value) else type_name(value)


def _when_present(left: Any, right: Any, test: Node) -> Node:
    """A field that a resource lacks is None, which equals nothing but None."""
    first, second = (is_present(x) if isinstance(x, Sym) else build.TRUE for x in (left, right))
    neither = build.every(build.negate(first), build.negate(second))
    return build.some(build.every(first, second, test), neither)


def _untyped(value: Any) -> Node:
    if isinstance(value, list) and not has_runs(value):
        return build.list_of(map(_untyped, value))
    if isinstance(value, dict) and not has_extra(value):
        return build.map_of(Entry(node_of(key), _untyped(each)) for key, each in value.items())
    return build.dyn(node_of(value))


def _equal_scalars(left: Any, right: Any) -> Node:
    first, second = type_of(left), type_of(right)
    if first == second:
        if isinstance(right, Sym):
            return build.compare("==", node_of(left), node_of(right))
        if first == BOOL:
            return node_of(left) if right else build.negate(node_of(left))
        return _same_scalar(node_of(left), right)
    if first in numbers.NUMBERS and second in numbers.NUMBERS:
        return build.compare("==", *numbers.promoted(left, right))
    return build.FALSE


def _equal_lists(left: list[Any], right: list[Any]) -> Node:
    if not has_runs(left + right):
        alike = len(left) == len(right)
        return build.every(*map(equal, left, right)) if alike else build.FALSE
    if not left or not right:
        return build.negate(truth(left or right))
    sizes = build.compare("==", runs.length(left), runs.length(right))
    differ = runs.any_part(sequences.zipped(left, right), lambda pair: build.negate(equal(*pair)))
    return build.every(sizes, build.negate(differ))


def _equal_by_identity(cls: type) -> bool:
    return cls is not object and not any("__eq__" in vars(each) for each in cls.__mro__[:-1])


def _equal_objects(left: Any, right: Any) -> Node:
    first, second = attributes.class_of(left), attributes.class_of(right)
    if calls.is_rewritten(first.__eq__):
        return truth(first.__eq__(left, right))  # type: ignore[call-arg]
    if first is not second or _equal_by_identity(first):
        return build.literal(left is right)
    if isinstance(type_of(left), Struct) and not hasattr(first, "model_fields"):
        return build.compare("==", _untyped(left), _untyped(right))
    if dataclasses.is_dataclass(first):
        names = [each.name for each in dataclasses.fields(first) if each.compare]
    elif not (names := list(getattr(first, "model_fields", getattr(first, "_fields", ())))):
        return build.literal(bool(left == right))
    return build.every(*(equal(getattr(left, name), getattr(right, name)) for name in names))


def _ordering(operator: str, left: Any, right: Any) -> Any:
    if not holds_symbolic(left) and not holds_symbolic(right):
        return operators.NATIVE[operator](left, right)
    if isinstance(left, (list, tuple)) and type(left) is type(right) and not has_runs(left + right):  # type: ignore[operator]
        return _lexical(operator, list(left), list(right))
    types = type_of(left), type_of(right)
    if all(each in numbers.NUMBERS for each in types):
        return boolean(build.compare(operator, *numbers.promoted(left, right)))
    if types == (STRING, STRING) or (DYN in types and None not in types):
        return boolean(build.compare(operator, node_of(left), node_of(right)))
    if (
        not isinstance(left, Symbolic)
        and not isinstance(right, Symbolic)
        and not is_irregular(left)
    ):
        return operators.NATIVE[operator](left, right)
    raise operators.unsupported(operator, left, right)


def _lexical(operator: str, left: list[Any], right: list[Any]) -> Any:
    if not left or not right:
        return operators.NATIVE[operator](len(left), len(right))
    return fork(
        equal(left[0], right[0]),
        lambda: _lexical(operator, left[1:], right[1:]),
        lambda: compare(operator, left[0], right[0]),
    )


def _is_in(item: Any, untyped: Node) -> Node:
    listed = build.compare("in", node_of(item), untyped)
    if type_of(item) != STRING:
        return listed
    within = build.method(untyped, "contains", BOOL, node_of(item))
    return build.ternary(build.has_type_of(untyped, build.literal("")), within, listed)


def _contains(container: Any, item: Any) -> Any:
    if type_of(container) == STRING:
        return boolean(build.method(strings.text(container), "contains", BOOL, strings.text(item)))
    if mappings.is_mapping(container):
        return boolean(_test(lambda key: mappings.contains(container, key), item))
    if isinstance(type_of(container), Dyn):
        return boolean(build.let(build.dyn(filled(container, ListOf(DYN))), partial(_is_in, item)))
    if calls.is_rewritten(own := getattr(type(container), "__contains__", None)):
        return boolean(truth(own(container, item)))  # type: ignore[misc]
    if isinstance(container, range) and container.step == 1 and type_of(item) == INT:
        bounds = compare(">=", item, container.start), compare("<", item, container.stop)
        return boolean(build.every(*map(truth, bounds)))
    if isinstance(container, (set, frozenset)):
        container = sorted(container, key=repr)  # the output must not depend on the hash seed
    parts = runs.parts_of(container)
    type_ = runs.scalar_type([item, *parts])
    if type_ and isinstance(item, Sym) and len(parts) > 2 and not holds_symbolic(parts):
        listed = build.compare("in", item._node, runs.scalars(parts, type_))
        return boolean(build.every(is_present(item), listed))
    return boolean(runs.any_part(parts, lambda each: equal(each, item)))


def compare(operator: str, left: Any, right: Any) -> Any:
    if operator in _NEGATED:
        return boolean(build.negate(truth(compare(_NEGATED[operator], left, right))))
    if operator == "in":
        return cases(lambda container: _contains(container, narrow(left)), right)
    if operator == "==":
        _warn_if_never_equal(narrow(left), narrow(right))
        return boolean(equal(left, right))
    if operator == "is":
        return boolean(_test(_identical, left, right))
    return cases(lambda first, second: _ordering(operator, first, second), left, right)


def _warn_if_never_equal(left: Any, right: Any) -> None:
    value, other = (left, right) if isinstance(left, Sym) else (right, left)
    choices = getattr(type_of(value), "choices", ()) if isinstance(value, Sym) else ()
    if choices and type(other) in (str, int) and other not in choices:
        message = f"{describe(value)} is never {other!r}"
        fix = suggest(str(other), map(str, choices))
        warning = Diagnostic("NEVER_EQUAL", message, fix, user_location(), severity="warning")
        current().problems.add(warning)
