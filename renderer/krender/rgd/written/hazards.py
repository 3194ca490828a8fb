"""What kro accepts in an RGD, and then fails on or mishandles when it has an instance."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from krender.core.objects import Steps
from krender.core.simpleschema import Schema
from krender.expr.mistakes import shown
from krender.expr.nodes import (
    Binary,
    Call,
    Entry,
    Item,
    ListLiteral,
    Macro,
    MapLiteral,
    Node,
    Select,
    Ternary,
    Var,
    children,
    free_names,
    walk,
)
from krender.expr.types import BYTES, DOUBLE, DYN, INT, STRING, UINT, MapOf, OptionalOf, Type
from krender.expr.unify import parameters
from krender.rgd.written.expressions import Written
from krender.rgd.written.report import Report
from krender.rgd.written.spec import DECLARED_AT

_NOT_JSON = ("quantity", "url", "ip", "cidr", "semver")
_KEEPING_ORDER = ("join", "dyn", "json.marshal", "flatten", "distinct", "reverse", "slice")
_LISTINGS = ("map", "filter", "transformList")


def check_keys(value: Any, steps: Steps, report: Report) -> bool:
    """Whether there is an expression at or under the value."""
    if not isinstance(value, dict | list):
        return isinstance(value, str) and "${" in value
    found = False
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        here, below = (*steps, key), check_keys(item, (*steps, key), report)
        found |= below
        if isinstance(key, str) and "${" in key:
            fix = "write the whole map as one expression, as in `${{schema.spec.key: 'v'}}`"
            report.warn("KEY_NOT_EVALUATED", here, "kro never evaluates a key", fix)
        elif below and isinstance(key, str) and ('"' if "." in key else "[") in key:
            message = "kro cannot find its way to an expression under a key like this"
            report.error("RGD_WOULD_FAIL", here, message, "write the whole map as one expression")
    return found


def check_value(written: Written, report: Report, *, in_status: bool) -> None:
    """For an expression whose result is written to an object."""
    steps, first = written.steps, written.parts[0]
    made = dict.fromkeys(_types_made(first) if written.standalone else ())
    as_text = "write `string(...)` for the text, or `dyn(base64.encode(...))` for a Secret's data"
    if in_status and (BYTES in made or (UINT in made and report.kro_version < (0, 9, 4))):
        message = f"{written} holds bytes or a uint, with which kro writes no status at all"
        report.error("RGD_WOULD_FAIL", steps, message, "convert it with `string()` or `int()`")
    elif BYTES in made:
        report.error_from((0, 9, 4), "RGD_WOULD_FAIL", steps, "fails on a result in bytes", as_text)
    for type_ in made:
        if str(type_) in _NOT_JSON:
            message = f"{written} gives a {type_}, which kro cannot write"
            report.error("RGD_WOULD_FAIL", steps, message, "write the string that it is made from")
        elif isinstance(type_, MapOf) and type_.key not in (STRING, DYN):
            message = f"{written} gives a map whose keys are of type {type_.key}"
            report.error("RGD_WOULD_FAIL", steps, message, "convert them with `string(...)`")
    if not written.standalone and written.type in (INT, DOUBLE):
        message = "kro adds these numbers up, and does not join them"
        report.warn("RGD_MAY_FAIL", steps, message, "convert each with `string(...)`, or write `+`")
    if not written.standalone and written.calls("omit"):
        message = "`omit()` fails when it is joined to text"
        report.warn("RGD_MAY_FAIL", steps, message, "write the whole value as one expression")
    for part in filter(_is_in_a_maps_order, written.parts):
        message = f"{shown(part)} follows a map's order, which varies, so kro writes it endlessly"
        fix = "sort the keys first, as in `m.map(k, k).sort().map(k, ...)`"
        report.warn("UNSTABLE_ORDER", steps, message, fix)


def _types_made(node: Node) -> Iterator[Type]:
    """Of the values that kro converts. A map or a list that is only read is copied as it is."""
    match node:
        case Call("dyn", (inner,)) | Item(inner) | Entry(_, inner):
            yield from _types_made(inner)
        case ListLiteral() | MapLiteral():
            yield node.type
            for child in children(node):
                yield from _types_made(child)
        case Macro("map" | "transformList" | "transformMap" | "transformMapEntry"):
            yield from (node.type, parameters(node.type)[0])
        case _:
            yield node.type.value if isinstance(node.type, OptionalOf) else node.type


def _is_in_a_maps_order(node: Node) -> bool:
    match node:
        case Macro(name, target) if name in _LISTINGS:
            return isinstance(target.type, MapOf) or _is_in_a_maps_order(target)
        case Ternary():
            return any(map(_is_in_a_maps_order, children(node)[1:]))
        case Macro("bind", _, _, (body,)):
            return _is_in_a_maps_order(body)
        case Call(function) if function in _KEEPING_ORDER:
            return any(map(_is_in_a_maps_order, children(node)))
        case Binary("+"):
            return any(map(_is_in_a_maps_order, children(node)))
    literal = isinstance(node, ListLiteral | MapLiteral | Item | Entry)
    return literal and any(map(_is_in_a_maps_order, children(node)))


def check_guards(written: Written, conditional: Collection[str], report: Report) -> None:
    """For an expression in a resource that has no condition of its own."""
    for node in (each for part in written.parts for each in walk(part)):
        if isinstance(node, Ternary):
            in_one = {*free_names(node.then)} ^ {*free_names(node.otherwise)}
            for id in sorted(in_one.intersection(conditional)):
                message = f"when `{id}` is excluded kro excludes this too, whatever the branch"
                fix = "take the value from the spec, or give this resource the same includeWhen"
                report.warn("EXCLUSION_SPREADS", written.steps, message, fix)


def check_spec_reads(reads: list[tuple[str, Written]], spec: Schema, report: Report) -> None:
    """Once for each field that may be absent. `reads` are those that every instance makes."""
    seen = set()
    for id, written in reads:
        for names in (x for part in written.parts for x in _sure_reads(part)):
            absent = _first_optional(names, spec)
            if absent is None or absent[0] in seen:
                continue
            seen.add(absent[0])
            message = (
                f"`schema.spec.{absent[0]}` is optional, and `{id}` reads it unguarded, "
                "so an instance without it never becomes ready"
            )
            fix = "add `required=true` or a `default=`"
            if "properties" in absent[1]:
                fix = "give its fields defaults and none `required`, or require a type from `types`"
            fix += "; or guard the read, as in `a.?b.orValue(...)`"
            report.warn("SPEC_FIELD_UNGUARDED", tuple(absent[1][DECLARED_AT]), message, fix)


def _sure_reads(node: Node) -> Iterator[list[str]]:
    """The paths under `schema.spec` without which the expression has no value."""
    names: list[str] = []
    inner = node
    while isinstance(inner, Select) and not inner.optional:
        names, inner = [inner.name, *names], inner.operand
    if isinstance(inner, Var):
        if inner.name == "schema" and names[:1] == ["spec"]:
            yield names[1:]
    elif isinstance(inner, Ternary | Macro | Select):
        if not (isinstance(inner, Macro) and inner.name == "bind"):
            yield from _sure_reads(children(inner)[0])
    elif isinstance(inner, Call) and inner.function in ("or", "orValue"):
        yield from _sure_reads(children(inner)[0])
    elif not (isinstance(inner, Binary) and inner.operator in ("&&", "||")):
        for child in children(inner):
            yield from _sure_reads(child)


def _first_optional(names: list[str], schema: Schema) -> tuple[str, Schema] | None:
    for count, name in enumerate(names, 1):
        member = schema.get("properties", {}).get(name, {})
        if DECLARED_AT not in member:  # a map's key, or a field that is refused
            return None
        if name not in schema.get("required", ()) and "default" not in member:
            return ".".join(names[:count]), member
        schema = member
    return None
