"""What a change to an RGD does to its CRD, and to instances of which nothing is known."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from krender.core import keys
from krender.core.crd_changes import IDENTITY_PATHS, Change, compare_rgds, status_types
from krender.core.diagnostics import RenderError
from krender.core.objects import Object, dig, identity, served_kind
from krender.core.simpleschema import has_respelt_default, with_defaults
from krender.diff.context import Context
from krender.diff.family import unnamed
from krender.diff.fields import FieldChange, changed_fields, path_text
from krender.diff.findings import Category, Finding
from krender.diff.reads import Recipes, kind_of
from krender.diff.removals import holds_state, may_be_orphaned, removal
from krender.diff.status_types import with_status_types
from krender.rgd.graph import Graph, Resource

_JUDGED_WITH_THE_CRD = {
    *("spec", "types", "metadata", "additionalPrinterColumns", "shortNames", "categories"),
    *("group", "kind", "apiVersion", "scope"),
}
_REFUSED = "kro keeps the old CRD, yet its instances run the new templates."
_FIXED = "The API server refuses the update. Render a new RGD, with another name and kind."
_STALE = (
    "kro does not notice this, and leaves the CRD as it was. It lands, unchecked, with the next "
    "change that kro does notice, such as a new description."
)
_CARRIED = "kro does not check this. It lands because kro rewrites the CRD for another reason."
_GATED = "With ConservativeCRDComparison, kro may see this and refuse it as breaking."
_OWNED = (
    "The CRD belongs to the old name, so kro refuses this RGD. Keep the old name, as in "
    "@composition(name=...)."
)
_UNTYPED = "Its type is not known offline. If the type changes, kro refuses that as breaking."


def rgd_findings(context: Context, old: Object | None, new: Object) -> list[Finding]:
    """Also records in the context whether the kind's CRD goes stale."""
    about, kind = Finding(Category.COMPATIBLE, identity(new), "is created"), served_kind(new)
    if old == new:
        return []
    found = [*_refusal(context, about, new)]
    if old is None:
        return found or [about]
    if identity(old) != identity(new):
        what = f"is renamed from {identity(old).name}"
        found.append(replace(about, category=Category.BREAKING, what=what, notes=(_OWNED,)))
    with suppress(RenderError):  # a SimpleSchema that kro refuses makes the graph unreadable too
        found += _crd_findings(context, about, old, new)
    if served_kind(old) == kind and old["spec"] != new["spec"]:
        found += _unseen_instances(context, new)
    return [*found, *_other_changes(context, about, old, new, found)]


def _refusal(context: Context, about: Finding, rgd: Object) -> Iterator[Finding]:
    context.new.graph(served_kind(rgd))
    if problem := context.new.refusals.get(served_kind(rgd)):
        # Its message may quote an expression, and so a secret.
        what = f"kro refuses this RGD ({problem.code}), and keeps the last good graph"
        notes = ("`krender check` tells why.",)
        yield replace(about, category=Category.BREAKING, path=problem.path, what=what, notes=notes)


def _typed(context: Context, old: Object, new: Object) -> tuple[Object, Object]:
    return (
        with_status_types(old, context.old.graph(served_kind(old))),
        with_status_types(new, context.new.graph(served_kind(new))),
    )


def _crd_findings(context: Context, about: Finding, old: Object, new: Object) -> list[Finding]:
    changes = compare_rgds(*_typed(context, old, new), context.target.kro_version)
    if fixed := [change for change in changes if change.path in IDENTITY_PATHS]:
        return [_finding(context, about, each, Category.IMMUTABLE, _FIXED) for each in fixed]
    verdicts = {change.verdict for change in changes}
    allowed = dig(new, "metadata", "annotations", keys.ALLOW_BREAKING_CHANGES) == "true"
    refused = "breaking" in verdicts and not allowed
    rewritten = not refused and bool(verdicts - {"unseen"} or has_respelt_default(new))
    if changes and not rewritten:
        context.stale.add(served_kind(new))
    gated = [_GATED] if "ConservativeCRDComparison" in context.target.feature_gates else []
    waits = ["It lands only once the breaking change does."] if refused else []
    judged = {
        "breaking": (Category.BREAKING, _way_through(new, changes, allowed)),
        "compatible": (Category.COMPATIBLE, waits),
        "unseen": (Category.NOT_APPLIED, waits or [_STALE, *gated]),
    }
    if rewritten:
        judged["unseen"] = (Category.COMPATIBLE, [_CARRIED, *gated])
    return [
        _finding(context, about, c, judged[c.verdict][0], *judged[c.verdict][1]) for c in changes
    ]


