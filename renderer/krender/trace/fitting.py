"""A traced value, checked against the field that it fills, as a template.

A template is JSON whose leaves may be nodes. None means "left out": kro cannot drop one key of a
template without `omit()`, so there the whole parent becomes one expression. Since kro checks
nothing inside such an expression, everything is checked here.
"""

from __future__ import annotations

import base64
import enum
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from krender.core.diagnostics import (
    Diagnostic,
    Problems,
    RenderError,
    refuse,
    suggest,
    user_location,
)
from krender.expr.access import step
from krender.expr.nodes import Entry, Node, Ternary
from krender.expr.types import BYTES, DOUBLE, DYN, INT, STRING, Dyn, ListOf, MapOf, Struct, Type
from krender.schemas.required import is_enforced
from krender.trace import build, dynamic_maps, mappings, runs
from krender.trace.compatibility import incompatibility
from krender.trace.reading import narrow, plain, python_name, type_name, unguarded
from krender.trace.state import assuming, decide, settled
from krender.trace.values import ABSENT, Choice, Sym, has_runs, mismatch, untranslatable

Template = Any


class Fitted(NamedTuple):
    present: Node
    content: Template


LEFT_OUT = Fitted(build.FALSE, None)
_CONVERT = {
    "string": "convert it with `str()` or an f-string",
    "int": "convert it with `int()`",
    "double": "convert it with `float()`",
}


