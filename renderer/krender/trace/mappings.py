"""Python's operations on dicts that hold symbolic values, keys or runs of entries."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from krender.core.diagnostics import refuse
from krender.expr.nodes import Call, Entry, Literal, Macro, Node
from krender.expr.types import DYN, INT, STRING, Dyn, ListOf, MapOf, Scalar
from krender.trace import build, comparisons, operators, runs, sequences
from krender.trace.places import choose, pairs_of, when
from krender.trace.reading import (
    cases,
    filled,
    indexable,
    is_literal_choice,
    narrow,
    node_of,
    plain,
    read,
    required,
    type_name,
    type_of,
)
from krender.trace.regions import fork
from krender.trace.runs import Parts, parts_of
from krender.trace.state import assuming, current, decide, may_raise
from krender.trace.values import (
    ABSENT,
    EXTRA,
    NOTHING,
    Choice,
    Each,
    Run,
    Sym,
    View,
    When,
    describe,
    has_extra,
    has_runs,
    holds_symbolic,
    mismatch,
    read_only,
    untranslatable,
)


def is_mapping(value: Any) -> bool:
    if isinstance(value, Sym):
        return isinstance(value._node.type, MapOf)
    return isinstance(value, Mapping)


def _map_type(value: Sym) -> MapOf:
    type_ = value._node.type
    if not isinstance(type_, (MapOf, Dyn)):
        fix = "use `.model_dump()` for a model's fields" if hasattr(type_, "members") else ""
        raise mismatch(f"a {type_name(value)} is not a dict", fix or "give a dict")
    return type_ if isinstance(type_, MapOf) else MapOf(DYN)


def pairs(value: Any) -> Parts:
    """The (key, value) pairs in the order that they were set. A key may come more than once."""
    match value := required(value):
        case Choice():
            return runs.in_either_case(value, pairs)
        case Sym(_, observed):
            node, key = filled(value, _map_type(value)), build.fresh(STRING)
            pair = Sym(key), read(build.index(node, key, _map_type(value).value), observed)
            return [Each(key, runs.sorted_keys(node), [pair], whole=value)]
    if not hasattr(value, "keys"):
        raise TypeError(f"'{type_name(value)}' object is not a mapping")
    return runs.resolved(pairs_of(value if isinstance(value, dict) else dict(value)))


def add(target: dict[Any, Any], more: Parts) -> None:
    """Set the pairs in turn."""
    for pair in more:
        if not isinstance(pair, Run):
            pair = narrow(pair[0]), pair[1]
        if isinstance(pair, Run) or holds_symbolic(pair[0]) or has_extra(target):
            dict.__setitem__(target, EXTRA, [*dict.get(target, EXTRA, ()), pair])
        else:
            target[pair[0]] = pair[1]


def from_pairs(more: Parts) -> dict[Any, Any]:
    add(made := {}, more)  # type: ignore[var-annotated]
    return made


def as_pairs(source: Any = (), /, **keywords: Any) -> Parts:
    """What `dict(...)` and `update(...)` take."""

    def pair(item: Any) -> Parts:
        key, value = operators.unpack(item, (None, None))
        return [(key, value)]

    def given(each: Any) -> Any:
        untyped = isinstance(each, Sym) and isinstance(each._node.type, Dyn)
        if untyped or is_mapping(each):
            return pairs(each)
        return runs.map_parts(parts_of(each), pair)

    return [*parts_of(cases(given, source)), *keywords.items()]


def by_key(parts: Parts) -> dict[Any, Any] | None:
    """Each key's last value, which may be ABSENT, if the keys are the same for every instance."""
    found: dict[Any, Any] = {}

    def note(items: Parts, test: Node) -> bool:
        for part in runs.resolved(items):
            if isinstance(part, When):
                if not note(part._items, build.every(test, part._test)):
                    return False
            elif isinstance(part, Run) or holds_symbolic(key := narrow(part[0])):
                return False
            else:
                found[key] = choose(test, part[1], found.get(key, ABSENT))
        return True

    return found if note(parts, build.TRUE) else None


def known_entries(value: Any) -> dict[Any, Any] | None:
    """`by_key` of a mapping."""
    if type(value) is dict and {*map(type, value)} <= {str}:
        return dict(value)
    return by_key(pairs(value))


def _lookup(parts: Parts, key: Any, result: Any = ABSENT) -> Any:
    for part in runs.resolved(parts):
        match part:
            case When(test, items):
                with assuming(test):
                    found = _lookup(items, key, result)
                result = choose(test, found, result)
            case Each(_, _, _, Sym() as whole):
                test = _has_key(whole, key)
                result = result if test == build.FALSE else choose(test, _at(whole, key), result)
            case Each():
                hits = runs.map_parts([part], lambda p: when(comparisons.equal(p[0], key), [p[1]]))
                if hits:
                    result = choose(comparisons.truth(hits), sequences.getitem(hits, -1), result)
            case (known, value):
                result = choose(comparisons.equal(key, known), value, result)
    return result


