"""One string of an RGD: its `${...}` parsed and typed, in the scope that its place gives it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

from krender.core.diagnostics import Diagnostic, RenderError
from krender.core.objects import Steps
from krender.expr.checker import check
from krender.expr.mistakes import refusal, shown
from krender.expr.nodes import Binary, Call, Node, Var, free_names, walk
from krender.expr.parser import parse
from krender.expr.scanner import scan
from krender.expr.types import BYTES, DYN, STRING, ListOf, MapOf, OptionalOf, Struct, Type
from krender.rgd.written.report import Report

_SHELL_VARIABLE = r"(?s)[#!]?[A-Z_][A-Z0-9_]*([:%#/-].*)?|\d+|\w+:[-=+?].*"
_LITERALLY = 'kro reads every `${`: for literal text write `${"${"}`, or use `$NAME` or `$(NAME)`'


class Place(NamedTuple):
    """What an expression may use where it stands."""

    name: str  # for messages
    scope: Mapping[str, Type]
    out_of_reach: Callable[[str], str | None] = lambda _: None  # the fix, for a name that exists
    has_omit: bool = False
    has_runtime: bool = False


class Written(NamedTuple):
    """A string that holds an expression."""

    steps: Steps
    parts: tuple[Node, ...]  # the expressions that parse, typed where they can be
    standalone: bool
    type: Type | None  # None if it is refused

    @property
    def names(self) -> list[str]:
        return [name for part in self.parts for name in free_names(part)]

    def calls(self, function: str) -> list[Call]:
        nodes = (node for part in self.parts for node in walk(part))
        return [node for node in nodes if isinstance(node, Call) and node.function == function]

    def __str__(self) -> str:
        return shown(self.parts[0]) if self.standalone else "this text"


def leaves(value: Any, steps: Steps) -> Iterator[tuple[Steps, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*steps, key))
    else:
        yield steps, value


def is_standalone(text: str) -> bool:
    """True too for a string that cannot be scanned, which is reported when it is read."""
    try:
        return [is_expression for _, is_expression in scan(text)] == [True]
    except RenderError:
        return True


def read(text: object, steps: Steps, place: Place, report: Report) -> Written | None:
    """None for a value that holds no expression."""
    if not isinstance(text, str) or "${" not in text:
        return None
    pieces = None
    with report.collecting(steps):
        pieces = scan(text)
    if pieces is None:
        return Written(steps, (), False, None)
    has_text, before, line = not all(x for _, x in pieces), len(report.found), 1
    parts = []
    for source, is_expression in pieces:
        with report.collecting(steps, line):
            if is_expression:
                parts.append(_parsed(source))
                parts[-1] = _typed(parts[-1], source, place, report)
                if has_text and steps not in report.mistyped:
                    _require_text(parts[-1], pieces)
        line += source.count("\n")
    refused = len(report.found) > before
    if any("${" in source for source, is_expression in pieces if not is_expression):
        fix = 'close it with `}`: it is now plain text; if that is meant, write `${"${"}`'
        report.error_from((0, 10, 0), "CEL_SYNTAX", steps, "refuses an unclosed `${`", fix)
    if not parts and not refused:
        return None
    type_: Type | None = None
    if not refused:
        with report.collecting(steps):
            type_ = STRING if has_text else _sum(parts)
    return Written(steps, tuple(parts), len(pieces) == 1, type_)


def read_standalone(text: object, steps: Steps, place: Place, report: Report) -> Written | None:
    """None if it is not one `${...}`, which is reported."""
    if isinstance(text, str) and is_standalone(text):
        return read(text, steps, place, report)
    fix = "write all of it inside one `${...}`, with nothing before or after"
    if isinstance(text, str) and is_standalone(text.strip()):
        fix = "remove the space or the newline round it; a YAML block needs `|-` or `>-`"
    report.error("RGD_MALFORMED", steps, f"an entry of {place.name} is not one expression", fix)
    return None


def _parsed(source: str) -> Node:
    try:
        return parse(source)
    except RenderError as error:
        raise _as_shell_variable(error, source) from None


def _as_shell_variable(error: RenderError, source: str) -> RenderError:
    is_lone_word = source.isidentifier() and error.diagnostics[0].fix.startswith("use one of")
    if not is_lone_word and not re.fullmatch(_SHELL_VARIABLE, source):
        return error
    return RenderError(*(replace(each, fix=_LITERALLY) for each in error.diagnostics))


def _typed(node: Node, source: str, place: Place, report: Report) -> Node:
    if found := [*dict.fromkeys(_misplaced(node, place, report))]:
        raise RenderError(*found)
    try:
        return check(node, place.scope, kro_version=report.kro_version)
    except RenderError as error:
        raise _as_shell_variable(error, source) from None


def _misplaced(node: Node, place: Place, report: Report) -> Iterator[Diagnostic]:
    for name in free_names(node):
        if name in ("spec", "metadata") and name not in place.scope and "schema" in place.scope:
            message = f"`{name}` is not defined here"
            yield Diagnostic("CEL_UNKNOWN_NAME", message, f"write `schema.{name}`")
        elif name not in place.scope and (fix := place.out_of_reach(name)):
            yield Diagnostic("CEL_UNKNOWN_NAME", f"{place.name} cannot read `{name}`", fix)
    for each in walk(node):
        if not isinstance(each, Call):
            continue
        if each.function.startswith("runtime.") and not place.has_runtime:
            message = "`runtime` exists only in the entries of `status.conditions`"
            yield Diagnostic("CEL_UNKNOWN_NAME", message, "move it there")
        elif each.function == "omit" and not place.has_omit:
            fix = "remove it; an empty optional, as from `a.?b`, leaves a status field out"
            yield Diagnostic("OMIT_NOT_ALLOWED", f"{place.name} cannot use `omit()`", fix)
        elif each.function == "omit" and "CELOmitFunction" not in report.settings.feature_gates:
            fix = (
                'turn it on in kro, and add "CELOmitFunction" to `feature_gates` in krender.toml; '
                'or write the parent as one expression, as in `dyn({?"field": a.?b})`'
            )
            yield Diagnostic("OMIT_NOT_ALLOWED", "`omit()` needs a feature gate", fix)


def _require_text(part: Node, pieces: list[tuple[str, bool]]) -> None:
    if part.type in (STRING, DYN):
        return
    fix = "convert it with `string(...)`"
    if len(pieces) < 4 and not "".join(text for text, x in pieces if not x).strip():
        fix += ", or remove the space or the newline round it; a YAML block needs `|-` or `>-`"
    elif isinstance(part.type, OptionalOf):
        fix = 'give it a fallback, as in `.orValue("")`'
    elif isinstance(part.type, Struct | MapOf | ListOf):
        fix = "read one of its parts, or write `json.marshal(...)`"
    elif part.type == BYTES:
        fix += " or `base64.encode(...)`"
    message = f"{shown(part)} is of type {part.type}, and kro joins only strings to text"
    raise refusal("CEL_TYPE", message, fix)


def _sum(parts: list[Node]) -> Type:
    """kro joins `${a}${b}` with `+`, whatever their types."""

    def add(left: Type, right: Node) -> Type:
        try:
            return check(Binary("+", Var("a"), Var("b")), {"a": left, "b": right.type}).type
        except RenderError:
            message = f"{shown(right)} is of type {right.type}, and follows one of type {left}"
            raise refusal("CEL_TYPE", message, "convert each with `string(...)`") from None

    return reduce(add, parts[1:], parts[0].type)