class Fitter:
    def __init__(self, *, can_omit: bool = False, sensitive: bool = False) -> None:
        self.can_omit, self.sensitive = can_omit, sensitive
        self.problems = Problems()

    def fit(self, value: Any, expected: Type, path: str) -> Fitted:
        """Keeps a refusal and goes on, so that one run finds them all."""
        try:
            return self._fit(value, expected, path)
        except RenderError as error:
            for each in error.diagnostics:
                where = user_location(path)
                self.problems.add(
                    replace(each, location=where, path=path, sensitive=self.sensitive)
                )
            return Fitted(build.TRUE, "")

    def required(self, value: Any, expected: Type, path: str) -> Template:
        present, content = self.fit(value, expected, path)
        if not decide(present):
            self.problems.add(*_not_given(present, path).diagnostics)
        return content

    def _fit(self, value: Any, expected: Type, path: str) -> Fitted:
        if (kind := type(value)) is str and expected is STRING:
            return Fitted(build.TRUE, value)
        if kind is dict and type(expected) in (Struct, MapOf):
            return Fitted(build.TRUE, self._mapping(value, expected, path))
        if kind is list and type(expected) is ListOf:
            return Fitted(build.TRUE, self._list(runs.parts_of(value), expected, path))
        if kind is Choice:
            return self._choice(value, expected, path)
        if value is ABSENT or (value := narrow(value)) is None:
            return LEFT_OUT
        if isinstance(value, Sym):
            return Fitted(build.TRUE, _expression(value._whole(), expected, path))
        if hasattr(type(value), "model_fields"):
            value = _as_entries(value)
        if isinstance(value, Mapping) and _takes(expected, MapOf | Struct):
            return Fitted(build.TRUE, self._mapping(value, expected, path))
        if isinstance(value, (list, tuple)) and _takes(expected, ListOf):
            return Fitted(build.TRUE, self._list(runs.parts_of(value), expected, path))
        return Fitted(build.TRUE, _constant(value, expected))

    def _choice(self, choice: Choice, expected: Type, path: str) -> Fitted:
        test = settled(choice._test)
        if (holds := decide(test)) is not None:
            return self._fit(choice._then if holds else choice._otherwise, expected, path)
        with assuming(test):
            then = self._fit(choice._then, expected, path)
        with assuming(build.negate(test)):
            otherwise = self._fit(choice._otherwise, expected, path)
        present = settled(build.ternary(test, then.present, otherwise.present))
        if build.FALSE in (then.present, otherwise.present):
            return Fitted(present, (otherwise if then.present == build.FALSE else then).content)
        return Fitted(present, _blend(test, then.content, otherwise.content, expected))

    def entries(self, given: Mapping[Any, Any], expected: Type, path: str) -> dict[str, Fitted]:
        """Each entry that may be there, for a dict whose keys are known."""
        fitted = {}
        members = expected.members if type(expected) is Struct else {}
        closed = type(expected) is Struct and not expected.open
        for key, value in given.items():
            name = key if type(key) is str else key_text(key)
            if (member := members.get(name)) and value is None:
                continue
            inner = step(path, name)
            if member is None and closed:
                message, fix = f"{expected} has no field `{name}`", suggest(name, members)
                where = user_location(inner)
                self.problems.add(
                    Diagnostic("UNKNOWN_FIELD", message, fix, where, inner, "error", self.sensitive)
                )
                continue
            entry = self.fit(value, member.type if member else type_at(expected, name), inner)
            if entry.present is build.TRUE or entry.present != build.FALSE:
                fitted[name] = entry
        # A required field that is misspelt has been reported once already.
        if type(expected) is Struct and (not closed or given.keys() <= members.keys()):
            self._check_required(fitted, expected, path)
        return fitted

    def _check_required(self, fitted: dict[str, Fitted], struct: Struct, path: str) -> None:
        for name in struct.needed:
            present = fitted[name].present if name in fitted else build.FALSE
            if present is not build.TRUE and name != "apiGroup":
                for each in (
                    () if decide(present) else _not_given(present, step(path, name)).diagnostics
                ):
                    lenient = present == build.FALSE and not is_enforced(struct, name)
                    severity = "warning" if lenient else "error"
                    self.problems.add(replace(each, severity=severity, sensitive=self.sensitive))  # type: ignore[arg-type]

    def _mapping(self, value: Mapping[Any, Any], expected: Type, path: str) -> Template:
        if (known := mappings.known_entries(value)) is None:
            if isinstance(expected, Struct) and not expected.open:
                raise untranslatable(
                    f"the fields of {expected} cannot be chosen by a symbolic key",
                    "write each field by name",
                )
            item = type_at(expected, "")
            leaf = lambda each: self._as_node(each, item, f"{path}[...]")  # noqa: E731
            return seal(dynamic_maps.merged(mappings.pairs(value), leaf, item), expected)
        fitted = self.entries(known, expected, path)
        always = {
            key: content for key, (present, content) in fitted.items() if present is build.TRUE
        }
        if len(always) == len(fitted):
            return always
        if self.can_omit or all(each.present == build.TRUE for each in fitted.values()):
            return {key: omitting(each, type_at(expected, key)) for key, each in fitted.items()}
        return seal(_map_node(fitted, expected), expected)

    def _as_node(self, value: Any, expected: Type, path: str) -> tuple[Node, Node]:
        present, content = self.fit(value, expected, path)
        return present, as_node(content, expected)

    def _list(self, parts: runs.Parts, expected: Type, path: str) -> Template:
        item = type_at(expected, "")
        if not has_runs(parts):
            fitted = [self.fit(each, item, step(path, n)) for n, each in enumerate(parts)]
            fitted = [each for each in fitted if each.present != build.FALSE]
            if self.can_omit or all(each.present == build.TRUE for each in fitted):
                return [omitting(each, item) for each in fitted]
        node = runs.rows(parts, lambda each, _: self._as_node(each, item, f"{path}[...]"), item)
        return seal(node, expected)


def _takes(expected: Type, kinds: Any) -> bool:
    return isinstance(expected, kinds) or (isinstance(expected, Dyn) and not expected.only)


def _as_entries(model: Any) -> dict[str, Any]:
    from krender.authoring.models.fields import model_fields

    return {field.name: getattr(model, name) for name, field in model_fields(type(model)).items()}


def key_text(key: Any) -> str:
    if not isinstance(text := plain(key.value if isinstance(key, enum.Enum) else key), str):
        raise mismatch(f"a key must be a str, not {type_name(key)}", "convert it with `str()`")
    return text


def type_at(parent: Type, key: str) -> Type:
    if type(parent) is Struct:
        return member.type if (member := parent.members.get(key)) else DYN
    if type(parent) is ListOf:
        return parent.item
    return parent.value if type(parent) is MapOf else DYN


def _not_given(present: Node, path: str) -> RenderError:
    if present != build.FALSE:
        return unguarded(present, path)
    name = path.rpartition(".")[2]
    return refuse("MISSING_FIELD", f"`{name}` is required", fix=f"give `{name}`", path=path)


def _wrong_type(given: str, expected: Type) -> RenderError:
    wanted = "base64 text" if expected == BYTES else python_name(expected)
    fix = _CONVERT.get(getattr(expected, "name", ""), f"give a value of type {wanted}")
    return mismatch(f"this field takes {wanted}, and is given {given}", fix)


