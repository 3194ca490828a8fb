"""One policy for when Flux's releases are ready, and when they have failed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, cast

from krender.authoring.handles import Handle, ResourceHandle
from krender.core.diagnostics import RenderError, refuse
from krender.expr.nodes import Node, Select, free_names
from krender.expr.types import BOOL, INT, ListOf, Struct, Type
from krender.trace import build, runs
from krender.trace.dependencies import dependencies
from krender.trace.graph import SELF, Resource
from krender.trace.reading import boolean, lenient, narrow, type_name
from krender.trace.session import Session, session
from krender.trace.state import assuming, settled
from krender.trace.values import Choice, Sym

Phase = Literal["Ready", "Installing", "Failed"]
_Releases = Handle | Sequence[Handle | None] | None


class HelmSummary(NamedTuple):
    ready: bool
    failed: bool
    phase: Phase


def helm_release_condition_summary(release: _Releases, *releases: _Releases) -> HelmSummary:
    """Ready when every release is, and failed when any has, at its current generation.

    A release that is left out does not count. `collection(id)` stands for those of a loop.
    """
    run = session("`helm_release_condition_summary`")
    given = [release, *releases]
    if all(each is None or (isinstance(each, list | tuple) and not each) for each in given):
        raise _not_a_release("no release")
    ready = build.negate(_any(run, given, lambda one: build.negate(_reported(run, one, "True"))))
    failed = _any(run, given, lambda one: _reported(run, one, "False"))
    phase = build.ternary(failed, "Failed", build.ternary(ready, "Ready", "Installing"))
    return HelmSummary(boolean(ready), boolean(failed), cast(Phase, Sym(phase)))


def is_ready(self: Any) -> Any:
    """The same policy, as a release's `ready_when`."""
    return Sym(_is_current(self._node, "True"))


def _is_current(release: Node, status: str) -> Node:
    """Flux reports on a generation in two places, and leaves the old verdict there meanwhile."""
    observed = Sym(release, observed=True)
    generation = observed.metadata.generation._node

    def reached(seen: Sym, default: Node | int) -> Node:
        return build.compare(
            ">=", build.method(lenient(seen._node), "orValue", INT, default), generation
        )

    def says_so(condition: Any) -> Node:
        return build.every(
            build.compare("==", Select(condition._node, "type"), "Ready"),
            build.compare("==", Select(condition._node, "status"), status),
            reached(condition.observedGeneration, generation),
        )

    said = runs.any_part(runs.parts_of(observed.status.conditions), says_so)
    return build.every(reached(observed.status.observedGeneration, -1), said)


def _any(run: Session, value: Any, test: Callable[[Node | None], Node]) -> Node:
    """Whether the test holds for a release that exists. It gets None for one not yet made."""
    match value := narrow(value):
        case None:
            return build.FALSE
        case Choice(choice, then, otherwise):
            with assuming(choice):
                first = _any(run, then, test)
            with assuming(build.negate(choice)):
                return build.ternary(choice, first, _any(run, otherwise, test))
        case ResourceHandle(node, _exists=exists) if _is_release(node.type):
            with assuming(exists):
                return build.every(exists, test(value._whole()))
        case Sym(node) if _is_release(node.type):
            return test(node)
        case Sym(node) if isinstance(node.type, ListOf) and _is_release(node.type.item):
            found = runs.any_part(runs.parts_of(value), lambda each: _any(run, each, test))
            return _while_waiting(run, node, found, test(None))
        case list() | tuple():
            return runs.any_part(runs.parts_of(value), lambda each: _any(run, each, test))
    raise _not_a_release(_described(value))


def _reported(run: Session, release: Node | None, status: str) -> Node:
    if release is None:
        return build.FALSE
    return _while_waiting(run, release, _is_current(release, status), build.FALSE)


def _while_waiting(run: Session, read: Node, value: Node, meanwhile: Node) -> Node:
    """kro reads an object only once all that it depends on is ready, and would give no status."""
    needs = dependencies([each for each in run.effects if not each.is_namespace])
    earlier = [name for own in free_names(read) for name in needs.get(own, ())]
    for name in earlier:
        earlier.extend(each for each in needs[name] if each not in earlier)
    waits = [_has_become_ready(each) for each in run.effects if each.id in earlier]
    return build.ternary(build.every(*waits), value, meanwhile)


def _has_become_ready(resource: Resource) -> Node:
    if resource.ready_when is None:
        return build.TRUE
    if resource.is_list:
        item = build.fresh(resource.kind.type)
        holds = build.substitute(resource.ready_when, {SELF: item})
        ready = build.macro("all", resource.variable, (item,), BOOL, holds)
    else:
        ready = build.substitute(resource.ready_when, {SELF: resource.variable})
    return settled(build.some(build.negate(resource.condition), ready))


def _is_release(type_: Type) -> bool:
    name = type_.name if isinstance(type_, Struct) else ""
    return name.startswith("helm.toolkit.fluxcd.io/") and name.endswith(".HelmRelease")


def _described(value: Any) -> str:
    type_ = value._node.type if isinstance(value, Sym) else None
    one = type_.item if isinstance(type_, ListOf) else type_
    members = one.members if isinstance(one, Struct) else value if isinstance(value, dict) else ()
    if "type" in members and "status" in members:
        return "conditions, which alone cannot tell a stale verdict from a current one"
    return f"a {type_name(value)}"


def _not_a_release(given: str) -> RenderError:
    return refuse(
        "NOT_A_HELM_RELEASE",
        f"`helm_release_condition_summary` takes whole releases, and is given {given}",
        fix="pass what `helm_release(...)` returned, as in `helm_release_condition_summary(app)`",
    )
