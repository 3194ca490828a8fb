"""The metadata of an externalRef: a name, or a label selector."""

from __future__ import annotations

from krender.core.diagnostics import suggest
from krender.core.objects import Object, Steps
from krender.core.options import upgrade_to
from krender.expr.types import DYN, STRING, ListOf, MapOf, Member, Struct, Type
from krender.rgd.written.expressions import is_standalone, leaves
from krender.rgd.written.fields import check_literals
from krender.rgd.written.report import Report
from krender.schemas.openapi import builtin_type
from krender.validation.names import is_label_key, is_label_value

_SELECTOR = "io.k8s.apimachinery.pkg.apis.meta.v1.LabelSelector"
_OPERATORS = {"In": True, "NotIn": True, "Exists": False, "DoesNotExist": False}  # takes values
_PARTS = {"matchLabels": Member(MapOf(STRING)), "matchExpressions": Member(ListOf(DYN))}


def selector_type(path: Steps) -> Type:
    """What kro 0.9.4 wants at the start of a path that leads on from `metadata.selector`."""
    return Struct("LabelSelector", lambda: _PARTS) if path else MapOf(DYN)


def check_reference(metadata: Object, steps: Steps, report: Report) -> None:
    if ("name" in metadata) == ("selector" in metadata):
        message = "an externalRef needs exactly one of `name` and `selector`"
        report.error("RGD_MALFORMED", steps, message, "give it one")
    if "selector" not in metadata:
        return
    selector, steps = metadata["selector"], (*steps, "selector")
    before = len(report.found)
    check_literals(selector, builtin_type(_SELECTOR), steps, report)
    if report.kro_version < (0, 9, 4):
        for inside, value in leaves(selector, steps):
            is_text = isinstance(inside[-1], int) and inside[-2] == "values"
            is_text |= inside[-2] == "matchLabels" or inside[-1] in ("key", "operator")
            if isinstance(value, str) and is_standalone(value) and not is_text:
                message = "before kro 0.9.4, only the strings of a selector can be expressions"
                fix = f"write it out, or {upgrade_to((0, 9, 4))}"
                report.error("KRO_TOO_OLD", inside, message, fix)
    if len(report.found) == before and isinstance(selector, dict):
        _check_selector(selector, steps, report)


def _check_selector(selector: Object, steps: Steps, report: Report) -> None:
    def refuse(inside: Steps, message: str, fix: str) -> None:
        report.error("INVALID_VALUE", (*steps, *inside), message, fix)

    form = "use up to 63 letters, digits and `-_.`, with a letter or a digit at each end"
    for inside, value in leaves(selector, ()):
        if inside[:-1] == ("matchLabels",) and not is_label_key(str(inside[-1])):
            refuse(inside, "this cannot be a label's key", form)
        if isinstance(value, str) and "${" not in value and inside[-1] != "operator":
            is_key = inside[0] == "matchExpressions" and inside[-1] == "key"
            if not (is_label_key(value) if is_key else is_label_value(value)):
                refuse(inside, f"this cannot be a label's {'key' if is_key else 'value'}", form)
    tests = selector.get("matchExpressions")
    for at, test in enumerate(tests) if isinstance(tests, list) else ():
        if not isinstance(test, dict) or "${" in str(operator := test.get("operator")):
            continue
        here = ("matchExpressions", at)
        if test.get("key") is None:
            refuse(here, "`key` is missing", "add it")
        if operator not in _OPERATORS:
            refuse((*here, "operator"), "this is no operator", suggest(str(operator), _OPERATORS))
        elif _OPERATORS[operator] != bool(test.get("values")):
            fix = "add `values`" if _OPERATORS[operator] else "remove `values`"
            refuse(here, f"`{operator}` and `values` do not go together like this", fix)
