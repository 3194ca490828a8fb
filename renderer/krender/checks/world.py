"""What a render holds, or one composition does: indexed by name and by label.

A look-up gives what is certain to match, which an error may rest on, and whether anything else
may match, which is enough to keep quiet.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from krender.checks.declared import Declared
from krender.checks.selectors import Selector, selects
from krender.checks.subjects import Finding, Subject
from krender.checks.values import UNKNOWN, is_name
from krender.trace import build, logic

_Places = dict[Any, list[Any]]  # by namespace
_NOWHERE: _Places = {}


class Provider(NamedTuple):
    subject: Subject  # the object itself, or the one whose controller makes it
    facts: Any = None  # what rules need to know of it, such as a Secret's keys
    sole: bool = True  # nothing else may make it too


class Labelled(NamedTuple):
    subject: Subject
    labels: Any
    facts: Any = None


def namespace_key(namespace: Any) -> Any:
    return namespace if namespace is None or is_name(namespace) else UNKNOWN


class World:
    def __init__(self, outside: World | None = None) -> None:
        self.declared: Declared = outside.declared if outside else Declared()
        self.findings: list[Finding] = []
        self.deferred: list[tuple[Callable[..., object], Subject, tuple[Any, ...]]] = []
        self.needs: list[tuple[Subject, Any, bool]] = []  # unmet, and whether declared external
        self.namespaces: set[Any] = set()  # that hold something
        self.named: dict[tuple[str, Any], _Places] = {}
        self.autoscaled: dict[tuple[Any, Any, Any], Any] = {}  # the least replicas of a workload
        self.outside = outside  # for a composition: all the rest
        self._unnamed: dict[str, _Places] = {}  # where something of the kind has an unknown name
        self._labelled: dict[tuple[str, Any, Any], _Places] = {}
        self._selected: dict[Any, tuple[list[Labelled], list[Labelled]]] = {}

    def provide(self, kind: str, namespace: Any, name: Any, provider: Provider) -> None:
        if is_name(name):
            self.named.setdefault((kind, name), {}).setdefault(namespace, []).append(provider)
        if not isinstance(name, str):
            self._unnamed.setdefault(kind, {})[namespace] = []

    def label(self, kind: str, held: Labelled) -> None:
        keys: list[tuple[str, Any, Any]] = [(kind, None, None)]
        if isinstance(held.labels, dict):
            keys += [(kind, k, v if isinstance(v, str) else None) for k, v in held.labels.items()]
        elif held.labels is not None:
            keys.append((kind, UNKNOWN, None))
        for key in keys:
            self._labelled.setdefault(key, {}).setdefault(held.subject.namespace, []).append(held)

    def find(self, asker: Subject, kind: str, namespace: Any, name: Any) -> list[Provider]:
        """What is certain to make it."""
        if namespace is UNKNOWN or not is_name(name):
            return []
        found = self.named.get((kind, name), _NOWHERE).get(namespace, [])
        return found if asker.facts is None else [x for x in found if _coexist(asker, x.subject)]

    def may_hold(self, kind: str, namespace: Any, name: Any) -> bool:
        if not isinstance(name, str):
            return True
        places = self.named.get((kind, name), _NOWHERE), self._unnamed.get(kind, _NOWHERE)
        if any(True for each in places for _ in self._near(each, namespace)):
            return True
        return self.outside is not None and (kind, name) in self.outside.named

    def select(
        self, asker: Subject, kind: str, namespace: Any, selector: Selector
    ) -> tuple[list[Labelled], list[Labelled]]:
        """Those that it is certain to select, and those that it may."""
        key = kind, namespace, selector, None if asker.facts is None else asker
        if key not in self._selected:
            certain, possible = self._selected[key] = [], []
            for held in self._candidates(kind, namespace, selector):
                if (verdict := selects(selector, held.labels)) is False:
                    continue
                here = held.subject.namespace == namespace and namespace is not UNKNOWN
                sure = verdict and here and _coexist(asker, held.subject)
                (certain if sure else possible).append(held)
            if self.outside is not None and selector.is_constant:
                own = {held.subject.origin for held in certain}
                rest = self.outside._candidates(kind, UNKNOWN, selector)
                foreign = (held for held in rest if held.subject.origin not in own)
                possible += islice((x for x in foreign if selects(selector, x.labels)), 1)
        return self._selected[key]

    def absorb(self, inner: World) -> None:
        """Let other compositions see the names and labels of this one."""
        for name in inner.named:
            self.named.setdefault(name, {})
        for key, places in inner._labelled.items():
            held = self._labelled.setdefault(key, {}).setdefault(UNKNOWN, [])
            held += (each for found in places.values() for each in found)

    def run_deferred(self) -> None:
        for rule, subject, arguments in self.deferred:
            rule(subject, *arguments)
        self.deferred.clear()

    def _candidates(self, kind: str, namespace: Any, selector: Selector) -> Iterator[Labelled]:
        """By the selector's rarest label, so that the work does not grow with the render."""
        options: list[list[tuple[str, Any, Any]]] = [
            [(kind, key, each) for each in (*values, None)] + [(kind, UNKNOWN, None)]
            for key, values in selector.indexed()
        ]
        lists = [
            [x for key in keys for x in self._near(self._labelled.get(key, _NOWHERE), namespace)]
            for keys in options or [[(kind, None, None)]]
        ]
        rarest = min(lists, key=lambda each: sum(map(len, each))) if lists[1:] else lists[0]
        return (held for each in rarest for held in each)

    def _near(self, places: _Places, namespace: Any) -> Iterable[list[Any]]:
        """The lists of every namespace that may be this one."""
        if not places or not isinstance(namespace, str):
            return places.values()
        if self.outside is not None:  # a composition's namespaces may be any expressions
            return [v for k, v in places.items() if k == namespace or not isinstance(k, str)]
        return [places[key] for key in (namespace, None, UNKNOWN) if key in places]


def _coexist(first: Subject, second: Subject) -> bool:
    if not first.facts or not second.facts:
        return True
    return logic.decide(build.every(*second.facts), first.facts) is not False
