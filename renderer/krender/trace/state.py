"""One run of a composition: what is known at this point, and what the open branches changed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from krender.core.diagnostics import (
    Diagnostic,
    Location,
    Problems,
    RenderError,
    refuse,
    user_location,
)
from krender.expr.nodes import Literal, Node, Var
from krender.trace import logic
from krender.trace.build import TRUE
from krender.trace.places import Place, places_of
from krender.trace.values import running, untranslatable


class Loop(NamedTuple):
    variable: Var
    source: Node


Scope = Node | Loop  # a test that holds, or a loop that is under way


@dataclass(eq=False)
class Layer:
    """A stretch of the run that can be undone."""

    location: Location | None
    facts: list[Node] = field(default_factory=list)
    loop: Loop | None = None
    saved: dict[object, tuple[Place, Any]] = field(default_factory=dict)  # as first found
    made: dict[int, object] = field(default_factory=dict)  # objects born inside

    def undo(self) -> None:
        for place, before in self.saved.values():
            place.write(before)


class Trace:
    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.layers: list[Layer] = []
        self.effects: list[Any] = []  # what the composition declared, in order
        self.catchers: list[Callable[[], Any]] = []  # what each open `try` would catch
        self.frozen: dict[int, object] = {}  # stand-ins for one item of a run
        self.spent: dict[int, object] = {}  # iterators that cannot tell where they stand
        self.symbolic_generators: dict[int, object] = {}  # over a symbolic list
        self.last_source_was_symbolic = False  # of a comprehension
        self.decisions = 0
        self.refusal: RenderError | None = None  # kept, since the user's code may swallow it

    @contextmanager
    def running(self) -> Iterator[None]:
        outer, running.trace = running.trace, self
        try:
            yield
        finally:
            running.trace = outer

    def push(self, *facts: Node, loop: Loop | None = None) -> Layer:
        self.layers.append(Layer(user_location(), list(facts), loop))
        return self.layers[-1]

    def pop(self, layer: Layer) -> None:
        if self.layers[-1] is not layer:
            raise self.left_open()
        self.layers.pop()

    def left_open(self) -> RenderError:
        return self.refusal or RenderError(
            Diagnostic(
                "CONDITIONAL_EXCEPTION",
                "an exception leaves this branch, which only some instances take, and kro "
                "cannot raise or catch one",
                "return a value from the branch instead",
                self.layers[-1].location,
            )
        )

    def facts(self) -> list[Node]:
        return [fact for layer in self.layers for fact in layer.facts]

    def scopes(self) -> tuple[Scope, ...]:
        return tuple(s for each in self.layers for s in (each.loop, *each.facts) if s is not None)

    def keep(self, place: Place) -> None:
        """Note the place's state, before it changes."""
        for layer in reversed(self.layers):
            if place.key in layer.saved or place.key in layer.made:
                break
            layer.saved[place.key] = place, place.read()

    def touch(self, value: object) -> None:
        for place in places_of(value) if self.layers else ():
            self.keep(place)

    def changing(self, value: object) -> None:
        if id(value) in self.frozen:
            raise untranslatable(
                "this changes an item of a list that has one for each element of a symbolic list",
                "make a new item instead, as in `{**item, key: value}`",
            )
        self.touch(value)

    def note_made(self, value: object) -> None:
        for layer in self.layers:
            layer.made[id(value)] = value

    def activity(self) -> tuple[int, int]:
        """It changes when code declares something or relies on what is known here."""
        return len(self.effects), self.decisions

    @property
    def is_divided(self) -> bool:
        return any(layer.facts or layer.loop for layer in self.layers)

    def is_from_outside(self, value: object) -> bool:
        """Whether it is older than the innermost branch or loop that is open."""
        dividing = [layer for layer in self.layers if layer.facts or layer.loop]
        return bool(dividing) and id(value) not in dividing[-1].made


def current() -> Trace:
    if running.trace is None:
        raise escaped()
    return running.trace


def escaped() -> RenderError:
    return refuse(
        "OUTSIDE_STATE_CHANGED",
        "this value was made while another composition ran, and means nothing here",
        fix="pass values as arguments; keep none in a global, a cache or a class attribute",
    )


def decide(test: Node) -> bool | None:
    trace = current()
    if type(test) is Literal:
        return bool(test.value)
    trace.decisions += 1
    return logic.decide(test, trace.facts())


def settled(test: Node) -> Node:
    trace = current()
    if test is TRUE:
        return test
    trace.decisions += not isinstance(test, Literal)
    return logic.simplify(test, trace.facts())


@contextmanager
def assuming(*facts: Node) -> Iterator[None]:
    """For krender's own reading of a value. The user's code runs in `Branches`."""
    trace = current()
    depth = len(trace.layers)
    trace.layers.append(Layer(None, list(facts)))
    try:
        yield
    finally:
        del trace.layers[depth:]


def may_raise(*errors: type[Exception]) -> None:
    """Called by what fails in the cluster where Python would raise, which no `try` can catch."""
    for caught in current().catchers:
        for error in errors:
            if issubclass(error, caught()):
                raise untranslatable(
                    f"kro cannot catch the {error.__name__} that this may raise",
                    "test for the case with `if`, or use `.get(key, default)`, and drop the `try`",
                )
