"""An RGD's status: its fields, whose types kro infers, and its author's conditions."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from krender.core.diagnostics import suggest
from krender.core.objects import Object, Steps
from krender.core.options import upgrade_to
from krender.expr.checker import CONDITION
from krender.expr.nodes import Call, Literal, MapLiteral, Node, Var
from krender.expr.types import (
    BOOL,
    BYTES,
    DOUBLE,
    DYN,
    INT,
    STRING,
    TIMESTAMP,
    UINT,
    UNTYPED,
    ListOf,
    MapOf,
    Member,
    Struct,
    Type,
)
from krender.rgd.written import hazards
from krender.rgd.written.expressions import Place, Written, read, read_standalone
from krender.rgd.written.report import SCHEMA, Report

STATUS: Steps = (*SCHEMA, "status")
_BUILT_IN = ("InstanceManaged", "GraphResolved", "ResourcesReady", "Ready")
_STATUSES = ("True", "False", "Unknown")


class Status:
    def __init__(
        self, name: str, scope: Mapping[str, Type], unsure: Collection[str], report: Report
    ) -> None:
        self.name, self.scope, self.unsure, self.report = name, scope, unsure, report

    def check(self, status: Object) -> dict[str, Member]:
        """The author's fields, as another RGD sees them."""
        fields = {key: value for key, value in status.items() if key != "conditions"}
        members = {key: Member(self.inferred(x, (*STATUS, key))) for key, x in fields.items()}
        hazards.check_keys(fields, STATUS, self.report)
        if "state" in members:
            self.check_state(members["state"].type)
        if "conditions" in status:
            self.check_conditions(status["conditions"], (*STATUS, "conditions"))
        return members

    def inferred(self, value: Any, steps: Steps) -> Type:
        if isinstance(value, dict):
            members = {key: Member(self.inferred(x, (*steps, key))) for key, x in value.items()}
            return Struct(".".join([self.name, *map(str, steps)]), lambda: members)
        if isinstance(value, list):
            items = {self.inferred(item, (*steps, at)) for at, item in enumerate(value)}
            return ListOf(items.pop() if len(items) == 1 else DYN)
        written = read(value, steps, Place("status", self.scope), self.report)
        if written and written.type is None:
            return DYN
        if written is None or not written.names:
            message = "kro refuses a status field that reads neither a resource nor `schema`"
            fix = (
                "read one, as in `${app.status.x}`; a constant is `${true ? 1 : size(schema.kind)}`"
            )
            if str(value).partition("|")[0].strip() in ("string", "integer", "boolean"):
                fix = "write an expression, as in `${app.status.x}`; kro infers the type from it"
            self.report.error("STATUS_CONSTANT", steps, message, fix)
            return DYN
        if "schema" in written.names and self.report.kro_version < (0, 9, 3):
            message = "before kro 0.9.3, status cannot read `schema`"
            fix = f"read the value back from a resource, or {upgrade_to((0, 9, 3))}"
            self.report.error("KRO_TOO_OLD", steps, message, fix)
        hazards.check_value(written, self.report, in_status=True)
        assert written.type
        return _stored(written.type, DYN if {*written.names} & {*self.unsure} else UNTYPED)

    def check_state(self, type_: Type) -> None:
        steps, fix = (*STATUS, "state"), "give the field another name, such as `phase`"
        if type_ in (STRING, DYN):
            self.report.warn("STATUS_OVERWRITTEN", steps, "kro overwrites `state`", fix)
        else:
            message = "kro writes a string in `state`, so every write of the status fails"
            self.report.error("STATUS_OVERWRITTEN", steps, message, fix)

    def check_conditions(self, entries: Any, steps: Steps) -> None:
        if self.report.kro_version < (0, 9, 3):
            message = "before kro 0.9.3, an author's `conditions` are dropped"
            self.report.warn("STATUS_OVERWRITTEN", steps, message, "give the field another name")
            return
        if not isinstance(entries, list):
            fix = "list one `${runtime.newCondition({...})}` for each, or rename the field"
            self.report.error("RGD_MALFORMED", steps, "`conditions` is not a list", fix)
            return
        place, declared = Place("conditions", self.scope, has_runtime=True), set[str]()
        for at, text in enumerate(entries):
            written = read_standalone(text, (*steps, at), place, self.report)
            if written and written.type:
                types = self.check_condition(written)
                for name in sorted(types & declared):
                    message = f"an earlier entry also gives the condition `{name}`"
                    self.report.error("DUPLICATE_CONDITION", written.steps, message, "keep one")
                declared |= types

    def check_condition(self, written: Written) -> set[str]:
        """The types of condition that it names."""
        steps, types = written.steps, set()
        if written.type not in (CONDITION, DYN, ListOf(CONDITION), ListOf(DYN)):
            message = f"{written} is of type {written.type}, not a condition or a list of them"
            fix = 'write `runtime.newCondition({type: "Ready", status: "True"})`'
            self.report.error("CEL_TYPE", steps, message, fix)
        for call in written.calls("runtime.newCondition"):
            given = _literal_entries(call.args[0])
            if given.get("status", "True") not in _STATUSES:
                message = "a condition's status is `True`, `False` or `Unknown`"
                self.report.error(
                    "CEL_ARGUMENT", steps, message, suggest(given["status"], _STATUSES)
                )
            if given.get("type") == "":
                self.report.error("CEL_ARGUMENT", steps, "a condition's type is empty", "name it")
            types |= {given["type"]} if "type" in given else set()
        for call in written.calls("runtime.condition"):
            match call:
                case Call(_, (Var("schema"), Literal(str(name)))) if name not in _BUILT_IN:
                    message = f"only kro's own conditions can be read from `schema`, not `{name}`"
                    self.report.error("CEL_ARGUMENT", steps, message, suggest(name, _BUILT_IN))
        return types


def _literal_entries(node: Node) -> dict[Any, str]:
    entries = node.entries if isinstance(node, MapLiteral) else ()
    pairs = ((each.key, each.value) for each in entries)
    return {k.value: str(v.value) for k, v in pairs if type(k) is Literal and type(v) is Literal}


def _stored(type_: Type, untyped: Type) -> Type:
    """The type that a status field gets in the CRD. An optional or a dyn gets none."""
    if isinstance(type_, ListOf):
        return ListOf(_stored(type_.item, untyped))
    if isinstance(type_, MapOf):
        return MapOf(_stored(type_.value, DYN))
    if isinstance(type_, Struct) or type_ in (BOOL, INT, DOUBLE, STRING, BYTES, TIMESTAMP):
        return type_
    return INT if type_ == UINT else untyped
