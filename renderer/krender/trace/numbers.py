"""Python's arithmetic in CEL, which truncates, never mixes int with float, and has no float `%`."""

from __future__ import annotations

from typing import Any

from krender.expr.nodes import Literal, Node, Unary
from krender.expr.types import BOOL, DOUBLE, INT, STRING, Dyn
from krender.trace import build
from krender.trace.build import compare, compute, let, ternary
from krender.trace.reading import node_of, plain, type_name, type_of
from krender.trace.state import may_raise
from krender.trace.values import Sym, describe, from_node, mismatch, untranslatable

NUMBERS = (BOOL, INT, DOUBLE)
_SPLITTER = 2.0**27 + 1
_EXACT = 2.0**53  # floats hold every integer below it
_LARGEST_POWER = 8


def without_bool(value: Any) -> Any:
    if type_of(value) != BOOL:
        return value
    return from_node(ternary(node_of(value), 1, 0))


def operand(value: Any) -> Any:
    if isinstance(type_of(value), Dyn):
        raise mismatch(
            f"{describe(value)} has no known type, and CEL's arithmetic depends on it",
            "wrap it in `int()` or `float()`",
        )
    if type_of(value) not in NUMBERS:
        raise mismatch(f"a {type_name(value)} is not a number", "convert it with `int()`")
    return without_bool(plain(value))


def as_double(node: Node) -> Node:
    if isinstance(node, Literal) and isinstance(node.value, int):
        return build.literal(float(node.value))
    return node if node.type == DOUBLE else build.call("double", DOUBLE, node)


def promoted(left: Any, right: Any) -> tuple[Node, Node]:
    first, second = node_of(operand(left)), node_of(operand(right))
    return (first, second) if first.type == second.type else (as_double(first), as_double(second))


def extreme(name: str, first: Node, second: Node) -> Node:
    return build.method(build.list_of([first, second], INT), name, INT)


def arithmetic(operator: str, left: Any, right: Any) -> Any:
    if operator == "**":
        return _power(node_of(operand(left)), right)
    if operator in ("&", "|", "^") and type_of(left) == type_of(right) == BOOL:
        sides = node_of(left), node_of(right)
        logic = {"&": build.every, "|": build.some}.get(operator)
        return from_node(logic(*sides) if logic else compare("!=", *sides))
    first, second = promoted(left, right)
    if operator in ("+", "-", "*"):
        return from_node(compute(operator, first, second))
    if operator not in ("/", "//", "%"):
        raise untranslatable(f"CEL has no `{operator}`", "use `*`, `//` and `%`")
    if not isinstance(second, Literal):
        may_raise(ZeroDivisionError)
    elif not second.value:
        raise ZeroDivisionError("division by zero")
    if operator == "/":
        return Sym(compute("/", as_double(first), as_double(second)))
    divide = _divide_ints if first.type == INT else _divide_floats
    return Sym(let(first, lambda a: let(second, lambda b: divide(operator, a, b))))


def _power(base: Node, exponent: Any) -> Any:
    if base.type != INT or type(exponent) is not int or not 0 <= exponent <= _LARGEST_POWER:
        raise untranslatable(
            f"CEL has no `**`, so only an int to a constant power up to {_LARGEST_POWER} works",
            "read the result from a table: `{n: 2**n for n in range(10)}[spec.n]`",
        )

    def product(factor: Node) -> Node:
        result: Node = build.literal(1)
        for _ in range(exponent):
            result = compute("*", result, factor)
        return result

    return from_node(let(base, product))


def _rounded_the_wrong_way(remainder: Node, divisor: Node) -> Node:
    """Whether a remainder's sign differs from the divisor's, which in Python it never does."""
    zero = 0 if divisor.type == INT else 0.0
    if isinstance(divisor, Literal) and isinstance(divisor.value, int | float):
        return compare("<" if divisor.value > 0 else ">", remainder, zero)
    signs = compare("!=", compare("<", remainder, zero), compare("<", divisor, zero))
    return build.every(compare("!=", remainder, zero), signs)


def _divide_ints(operator: str, a: Node, b: Node) -> Node:
    remainder = compute("%", a, b)
    wrong = _rounded_the_wrong_way(remainder, b)
    if operator == "//":
        return compute("-", compute("/", a, b), ternary(wrong, 1, 0))
    return compute("+", remainder, ternary(wrong, b, 0))


