"""The order of the output, and the annotations with which Argo CD and Flux keep to it."""

from __future__ import annotations

import json
from collections.abc import Sequence

from krender.core import keys
from krender.core.diagnostics import Diagnostic, Problems
from krender.core.frozen import changed
from krender.core.objects import (
    GroupKind,
    Object,
    crd_kind,
    dig,
    group_kind,
    identity,
    is_crd,
    is_namespace,
    is_rgd,
    resources_of,
    served_kind,
)
from krender.core.objects import annotations as annotations_of
from krender.core.output import Output
from krender.trace.dependencies import in_order

NAMESPACE_WAVE, CRD_WAVE, RGD_WAVE, INSTANCE_WAVE = -20, -15, -10, 0
KEPT = ("Prune=false", "Delete=false")
# Client-side apply fails on an RGD over 256 KiB.
_RGD_OPTIONS = (*KEPT, "ServerSideApply=true")
SKIP_DRY_RUN = "SkipDryRunOnMissingResource=true"
# Never server-side: the diff would meet the old CRD, and stall a commit that adds a field.
_INSTANCE_OPTIONS = (SKIP_DRY_RUN,)


def wave_of(output: Output) -> int | None:
    if output.wave is not None:
        return output.wave
    written = str(annotations_of(output.object).get(keys.SYNC_WAVE, "")).strip()
    return int(written) if written.lstrip("+-").isdecimal() else None


def with_options(output: Output, options: Sequence[str]) -> Output:
    """The author's own sync options stay, but for those that these set."""
    names = {each.partition("=")[0] for each in options}
    given = str(annotations_of(output.object).get(keys.SYNC_OPTIONS, "")).split(",")
    others = [each.strip() for each in given if each.strip().partition("=")[0] not in {*names, ""}]
    return output.with_metadata("annotations", {keys.SYNC_OPTIONS: ",".join([*options, *others])})


def never_pruned(output: Output, options: Sequence[str] = KEPT) -> Output:
    notes = {keys.COMPARE_OPTIONS: "IgnoreExtraneous", keys.FLUX_PRUNE: "disabled"}
    return with_options(output, options).with_metadata("annotations", notes)


def _in_wave(output: Output, default: int) -> Output:
    wave = default if (given := wave_of(output)) is None else given
    return changed(output.with_metadata("annotations", {keys.SYNC_WAVE: str(wave)}), wave=wave)


def kinds_used(rgd: Object) -> list[GroupKind]:
    used = [dig(each, "template") or dig(each, "externalRef") for each in resources_of(rgd)]
    typed = (
        each for each in used if all(isinstance(dig(each, k), str) for k in ("apiVersion", "kind"))
    )
    return [group_kind(each) for each in typed]


class _Order:
    def __init__(self, lifecycle: str, problems: Problems) -> None:
        self.label, self.problems = {keys.LIFECYCLE: lifecycle}, problems
        self.providers: dict[GroupKind, Output] = {}
        self.namespaces: dict[str, Output] = {}

    def namespace(self, output: Output) -> Output:
        placed = never_pruned(_in_wave(output.with_metadata("labels", self.label), NAMESPACE_WAVE))
        self.namespaces[identity(output.object).name] = placed
        return placed

    def crd(self, output: Output) -> Output:
        placed = _in_wave(output, CRD_WAVE)
        self.providers[crd_kind(output.object)] = placed
        return placed

    def rgds(self, outputs: Sequence[Output]) -> list[Output]:
        by_name = {identity(each.object).name: each for each in outputs}
        names = {served_kind(each.object): name for name, each in by_name.items()}
        needs = {
            name: [names[kind] for kind in kinds_used(each.object) if names.get(kind, name) != name]
            for name, each in by_name.items()
        }
        places = {name: each.location for name, each in by_name.items()}
        levels: dict[str, int] = {}
        for name in in_order(needs, places, "kro builds an RGD only once the kinds in it exist"):
            levels[name] = 1 + max((levels[each] for each in needs[name]), default=0)
            rgd = by_name[name]
            if rgd.generated:
                rgd = self.after(
                    rgd.with_metadata("labels", self.label), RGD_WAVE, kinds_used(rgd.object)
                )
                rgd = never_pruned(rgd, _RGD_OPTIONS)
            by_name[name] = self.providers[served_kind(rgd.object)] = rgd
        return [by_name[name] for name in sorted(by_name, key=lambda name: (levels[name], name))]

    def instance(self, output: Output) -> Output:
        if not output.generated:
            return output
        record = json.loads(annotations_of(output.object)[keys.HOISTED_NAMESPACES])
        homes = [*record, identity(output.object).namespace]
        namespaces = [self.namespaces[name] for name in homes if name in self.namespaces]
        placed = self.after(output, INSTANCE_WAVE, [group_kind(output.object)], namespaces)
        return with_options(placed, _INSTANCE_OPTIONS)

    def after(
        self,
        output: Output,
        default: int,
        kinds: Sequence[GroupKind],
        others: Sequence[Output] = (),
    ) -> Output:
        """In a later wave than the others, and than what makes these kinds."""
        needed = [*others, *(self.providers[kind] for kind in kinds if kind in self.providers)]
        last = max(needed, key=lambda each: wave_of(each) or 0, default=None)
        earliest = default if last is None else (wave_of(last) or 0) + 1
        placed = _in_wave(output, max(default, earliest))
        if last is not None and (placed.wave or 0) < earliest:
            message = f"{identity(output.object)} must come after {identity(last.object)}"
            fix = f"give it a wave of {earliest} or later"
            self.problems.add(Diagnostic("WAVE_ORDER", message, fix, output.location))
        return placed


def arranged(outputs: Sequence[Output], lifecycle: str, problems: Problems) -> list[Output]:
    """Namespaces, CRDs, RGDs, other objects, instances; each group whatever the files' order."""
    order = _Order(lifecycle, problems)
    rest = sorted(outputs, key=lambda each: (wave_of(each) or 0, identity(each.object)))
    made = [order.namespace(each) for each in rest if is_namespace(each.object)]
    made += [order.crd(each) for each in rest if is_crd(each.object)]
    made += (rgds := order.rgds([each for each in rest if is_rgd(each.object)]))
    served = {served_kind(each.object) for each in rgds}
    rest = [e for e in rest if not (is_namespace(e.object) or is_crd(e.object) or is_rgd(e.object))]
    instances = [each for each in rest if each.generated or group_kind(each.object) in served]
    chosen = set(map(id, instances))
    plain = [each for each in rest if id(each) not in chosen]
    made += [each if each.wave is None else _in_wave(each, each.wave) for each in plain]
    made += sorted(map(order.instance, instances), key=lambda each: wave_of(each) or 0)
    if not any(map(_may_provide_kinds, made)):
        return made
    from krender.emit.operators import after_operators

    authors = (x for x in outputs if wave_of(x) is not None and (x.reads is None or x.wave is None))
    return after_operators(made, {identity(each.object) for each in authors}, problems)


def _may_provide_kinds(output: Output) -> bool:
    by_hand = not output.generated and is_rgd(output.object)
    return by_hand or keys.PROVIDES_CRDS in annotations_of(output.object)
