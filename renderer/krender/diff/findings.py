"""The result of a diff."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from krender.core.objects import Identity


class Category(StrEnum):
    """In the order of a report."""

    WILL_DELETE = "will-delete"
    MAY_DELETE = "may-delete"
    BREAKING = "breaking"
    IMMUTABLE = "immutable"
    NOT_APPLIED = "not-applied"
    KEPT = "kept"
    COMPATIBLE = "compatible"


DELETIONS = (Category.WILL_DELETE, Category.MAY_DELETE)


@dataclass(frozen=True)
class Finding:
    category: Category
    subject: Identity
    what: str
    path: str | None = None
    instance: Identity | None = None  # the rendered instance that the subject belongs to
    rgd: str | None = None  # set instead, for that RGD's instances outside this render
    resource: str | None = None  # the subject's id in its graph
    stateful: bool = False
    advisory: bool = False  # concerns only objects that may not exist at all
    notes: tuple[str, ...] = ()

    @property
    def fails(self) -> bool:
        """Whether the diff exits 1 for it."""
        if self.category in DELETIONS:
            return self.stateful and not self.advisory
        return self.category in (Category.BREAKING, Category.IMMUTABLE)


def in_report_order(findings: Iterable[Finding]) -> list[Finding]:
    """By category, then by instance, with claims and then other state first at both levels."""
    unique = list(dict.fromkeys(findings))

    def group(finding: Finding) -> tuple[int, tuple[str, ...], str]:
        return list(Category).index(finding.category), finding.instance or (), finding.rgd or ""

    def rank(finding: Finding) -> int:
        if not finding.stateful:
            return 2
        return 0 if finding.subject.kind == "PersistentVolumeClaim" else 1

    gravest: dict[object, int] = {}
    for finding in unique:
        gravest[group(finding)] = min(rank(finding), gravest.get(group(finding), 2))
    return sorted(
        unique,
        key=lambda each: (
            group(each)[0],
            gravest[group(each)],
            group(each),
            rank(each),
            each.subject,
        ),
    )
