"""Decides whether the tests that are known to hold settle another one.

It knows and, or, not, and what comparing one subject with literals implies. Any other test is an
atom, equal only to itself. It may fail to settle a test, but never settles one wrongly.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from krender.expr.nodes import Binary, Call, ListLiteral, Literal, Node, Ternary, Unary
from krender.expr.types import INT, Scalar
from krender.trace import build


class _Atom(NamedTuple):
    subject: int  # an index into the solver's subjects
    relation: str  # "is true", "==" or "<"
    value: object = None


class _Group(NamedTuple):
    needs_all: bool
    terms: tuple[_Formula, ...]


class _Term(NamedTuple):
    atom: _Atom
    holds: bool


_Formula = bool | _Term | _Group
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}
_STEPS = 5000  # beyond which a test counts as unsettled


def decide(test: Node, facts: Sequence[Node]) -> bool | None:
    if isinstance(test, Literal):
        return bool(test.value)
    if test in facts:
        return True
    solver = _Solver()
    holds, fails = solver.formula(test, True), solver.formula(test, False)
    if not facts and isinstance(holds, _Term) and holds.atom.relation == "is true":
        return None  # nothing but a fact settles one opaque test
    known = _related([solver.formula(fact, True) for fact in facts], holds)
    if not solver.possible(_group(True, [*known, fails]), {}):
        return True
    return None if solver.possible(_group(True, [*known, holds]), {}) else False


def simplify(test: Node, facts: Sequence[Node]) -> Node:
    """The test without the terms that the facts settle."""
    if (decided := decide(test, facts)) is not None:
        return build.literal(decided)
    if not isinstance(test, Binary) or test.operator not in ("&&", "||"):
        return test
    needs_all = test.operator == "&&"
    known, kept = list(facts), []
    for term in build.operands(test, test.operator):
        kept.append(simplify(term, known))
        known.append(term if needs_all else build.negate(term))
    return build.every(*kept) if needs_all else build.some(*kept)


def _group(needs_all: bool, terms: Sequence[_Formula]) -> _Formula:
    kept: list[_Formula] = []
    for term in terms:
        if term is (not needs_all):
            return term
        if isinstance(term, _Group) and term.needs_all == needs_all:
            kept.extend(term.terms)
        elif term is not needs_all:
            kept.append(term)
    return _Group(needs_all, tuple(kept)) if len(kept) > 1 else kept[0] if kept else needs_all


def _terms(formula: _Formula) -> Iterator[_Term]:
    if isinstance(formula, _Term):
        yield formula
    elif isinstance(formula, _Group):
        for term in formula.terms:
            yield from _terms(term)


def _related(facts: list[_Formula], test: _Formula) -> list[_Formula]:
    """The facts that share a subject with the test, directly or through each other."""
    subjects = {term.atom.subject for term in _terms(test)}
    rest = [(fact, {term.atom.subject for term in _terms(fact)}) for fact in facts]
    related: list[_Formula] = []
    while near := [pair for pair in rest if pair[1] & subjects]:
        rest = [pair for pair in rest if not pair[1] & subjects]
        related.extend(fact for fact, _ in near)
        subjects = subjects.union(*(own for _, own in near))
    return related


def _assign(formula: _Formula, values: dict[_Atom, bool]) -> _Formula:
    if isinstance(formula, _Term):
        return values[formula.atom] == formula.holds if formula.atom in values else formula
    if isinstance(formula, _Group):
        return _group(formula.needs_all, [_assign(term, values) for term in formula.terms])
    return formula


class _Solver:
    def __init__(self) -> None:
        self.numbers: dict[Node, int] = {}
        self.subjects: list[Node] = []
        self.steps = 0

    def term(self, subject: Node, relation: str, value: object, holds: bool) -> _Term:
        number = self.numbers.setdefault(subject, len(self.subjects))
        if number == len(self.subjects):
            self.subjects.append(subject)
        return _Term(_Atom(number, relation, value), holds)

    def formula(self, node: Node, holds: bool) -> _Formula:
        match node:
            case Literal(value):
                return bool(value) == holds
            case Unary("!", operand):
                return self.formula(operand, not holds)
            case Binary("&&" | "||" as operator, left, right):
                sides = [self.formula(left, holds), self.formula(right, holds)]
                return _group((operator == "&&") == holds, sides)
            case Ternary(test, then, otherwise):
                first = _group(True, [self.formula(test, True), self.formula(then, holds)])
                second = _group(True, [self.formula(test, False), self.formula(otherwise, holds)])
                return _group(False, [first, second])
            case Binary("in", subject, ListLiteral(items)) if not any(i.optional for i in items):
                tests = [self.formula(build.compare("==", subject, i.value), holds) for i in items]
                return _group(not holds, tests)
            case Binary(operator, left, right) if operator in _MIRRORED:
                return self.comparison(operator, left, right, holds)
        return self.term(node, "is true", None, holds)

    def comparison(self, operator: str, left: Node, right: Node, holds: bool) -> _Formula:
        if isinstance(left, Literal) and not isinstance(right, Literal):
            operator, left, right = _MIRRORED[operator], right, left
        if operator in ("!=", ">=", ">"):
            operator, holds = {"!=": "==", ">=": "<", ">": "<="}[operator], not holds
        match right:
            case Literal(value) if operator == "==" and isinstance(left.type, Scalar):
                return self.term(left, "==", value, holds)
            case Literal(int(bound)) if left.type == INT:
                return self.term(left, "<", bound + (operator == "<="), holds)
        if operator == "<=":
            operator, left, right, holds = "<", right, left, not holds
        return self.term(Binary(operator, left, right), "is true", None, holds)

    def possible(self, formula: _Formula, values: dict[_Atom, bool]) -> bool:
        self.steps += 1
        if isinstance(formula, bool) or self.steps > _STEPS:
            return formula is not False
        needed = formula.terms if isinstance(formula, _Group) and formula.needs_all else [formula]
        options = [{term.atom: term.holds for term in needed if isinstance(term, _Term)}]
        if not options[0]:
            atom = next(_terms(formula)).atom
            options = [{atom: True}, {atom: False}]
        for option in options:
            tried = values | option
            consistent = all(self.consistent(s, tried) for s in {a.subject for a in option})
            if consistent and self.possible(_assign(formula, option), tried):
                return True
        return False

    def consistent(self, subject: int, values: dict[_Atom, bool]) -> bool:
        """Whether one value of the subject meets all that is assumed of it."""
        node = self.subjects[subject]
        low: float = 0 if isinstance(node, Call) and node.function == "size" else -math.inf
        high: float = math.inf
        equal: set[object] = set()
        unequal: set[object] = set()
        for atom, holds in values.items():
            if atom.subject == subject and atom.relation == "==":
                (equal if holds else unequal).add(atom.value)
            elif atom.subject == subject and isinstance(bound := atom.value, int):
                low, high = (low, min(high, bound - 1)) if holds else (max(low, bound), high)
        choices = set(node.type.choices) if isinstance(node.type, Scalar) else set()
        if len(equal) > 1 or (equal and choices and not equal <= choices):
            return False
        if listed := equal or choices:
            return any(not isinstance(v, int) or low <= v <= high for v in listed - unequal)
        return high - low + 1 > sum(isinstance(v, int) and low <= v <= high for v in unequal)
