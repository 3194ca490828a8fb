"""Each expression in the most natural form that the render has not yet shown to differ."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from krender.expr.nodes import (
    Call,
    Has,
    Index,
    Literal,
    Macro,
    Node,
    Select,
    Var,
    free_names,
    map_children,
    walk,
)
from krender.expr.printer import to_cel
from krender.expr.types import DYN, INT, STRING, ListOf, MapOf, OptionalOf, Type
from krender.importing.layout import (
    INDENT,
    Clauses,
    Code,
    Hole,
    Text,
    call,
    constant,
    fits,
    flat,
    is_dotted,
    splits_well,
)
from krender.importing.meaning import normal, pieces_of
from krender.importing.names import snake_case
from krender.importing.natural import Natural, Unnatural
from krender.trace import build

Slot = tuple[str, Node]  # a resource's id or `status`, and an expression of it in normal form
_PYTHON_TYPES: dict[Type, str] = {
    type_: cls.__name__ for cls, type_ in build.TYPE_OF.items() if cls is not bytes
}
_LONGEST_HOLE, _LONGEST_NAME = 48, 24


class Forms:
    """How far each expression has had to fall back. It outlives the attempts."""

    def __init__(self) -> None:
        self.levels: dict[Slot, int] = {}
        self.counts: dict[Slot, int] = {}

    def pick(self, slot: Slot, forms: Sequence[Code]) -> Code:
        distinct = list({flat(each): each for each in forms}.values())
        self.counts[slot] = len(distinct)
        return distinct[min(self.levels.get(slot, 0), len(distinct) - 1)]

    def fall_back(self, slots: Iterable[Slot]) -> bool:
        """False if none of them has a plainer form left."""
        left = {x for x in slots if self.levels.get(x, 0) + 1 < self.counts.get(x, 0)}
        self.levels |= {slot: self.levels.get(slot, 0) + 1 for slot in left}
        return bool(left)

    def of(self, owner: str) -> list[Slot]:
        return [slot for slot in self.counts if slot[0] == owner]


def python_type(type_: Type) -> str | None:
    """None where Python's type would say more or less than kro infers."""
    match type_:
        case ListOf(item) | MapOf(item) if (held := python_type(item)) and _is_open(item):
            if isinstance(type_, ListOf):
                return f"list[{held}]"
            return f"dict[str, {held}]" if type_.key == STRING else None
    return _PYTHON_TYPES.get(type_)


def _is_open(type_: Type) -> bool:
    return not getattr(type_, "choices", ())


def _is_safe_to_assign(code: Clauses) -> bool:
    """On the right of an assignment, ruff splits at brackets before operators."""
    if is_dotted(code):
        return fits(INDENT * 4 + flat(code))
    return bool(code.open) or fits(f"{INDENT}{'x' * _LONGEST_NAME}0 = {flat(code)}")


