"""What becomes of a child that kro stops making, and what its owner should know."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from krender.core import keys
from krender.core.objects import Object, dig, group_kind
from krender.diff.context import Context
from krender.diff.family import Family, Member
from krender.diff.fields import Runtime
from krender.diff.findings import Category, Finding
from krender.diff.reads import kind_of, pieces
from krender.diff.side import GroupKind, Side
from krender.diff.state import consequences, is_stateful
from krender.expr.evaluator import EvaluationError, evaluate
from krender.expr.printer import to_cel
from krender.rgd.graph import Expression, Resource

ORPHANED = "Orphaned"
UNDECIDED = "a condition that only the cluster can decide is new or changed"
_POLICY = ("metadata", "annotations", keys.DELETION_POLICY)
_ADDED_TOO_LATE = (
    "Orphaned is added in this same change, and kro reads the policy from the live object. "
    "Set it in one change, see it on the object, and remove the object in the next."
)
_IGNORED = (
    "Orphaned protects nothing here: it takes kro 0.10.0 with the DeletionPolicy gate. "
    "Free the object first with `krender-job release`."
)
_HOISTED = (
    "A Namespace that leaves an RGD is pruned, even if it is rendered beside the RGD. "
    "Run `krender-job adopt` before this change is synced."
)
_MADE_AGAIN = (
    "An object of this name is made again, empty. "
    "To keep this one, free it first with `krender-job release`."
)


def removal(
    context: Context, about: Finding, obj: Object, *, orphaned_later: bool, in_graph: bool = False
) -> Finding:
    """Completes `about`, which says what would be deleted and why. `obj` is the old child.

    `in_graph` tells that its instance lives on.
    """
    policy, honoured = dig(obj, *_POLICY), context.target.honours_deletion_policy
    if honoured and policy == ORPHANED:
        what = f"{about.what}; it is Orphaned, so kro releases it"
        return replace(about, category=Category.KEPT, what=what, stateful=False)
    if honoured and isinstance(policy, Runtime | Expression):
        about = replace(about, category=Category.MAY_DELETE)
    notes = [*about.notes, *consequences(obj)]
    if orphaned_later and policy != ORPHANED and not isinstance(policy, Expression):
        notes.append(_ADDED_TOO_LATE)
    if (orphaned_later or policy == ORPHANED) and not honoured:
        notes.append(_IGNORED)
    if in_graph and group_kind(obj) == ("", "Namespace"):
        notes.append(_HOISTED)
    elif about.stateful and _is_made_again(context, about):
        notes.append(_MADE_AGAIN)
    return replace(about, notes=tuple(notes))


def removed_member(
    context: Context,
    about: Finding,
    member: Member,
    successor: Family | None,
    above: tuple[GroupKind, ...],
    *,
    in_graph: bool,
) -> Iterator[Finding]:
    """The member, then all that goes with it. `successor` is its instance under the new graph."""
    certain = member.certain and about.category is Category.WILL_DELETE
    expanded = member.raw is not None and kind_of(member.resource) not in above
    about = replace(
        about,
        category=Category.WILL_DELETE if certain else Category.MAY_DELETE,
        subject=member.subject,
        resource=member.resource.id,
        stateful=holds_state(context.old, member.obj, expanded=expanded),
    )
    later = _is_orphaned_later(context, member, successor)
    finding = removal(context, about, member.obj, orphaned_later=later, in_graph=in_graph)
    yield finding
    if finding.category is not Category.KEPT and member.raw:
        yield from removed_children(context, finding, member.raw, above)


def removed_children(
    context: Context, owner: Finding, instance: Object, above: tuple[GroupKind, ...] = ()
) -> Iterator[Finding]:
    """All that goes with an instance, whose own deletion is `owner`."""
    kind = group_kind(instance)
    if kind not in above and (family := context.old.family(instance)):
        about = replace(owner, what=f"goes with {owner.subject}", notes=())
        successor = context.new.family(instance)
        for member in family.members:
            yield from removed_member(
                context, about, member, successor, (*above, kind), in_graph=False
            )


def holds_state(
    side: Side, obj: Object, *, expanded: bool, above: tuple[GroupKind, ...] = ()
) -> bool:
    """An instance holds none itself. Unless its children are listed too, it answers for them."""
    kind = group_kind(obj)
    if not (graph := side.graph(kind)):
        return is_stateful(obj)
    made = (resource.body for resource in graph.resources.values() if not resource.external)
    return (
        not expanded
        and kind not in above
        and any(holds_state(side, body, expanded=False, above=(*above, kind)) for body in made)
    )


def may_be_orphaned(resource: Resource) -> bool:
    """By its text alone."""
    written = pieces(resource.body, _POLICY)
    return any(ORPHANED in (to_cel(p.node) if isinstance(p, Expression) else [p]) for p in written)


def _is_made_again(context: Context, about: Finding) -> bool:
    if about.what == UNDECIDED:  # the new side lists it, but as the same object
        return False
    return about.subject in context.new.objects or about.subject in context.new.children


def _is_orphaned_later(context: Context, member: Member, successor: Family | None) -> bool:
    if member.identity and dig(context.new.children.get(member.identity), *_POLICY) == ORPHANED:
        return True
    resource = successor.graph.resources.get(member.resource.id) if successor else None
    if not successor or not resource or kind_of(resource) != kind_of(member.resource):
        return False
    try:
        return bool(_policy(resource.body, successor.expansion.instance) == ORPHANED)
    except EvaluationError:
        return may_be_orphaned(resource)


def _policy(value: Any, instance: Object) -> Any:
    """Of a resource that may be turned off, and so has no object to read it from."""
    for key in _POLICY:
        value = dig(value, key)
        if isinstance(value, Expression):
            value = evaluate(value.node, {"schema": instance})
    return value
