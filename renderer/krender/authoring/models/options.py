"""What a field says beyond its type, gathered from `Field`, `pydantic.Field` and `Annotated`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any

import annotated_types
from pydantic.fields import FieldInfo

from krender.core.diagnostics import Diagnostic, RenderError, suggest
from krender.core.frozen import changed, frozen
from krender.expr.types import DOUBLE, INT, STRING, ListOf, Scalar, Struct, Type


@frozen
class Options:
    name: str | None = None
    description: str | None = None
    ge: float | None = None
    gt: float | None = None
    le: float | None = None
    lt: float | None = None
    min_length: int | None = None
    max_length: int | None = None
    pattern: str | None = None
    unique_items: bool = False
    list_type: str | None = None
    list_map_keys: tuple[str, ...] = ()
    immutable: bool = False
    validation: tuple[str, ...] = ()
    crd_required: bool | None = None

    def given(self) -> dict[str, Any]:
        return {name: x for name, x in vars(self).items() if x is not getattr(Options, name)}

    @property
    def is_set(self) -> bool:
        return self.unique_items or self.list_type == "set"


NO_OPTIONS = Options()
OPTION_NAMES = tuple(each.name for each in fields(Options))
_BOUNDS = ("ge", "gt", "le", "lt")
_LENGTHS = ("min_length", "max_length")
_FOR_LISTS = ("unique_items", "list_type", "list_map_keys")
# They say what holds here in any case.
_IDLE = {"strict": True, "allow_inf_nan": False}


def problem(code: str, message: str, fix: str) -> RenderError:
    """A refusal that the caller will place at the field's line."""
    return RenderError(Diagnostic(code, message, fix))


def bad_option(message: str, fix: str) -> RenderError:
    return problem("MODEL_INVALID_OPTION", message, fix)


def merged(options: Options, metadata: Iterable[object]) -> Options:
    for item in metadata:
        for name, value in _settings(item):
            kept = options.validation + value if name == "validation" else value
            options = changed(options, **{name: kept})
    return options


def _settings(item: object) -> Iterator[tuple[str, Any]]:
    if isinstance(item, Options):
        yield from item.given().items()
    elif isinstance(item, FieldInfo):
        if item.alias or item.validation_alias or item.serialization_alias:
            raise bad_option("an alias does not reach the cluster", 'write Field(name="...")')
        if item.description is not None:
            yield "description", item.description
        for each in item.metadata:
            yield from _settings(each)
    elif isinstance(item, annotated_types.GroupedMetadata):
        for each in item:
            yield from _settings(each)
    elif isinstance(item, annotated_types.BaseMetadata):
        yield from _constraints(item)
    elif hasattr(item, "__get_pydantic_core_schema__") or hasattr(item, "func"):
        raise problem(
            "MODEL_RUNS_PYTHON",
            f"the cluster cannot run {type(item).__name__}",
            'state the rule in CEL, as in Field(validation="self > 0")',
        )


def _constraints(item: Any) -> Iterator[tuple[str, Any]]:
    slots = getattr(type(item), "__dataclass_fields__", None) or vars(item)
    for name in slots:
        if (value := getattr(item, name)) is None:
            continue
        if name in OPTION_NAMES:
            yield name, value
        elif name not in _IDLE or value is not _IDLE[name]:
            raise bad_option(
                f"the cluster has no constraint like `{name}`",
                'state the rule in CEL, as in Field(validation="self % 2 == 0")',
            )


def check_options(options: Options, type_: Type) -> None:
    """Refuse options that are malformed, or that mean nothing for the type."""
    if options is NO_OPTIONS:
        return
    for name, value in options.given().items():
        if expected := _expected(name, value):
            raise bad_option(f"`{name}` must be {expected}", f"correct `{name}=`")
        if needed := _needed_type(name, type_):
            raise bad_option(
                f"`{name}` is for {needed}, and this is {type_}",
                "remove it, put it on the elements with Annotated[...], or use `validation=`",
            )
    if isinstance(type_, ListOf):
        _check_list_type(options, type_.item)


def _expected(name: str, value: Any) -> str | None:
    if name in _BOUNDS:
        finite = type(value) is int or (type(value) is float and math.isfinite(value))
        return None if finite else "a finite number"
    if name in _LENGTHS:
        return None if type(value) is int and 0 <= value < 2**63 else "a whole number, 0 or more"
    if name in ("unique_items", "immutable", "crd_required"):
        return None if type(value) is bool else "True or False"
    if name == "list_type":
        return None if value in ("atomic", "set", "map") else '"atomic", "set" or "map"'
    if name in ("validation", "list_map_keys"):
        return None if all(isinstance(each, str) for each in value) else "one or more strings"
    return None if isinstance(value, str) else "a string"


def _needed_type(name: str, type_: Type) -> str | None:
    if name in _BOUNDS and type_ not in (INT, DOUBLE):
        return "numbers"
    if name in _LENGTHS and type_ != STRING and not isinstance(type_, ListOf):
        return "strings and lists"
    if name == "pattern" and type_ != STRING:
        return "strings"
    if name in _FOR_LISTS and not isinstance(type_, ListOf):
        return "lists"
    return None


def _check_list_type(options: Options, item: Type) -> None:
    by_key = 'write list_type="map", list_map_keys=["name"]'
    if options.unique_items and options.list_type not in (None, "set"):
        raise bad_option('`unique_items` means list_type="set"', "remove one of the two")
    if options.is_set and not isinstance(item, Scalar | ListOf):
        raise bad_option("the API server cannot keep a set of objects", f"for models, {by_key}")
    if (options.list_type == "map") != bool(options.list_map_keys):
        raise bad_option('list_type="map" and `list_map_keys` need each other', by_key)
    if len(set(options.list_map_keys)) < len(options.list_map_keys):
        raise bad_option("`list_map_keys` names a field twice", "name each once")
    for key in options.list_map_keys:
        _check_map_key(key, item)


def _check_map_key(key: str, item: Type) -> None:
    if not isinstance(item, Struct):
        raise bad_option('list_type="map" is for a list of models', "write unique_items=True")
    members = {member.python_name or name: member for name, member in item.members.items()}
    if key not in members:
        raise bad_option(f"{item} has no field `{key}` to be a key", suggest(key, members))
    if not (members[key].always_present and isinstance(members[key].type, Scalar)):
        raise bad_option(
            f"the key `{key}` must be a string, number or bool that is never None",
            "make it required, or give it a default",
        )
