"""An instance's status, as kro works it out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from krender.core.objects import Object
from krender.expr.evaluator import evaluate
from krender.expr.values import OMIT, EvaluationError, Missing, Unknown, merge_unknowns
from krender.rgd.applied import Rejected, to_json
from krender.rgd.expansion import Problem
from krender.rgd.graph import Expression, Graph

_FIX = "guard the expression against this value"


def instance_status(
    graph: Graph, scope: Mapping[str, Any], ready: bool | Unknown
) -> tuple[Object, list[Problem]]:
    problems: list[Problem] = []
    fields = _tree(graph.status, scope, problems)
    status = {} if fields is OMIT else fields
    status.pop("state", None)  # kro overwrites it
    if graph.conditions:
        schema = {**scope["schema"], "status": {"conditions": _built_in_conditions(ready)}}
        found = [_tree(each, {**scope, "schema": schema}, problems) for each in graph.conditions]
        status["conditions"] = _conditions(found, problems)
    return status, problems


def _tree(value: Any, scope: Mapping[str, Any], problems: list[Problem]) -> Any:
    """OMIT for a field whose data is missing, and for a parent of only such. Nulls are pruned."""
    if isinstance(value, dict):
        fields = {key: _tree(item, scope, problems) for key, item in value.items()}
        written = {key: item for key, item in fields.items() if item is not OMIT}
        return {key: item for key, item in written.items() if item is not None} if written else OMIT
    if isinstance(value, list):
        items = [_tree(item, scope, problems) for item in value]
        while items and items[-1] is OMIT:
            items.pop()
        return [None if item is OMIT else item for item in items] or OMIT
    if not isinstance(value, Expression):
        return OMIT
    try:
        return to_json(evaluate(value.node, scope), value.path, bytes_allowed=False)
    except Missing:
        return OMIT
    except EvaluationError as error:
        problems.append(Problem("fails", "status", value.path, str(error), _FIX))
    except Rejected as error:
        problems.append(Problem("fails", "status", error.path, error.why, error.fix))
    return OMIT


def _conditions(results: list[Any], problems: list[Problem]) -> list[Any]:
    flat = [x for each in results for x in (each if isinstance(each, list) else [each])]
    conditions = [each for each in flat if each is not OMIT]
    known = [each for each in conditions if not isinstance(each, Unknown)]
    if not all(isinstance(each, dict) and "type" in each for each in known):
        fix = "make each with `runtime.newCondition`"
        problems.append(Problem("fails", "status", "conditions", "an entry is no condition", fix))
        return []
    counts = Counter(each["type"] for each in known if isinstance(each["type"], str))
    for name in (name for name, count in counts.items() if count > 1):
        why = f"two conditions have the type {name}"
        problems.append(Problem("fails", "status", "conditions", why, "give each its own"))
    return [
        each if isinstance(each, Unknown) else {k: v for k, v in each.items() if v != ""}
        for each in conditions
    ]


def _built_in_conditions(ready: bool | Unknown) -> list[Object]:
    def condition(name: str, holds: bool | Unknown, reason: str, message: str) -> Object:
        if holds is True:
            return {"type": name, "status": "True", "reason": reason, "message": message}
        unknown = merge_unknowns([holds])
        text = Unknown((f"the message of kro's condition {name}",))
        if unknown is None:
            return {"type": name, "status": "False", "reason": "NotReady", "message": text}
        return {"type": name, "status": unknown, "reason": unknown, "message": text}

    managed = "instance is properly managed with finalizers and labels"
    resolved = "runtime graph created and all resources resolved"
    return [
        condition("InstanceManaged", True, "Managed", managed),
        condition("GraphResolved", True, "Resolved", resolved),
        condition(
            "ResourcesReady", ready, "AllResourcesReady", "all resources are created and ready"
        ),
        condition("Ready", ready, "Ready", ""),
    ]
