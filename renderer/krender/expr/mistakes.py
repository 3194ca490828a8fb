"""What the checker refuses, in words."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from krender.core.diagnostics import Diagnostic, RenderError, suggest
from krender.core.options import KroVersion, dotted, upgrade_to
from krender.expr.functions import overloads_of
from krender.expr.functions.registry import FUNCTIONS
from krender.expr.names import CONDITION_KEYS, escape_field
from krender.expr.nodes import (
    Binary,
    Call,
    Has,
    Index,
    ListLiteral,
    Literal,
    Macro,
    Node,
    Select,
    Ternary,
    Unary,
    Var,
)
from krender.expr.parser import MACROS
from krender.expr.printer import for_message
from krender.expr.types import DOUBLE, DYN, INT, STRING, ListOf, OptionalOf, Struct, Type
from krender.expr.unify import Placed
from krender.expr.values import EvaluationError

_ABSENT_LIBRARIES = {"math", "sets", "regex", "format", "authorizer"}
_YAML_BOOLEANS = dict.fromkeys(("y", "yes", "on"), "true") | dict.fromkeys(
    ("n", "no", "off"), "false"
)
_NAMES_OF_OTHER_LANGUAGES = {
    "True": "write `true`",
    "False": "write `false`",
    "None": "write `null`",
    "len": "write `size(...)`",
    "length": "write `size(...)`",
    "str": "write `string(...)`",
    "float": "write `double(...)`",
    "lower": "write `lowerAscii()`",
    "upper": "write `upperAscii()`",
    **dict.fromkeys(
        ("string", "int", "uint", "double", "bool", "bytes", "list", "map", "type"),
        'kro takes no bare type name: compare with an example, as in `type(x) == type("")`',
    ),
}


def refusal(code: str, message: str, fix: str) -> RenderError:
    return RenderError(Diagnostic(code, message, fix))


def shown(node: Node) -> str:
    return f"`{for_message(node)}`"


def unknown_name(name: str, known: Collection[str]) -> RenderError:
    fix = _NAMES_OF_OTHER_LANGUAGES.get(name) or suggest(name, known)
    return refusal("CEL_UNKNOWN_NAME", f"`{name}` is not defined here", fix)


def check_function(call: Call, kro_version: KroVersion, names: Collection[str]) -> None:
    name, overloads = call.function, overloads_of(call.function)
    if isinstance(call.target, Var) and call.target.name in _ABSENT_LIBRARIES - {*names}:
        message = f"kro does not have CEL's `{call.target.name}` library"
        raise refusal("CEL_UNKNOWN_FUNCTION", message, "use operators, macros or list functions")
    if any(each.exists_in(kro_version) for each in overloads):
        return
    if since := min((each.since for each in overloads if each.since), default=None):
        message = f"`{name}` needs kro {dotted(since)} or later"
        raise refusal("CEL_KRO_VERSION", message, upgrade_to(since))
    macros = {macro for macro, _ in MACROS}
    if name in macros:
        variables = "x" if (name, 2) in MACROS else "key, value"
        fix = f"give its variables and then its expression, as in `a.{name}({variables}, ...)`"
        raise refusal("CEL_UNKNOWN_FUNCTION", f"`{name}` is not called like this", fix)
    if isinstance(call.target, Var) and call.target.name not in names:
        name = f"{call.target.name}.{name}"
    known = [each for each in (*FUNCTIONS, *macros, "has", "cel.bind") if each[0].isalpha()]
    fix = _NAMES_OF_OTHER_LANGUAGES.get(name) or suggest(name, known)
    raise refusal("CEL_UNKNOWN_FUNCTION", f"kro has no function `{name}`", fix)


def no_fields(node: Select | Has, holder: Type) -> RenderError:
    fix = "read one item first, as in `[0]`" if isinstance(holder, ListOf) else "remove it"
    if str(holder) == "condition":
        fix = suggest(node.name, CONDITION_KEYS)
    message = f"{shown(node.operand)} is of type {holder}, which has no field `{node.name}`"
    return refusal("CEL_UNKNOWN_FIELD", message, fix)


def unknown_field(node: Select | Has, known: Collection[str]) -> RenderError:
    name = node.name
    fix = suggest(name, (x if x.isidentifier() else escape_field(x) or x for x in known))
    if dashed := [escape_field(x) for x in known if x.startswith(f"{name}-") and escape_field(x)]:
        fix = f"`-` subtracts, so a field with one is written as in `{dashed[0]}`"
    elif _YAML_BOOLEANS.get(name.lower()) in known:
        fix = f"quote `{name}` where it is declared, since YAML reads it as a boolean"
    return refusal("CEL_UNKNOWN_FIELD", f"{shown(node.operand)} has no field `{name}`", fix)


def hidden_field(node: Select | Has) -> RenderError:
    message = f"kro has no type for the field `{node.name}` of {shown(node.operand)}, and hides it"
    fix = f"write {shown(Select(Call('dyn', (node.operand,)), node.name))}"
    return refusal("CEL_UNKNOWN_FIELD", message, fix)


def not_iterable(node: Macro, found: Type) -> RenderError:
    message = f"`{node.name}` cannot go over {shown(node.target)}, which is of type {found}"
    return refusal("CEL_TYPE", message, _general_fix([found]) or "give it a list")


def mismatch(node: Node, given: Sequence[Type], signatures: list[list[Type]]) -> RenderError:
    takes = dict.fromkeys(f"({', '.join(map(str, each[:-1]))})" for each in signatures)
    fix = _general_fix(given) or f"give it {' or '.join(takes)}"
    match node:
        case Ternary():
            what = "`? :`"
            fix = "test a bool, and give both branches one type or wrap each in `dyn(...)`"
        case Index():
            what = "indexing"
            if isinstance(given[0], Placed | Struct):
                fix = 'read a field with a dot, or write `dyn(x)["name"]`'
        case Unary(operator) | Binary(operator):
            what = f"`{operator}`"
        case Call(function, _, target):
            what = f"`{function}`"
            if not signatures:
                fix = f"write `{function}(x)`" if target else f"write `x.{function}()`"
    types = ", ".join(map(str, given))
    return refusal("CEL_TYPE", f"{what} cannot be applied to ({types}) in {shown(node)}", fix)


def _general_fix(given: Sequence[Type]) -> str | None:
    if any(isinstance(each, OptionalOf) for each in given):
        return "give the optional a fallback with `.orValue(...)`"
    if set(given) == {INT, DOUBLE}:
        return "convert one side with `double(...)` or `int(...)`"
    if len(given) == 2 and STRING in given and {INT, DOUBLE} & set(given):
        return "convert one side with `string(...)` or `int(...)`"
    return None


def check_literal_arguments(call: Call, final: Callable[[Type], Type]) -> None:
    """A pattern or a format that can never work."""
    try:
        match call:
            case Call("matches" | "find" | "findAll", (Literal(str(pattern)), *_), Node()):
                _check_pattern(pattern)
            case Call("matches", (_, Literal(str(pattern))), None):
                _check_pattern(pattern)
            case Call("format", (ListLiteral(items),), Literal(str(template))):
                _check_format(template, [final(item.type) for item in items])
    except EvaluationError as error:
        fix = "match each clause to one value"
        if call.function != "format":
            fix = "correct the pattern; RE2 has neither look-around nor back-references"
        raise refusal("CEL_ARGUMENT", f"{error}, in {shown(call)}", fix) from None


def _check_pattern(pattern: str) -> None:
    from krender.expr.functions.regex import check_pattern

    check_pattern(pattern)


def _check_format(template: str, types: list[Type]) -> None:
    from krender.expr.functions.formatting import check_clause, clauses

    letters = clauses(template)
    if len(letters) != len(types):
        raise EvaluationError(f"format() has {len(letters)} clauses for {len(types)} values")
    for letter, type_ in zip(letters, types, strict=True):
        if type_ != DYN:
            check_clause(letter, str(type_).partition("(")[0])
