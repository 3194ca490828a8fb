"""Waves for the users of kinds that a chart installs, which exist only once it is ready."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache

from krender.core import keys
from krender.core.diagnostics import Diagnostic, Problems
from krender.core.objects import (
    GroupKind,
    Object,
    dig,
    group_kind,
    identity,
    is_rgd,
    resources_of,
    served_kind,
)
from krender.core.output import Output
from krender.core.provided import covers, provided_by
from krender.emit.order import SKIP_DRY_RUN, kinds_used, wave_of, with_options
from krender.trace.dependencies import in_order

_FIX = "install the operator with a composition of its own, which needs none of the others"


def after_operators(
    placed: Sequence[Output], fixed: Collection[object], problems: Problems
) -> list[Output]:
    """The users go last, with all that needs them. `fixed` are those with an author's wave."""
    outputs: dict[str, Output] = {}
    for number, each in enumerate(placed):
        name = str(identity(each.object))  # without the group, and empty with `generateName`
        outputs[f"{name} ({number})" if name in outputs else name] = each
    operators, needs = _needs(outputs)
    places = {name: each.location for name, each in outputs.items()}
    users: dict[str, Output] = {}
    for name in in_order(needs, places, _FIX):
        waits_for = [each for each in needs[name] if each in users or each in operators[name]]
        if not waits_for:
            continue
        output = outputs[name]
        last = max(waits_for, key=lambda each: wave_of(users.get(each, outputs[each])) or 0)
        earliest = (wave_of(users.get(last, outputs[last])) or 0) + 1
        if (wave_of(output) or 0) < earliest:
            if identity(output.object) in fixed:
                message = f"{name} must come after {last}"
                fix = f"give it a wave of {earliest} or later"
                problems.add(Diagnostic("WAVE_ORDER", message, fix, output.location))
            noted = output.with_metadata("annotations", {keys.SYNC_WAVE: str(earliest)})
            output = replace(noted, wave=earliest)
        users[name] = output
    for name, output in users.items():
        if any(covers(each, group_kind(output.object)) for each in operators[name].values()):
            users[name] = with_options(output, _with_skip(output))
    moved = (users[name] for name in outputs if name in users)
    others = [each for name, each in outputs.items() if name not in users]
    return others + sorted(moved, key=lambda each: wave_of(each) or 0)


def _with_skip(output: Output) -> list[str]:
    """Argo CD tries every object before the first wave, when this one's kind is still missing."""
    given = str(dig(output.object, "metadata", "annotations", keys.SYNC_OPTIONS) or "").split(",")
    name = SKIP_DRY_RUN.partition("=")[0]
    return [*(each for each in map(str.strip, given) if each and name not in each), SKIP_DRY_RUN]


def _needs(
    outputs: Mapping[str, Output],
) -> tuple[dict[str, dict[str, list[str]]], dict[str, list[str]]]:
    """By name: the operators that it needs, with what they provide, and all that it needs."""
    rgds = {served_kind(x.object): name for name, x in outputs.items() if is_rgd(x.object)}
    names = {identity(each.object): name for name, each in outputs.items()}
    providing = {}
    for name, each in outputs.items():
        rgd = rgds.get(group_kind(each.object))
        inside = _in_templates(outputs[rgd].object) if rgd and not outputs[rgd].generated else []
        if entries := [*provided_by(each.object), *inside]:
            providing[name] = entries

    @cache
    def providers(kind: GroupKind) -> dict[str, list[str]]:
        return {name: entries for name, entries in providing.items() if covers(entries, kind)}

    operators, needs = {}, {}
    for name, each in outputs.items():
        kinds = [group_kind(each.object), *(kinds_used(each.object) if is_rgd(each.object) else ())]
        operators[name] = {
            key: x for kind in kinds for key, x in providers(kind).items() if key != name
        }
        served = [rgds[kind] for kind in kinds if rgds.get(kind, name) != name]
        read = [names[key] for key in map(identity, each.reads or ()) if key in names]
        needs[name] = [*operators[name], *served, *read]
    return operators, needs


def _in_templates(rgd: Object) -> list[str]:
    return [entry for each in resources_of(rgd) for entry in provided_by(dig(each, "template"))]
