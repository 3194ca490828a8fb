"""Runs every branch of a symbolic test in turn, and merges what they leave behind.

Each branch runs in the user's own frame. Its changes are noted and undone before the next one.
A region opens at its first symbolic test, so ordinary values never reach any of this.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Any, NamedTuple, Self

from krender.expr.nodes import Node
from krender.trace import build, logic
from krender.trace.places import Variable, choose
from krender.trace.state import Layer, current, decide, settled
from krender.trace.values import Sym, untranslatable

# A closure over the variables that a block assigns, whose cells can be read and written.
Assigned = Callable[[], object] | None


class Leave(BaseException):
    """This path has returned or continued, so the rest of its branch is skipped."""


class _Outcome(NamedTuple):
    test: Node
    states: dict[object, Any]
    value: Any


def keep_variables(assigned: Assigned) -> None:
    for cell in getattr(assigned, "__closure__", None) or ():
        current().keep(Variable(cell))


class Region:
    """A block that several paths may leave, each with a state of its own."""

    def __init__(self, assigned: Assigned = None, parent: Region | None = None) -> None:
        self.assigned, self.parent = assigned, parent
        self.layer: Layer | None = None
        self.outcomes: list[_Outcome] = []
        self.ended = False  # no path reaches the block's last line

    def begin(self) -> Layer:
        if self.layer is None:
            if self.parent is not None:
                self.parent.begin()
            self.layer = current().push()
            keep_variables(self.assigned)
        return self.layer

    def is_on_one_path(self) -> bool:
        return self.layer is None or (not self.outcomes and current().layers[-1] is self.layer)

    def capture(self, value: Any = None) -> None:
        layers, own = current().layers, self.begin()
        inside = layers[layers.index(own) :]
        if any(layer.loop for layer in inside):
            raise untranslatable(
                "kro cannot stop halfway through a loop over a symbolic list",
                "use `any(...)`, `all(...)` or `next((x for x in items if ...), default)`",
            )
        test = build.every(*(fact for layer in inside for fact in layer.facts))
        states = {key: place.read() for key, (place, _) in own.saved.items()}
        self.outcomes.append(_Outcome(test, states, value))
        for layer in inside:
            layer.made.clear()  # the value may hold one, which other paths must now leave alone

    def leave_early(self, value: Any, guarded: bool) -> Any:
        """For `return` and `continue`. `guarded` means that a `with` or `finally` is in the way."""
        if self.is_on_one_path():
            return value
        if guarded:
            raise untranslatable(
                "only some instances leave this `with` or `try ... finally` early",
                "set a variable inside the block, and return or continue after it",
            )
        self.capture(value)
        raise Leave

    def close(self, value: Any = None) -> Any:
        layer, trace = self.layer, current()
        assert layer is not None
        if not self.ended:
            self.capture(value)
        trace.pop(layer)
        outcomes, self.outcomes, self.layer, self.ended = self.outcomes, [], None, False
        if not outcomes:
            raise Leave
        # What follows the block runs only on the paths that got here.
        reached = settled(build.some(*(outcome.test for outcome in outcomes)))
        if reached != build.TRUE and trace.layers:
            trace.layers[-1].facts.append(reached)
        tests = _in_turn([outcome.test for outcome in outcomes[:-1]], trace.facts())
        for key, (place, before) in layer.saved.items():
            *others, state = (outcome.states.get(key, before) for outcome in outcomes)
            for test, other in zip(tests[::-1], others[::-1], strict=True):
                state = state if place.same(other, state) else place.merge(test, other, state)
            place.write(state)
        value = outcomes[-1].value
        for test, outcome in zip(tests[::-1], outcomes[-2::-1], strict=True):
            value = choose(test, outcome.value, value)
        return value

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> bool:
        if self.layer is None:
            return False
        if kind not in (None, Leave) and self.is_on_one_path() and not self.layer.facts:
            current().pop(self.layer)  # every instance raises it, so it may be caught
            self.layer = None
        self.ended = kind is Leave
        return self.ended


def _in_turn(tests: Sequence[Node], facts: list[Node]) -> list[Node]:
    """Each test, shortened by knowing that those before it failed."""
    shortened = []
    for test in tests:
        shortened.append(logic.simplify(test, facts))
        facts = [*facts, build.negate(shortened[-1])]
    return shortened


class Function(Region):
    """The body of a function that may return early."""

    value: Any = None

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> bool:
        swallowed = super().__exit__(kind, error, traceback)
        if self.layer is not None and kind in (None, Leave):
            self.value = self.close()
        return swallowed


class Branches(Region):
    """An `if` with its `elif`s and its `else`."""

    undecided = True  # no branch is certain yet
    arm: Layer | None = None

    def enter(self, truth: bool | Sym | Node) -> bool:
        """Whether to run the branch. Inside `with self`, or up to `self.leave()`."""
        if not isinstance(truth, bool):
            test = truth._node if isinstance(truth, Sym) else truth
            decided = decide(test)
            if decided is None:
                self.begin()
                self.arm = current().push(settled(test))
                keep_variables(self.assigned)
                return True
            truth = decided
        self.undecided = not truth
        return truth

    def leave(self, value: Any = None, *, ended: bool = False) -> None:
        arm, self.arm = self.arm, None
        if arm is None or self.layer is None:
            self.ended = ended
            return
        if not ended:
            self.capture(value)
        current().pop(arm)
        arm.undo()
        self.layer.facts.append(build.negate(arm.facts[0]))

    def join(self, value: Any = None) -> Any:
        """The merged value, given that of the last branch."""
        return value if self.layer is None else self.close(value)

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> bool:
        if self.layer is None or kind not in (None, Leave):
            return False
        self.leave(ended=kind is Leave)
        return True


def fork(test: Node, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    branches = Branches()
    if branches.enter(test):
        value = then()
        if not branches.undecided:
            return value
        branches.leave(value)
    return branches.join(otherwise())
