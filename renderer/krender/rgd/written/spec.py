"""An RGD's SimpleSchema: each field that kro refuses, or that the API server does in a CRD."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import reduce
from typing import Any

from krender.core.diagnostics import RenderError, suggest
from krender.core.objects import Object, Steps
from krender.core.simpleschema import (
    LIST_MAP_KEYS,
    LIST_TYPE,
    VALIDATIONS,
    Schema,
    SchemaBuilder,
)
from krender.expr.access import step
from krender.expr.functions.regex import check_pattern
from krender.expr.values import EvaluationError
from krender.rgd.written.report import SCHEMA, Report
from krender.rgd.written.values import faults

DECLARED_AT = "x-krender-steps"
REFUSED = "x-kubernetes-int-or-string"  # which makes the field dyn, so that no more is said of it
_SPEC = (*SCHEMA, "spec")


def checked_spec(schema: Object, report: Report) -> Schema:
    """The OpenAPI schema of an instance's spec, with its rules compiled."""
    builder = _Builder(schema.get("types") or {}, report)
    for name in builder.types:  # kro builds the unused ones too
        builder.named(name, "schema.types")
    spec = builder.struct(schema.get("spec") or {}, "schema.spec")
    _check_for_crd(spec, _SPEC, report, 1, True)
    return spec


def _refuse(report: Report, steps: Steps, cause: str, fix: str) -> None:
    message = f"the API server refuses the CRD for this: {cause}"
    report.error("SIMPLESCHEMA_INVALID", steps, message, fix)


class _Builder(SchemaBuilder):
    """Goes on after a field that is refused."""

    def __init__(self, types: Mapping[str, Any], report: Report) -> None:
        super().__init__(types)
        self.report = report
        self.steps: dict[str, Steps] = {f"schema.types.{x}": (*SCHEMA, "types", x) for x in types}
        self.steps["schema.spec"] = _SPEC

    def struct(self, fields: Mapping[str, Any], path: str) -> Schema:
        self.steps |= {f"{path}.{name}": (*self.steps[path], name) for name in fields}
        return super().struct(fields, path)

    def field(self, value: Any, path: str) -> tuple[Schema, bool]:
        steps = self.steps[path]
        with self.report.collecting(steps):
            schema, required = super().field(value, path)
            try:
                check_pattern(schema.get("pattern", ""))
            except EvaluationError:
                fix = "correct it; RE2 has neither look-around nor back-references"
                self.report.error("SIMPLESCHEMA_INVALID", steps, "the pattern is not RE2", fix)
                del schema["pattern"]
            return schema | {DECLARED_AT: steps}, required
        with suppress(RenderError):  # only a marker may be wrong
            return self.of_type(str(value).partition("|")[0].strip(), path)[0], False
        return {"type": "string", REFUSED: True}, False


def _check_for_crd(
    schema: Schema, steps: Steps, report: Report, repeats: int | None, has_old_value: bool
) -> None:
    """`repeats` is the most values that an instance can have here, or None for no limit."""
    steps = tuple(schema.get(DECLARED_AT, steps))
    for member in schema.get("properties", {}).values():
        _check_for_crd(member, steps, report, repeats, has_old_value)
    if values := schema.get("additionalProperties"):
        _check_for_crd(values, steps, report, None, has_old_value)
    if items := schema.get("items"):
        keyed = has_old_value and schema.get(LIST_TYPE) == "map"
        most = repeats * schema["maxItems"] if repeats and "maxItems" in schema else None
        _check_for_crd(items, steps, report, most, keyed)
        if not items.get(REFUSED):
            _check_list_type(schema, steps, report)
    if VALIDATIONS in schema:
        from krender.rgd.written.rules import compile_rules

        for cause, fix in compile_rules(schema, repeats, has_old_value=has_old_value):
            _refuse(report, steps, cause, fix)
    if schema.get("default") is not None:
        for fault in faults(schema["default"], schema, (), is_default=True):
            where = reduce(step, fault.steps, "default")
            _refuse(report, steps, f"in `{where}`, {fault.message}", fault.fix)


def _check_list_type(schema: Schema, steps: Steps, report: Report) -> None:
    items, list_type = schema["items"], schema.get(LIST_TYPE)
    nested = items.get(LIST_TYPE) not in (None, "atomic")
    if list_type == "set" and (items["type"] == "object" or nested):
        fix = "write `listType=map` and a `listMapKey`, or remove the marker"
        _refuse(report, steps, "only scalars can be unique items", fix)
    elif list_type == "map" and items["type"] != "object":
        _refuse(report, steps, "only a list of structs can be a map", "write `listType=set`")
    elif list_type == "map" and LIST_MAP_KEYS not in schema:
        _refuse(report, steps, "`listType=map` has no key", "add `listMapKey=name`")
    for key in schema.get(LIST_MAP_KEYS, ()) if items["type"] == "object" else ():
        member = items.get("properties", {}).get(key)
        if member is None:
            fix = suggest(key, items.get("properties", {}))
            _refuse(report, steps, f"the items have no field `{key}`", fix)
        elif member["type"] in ("object", "array"):
            _refuse(report, steps, f"the key `{key}` is no scalar", "choose another field")
        elif key not in items.get("required", ()) and "default" not in member:
            fix = f"give `{key}` `required=true` or a default"
            _refuse(report, steps, f"the key `{key}` may be absent", fix)
