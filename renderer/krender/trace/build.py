"""Makes typed nodes, folding what is already known."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Mapping

from krender.core.diagnostics import refuse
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
    Primitive,
    Select,
    Ternary,
    Unary,
    Var,
    map_children,
    walk,
)
from krender.expr.types import (
    BOOL,
    BYTES,
    DOUBLE,
    DYN,
    INT,
    NULL,
    STRING,
    ListOf,
    MapOf,
    OptionalOf,
    Scalar,
    Type,
)

TYPE_OF: dict[type, Scalar] = {bool: BOOL, int: INT, float: DOUBLE, str: STRING, bytes: BYTES}
TRUE = Literal(True, type=BOOL)
FALSE = Literal(False, type=BOOL)
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_serial = itertools.count()


def literal(value: Primitive) -> Literal:
    if value is True or value is False:
        return TRUE if value else FALSE
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise refuse(
            "NUMBER_OUT_OF_RANGE", "this integer does not fit in 64 bits", fix="use a smaller one"
        )
    if isinstance(value, float) and not math.isfinite(value):
        raise refuse(
            "NUMBER_OUT_OF_RANGE", "Kubernetes has no infinity and no NaN", fix="use a number"
        )
    return Literal(value, type=TYPE_OF.get(type(value), NULL))


def _node(value: Node | Primitive) -> Node:
    return value if isinstance(value, Node) else literal(value)


def negate(node: Node) -> Node:
    match node:
        case Literal(value):
            return literal(not value)
        case Unary("!", operand):
            return operand
        case Binary(operator, left, right) if operator in _OPPOSITE:
            return Binary(_OPPOSITE[operator], left, right, type=BOOL)
    return Unary("!", node, type=BOOL)


def operands(node: Node, operator: str) -> list[Node]:
    """The terms of `a && b && c`, or of any other run of one operator."""
    if isinstance(node, Binary) and node.operator == operator:
        return operands(node.left, operator) + operands(node.right, operator)
    return [node]


def _joined(operator: str, neutral: Node, nodes: Iterable[Node]) -> Node:
    terms = dict.fromkeys(term for node in nodes for term in operands(node, operator))
    if (decisive := FALSE if neutral is TRUE else TRUE) in terms:
        return decisive
    result = neutral
    for term in terms:
        if term != neutral:
            result = term if result is neutral else Binary(operator, result, term, type=BOOL)
    return result


def every(*nodes: Node) -> Node:
    return _joined("&&", TRUE, nodes) if nodes else TRUE


def some(*nodes: Node) -> Node:
    return _joined("||", FALSE, nodes)


def compare(operator: str, left: Node | Primitive, right: Node | Primitive) -> Node:
    return Binary(operator, _node(left), _node(right), type=BOOL)


def compute(operator: str, left: Node | Primitive, right: Node | Primitive) -> Node:
    """Arithmetic, or a join of strings or lists, on operands of one type."""
    left, right = _node(left), _node(right)
    neutral = {"+": (0, ""), "-": (0,), "*": (1,)}.get(operator, ())
    if any(right == Literal(each) for each in neutral):
        return left
    if operator != "-" and any(left == Literal(each) for each in neutral):
        return right
    match operator, left, right:
        case "+", Literal(str(first)), Literal(str(second)):
            return literal(first + second)
        case "+", Literal(int(one)), Literal(int(other)):
            return literal(one + other)
    return Binary(operator, left, right, type=bare(left.type))


def bare(type_: Type) -> Type:
    """The type without the list of choices that one value of it had."""
    return Scalar(type_.name) if isinstance(type_, Scalar) else type_


def ternary(test: Node, then: Node | Primitive, otherwise: Node | Primitive) -> Node:
    then, otherwise = _node(then), _node(otherwise)
    if isinstance(test, Literal):
        return then if test.value else otherwise
    if then == otherwise:
        return then
    if isinstance(test, Unary):
        return ternary(test.operand, otherwise, then)
    if then.type == otherwise.type == BOOL:
        if then in (TRUE, FALSE, test):
            return every(negate(test), otherwise) if then == FALSE else some(test, otherwise)
        if otherwise in (TRUE, FALSE, test):
            return some(negate(test), then) if otherwise == TRUE else every(test, then)
    if then.type != otherwise.type or not is_simple_type(then.type):
        return Ternary(test, dyn(then), dyn(otherwise))
    node = Ternary(test, then, otherwise, type=bare(then.type))
    return _respelt_subject(node) or _as_fallback(node) or node


def _respelt_subject(node: Node) -> Node | None:
    """`x` for `x == "a" ? "a" : "b"`, where `x` has no other values."""
    subject, seen = None, set()
    while isinstance(node, Ternary):
        match node:
            case Ternary(Binary("==", tested, Literal(value) as expected), then) if (
                then == expected and subject in (None, tested)
            ):
                subject, node = tested, node.otherwise
                seen.add(value)
            case _:
                return None
    if subject is None or not isinstance(node, Literal) or not isinstance(subject.type, Scalar):
        return None
    return subject if {*seen, node.value} == set(subject.type.choices) else None


def _as_fallback(node: Ternary) -> Node | None:
    match node:
        case Ternary(Has(operand, name), Select() as then, Literal() as otherwise) if (
            then == Select(operand, name)
        ):
            maybe = Select(operand, name, optional=True, type=OptionalOf(then.type))
            return method(maybe, "orValue", node.type, otherwise)
    return None


def is_simple_type(type_: Type) -> bool:
    """Whether kro sees the very same type. It names a struct by its place, so no two are equal."""
    match type_:
        case ListOf(item) | MapOf(item) | OptionalOf(item):
            return is_simple_type(item)
    return isinstance(type_, Scalar)


def dyn(node: Node) -> Node:
    match node:
        case Call("dyn", _, None) | Ternary(_, Call("dyn"), Call("dyn")) | Call("omit"):
            return node
    return Call("dyn", (node,))


def call(function: str, type_: Type, *args: Node | Primitive) -> Node:
    return Call(function, tuple(map(_node, args)), type=type_)


def method(target: Node, function: str, type_: Type, *args: Node | Primitive) -> Node:
    return Call(function, tuple(map(_node, args)), target, type=type_)


def has_type_of(node: Node, example: Node) -> Node:
    """kro knows no type by its name."""
    return compare("==", call("type", DYN, node), call("type", DYN, dyn(example)))


def size(node: Node) -> Node:
    match node:
        case Literal(str(text)):
            return literal(len(text))
        case Macro("map", source, _, (_,)):
            return size(source)
    return call("size", INT, node)


def index(operand: Node, key: Node | Primitive, type_: Type) -> Node:
    return Index(operand, _node(key), type=type_)


def list_of(items: Iterable[Node | Primitive], item_type: Type = DYN) -> Node:
    nodes = [_node(item) for item in items]
    listed = tuple(node if isinstance(node, Item) else Item(node) for node in nodes)
    return ListLiteral(listed, type=ListOf(item_type))


def map_of(entries: Iterable[Entry], value_type: Type = DYN) -> Node:
    return MapLiteral(tuple(entries), type=MapOf(value_type))


def optional(present: Node, value: Node) -> Node:
    """CEL's optional, for the `?` of a list or map literal."""
    type_ = OptionalOf(value.type)
    if isinstance(present, Has) and value == Select(present.operand, present.name):
        return Select(present.operand, present.name, optional=True, type=type_)
    filled, empty = call("optional.of", type_, value), call("optional.none", type_)
    return Ternary(present, filled, empty, type=type_)


