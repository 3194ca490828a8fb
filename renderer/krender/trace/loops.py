"""`for` statements and comprehensions, whose bodies run once for a whole symbolic list."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from types import TracebackType
from typing import Any

from krender.trace import build, carried, operators, runs
from krender.trace.effects import taking_from
from krender.trace.places import Place
from krender.trace.reading import instantiate, transparent
from krender.trace.regions import Assigned, Branches, Leave, Region, keep_variables
from krender.trace.state import Layer, Loop, current
from krender.trace.values import (
    EXTRA,
    Run,
    Sym,
    When,
    holds_symbolic,
    is_irregular,
    running,
    untranslatable,
)


class Turn(Region):
    """One turn of a loop, which `continue` may leave early."""

    symbolic = 0  # how many runs of the list this turn is inside
    returned = False  # no path goes on to the next item

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> bool:
        super().__exit__(kind, error, traceback)
        if kind not in (None, Leave):
            return False
        try:
            if self.layer is not None:
                self.close()
            elif kind is Leave:
                raise Leave
        except Leave:
            if not self.symbolic:
                raise
            self.returned = True
        return True

    def stop(self) -> None:
        """Before `break`."""
        if self.symbolic or not self.is_on_one_path():
            raise untranslatable(
                "kro cannot `break` on a value that only the cluster knows",
                "use `continue`, `any(...)` or `next((x for x in items if ...), default)`",
            )


class For(Turn):
    def __init__(
        self,
        assigned: Assigned = None,
        parent: Region | None = None,
        output: list[Any] | None = None,
    ) -> None:
        super().__init__(assigned, parent)
        self.output = output  # only ever added to, so it calls for no second run

    def over(self, iterable: Any, shape: operators.Shape | None = None) -> Any:
        """What the `for` goes through in place of the iterable."""
        trace = running.trace
        if trace is None:
            return iterable
        if isinstance(iterable, Iterator):
            taking_from(iterable)
        elif is_irregular(iterable) and (type(iterable) is not list or runs.has_each(iterable)):
            iterable = runs.parts_of(iterable)
            # One run, so that a resource in the body is declared once.
            if runs.has_each(iterable) and len(runs.leaves(iterable)) > 1:
                iterable = [runs.as_one_run(iterable)]
        elif not isinstance(iterable, Iterable):
            return iterable
        return _Steps(self.items(runs.pull(iterable), shape))

    def items(self, parts: Iterable[Any], shape: operators.Shape | None) -> Iterator[Any]:
        for each in parts:
            for part in runs.resolved([each]):
                if self.returned:
                    return
                if not isinstance(part, Run):
                    keep_variables(self.assigned)  # the consumer may have opened a branch since
                    yield operators.unpack(part, shape) if shape else part
                    continue
                self.symbolic += 1
                yield from (
                    self.when(part, shape) if isinstance(part, When) else self.each(part, shape)
                )
                self.symbolic -= 1

    def when(self, run: When, shape: operators.Shape | None) -> Iterator[Any]:
        branches = Branches(self.assigned, self.parent)
        branches.enter(run._test)
        yield from self.items(run._items, shape)
        branches.leave(ended=self.returned)
        self.returned = False
        branches.join()

    def each(self, run: Any, shape: operators.Shape | None) -> Iterator[Any]:
        trace, loop = current(), Loop(build.fresh(run._variable.type), run._source)
        if self.parent is not None:
            self.parent.begin()
        layer = trace.push(loop=loop)
        keep_variables(self.assigned)
        declared, values = len(trace.effects), {run._variable.name: loop.variable}
        yield from self.items(instantiate(run._items, values), shape)
        changes = _changes(layer)
        starts = {
            place.key: carried.marked(place, before, place.read())
            for place, before in changes
            if place.owner is not self.output and carried.may_be_read(place, before)
        }
        if starts:
            layer.undo()
            del trace.effects[declared:]
            for key, start in starts.items():
                layer.saved[key][0].write(start)
            yield from self.items(instantiate(run._items, values), shape)
        trace.pop(layer)
        for place, before in changes:  # what only the second run changed was made inside it
            start = starts.get(place.key, before)
            place.write(carried.folded(place, before, start, place.read(), loop))


def _changes(layer: Layer) -> list[tuple[Place, Any]]:
    return [pair for pair in layer.saved.values() if not pair[0].same(pair[1], pair[0].read())]


class _Steps:
    """An iterator that adds nothing to a traceback."""

    def __init__(self, steps: Iterator[Any]) -> None:
        self.steps = steps

    def __iter__(self) -> _Steps:
        return self

    @transparent
    def __next__(self) -> Any:
        return next(self.steps)


def mapped(parts: runs.Parts, function: Callable[[Any], Any]) -> runs.Parts:
    """`[function(x) for x in parts]`, for a function that may be the user's."""
    results: runs.Parts = []
    current().note_made(results)
    for item in For(output=results).items(parts, None):
        result = function(item)
        current().touch(results)
        results.append(result)
    return list(results)


class Comprehension:
    """Its clauses call this in turn. From its first symbolic step on, results go to `rest`."""

    def __init__(self, iterable: Any, assigned: Assigned, shape: operators.Shape | None) -> None:
        self.assigned = assigned
        self.rest: runs.Parts = []
        self.loops: dict[int, For] = {}  # the latest of each clause
        self.undecided = 0
        self.diverted = False
        self.value: Any = None
        self.test: Any = None
        if running.trace is not None:
            running.trace.note_made(self.rest)
        self.first = iter(self.over(0, iterable, shape))

    def over(self, clause: int, iterable: Any, shape: operators.Shape | None) -> Any:
        if running.trace is None:
            return iterable
        self.loops[clause] = For(self.assigned, output=self.rest)
        return self.loops[clause].over(iterable, shape)

    def keeps(self, truth: bool | Sym) -> bool:
        self.test = truth
        return truth is not False

    def kept(self) -> Iterable[None]:
        return (None,) if self.test is True else self.sometimes(self.test)

    def sometimes(self, truth: Sym) -> Iterator[None]:
        branches = Branches(self.assigned)
        if branches.enter(truth):
            self.undecided += 1
            yield None
            self.undecided -= 1
            branches.leave()
        branches.join()

    def put(self, value: Any, irregular: bool = False) -> bool:
        """Whether the comprehension itself gives `self.value` now."""
        self.value = value
        in_a_run = any(loop.symbolic for loop in self.loops.values())
        if not (irregular or self.diverted or self.undecided or in_a_run):
            return True
        current().touch(self.rest)
        self.rest.append(value)
        self.value, first, self.diverted = runs.Rest(self.rest), not self.diverted, True
        return first

    def put_pair(self, key: Any, value: Any) -> bool:
        gives = self.put((key, value), running.trace is not None and holds_symbolic(key))
        if self.diverted:
            self.value = EXTRA, self.rest
        return gives
