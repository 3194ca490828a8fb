"""Selectors that select nothing."""

from __future__ import annotations

from typing import Any

from krender.checks.references import how_to_declare
from krender.checks.selectors import Selector, of_selector
from krender.checks.subjects import Subject
from krender.checks.values import UNKNOWN, at, entries
from krender.checks.world import Labelled, World
from krender.core.objects import Object, Steps


def selected(
    subject: Subject, selector: Selector, steps: Steps, kind: str = "Pod", anywhere: bool = False
) -> list[Labelled] | None:
    """What it is certain to select, or None if it may select more. Warns if that is nothing."""
    world, namespace = subject.world, UNKNOWN if anywhere else subject.namespace
    found, possible = world.select(subject, kind, namespace, selector)
    if possible or world.declared.has_labelled(kind, namespace, selector):
        return None
    if not found and selector.is_constant:
        key, _, values = selector.requirements[0]
        label = f"{key}={values[0] if values else '*'}"
        place = "" if anywhere else " in its namespace"
        message = f"{subject} selects `{selector}`, and this render has no such {kind}{place}"
        fix = f"correct the labels, or if it is made elsewhere, write {how_to_declare(kind, label)}"

        def met_by(other: World) -> bool:
            return any(other.select(subject, kind, namespace, selector))

        subject.warn("SELECTS_NOTHING", steps, message, fix, str(selector), met_by)
    return found


def _expect(subject: Subject, given: Any, steps: Steps, *where: Any) -> None:
    if (selector := of_selector(given)) is not None:
        subject.later(selected, selector, steps, *where)


def check_network_policy(subject: Subject, obj: Object) -> None:
    _expect(subject, at(obj, "spec", "podSelector"), ("spec", "podSelector"))
    for direction, field in (("ingress", "from"), ("egress", "to")):
        for n, rule in entries(at(obj, "spec", direction)):
            for m, peer in entries(rule.get(field)):
                if peer.get("namespaceSelector") is None:
                    steps = ("spec", direction, n, field, m, "podSelector")
                    _expect(subject, peer.get("podSelector"), steps)


def check_monitor(subject: Subject, obj: Object) -> None:
    names = at(obj, "spec", "namespaceSelector", "matchNames")
    anywhere = at(obj, "spec", "namespaceSelector", "any")
    # Another namespace may well belong to another Application.
    if anywhere is True or (anywhere in (None, False) and names in (None, [], [subject.namespace])):
        kind, given = subject.kind.removesuffix("Monitor"), at(obj, "spec", "selector")
        _expect(subject, given, ("spec", "selector"), kind, anywhere is True)
