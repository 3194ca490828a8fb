"""A list as parts: plain elements, and the runs that stand for any number of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from krender.expr.nodes import Binary, Call, Item, ListLiteral, Macro, Node, Ternary, Var
from krender.expr.types import BOOL, DYN, INT, STRING, Dyn, ListOf, MapOf, Scalar, Type
from krender.load.hook import REWRITTEN
from krender.trace import build
from krender.trace.effects import used_twice
from krender.trace.places import when
from krender.trace.reading import (
    filled,
    instantiate,
    narrow,
    node_of,
    read,
    required,
    type_name,
    type_of,
    unguarded,
)
from krender.trace.state import assuming, current, decide, settled
from krender.trace.values import (
    Choice,
    Each,
    Run,
    Stream,
    Sym,
    Unusable,
    When,
    has_extra,
    is_irregular,
    is_view,
    mismatch,
)

Parts = list[Any]
# From an element and the variables of the runs round it: when it is there, and its node.
Leaf = Callable[[Any, tuple[Var, ...]], tuple[Node, Node]]


class Rest(Unusable):
    """Yielded by a comprehension at its first symbolic step: the rest will be in `_parts`."""

    __slots__ = ("_parts",)

    def __init__(self, parts: Parts) -> None:
        super().__init__(
            "UNTRANSLATABLE",
            "this takes items one by one from a generator whose length only the cluster knows",
            "use a list comprehension, or pass the generator to `sum`, `any`, `list` or `join`",
        )
        self._parts = parts


def pull(iterable: Iterable[Any]) -> Iterator[Any]:
    """The parts of an iterable, no sooner than Python would take them."""
    own = getattr(type(iterable), "__iter__", None)
    # The project's own `__iter__` may give a stream, which Python would take for no iterator.
    rewritten = getattr(getattr(own, "__code__", None), "co_filename", None) in REWRITTEN
    iterator = iter(own(iterable) if own and rewritten else iterable)
    for item in iterator:
        if isinstance(item, Rest):
            for _ in iterator:  # yields no more, and fills in the rest
                pass
            yield from item._parts
        else:
            yield item


def resolved(parts: Iterable[Any]) -> Parts:
    """The parts without the tests that are settled here."""
    kept: Parts = []
    for part in parts:
        if not isinstance(part, (Run, Rest)):
            kept.append(part)
            continue
        narrow(part)
        if isinstance(part, When) and (holds := decide(part._test)) is not None:
            kept.extend(resolved(part._items) if holds else ())
        else:
            kept.append(part)
    return kept


def in_either_case(choice: Choice, parts_in: Callable[[Any], Parts]) -> Parts:
    test, parts = choice._test, []
    for holds, side in ((test, choice._then), (build.negate(test), choice._otherwise)):
        with assuming(holds):
            if narrow(side) is None:
                raise unguarded(test)
            parts.extend(when(holds, parts_in(side)))
    return parts


def parts_of(value: Any) -> Parts:
    """What a `for` over the value would go through."""
    if type(value) is list and not any(isinstance(each, Rest) for each in value):
        return resolved(value)
    match value := required(value):
        case Choice():
            return in_either_case(value, parts_of)
        case Sym():
            return [_elements(value)]
    if has_extra(value) or (is_view(value) and is_irregular(value)):
        from krender.trace import mappings

        view = type(value).__name__.rpartition("_")[2] if is_view(value) else "keys"
        return list(mappings.METHODS[view](dict(value.mapping) if is_view(value) else value))
    if isinstance(value, Stream):
        if id(value) in current().spent:
            raise used_twice()
        current().spent[id(value)] = value
    return resolved(pull(value))


def _elements(value: Sym) -> Each:
    type_ = value._node.type
    if type_ == STRING:
        variable = build.fresh(STRING)
        characters = build.method(value._node, "split", ListOf(STRING), "")
        return Each(variable, characters, [Sym(variable)])
    if isinstance(type_, MapOf):
        return Each(variable := build.fresh(STRING), sorted_keys(filled(value)), [Sym(variable)])
    if not isinstance(type_, (ListOf, Dyn)):
        raise mismatch(f"a {type_name(value)} has no items to go through", "give a list or a dict")
    variable = build.fresh(type_.item if isinstance(type_, ListOf) else DYN)
    source = filled(value, ListOf(variable.type))
    if isinstance(type_, Dyn):
        source = replace(build.let(build.dyn(source), _whatever_it_holds), type=source.type)
    return Each(variable, source, [read(variable, value._observed)])


def _whatever_it_holds(node: Node) -> Node:
    characters = build.method(node, "split", DYN, "")
    other = build.ternary(build.has_type_of(node, build.literal("")), characters, node)
    return build.ternary(build.has_type_of(node, build.map_of([])), sorted_keys(node), other)


def sorted_keys(node: Node) -> Node:
    """CEL gives a map's keys in any order, and kro would apply each new order as a change."""
    key = build.fresh(STRING)
    listed = build.macro("map", node, (key,), ListOf(STRING), key)
    return build.method(listed, "sort", ListOf(STRING))