def _constant(value: Any, expected: Type) -> Any:
    value = plain(value.value if isinstance(value, enum.Enum) else value)
    if type(value) not in (bool, int, float, str):
        if isinstance(value, (set, frozenset)):
            raise mismatch("a set has no order", "write `sorted(...)`")
        if hasattr(value, "_members") and hasattr(value, "bind"):
            raise mismatch("this contract is not bound", "pass the result of `Name(...).bind()`")
        raise _wrong_type(type_name(value), expected)
    if incompatibility(build.literal(value).type, expected) is not None:
        raise _wrong_type(type_name(value), expected)
    choices = getattr(expected, "choices", ())
    if choices and value != "" and value not in choices:
        fix = suggest(str(value), map(str, choices))
        raise refuse("INVALID_VALUE", "the value is not one that this field takes", fix=fix)
    if expected == BYTES:
        try:
            base64.b64decode("".join(str(value).splitlines()), validate=True)
        except ValueError:
            fix = "encode it, or put a Secret's plain text under `stringData`"
            raise refuse("INVALID_VALUE", "this field takes base64 text", fix=fix) from None
    return value


def _expression(node: Node, expected: Type, path: str) -> Node:
    if node.type is expected is STRING and type(node) is not Ternary:
        return node
    match incompatibility(node.type, expected):
        case None:
            pass
        case "":
            raise _wrong_type(python_name(node.type), expected)
        case why:
            raise mismatch(
                f"the value does not fit this field: {why}", "give its fields one by one"
            )
    if isinstance(node, Ternary):
        for side in (node.then, node.otherwise):
            if hasattr(side, "value"):
                _constant(side.value, expected)
            else:
                _expression(side, expected, path)
    if node.type == INT and expected == DOUBLE:
        return build.call("double", DOUBLE, node)
    return seal(node, expected)


def seal(node: Node, expected: Type) -> Node:
    """The node in a form that kro's own check, which refuses much that fits, lets through."""
    exact = node.type == expected and build.is_simple_type(expected)
    return (
        node
        if exact or isinstance(node.type, Dyn) or isinstance(expected, Dyn)
        else build.dyn(node)
    )


def omitting(fitted: Fitted, expected: Type) -> Template:
    if fitted.present == build.TRUE:
        return fitted.content
    return Ternary(fitted.present, as_node(fitted.content, expected), build.call("omit", DYN))


def as_node(content: Template, expected: Type) -> Node:
    if isinstance(content, Node):
        return content
    if isinstance(content, dict):
        return _map_node({key: Fitted(build.TRUE, each) for key, each in content.items()}, expected)
    if isinstance(content, list):
        items = [as_node(each, type_at(expected, "")) for each in content]
        return build.list_of(items, _common_type(items, expected))
    return build.literal(float(content) if expected == DOUBLE and type(content) is int else content)


def _common_type(nodes: list[Node], parent: Type) -> Type:
    item = type_at(parent, "")
    return item if build.is_simple_type(item) and all(n.type == item for n in nodes) else DYN


def _map_node(fitted: Mapping[str, Fitted], expected: Type) -> Node:
    nodes = {key: as_node(each.content, type_at(expected, key)) for key, each in fitted.items()}
    entries = [
        Entry(build.literal(key), node)
        if (present := fitted[key].present) == build.TRUE
        else Entry(build.literal(key), build.optional(present, node), optional=True)
        for key, node in nodes.items()
    ]
    return build.map_of(entries, _common_type(list(nodes.values()), expected))


def _blend(test: Node, then: Template, otherwise: Template, expected: Type) -> Template:
    """One template for both, with the test as far inside as it can go."""
    if isinstance(then, dict) and isinstance(otherwise, dict) and then.keys() == otherwise.keys():
        return {
            key: _blend(test, then[key], otherwise[key], type_at(expected, key)) for key in then
        }
    if isinstance(then, list) and isinstance(otherwise, list) and len(then) == len(otherwise):
        item = type_at(expected, "")
        return [_blend(test, *pair, item) for pair in zip(then, otherwise, strict=True)]
    first, second = as_node(then, expected), as_node(otherwise, expected)
    return then if first == second else seal(build.ternary(test, first, second), expected)
