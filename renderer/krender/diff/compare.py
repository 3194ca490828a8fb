"""Two renders in, findings out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from krender.core import keys
from krender.core.objects import (
    Identity,
    Object,
    dig,
    group_kind,
    is_hook,
    is_namespace,
    is_rgd,
    served_kind,
)
from krender.diff.context import Context, Target, has_sync_option
from krender.diff.findings import Category, Finding, in_report_order
from krender.diff.graphs import rgd_findings
from krender.diff.instances import instance_findings
from krender.diff.removals import holds_state, removed_children
from krender.diff.state import consequences
from krender.diff.updates import Update

_SWEPT = "In the managed lifecycle, the sweeper deletes it once nothing uses it."
_NEW_OBJECT = "Kubernetes cannot rename: the old object and its children are deleted, not moved."
_DEADLOCK = (
    "With PruneLast=true the new instance fails on the old one's children, which blocks the prune."
)


def compare(
    old: Sequence[Object], new: Sequence[Object], target: Target | None = None
) -> list[Finding]:
    """What syncing `new` over `old` does, with pruning on."""
    context = Context(old, new, target or Target())
    graphs = [*_rgds(context)]  # first, since it tells which CRDs go stale
    weighed = (_weighed(context, finding) for finding in graphs)
    return in_report_order([*weighed, *_staying(context), *_leaving(context)])


def _rgds(context: Context) -> Iterator[Finding]:
    for name, rgd in context.new.objects.items():
        if is_rgd(rgd):
            old = context.old.objects.get(name) or context.old.rgds.get(served_kind(rgd))
            yield from rgd_findings(context, old, rgd)


def _about(context: Context, name: Identity, obj: Object) -> Finding:
    is_instance = context.old.is_instance(obj) or context.new.is_instance(obj)
    return Finding(Category.COMPATIBLE, name, "", instance=name if is_instance else None)


def _staying(context: Context) -> Iterator[Finding]:
    for name, new in context.new.objects.items():
        about, old = _about(context, name, new), context.old.objects.get(name)
        if is_rgd(new):
            continue
        if old is None:
            yield replace(about, what="is created")
        elif old != new and _is_forced(new):
            what = "changes, and Force=true with Replace=true deletes it and makes it anew"
            yield from _deleted(
                context, replace(about, category=Category.WILL_DELETE, what=what), old
            )
        else:
            yield from Update(context, about, old, new).findings()
            yield from instance_findings(context, about, old, new)


def _is_forced(obj: Object) -> bool:
    return has_sync_option(obj, "Force=true") and has_sync_option(obj, "Replace=true")


def _leaving(context: Context) -> Iterator[Finding]:
    added = {
        name: obj for name, obj in context.new.objects.items() if name not in context.old.objects
    }
    for name, old in context.old.objects.items():
        if name in context.new.objects:
            continue
        about = replace(_about(context, name, old), what="leaves the render")
        if is_hook(old):
            yield replace(about, what="leaves the render; it is a hook, which is not pruned")
        elif has_sync_option(old, "Prune=false"):
            yield _kept(about, old)
            yield from instance_findings(context, about, old, old)
        else:
            yield from _deleted(context, _pruned(context, about, old, added), old)


def _kept(about: Finding, obj: Object) -> Finding:
    what = "leaves the render, and stays because of Prune=false"
    managed = dig(obj, "metadata", "labels", keys.LIFECYCLE) == "managed"
    swept = managed and (is_namespace(obj) or is_rgd(obj))
    return replace(about, category=Category.KEPT, what=what, notes=(_SWEPT,) if swept else ())


def _pruned(
    context: Context, about: Finding, old: Object, added: dict[Identity, Object]
) -> Finding:
    name = about.subject
    for other in added:
        same_name = other._replace(namespace="") == name._replace(namespace="")
        if same_name and not (other.namespace and name.namespace):
            written = name.namespace or other.namespace
            what = f"is the same object only if the destination namespace is {written}"
            return replace(about, category=Category.MAY_DELETE, what=what)
    about = replace(about, category=Category.WILL_DELETE)
    for other, new in added.items():
        if _succeeds(context, old, new):
            stuck = about.instance and has_sync_option(old, "PruneLast=true")
            notes = (_NEW_OBJECT, _DEADLOCK) if stuck else (_NEW_OBJECT,) if about.instance else ()
            return replace(about, what=f"is renamed, and {other} is a new object", notes=notes)
    if name in context.new.children:
        what = "leaves the render for a graph; Argo CD prunes it, and kro makes it anew"
        return replace(about, what=what, notes=("Give it Prune=false in an earlier change.",))
    return about


def _succeeds(context: Context, old: Object, new: Object) -> bool:
    """Whether `new` looks like `old` under another name. It words a finding, and decides none."""
    if context.old.is_instance(old) and context.new.is_instance(new):
        same_name = dig(old, "metadata", "name") == dig(new, "metadata", "name")
        return same_name or (
            group_kind(old) == group_kind(new) and old.get("spec") == new.get("spec")
        )
    return len(old) > 3 and old | {"metadata": None} == new | {"metadata": None}


def _deleted(context: Context, about: Finding, obj: Object) -> Iterator[Finding]:
    notes = [*about.notes, *consequences(obj)]
    if has_sync_option(obj, "Prune=confirm"):
        notes.append("Argo CD waits for a confirmation first.")
    if about.instance and not context.old.graph(group_kind(obj)):
        notes.append("Its children go with it. Without its RGD they cannot be listed.")
    state = holds_state(context.old, obj, expanded=True)
    finding = replace(about, stateful=state, notes=tuple(notes))
    yield finding
    yield from removed_children(context, finding, obj)


def _weighed(context: Context, finding: Finding) -> Finding:
    """Where the render has instances of an RGD, they decide the exit code: others may not exist."""
    if not finding.rgd:
        return finding
    rgd = context.new.objects[Identity("kro.run", keys.RGD_KIND, "", finding.rgd)]
    known = (*context.old.objects, *context.old.children)
    return replace(finding, advisory=any(name[:2] == served_kind(rgd) for name in known))
