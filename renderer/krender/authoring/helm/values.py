"""Helm's merge of values: maps are merged key by key, and any other later value wins."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from krender.authoring.helm.files import is_file, values_in
from krender.expr.nodes import Call, ListLiteral, Literal, MapLiteral, Node, Ternary
from krender.expr.types import DYN, STRING, Dyn, MapOf, OptionalOf, Struct, Type
from krender.trace import build, mappings, runs
from krender.trace.fitting import Fitter, as_node
from krender.trace.places import choose, or_default
from krender.trace.reading import cases, narrow
from krender.trace.session import session
from krender.trace.values import Choice, Each, Sym, When, from_node, untranslatable

# CEL has no recursion, so before `deepMerge` each level is spelt out.
DEEPEST = 8
_HAS_DEEP_MERGE = (0, 9, 4)
_MAP = MapOf(DYN)
_EMPTY = build.map_of([])


def layered(given: Any, path: str) -> Any:
    """One dict or file, or a list of them merged in turn."""
    if isinstance(given, Choice) and _holds_a_list(given):
        return cases(lambda each: layered(each, path), given, none=True)
    listed = isinstance(narrow(given), list | tuple)
    result = None
    for layer in _layers(runs.parts_of(given)) if listed else [given]:
        layer = _read(layer)
        if not isinstance(layer, Mapping):
            _node(or_default(layer, {}), _MAP, path)  # refuses what is no dict
        if result is None or layer is None:
            result = layer if result is None else result
        else:
            result = _of_maps(or_default(result, {}), or_default(layer, {}), path)
    return result


def _read(layer: Any) -> Any:
    match layer:
        case Choice(test, then, otherwise):
            return choose(test, _read(then), _read(otherwise))
        case Sym(Ternary(test, then, otherwise) as node) if node.type == STRING:
            return choose(test, _read(from_node(then)), _read(from_node(otherwise)))
    return values_in(layer) if is_file(layer) else layer


def _holds_a_list(value: Any) -> bool:
    if isinstance(value, Choice):
        return _holds_a_list(value._then) or _holds_a_list(value._otherwise)
    return isinstance(value, list | tuple)


def _layers(parts: runs.Parts) -> list[Any]:
    found: list[Any] = []
    for part in parts:
        if isinstance(part, Each):
            message = "kro cannot merge a number of dicts that only the cluster knows"
            raise untranslatable(message, "list each dict by itself")
        if isinstance(part, When):
            found.extend(choose(part._test, each, None) for each in _layers(part._items))
        else:
            found.append(part)
    return found


def _entries(value: Any) -> dict[Any, Any] | None:
    """Of a dict whose keys are known."""
    return mappings.by_key(mappings.pairs(value)) if isinstance(value, Mapping) else None


def _of_maps(base: Any, over: Any, path: str) -> Any:
    first, second = _entries(narrow(base)), _entries(narrow(over))
    if first is not None and second is not None:
        both = {
            key: cases(
                lambda a, b: _of_values(a, b, path),
                or_default(first[key], None),
                or_default(second[key], None),
                none=True,
            )
            for key in first
            if key in second
        }
        return first | second | both
    if first == {} or second == {}:
        return over if first == {} else base
    left, right = _node(base, _MAP, path), _node(over, _MAP, path)
    if session("merging values").settings.kro_version >= _HAS_DEEP_MERGE:
        return Sym(build.method(build.dyn(left), "deepMerge", DYN, build.dyn(right)))
    depth = min(_depth_of(base, left), _depth_of(over, right))
    spelt_out = build.let(build.dyn(left), lambda a: _spelt_out(a, build.dyn(right), depth))
    merged = _Merged(build.dyn(spelt_out))  # as a map, kro would take it for no object's field
    merged._depth = max(_depth_of(base, left), _depth_of(over, right))
    return merged


def _of_values(base: Any, over: Any, path: str) -> Any:
    if base is None or over is None:  # as everywhere, None is "left out"
        return base if over is None else over
    if isinstance(base, Mapping) and isinstance(over, Mapping):
        return _of_maps(base, over, path)
    nodes = _node(base, DYN, path), _node(over, DYN, path)
    if not all(map(_depth, nodes)):
        return over
    unsure = [each for each in nodes if not isinstance(each.type, MapOf | Struct)]
    both_maps = build.every(*(_is_map(build.dyn(each)) for each in unsure))
    return choose(both_maps, _of_maps(base, over, path), over)


class _Merged(Sym):
    """Remembers how deep its maps can be, which its expression no longer shows."""

    __slots__ = ("_depth",)
    _depth: float


def _node(value: Any, expected: Type, path: str) -> Node:
    fitter = Fitter()
    content = fitter.required(value, expected, path)
    fitter.problems.raise_errors()
    return as_node(content, expected)


def _is_map(node: Node) -> Node:
    return build.has_type_of(node, _EMPTY)


def _spelt_out(base: Node, over: Node, depth: float, level: int = 1) -> Node:
    """Both are maps, and at most `depth` levels of maps can meet."""
    if level >= depth:
        return build.method(base, "merge", DYN, over)
    key, value = build.fresh(STRING), build.fresh(DYN)
    held = build.index(base, key, DYN)
    meet = build.every(build.compare("in", key, base), _is_map(value), _is_map(held))
    if level < DEEPEST or depth != math.inf:
        inner = _spelt_out(held, value, depth, level + 1)
    else:
        inner = build.failure(f"before kro 0.9.4, values are merged only {DEEPEST} levels deep")
    each = build.macro("transformMap", over, (key, value), _MAP, build.ternary(meet, inner, value))
    return build.method(base, "merge", DYN, each)


def _depth_of(value: Any, node: Node) -> float:
    return value._depth if isinstance(value, _Merged) else _depth(node)


def _depth(node: Node) -> float:
    """The most levels of maps that its value can have. Lists are replaced, so they count for 0."""
    match node:
        case MapLiteral(entries):
            return 1 + max((_depth(each.value) for each in entries), default=0)
        case Ternary(_, then, otherwise):
            return max(_depth(then), _depth(otherwise))
        case Call("dyn" | "optional.of", (inner,)):
            return _depth(inner)
        case Literal() | ListLiteral() | Call("optional.none" | "omit"):
            return 0
    return _depth_of_type(node.type, DEEPEST)


def _depth_of_type(type_: Type, room: int) -> float:
    match type_:
        case OptionalOf(inner):
            return _depth_of_type(inner, room)
        case MapOf(inner):
            return 1 + _depth_of_type(inner, room)
        case Struct() if room and not type_.open:
            depths = (_depth_of_type(each.type, room - 1) for each in type_.members.values())
            return 1 + max(depths, default=0)
        case Struct():
            return math.inf
    return math.inf if isinstance(type_, Dyn) and not type_.only else 0
