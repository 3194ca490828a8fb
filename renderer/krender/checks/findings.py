"""Findings as diagnostics: each once, at the line that caused it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

from krender.checks.source_lines import line_of
from krender.checks.subjects import Finding, Origin, Subject
from krender.checks.values import listing
from krender.checks.warnings import is_silenced_at
from krender.core.diagnostics import Diagnostic, Location
from krender.core.objects import Steps
from krender.expr.access import step
from krender.expr.nodes import Literal, walk
from krender.expr.printer import for_message
from krender.rgd.graph import Expression, expressions_in
from krender.trace import build


def diagnostics(
    of_templates: Iterable[Finding], others: Iterable[Finding]
) -> dict[Diagnostic, list[Finding]]:
    """A template's finding stands for those of its instances, and one for all of a line."""
    groups: dict[Any, list[Finding]] = {}
    seen: set[Any] = set()
    for each in of_templates:
        origin = each.subject.origin
        if (key := (each.code, origin, _sameness(each))) not in seen:
            groups[key] = [each]
        elif key in groups and _are_opposite(groups[key][0], each):
            groups[key] = [groups[key][0]._replace(branch=each.branch[:-1])]
        seen |= {key, (each.code, origin, each.steps)}
    for each in others:
        code, subject, steps = each[:3]
        origin, same = subject.origin, _sameness(each)
        if seen.isdisjoint([(code, origin, same), (code, origin, steps), (code, subject, same)]):
            seen.add((code, subject, same))
            in_python = origin.location and origin.location.file.endswith(".py")
            line = origin.location if in_python and not origin.resource else origin
            groups.setdefault((code, line, steps, each.severity, _blamed(each)), []).append(each)
    found = [(one, group) for group in _once_a_line(groups.values()) for one in _diagnostic(group)]
    return dict(sorted(found, key=lambda each: each[0].location or Location("")))


def _once_a_line(groups: Iterable[list[Finding]]) -> Iterable[list[Finding]]:
    """A nested composition, or a helper, puts the mistake of one line into many templates."""
    merged: dict[Any, list[Finding]] = {}
    for group in groups:
        first, origin = group[0], group[0].subject.origin
        line = origin.location if origin.resource and not origin.prefix else id(group)
        key = line, first.code, first.steps, str(first.word), _blamed(first)
        if (earlier := merged.setdefault(key, group)) is not group:
            earlier.append(first)
    return merged.values()


def _are_opposite(first: Finding, second: Finding) -> bool:
    """On both sides of one test, which is then beside the point."""
    tests = first.branch
    return bool(tests) and [*second.branch] == [*tests[:-1], build.negate(tests[-1])]


def _sameness(finding: Finding) -> Any:
    """A branch moves the items of a list, so the value at fault stands for its position."""
    steps = finding.steps
    if finding.word is None:
        return steps
    before = zip(("", *steps), steps, strict=False)
    kept = tuple(x for key, x in before if isinstance(x, str) or str(key).endswith("ontainers"))
    return kept, str(finding.word)


def _blamed(finding: Finding) -> Location | None:
    if finding.code.startswith("DUPLICATE"):  # the template alone has no two alike
        return finding.subject.instance
    return instance_at_fault(finding.subject, finding.steps, finding.word)


def instance_at_fault(subject: Subject, steps: Steps, word: Any) -> Location | None:
    """The instance's line, unless the value at fault is written in the template."""
    if subject.instance is None or subject.origin.resource is None:
        return None
    value: Any = subject.origin.resource.body
    for each in steps:
        if isinstance(value, dict):
            value = value.get(each)
        elif isinstance(value, list):
            value = value[each] if isinstance(each, int) and each < len(value) else None
    found = list(expressions_in(value))
    if not found or (word is not None and any(_writes(each, word) for each in found)):
        return None
    return subject.instance


def _writes(expression: Expression, word: Any) -> bool:
    return any(type(node) is Literal and node.value == word for node in walk(expression.node))


def written_at(origin: Origin, steps: Steps, word: Any) -> Location | None:
    return line_of(origin.location, (*origin.prefix, *steps), word)


def path_of(subject: Subject, steps: Steps) -> str:
    resource = subject.origin.resource
    return reduce(step, steps, resource.id if resource else subject.kind.partition(".")[0])


def _diagnostic(group: Sequence[Finding]) -> Iterator[Diagnostic]:
    code, subject, steps, message, fix, word, severity, branch, _ = group[0]
    origin = subject.origin
    line, instance = written_at(origin, steps, word), _blamed(group[0])
    if severity == "warning" and any(is_silenced_at(x, code) for x in (line, origin.location)):
        return
    if instance is not None and line is not None:
        message += f" (with this instance's values, at {line})"
    elif subject.instance is not None:
        message += f" (for the instance at {subject.instance})"
    elif branch:
        message += f" (where `{'` and `'.join(map(for_message, branch))}`)"
    if others := len(group) - 1:
        message += f"; the same goes for {others} more"
        words = [each.word for each in group[1:] if each.word != word]
        message += f", with {listing(words, 5)}" if words and code.startswith("MISSING") else ""
    sensitive = instance is not None or "Secret" in subject.kind or "env" in steps
    path = path_of(subject, steps)
    yield Diagnostic(code, message, fix, instance or line, path, severity, sensitive)
