"""Evaluates an expression tree as kro's CEL does."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from krender.expr import access
from krender.expr.functions import call
from krender.expr.functions.lists import sort_by
from krender.expr.nodes import (
    Binary,
    Call,
    Entry,
    Has,
    Index,
    Item,
    ListLiteral,
    Literal,
    Macro,
    MapLiteral,
    Node,
    Select,
    Ternary,
    Unary,
    Var,
    free_names,
)
from krender.expr.printer import for_message
from krender.expr.types import STRING
from krender.expr.values import (
    NOTHING,
    OMIT,
    EvaluationError,
    Maybe,
    Missing,
    Record,
    Unknown,
    kind_of,
    merge_unknowns,
    to_plain,
    unknown_in,
)

__all__ = ["OMIT", "EvaluationError", "Missing", "Unknown", "evaluate", "unknown_in"]

Scope = Mapping[str, Any]


def evaluate(node: Node, variables: Mapping[str, Any]) -> Any:
    """The node's value: JSON-like, or bytes, or OMIT. An Unknown may stand at any depth.

    An empty optional gives None. Raises Missing where kro would wait, else EvaluationError.
    """
    if node.type is STRING and type(found := _stored(node, variables)) is str:
        return found
    return to_plain(_value(node, variables))


def _stored(node: Node, scope: Scope) -> Any:
    """What a plain reference such as `a.b.c` leads to, or None. Most expressions are just that."""
    if type(node) is Select and not node.optional:
        holder = _stored(node.operand, scope)
        return holder.get(node.name) if isinstance(holder, dict) else None
    return scope.get(node.name) if type(node) is Var else None


def _value(node: Node, scope: Scope) -> Any:
    if type(node) is Select:  # most nodes are, and `match` is slow
        return _read(node, _value(node.operand, scope), node.name, node.optional)
    if type(node) is Var:
        if node.name not in scope:
            raise Missing(f"{node.name} does not exist", [node.name])
        if isinstance(held := scope[node.name], EvaluationError):
            raise held
        return access.as_type(held, node.type)
    if type(node) is Literal:
        return node.value
    if type(node) is Binary:
        if node.operator in ("&&", "||"):
            sides = (partial(_value, each, scope) for each in (node.left, node.right))
            return _logic(node.operator == "||", sides)
        return call(node.operator, [_value(node.left, scope), _value(node.right, scope)])
    match node:
        case Index(operand, key, optional):
            return _read(node, _value(operand, scope), _value(key, scope), optional)
        case Has(operand, name):
            return access.has(_value(operand, scope), name)
        case Unary(operator, operand):
            return call(operator, [_value(operand, scope)])
        case Ternary(test, then, otherwise):
            if isinstance(holds := _test(test, scope), Unknown):
                return holds
            return _value(then if holds else otherwise, scope)
        case Call("or" | "orValue" as function, (fallback,), Node() as target):
            return _or(function, _value(target, scope), partial(_value, fallback, scope))
        case Call("sum", (), Node() as target):
            return access.as_type(call("sum", [_value(target, scope)], member=True), node.type)
        case Call(function, args, target):
            values = [_value(arg, scope) for arg in (args if target is None else (target, *args))]
            return call(function, values, member=target is not None)
        case ListLiteral(items):
            return _list(items, scope)
        case MapLiteral(entries):
            return _map(entries, scope)
        case Macro():
            return _macro(node, scope)
    raise TypeError(f"{node!r} is not an expression")


def _read(node: Node, operand: Any, key: Any, optional: bool) -> Any:
    try:
        found = access.read(operand, key, optional)
    except Missing as error:
        raise Missing(f"{error}: {for_message(node)}", free_names(node)) from None
    if type(found) is Record and found.struct is node.type:
        return found
    if type(found) is Maybe and found.present:
        return Maybe(True, access.as_type(found.value, getattr(node.type, "value", node.type)))
    return access.as_type(found, node.type)


def _test(node: Node, scope: Scope) -> bool | Unknown:
    return _as_bool(_value(node, scope))


def _as_bool(value: Any) -> bool | Unknown:
    if isinstance(value, Unknown):
        return Unknown(value.references)
    if not isinstance(value, bool):
        raise EvaluationError(f"a condition is of type {kind_of(value)}, not bool")
    return value


def _logic(decisive: bool, operands: Iterable[Callable[[], Any]]) -> bool | Unknown:
    """One decisive operand settles it, whatever errors and unknowns the others hold."""
    errors, results = [], []
    for operand in operands:
        try:
            results.append(_as_bool(operand()))
        except EvaluationError as error:
            errors.append(error)
        else:
            if results[-1] is decisive:
                return decisive
    if (unknown := merge_unknowns(results)) is not None:
        return unknown
    if errors:
        raise errors[0]
    return not decisive


def _as_optional(value: Any) -> Maybe:
    if not isinstance(value, Maybe):
        raise EvaluationError(f"a value of type {kind_of(value)} is used as an optional")
    return value


def _or(function: str, target: Any, fallback: Callable[[], Any]) -> Any:
    if isinstance(target, Unknown):
        return Unknown(target.references)
    if not _as_optional(target).present:
        return fallback()
    return target if function == "or" else target.value


def _list(items: tuple[Item, ...], scope: Scope) -> Any:
    values = [(item.optional, _value(item.value, scope)) for item in items]
    if merge_unknowns(value for optional, value in values if optional) is not None:
        return unknown_in(values)  # not even its length is known
    return [
        value.value if optional else value
        for optional, value in values
        if not optional or _as_optional(value).present
    ]


def _map(entries: tuple[Entry, ...], scope: Scope) -> Any:
    pairs = [(_value(entry.key, scope), _value(entry.value, scope)) for entry in entries]
    if unknown_in([key for key, _ in pairs]) is not None:
        return unknown_in(pairs)
    result = {}
    for entry, (key, value) in zip(entries, pairs, strict=True):
        if isinstance(key, list | dict):
            raise EvaluationError(f"a {kind_of(key)} cannot be a key")
        if not entry.optional or isinstance(value, Unknown):
            result[key] = value
        elif _as_optional(value).present:
            result[key] = value.value
        else:
            result.pop(key, None)
    return result


def _macro(node: Macro, scope: Scope) -> Any:
    if node.name == "bind":
        return _bind(node, scope)
    target = _value(node.target, scope)
    if isinstance(target, Unknown):
        return Unknown(target.references)
    if node.name in ("optMap", "optFlatMap"):
        if not _as_optional(target).present:
            return NOTHING
        result = _value(node.args[0], {**scope, node.variables[0]: target.value})
        return Maybe(True, result) if node.name == "optMap" else result
    if isinstance(target, dict) and (unknown := merge_unknowns(target.values())) is not None:
        return unknown  # an entry with an unknown value may be absent
    rounds: list[tuple[Any, Scope]] = [
        (key, {**scope, **dict(zip(node.variables, bound, strict=True))})
        for key, bound in _bindings(target, len(node.variables))
    ]
    if node.name in ("all", "exists"):
        tests = (partial(_value, node.args[0], inner) for _, inner in rounds)
        return _logic(node.name == "exists", tests)
    return _collect(node, target, rounds)


def _bind(node: Macro, scope: Scope) -> Any:
    try:
        value = _value(node.target, scope)
    except EvaluationError as error:
        value = error  # a binding is lazy: its error counts only if it is read
    return _value(node.args[0], {**scope, node.variables[0]: value})


def _bindings(target: Any, count: int) -> list[tuple[Any, tuple[Any, ...]]]:
    """Each key or index, with the values of the macro's variables."""
    if isinstance(target, dict):
        keys = sorted(target, key=str)
        if count == 1:
            return [(key, (key,)) for key in keys]
        return [(key, (key, access.read(target, key, False))) for key in keys]
    if isinstance(target, list | tuple):
        return [(index, (index, item)[-count:]) for index, item in enumerate(target)]
    raise EvaluationError(f"a value of type {kind_of(target)} cannot be iterated")