class Writer:
    """For the expressions of one statement. `before` gets the assignments that they need."""

    def __init__(self, owner: str, natural: Natural, forms: Forms, known: dict[str, str]) -> None:
        self.owner, self.natural, self.forms = owner, natural, forms
        self.known = known  # earlier variables, by their source
        self.optional: set[str] = set()  # the ids that may not exist here
        self.passed: set[str] = set()  # the variables that CEL knows only as Python values
        self.before: list[tuple[str, Code]] = []

    def value(self, node: Node, depth: int, *, assigned: bool = False) -> Code:
        """`depth` is that of the lines that it gets if it is split."""
        pieces = pieces_of(meant := normal(node))
        if {*free_names(node)} - {*free_names(meant), "schema"}:  # a dependency that is never read
            return self.forms.pick((self.owner, meant), [*self.explicitly(node)])
        is_constant = isinstance(meant, Literal) and not free_names(node)
        if is_constant and type(value := getattr(meant, "value", None)) in (bool, int, float, str):
            return constant(value)
        if pieces[1:] and not self.optional.intersection(free_names(meant)):
            before = [*self.before]
            code = self.forms.pick(
                (f"{self.owner}/text", meant), [self.text(pieces), self.raw(node)]
            )
            self.before = self.before if isinstance(code, Text) else before
            return code
        forms = [*self.naturally(meant, depth, assigned), *self.explicitly(node)]
        return self.forms.pick((self.owner, meant), forms)

    def naturally(self, node: Node, depth: int, assigned: bool = False) -> Iterator[Code]:
        # A guard in Python would make a status field optional, which changes its type in the CRD.
        if self.optional.intersection(free_names(node)):
            return
        for awaiting in (False, True):
            with suppress(Unnatural):
                code = replace(self.natural, awaiting=awaiting).python(node).code
                if splits_well(code, depth) and (not assigned or _is_safe_to_assign(code)):
                    yield code

    def explicitly(self, node: Node, type_: Type | None = None) -> Iterator[Code]:
        """Bare, and then in `dyn`, which takes what only kro's laxer check lets through."""
        if not isinstance(node.type, OptionalOf) or self.owner == "status":
            yield self.raw(node, type_)
        yield self.raw(build.dyn(node), type_)

    def raw(self, node: Node, type_: Type | None = None) -> Code:
        pieces = to_cel(self.marked(node, self.passed)).split("\0")
        parts = [x if position % 2 else Text([x]) for position, x in enumerate(pieces) if x]
        named = _PYTHON_TYPES.get(type_ or node.type)
        return call("cel.expr", *parts, type=named, guarded="False" if self.waits(node) else None)

    def marked(self, node: Node, passed: set[str]) -> Node:
        """With Python's text, between NULs, for what CEL knows only as a Python value."""
        if isinstance(node, Var) and node.name in passed:
            return replace(node, name=f"\0{self.natural.variables[node.name]}\0")
        if isinstance(node, Select | Index) and (
            text := self.natural.artifact_output(normal(node))
        ):
            return Var(f"\0{text}\0", type=STRING)
        if isinstance(node, Macro):
            args = (self.marked(each, passed.difference(node.variables)) for each in node.args)
            return replace(node, target=self.marked(node.target, passed), args=tuple(args))
        return map_children(node, lambda child: self.marked(child, passed))

    def waits(self, node: Node) -> bool:
        """Whether it may read what is not there."""
        return bool(self.optional.intersection(free_names(node))) or any(
            (field := self.natural.field(each))
            and field.nullable
            and Has(each.operand, each.name) not in self.natural.facts
            for each in walk(node)
            if isinstance(each, Select) and not each.optional
        )

    def text(self, pieces: Sequence[Node]) -> Text:
        literal = "".join(str(each.value) for each in pieces if isinstance(each, Literal))
        quoting = '"' in literal or "'" in literal
        return Text(
            [str(x.value) if isinstance(x, Literal) else self.hole(x, quoting) for x in pieces]
        )

    def hole(self, piece: Node, quoting: bool) -> Hole:
        match piece:
            case Call("string", (held,), None) if held.type == INT:
                natural = [*self.naturally(held, 0, assigned=True)]
            case _:  # an f-string would give Python's text of any type
                natural = [] if piece.type == DYN else [*self.naturally(piece, 0, assigned=True)]
        code = self.forms.pick((self.owner, piece), [*natural, *self.explicitly(piece, STRING)])
        source = flat(code)
        unfit = r"""[\\#'{}"]""" if quoting else r"[\\#'{}]"
        short = isinstance(code, Clauses) and len(source) <= _LONGEST_HOLE
        if short and not re.search(unfit, source):
            return Hole(source.replace('"', "'"))
        return Hole(self.assigned(_name_for(piece), code))

    def assigned(self, wanted: str, code: Code) -> str:
        known = (self.known | {flat(each): name for name, each in self.before}).get(flat(code))
        if known is None:
            self.before.append((known := self.natural.names.new(wanted), code))
        return known


def _name_for(node: Node) -> str:
    roots = [name for name in free_names(node) if name != "schema"]
    last = next((each.name for each in walk(node) if isinstance(each, Select)), "text")
    whole = snake_case(" ".join([*roots[:1], last]))
    return whole if len(whole) <= _LONGEST_NAME else snake_case(last)[:_LONGEST_NAME]