def _divide_floats(operator: str, a: Node, b: Node) -> Node:
    def result(quotient: Node, remainder: Node) -> Node:
        wrong = _rounded_the_wrong_way(remainder, b)
        if operator == "%":  # a zero takes the divisor's sign
            exact = ternary(compare("==", remainder, 0.0), compute("*", b, 0.0), remainder)
            return ternary(wrong, compute("+", remainder, b), exact)
        zero = compute("*", compute("/", a, b), 0.0)
        whole = ternary(compare("==", quotient, 0.0), zero, quotient)
        return ternary(wrong, compute("-", quotient, 1.0), whole)

    def whole(ratio: Node) -> Node:
        fits = build.every(compare("<", ratio, _EXACT), compare(">", ratio, -_EXACT))
        too_large = build.failure("the quotient is too large to be exact")
        return as_double(ternary(fits, build.call("int", INT, ratio), too_large))

    truncated = let(compute("/", a, b), whole)
    return let(truncated, lambda q: let(_exact_remainder(a, q, b), lambda r: result(q, r)))


def _exact_remainder(a: Node, q: Node, b: Node) -> Node:
    """`a - q * b` with no rounding, by Dekker's product: `1.0 % 0.1` is not 0."""

    def high(x: Node) -> Node:
        scaled = compute("*", x, _SPLITTER)
        return compute("-", scaled, compute("-", scaled, x))

    def from_halves(q_high: Node, b_high: Node) -> Node:
        q_low, b_low = compute("-", q, q_high), compute("-", b, b_high)
        error = compute("-", compute("*", q_high, b_high), compute("*", q, b))
        for x, y in ((q_high, b_low), (q_low, b_high), (q_low, b_low)):
            error = compute("+", error, compute("*", x, y))
        return compute("-", compute("-", a, compute("*", q, b)), error)

    return let(high(q), lambda q_high: let(high(b), lambda b_high: from_halves(q_high, b_high)))


def unary(operator: str, value: Any) -> Any:
    node = node_of(operand(value))
    if operator == "+":
        return from_node(node)
    negated = Unary("-", node, type=build.bare(node.type))
    if operator == "~" and node.type != INT:
        raise mismatch("`~` needs an int", "use `not`")
    return Sym(negated if operator == "-" else compute("-", negated, 1))


def absolute(value: Any) -> Any:
    node = node_of(operand(value))
    zero = build.literal(0 if node.type == INT else 0.0)  # 0.0 - x, since -0.0 is not below zero
    return Sym(let(node, lambda x: ternary(compare("<=", x, zero), compute("-", zero, x), x)))


def _converted(name: str, value: Any) -> Any:
    type_ = INT if name == "int" else DOUBLE
    if type_of(value) == STRING or isinstance(type_of(value), Dyn):
        may_raise(ValueError)
        return Sym(build.call(name, type_, node_of(value)))
    node = node_of(operand(value))
    if node.type == type_:
        return from_node(node)
    return from_node(build.call(name, INT, node) if type_ == INT else as_double(node))


def to_int(value: Any) -> Any:
    return _converted("int", value)


def to_float(value: Any) -> Any:
    return _converted("double", value)


def rounded(direction: str, value: Any) -> Any:
    """`math.floor`, `math.ceil`, or `round`, which takes a half to the even side."""
    node = node_of(operand(value))
    if node.type == INT:
        return from_node(node)

    def whole(x: Node) -> Node:
        near = build.call("int", INT, x)
        rest = compute("-", x, as_double(near))
        up, down = compare(">", rest, 0.0), compare("<", rest, 0.0)
        if direction == "nearest":
            odd = compare("!=", compute("%", near, 2), 0)
            up = ternary(odd, compare(">=", rest, 0.5), compare(">", rest, 0.5))
            down = ternary(odd, compare("<=", rest, -0.5), compare("<", rest, -0.5))
        steps = {"up": ternary(up, 1, 0), "down": ternary(down, -1, 0)}
        return compute("+", near, steps.get(direction) or ternary(up, 1, steps["down"]))

    return Sym(let(node, whole))
