"""A spec model as kro's SimpleSchema."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Any

from krender.authoring.models.fields import ModelField, at_field, model_fields
from krender.authoring.models.options import Options, bad_option, problem
from krender.authoring.models.shapes import Shape, unsupported
from krender.authoring.models.values import to_json
from krender.compile.field_rules import check_rules
from krender.core import keys
from krender.core.diagnostics import Problems
from krender.core.simpleschema import stored_json
from krender.expr.types import BOOL, DOUBLE, DYN, INT, STRING, ListOf, MapOf, Scalar, Struct

_SCALARS = {STRING: "string", INT: "integer", DOUBLE: "float", BOOL: "boolean"}
_MAX_NESTING = 16
# kro reads an RGD's JSON with a YAML parser, which refuses or alters these characters.
_LOST_IN_YAML = re.compile(r"[\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_EXACT_AS_FLOAT = 2**53  # a CRD keeps its bounds as floats


def simple_schema(cls: type) -> tuple[dict[str, Any], dict[str, Any]]:
    """The `spec` and the `types` of an RGD's schema."""
    writer = _Writer()
    for field in model_fields(cls).values():
        with at_field(writer.problems, cls, field.python_name):
            _refuse_reserved(field.name)
    spec = writer.struct(cls, stays_absent=False)
    with writer.problems.collecting():
        check_rules(cls)
    writer.problems.raise_errors()
    return spec, writer.types


def _refuse_reserved(name: str) -> None:
    if name == keys.ARTIFACT_BINDINGS_FIELD:
        raise problem(
            "KRO_RESERVED_SPEC_FIELD",
            f"`{name}` is where an instance keeps the outputs of its artifacts",
            "rename the field; to declare it unused, write @composition(artifact_bindings=True)",
        )


class _Writer:
    def __init__(self) -> None:
        self.types: dict[str, Any] = {}
        self.problems = Problems()

    def struct(self, cls: type, *, stays_absent: bool) -> dict[str, str]:
        """The model's fields.

        kro gives `default: {}` to a struct with a defaulted field and no required one, so that it
        appears unasked. Where it must not, its defaulted fields are marked required too. That asks
        nothing of an instance, since the API server fills in defaults before it validates.
        """
        fields = model_fields(cls).values()
        require_defaulted = stays_absent and not any(_listed(x, x.required) for x in fields)
        written = {}
        for field in fields:
            with at_field(self.problems, cls, field.python_name):
                written[field.name] = self._field(field, require_defaulted)
        return written

    def _field(self, field: ModelField, require_defaulted: bool) -> str:
        defaulted = field.default is not None
        required = _listed(field, field.required or (defaulted and require_defaulted))
        markers = ["required=true"] if required else []
        if field.bare and not field.shape.options.validation:
            markers.append("default={}")
        elif defaulted:
            markers.append(f"default={_default(to_json(field.default))}")
        type_name = self._type(field.shape, _capitalised(field.name), defaulted=defaulted)
        return _joined(type_name, [*markers, *_markers(field.shape)])

    def _type(self, shape: Shape, hint: str, *, defaulted: bool = False, depth: int = 0) -> str:
        if depth > _MAX_NESTING:
            message = f"kro nests lists and maps at most {_MAX_NESTING} deep"
            raise unsupported(message, "put the inner levels in a Model")
        match shape.type:
            case Scalar() as scalar:
                return _SCALARS[scalar]
            case Struct(model=type() as cls):
                # The API server would also hold kro's bare `{}` to the rules, and refuse the CRD.
                absent = shape.nullable or (bool(shape.options.validation) and not defaulted)
                return self._named(cls.__name__, self.struct(cls, stays_absent=absent))
            case MapOf() if shape.item == Shape(DYN):
                return "object"
            case ListOf() | MapOf() if shape.item:
                prefix = "[]" if isinstance(shape.type, ListOf) else "map[string]"
                return prefix + self._element(shape.item, f"{hint}Item", depth + 1)
        raise unsupported(
            "a spec can hold values of any type only inside an object",
            "name the type, or write dict[str, Any]",
        )

    def _element(self, shape: Shape, hint: str, depth: int) -> str:
        """An element takes markers only by way of a named type."""
        type_name, markers = self._type(shape, hint, depth=depth), list(_markers(shape))
        return self._named(hint, _joined(type_name, markers)) if markers else type_name

    def _named(self, wanted: str, definition: dict[str, str] | str) -> str:
        name = base = _capitalised(wanted)
        number = 1
        while self.types.setdefault(name, definition) != definition:
            number += 1
            name = f"{base}{number}"
        return name


