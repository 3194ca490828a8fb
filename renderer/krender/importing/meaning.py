"""One normal form for the ways of spelling an expression, so that equal forms prove sameness.

Each rule keeps the value for every input. A rule may drop a mention, and with it a dependency.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from krender.expr.evaluator import evaluate
from krender.expr.nodes import (
    Binary,
    Call,
    Has,
    Index,
    Item,
    ListLiteral,
    Literal,
    Macro,
    Node,
    Select,
    Ternary,
    Unary,
    Var,
    children,
    free_names,
    map_children,
)
from krender.expr.types import BOOL, DOUBLE, INT, STRING, MapOf, OptionalOf, Struct, Type
from krender.expr.values import EvaluationError
from krender.trace import build

_CONVERSIONS = {"string": STRING, "int": INT, "double": DOUBLE, "bool": BOOL}
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def normal(node: Node) -> Node:
    match node := map_children(node, normal):
        case Call("dyn", (held,), None):
            return held
        case Call(function, (held,), None) if _CONVERSIONS.get(function) == held.type:
            return held
        case Macro("bind", Select(Select(Var("schema"), "metadata"), "name"), (name,), (body,)):
            return node if name in free_names(body) else body  # how a render writes a constant
        case Call("size", (), Node() as target):
            return build.call("size", INT, target)
        case Call("max", (), ListLiteral((Item(Call("size") as size), Item(Literal(0))))):
            return size
        case Index(operand, Literal(str(name)), optional):
            return normal(Select(operand, name, optional, type=node.type))
        case Select(operand, _, False) | Index(operand, _, False) if is_optional_step(operand):
            return replace(node, optional=True)
        case Binary("in", Literal(str(name)), operand) if _has_keys(operand.type):
            return Has(operand, name, type=BOOL)
        case Call("hasValue", (), Select(operand, name, True)) if not is_optional_step(operand):
            return Has(operand, name, type=BOOL)
        case Call("orValue", (other,), Select(operand, name, True) as read) if not is_optional_step(
            operand
        ):
            there = Has(operand, name, type=BOOL)
            return normal(Ternary(there, strict(read), other, type=node.type))
        case Call("value", (), Select(operand, _, True) as read) if not is_optional_step(operand):
            return strict(read)
        case Ternary(test, Call("optional.of", (held,)), Call("optional.none")):
            return _as_optional(test, held) or node
        case Ternary(Has(operand, name) as test, then, Literal(False)) if (
            then.type == BOOL and then == Select(operand, name)
        ):
            return build.every(test, then)
        case Ternary(Literal(bool(holds)), then, otherwise):
            return then if holds else otherwise
        case Ternary(Unary("!", test), then, otherwise):
            return Ternary(test, otherwise, then, type=node.type)
        case Unary("!", operand):
            return build.negate(operand)
        case Binary("==" | "!=" as sign, left, Literal(bool(value))) if left.type == BOOL:
            return left if value == (sign == "==") else build.negate(left)
        case Binary("&&" | "||" as sign):
            return (build.every if sign == "&&" else build.some)(node)
        case Binary("+") if STRING in (x.type for x in build.operands(node, "+")):
            return joined(build.operands(node, "+"))
    return node


def _has_keys(type_: Type) -> bool:
    return isinstance(type_, MapOf) or (isinstance(type_, Struct) and type_.open)


def _as_optional(test: Node, held: Node) -> Node | None:
    match test, held:
        case Call("hasValue", (), Node() as maybe), Call("value", (), same) if same == maybe:
            return maybe
        case Has(operand, name), Select() if held == Select(operand, name):
            return Select(operand, name, True, type=OptionalOf(held.type))
    return None


def joined(pieces: list[Node]) -> Node:
    """Text, with neighbouring literals as one. In halves, so that a long one is no deep tree."""
    merged: list[Node] = []
    for piece in pieces:
        match merged[-1:], piece:
            case [Literal(str(first))], Literal(str(second)):
                merged[-1] = build.literal(first + second)
            case _:
                merged.append(piece)
    return _in_halves(merged)


def _in_halves(nodes: list[Node]) -> Node:
    if not (half := len(nodes) // 2):
        return nodes[0]
    return Binary("+", _in_halves(nodes[:half]), _in_halves(nodes[half:]), type=STRING)


def pieces_of(node: Node) -> list[Node]:
    return build.operands(node, "+") if node.type == STRING else [node]


def is_optional_step(node: Node) -> bool:
    return isinstance(node, Select | Index) and node.optional


def held_type(type_: Type) -> Type:
    return type_.value if isinstance(type_, OptionalOf) else type_


def strict(node: Node) -> Node:
    """`a.b.c` for `a.?b.?c`."""
    if isinstance(node, Select | Index) and node.optional:
        type_ = held_type(node.type)
        return replace(node, operand=strict(node.operand), optional=False, type=type_)
    return node


def as_test(node: Node) -> Node:
    """To kro, a condition that is an empty optional is false."""
    optional = isinstance(node.type, OptionalOf)
    return build.method(node, "orValue", BOOL, False) if optional else node


def tests_of(node: Node) -> dict[Node, Node]:
    """Each term of a condition in normal form, and as it can be written in CEL."""
    found: dict[Node, Node] = {}
    for term in build.operands(as_test(node), "&&"):
        parts = build.operands(_settled(normal(term)), "&&")
        found |= {part: part if parts[1:] else term for part in parts if part != build.TRUE}
    return found


def _settled(test: Node) -> Node:
    with suppress(EvaluationError):
        if not free_names(test) and isinstance(value := evaluate(test, {}), bool):
            return build.literal(value)
    return test


def as_readiness(node: Node) -> Node:
    """In `readyWhen` a missing field and false are the same, so guards add nothing."""
    match node:
        case Binary("||"):
            return build.some(*map(as_readiness, build.operands(node, "||")))
        case Binary("&&"):
            terms = [*map(as_readiness, build.operands(node, "&&"))]
            read = {x for term in terms for x in _needs(term)}
            return build.every(*(x for x in terms if _tested(x) not in read))
        case Call("hasValue", (), Select() as path) if path.optional:
            return Has(strict(path.operand), path.name, type=BOOL)
        case Macro("exists", target, _, (test,)):
            source = _without_fallback(target, lambda empty: empty == ListLiteral(()))
            return replace(node, target=source, args=(as_readiness(test),))
        case Binary(sign, left, Literal() as right) if sign in COMPARISONS:
            return replace(node, left=_without_fallback(left, lambda x: _fails(sign, x, right)))
    return _without_fallback(node, lambda other: other == build.FALSE)


def _fails(sign: str, left: Node, right: Literal) -> bool:
    alike = isinstance(left, Literal) and type(left.value) is type(right.value)
    return alike and evaluate(Binary(sign, left, right), {}) is False


def _without_fallback(node: Node, is_idle: Callable[[Node], bool]) -> Node:
    match node:
        case Call("orValue", (other,), Node() as path) if is_optional_step(path) and is_idle(other):
            return strict(path)
        case Ternary(Has(operand, name), read, other) if read == Select(operand, name):
            return read if is_idle(other) else node
    return node


def _tested(node: Node) -> Node | None:
    match node:
        case Has(operand, name):
            return Select(operand, name)
        case Call("hasValue", (), Node() as path):
            return strict(path)
    return None


def _needs(node: Node) -> Iterator[Node]:
    return (each for each in sure_reads(node) if not isinstance(each, Var))


def sure_reads(node: Node) -> Iterator[Node]:
    """The variables, fields and items without which the expression has no value."""
    below: tuple[Node, ...] = children(node)
    match node:
        case Var() | Select(_, _, False) | Index(_, _, False):
            yield node
        case Binary("&&" | "||"):
            below = ()
        case Ternary() | Macro() | Call("orValue" | "or"):
            below = below[:1]
    for child in below:
        yield from sure_reads(child)
