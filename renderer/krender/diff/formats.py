"""Findings as text, Markdown or JSON."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from krender.diff.findings import DELETIONS, Category, Finding

_TITLES = {
    Category.WILL_DELETE: "Will delete",
    Category.MAY_DELETE: "May delete",
    Category.BREAKING: "Breaking",
    Category.IMMUTABLE: "Immutable in Kubernetes",
    Category.NOT_APPLIED: "Silently not applied",
    Category.KEPT: "Stays in the cluster",
    Category.COMPATIBLE: "Compatible",
}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$@#]")


def as_text(findings: Sequence[Finding]) -> str:
    lines = []
    for category, groups in _sections(findings):
        lines.append(_TITLES[category])
        for heading, members in groups:
            indent = "    " if heading else "  "
            lines += [f"  {heading}:"] if heading else []
            for finding, notes in _with_notes(members):
                lines.append(indent + _line(finding, str, str))
                lines += [f"{indent}  note: {note}" for note in notes]
        lines.append("")
    return _joined([*lines, _summary(findings)])


def as_markdown(findings: Sequence[Finding]) -> str:
    lines = [f"**{_summary(findings)}**"]
    for category, groups in _sections(findings):
        lines += ["", f"### {_TITLES[category]}"]
        for heading, members in groups:
            lines += ["", f"{_escaped(heading)}:", ""] if heading else [""]
            for finding, notes in _with_notes(members):
                lines.append(f"- {_line(finding, _code, _escaped)}")
                lines += [f"  - {_with_code(note)}" for note in notes]
    return _joined(lines)


def as_json(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.category for finding in findings)
    report = {
        "fails": any(finding.fails for finding in findings),
        "counts": {category.value: counts[category] for category in Category},
        "findings": [
            {
                "category": finding.category.value,
                "object": finding.subject._asdict(),
                "instance": finding.instance._asdict() if finding.instance else None,
                "rgd": finding.rgd,
                "resource": finding.resource,
                "path": finding.path,
                "what": finding.what,
                "notes": finding.notes,
                "stateful": finding.stateful,
                "fails": finding.fails,
            }
            for finding in findings
        ],
    }
    return json.dumps(report, indent=2) + "\n"


FORMATS = {"text": as_text, "markdown": as_markdown, "json": as_json}


def _sections(
    findings: Sequence[Finding],
) -> Iterator[tuple[Category, list[tuple[str, list[Finding]]]]]:
    for category, members in groupby(findings, key=lambda finding: finding.category):
        yield category, [(heading, list(group)) for heading, group in groupby(members, _heading)]


def _heading(finding: Finding) -> str:
    if finding.instance:
        return f"Instance {finding.instance}"
    return f"Any instance of {finding.rgd} that is not in this render" if finding.rgd else ""


def _with_notes(members: Sequence[Finding]) -> Iterator[tuple[Finding, tuple[str, ...]]]:
    for previous, finding in zip([None, *members], members, strict=False):
        repeats = previous and finding.notes and previous.notes == finding.notes
        yield finding, ("As above.",) if repeats else finding.notes


def _line(finding: Finding, name: Callable[[str], str], prose: Callable[[str], str]) -> str:
    parts = [name(str(finding.subject))]
    if finding.path:
        parts.append(name(finding.path))
    if finding.stateful:
        parts.append("(stateful)")
    return f"{' '.join(parts)}: {prose(finding.what)}"


def _summary(findings: Sequence[Finding]) -> str:
    if not findings:
        return "No changes."
    counts = Counter(finding.category for finding in findings)
    tally = ", ".join(f"{_TITLES[category].lower()}: {n}" for category, n in counts.items())
    reasons = dict.fromkeys(
        "deletes state" if finding.category in DELETIONS else "is breaking"
        for finding in findings
        if finding.fails
    )
    verdict = f"This change {' and '.join(reasons)}." if reasons else "Nothing blocks this change."
    return f"{verdict} ({tally.replace('kubernetes', 'Kubernetes')})"


def _joined(lines: Sequence[str]) -> str:
    """A key or a name may hold a line break or a terminal's escape."""
    return "".join(_CONTROL.sub(lambda c: repr(c[0])[1:-1], line) + "\n" for line in lines)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _with_code(note: str) -> str:
    """A note is our own text, in which backticks mark a command."""
    parts = note.split("`")
    return "`".join(part if at % 2 else _escaped(part) for at, part in enumerate(parts))


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"