def _way_through(rgd: Object, changes: list[Change], allowed: bool) -> list[str]:
    kind = served_kind(rgd)[1]
    only_bindings = all(c.is_bindings_migration for c in changes if c.verdict == "breaking")
    flag = "--migrate-v032" if only_bindings else f"--allow-breaking {kind}"
    if allowed:
        loss = "Stored values are kept." if only_bindings else "Stored values may be lost."
        return [f"kro lets this through, since the RGD is annotated as `{flag}` does. {loss}"]
    return [f"{_REFUSED} A render with `{flag}` lets it through."]


def _finding(
    context: Context, about: Finding, change: Change, category: Category, *notes: str
) -> Finding:
    what = change.what
    if what.startswith("the enum ") and '"' in what:
        values = what.split('"')[1::2]
        if any(secrecy.hides_value(values) for secrecy in context.secrecy):
            what = what.partition('"')[0] + "a value (hidden)"
    return replace(about, category=category, path=change.path, what=what, notes=notes)


def _unseen_instances(context: Context, rgd: Object) -> Iterator[Finding]:
    kind = served_kind(rgd)
    about = Finding(Category.MAY_DELETE, identity(rgd), "", rgd=identity(rgd).name)
    old, new = context.old.graph(kind), context.new.graph(kind)
    if old and new:
        before, after = _for_any_instance(old), _for_any_instance(new)
        for resource in old.resources.values():
            if not resource.external and (what := _risk(before, resource, after)):
                state = holds_state(context.old, resource.body, expanded=False)
                at_risk = replace(about, subject=unnamed(resource), resource=resource.id)
                successor = new.resources.get(resource.id)
                yield removal(
                    context,
                    replace(at_risk, what=what, stateful=state),
                    resource.body,
                    orphaned_later=bool(successor and may_be_orphaned(successor)),
                    in_graph=True,
                )
    elif new:
        what = "the old graph cannot be read, so what kro made from its last good one is not known"
        yield replace(about, what=what, rgd=None)


def _for_any_instance(graph: Graph) -> Recipes:
    defaults = {"spec": with_defaults(dict(graph.spec_schema), {})}
    return Recipes(graph, defaults, spec_is_known=False)


def _risk(before: Recipes, old: Resource, after: Recipes) -> str | None:
    naming = before.naming(old)
    made = (each for each in after.graph.resources.values() if not each.external)
    twins = [
        each for each in made if kind_of(each) == kind_of(old) and after.naming(each) == naming
    ]
    if any(after.conditions(twin) <= before.conditions(old) for twin in twins):
        return None
    if twins:
        return "a condition, its own or that of a resource it reads, is new or changed"
    new = after.graph.resources.get(old.id)
    if not new or new.external or kind_of(new) != kind_of(old):
        return "leaves the graph"
    return "its name, namespace or collection is worked out differently"


def _other_changes(
    context: Context, about: Finding, old: Object, new: Object, found: list[Finding]
) -> Iterator[Finding]:
    """Templates and status expressions, by their paths alone: any literal may be a secret."""
    before, after = _outline(old), _outline(new)
    judged = tuple(f"{each.path}." for each in found if str(each.path).startswith("status."))
    gone = {each.resource for each in found if each.what.startswith("leaves the graph")}
    for id in sorted(before["resources"].keys() ^ after["resources"].keys()):
        was_there = before["resources"].pop(id, None) is not None
        after["resources"].pop(id, None)
        if id not in gone:
            yield replace(
                about, path=f"resources.{id}", what="is removed" if was_there else "is added"
            )
    typed = set.intersection(*(set(status_types(each)) for each in _typed(context, old, new)))
    for change in changed_fields(before, after):
        if not f"{(path := path_text(change.path))}.".startswith(judged):
            untyped = _may_change_type(change, typed)
            yield replace(about, path=path, what=_how(change), notes=(_UNTYPED,) if untyped else ())


def _may_change_type(change: FieldChange, typed: set[str]) -> bool:
    start, *steps = (step for step in change.path if isinstance(step, str))
    is_the_authors = start == "status" and steps[:1] not in (["state"], ["conditions"])
    return is_the_authors and _how(change) == "changes" and ".".join(steps) not in typed


def _how(change: FieldChange) -> str:
    return "is added" if change.old is None else "is removed" if change.new is None else "changes"


def _outline(rgd: Object) -> Object:
    """The RGD with its resources by id, and without what the CRD comparison covers."""
    schema, resources = rgd["spec"]["schema"], rgd["spec"].get("resources")
    annotations = dict(dig(rgd, "metadata", "annotations") or {})
    annotations.pop(keys.STATUS_TYPES, None)
    return {
        "metadata": {"labels": dig(rgd, "metadata", "labels") or {}, "annotations": annotations},
        "resources": {str(dig(e, "id")): e for e in resources}
        if isinstance(resources, list)
        else {},
        "status": schema.get("status") or {},
        "schema": {k: v for k, v in schema.items() if k not in {*_JUDGED_WITH_THE_CRD, "status"}},
    }
