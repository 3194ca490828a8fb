"""Label selectors, where labels and selectors may be partly unknown."""

from __future__ import annotations

from typing import Any, NamedTuple

from krender.checks.values import Symbol, is_set

# Controllers add these to the pods that they make.
_ADDED = frozenset(
    """pod-template-hash rollouts-pod-template-hash controller-revision-hash job-name controller-uid
    pod-template-generation statefulset.kubernetes.io/pod-name apps.kubernetes.io/pod-index
    batch.kubernetes.io/job-name batch.kubernetes.io/controller-uid
    batch.kubernetes.io/job-completion-index""".split()  # noqa: SIM905
)
_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")


class Requirement(NamedTuple):
    key: str
    operator: str
    values: tuple[str | Symbol, ...] = ()

    def __str__(self) -> str:
        if self.operator == "In" and len(self.values) == 1:
            return f"{self.key}={self.values[0]}"
        values = f" ({', '.join(map(str, self.values))})" if self.values else ""
        return f"{self.key} {self.operator}{values}"


class Selector(NamedTuple):
    requirements: tuple[Requirement, ...]

    @property
    def is_constant(self) -> bool:
        return all(isinstance(x, str) for each in self.requirements for x in each.values)

    def indexed(self) -> list[tuple[str, tuple[Any, ...]]]:
        """Each label of which a match must have one of some constant values."""
        return [
            (key, tuple(dict.fromkeys(values)))
            for key, operator, values in self.requirements
            if operator == "In" and key not in _ADDED and Symbol not in map(type, values)
        ]

    def __str__(self) -> str:
        return ",".join(map(str, self.requirements))


def of_labels(labels: Any) -> Selector | None:
    """A Service's form. None if it is empty or cannot be read."""
    if not isinstance(labels, dict) or not labels or not all(map(_is_value, labels.values())):
        return None
    return Selector(tuple(Requirement(key, "In", (value,)) for key, value in labels.items()))


def of_selector(given: Any) -> Selector | None:
    """`matchLabels` and `matchExpressions`. None if it selects everything or cannot be read."""
    if not isinstance(given, dict):
        return None
    labels, expressions = given.get("matchLabels"), given.get("matchExpressions")
    exact = Selector(()) if labels is None or labels == {} else of_labels(labels)
    if exact is None or not isinstance(expressions, list | None):
        return None
    requirements = list(exact.requirements)
    for each in expressions or ():
        if not isinstance(each, dict) or not isinstance(values := each.get("values"), list | None):
            return None
        key, operator = each.get("key"), each.get("operator")
        if not (
            isinstance(key, str) and operator in _OPERATORS and all(map(_is_value, values or ()))
        ):
            return None
        requirements.append(Requirement(key, operator, tuple(values or ())))
    return Selector(tuple(requirements)) if requirements else None


def _is_value(value: Any) -> bool:
    return isinstance(value, str | Symbol)


def selects(selector: Selector, labels: Any, *, added: bool = True) -> bool | None:
    """None if it cannot be told. `added` allows for the labels that controllers add."""
    if not isinstance(labels, dict) and labels is not None:
        return None
    verdict: bool | None = True
    for each in selector.requirements:
        value = labels.get(each.key) if labels else None
        holds = None if value is None and added and each.key in _ADDED else _holds(each, value)
        if holds is False:
            return False
        verdict = verdict and holds
    return verdict


def _holds(requirement: Requirement, value: Any) -> bool | None:
    found: bool | None
    if value is None:
        found = False
    elif requirement.operator.endswith("In"):
        constant = isinstance(value, str) and Symbol not in map(type, requirement.values)
        found = value in requirement.values or (False if constant else None)
    else:
        found = is_set(value) or None
    return found if found is None or requirement.operator in ("In", "Exists") else not found
