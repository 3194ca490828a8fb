"""What kro does to the children of an instance that lives on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from krender.core.objects import Object, group_kind
from krender.core.simpleschema import with_defaults
from krender.diff.context import Context
from krender.diff.family import Family, Member, family_of
from krender.diff.fields import Path, changed_fields, path_text
from krender.diff.findings import DELETIONS, Category, Finding
from krender.diff.reads import kind_of
from krender.diff.removals import UNDECIDED, holds_state, removed_member
from krender.diff.side import GroupKind
from krender.diff.stored import pruned, with_stored_defaults
from krender.diff.updates import Update
from krender.rgd.graph import Graph

_IN_BETWEEN = (
    "This is what the new graph makes of the old spec. The RGD is applied before the instance, "
    "and kro prunes at once. Let the new graph keep the object for the old spec too."
)
_UNDER_OLD_CRD = (
    "This is what the new graph makes of the spec while kro keeps the old CRD, which drops new "
    "fields and gives no new defaults."
)


def instance_findings(
    context: Context,
    about: Finding,
    old: Object,
    new: Object,
    above: tuple[GroupKind, ...] = (),
    secretive: bool = False,
) -> Iterator[Finding]:
    """`about` names the instance. `secretive` tells that its spec holds a secret of its owner's."""
    kind = group_kind(new)
    if old == new and not _graph_changes(context, kind):
        return
    before, graph = context.old.family(old), context.new.graph(kind)
    if kind in above:
        what = "changes inside a graph of its own kind, so its children are not worked out"
        state = holds_state(context.old, old, expanded=False)
        yield replace(about, category=Category.MAY_DELETE, what=what, stateful=state)
    elif before and graph:
        change = _InstanceChange(context, about, old, new, before, graph, (*above, kind), secretive)
        yield from change.findings()
    elif context.new.is_instance(new) and old.get("spec") != new.get("spec"):
        what = "its spec changes, and without its RGD on both sides its children are not known"
        yield replace(about, category=Category.MAY_DELETE, what=what)


def _graph_changes(context: Context, kind: GroupKind, above: tuple[GroupKind, ...] = ()) -> bool:
    if context.old.rgds.get(kind) != context.new.rgds.get(kind):
        return True
    graph = None if kind in above else context.new.graph(kind)
    nested = {kind_of(resource) for resource in graph.resources.values()} if graph else set()
    return any(_graph_changes(context, each, (*above, kind)) for each in nested)


@dataclass(frozen=True)
class _InstanceChange:
    context: Context
    about: Finding
    old: Object
    new: Object
    before: Family
    graph: Graph  # the new one
    above: tuple[GroupKind, ...]
    secretive: bool

    @cached_property
    def stored(self) -> Object:
        admitted = self.before.expansion.instance.get("spec")
        spec = with_stored_defaults(self.new.get("spec"), self.old.get("spec"), admitted)
        return self.new | {"spec": spec}

    def findings(self) -> Iterator[Finding]:
        after = _family(self.graph, self.stored)
        found = [*self._ignored_fields(), *self._stuck(after), *self._children(after)]
        yield from found
        listed = {each.subject for each in found if each.category in (*DELETIONS, Category.KEPT)}
        for family, note in self._passing_states():
            if not family.stuck and not self._keeps_all(family):
                for finding in self._children(family, note):
                    if finding.category in DELETIONS and finding.subject not in listed:
                        listed.add(finding.subject)
                        yield replace(finding, category=Category.MAY_DELETE)

    def _keeps_all(self, family: Family) -> bool:
        """A quick way out for the usual case: plain children, each of which is still there."""
        there = {member.identity for member in family.members if member.certain} - {None}
        return all(
            member.identity in there and not self.context.new.is_instance(member.obj)
            for member in self.before.members
        )

    def _passing_states(self) -> Iterator[tuple[Family, str]]:
        """What kro may act on before the new graph, CRD and instance are all in place."""
        stale = replace(self.graph, spec_schema=self.before.graph.spec_schema)
        if self.above[-1] in self.context.stale:
            yield _family(stale, self.stored), _UNDER_OLD_CRD
            yield _family(stale, self.before.expansion.instance), _IN_BETWEEN
        elif self.old != self.new and _graph_changes(self.context, self.above[-1]):
            yield _family(self.graph, self.before.expansion.instance), _IN_BETWEEN

    def _ignored_fields(self) -> Iterator[Finding]:
        about, schema = replace(self.about, category=Category.NOT_APPLIED), self.graph.spec_schema
        meant = pruned(schema, with_defaults(dict(schema), self.new.get("spec")))
        held = pruned(schema, with_defaults(dict(schema), self.stored["spec"]))
        for change in changed_fields(held, meant, ("spec",)):
            what = "keeps the default that it was created with; write the value in the instance"
            yield replace(about, path=_spec_path(change.path), what=what)
        if self.above[-1] in self.context.stale:
            written = pruned(schema, self.new.get("spec"))
            kept = pruned(self.before.graph.spec_schema, written)
            for change in changed_fields(written, kept, ("spec",)):
                what = "is dropped or refused, because the old CRD has no such field"
                yield replace(about, path=_spec_path(change.path), what=what)

    def _stuck(self, after: Family) -> Iterator[Finding]:
        for id, path in after.stuck.items():
            if id not in self.before.stuck:
                what = f"kro cannot work out its resource {id}, and prunes nothing until it can"
                note = "`krender expand` tells why."
                where = f"{id}.{path}".rstrip(".")
                yield replace(
                    self.about, category=Category.BREAKING, path=where, what=what, notes=(note,)
                )

    def _children(self, after: Family, *notes: str) -> Iterator[Finding]:
        pairs = _paired(self.before, after)
        matched = set(pairs.values())
        fresh = [member for member in after.members if member not in matched]
        for old in self.before.members:
            if new := pairs.get(old):
                yield from self._update(after, old, new)
            if fate := _fate(self.before, old, after, new, fresh):
                about = replace(self.about, category=fate[0], what=fate[1], notes=notes)
                yield from removed_member(
                    self.context, about, old, after, self.above, in_graph=True
                )
        for new in fresh:
            yield replace(self._about(new), what="is created" if new.certain else "may be created")

    def _update(self, after: Family, old: Member, new: Member) -> Iterator[Finding]:
        if old.raw and new.raw:
            about, hides = self._about(new), partial(self._hides, after, old, new)
            yield from Update(self.context, about, old.obj, new.obj, hides).findings()
            if self.context.new.is_instance(new.obj):
                secretive = hides(("spec",))
                yield from instance_findings(
                    self.context, about, old.raw, new.raw, self.above, secretive
                )

    def _hides(self, after: Family, old: Member, new: Member, path: Path) -> bool:
        sides = zip(self.context.secrecy, (self.before, after), (old, new), strict=True)
        return self.secretive or any(
            secrecy.hides_child_field(family.graph, self.above[-1], member.resource, path)
            for secrecy, family, member in sides
        )

    def _about(self, member: Member) -> Finding:
        return replace(self.about, subject=member.subject, resource=member.resource.id)


