"""A spec's `validation=` and `immutable=` rules: checked as the API server will, and evaluated."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from krender.authoring.models.fields import at_field, model_fields, model_type
from krender.authoring.models.options import problem
from krender.authoring.models.shapes import Shape
from krender.authoring.models.source import field_location
from krender.authoring.models.values import to_json
from krender.core.diagnostics import Diagnostic, Location, Problems, user_location
from krender.core.frozen import frozen
from krender.core.simpleschema import IMMUTABLE_RULE
from krender.expr.types import ListOf, Struct

if TYPE_CHECKING:
    from krender.validation.rule_cost import Extent


@frozen
class _Place:
    repeats: int | None = 1  # the most values that an instance can have here; None for no limit
    has_old_value: bool = True

    def inside(self, container: Shape) -> _Place:
        limit = container.options.max_length
        unkeyed = isinstance(container.type, ListOf) and container.options.list_type != "map"
        repeats = None if self.repeats is None or limit is None else self.repeats * limit
        return _Place(repeats, self.has_old_value and not unkeyed)


def check_rules(cls: type) -> None:
    """Refuse the rules for which the API server would refuse the CRD."""
    _check_model(cls, _Place())


def unsatisfied_rules(cls: type, spec: dict[str, Any]) -> list[Diagnostic]:
    """The rules that a spec, as `to_cluster` gives it, breaks. Those on `oldSelf` are skipped."""
    return [
        replace(found, location=user_location() or found.location)
        for found in _broken(Shape(model_type(cls)), spec, "spec", None, is_default=False)
    ]


def _check_model(cls: type, place: _Place) -> None:
    problems = Problems()
    for field in model_fields(cls).values():
        with at_field(problems, cls, field.python_name):
            _check_shape(field.shape, place)
            default = to_json(field.default)
            for found in _broken(field.shape, default, "the default", None, is_default=True):
                raise problem("MODEL_INVALID_DEFAULT", found.message, "change one or the other")
    problems.raise_errors()


def _check_shape(shape: Shape, place: _Place) -> None:
    for text in (*shape.options.validation, *[IMMUTABLE_RULE] * shape.options.immutable):
        _check_rule(text, shape, place)
    if shape.item:
        _check_shape(shape.item, place.inside(shape))
    elif isinstance(shape.type, Struct) and shape.type.model:
        _check_model(shape.type.model, place)


def _check_rule(text: str, shape: Shape, place: _Place) -> None:
    from krender.validation.rule_cel import compile_rule
    from krender.validation.rule_cost import certainly_too_costly

    rule = compile_rule(text, shape.type)
    what = "`immutable=True`" if text == IMMUTABLE_RULE else f"the rule `{text}`"
    if rule.reads_old_value and not place.has_old_value:
        raise problem(
            "MODEL_INVALID_RULE",
            f"{what} needs the old value, which the API server cannot find in a plain list",
            'give the list list_type="map" and list_map_keys=[...], or put the rule on the list',
        )
    if rule.node and certainly_too_costly(rule.node, _extent(shape), place.repeats):
        raise problem(
            "MODEL_INVALID_RULE",
            f"{what} may cost more than the API server allows, so it would refuse the CRD",
            "give the strings and lists that it reads, and the lists around it, a `max_length=`",
        )


def _extent(shape: Shape) -> Extent:
    from krender.validation.rule_cost import Extent

    model = shape.type.model if isinstance(shape.type, Struct) else None
    fields = model_fields(model).values() if model else ()
    inner = {each.name: _extent(each.shape) for each in fields}
    required = [each.name for each in fields if each.required]
    item = _extent(shape.item) if shape.item else None
    return Extent(shape.type, shape.options.max_length, item, inner, required)


def _broken(
    shape: Shape, value: Any, path: str, location: Location | None, *, is_default: bool
) -> Iterator[Diagnostic]:
    if value is None:
        return
    for text in shape.options.validation:
        from krender.validation.rule_cel import compile_rule

        rule = compile_rule(text, shape.type)
        # The API server tries a default as both the new value and the old.
        if (is_default or not rule.reads_old_value) and (how := rule.failure(value)):
            message, fix = f"{path} {how} the rule `{text}`", "change the value, or the rule"
            yield Diagnostic("MODEL_RULE_FAILED", message, fix, location, path, sensitive=True)
    if shape.item and isinstance(value, list | dict):
        for key, each in enumerate(value) if isinstance(value, list) else value.items():
            yield from _broken(
                shape.item, each, f"{path}[{key!r}]", location, is_default=is_default
            )
    elif isinstance(shape.type, Struct) and (cls := shape.type.model):
        for field in model_fields(cls).values():
            at = field_location(cls, field.python_name) if _has_rules(field.shape) else None
            inner = value.get(field.name)
            yield from _broken(
                field.shape, inner, f"{path}.{field.name}", at, is_default=is_default
            )


def _has_rules(shape: Shape | None) -> bool:
    return shape is not None and (bool(shape.options.validation) or _has_rules(shape.item))
