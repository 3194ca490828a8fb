"""A custom object against the rest of its CRD: bounds, patterns, choices and CEL rules.

Names, types, listed values and required fields are checked with the kind's type.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from jsonschema import Draft4Validator, ValidationError, validators

from krender.checks.subjects import Subject
from krender.checks.values import UNKNOWN, Symbol, holds_unknown
from krender.core.diagnostics import RenderError
from krender.core.objects import Object
from krender.core.simpleschema import LIST_MAP_KEYS, LIST_TYPE, VALIDATIONS, with_defaults
from krender.expr.functions.regex import searcher
from krender.expr.values import EvaluationError

_Schema = Mapping[str, Any]
_TYPED = ("type", "enum", "required", "additionalProperties")
_DEMANDS = {
    "pattern": "must match `{}`",
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
    "minItems": "must have at least {} items",
    "maxItems": "must have at most {} items",
    "minProperties": "must have at least {} entries",
    "maxProperties": "must have at most {} entries",
    "oneOf": "must have exactly one of the forms {}",
    "anyOf": "must have one of the forms {}",
    "not": "must not have the form {}",
    LIST_TYPE: "has one item twice",
}


def check_custom(subject: Subject, obj: Object, schema: _Schema) -> None:
    given = {key: _plain(value) for key, value in obj.items() if key != "status"}
    try:
        errors = list(_Validator(schema).iter_errors(with_defaults(dict(schema), given)))
    except (AttributeError, TypeError, KeyError, ArithmeticError):
        return  # the CRD is malformed, which is reported where it is rendered
    for error in errors:
        keyword, steps = str(error.validator), tuple(error.absolute_path)
        if keyword in _TYPED or holds_unknown(error.instance) or _is_sealed(error.instance):
            continue
        # The library's own message would show the value, which may be a secret.
        demand = error.message if keyword == VALIDATIONS else _demand(keyword, error)
        field = f"`{next((x for x in reversed(steps) if isinstance(x, str)), subject.kind)}`"
        fix = "change the value, or bring the project's copy of the CRD up to date"
        subject.error("INVALID_VALUE", steps, f"{field} of {subject} {demand}", fix, demand)


def _plain(value: Any) -> Any:
    """Without expressions, whose types are too large to copy."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(_plain, value)]
    return UNKNOWN if isinstance(value, Symbol) else value


def _is_sealed(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("ENC[")


def _demand(keyword: str, error: ValidationError) -> str:
    wanted = error.validator_value
    if isinstance(error.schema, Mapping) and error.schema.get(f"exclusive{keyword.title()}"):
        return f"must be {'above' if keyword == 'minimum' else 'below'} {wanted}"
    shown = json.dumps(wanted) if isinstance(wanted, list | dict) else str(wanted)
    return _DEMANDS.get(keyword, f"breaks `{keyword}`").format(shown[:200])


def _pattern(_: Any, pattern: str, value: Any, _schema: _Schema) -> Iterator[ValidationError]:
    try:
        if isinstance(value, str) and not searcher(pattern)(value):
            yield ValidationError("")
    except EvaluationError:
        return


def _list_type(_: Any, type_: str, items: Any, schema: _Schema) -> Iterator[ValidationError]:
    if isinstance(items, list) and type_ in ("set", "map") and not holds_unknown(items):
        keys = schema.get(LIST_MAP_KEYS, ())
        named = ([x.get(key) for key in keys] if keys and type(x) is dict else x for x in items)
        if len({json.dumps(each, sort_keys=True) for each in named}) < len(items):
            yield ValidationError("")


def _rules(_: Any, rules: list[Any], value: Any, schema: _Schema) -> Iterator[ValidationError]:
    if value is None or holds_unknown(value) or _has_typed_text(schema, value):
        return
    for each in rules:
        if _is_broken(each["rule"], value):
            because = f": {each['message']}" if each.get("message") else f" `{each['rule']}`"
            yield ValidationError(f"breaks its CRD's rule{because}")


def _has_typed_text(schema: _Schema, value: Any) -> bool:
    """To a rule such text is a duration, a time or bytes."""
    if isinstance(value, dict):
        rest, known = schema.get("additionalProperties"), schema.get("properties", {})
        members = ((known.get(key, rest), each) for key, each in value.items())
        return any(isinstance(inner, dict) and _has_typed_text(inner, x) for inner, x in members)
    if isinstance(value, list):
        return any(_has_typed_text(schema.get("items", {}), each) for each in value)
    return schema.get("format") in ("duration", "date", "date-time", "byte")


@cache
def _parsed(rule: str) -> Any:
    from krender.expr.nodes import free_names
    from krender.expr.parser import parse

    try:
        node = parse(rule)
    except RenderError:
        return None
    # A name like `__namespace__` is an escaped one.
    return node if free_names(node) == ["self"] and "__" not in rule else None


def _is_broken(rule: str, value: Any) -> bool:
    """Only if it plainly gives false: krender's CEL is kro's, and not quite the API server's."""
    from krender.expr.evaluator import evaluate

    try:
        return (node := _parsed(rule)) is not None and evaluate(node, {"self": value}) is False
    except (EvaluationError, RenderError):
        return False


_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft4Validator,
    {"pattern": _pattern, LIST_TYPE: _list_type, VALIDATIONS: _rules, "$ref": None},
)