def _family(graph: Graph, instance: Object) -> Family:
    return family_of(graph, instance | {"spec": pruned(graph.spec_schema, instance.get("spec"))})


def _spec_path(path: Path) -> str:
    """By no item's name, which may be a secret."""
    return path_text(tuple(step if isinstance(step, str | int) else "*" for step in path))


def _paired(before: Family, after: Family) -> dict[Member, Member]:
    """Old members with the new ones that are the same object: by name, or else by recipe."""
    by_name = {member.identity: member for member in after.members if member.identity}
    pairs = {old: by_name[old.identity] for old in before.members if old.identity in by_name}
    taken = set(pairs.values())
    by_recipe: dict[str, dict[int | None, Member]] = {}
    for new in after.members:
        if new not in taken:
            by_recipe.setdefault(after.recipes.naming(new.resource), {})[new.index] = new
    for old in before.members:
        if old not in pairs and (twins := by_recipe.get(before.recipes.naming(old.resource))):
            twin = twins.get(old.index) or twins.get(None)
            if twin and not (old.identity and twin.identity):
                pairs[old] = twin
    return pairs


def _fate(
    before: Family, old: Member, after: Family, new: Member | None, fresh: list[Member]
) -> tuple[Category, str] | None:
    """Whether and why the old member is pruned. `new` is what it became, if that is known."""
    if new:
        conditions = after.recipes.conditions(new.resource)
        if new.certain or conditions <= before.recipes.conditions(old.resource):
            return None
        return Category.MAY_DELETE, UNDECIDED
    alike = [each for each in fresh if kind_of(each.resource) == kind_of(old.resource)]
    if any(not (old.identity and each.identity) for each in alike):
        return Category.MAY_DELETE, "its name may change, which only the cluster can tell"
    return Category.WILL_DELETE, _cause(old, after)


def _cause(old: Member, after: Family) -> str:
    id = old.resource.id
    resource = after.graph.resources.get(id)
    if not resource or kind_of(resource) != kind_of(old.resource):
        return "leaves the graph"
    if resource.external:
        return "becomes an external reference, which does not keep it"
    if cause := after.expansion.excluded.get(id):
        return "is turned off" if cause == id else f"is turned off with {cause}, which it reads"
    successors = [member.subject for member in after.members if member.resource.id == id]
    if id in after.expansion.turned_off:
        return "is turned off"
    if resource.is_loop or not successors:
        return "is no longer in its collection"
    return f"is renamed, and {successors[0]} is a new object"
