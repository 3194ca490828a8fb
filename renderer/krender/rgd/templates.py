"""Evaluates the parts of one resource: its conditions, its iterators and its template."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from itertools import product
from typing import Any

from krender.core.frozen import frozen
from krender.core.objects import Object
from krender.expr.evaluator import evaluate
from krender.expr.nodes import free_names
from krender.expr.values import OMIT, EvaluationError, Missing, Unknown, kind_of, merge_unknowns
from krender.rgd.applied import Rejected, as_stored, reject_nulls, to_json
from krender.rgd.expansion import Problem
from krender.rgd.fields import type_of_field
from krender.rgd.graph import Expression, Resource

MAX_COLLECTION_SIZE = 1000  # kro's default

Scope = Mapping[str, Any]
_GUARD = "guard the read, as in `has(a.b)` or `a.?b.orValue(...)`, or give the field a value"


class Stuck(Exception):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.why)
        self.problem = problem


def all_hold(verdicts: Iterable[bool | Unknown]) -> bool | Unknown:
    """Stops at the first that is false, as kro does."""
    seen = []
    for verdict in verdicts:
        if verdict is False:
            return False
        if verdict is not True:
            seen.append(verdict)
    unknown = merge_unknowns(seen) if seen else None
    return True if unknown is None else unknown


@frozen
class Template:
    """Each method raises Stuck where kro would wait or fail."""

    resource: Resource
    instance_namespace: str | None
    observed_ids: Collection[str]
    bytes_allowed: bool

    def failure(self, path: str, why: str, fix: str) -> Stuck:
        return Stuck(Problem("fails", self.resource.id, path, why, fix))

    def included(self, scope: Scope) -> bool | Unknown:
        return all_hold(self._holds(each, scope) for each in self.resource.include_when)

    def ready(self, obj: Object) -> bool | Unknown:
        if not self.resource.ready_when:
            return True
        scope = {"each" if self.resource.for_each else self.resource.id: obj}
        try:
            return all_hold(self._holds(each, scope) for each in self.resource.ready_when)
        except Stuck as stuck:
            if stuck.problem.verdict == "fails":
                raise
            return False

    def objects(self, scope: Scope) -> list[Object] | Unknown:
        if not self.resource.for_each:
            return [self.object(scope)]
        if isinstance(rounds := self._rounds(scope), Unknown):
            return rounds
        return [self.object({**scope, **each}) for each in rounds]

    def _rounds(self, scope: Scope) -> list[dict[str, Any]] | Unknown:
        """The iterators' values for each object."""
        dimensions = []
        for expression in self.resource.for_each.values():
            items = self._value(expression, scope)
            if not isinstance(items, (list, Unknown)):
                why = f"forEach is given a value of type {kind_of(items)}"
                raise self.failure(expression.path, why, "give it a list, as in `.orValue([])`")
            if items == []:
                return []
            dimensions.append(items)
        if (unknown := merge_unknowns(dimensions)) is not None:
            return unknown
        lists = [items for items in dimensions if isinstance(items, list)]
        if (size := math.prod(map(len, lists))) > MAX_COLLECTION_SIZE:
            why = f"forEach gives {size} objects, and kro's limit is {MAX_COLLECTION_SIZE}"
            raise self.failure("forEach", why, "split them over several instances")
        return [dict(zip(self.resource.for_each, each, strict=True)) for each in product(*lists)]

    def object(self, scope: Scope) -> Object:
        try:
            obj: Object = self._filled(self.resource.body, scope)
            if not self.resource.external:
                if self.resource.generated:
                    reject_nulls(
                        obj.get("spec", {}), type_of_field(self.resource.type, "spec"), "spec"
                    )
                obj = as_stored(obj, self.resource.type)
        except Rejected as error:
            raise self.failure(error.path, error.why, error.fix) from None
        if "selector" not in obj["metadata"] or not self.resource.external:
            self._complete_identity(obj["metadata"])
        return obj

    def _complete_identity(self, metadata: Object) -> None:
        name = metadata.get("name")
        if not isinstance(name, (str, Unknown)) or name == "":
            raise self.failure("metadata.name", "the object has no name", "give it one")
        if self.resource.namespaced is False or metadata.get("namespace") not in (None, ""):
            return
        if self.instance_namespace not in (None, ""):
            metadata["namespace"] = self.instance_namespace
        elif self.resource.namespaced:
            why = "neither the object nor the instance has a namespace"
            raise self.failure("metadata.namespace", why, "set the object's namespace")

    def _filled(self, value: Any, scope: Scope) -> Any:
        if isinstance(value, Expression):
            return to_json(self._value(value, scope), value.path, bytes_allowed=self.bytes_allowed)
        if isinstance(value, dict):
            return {
                key: filled
                for key, item in value.items()
                if (filled := item if type(item) is str else self._filled(item, scope)) is not OMIT
            }
        if isinstance(value, (list, tuple)):
            return [filled for item in value if (filled := self._filled(item, scope)) is not OMIT]
        return value

    def _holds(self, expression: Expression, scope: Scope) -> bool | Unknown:
        value = self._value(expression, scope)
        if value is None and not (
            self.resource.for_each and expression in self.resource.ready_when
        ):
            return False  # an empty optional
        if not isinstance(value, (bool, Unknown)):
            why = f"a condition is of type {kind_of(value)}, not bool"
            raise self.failure(expression.path, why, "compare it, or end it in `.orValue(false)`")
        return value

    def _value(self, expression: Expression, scope: Scope) -> Any:
        try:
            return evaluate(expression.node, scope)
        except Missing as error:
            raise self._missing(expression, error) from None
        except EvaluationError as error:
            fix = "change the spec, or guard the expression against this value"
            raise self.failure(expression.path, str(error), fix) from None

    def _missing(self, expression: Expression, error: Missing) -> Stuck:
        id, path, names = self.resource.id, expression.path, free_names(expression.node)
        if expression in self.resource.include_when and set(names) <= {"schema"}:
            return self.failure(path, str(error), _GUARD)
        read = [name for name in error.variables if name in names] or names
        if any(name in self.observed_ids for name in read):
            fix = "add the field to the observed object, wait for it with readyWhen, or guard it"
            return Stuck(Problem("waits", id, path, str(error), fix))
        return Stuck(Problem("hangs", id, path, str(error), _GUARD))
