"""What a schema asks of values that were not there to see when the template was typed."""

from __future__ import annotations

import binascii
from typing import Any

from krender.checks.subjects import Subject
from krender.core.diagnostics import suggest
from krender.core.objects import Steps
from krender.expr.nodes import Select, Ternary, walk
from krender.expr.types import BYTES, Dyn, ListOf, MapOf, Scalar, Struct, Type
from krender.rgd.graph import Expression, Resource
from krender.schemas.required import is_enforced

Watched = list[tuple[Steps, Type]]


def scan(resource: Resource) -> tuple[Watched, bool]:
    """The fields where an instance can put a value that the schema refuses, and whether the
    template has branches, which its instances need not all take."""
    watched: Watched = []
    branching: list[Expression] = []

    def visit(value: Any, type_: Type | None, steps: Steps) -> None:
        members: Any = type_.members if type(type_) is Struct else None
        for key, each in value.items() if type(value) is dict else enumerate(value):
            if type(each) is str:
                continue
            if members is not None:
                inner = members[key].type if key in members else None
            else:
                inner = getattr(type_, "item", None) or getattr(type_, "value", None)
            if type(each) is Expression:
                if type(each.node) is not Select and Ternary in map(type, walk(each.node)):
                    branching.append(each)
                if inner is not None and _is_constrained(inner):
                    watched.append(((*steps, key), inner))
            elif type(each) is dict or type(each) is list:
                visit(each, inner, (*steps, key))

    visit(resource.body, resource.type, ())
    return watched, bool(branching)


def _is_constrained(type_: Type) -> bool:
    if type(type_) is Scalar:
        return bool(type_.choices) or type_.name == "bytes"
    return not isinstance(type_, Dyn)


def check_watched(subject: Subject, obj: Any, watched: Watched) -> None:
    for steps, type_ in watched:
        value = obj
        for step in steps:
            if isinstance(value, list) and isinstance(step, int):
                value = value[step] if step < len(value) else None
            else:
                value = value.get(step) if isinstance(value, dict) else None
        check_value(subject, value, type_, steps, required=False)


def check_value(subject: Subject, value: Any, type_: Type, steps: Steps, *, required: bool) -> None:
    """Listed values, base64 and, if asked, required fields. Names and types are checked apart."""
    if isinstance(value, dict) and isinstance(type_, Struct):
        members = type_.members
        for key, each in value.items():
            if key in members and (steps or key != "metadata"):
                check_value(subject, each, members[key].type, (*steps, key), required=required)
        if required and (type_.open or value.keys() <= members.keys()):
            _check_required(subject, value, type_, steps)
    elif isinstance(value, dict) and isinstance(type_, MapOf):
        for key, each in value.items():
            check_value(subject, each, type_.value, (*steps, key), required=required)
    elif isinstance(value, list) and isinstance(type_, ListOf):
        for n, each in enumerate(value):
            check_value(subject, each, type_.item, (*steps, n), required=required)
    elif isinstance(value, str | int) and isinstance(type_, Scalar) and value != "":
        if type_.choices and value not in type_.choices:
            message = f"{subject} has a value that this field does not take"
            fix = suggest(str(value), map(str, type_.choices))
            subject.error("INVALID_VALUE", steps, message, fix, value)
        elif type_ == BYTES and not _is_base64(str(value)):
            message = f"{subject} has a value that is not base64 text"
            fix = "encode it, or put a Secret's plain text under `stringData`"
            subject.error("INVALID_VALUE", steps, message, fix)


def _check_required(subject: Subject, value: dict[str, Any], struct: Struct, steps: Steps) -> None:
    for name, member in struct.members.items():
        if member.required and value.get(name) is None and name != "apiGroup":
            report = subject.error if is_enforced(struct, name) else subject.warn
            report("MISSING_FIELD", (*steps, name), f"{subject} lacks `{name}`", f"give `{name}`")


def _is_base64(text: str) -> bool:
    try:
        binascii.a2b_base64("".join(text.splitlines()), strict_mode=True)
    except ValueError:
        return False
    return True
