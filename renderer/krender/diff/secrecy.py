"""Which values a report must not show."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from typing import Any

from krender.core.objects import Object, group_kind, is_rgd, served_kind
from krender.core.simpleschema import with_defaults
from krender.diff.fields import Path, leaves, path_text
from krender.diff.reads import Read, kind_of, pieces, reads_in
from krender.diff.side import GroupKind, Side
from krender.rgd.graph import Graph, Resource

_SECRET = ("", "Secret")
_SECRET_FIELDS = ("data", "stringData")
_TELLING_NAME = re.compile(
    r"passw|passphrase|token|secret|credential|(api|access|private).?key|stringData|last-applied",
    re.IGNORECASE,
)
_LOGIN_IN_URL = re.compile(r"://[^/\s:@]*:[^/\s@]+@")
_SHORTEST_PART = 6  # a shorter secret hides only a value that equals it


class Secrecy:
    """What one side's Secrets hold, and everything that flows into them."""

    def __init__(self, side: Side) -> None:
        self.side = side
        self._flows: dict[GroupKind, set[Read]] = {}

    def hides_field(self, obj: Object, path: Path) -> bool:
        kind = group_kind(obj)
        if kind == _SECRET or is_rgd(obj) or _TELLING_NAME.search(path_text(path)):
            return True
        if self.side.graph(kind):
            return _overlaps(_as_read("schema", path), self._flow(kind))
        return path[:1] != ("metadata",) and _is_custom(kind)

    def hides_child_field(
        self, graph: Graph, kind: GroupKind, resource: Resource, path: Path
    ) -> bool:
        """Whether this field of a resource gives to a Secret, or takes from the same source."""
        sources = _sources(graph, resource, pieces(resource.body, path))
        flow = self._flow(kind)
        return any(_overlaps(read, flow) for read in (_as_read(resource.id, path), *sources))

    def hides_value(self, value: Any) -> bool:
        texts = map(_text, leaves(value))
        return any(_LOGIN_IN_URL.search(text) or self._holds_a_secret(text) for text in texts)

    def _holds_a_secret(self, text: str) -> bool:
        starts = (text[at : at + _SHORTEST_PART] for at in range(len(text) - _SHORTEST_PART + 1))
        return any(
            secret in text for start in (text, *starts) for secret in self._by_start.get(start, ())
        )

    @cached_property
    def _by_start(self) -> dict[str, set[str]]:
        """Each secret by its first characters, since a render may hold thousands."""
        held = (leaf for obj in self.side.objects.values() for leaf in leaves([*self._held(obj)]))
        index: dict[str, set[str]] = {}
        for text in {_text(leaf) for leaf in held if type(leaf) in (str, int)}:
            for form in filter(None, _encodings(text)):
                index.setdefault(form[:_SHORTEST_PART], set()).add(form)
        return index

    def _held(self, obj: Object) -> Iterator[Any]:
        kind = group_kind(obj)
        if kind == _SECRET:
            yield [obj.get(key) for key in _SECRET_FIELDS]
        elif is_rgd(obj):
            graph = self.side.graph(served_kind(obj))
            for read in self._flow(served_kind(obj)):
                if graph and read[0] in graph.resources:
                    yield pieces(graph.resources[read[0]].body, read[1:])
        elif graph := self.side.graph(kind):
            admitted = obj | {"spec": with_defaults(dict(graph.spec_schema), obj.get("spec"))}
            for read in self._flow(kind):
                if read[:2] == ("schema", "spec"):
                    yield pieces(admitted, read[1:])

    def _flow(self, kind: GroupKind) -> set[Read]:
        if kind not in self._flows:
            flow = self._flows[kind] = set()  # set first, since a graph may hold its own kind
            if graph := self.side.graph(kind):
                for resource in graph.resources.values():
                    flow |= _sources(graph, resource, [*_named_as_secrets(resource.body)])
                    for path in self._sinks(resource):
                        flow.add((resource.id, *path))
                        flow |= _sources(graph, resource, pieces(resource.body, path))
        return self._flows[kind]

    def _sinks(self, resource: Resource) -> list[Read]:
        kind = kind_of(resource)
        if kind == _SECRET:
            return [(key,) for key in _SECRET_FIELDS]
        if self.side.graph(kind):
            return [read[1:] for read in self._flow(kind) if read[0] == "schema"]
        # A chart, an operator or another render's graph may put any of it in a Secret.
        return [("spec",)] if _is_custom(kind) else []


def _named_as_secrets(body: Any) -> Iterator[Any]:
    """The values of variables and data keys such as DB_PASSWORD; not references to Secrets."""
    if isinstance(body, dict):
        data = body.get("data")
        named = [*data.items()] if isinstance(data, dict) else []
        for name, value in (*named, (body.get("name"), body.get("value"))):
            if isinstance(name, str) and _TELLING_NAME.search(name):
                yield value
    if isinstance(body, dict | list):
        for member in body.values() if isinstance(body, dict) else body:
            yield from _named_as_secrets(member)


def _is_custom(kind: GroupKind) -> bool:
    return "." in kind[0] and not kind[0].endswith(".k8s.io")


def _sources(graph: Graph, resource: Resource, value: Any) -> set[Read]:
    """All that the value reads, through iterators and other resources."""
    found: set[Read] = set()
    pending = [(resource, read) for read in reads_in(value)]
    for reader, read in pending:
        if read[0] in reader.for_each:
            pending += [(reader, each) for each in reads_in(reader.for_each[read[0]])]
        elif read not in found:
            found.add(read)
            if source := graph.resources.get(read[0]):
                echoes_its_spec = read[1:2] == ("status",) and _is_custom(kind_of(source))
                written = pieces(source.body, ("spec",) if echoes_its_spec else read[1:])
                pending += [(source, each) for each in reads_in(written)]
    return found


def _as_read(variable: str, path: Path) -> Read:
    return (variable, *map(str, takewhile(lambda step: isinstance(step, str), path)))


def _overlaps(read: Read, flow: set[Read]) -> bool:
    return any(read[: len(other)] == other[: len(read)] for other in flow)


def _text(leaf: Any) -> str:
    return leaf if isinstance(leaf, str) else json.dumps(leaf, default=str)


def _encodings(text: str) -> Iterator[str]:
    yield text
    yield base64.b64encode(text.encode(errors="replace")).decode()
    with suppress(ValueError):
        yield base64.b64decode(text, validate=True).decode().strip()
