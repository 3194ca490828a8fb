"""The annotation that lets one breaking change through, for one render only."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from krender.core import keys
from krender.core.diagnostics import Diagnostic, RenderError, suggest
from krender.core.objects import identity, is_rgd, served_kind
from krender.core.options import Settings
from krender.core.output import Output
from krender.core.plural import plural

_RUNBOOK = """\
This render carries {annotation} on: {listed}. Apply it once.
`krender-job migrate -f FILE` does all of the following. By hand, first save a copy:
     kubectl get -o yaml {rgds} > rgds.yaml
     kubectl get -o yaml -A {crds} > instances.yaml
  1. Try this render, FILE, with a dry run, which does not ask kro:
     kubectl apply --server-side --force-conflicts --dry-run=server -f FILE
  2. Apply it, and wait until GraphAccepted, KindReady and Ready are True at the new generation:
     kubectl apply --server-side --force-conflicts -f FILE
     kubectl get -o yaml {rgds}
  3. See that spec.{field} is a map of maps of strings:
     kubectl get -o yaml crd {crd_names}
  4. See that every instance, and its children, is as ready as before:
     kubectl get -A {crds}
  5. Remove the annotation, which would let any later change through, and apply the normal render:
     kubectl annotate {rgds} {annotation}-"""


def with_overlay(
    outputs: Sequence[Output], settings: Settings, artifact_backed: Collection[str]
) -> tuple[list[Output], tuple[str, ...]]:
    """The objects, and notes for stderr. `artifact_backed` are names of RGDs."""
    rgds = {identity(each.object).name: each for each in outputs if is_rgd(each.object)}
    chosen, notes = _named_by_kind(rgds, settings.allow_breaking), []
    if chosen:
        notes.append(
            f"This render lets breaking changes through for: {', '.join(chosen)}. Once it is "
            f"applied, render without `allow-breaking`, and see that {keys.ALLOW_BREAKING_CHANGES} "
            "is gone from the cluster."
        )
    if settings.migrate_v032:
        if not (backed := [name for name in rgds if name in artifact_backed]):
            message = "`migrate-v032` is for RGDs that use an artifact, and this render has none"
            fix = "render without it; for another breaking change, use `--allow-breaking KIND`"
            raise RenderError(Diagnostic("NOTHING_TO_MIGRATE", message, fix))
        chosen += backed
        notes.append(_runbook({name: served_kind(rgds[name].object) for name in backed}))
    marked = {id(rgds[name]) for name in chosen}
    allowed = {keys.ALLOW_BREAKING_CHANGES: "true"}
    made = [e.with_metadata("annotations", allowed) if id(e) in marked else e for e in outputs]
    return made, tuple(notes)


def _named_by_kind(rgds: dict[str, Output], kinds: Sequence[str]) -> list[str]:
    served = {name: served_kind(each.object) for name, each in rgds.items()}
    chosen = []
    for given in kinds:
        found = [
            name for name, (group, kind) in served.items() if given in (kind, f"{kind}.{group}")
        ]
        if len(found) != 1:
            message = (
                f"{'several RGDs' if found else 'no RGD'} of this render has the kind `{given}`"
            )
            known = (str(kind) for _, kind in served.values())
            fix = f"write `{given}.GROUP`" if found else suggest(given, known)
            raise RenderError(Diagnostic("ALLOW_BREAKING_UNKNOWN_KIND", message, fix))
        chosen += found
    return chosen


def _runbook(kinds: dict[str, tuple[str, str]]) -> str:
    crds = [f"{plural(kind)}.{group}" for group, kind in kinds.values()]
    return _RUNBOOK.format(
        annotation=keys.ALLOW_BREAKING_CHANGES,
        field=keys.ARTIFACT_BINDINGS_FIELD,
        listed=", ".join(kinds),
        rgds="resourcegraphdefinitions.kro.run " + " ".join(kinds),
        crds=",".join(crds),
        crd_names=" ".join(crds),
    )