def _collect(node: Macro, target: Any, rounds: list[tuple[Any, Scope]]) -> Any:
    if len(node.args) == 2 or node.name in ("filter", "exists_one", "existsOne"):
        tests = [_test(node.args[0], inner) for _, inner in rounds]
        if (unknown := merge_unknowns(tests)) is not None:
            return unknown
        rounds = [each for each, holds in zip(rounds, tests, strict=True) if holds]
    if node.name == "filter":
        return [inner[node.variables[0]] for _, inner in rounds]
    if node.name in ("exists_one", "existsOne"):
        return len(rounds) == 1
    results = [_value(node.args[-1], inner) for _, inner in rounds]
    match node.name:
        case "map" | "transformList":
            return results
        case "transformMap":
            return {key: result for (key, _), result in zip(rounds, results, strict=True)}
        case "transformMapEntry":
            return _joined_entries(results)
        case "sortBy":
            return sort_by(target, results) if (unknown := unknown_in(results)) is None else unknown
    raise EvaluationError(f"there is no macro {node.name}")


def _joined_entries(maps: list[Any]) -> Any:
    if (unknown := merge_unknowns(maps)) is not None:
        return unknown
    joined: dict[Any, Any] = {}
    for entries in maps:
        if not isinstance(entries, dict):
            raise EvaluationError("transformMapEntry needs a map from each round")
        if not joined.keys().isdisjoint(entries):
            raise EvaluationError("transformMapEntry gives one key twice")
        joined.update(entries)
    return joined
