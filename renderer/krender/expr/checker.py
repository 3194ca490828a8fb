"""Gives each node the type that kro will give it, and refuses what kro will refuse."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from operator import is_
from typing import Any, NamedTuple

from krender.core.frozen import changed
from krender.core.options import KroVersion
from krender.expr import mistakes
from krender.expr.functions import overloads_of
from krender.expr.functions.registry import TypeParameter, parse_types
from krender.expr.mistakes import refusal, shown
from krender.expr.names import CONDITION_KEYS, unescape_field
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
    free_names,
    map_children,
)
from krender.expr.parser import UNRESOLVED
from krender.expr.types import (
    BOOL,
    DYN,
    INT,
    STRING,
    Dyn,
    ListOf,
    MapOf,
    OptionalOf,
    Scalar,
    Type,
    hidden_from_cel,
)
from krender.expr.unify import Placed, Unifier, is_settled, most_general, place, rebuild
from krender.expr.values import kind_of

CONDITION = Scalar("condition")

Scope = Mapping[str, Type]
# Each is the types of the operands, then of the result.
_LOGIC = [parse_types("bool, bool -> bool")]
_TERNARY = [parse_types("bool, A, A -> A")]
_INDEX_OF_OPTIONAL = [
    parse_types("optional(list(A)), int -> optional(A)"),
    parse_types("optional(map(A, B)), A -> optional(B)"),
]
_INDEX = [parse_types("list(A), int -> A"), parse_types("map(A, B), A -> B"), *_INDEX_OF_OPTIONAL]
_OPTIONAL_INDEX = [
    parse_types("list(A), int -> optional(A)"),
    parse_types("map(A, B), A -> optional(B)"),
    *_INDEX_OF_OPTIONAL,
]
_RESULTS: dict[tuple[Any, ...], Type] = {}  # of functions, for operands whose types are settled


class _Checked(NamedTuple):
    node: Node  # held, so that its id stays its own
    names: list[str]
    types: list[Type | None]
    typed: Node


_CHECKED: dict[tuple[KroVersion, int], _Checked] = {}


def check(node: Node, scope: Mapping[str, Type], *, kro_version: KroVersion = (0, 9, 3)) -> Node:
    """The node with its types filled in. A Var that the parser did not make may bring its own."""
    # A graph repeats its references, and the parser gives one node for one text.
    known = _CHECKED.get(key := (kro_version, id(node)))
    names = known.names if known else free_names(node)
    types = [*map(scope.get, names)]
    if known and all(map(is_, types, known.types)):
        return known.typed
    checker = _Checker(scope, kro_version)
    typed = checker.visit(node, {})
    for each in checker.made:  # no one else holds these yet
        each.__dict__["type"] = checker.types.final(each.type)
    if len(_CHECKED) > 4096:
        _CHECKED.clear()
    _CHECKED[key] = _Checked(node, names, types, typed)
    return typed


_scalar = cache(Scalar)


def _is_resource(type_: Type) -> bool:
    members = getattr(type_.item if isinstance(type_, ListOf) else type_, "members", {})
    return "metadata" in members and "apiVersion" in members


class _Checker:
    def __init__(self, names: Scope, kro_version: KroVersion) -> None:
        self.names = names
        self.kro_version = kro_version
        self.types = Unifier()
        # cel-go forgets to forbid `1 < 2.0` once it has entered the body of any macro.
        self.mixes_numbers = False
        self.made: list[Node] = []

    def visit(self, node: Node, bound: Scope) -> Node:
        if type(node) is Select:
            operand = self.visit(node.operand, bound)
            node = self.select(changed(node, operand=operand))
        elif isinstance(node, Var):
            node = changed(node, type=self.name(node, bound))
        elif isinstance(node, Macro):
            node = self.macro(node, bound)
        else:
            if isinstance(node, Call):
                mistakes.check_function(node, self.kro_version, {*self.names, *bound})
            node = map_children(node, lambda child: self.visit(child, bound))
            node = (
                self.select(node)
                if isinstance(node, Has)
                else changed(node, type=self.type_of(node))
            )
        self.made.append(node)
        return node

    def name(self, node: Var, bound: Scope) -> Type:
        if node.name in bound:
            return bound[node.name]
        if node.name not in self.names and node.type is UNRESOLVED:
            raise mistakes.unknown_name(node.name, {*self.names, *bound})
        type_ = self.names.get(node.name, node.type)
        return place(type_, node.name if node.name == "schema" or _is_resource(type_) else None)

    def type_of(self, node: Node) -> Type:
        match node:
            case Literal(value):
                return _scalar(kind_of(value))
            case Index(_, _, optional):
                return self.apply(node, _OPTIONAL_INDEX if optional else _INDEX)
            case Binary("&&" | "||"):
                return self.apply(node, _LOGIC)
            case Unary(operator) | Binary(operator):
                return self.call(node, operator, member=False)
            case Ternary():
                return self.apply(node, _TERNARY)
            case Call(function, _, target):
                result = self.call(node, function, member=target is not None)
                mistakes.check_literal_arguments(node, self.types.final)
                return result
            case Item(value, optional) | Entry(_, value, optional):
                return self.held_by(value) if optional else value.type
            case ListLiteral(items):
                return ListOf(self.join(items))
            case MapLiteral(entries):
                return MapOf(self.join(entries), self.join([entry.key for entry in entries]))
        raise TypeError(f"{node!r} is not an expression")

    def call(self, node: Node, name: str, *, member: bool) -> Type:
        given = [child.type for child in children(node)]
        if not all(map(is_settled, given)):
            return self.apply(node, self.signatures(name, member=member))
        key = (name, member, self.kro_version, self.mixes_numbers, *given)
        if known := _RESULTS.get(key):
            return known
        result = self.apply(node, self.signatures(name, member=member))
        if is_settled(result):
            _RESULTS[key] = result
        return result

    def signatures(self, name: str, *, member: bool) -> list[list[Type]]:
        """In cel-go's order, since the first that fits decides what an empty list holds."""
        overloads = overloads_of(name)
        if name in ("+", "-", "*", "/", "%", "size"):
            overloads = sorted(overloads, key=lambda each: each.kinds)
        return [
            [*each.parameters, each.result]
            for each in overloads
            if each.member == member
            and (each.exists_in(self.kro_version) or (each.since is None and self.mixes_numbers))
        ]

    def apply(self, node: Node, signatures: list[list[Type]]) -> Type:
        """Where dyn lets signatures with different results fit, the result is dyn."""
        given = [child.type for child in children(node)]
        results = []
        for signature in signatures:
            *wanted, result = self.types.fresh(signature)
            if self.types.fit(given, wanted):
                results.append(self.types.resolve(result))
        if not results:
            raise mistakes.mismatch(node, [self.types.resolve(each) for each in given], signatures)
        if len(set(results)) > 1:
            return DYN
        # What krender knows of one operand, such as its choices, may not hold for the result.
        return results[0] if isinstance(node, Index) else _widened(results[0])

    def join(self, nodes: Sequence[Node]) -> Type:
        joined = nodes[0].type if nodes else self.types.variable()
        for node in nodes[1:]:
            fits = self.types.fit([joined], [node.type])
            joined = most_general(joined, node.type) if fits else DYN
        return _widened(joined)

    def require(self, node: Node, wanted: Type, fix: str) -> None:
        if not self.types.fit([node.type], [wanted]):
            found, expected = self.types.final(node.type), self.types.final(wanted)
            raise refusal("CEL_TYPE", f"{shown(node)} is of type {found}, not {expected}", fix)

    def held_by(self, node: Node) -> Type:
        if isinstance(self.types.resolve(node.type), Dyn):
            return DYN
        held = self.types.variable()
        self.require(node, OptionalOf(held), "read it with `.?`, or wrap it in `optional.of(...)`")
        return self.types.resolve(held)

    def select(self, node: Select | Has) -> Node:
        holder = node.operand.type
        holder = holder if type(holder) is Placed else self.types.resolve(holder)
        optional = isinstance(holder, OptionalOf) or (isinstance(node, Select) and node.optional)
        name, found = self.field(node, holder.value if isinstance(holder, OptionalOf) else holder)
        result = BOOL if isinstance(node, Has) else OptionalOf(found) if optional else found
        vars(node).update(name=name, type=result)  # the copy that `visit` made
        return node

    def field(self, node: Select | Has, holder: Type) -> tuple[str, Type]:
        """The field's name in the cluster, and its type."""
        if isinstance(holder, MapOf):
            return node.name, holder.value
        if not isinstance(holder, Placed):
            if isinstance(holder, (Dyn, TypeParameter)):
                self.types.fit([DYN], [holder])
                return node.name, DYN
            if holder == CONDITION and node.name in CONDITION_KEYS:
                return node.name, STRING
            raise mistakes.no_fields(node, holder)
        members = holder.struct.members
        name = node.name if node.name in members else unescape_field(node.name)
        if name in members:
            # The printer writes the cure for such a field, but kro gets parsed text as it is.
            as_written = node.type is UNRESOLVED and not holder.struct.open
            if as_written and hidden_from_cel(members[name].type):
                raise mistakes.hidden_field(node)
            return name, place(members[name].type, holder.path and f"{holder.path}.{name}")
        if holder.struct.open:
            return node.name, DYN
        raise mistakes.unknown_field(node, members)

    def macro(self, node: Macro, bound: Scope) -> Node:
        target = self.visit(node.target, bound)
        variables = self.macro_variables(node, target)
        self.mixes_numbers = True
        inner = {**bound, **dict(zip(node.variables, variables, strict=True))}
        args = tuple(self.visit(arg, inner) for arg in node.args)
        node = changed(node, target=target, args=args)
        return changed(node, type=self.types.resolve(self.macro_result(node, variables[0])))

    def macro_variables(self, node: Macro, target: Node) -> tuple[Type, ...]:
        if node.name == "bind":
            return (target.type,)
        if node.name in ("optMap", "optFlatMap"):
            return (self.held_by(target),)
        count = len(node.variables)
        match self.types.resolve(target.type):
            case ListOf(item):
                return (INT, item)[-count:]
            case MapOf(value, key) if node.name != "sortBy":
                return (key, value)[:count]
            case Dyn() | TypeParameter():
                self.types.fit([DYN], [target.type])
                return (DYN, DYN)[:count]
            case other:
                raise mistakes.not_iterable(node, other)

    def macro_result(self, node: Macro, first_variable: Type) -> Type:
        is_test = node.name in ("all", "exists", "exists_one", "existsOne")
        if is_test or node.name == "filter" or len(node.args) == 2:
            self.require(node.args[0], BOOL, "compare it with something")
        last = node.args[-1]
        match node.name:
            case "filter":
                return ListOf(first_variable)
            case "map" | "transformList":
                return ListOf(last.type)
            case "transformMap":
                return MapOf(last.type, first_variable)
            case "transformMapEntry":
                entries = MapOf(self.types.variable(), self.types.variable())
                self.require(last, entries, "give a map, as in `{k: v}`")
                return entries
            case "optMap":
                return OptionalOf(last.type)
            case "optFlatMap":
                return OptionalOf(self.held_by(last))
            case "sortBy":
                keys = ListLiteral((Item(last),), type=ListOf(last.type))
                self.call(Call("sort", target=keys), "sort", member=True)
                return ListOf(first_variable)
        return BOOL if is_test else last.type


def _widened(type_: Type) -> Type:
    def plain(leaf: Type) -> Type:
        return Scalar(leaf.name) if isinstance(leaf, Scalar) else DYN if leaf == DYN else leaf

    return rebuild(type_, plain)
