"""CEL as the Python that a person would write. Whether it is exact is for the render to show."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from krender.core import keys
from krender.expr.nodes import (
    Binary,
    Call,
    Has,
    Index,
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
from krender.expr.types import DOUBLE, DYN, INT, STRING, ListOf, MapOf, Scalar, Struct
from krender.importing.layout import Clauses, Labelled, constant, flat, quoted
from krender.importing.meaning import COMPARISONS, is_optional_step, pieces_of, strict
from krender.importing.models import ModelField
from krender.importing.names import Names, is_name, snake_case
from krender.importing.source import FieldKey, field_key
from krender.trace import build

TERNARY, OR, AND, NOT, COMPARISON, SUM, PRODUCT, ATOM = range(8)
_OPERATORS = {"||": ("or", OR), "&&": ("and", AND)}
_ARITHMETIC = {"+": SUM, "-": SUM, "*": PRODUCT}
_METHODS = {
    "startsWith": "startswith",
    "endsWith": "endswith",
    "lowerAscii": "lower",
    "upperAscii": "upper",
    "split": "split",
    "replace": "replace",
}
_OF_KRO = {
    *("random.seededString", "random.seededInt", "hash.sha256", "hash.md5", "hash.fnv64a"),
    *("json.marshal", "json.unmarshal", "base64.encode"),
}
_SPEC, _META = Select(Var("schema"), "spec"), Select(Var("schema"), "metadata")


class Unnatural(Exception):
    """Python has no form for it that type checkers and linters are sure to take."""


class Python(NamedTuple):
    code: Clauses
    precedence: int

    def within(self, precedence: int) -> str:
        return flat(self.code) if self.precedence >= precedence else f"({flat(self.code)})"


def _bare(precedence: int, *clauses: str | Labelled) -> Python:
    return Python(Clauses("", clauses, ""), precedence)


@dataclass(frozen=True)
class Natural:
    """Takes nodes in normal form."""

    fields: Mapping[FieldKey, ModelField]
    variables: Mapping[str, str]  # Python's text for each id and iterator
    names: Names
    artifacts: Mapping[str, str]  # Python's text for each key
    facts: frozenset[Node] = frozenset()
    awaiting: bool = False  # a resource's field is read as CEL reads it, with no None or zero

    def given(self, *tests: Node) -> Natural:
        terms = (term for test in tests for term in build.operands(test, "&&"))
        return replace(self, facts=self.facts.union(terms))

    def text(self, node: Node, precedence: int = TERNARY) -> str:
        return self.python(node).within(precedence)

    def python(self, node: Node) -> Python:
        match node:
            case Literal(value) if type(value) in (bool, int, float, str):
                return _bare(ATOM, flat(constant(value)))
            case Var() | Select() | Index():
                return _bare(ATOM, self.value(node))
            case Has() | Unary("!", Has()):
                return self.presence(node)
            case Unary("!", Binary("in", item, items)):
                return _bare(COMPARISON, self.text(item, SUM), f"not in {self.text(items, SUM)}")
            case Unary("!", operand):
                return _bare(NOT, f"not {self.text(operand, NOT)}")
            case Binary():
                return self.binary(node)
            case Ternary():
                return self.ternary(node)
            case Call():
                return self.call(node)
            case Macro("map" | "filter" | "exists" | "all", _, (_,), (_,)):
                return self.comprehension(node)
            case ListLiteral(items) if len({each.value.type for each in items}) == 1:
                if not any(each.optional for each in items):
                    return _bare(ATOM, f"[{self.listed([each.value for each in items])}]")
            case MapLiteral(entries) if all(x.value.type == STRING == x.key.type for x in entries):
                pairs = (f"{self.text(each.key)}: {self.text(each.value)}" for each in entries)
                if entries and len({each.key for each in entries}) == len(entries):
                    return _bare(ATOM, f"{{{', '.join(pairs)}}}")
        raise Unnatural

    def field(self, node: Node) -> ModelField | None:
        return self.fields.get(key) if (key := field_key(node)) else None

    def listed(self, nodes: Sequence[Node]) -> str:
        return ", ".join(map(self.text, nodes))

    def value(self, node: Node) -> str:
        text = self.reference(node)
        own = "schema" in free_names(node) or self.field(node)
        in_metadata = isinstance(node, Select) and getattr(node.operand, "name", "") == "metadata"
        if self.awaiting and not (own or in_metadata or isinstance(node, Var)):
            return f"cel.awaited({text})"
        return text

    def reference(self, node: Node, *, maybe_none: bool = False) -> str:
        match node:
            case Var(name) if name in self.variables:
                return self.variables[name]
            case Select() if node in (_SPEC, _META):
                return "spec" if node == _SPEC else "meta"
            case Select() if output := self.artifact_output(node):
                return output
            case Select(operand, name, False) if operand == _META:
                if name in ("name", "namespace", "uid", "labels", "annotations"):
                    return f"meta.{name}"
            case Select(operand, name, False) if field := self.field(node):
                text = f"{self.reference(operand)}.{field.python_name}"
                sure = not field.nullable or Has(operand, name) in self.facts
                return text if sure or maybe_none else f"cel.awaited({text})"
            case Select(operand, name, False):
                if _is_dict(operand):
                    return f"{self.reference(operand)}[{quoted(name)}]"
                if is_name(name) and operand != _SPEC:
                    return f"{self.reference(operand)}.{name}"
            case Index(operand, key, False):
                return f"{self.reference(operand)}[{self.text(key)}]"
            case Call():
                return self.text(node, ATOM)
        raise Unnatural

    def artifact_output(self, node: Node) -> str | None:
        match node:
            case Select(Select(Select(spec, keys.ARTIFACT_BINDINGS_FIELD), name), output, False):
                if spec == _SPEC and name in self.artifacts and output in self.artifacts:
                    return f"artifact({self.artifacts[name]}).output({self.artifacts[output]})"
        return None

    def presence(self, node: Node) -> Python:
        absent = isinstance(node, Unary)
        has = build.negate(node) if absent else node
        assert isinstance(has, Has)
        if _is_dict(has.operand):
            test = f"{'not ' * absent}in {self.reference(has.operand)}"
            return _bare(COMPARISON, quoted(has.name), test)
        field = self.reference(Select(has.operand, has.name), maybe_none=True)
        return _bare(COMPARISON, field, "is None" if absent else "is not None")

    def binary(self, node: Binary) -> Python:
        sign, left, right = node.operator, node.left, node.right
        if sign in _OPERATORS:
            (word, level), scope = _OPERATORS[sign], self
            clauses: list[str | Labelled] = []
            for term in build.operands(node, sign):
                lead, made = f"{word} " * bool(clauses), scope.python(term)
                in_brackets = Labelled(lead, made.code)
                clauses.append(in_brackets if made.code.open else lead + made.within(NOT))
                scope = scope.given(term if sign == "&&" else build.negate(term))
            return _bare(level, *clauses)
        if sign == "!=" and right == Literal(None):
            return _bare(COMPARISON, self.reference(left), "is not None")
        if sign == "in" or (sign in COMPARISONS and _may_compare(left, right)):
            return _bare(COMPARISON, self.text(left, SUM), f"{sign} {self.text(right, SUM)}")
        if sign == "+" and node.type == STRING:
            first, *others = (self.text(each, PRODUCT) for each in pieces_of(node))
            return _bare(SUM, first, *(f"+ {each}" for each in others))
        if sign in _ARITHMETIC and left.type == right.type in (INT, DOUBLE):
            level = _ARITHMETIC[sign]
            # One clause, since ruff would split it at each operator of this level.
            return _bare(level, f"{self.text(left, level)} {sign} {self.text(right, level + 1)}")
        raise Unnatural

    def ternary(self, node: Ternary) -> Python:
        test, then, otherwise = node.test, node.then, node.otherwise
        if isinstance(test, Has) and then == Select(test.operand, test.name):
            if _is_dict(test.operand):
                return self.with_fallback(then, otherwise)
        elif isinstance(getattr(then, "value", None), bool) or test == then:
            raise Unnatural
        return _bare(
            TERNARY,
            self.given(test).text(then, OR),
            f"if {self.text(test, OR)}",
            f"else {self.given(build.negate(test)).text(otherwise, OR)}",
        )

    def with_fallback(self, read: Node, other: Node) -> Python:
        if isinstance(read, Select) and _is_dict(read.operand):
            found = f"{self.reference(read.operand)}.get({quoted(read.name)}, {self.text(other)})"
            return _bare(ATOM, found)
        return _bare(ATOM, self.reference(read))  # a counter reads as zero by itself

    def call(self, node: Call) -> Python:
        function, args, target = node.function, node.args, node.target
        match function, args, target:
            case "orValue", (other,), Node() as read if is_optional_step(read):
                return self.with_fallback(strict(read), other)
            case "size", (held,), None if not isinstance(held, Literal):
                return _bare(ATOM, f"len({self.text(held)})")
            case "string", (held,), None if held.type == INT:
                return _bare(ATOM, f"str({self.text(held)})")
            case "double", (held,), None if held.type == INT:
                return _bare(ATOM, f"float({self.text(held)})")
            case "lists.range", (held,), None:
                return _bare(ATOM, f"list(range({self.text(held)}))")
            case "contains", (part,), Node(type=Scalar("string")) as text:
                return _bare(COMPARISON, self.text(part, SUM), f"in {self.text(text, SUM)}")
            case "join", (glue,), Node(type=ListOf(Scalar("string"))) as items:
                return _bare(ATOM, f"{self.text(glue, ATOM)}.join({self.text(items)})")
            case _, _, Node(type=Scalar("string")) as text if function in _METHODS:
                if not isinstance(text, Literal):
                    method = f"{self.text(text, ATOM)}.{_METHODS[function]}"
                    return _bare(ATOM, f"{method}({self.listed(args)})")
            case _, _, None if function in _OF_KRO:
                return _bare(ATOM, f"cel.{function}({self.listed(args)})")
        raise Unnatural

    def comprehension(self, node: Macro) -> Python:
        (variable,), (body,), names = node.variables, node.args, self.names.inner()
        name = names.new("item" if variable.startswith("_") else snake_case(variable))
        inner = replace(self, variables={**self.variables, variable: name}, names=names)
        source = replace(self, awaiting=False).text(node.target, OR)
        if body == Var(variable) or not (node.target.type == DYN or _is_list(node.target)):
            raise Unnatural
        clauses = [inner.text(body), f"for {name} in {source}"]
        if node.name == "filter":
            clauses = [name, clauses[1], f"if {inner.text(body, OR)}"]
        open_, close = {"exists": ("any(", ")"), "all": ("all(", ")")}.get(node.name, ("[", "]"))
        return Python(Clauses(open_, clauses, close), ATOM)


def _is_list(node: Node) -> bool:
    return isinstance(node.type, ListOf)


def _is_dict(node: Node) -> bool:
    """A spec's free-form object is a struct to kro, and a dict to Python."""
    free_form = node.type == DYN or (isinstance(node.type, Struct) and node.type.open)
    return isinstance(node.type, MapOf) or (free_form and free_names(node) == ["schema"])


def _may_compare(left: Node, right: Node) -> bool:
    choices = getattr(left.type, "choices", ())
    never = choices and isinstance(right, Literal) and right.value not in choices
    return not (never or isinstance(left, Literal) or isinstance(getattr(right, "value", 0), bool))
