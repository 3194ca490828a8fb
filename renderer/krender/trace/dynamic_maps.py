"""A dict whose keys only the cluster knows, as one expression in which the last entry wins."""

from __future__ import annotations

from collections.abc import Callable
from itertools import groupby
from typing import Any

from krender.expr.nodes import Entry, Node
from krender.expr.types import BOOL, DYN, INT, STRING, ListOf, MapOf, Type
from krender.trace import build, mappings, runs, strings
from krender.trace.reading import filled
from krender.trace.state import assuming
from krender.trace.values import Each, Run, When, holds_symbolic

Leaf = Callable[[Any], tuple[Node, Node]]  # from a value: when it is there, and its node


def merged(pairs: runs.Parts, leaf: Leaf, value_type: Type) -> Node:
    typed = build.is_simple_type(value_type)
    return _Merger(leaf, MapOf(value_type if typed else DYN)).onto(None, pairs)


class _Merger:
    def __init__(self, leaf: Leaf, type_: MapOf) -> None:
        self.leaf, self.type = leaf, type_

    def value(self, given: Any) -> tuple[Node, Node]:
        present, node = self.leaf(given)
        exact = node.type == self.type.value and self.type.value != DYN
        return present, node if exact else build.dyn(node)

    def onto(self, result: Node | None, pairs: runs.Parts) -> Node:
        for constant, group in groupby(runs.resolved(pairs), _has_constant_key):
            parts = list(group)
            for batch in [parts] if constant else ([part] for part in parts):
                match batch:
                    case [When() as run]:
                        result = self.sometimes(result, run)
                    case [Each() as each]:
                        result = self.each(result, each)
                    case _:
                        result = self.plain(result, batch)
        return result or build.map_of([], self.type.value)

    def plain(self, result: Node | None, pairs: runs.Parts) -> Node:
        """Pairs whose keys cannot collide unseen, as one literal."""
        entries = {(key := strings.text(k)): _entry(key, *self.value(v)) for k, v in pairs}
        more = build.map_of(entries.values(), self.type.value)
        unsure = [pair for pair in pairs if entries[strings.text(pair[0])].optional]
        return self.merge(self.make_room(result, unsure), more)

    def merge(self, result: Node | None, more: Node) -> Node:
        return more if result is None else build.method(result, "merge", self.type, more)

    def without(self, result: Node, is_set_again: Callable[[Node], Node]) -> Node:
        """A later None takes a key out, where `merge` alone would leave the earlier value."""
        key, value = build.fresh(STRING), build.fresh(self.type.value)
        kept = build.negate(is_set_again(key))
        return build.macro("transformMap", result, (key, value), self.type, kept, value)

    def may_be_none(self, pairs: runs.Parts) -> bool:
        missing = runs.any_part(pairs, lambda pair: build.negate(self.value(pair[1])[0]))
        return missing != build.FALSE

    def make_room(self, result: Node | None, pairs: runs.Parts) -> Node | None:
        if result is None or not self.may_be_none(pairs):
            return result

        def is_set_again(key: Node) -> Node:
            return runs.any_part(
                pairs, lambda pair: build.compare("==", key, strings.text(pair[0]))
            )

        return self.without(result, is_set_again)

    def sometimes(self, result: Node | None, run: When) -> Node:
        with assuming(run._test):
            more = self.onto(None, run._items)
        either = build.ternary(run._test, more, build.map_of([], self.type.value))
        return self.merge(self.make_room(result, [run]), either)

    def each(self, result: Node | None, run: Each) -> Node:
        result = self.make_room(result, [run])
        if run._whole is not None:
            node = filled(run._whole, MapOf(getattr(run._whole._node.type, "value", DYN)))
            exact = node.type == self.type and self.type.value != DYN
            return self.merge(result, node if exact else build.dyn(node))
        if mappings.has_unique_keys(run):
            return self.merge(result, self.unique(runs.as_one_run([run])))
        return self.merge(
            result, build.let(runs.rows([run], self.row, ListOf(DYN)), self.last_wins)
        )

    def unique(self, run: Each) -> Node:
        key, given = run._items[0]
        present, node = self.value(given)
        entry = build.map_of([_entry(strings.text(key), present, node)], self.type.value)
        variables = build.fresh(INT), run._variable
        return build.macro("transformMapEntry", run._source, variables, self.type, entry)

    def row(self, pair: Any, _: object) -> tuple[Node, Node]:
        present, node = self.value(pair[1])
        if present != build.TRUE:
            node = build.ternary(present, build.dyn(node), build.dyn(build.literal(None)))
        return build.TRUE, build.list_of([build.dyn(strings.text(pair[0])), build.dyn(node)])

    def last_wins(self, rows: Node) -> Node:
        """`transformMapEntry` fails on a repeated key, so it gets only the last row of each."""
        number, row, later = build.fresh(INT), build.fresh(DYN), build.fresh(DYN)
        key, value = build.index(row, 0, STRING), build.index(row, 1, DYN)
        rest = build.method(
            rows, "slice", rows.type, build.compute("+", number, 1), build.size(rows)
        )
        same = build.compare("==", build.index(later, 0, STRING), key)
        is_last = build.negate(build.macro("exists", rest, (later,), BOOL, same))
        kept = build.every(is_last, build.compare("!=", value, None))
        entry = build.map_of([Entry(build.call("string", STRING, key), value)])
        return build.macro("transformMapEntry", rows, (number, row), self.type, kept, entry)


def _has_constant_key(part: Any) -> bool:
    return not isinstance(part, Run) and not holds_symbolic(part[0])


def _entry(key: Node, present: Node, value: Node) -> Entry:
    if present == build.TRUE:
        return Entry(key, value)
    return Entry(key, build.optional(present, value), optional=True)
