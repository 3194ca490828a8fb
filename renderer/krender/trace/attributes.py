"""`value.name`, checked against the model or the kind's schema."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from enum import Enum
from functools import cached_property, partial
from types import FunctionType, MethodType
from typing import Any

from krender.core.diagnostics import refuse, suggest
from krender.expr.nodes import Has, Select
from krender.expr.types import (
    BOOL,
    BYTES,
    DYN,
    STRING,
    Dyn,
    ListOf,
    MapOf,
    Scalar,
    Struct,
    hidden_from_cel,
)
from krender.schemas.counters import omitted_at_zero
from krender.trace import build, calls, comparisons, list_methods, mappings, runs, strings
from krender.trace.places import when
from krender.trace.reading import cases, lenient, narrow, read, type_name
from krender.trace.state import decide
from krender.trace.values import Choice, Sym, describe, path_of, untranslatable

_PYTHON_TYPES = {type_: cls for cls, type_ in build.TYPE_OF.items()}


def attribute(value: Any, name: str) -> Any:
    if isinstance(value, Sym) and narrow(value) is value:
        return _attribute(value, name)
    return cases(lambda x: _attribute(x, name) if isinstance(x, Sym) else getattr(x, name), value)


def class_of(value: Any) -> type:
    """The class that the value has for each instance."""
    if not isinstance(value, Sym):
        return type(value)
    match value._node.type:
        case Struct(model=model):
            return model or object
        case ListOf():
            return list
        case MapOf():
            return dict
        case type_ if type_ in _PYTHON_TYPES:
            return _PYTHON_TYPES[type_]
    raise untranslatable(
        f"the type of {describe(value)} is known only in the cluster",
        "give the field a type in its model, or add the kind's CRD to `crds` in krender.toml",
    )


def _attribute(value: Sym, name: str) -> Any:
    if (special := value._member(name)) is not None:
        return special
    type_ = value._node.type
    if isinstance(type_, Dyn):
        return Sym(Select(value._whole(), name), observed=True)
    if not isinstance(type_, Struct):
        return method(value, class_of(value), name)
    if name in type_.by_python_name:
        return field(value, type_.by_python_name[name])
    if type_.model is None or value._observed:
        return field(value, name)
    return _of_model(value, type_, type_.model, name)


def method(value: Sym, cls: type, name: str) -> Callable[..., Any]:
    known = methods_of(cls)
    if name in known or hasattr(cls, name):
        return partial(calls.method, cls, name, value)
    fix = f'read a key as `["{name}"]`' if cls is dict else suggest(name, known)
    message = f"{describe(value)} is a {type_name(value)}, which has no `{name}`"
    raise refuse("UNKNOWN_FIELD", message, fix=fix, path=path_of(Select(value._node, name)))


def methods_of(cls: type) -> dict[str, Callable[..., Any]]:
    if issubclass(cls, bytes):
        return {"decode": _decode}
    tables = {str: strings.METHODS, list | tuple: list_methods.METHODS, dict: mappings.METHODS}
    return next((table for kind, table in tables.items() if issubclass(cls, kind)), {})


def _decode(value: Sym, encoding: str = "utf-8") -> Any:
    match value._node:
        case node if getattr(node, "function", None) == "bytes":
            return Sym(node.args[0])  # type: ignore[attr-defined]
        case node if encoding.lower() in ("utf-8", "utf8") and node.type == BYTES:
            return Sym(build.call("string", STRING, node))
    return NotImplemented


def field(value: Sym, name: str) -> Any:
    """A field by its name in the cluster."""
    struct, node = value._node.type, value._whole()
    assert isinstance(struct, Struct)
    member = struct.members.get(name)
    if member is None and not struct.open:
        raise _unknown(value, name, list(struct.members))
    if member is None:
        return Sym(Select(node, name), observed=True)
    if hidden_from_cel(member.type) or member.inferred:
        # Absent means empty only where it is Kubernetes that leaves an empty one out.
        awaited = member.inferred and member.required and not isinstance(member.type, Scalar)
        return Sym(Select(build.dyn(node), name, type=member.type), observed=not awaited)
    selected = Select(node, name, type=member.type)
    if (zero := omitted_at_zero(struct, name)) is not None:
        return Sym(build.method(lenient(selected), "orValue", member.type, zero))
    if value._observed or struct.model is None:
        return read(selected, observed=True)
    if member.always_present:
        return narrow(read(selected))
    present = Has(node, name, type=BOOL)
    return narrow(read(selected)) if decide(present) else Choice(present, read(selected), None)


def _unknown(value: Sym, name: str, known: list[str]) -> Exception:
    return refuse(
        "UNKNOWN_FIELD",
        f"{describe(value)} ({value._node.type}) has no field `{name}`",
        fix=suggest(name, known),
        path=path_of(Select(value._node, name)),
    )


def _of_model(value: Sym, struct: Struct, model: type, name: str) -> Any:
    """A method, property or constant of the model's class."""
    names = [member.python_name or each for each, member in struct.members.items()]
    if name == "model_dump":
        return partial(model_dump, value)
    if name == "model_copy":
        return model(**{each: getattr(value, each) for each in names}).model_copy
    if not hasattr(model, name):
        raise _unknown(value, name, names)
    match inspect.getattr_static(model, name):
        case property(fget=getter) | cached_property(func=getter):
            return calls.apply(getter, value)
        case FunctionType() as function:
            return MethodType(function, value)
    return getattr(model, name)


def model_dump(value: Any, *, exclude_none: bool = False, **options: Any) -> Any:
    from krender.authoring.models.fields import model_fields

    if unknown := options.keys() - {"mode", "by_alias"}:
        message = f"`model_dump({unknown.pop()}=...)` has no translation"
        raise untranslatable(message, "pass the model itself, or build the dict field by field")

    def dump(each: Any) -> Any:
        return model_dump(each, exclude_none=exclude_none, **options)

    def one(each: Any) -> Any:
        if isinstance(each, Sym) and build.is_simple_type(each._node.type):
            return each
        cls = object if isinstance(each, Sym) and each._node.type == DYN else class_of(each)
        if cls is list:
            return runs.map_parts(runs.parts_of(each), lambda item: [dump(item)])
        if cls is dict:
            pairs = runs.map_parts(mappings.pairs(each), lambda pair: [(pair[0], dump(pair[1]))])
            return mappings.from_pairs(pairs)
        if not hasattr(cls, "model_fields"):
            return each.value if isinstance(each, Enum) and options.get("mode") == "json" else each
        pairs = []
        for name in model_fields(cls):
            held = dump(getattr(each, name))
            kept = build.negate(comparisons.equal(held, None)) if exclude_none else build.TRUE
            pairs.extend(when(kept, [(name, held)]))
        return mappings.from_pairs(pairs)

    return cases(one, value, none=True)
