"""Conditional expressions, `and`, `or` and chained comparisons, for rewritten code."""

from __future__ import annotations

from typing import Any

from krender.expr.types import BOOL, Scalar
from krender.trace import runtime
from krender.trace.reading import narrow, transparent
from krender.trace.regions import Assigned
from krender.trace.values import Sym


class _Gate:
    """`GATE < step < operand` evaluates the operand only if the step asks for it.

    So a branch of an expression runs in the user's frame, with no function or variable added.
    """

    @transparent
    def __lt__(self, step: Conditional | ShortCircuit) -> object:
        return step.wants_operand() or step


GATE = _Gate()


class _Step:
    def __bool__(self) -> bool:
        return False


class Conditional(_Step):
    """`then if test else otherwise`."""

    def __init__(self, test: bool | Sym, assigned: Assigned) -> None:
        self.test, self.branches = test, runtime.Branches(assigned)
        self.stage = 0
        self.value: Any = None

    def wants_operand(self) -> bool:
        self.stage += 1
        return self.branches.enter(self.test) if self.stage == 1 else self.branches.undecided

    def __lt__(self, value: Any) -> Conditional:
        self.value = value
        if self.stage == 1:
            self.branches.leave(value)
        return self

    def result(self) -> Any:
        return self.branches.join(self.value)


class ShortCircuit(_Step):
    """`a or b or c`, or the same with `and`."""

    def __init__(self, first: Any, stop_on: bool, assigned: Assigned) -> None:
        self.value, self.stop_on, self.branches = first, stop_on, runtime.Branches(assigned)

    @transparent
    def wants_operand(self) -> bool:
        if self.branches.undecided:
            holds = runtime.truth(self.value)
            if self.branches.enter(holds if self.stop_on else runtime.negation(holds)):
                self.branches.leave(self.stopping_value())
        return self.branches.undecided

    def stopping_value(self) -> Any:
        match narrow(self.value):
            case Sym(node, False) if node.type == BOOL:
                return self.stop_on
            case Sym(node, True) if self.stop_on and isinstance(node.type, Scalar):
                return Sym(node)  # it is true, so it is there
            case value:
                return value

    def __lt__(self, value: Any) -> ShortCircuit:
        self.value = value
        return self

    def result(self) -> Any:
        return self.branches.join(self.value)


class Chain(ShortCircuit):
    """`a < b < c`."""

    @transparent
    def __init__(self, signs: tuple[str, ...], assigned: Assigned, left: Any, right: Any) -> None:
        super().__init__(runtime.compare(signs[0], left, right), False, assigned)
        self.signs, self.last = iter(signs[1:]), right

    @transparent
    def __lt__(self, operand: Any) -> Chain:
        self.value, self.last = runtime.compare(next(self.signs), self.last, operand), operand
        return self
