"""CEL text, and kro's `${...}` strings, as expression trees."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

from krender.core.diagnostics import RenderError, suggest
from krender.expr.lexer import Token, syntax_error, tokenize
from krender.expr.names import CONDITION_KEYS, KEYWORDS, RESERVED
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
    children,
)
from krender.expr.printer import OR, PRECEDENCE
from krender.expr.scanner import scan
from krender.expr.types import Dyn
from krender.expr.values import INT_MAX, INT_MIN

UNRESOLVED = Dyn()  # of a parsed name or field; the checker tells it from DYN by identity

_T = TypeVar("_T")
_MAX_LENGTH, _MAX_DEPTH = 100_000, 250  # cel-go's
_CONSTANTS = {"true": True, "false": False, "null": None}
_NAMESPACES = {
    "base64": ("encode", "decode"),
    "hash": ("fnv64a", "sha256", "md5"),
    "ip": ("isCanonical",),
    "json": ("marshal", "unmarshal", "encode"),
    "lists": ("range", "setAtIndex", "insertAtIndex", "removeAtIndex"),
    "optional": ("of", "ofNonZeroValue", "none", "unwrap"),
    "random": ("seededInt", "seededString"),
    "runtime": ("newCondition", "condition"),
    "strings": ("quote",),
}
# By name and number of arguments, how many of those arguments are variables.
MACROS = {
    **{(name, 2): 1 for name in ("all", "exists", "exists_one")},
    **{(name, 2): 1 for name in ("map", "filter", "sortBy", "optMap", "optFlatMap")},
    ("map", 3): 1,
    **{(name, 3): 2 for name in ("all", "exists", "exists_one", "existsOne")},
    **{(f"transform{to}", count): 2 for to in ("List", "Map", "MapEntry") for count in (3, 4)},
}
_PYTHON_WORDS = {
    "and": "write `&&`",
    "or": "write `||`",
    "not": "write `!(...)`",
    "is": "compare with `==`, or test a field with `has(...)`",
    "if": "write `test ? a : b`",
    "for": "write `items.map(x, ...)`",
}


@lru_cache(maxsize=4096)  # a project has the same few references over and over
def parse(text: str) -> Node:
    too_large = "the expression is longer or more deeply nested than kro allows"
    try:
        node = _Parser(text).whole() if len(text) <= _MAX_LENGTH else None
    except RecursionError:
        node = None
    if node is None or _depth(node) > _MAX_DEPTH:
        raise syntax_error(text, 0, too_large, "split it over several fields or resources")
    return node


def parse_template(text: str) -> list[str | Node]:
    """The literal text and the expressions of a string value in an RGD, in order."""
    return [parse(part) if is_expression else part for part, is_expression in scan(text)]


def _depth(node: Node) -> int:
    depth, level = 0, [node]
    while level:
        depth, level = depth + 1, [child for each in level for child in children(each)]
    return depth


class _Parser:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens = tokenize(source)
        self.position = 0

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def advance(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def take(self, text: str) -> bool:
        found = self.next.text == text
        self.position += found
        return found

    def expect(self, text: str) -> None:
        if not self.take(text):
            raise self.unexpected(f"`{text}`")

    def error(self, token: Token, problem: str, fix: str) -> RenderError:
        return syntax_error(self.source, token.offset, problem, fix)

    def unexpected(self, wanted: str) -> RenderError:
        token = self.next
        found = {"end": "nothing", "literal": "a literal"}.get(token.kind, f"`{token.text}`")
        fix = _PYTHON_WORDS.get(token.text, f"put {wanted} there")
        return self.error(token, f"expected {wanted} but found {found}", fix)

    def whole(self) -> Node:
        node = self.expression()
        if self.next.kind != "end":
            raise self.unexpected("an operator")
        return node

    def expression(self) -> Node:
        node = self.binary(OR)
        if self.take("?"):
            then = self.binary(OR)
            self.expect(":")
            return Ternary(node, then, self.expression())
        return node

    def binary(self, at_least: int) -> Node:
        node = self.unary()
        while (level := PRECEDENCE.get(self.next.text, -1)) >= at_least:
            node = Binary(self.advance().text, node, self.binary(level + 1))
        return node

    def at_negative_number(self) -> bool:
        return self.next.text == "-" and type(self.tokens[self.position + 1].value) in (int, float)

    def unary(self) -> Node:
        operator, count = self.next.text, 0
        if operator in ("!", "-") and not self.at_negative_number():
            while self.take(operator):
                count += 1
        node = self.member()
        return Unary(operator, node) if count % 2 else node

    def member(self) -> Node:
        node = self.primary()
        while self.next.text in (".", "["):
            bracket, optional = self.advance().text == "[", self.take("?")
            if bracket:
                node = Index(node, self.expression(), optional)
                self.expect("]")
            else:
                node = self.after_dot(node, optional)
        return node

    def after_dot(self, operand: Node, optional: bool) -> Node:
        if self.next.text in KEYWORDS:
            word = self.next.text
            fix = f'write `.__{word}__` for a field, or `["{word}"]` for a key'
            raise self.error(self.next, f"`{word}` cannot follow a dot", fix)
        if self.next.kind != "name":
            raise self.unexpected("a name")
        name = self.advance()
        if optional or not self.take("("):
            return Select(operand, name.text, optional, type=UNRESOLVED)
        return self.member_call(operand, name, self.arguments())

    def primary(self) -> Node:
        if self.at_negative_number() or self.next.kind == "literal":
            return self.literal()
        if self.next.text in _CONSTANTS:
            return Literal(_CONSTANTS[self.advance().text])
        if self.take("("):
            node = self.expression()
            self.expect(")")
            return node
        if self.take("["):
            return ListLiteral(self.listed(self.item, "]"))
        if self.take("{"):
            return MapLiteral(self.listed(self.entry, "}"))
        if self.next.kind != "name":
            raise self.unexpected("a value")
        return self.named(self.advance())

    def literal(self) -> Node:
        negative, token = self.take("-"), self.advance()
        value = token.value
        if negative and isinstance(value, int | float):
            value = -value
        if type(value) is int and not INT_MIN <= value <= INT_MAX:
            raise self.error(token, "a number does not fit in 64 bits", "write it as a string")
        return Literal(value)

    def named(self, name: Token) -> Node:
        if name.text in RESERVED:
            raise self.error(name, f"`{name.text}` is a reserved word", "use another name")
        if not self.take("("):
            return Var(name.text, type=UNRESOLVED)
        args = self.arguments()
        if name.text != "has":
            return Call(name.text, args)
        match args:
            case (Select(operand, field, False),):
                return Has(operand, field, type=UNRESOLVED)
        fix = 'write `has(a.b)`, or `"key" in a` for a map'
        raise self.error(name, "`has` needs a field after a plain dot", fix)

    def item(self) -> Item:
        optional = self.take("?")
        return Item(self.expression(), optional)

    def entry(self) -> Entry:
        optional, key = self.take("?"), self.expression()
        self.expect(":")
        return Entry(key, self.expression(), optional)

    def listed(self, element: Callable[[], _T], closer: str) -> tuple[_T, ...]:
        elements = []
        while not self.take(closer):
            elements.append(element())
            if self.next.text != closer and not self.take(","):
                raise self.unexpected(f"`,` or `{closer}`")
        return tuple(elements)

    def arguments(self) -> tuple[Node, ...]:
        args = self.listed(self.expression, ")")
        if (last := self.tokens[self.position - 2]).text == ",":
            raise self.error(last, "a comma follows the last argument", "remove it")
        return args

    def member_call(self, target: Node, name: Token, args: tuple[Node, ...]) -> Node:
        namespace = target.name if isinstance(target, Var) else ""
        if (namespace, name.text, len(args)) == ("cel", "bind", 3):
            return Macro("bind", args[1], self.variables(name, args[:1]), args[2:])
        if (namespace, name.text) == ("runtime", "newCondition"):
            args = (self.condition(name, args),)
        if name.text in _NAMESPACES.get(namespace, ()):
            return Call(f"{namespace}.{name.text}", args)
        if count := MACROS.get((name.text, len(args))):
            return Macro(name.text, target, self.variables(name, args[:count]), args[count:])
        return Call(name.text, args, target)

    def variables(self, macro: Token, args: tuple[Node, ...]) -> tuple[str, ...]:
        names = tuple(dict.fromkeys(arg.name for arg in args if isinstance(arg, Var)))
        if len(names) < len(args):
            wanted = "a variable" if len(args) == 1 else "two different variables"
            fix = "name them with plain words, as in `items.all(x, x > 0)`"
            raise self.error(macro, f"`{macro.text}` must begin with {wanted}", fix)
        return names

    def condition(self, name: Token, args: tuple[Node, ...]) -> MapLiteral:
        """The bare keys become strings, so that nothing takes them for variables."""
        entries = args[0].entries if len(args) == 1 and isinstance(args[0], MapLiteral) else ()
        keys = [entry.key.name for entry in entries if isinstance(entry.key, Var)]
        for key in keys:
            if key not in CONDITION_KEYS:
                raise self.error(name, f"a condition has no `{key}`", suggest(key, CONDITION_KEYS))
        if len(set(keys)) < len(entries) or not {"type", "status"} <= set(keys):
            problem = "`newCondition` needs a map with the unquoted keys `type` and `status`, once"
            raise self.error(name, problem, 'write `{type: "Ready", status: "True"}`')
        pairs = zip(keys, entries, strict=True)
        return MapLiteral(tuple(Entry(Literal(key), entry.value) for key, entry in pairs))
