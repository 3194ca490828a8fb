"""What a change to a HelmRelease or an Application does to the objects that it deployed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from krender.core.objects import Object, dig, group_kind
from krender.diff.fields import is_known
from krender.diff.findings import Category, Finding
from krender.diff.state import APPLICATION, HELM_RELEASE

_REINSTALLED = "Helm cannot move or rename a release. Its objects are deleted, and made anew."
_NOT_COMPARED = "What it deploys is not compared here. Diff its own folder, with its parameters."


def deployed_findings(about: Finding, old: Object, new: Object) -> Iterator[Finding]:
    if group_kind(new) == HELM_RELEASE:
        yield from _uninstalled(about, old, new)
    elif group_kind(new) == APPLICATION:
        yield from _redirected(about, old, new)


def _redirected(about: Finding, old: Object, new: Object) -> Iterator[Finding]:
    for field in ("source", "sources", "destination"):
        if dig(old, "spec", field) != dig(new, "spec", field):
            what = f"its {field} changes, and Argo CD prunes what it no longer deploys"
            yield replace(about, category=Category.MAY_DELETE, what=what, notes=(_NOT_COMPARED,))
            return


def _uninstalled(about: Finding, old: Object, new: Object) -> Iterator[Finding]:
    before, after = _target(old), _target(new)
    changed = [part for part in before if before[part] != after[part]]
    certain = [part for part in changed if _is_written_out(before[part], after[part])]
    if changed:
        verb = "changes, so Flux uninstalls" if certain else "may change, and Flux would uninstall"
        yield replace(
            about,
            category=Category.WILL_DELETE if certain else Category.MAY_DELETE,
            what=f"the release's {(certain or changed)[0]} {verb} it first",
            stateful=True,
            notes=(_REINSTALLED,),
        )


def _target(release: Object) -> dict[str, Any]:
    """All by which Flux tells one release from another, with its defaults."""
    name, home = dig(release, "metadata", "name"), dig(release, "metadata", "namespace")
    target = dig(release, "spec", "targetNamespace")
    if target:
        name = f"{target}-{name}" if is_known([target, name]) else [target, name]
    chart = dig(release, "spec", "chart", "spec", "chart")
    source = dig(release, "spec", "chart", "spec", "sourceRef", "kind")
    return {
        "namespace": target or home,
        "storage namespace": dig(release, "spec", "storageNamespace") or home,
        "name": dig(release, "spec", "releaseName") or name,
        # From any other source it is a path, and only the chart itself has its name.
        "chart": chart if source == "HelmRepository" else [chart],
    }


def _is_written_out(*values: Any) -> bool:
    return all(isinstance(each, str) for each in values)
