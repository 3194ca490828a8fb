"""What happens to an object that exists before and after the change."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from krender.core.objects import Identity, Object, dig, group_kind, is_hook
from krender.core.simpleschema import with_defaults
from krender.diff.context import Context
from krender.diff.deployers import deployed_findings
from krender.diff.fields import FieldChange, Named, Path, changed_fields, is_known, path_text
from krender.diff.findings import Category, Finding
from krender.diff.immutable import refused_by_schema, refused_fields
from krender.diff.state import claims_lost_by_scaling

_LONGEST_SHOWN = 80
_CHILD_IS_REFUSED = (
    "The API server refuses kro's apply, and the instance stays in ERROR. "
    "Undo the change, or give the object a new name, which deletes the old one."
)
_OBJECT_IS_REFUSED = (
    "The API server refuses the update, and the sync fails. "
    "Undo the change, or give the object a new name, which deletes the old one."
)


@dataclass(frozen=True)
class Update:
    context: Context
    about: Finding  # says which object this is
    old: Object
    new: Object
    hides: Callable[[Path], bool] = lambda path: False  # beyond what the object itself tells

    def findings(self) -> Iterator[Finding]:
        if self.old == self.new:
            return
        refused = [] if is_hook(self.new) and not self.about.resource else [*self._refused()]
        for change in refused:
            note = _CHILD_IS_REFUSED if self.about.resource else _OBJECT_IS_REFUSED
            yield replace(self._finding(Category.IMMUTABLE, change), notes=(note,))
        for change in changed_fields(self.old, self.new):
            if not any(_within(change.path, each.path) for each in refused):
                ignored = self._why_ignored(change)
                category = Category.NOT_APPLIED if ignored else Category.COMPATIBLE
                yield replace(self._finding(category, change), notes=(ignored,) if ignored else ())
        yield from deployed_findings(self.about, self.old, self.new)
        for name in claims_lost_by_scaling(self.old, self.new):
            claim = Identity("", "PersistentVolumeClaim", self.about.subject.namespace, name)
            what = f"{self.about.subject} shrinks, and has whenScaled: Delete"
            yield replace(
                self.about, category=Category.WILL_DELETE, subject=claim, what=what, stateful=True
            )

    def _refused(self) -> Iterator[FieldChange]:
        kind, context = group_kind(self.new), self.context
        serving = context.old if kind in context.stale else context.new
        if graph := serving.graph(kind):
            schema = {"properties": {"spec": dict(graph.spec_schema)}}
        else:
            schema = context.new.crd_schema(self.new) or {}
        if schema:
            old, new = (with_defaults(schema, side) for side in (self.old, self.new))
            yield from refused_by_schema(schema, old, new)
        yield from refused_fields(self.old, self.new)

    def _why_ignored(self, change: FieldChange) -> str | None:
        if change.new is not None:
            return None
        match group_kind(self.new), change.path:
            case ("", "Secret"), ("stringData", str(key)) if dig(self.new, "data", key) is None:
                return "A key that leaves stringData stays in the Secret's data. Remove it by hand."
            case ("", "Service"), ("spec", "clusterIP") if not dig(
                self.new, "spec", "externalName"
            ):
                return "The Service keeps its address, or stays headless, until it is made anew."
        return None

    def _finding(self, category: Category, change: FieldChange) -> Finding:
        path, hidden = change.path, self._is_hidden(change)
        if hidden:  # the name of a list's item is a value too
            path = tuple(takewhile(lambda step: not isinstance(step, Named), path))
        what = _describe(change, hidden) if path == change.path else "changes (value hidden)"
        return replace(self.about, category=category, path=path_text(path), what=what)

    def _is_hidden(self, change: FieldChange) -> bool:
        names = [step.name for step in change.path if isinstance(step, Named)]
        return self.hides(change.path) or any(
            secrecy.hides_field(obj, change.path)
            or secrecy.hides_value([change.old, change.new, names])
            for secrecy, obj in zip(self.context.secrecy, (self.old, self.new), strict=True)
        )


def _within(path: Path, refused: Path) -> bool:
    """A list's item may be found by its name in one path, and by its place in the other."""
    pairs = zip(path, refused, strict=False)
    return all(a == b or (isinstance(a, Named) and isinstance(b, int)) for a, b in pairs)


def _describe(change: FieldChange, hidden: bool) -> str:
    old, new = (None if hidden else _shown(value) for value in (change.old, change.new))
    if change.old is None:
        what = f"is set to {new}" if new else "is set"
    elif change.new is None:
        what = f"is removed (was {old})" if old else "is removed"
    elif not is_known([change.old, change.new]):
        what = "may change: it is computed at run time, in another way or from other inputs"
    else:
        what = f"changes from {old} to {new}" if old and new else "changes"
    return f"{what} (value hidden)" if hidden else what


def _shown(value: Any) -> str | None:
    """Only what is short and flat, so that no field is shown inside another."""
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str | int | float) for item in items):
        return None
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_SHOWN else None
