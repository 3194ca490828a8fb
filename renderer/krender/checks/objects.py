"""Rules on the final objects, wherever they came from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from krender.core import keys
from krender.core.diagnostics import Diagnostic, Problems
from krender.core.objects import annotations as annotations_of
from krender.core.objects import (
    dig,
    identity,
    is_namespace,
    is_rgd,
    labels,
    resources_of,
    served_kind,
)
from krender.core.options import Settings
from krender.core.output import Output
from krender.schemas.catalog import Catalog
from krender.trace.fitting import Fitter
from krender.trace.state import Trace
from krender.validation.deletion_policy import written_policy_problem


def distinct(outputs: Sequence[Output], problems: Problems) -> list[Output]:
    """Argo CD would keep the last of two. A Namespace or an RGD may be asked for twice, alike."""
    first: dict[tuple[str, ...], Output] = {}
    kept = []
    for output in outputs:
        obj, name = output.object, identity(output.object)
        names: list[tuple[str, ...]]
        names = [name, served_kind(obj)] if is_rgd(obj) else [name] if name.name else []
        earlier = next((first[each] for each in names if each in first), None)
        if earlier is None:
            first |= dict.fromkeys(names, output)
            kept.append(output)
        elif not (is_namespace(obj) or is_rgd(obj)) or _content(earlier) != _content(output):
            problems.add(_duplicate(earlier, output))
    return kept


def _content(output: Output) -> object:
    metadata = {key: value for key, value in output.object["metadata"].items() if value}
    return {**output.object, "metadata": metadata}, output.wave


def _duplicate(earlier: Output, output: Output) -> Diagnostic:
    name, where = identity(output.object), output.location
    if is_namespace(output.object):
        message = f"{name} is declared with other metadata at {earlier.location}"
        fix = "declare it alike for every instance, or in one place only"
        return Diagnostic("NAMESPACE_CONFLICT", message, fix, where)
    what = name if name == identity(earlier.object) else f"the kind {served_kind(output.object)[1]}"
    message = f"{what} is already declared at {earlier.location}"
    return Diagnostic("DUPLICATE_OBJECT", message, "rename or remove one of them", where)


def written_by_hand(output: Output, settings: Settings) -> Iterator[Diagnostic]:
    """What must not come from the author of any object."""
    obj, where = output.object, output.location
    written = {*annotations_of(obj), *labels(obj)}
    if keys.CREATED_BY_RGD in written:
        message = f"only the job may set {keys.CREATED_BY_RGD}, which permits deletion"
        yield Diagnostic("RESERVED_KEY", message, "remove it", where, str(identity(obj)))
    if keys.ALLOW_BREAKING_CHANGES in written:
        message = (
            f"{keys.ALLOW_BREAKING_CHANGES} in git turns off kro's guard for every later change"
        )
        fix = "remove it, and render once with `--migrate-v032` or `--allow-breaking KIND`"
        yield Diagnostic("RESERVED_KEY", message, fix, where, str(identity(obj)))
    for each in resources_of(obj) if is_rgd(obj) and not output.generated else ():
        if found := written_policy_problem(dig(each, "template"), settings):
            yield replace(found, location=where, path=f"{identity(obj)}: {dig(each, 'id')}")
        if (dig(each, "template", "apiVersion"), dig(each, "template", "kind")) == (
            "v1",
            "Namespace",
        ):
            yield Diagnostic(
                "NAMESPACE_IN_RGD",
                f"kro deletes the Namespace `{dig(each, 'id')}`, and all in it, with its instance",
                "write it as a composition, and move the Namespace out with `krender-job adopt`",
                where,
                str(identity(obj)),
                "warning",
            )


def shape_problems(output: Output) -> Iterator[Diagnostic]:
    obj = output.object
    named = dig(obj, "metadata", "name") or dig(obj, "metadata", "generateName")
    if not all(isinstance(v, str) and v for v in (dig(obj, "apiVersion"), dig(obj, "kind"), named)):
        message = "an object needs `apiVersion`, `kind` and `metadata.name`, as strings"
        yield Diagnostic("MISSING_FIELD", message, "add what is missing", output.location)
    if not isinstance(dig(obj, "metadata", "namespace") or "", str):
        message = "`metadata.namespace` must be a string"
        yield Diagnostic("TYPE_MISMATCH", message, "put it in quotes", output.location)
    for field in ("labels", "annotations"):
        if not isinstance(dig(obj, "metadata", field) or {}, dict):
            yield Diagnostic(
                "TYPE_MISMATCH", f"`{field}` must be a dict", "write one", output.location
            )


def field_problems(output: Output, catalog: Catalog, hand_written: bool) -> list[Diagnostic]:
    """A plain object, against its kind's schema where there is one."""
    obj = output.object
    if fix := catalog.misspelling(obj["apiVersion"], obj["kind"]):
        message = f"no cluster serves `{obj['kind']}` as `{obj['apiVersion']}`"
        found = [Diagnostic("INVALID_KIND", message, fix, path=f"{obj['kind']}.apiVersion")]
    elif kind := catalog.find(obj["apiVersion"], obj["kind"]):
        fitter = Fitter(sensitive=kind.kind.endswith("Secret"))
        with Trace(Problems()).running():
            fitter.fit(obj, kind.type, kind.kind)
        found = fitter.problems.found
    else:
        return []
    if not found:
        return []
    from krender.checks.leniency import is_certain
    from krender.checks.source_lines import line_of
    from krender.core.yaml_lines import in_its_language, steps_of

    placed = [
        replace(
            each,
            location=line_of(output.location, (steps_of(each.path or "") or [])[1:]),
            severity="warning" if hand_written and not is_certain(each, obj) else each.severity,
            sensitive=each.sensitive or ".env[" in (each.path or ""),
        )
        for each in found
    ]
    return [*map(in_its_language, placed)]
