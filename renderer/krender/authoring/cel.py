"""Explicit CEL, parsed and checked like any other expression, and kro's own functions."""

from __future__ import annotations

import builtins
import re
import typing
from dataclasses import replace
from typing import Any, TypeVar, overload

from krender.authoring.raw_cel import checked, import_text, read_strictly
from krender.core.diagnostics import refuse
from krender.expr.nodes import Call, Node
from krender.expr.types import DYN, STRING, ListOf, MapOf, Type
from krender.trace import build, mappings, runs, text
from krender.trace.fitting import Fitter, as_node
from krender.trace.graph import MEANT_CONSTANT, ONE_BY_ONE
from krender.trace.reading import narrow, type_name, type_of
from krender.trace.session import session
from krender.trace.values import Sym, mismatch

__all__ = [
    "awaited",
    "base64",
    "builtin_condition",
    "call",
    "constant",
    "expr",
    "hash",
    "json",
    "lists",
    "merge",
    "method",
    "omit",
    "one_by_one",
    "random",
    "template",
]

_T = TypeVar("_T")


def _type(python: Any) -> Type:
    from krender.authoring.models.fields import model_type
    from krender.authoring.models.shapes import shape_of

    if python in (list, dict):
        return ListOf(DYN) if python is list else MapOf(DYN)
    return build.TYPE_OF.get(python) or shape_of(python, model_type).type


def _natural_type(value: Any) -> Type:
    value = narrow(value)
    if isinstance(value, list | tuple):
        return ListOf(runs.scalar_type(runs.parts_of(value)) or DYN)
    if isinstance(value, dict):
        return MapOf(runs.scalar_type(mappings.values(value)) or DYN)
    return type_of(value) or DYN


def _node(value: Any) -> Node:
    if isinstance(known := narrow(value), Sym):
        return known._whole()
    if known is None or isinstance(known, bytes):
        return build.literal(known)
    fitter, type_ = Fitter(), _natural_type(known)
    node = as_node(fitter.required(value, type_, "cel"), type_)
    fitter.problems.raise_errors()
    return node


@overload
def expr(*parts: Any, type: builtins.type[_T], guarded: bool = True) -> _T: ...
@overload
def expr(*parts: Any, type: None = None, guarded: bool = True) -> Any: ...
def expr(*parts: Any, type: Any = None, guarded: bool = True) -> Any:
    """CEL text, with references and other values between its pieces.

    Each str is CEL source. `type` is needed only where CEL cannot tell it. With `guarded=False`
    it may read an optional field or a conditional resource with no guard, and kro waits for it.
    """
    run, source = session("`cel.expr`"), []
    values: dict[str, Node] = {}
    for part in parts:
        if not isinstance(part, str):
            values[name := f"_value{len(values)}"] = _node(part)
        source.append(part if isinstance(part, str) else f" {name} ")
    declared = None if type is None else _type(type)
    return import_text(run, "".join(source), values, declared, guarded=guarded)


def awaited(field: _T | None) -> _T:
    """A field as bare CEL reads it: while it is absent kro waits, and it is never None or zero."""
    return typing.cast(_T, read_strictly(field))


def template(pattern: str, *values: Any) -> str:
    """Text with a value for each `%s`, converted by CEL's `string()`. `%%` is a percent sign."""
    pieces = [""]
    for part in re.split("(%[%s])", pattern):
        if part == "%s":
            pieces.append("")
        else:
            pieces[-1] += "%" if part == "%%" else part
    if len(pieces) != len(values) + 1:
        message = f"the template has {len(pieces) - 1} `%s` and is given {len(values)} values"
        raise refuse("CEL_TEMPLATE", message, fix="give one value for each `%s`")
    texts = [each if type_of(narrow(each)) == STRING else call("string", each) for each in values]
    mixed = [part for pair in zip(pieces, [*texts, ""], strict=True) for part in pair]
    return typing.cast(str, text.joined(mixed))


