"""The rules on a graph's templates, for the mistakes that every instance would have."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any

from krender.checks import rules
from krender.checks.subjects import Origin, Subject
from krender.checks.unfolding import Facts, branches
from krender.checks.values import at, is_name
from krender.checks.world import World, namespace_key
from krender.core.objects import Object, split_api_version
from krender.rgd.graph import Resource
from krender.trace import build, logic


def template_world(
    resources: Mapping[str, Resource],
    origins: Mapping[str, Origin],
    outside: World,
    check: Callable[[Subject, str, Object], None],
    failed: Collection[tuple[Origin, str]],
) -> World:
    """The rules that need every object are yet to run on it."""
    world = World(outside)
    conditions: dict[str, Facts] = {}
    bodies: dict[str, Any] = {}
    for id_, resource in resources.items():
        conditions[id_] = inherited = _conditions(resource, conditions)
        facts = (
            (*inherited, single.condition.node) if (single := resource.one_or_none) else inherited
        )
        if resource.external or (facts and logic.decide(build.every(*facts), []) is False):
            continue
        group = split_api_version(resource.api_version)[0]
        kind = rules.kind_name(group, resource.kind)
        for known, body in branches(resource, facts, bodies):
            namespace, name = at(body, "metadata", "namespace"), at(body, "metadata", "name")
            namespace = None if resource.namespaced is False else namespace_key(namespace)
            # What a branch provides has been provided once already.
            own = world if known is facts else World(outside)
            subject = Subject(own, kind, namespace, name, origins[id_], None, known)
            subject.certain, subject.branch = not resource.is_loop, known[len(facts) :]
            if known is facts and (subject.origin, "metadata.name") not in failed:
                _check_unique(subject)
            check(subject, group, body)
            if known is not facts:
                world.findings += own.findings
                world.deferred += own.deferred
                subject.world = world
            elif not resource.is_collection:
                bodies[id_] = body
    return world


def _conditions(resource: Resource, earlier: Mapping[str, Facts]) -> Facts:
    """kro leaves out whatever reads a resource that is left out."""
    inherited = (test for id_ in resource.dependencies for test in earlier.get(id_, ()))
    return tuple(dict.fromkeys((*inherited, *(each.node for each in resource.include_when))))


def _check_unique(subject: Subject) -> None:
    if not subject.certain or not is_name(subject.name):
        return
    mine = subject.facts or ()
    for other in subject.world.find(subject, subject.kind, subject.namespace, subject.name):
        first, theirs = other.subject, other.subject.facts or ()
        if first.kind != subject.kind or not first.certain:
            continue
        # Where neither condition implies the other, no instance need ever meet both.
        if logic.decide(build.every(*theirs), mine) or logic.decide(build.every(*mine), theirs):
            message = f"{first} and {subject} are one object: both are named `{subject.name}`"
            fix = "rename one, or give them conditions that exclude each other"
            subject.error("DUPLICATE_OBJECT", ("metadata", "name"), message, fix)
            return