def over(source: Node, item_type: Type) -> Parts:
    """A list of scalars, from its node."""
    return [Each(variable := build.fresh(item_type), source, [Sym(variable)])]


def map_parts(parts: Parts, change: Callable[[Any], Parts]) -> Parts:
    changed: Parts = []
    for part in resolved(parts):
        match part:
            case When(test, items):
                with assuming(test):
                    changed.extend(when(test, map_parts(items, change)))
            case Each(variable, source, items):
                if inner := map_parts(items, change):
                    changed.append(Each(variable, source, inner))
            case _:
                changed.extend(change(part))
    return changed


def leaves(parts: Parts) -> Parts:
    found: Parts = []

    def note(item: Any) -> Parts:
        found.append(narrow(item))
        return []

    map_parts(parts, note)
    return found


def has_each(parts: Parts) -> bool:
    return any(isinstance(p, Each) or (isinstance(p, When) and has_each(p._items)) for p in parts)


def any_part(parts: Parts, test_of: Callable[[Any], Node]) -> Node:
    tests: list[Node] = []
    for part in resolved(parts):
        match part:
            case When(test, items):
                with assuming(test):
                    tests.append(build.every(test, any_part(items, test_of)))
            case Each(variable, source, items):
                tests.append(_exists(source, variable, any_part(items, test_of)))
            case _:
                tests.append(test_of(part))
    return build.some(*tests)


def _exists(source: Node, variable: Var, test: Node) -> Node:
    match test:
        case build.FALSE:
            return test
        case build.TRUE:
            return build.compare(">", build.size(source), 0)
        case Binary("==", left, right) if left == variable and build.is_reference(right):
            if not isinstance(right, Var) and isinstance(source.type, ListOf):
                return build.compare("in", right, source)
    return build.macro("exists", source, (variable,), BOOL, test)


def length(parts: Parts) -> Node:
    parts = resolved(parts)
    total: Node = build.literal(sum(not isinstance(part, Run) for part in parts))
    for part in parts:
        match part:
            case When(test, items):
                with assuming(test):
                    total = build.compute("+", total, build.ternary(test, length(items), 0))
            case Each(_, source, [item]) if not isinstance(item, Run):
                total = build.compute("+", total, build.size(source))
            case Each():
                ones = rows([part], lambda *_: (build.TRUE, build.literal(1)), INT)
                total = build.compute("+", total, build.size(ones))
    return total


class _Segment(NamedTuple):
    test: Node
    node: Node
    is_list: bool


def rows(parts: Parts, leaf: Leaf, item_type: Type) -> Node:
    """The parts as one list expression."""

    def joinable(item: Any, variables: tuple[Var, ...]) -> tuple[Node, Node]:
        test, node = leaf(item, variables)
        exact = node.type == item_type and build.is_simple_type(item_type)
        return test, node if exact else build.dyn(node)

    return rows_as_given(parts, joinable, item_type)


def rows_as_given(parts: Parts, leaf: Leaf, item_type: Type) -> Node:
    """For leaves that are of one type to kro."""
    return _concatenated(_segments(parts, leaf, item_type, ()), item_type)


def _segments(parts: Parts, leaf: Leaf, type_: Type, variables: tuple[Var, ...]) -> list[_Segment]:
    segments: list[_Segment] = []
    for part in resolved(parts):
        match part:
            case When(test, items):
                test = settled(test)
                with assuming(test):
                    inner = _segments(items, leaf, type_, variables)
                if len(inner) > 1:
                    inner = [_Segment(build.TRUE, _concatenated(inner, type_), True)]
                segments.extend(s._replace(test=build.every(test, s.test)) for s in inner)
            case Each(variable, source, items):
                if inner := _segments(items, leaf, type_, (*variables, variable)):
                    segments.append(
                        _Segment(build.TRUE, _for(variable, source, inner, type_), True)
                    )
            case _:
                test, node = leaf(part, variables)
                if test != build.FALSE:
                    segments.append(_Segment(test, node, False))
    return segments