def constant(value: _T) -> _T:
    """A constant that is really meant for a status field."""
    node = _node(value)
    return typing.cast(_T, Sym(Call(MEANT_CONSTANT, (node,), type=node.type)))


def one_by_one(items: list[Any]) -> list[Any]:
    """A status list whose items kro writes as each becomes known, not once they all are."""
    node = _node(items)
    return typing.cast("list[Any]", Sym(Call(ONE_BY_ONE, (node,), type=node.type)))


def call(function: str, *args: Any) -> Any:
    """Any function that kro has, such as `cel.call("quantity", spec.size)`. A str is a value."""
    return Sym(checked(session("`cel`"), Call(function, tuple(map(_node, args)))))


def method(target: Any, function: str, *args: Any) -> Any:
    """`target.function(args)` in CEL, such as `cel.method(spec.name, "matches", "^a")`."""
    return Sym(checked(session("`cel`"), Call(function, tuple(map(_node, args)), _node(target))))


def merge(first: dict[str, _T], second: dict[str, _T]) -> dict[str, _T]:
    return typing.cast("dict[str, _T]", method(first, "merge", second))


def omit() -> Any:
    """Leaves out the key or the element. None does the same, with or without the gate."""
    if not session("`cel.omit`").can_omit:
        message, fix = "`omit()` needs the gate CELOmitFunction", "write None, which needs no gate"
        raise refuse("KRO_TOO_OLD", message, fix=fix)


def builtin_condition(name: str) -> Any:
    """One of kro's own conditions of the instance, for a `Condition` to read."""
    run = session("`cel.builtin_condition`")
    if not isinstance(name, str):
        raise mismatch(f"a condition's name is a constant, not {type_name(name)}", 'write "Ready"')
    found = checked(run, Call("runtime.condition", (run.schema, build.literal(name))))
    return Sym(replace(found, type=DYN))


class base64:
    @staticmethod
    def encode(data: bytes | str) -> str:
        given = call("bytes", data) if type_of(narrow(data)) == STRING else data
        return typing.cast(str, call("base64.encode", given))

    @staticmethod
    def decode(encoded: str) -> bytes:
        return typing.cast(bytes, call("base64.decode", encoded))


class hash:
    """Each gives bytes, which `cel.base64.encode` turns into text."""

    @staticmethod
    def fnv64a(value: str) -> bytes:
        return typing.cast(bytes, call("hash.fnv64a", value))

    @staticmethod
    def md5(value: str) -> bytes:
        return typing.cast(bytes, call("hash.md5", value))

    @staticmethod
    def sha256(value: str) -> bytes:
        return typing.cast(bytes, call("hash.sha256", value))


class json:
    @staticmethod
    def marshal(value: Any) -> str:
        """Not `json.dumps`: keys are sorted, there are no spaces, and `1.0` is `1`."""
        return typing.cast(str, call("json.marshal", value))

    @staticmethod
    def unmarshal(document: str) -> Any:
        return call("json.unmarshal", document)


class lists:
    @staticmethod
    def insertAtIndex(items: list[_T], index: int, item: _T) -> list[_T]:
        return typing.cast("list[_T]", call("lists.insertAtIndex", items, index, item))

    @staticmethod
    def removeAtIndex(items: list[_T], index: int) -> list[_T]:
        return typing.cast("list[_T]", call("lists.removeAtIndex", items, index))

    @staticmethod
    def setAtIndex(items: list[_T], index: int, item: _T) -> list[_T]:
        return typing.cast("list[_T]", call("lists.setAtIndex", items, index, item))


class random:
    """The same seed always gives the same result. Seed with `meta.uid` for one per instance."""

    @staticmethod
    def seededInt(low: int, high: int, seed: str) -> int:
        return typing.cast(int, call("random.seededInt", low, high, seed))

    @staticmethod
    def seededString(length: int, seed: str) -> str:
        return typing.cast(str, call("random.seededString", length, seed))
