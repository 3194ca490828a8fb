"""Hands what was gathered to the checks."""

from __future__ import annotations

from collections.abc import Sequence

from krender.assembly.gathering import Assembly
from krender.checks.graphs import Templates, of_composition, of_written_rgd
from krender.checks.instances import InstanceChecks, folded
from krender.checks.leaks import Leaks
from krender.checks.sizes import as_json, size_problems
from krender.checks.survey import Survey
from krender.core.diagnostics import Diagnostic, RenderError
from krender.core.needs import Inventory
from krender.core.objects import GroupKind, Object, group_kind, is_rgd, served_kind
from krender.core.output import Output
from krender.rgd.reader import read_graph
from krender.validation import ciphertext


def read_graphs(assembly: Assembly) -> None:
    """Each RGD is read back from its text, by kro's rules."""
    for kind, compiled in assembly.by_kind.items():
        try:
            version = assembly.settings.kro_version
            assembly.graphs[kind] = read_graph(
                assembly.rgd(compiled), assembly.catalog, kro_version=version
            )
        except RenderError as error:
            for each in error.diagnostics:
                own = compiled.locations.get((each.path or "").partition(".")[0])
                assembly.problems.add(each.at(own or compiled.composition.definition.location))
    assembly.graphs |= {kind: owner.graphs[kind] for kind, owner in assembly.borrowed.items()}
    if assembly.borrowed or any(not x.generated and is_rgd(x.object) for x in assembly.outputs):
        from krender.rgd.written.together import WrittenRgds

        written = WrittenRgds(
            assembly.outputs, assembly.catalog, assembly.settings, assembly.problems
        )
        assembly.refused = written.refused
        for kind, (graph, output) in written.graphs.items():
            if kind not in assembly.graphs:
                assembly.graphs[kind], assembly.written[kind] = graph, output


def check_ciphertext(assembly: Assembly, output: Output) -> None:
    obj, where = output.object, output.location
    if is_rgd(obj):
        compiled = assembly.by_kind.get(served_kind(obj)) if output.generated else None
        lines = compiled.locations if compiled else {}
        assembly.problems.add(*ciphertext.template_problems(obj, where, lines))
    elif obj["kind"].endswith("Secret"):
        assembly.problems.add(*ciphertext.ciphertext_problems(obj, where))


def check_objects(assembly: Assembly, outputs: Sequence[Output]) -> Inventory:
    sources = {kind: _templates(assembly, kind) for kind in assembly.graphs}
    for kind in (each for each in assembly.drafts if each not in sources):
        from krender.assembly.drafts import of_draft

        sources[kind] = of_draft(*assembly.drafts[kind])
    survey = assembly.survey = Survey(
        assembly.settings, assembly.catalog, assembly.assumed, sources
    )
    checks, found = InstanceChecks(list(outputs), assembly.settings), list[Diagnostic]()
    # Plaintext in a template is in each of its instances too.
    said = {each.message for each in assembly.problems.found if each.code.startswith("SECRET")}

    def check(instance: Output, obj: Object, *makers: GroupKind) -> None:
        # A hand-written RGD may make instances of itself, without end.
        if (kind := group_kind(obj)) not in makers and (expanded := assembly.expand(obj)):
            found.extend(checks.problems(instance, expanded[0]))
            survey.add_expansion(kind, instance, expanded[0])
            for child in (each for each in expanded[0].children if each.included is True):
                check(instance, child.object, *makers, kind)

    for output in outputs:
        survey.add_object(output)
    for output in outputs:
        check(output, output.object)
    mistakes, inventory = survey.finish(is_partial=_is_partial(assembly))
    assembly.problems.add(*folded(x for x in found if x.message not in said), *mistakes)
    return inventory


def check_as_written(assembly: Assembly, outputs: Sequence[Output]) -> None:
    leaks = Leaks(assembly.settings)
    for output in outputs:
        text = as_json(output)
        assembly.problems.add(*size_problems(output, text), *leaks.problems(output, text))


def _templates(assembly: Assembly, kind: GroupKind) -> Templates:
    if kind in assembly.borrowed:
        return _templates(assembly.borrowed[kind], kind)
    if kind in assembly.written:
        return of_written_rgd(assembly.graphs[kind], assembly.written[kind])
    compiled = assembly.by_kind[kind]
    return of_composition(assembly.graphs[kind].resources, compiled.locations, compiled.assumed)


def _is_partial(assembly: Assembly) -> bool:
    """Whether something was refused before its objects could be known."""
    return any(
        each.severity == "error" and each not in assembly.of_fields
        for each in assembly.problems.found
    )
