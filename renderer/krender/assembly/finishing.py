"""Makes one output of what was gathered, or raises every problem with it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from krender.assembly.checking import check_as_written, check_ciphertext, check_objects, read_graphs
from krender.assembly.gathering import Assembly
from krender.checks import objects as rules
from krender.checks.warnings import weighed
from krender.core.diagnostics import Diagnostic, Location, Problems
from krender.core.objects import Object, group_kind, is_rgd, served_kind
from krender.core.options import Rendered
from krender.core.output import Output
from krender.emit import direct, instances
from krender.emit.order import arranged
from krender.emit.overlay import with_overlay
from krender.rgd.expansion import Expansion


def finish(assembly: Assembly) -> Rendered:
    read_graphs(assembly)
    outputs = rules.distinct(_with_namespaces(assembly), assembly.problems)
    for output in outputs:
        assembly.problems.add(*rules.written_by_hand(output, assembly.settings))
        check_ciphertext(assembly, output)
    inventory = check_objects(assembly, outputs)
    _stop_on_errors(assembly)
    if assembly.settings.mode == "direct":
        outputs = rules.distinct(_without_kro(assembly, outputs), assembly.problems)
    else:
        _warn_of_gaps(assembly, outputs)
    if not outputs and not assembly.problems.has_errors:
        message = "there is nothing to render, and Argo CD would prune everything"
        fix = "declare a composition, an instance or a manifest in a file that imports krender"
        assembly.problems.add(Diagnostic("NOTHING_RENDERED", message, fix))
    outputs = arranged(outputs, assembly.settings.lifecycle, assembly.problems)
    check_as_written(assembly, outputs)
    warnings = _stop_on_errors(assembly)
    backed = [c.composition.definition.name for c in assembly.by_kind.values() if c.artifacts]
    outputs, notes = with_overlay(outputs, assembly.settings, backed)
    objects = [each.object for each in outputs]
    if assembly.settings.lifecycle == "managed":
        from krender.emit.managed import managed_objects

        objects = [*managed_objects(objects, assembly.settings), *objects]
    return Rendered(tuple(objects), warnings, notes, inventory)


def _stop_on_errors(assembly: Assembly) -> tuple[Diagnostic, ...]:
    found = Problems()
    found.add(*weighed(assembly.problems.found, assembly.settings))
    found.raise_errors()
    return tuple(found.found)


def _with_namespaces(assembly: Assembly) -> list[Output]:
    made = []
    for output in assembly.outputs:
        with assembly.problems.collecting(output.location):
            if compiled := assembly.by_kind.get(group_kind(output.object)):
                assembly.needed[group_kind(output.object)] = output.location
                output, namespaces = instances.with_namespaces(output, compiled)
                made.extend(namespaces)
            made.append(output)
    return made


def _without_kro(assembly: Assembly, outputs: Sequence[Output]) -> list[Output]:
    made = []
    for output in outputs:
        with assembly.problems.collecting(output.location):
            if not output.generated:
                made.append(output)
            elif not is_rgd(output.object):
                made.extend(direct.children_of(output, partial(_expand_own, assembly)))
    return made


def _expand_own(
    assembly: Assembly, obj: Object
) -> tuple[Expansion, dict[str, Location | None]] | None:
    """Direct mode leaves the instances of other RGDs to kro."""
    return assembly.expand(obj) if group_kind(obj) in assembly.by_kind else None


def _warn_of_gaps(assembly: Assembly, outputs: Sequence[Output]) -> None:
    served = {served_kind(each.object) for each in outputs if is_rgd(each.object)}
    for kind, compiled in assembly.by_kind.items():
        name, where = kind[1], compiled.composition.definition.location
        if kind not in served and kind in assembly.needed:
            message = f"the RGD of {name} is not in this render, so something else must apply it"
            fix = "call `publish(...)` on the composition, unless another Application renders it"
            _warn(assembly, "RGD_NOT_RENDERED", message, fix, assembly.needed[kind])
        elif kind in served and compiled.namespaces and kind not in assembly.needed:
            message = f"{name} has no instance here, and only rendered ones get their Namespaces"
            fix = "declare its instances with `instance(...)`, or create their Namespaces first"
            _warn(assembly, "NAMESPACES_NOT_RENDERED", message, fix, where)


def _warn(assembly: Assembly, code: str, message: str, fix: str, location: Location | None) -> None:
    assembly.problems.add(Diagnostic(code, message, fix, location, severity="warning"))