def fresh(type_: Type) -> Var:
    """A variable that no other can be mistaken for. Binding it gives it its printed name."""
    return Var(f"%{next(_serial)}", type=type_)


def bound_name(number: int) -> str:
    """No id starts with an underscore, so it hides none."""
    return f"_{chr(97 + number % 26)}{number // 26 or ''}"


def macro(name: str, target: Node, variables: tuple[Var, ...], type_: Type, *args: Node) -> Node:
    """Variables are named by the body alone, so that equal expressions are equal nodes."""
    inner = {v for arg in args for n in walk(arg) if isinstance(n, Macro) for v in n.variables}
    unused = (each for each in map(bound_name, itertools.count()) if each not in inner)
    renamed = {v.name: Var(new, type=v.type) for v, new in zip(variables, unused, strict=False)}
    names = tuple(variable.name for variable in renamed.values())
    return Macro(name, target, names, tuple(substitute(a, renamed) for a in args), type=type_)


def mapped(source: Node, variable: Var, body: Node) -> Node:
    if body == variable:
        return source
    return macro("map", source, (variable,), ListOf(body.type), body)


def filtered(source: Node, variable: Var, test: Node) -> Node:
    return source if test == TRUE else macro("filter", source, (variable,), source.type, test)


def is_reference(node: Node) -> bool:
    while isinstance(node, Select) or (isinstance(node, Index) and isinstance(node.key, Literal)):
        node = node.operand
    return isinstance(node, Var | Literal)


def let(node: Node, body: Callable[[Node], Node]) -> Node:
    """`body(node)` without spelling a long node more than once."""
    if is_reference(node):
        return body(node)
    variable = fresh(node.type)
    result = body(variable)
    if sum(each == variable for each in walk(result) if isinstance(each, Var)) <= 1:
        return substitute(result, {variable.name: node})
    return macro("bind", node, (variable,), result.type, result)


def mentioning(variable: Node, node: Node) -> Node:
    """The node's value, in an expression that kro takes to read `variable`."""
    return macro("bind", variable, (fresh(variable.type),), node.type, node)


def substitute(node: Node, values: Mapping[str, Node]) -> Node:
    if isinstance(node, Var):
        return values.get(node.name, node)
    if isinstance(node, Macro) and any(name in values for name in node.variables):
        inner = {name: value for name, value in values.items() if name not in node.variables}
        args = tuple(substitute(arg, inner) for arg in node.args)
        target = substitute(node.target, values)
        return Macro(node.name, target, node.variables, args, type=node.type)
    return map_children(node, lambda child: substitute(child, values))


def failure(reason: str) -> Node:
    """An int that is an error, where Python would raise. A bad index would only make kro wait."""
    return call("int", INT, reason)
