"""What kro will make of one instance."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from krender.core.diagnostics import Diagnostic
from krender.core.frozen import frozen
from krender.core.objects import Identity, Object, dig, group_kind
from krender.expr.access import step
from krender.expr.values import Unknown

_TEXT_OR_NONE = str | None


@frozen
class RuntimeValue:
    """A field whose value only a cluster can give."""

    id: str  # of the resource where it lands
    path: str  # as in spec.containers[0].image
    references: tuple[str, ...]  # what it reads, as in svc.spec.clusterIP


@frozen
class Child:
    """One object that kro applies, without the labels that kro adds."""

    id: str
    object: Object  # an Unknown stands for each run-time value
    dependencies: tuple[str, ...]  # the ids that it reads, external ones included
    index: int | None = None  # its place in a collection
    included: Literal[True] | Unknown = True
    ready: bool | Unknown = True
    waiting_for: tuple[str, ...] = ()  # dependencies that are known not to be ready
    scope_assumed: bool = False  # its kind has no schema here, and is taken to be namespaced

    @property
    def identity(self) -> Identity | None:
        """None while the name or the namespace is a run-time value."""
        return known_identity(self.object)

    @property
    def unknowns(self) -> tuple[RuntimeValue, ...]:
        found = unknown_fields(self.object)
        return tuple(RuntimeValue(self.id, path, each.references) for path, each in found)


@frozen
class Undecided:
    """A resource of which only a cluster can say whether it exists, or how many times."""

    id: str
    api_version: str
    kind: str
    path: str  # includeWhen or forEach; includeWhen also where a dependency's condition decides
    references: tuple[str, ...]


@frozen
class Problem:
    """Why an instance does not become ready. It `waits` if an observed object may yet change."""

    verdict: Literal["fails", "hangs", "waits"]
    id: str  # of the resource, or `status`
    path: str
    why: str
    fix: str

    def diagnostic(self, instance: Object) -> Diagnostic:
        name = known_identity(instance) or instance["kind"]
        failing = self.verdict == "fails"
        message = f"{name} would {'fail' if failing else 'hang'}: {self.why}"
        code = "INSTANCE_FAILS" if failing else "INSTANCE_HANGS"
        return Diagnostic(code, message, self.fix, path=f"{self.id}.{self.path}".rstrip("."))


@frozen
class Expansion:
    instance: Object  # with the defaults of its spec
    children: tuple[Child, ...]  # each after its dependencies
    excluded: Mapping[str, str]  # by id, the id whose includeWhen is false
    undecided: tuple[Undecided, ...]
    problems: tuple[Problem, ...]
    blocked: Mapping[str, str]  # by id, the id whose problem keeps it from being worked out
    dependencies: Mapping[str, tuple[str, ...]]  # of every id, external ones included
    ready: bool | Unknown
    status: Object  # the author's fields and conditions; not kro's own `state` and conditions
    turned_off: tuple[str, ...] = ()  # conditional ids that are empty collections, not excluded

    @property
    def unknowns(self) -> tuple[RuntimeValue, ...]:
        """The run-time values in the children."""
        return tuple(each for child in self.children for each in child.unknowns)

    @property
    def identities_known(self) -> bool:
        """Whether `children` names exactly the objects that will exist."""
        settled = not self.undecided and not self.blocked
        return settled and all(child.identity for child in self.children)


def known_identity(obj: Object) -> Identity | None:
    name, namespace = dig(obj, "metadata", "name"), dig(obj, "metadata", "namespace")
    known = isinstance(name, _TEXT_OR_NONE) and isinstance(namespace, _TEXT_OR_NONE)
    return Identity(*group_kind(obj), namespace or "", name or "") if known else None


def unknown_fields(value: Any, path: str = "") -> Iterator[tuple[str, Unknown]]:
    if isinstance(value, Unknown):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from unknown_fields(item, step(path, key))