def _or_else(found: Any, missing: Callable[[], Any]) -> Any:
    if isinstance(found, Choice):
        then, otherwise = found._then, found._otherwise
        return fork(
            found._test, lambda: _or_else(then, missing), lambda: _or_else(otherwise, missing)
        )
    return missing() if found is ABSENT else found


def _without_absent(found: Any) -> Any:
    """For a key that is known to be there."""
    if not isinstance(found, Choice):
        return found
    then, otherwise = _without_absent(found._then), _without_absent(found._otherwise)
    if then is ABSENT or otherwise is ABSENT:
        return otherwise if then is ABSENT else then
    return choose(found._test, then, otherwise)


def _has_key(value: Sym, key: Any) -> Node:
    value = getattr(value, "_all", value)
    if type_of(key) not in (STRING, DYN):
        return build.FALSE
    return build.compare("in", node_of(key), filled(value, _map_type(value)))


def _at(value: Sym, key: Any) -> Any:
    value = getattr(value, "_all", value)
    if type_of(key) not in (STRING, DYN):
        raise mismatch(f"the keys of {describe(value)} are strings", "convert the key with `str()`")
    whole = indexable(replace(value._whole(), type=_map_type(value)))
    return read(build.index(whole, node_of(key), _map_type(value).value), value._observed)


def contains(value: Any, key: Any) -> Node:
    if isinstance(value, Sym):
        return _has_key(value, key)
    tests = []
    for part in pairs(value):
        if isinstance(part, Each) and part._whole is not None:
            tests.append(_has_key(part._whole, key))
        else:
            tests.append(runs.any_part([part], lambda pair: comparisons.equal(key, pair[0])))
    return build.some(*tests)


def getitem(value: Any, key: Any) -> Any:
    if isinstance(value, Sym):
        may_raise(KeyError)
        return _at(value, key)
    if hasattr(value, "__missing__"):
        return _or_else(_lookup(pairs(value), key), lambda: _made_up(value, key))
    if isinstance(key, Sym) and not has_extra(value):
        return _from_table(value, key)

    def missing() -> Any:
        if not runs.has_each(pairs(value)):
            raise ABSENT._error()
        may_raise(KeyError)
        return ABSENT

    found = _or_else(_lookup(pairs(value), key), missing)
    if found is ABSENT:
        raise KeyError(key)
    return _checked(contains(value, key), _without_absent(found))


def _made_up(value: Any, key: Any) -> Any:
    if not isinstance(value, defaultdict) or value.default_factory is None:
        return value.__missing__(key)
    update(value, [(key, made := value.default_factory())])
    return made


def _checked(present: Node, value: Any) -> Any:
    """The value, as an error in the cluster where Python would raise KeyError."""
    if decide(present) or type_of(value) is None:
        return value
    node, place = node_of(value), build.ternary(present, 0, build.failure("key not in the dict"))
    return Sym(build.index(build.list_of([node], node.type), place, node.type))


def _from_table(table: Mapping[Any, Any], key: Sym) -> Any:
    node = key._node
    possible = {k: v for k, v in table.items() if decide(comparisons.equal(key, k)) is not False}
    closed = is_literal_choice(node) or (isinstance(node.type, Scalar) and node.type.choices)
    if not possible or closed or node.type == Scalar("bool"):

        def missing() -> Any:
            choices = node.type.choices if isinstance(node.type, Scalar) else ()
            lacking = [repr(c) for c in choices if decide(comparisons.equal(key, c)) is not False]
            raise refuse(
                "KEY_NOT_ALWAYS_SET",
                f"the dict has no entry for {' or '.join(lacking) or 'some values'} of "
                f"{describe(key)}",
                fix="add the entry, or use `.get(key, default)`",
            )

        return _or_else(_lookup(list(possible.items())[::-1], key), missing)
    if not decide(contains(table, key)):
        may_raise(KeyError)
    type_ = runs.scalar_type(list(possible.values())) if not holds_symbolic(possible) else None
    values = possible.values() if type_ else range(len(possible))
    entries = [Entry(node_of(k), node_of(v)) for k, v in zip(possible, values, strict=True)]
    picked = build.index(build.map_of(entries, type_ or INT), node, type_ or INT)
    return Sym(picked) if type_ else runs.by_number(picked, list(possible.values()))


