"""The annotation that says which custom kinds an object brings into the cluster.

It lists API groups, `Kind.group` and CRD names, with commas between them.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable

from krender.core import keys
from krender.core.objects import dig


def provided_by(obj: object) -> list[str]:
    text = dig(obj, "metadata", "annotations", keys.PROVIDES_CRDS)
    return entries_of(text) if isinstance(text, str) else []


def entries_of(text: str) -> list[str]:
    return [entry for each in text.split(",") if (entry := each.strip())]


def annotation(entries: Iterable[str]) -> dict[str, str]:
    """Empty, if nothing is provided."""
    return {keys.PROVIDES_CRDS: text} if (text := ",".join(sorted(set(entries)))) else {}


def covers(entries: Collection[str], group_kind: tuple[str, str]) -> bool:
    from krender.core.plural import plural

    group, kind = group_kind
    if group in entries or f"{kind}.{group}" in entries:
        return True
    return any(each.partition(".")[2] == group for each in entries) and (
        f"{plural(kind)}.{group}" in entries
    )
