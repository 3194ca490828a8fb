"""An object under check: what it is called, where it came from, and what rules say of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from krender.core.diagnostics import Location
from krender.core.objects import Steps
from krender.expr.nodes import Node

if TYPE_CHECKING:
    from krender.checks.world import World
    from krender.rgd.graph import Resource


class Origin:
    """Where an object is written. The children of all instances share their template's."""

    __slots__ = ("location", "prefix", "resource", "used")

    def __init__(
        self, location: Location | None, prefix: Steps = (), resource: Resource | None = None
    ) -> None:
        self.location, self.resource = location, resource
        self.prefix = prefix  # from a hand-written RGD to its template
        self.used = False  # by an instance


class Finding(NamedTuple):
    code: str
    subject: Subject
    steps: Steps
    message: str
    fix: str
    word: Any  # the value at fault
    severity: Literal["error", "warning"]
    branch: Sequence[Node] = ()  # the tests inside a template under which it is so
    met_by: Callable[[World], bool] | None = None  # whether another render has what is absent


class Subject:
    """It does not keep the object, so that a large render need not hold every child at once."""

    __slots__ = (
        "branch",
        "certain",
        "facts",
        "instance",
        "kind",
        "name",
        "namespace",
        "origin",
        "world",
    )

    def __init__(
        self,
        world: World,
        kind: str,
        namespace: Any,
        name: Any,
        origin: Origin,
        instance: Location | None = None,
        facts: Sequence[Node] | None = None,
    ) -> None:
        self.world, self.kind, self.origin, self.instance = world, kind, origin, instance
        self.name = name
        self.certain = True  # that it exists, and once
        self.namespace = namespace  # None where it is the destination's, or there is none
        self.facts = facts  # of a template: the conditions under which it is like this
        self.branch: Sequence[Node] = ()  # those of them that are tests inside it

    def __str__(self) -> str:
        if self.origin.resource and (self.facts is not None or not isinstance(self.name, str)):
            return f"{self.kind.partition('.')[0]} `{self.origin.resource.id}`"
        return named(self.kind, self.namespace, self.name)

    def error(self, code: str, steps: Steps, message: str, fix: str, word: Any = None) -> None:
        finding = Finding(code, self, steps, message, fix, word, "error", self.branch)
        self.world.findings.append(finding)

    def warn(
        self, code: str, steps: Steps, message: str, fix: str, word: Any = None, met_by: Any = None
    ) -> None:
        finding = Finding(code, self, steps, message, fix, word, "warning", self.branch, met_by)
        self.world.findings.append(finding)

    def later(self, rule: Callable[..., object], *arguments: Any) -> None:
        """Run `rule(self, *arguments)` once every object is known."""
        self.world.deferred.append((rule, self, arguments))


def named(kind: str, namespace: Any, name: Any) -> str:
    place = f"{namespace}/" if isinstance(namespace, str) else ""
    return f"{kind.partition('.')[0]} {place}{name if isinstance(name, str) else '(unnamed)'}"