def _for(variable: Var, source: Node, inner: list[_Segment], type_: Type) -> Node:
    if len(inner) > 1:
        inner = [_Segment(build.TRUE, _concatenated(inner, type_), True)]
    test, node, is_list = inner[0]
    result = build.mapped(build.filtered(source, variable, test), variable, node)
    return build.method(result, "flatten", ListOf(type_)) if is_list else result


def _concatenated(segments: list[_Segment], type_: Type) -> Node:
    lists: list[Node] = []
    for test, node, is_list in segments:
        if is_list or len(segments) == 1:
            node = node if is_list else build.list_of([node], type_)
            empty = build.list_of([], type_)
            lists.append(
                node if test == build.TRUE else Ternary(test, node, empty, type=empty.type)
            )
            continue
        item = Item(node) if test == build.TRUE else Item(build.optional(test, node), True)
        earlier = lists.pop().items if lists and isinstance(lists[-1], ListLiteral) else ()  # type: ignore[attr-defined]
        lists.append(build.list_of([*earlier, item], type_))
    result = lists.pop() if lists else build.list_of([], type_)
    for node in reversed(lists):
        result = Binary("+", ordinary_list(node), result, type=ListOf(type_))
    return result


def ordinary_list(node: Node) -> Node:
    """A list read from an object may be a set to CEL, whose `+` and `==` are not Python's."""
    match node:
        case Macro("map" | "filter") | ListLiteral() | Call("flatten" | "split" | "lists.range"):
            return node
        case Ternary(test, then, otherwise):
            return Ternary(test, ordinary_list(then), ordinary_list(otherwise), type=node.type)
    item = build.fresh(node.type.item if isinstance(node.type, ListOf) else DYN)
    return build.macro("map", node, (item,), ListOf(item.type), item)


def scalar_type(parts: Parts) -> Type | None:
    """The one scalar type of all the elements, if they have one and are just that."""
    found = leaves(parts)
    types = {
        type_of(each) for each in found if isinstance(each, Sym) or type(each) in build.TYPE_OF
    }
    alike = all(isinstance(each, Sym) or type(each) in build.TYPE_OF for each in found)
    if alike and len(types) == 1 and isinstance(type_ := types.pop(), Scalar):
        return build.bare(type_)
    return None


def scalars(parts: Parts, type_: Type) -> Node:
    return rows(parts, lambda item, _: (build.TRUE, node_of(item)), type_)


def as_one_run(parts: Parts) -> Each:
    """The same list as a single run with a single item, so that it can be indexed."""
    parts = resolved(parts)
    if len(parts) == 1 and isinstance(each := parts[0], Each):
        tests: list[Node] = []
        items = each._items
        while len(items) == 1 and isinstance(items[0], When):
            tests, items = [*tests, items[0]._test], items[0]._items
        if len(items) == 1 and not isinstance(items[0], Run):
            source = build.filtered(each._source, each._variable, build.every(*tests))
            with assuming(*tests):
                return Each(each._variable, source, [instantiate(items[0], {})])
    if type_ := scalar_type(parts):
        return Each(variable := build.fresh(type_), scalars(parts, type_), [Sym(variable)])
    return _tagged(parts)


def _tagged(parts: Parts) -> Each:
    """Each row holds the number of the element that it stands for, and that one's variables."""
    wide = has_each(parts)
    row = build.fresh(ListOf(DYN) if wide else INT)
    items: Parts = []

    def leaf(item: Any, variables: tuple[Var, ...]) -> tuple[Node, Node]:
        held = {v.name: build.index(row, n, v.type) for n, v in enumerate(variables, 1)}
        items.append(instantiate(instantiate(item, {}), held))
        tag = build.literal(len(items) - 1)
        return build.TRUE, build.list_of(map(build.dyn, (tag, *variables))) if wide else tag

    source = rows(parts, leaf, row.type)
    return Each(row, source, [by_number(build.index(row, 0, INT) if wide else row, items)])


def by_number(number: Node, items: Parts) -> Any:
    result = items[-1] if items else None
    for position in reversed(range(len(items) - 1)):
        result = Choice(build.compare("==", number, position), items[position], result)
    return result


def item_at(each: Each, element: Node) -> Any:
    return instantiate(each._items[0], {each._variable.name: element})


def counting(count: Node) -> Node:
    return build.call("lists.range", ListOf(INT), count)
