"""Models whose fields are given symbolic values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from krender.authoring.models.shapes import Shape
from krender.authoring.models.values import Reader, fill
from krender.core.diagnostics import user_location
from krender.expr.types import DOUBLE, INT, Scalar
from krender.trace.values import Sym, holds_symbolic, is_irregular, running

if TYPE_CHECKING:
    from krender.authoring.models import Model


def note_place(model: type) -> None:
    """So that a refused status field is reported at the `return` that gave it."""
    if (places := getattr(running.trace, "made_at", None)) is not None:
        places[model] = user_location()


def fill_symbolic(model: Model, values: Mapping[str, Any]) -> None:
    reader = _SymbolicReader(cluster=False)
    checked = reader.fields(type(model), values, type(model).__name__)
    reader.raise_problems()
    fill(model, checked)


class _SymbolicReader(Reader):
    """Checks a symbolic value by its type alone; bounds are for the cluster to check."""

    def value(self, shape: Shape, value: Any, path: str) -> Any:
        from krender.trace import numbers, reading
        from krender.trace.fitting import Fitter

        if not holds_symbolic(value):
            return super().value(shape, value, path)
        if not is_irregular(value):
            return self.typed(shape, value, path)
        fitter = Fitter(sensitive=True)
        (fitter.fit if shape.nullable else fitter.required)(value, shape.type, path)
        self.problems.extend(fitter.problems.found)

        def converted(each: Any) -> Any:
            if shape.type == DOUBLE and reading.type_of(each) == INT:
                return numbers.to_float(each)
            if isinstance(each, Sym) and isinstance(shape.type, Scalar) and shape.type.enum:
                return reading.read(replace(each._node, type=shape.type))
            return each

        return value if self.problems else reading.cases(converted, value, none=True)
