"""Runs each rendered instance as kro would, to find now what would fail or hang there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from krender.core.diagnostics import Diagnostic
from krender.core.objects import Identity, identity
from krender.core.options import Settings
from krender.core.output import Output
from krender.rgd.expansion import Expansion
from krender.validation import ciphertext
from krender.validation.characters import unwritable
from krender.validation.deletion_policy import written_policy_problem


class InstanceChecks:
    def __init__(self, others: list[Output], settings: Settings) -> None:
        self.settings = settings
        self.owners: dict[Identity, Output] = {identity(each.object): each for each in others}

    def problems(self, instance: Output, expansion: Expansion) -> Iterator[Diagnostic]:
        for problem in expansion.problems:
            if problem.verdict != "waits":
                found = problem.diagnostic(expansion.instance).at(instance.location)
                yield replace(found, sensitive=True)  # the line holds the spec's values
        placed = "namespace" in instance.object["metadata"]
        for child in (each for each in expansion.children if each.included is True):
            faults = written_policy_problem(child.object, self.settings), unwritable(child.object)
            for each in filter(None, faults):
                yield replace(each, location=instance.location, path=child.id, sensitive=True)
            if child.object["kind"].endswith("Secret"):
                yield from ciphertext.child_problems(child.object, instance.location, placed)
            name = child.identity
            if name is None or (name.namespace == "default" and not placed):
                continue
            if (owner := self.owners.setdefault(name, instance)) is not instance:
                message = (
                    f"{name} would be managed by this instance and by {identity(owner.object)}"
                )
                fix = "give each its own name or namespace, or read it with `external(...)`"
                yield Diagnostic("DUPLICATE_OBJECT", message, fix, instance.location, child.id)


def folded(found: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """One for all the instances that one line declares, and that fail in one place."""
    groups: dict[object, list[Diagnostic]] = {}
    for each in dict.fromkeys(found):
        groups.setdefault((each.code, each.location, each.path, each.fix), []).append(each)
    for first, *others in groups.values():
        more = f"; the same goes for {len(others)} more" if others else ""
        yield replace(first, message=first.message + more)
