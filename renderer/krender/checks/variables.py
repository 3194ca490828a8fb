"""A container's environment."""

from __future__ import annotations

import re
from typing import Any

from krender.checks.references import reads
from krender.checks.subjects import Subject
from krender.checks.values import at, entries, is_text, repeats
from krender.core.diagnostics import suggest
from krender.core.objects import Steps
from krender.validation.metadata import IN_A_VARIABLE, IN_A_VOLUME

_ONE_ENTRY = r"metadata\.(labels|annotations)\['.+'\]"


def check_environment(subject: Subject, container: dict[str, Any], steps: Steps, of: str) -> None:
    for n, whole in entries(container.get("envFrom")):
        for field, kind in (("configMapRef", "ConfigMap"), ("secretRef", "Secret")):
            if field in whole:
                reads(subject, kind, whole[field], (*steps, "envFrom", n, field), of)
    if not (variables := entries(container.get("env"))):
        return
    for n, variable in variables:
        if isinstance(source := variable.get("valueFrom"), dict):
            here = (*steps, "env", n, "valueFrom")
            for field, kind in (("configMapKeyRef", "ConfigMap"), ("secretKeyRef", "Secret")):
                reads(subject, kind, source.get(field), (*here, field), of)
            check_field_path(subject, source, here, of)
            if is_text(variable.get("value")):
                message = f"a variable of {of}{subject} has both `value` and `valueFrom`"
                subject.error("INVALID_VALUE", here, message, "keep one of them")
    for name, places in repeats(((*steps, "env", n, "name"), x.get("name")) for n, x in variables):
        given = dict(variables)
        claimants = ", ".join(f"env[{x[-2]}] ({_source(given[int(x[-2])])})" for x in places)
        message = f"{of}{subject} sets the variable `{name}` more than once: {claimants}"
        subject.error("DUPLICATE_ENV", places[1], message, "keep one, or rename the others", name)


def _source(variable: dict[str, Any]) -> str:
    """Never the value, which may be a secret."""
    source = variable.get("valueFrom")
    return f"from {next(iter(source))}" if isinstance(source, dict) and source else "a value"


def check_field_path(
    subject: Subject, source: Any, steps: Steps, of: str, *, in_volume: bool = False
) -> None:
    path = at(source, "fieldRef", "fieldPath")
    known = IN_A_VOLUME if in_volume else IN_A_VARIABLE
    if not isinstance(path, str) or path in known or re.fullmatch(_ONE_ENTRY, path):
        return
    if in_volume or path != "spec.host":  # the old name of spec.nodeName
        fix = suggest(path, [*known, "metadata.labels['KEY']", "metadata.annotations['KEY']"])
        message = f"{of}{subject} reads `{path}`, which the downward API does not give there"
        subject.error("INVALID_VALUE", (*steps, "fieldRef", "fieldPath"), message, fix, path)