def get(value: Any, key: Any, default: Any = None) -> Any:
    def one(each: Any) -> Any:
        return _or_else(_lookup(pairs(value), each), lambda: default)

    return cases(one, key, none=True)


def _is_unique(source: Node) -> bool:
    match source:
        case Call("sort", _, Macro("map", target, (key,), (body,))):
            return isinstance(target.type, (MapOf, Dyn)) and getattr(body, "name", None) == key
        case Macro("filter", target):
            return _is_unique(target)
    return isinstance(source, Call) and source.function in ("distinct", "lists.range")


def has_unique_keys(each: Each) -> bool:
    """Whether each key is a different element of the source, with constant text round it."""
    found = runs.leaves(each._items)
    if len(found) != 1 or runs.has_each(each._items) or not _is_unique(each._source):
        return False
    if not isinstance(key := narrow(found[0][0]), Sym) or key._node.type != STRING:
        return False
    varying = [n for n in build.operands(key._node, "+") if not isinstance(n, Literal)]
    return varying == [each._variable]


def keys(value: Any) -> Parts:
    return runs.map_parts(items(value), lambda pair: [pair[0]])


def values(value: Any) -> Parts:
    return runs.map_parts(items(value), lambda pair: [pair[1]])


def items(value: Any) -> Parts:
    """Each key once, where it was first set, with the value that it was last given."""
    parts = pairs(value)
    if len(parts) == 1 and isinstance(parts[0], Each) and has_unique_keys(parts[0]):
        return parts
    if not runs.has_each(parts):
        seen: Parts = []
        firsts: Parts = []
        for part in parts:
            firsts.extend(_first_settings(part, seen, build.TRUE))
    else:
        listed = runs.map_parts(parts, lambda pair: [cases(plain, pair[0])])
        if (type_ := runs.scalar_type(listed)) is None:
            raise mismatch("this dict's keys are of several types", "make each key a str")
        distinct = build.method(runs.scalars(listed, type_), "distinct", ListOf(type_))
        firsts = runs.over(distinct, type_)
    return runs.map_parts(firsts, lambda key: [(key, _without_absent(_lookup(parts, key)))])


def _first_settings(part: Any, seen: Parts, test: Node) -> Parts:
    if isinstance(part, When):
        inner = build.every(test, part._test)
        return [key for each in part._items for key in _first_settings(each, seen, inner)]
    with assuming(test):
        earlier = runs.any_part(seen, lambda key: comparisons.equal(part[0], key))
    seen.extend(when(test, [part[0]]))
    return when(build.every(test, build.negate(earlier)), [part[0]])


def rewrite(value: Any, parts: Parts) -> None:
    """Give a dict new contents."""
    if not isinstance(value, dict):
        raise read_only(value)
    current().changing(value)
    value.clear()
    add(value, parts)


def update(value: Any, source: Any = (), /, **keywords: Any) -> None:
    if not isinstance(value, dict):
        raise read_only(value)
    current().changing(value)
    add(value, as_pairs(source, **keywords))


def _setdefault(value: Any, key: Any, default: Any = None) -> Any:
    def missing() -> Any:
        update(value, [(key, default)])
        return default

    return _or_else(_lookup(pairs(value), narrow(key)), missing)


def pop(value: Any, key: Any, default: Any = NOTHING) -> Any:
    key = narrow(key)
    result = getitem(value, key) if default is NOTHING else get(value, key, default)

    def kept(pair: Any) -> Parts:
        return when(build.negate(comparisons.equal(pair[0], key)), [pair])

    rewrite(value, runs.map_parts(pairs(value), kept))
    return result


def equal(left: Any, right: Any) -> Node:
    sizes = [runs.length(keys(side)) for side in (left, right)]

    def differs(pair: Any) -> Node:
        found = _lookup(pairs(right), narrow(pair[0]))
        return build.negate(comparisons.equal(pair[1], _or_else(found, object)))

    same_size = comparisons.equal(Sym(sizes[0]), Sym(sizes[1]))
    return build.every(same_size, build.negate(runs.any_part(items(left), differs)))


def keywords(value: Any) -> Any:
    """For `f(**value)`."""
    known = by_key(pairs(value))
    if known is None or has_runs(pairs(value)):
        raise untranslatable(
            "which arguments are passed differs from one instance to the next",
            "pass each by name; an optional value is left out where it is absent",
        )
    return known


METHODS: dict[str, Callable[..., Any]] = {
    "clear": lambda value: rewrite(value, []),
    "copy": lambda value: from_pairs(pairs(value)),
    "get": get,
    "items": lambda value: View(items(value)),
    "keys": lambda value: View(keys(value)),
    "pop": pop,
    "setdefault": _setdefault,
    "update": update,
    "values": lambda value: View(values(value)),
}