def _listed(field: ModelField, otherwise: bool) -> bool:
    """Whether the CRD lists the field as required."""
    return otherwise if (given := field.shape.options.crd_required) is None else given


def _capitalised(name: str) -> str:
    """Never one of SimpleSchema's own type names, which are lower case."""
    word = re.sub(r"[^A-Za-z0-9]", "", name) or "Type"
    return word[0].upper() + word[1:]


def _joined(type_name: str, markers: list[str]) -> str:
    return f"{type_name} | {' '.join(markers)}" if markers else type_name


def _quoted(text: str) -> str:
    if lost := _LOST_IN_YAML.search(text):
        raise bad_option(
            f"kro cannot read the character U+{ord(lost[0]):04X} in a description, pattern or rule",
            "remove it; in a pattern or a rule, write its escape inside a raw string",
        )
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _default(value: Any) -> str:
    text = _LOST_IN_YAML.sub(lambda lost: f"\\u{ord(lost[0]):04x}", stored_json(value))
    # kro unquotes a string's marker, then puts it between JSON quotes as it is.
    return _quoted(text[1:-1]) if isinstance(value, str) else text


def _markers(shape: Shape) -> Iterator[str]:
    options = shape.options
    if isinstance(shape.type, Scalar) and shape.type.choices:
        yield f"enum={_quoted(','.join(map(_choice, shape.type.choices)))}"
    yield from _bounds(options, whole=shape.type == INT)
    yield from _lengths(options, "Items" if isinstance(shape.type, ListOf) else "Length")
    if options.pattern:
        yield f"pattern={_quoted(options.pattern)}"
    yield from _list_markers(shape)
    if options.immutable:
        yield "immutable=true"
    yield from (f"validation={_quoted(rule)}" for rule in options.validation)
    if options.description:
        yield f"description={_quoted(options.description)}"


def _choice(value: str | int) -> str:
    text = str(value)
    if not text or "," in text or text != text.strip() or not text.isprintable():
        raise unsupported(
            f"kro cannot list the choice {text!r}: it splits at commas, trims spaces, and takes"
            " nothing empty or unprintable",
            """rename the choice, or write str = Field(validation="self in ['a,b', '']")""",
        )
    if any(character in text for character in "<>&"):
        raise unsupported(
            f"with the choice {text!r}, kro would take every later change for a breaking one",
            """rename the choice, or write str = Field(validation="self in ['<', '>']")""",
        )
    return text


def _bounds(options: Options, *, whole: bool) -> Iterator[str]:
    if not whole and (options.gt is not None or options.lt is not None):
        raise bad_option(
            "kro's bounds are inclusive, so `gt` and `lt` cannot be said of a float",
            'use `ge` and `le`, or a rule such as validation="self > 0.0"',
        )
    low, high = _whole_bounds(options) if whole else (options.ge, options.le)
    if low is not None and high is not None and low > high:
        raise bad_option("no number lies within these bounds", "correct them")
    for marker, bound in (("minimum", low), ("maximum", high)):
        if bound is not None and abs(bound) > _EXACT_AS_FLOAT:
            raise bad_option(
                "the API server does not keep a bound beyond 2**53 exactly",
                "remove it, or state it with `validation=`",
            )
        if bound is not None:
            yield f"{marker}={bound!r}"


def _whole_bounds(options: Options) -> tuple[float | None, float | None]:
    """Inclusive bounds, or None where only the 64 bits limit the number."""
    lows, highs = [-(2**63)], [2**63 - 1]
    lows += [] if options.ge is None else [math.ceil(options.ge)]
    lows += [] if options.gt is None else [math.floor(options.gt) + 1]
    highs += [] if options.le is None else [math.floor(options.le)]
    highs += [] if options.lt is None else [math.ceil(options.lt) - 1]
    low, high = max(lows), min(highs)
    return None if low == lows[0] else low, None if high == highs[0] else high


def _lengths(options: Options, unit: str) -> Iterator[str]:
    if options.max_length is not None and (options.min_length or 0) > options.max_length:
        raise bad_option("`min_length` is above `max_length`", "correct them")
    if options.min_length is not None:
        yield f"min{unit}={options.min_length}"
    if options.max_length is not None:
        yield f"max{unit}={options.max_length}"


def _list_markers(shape: Shape) -> Iterator[str]:
    if shape.options.unique_items:
        yield "uniqueItems=true"
    elif shape.options.list_type:
        yield f"listType={shape.options.list_type}"
    if shape.item and isinstance(item := shape.item.type, Struct) and item.model:
        fields = model_fields(item.model)
        yield from (f"listMapKey={fields[key].name}" for key in shape.options.list_map_keys)
