"""Autoscalers and disruption budgets."""

from __future__ import annotations

import re
from typing import Any

from krender.checks.references import Reference, resolve
from krender.checks.selections import selected
from krender.checks.selectors import Selector, of_selector
from krender.checks.subjects import Subject
from krender.checks.values import at, is_name, is_set
from krender.checks.world import Labelled
from krender.core.objects import Object

_SCALABLE = ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController")


def check_autoscaler(subject: Subject, obj: Object) -> None:
    least, most = at(obj, "spec", "minReplicas"), at(obj, "spec", "maxReplicas")
    least = 1 if least is None else least
    if type(least) is int and type(most) is int and least > most:
        message = f"{subject} has `minReplicas` {least}, above its `maxReplicas` {most}"
        fix = "lower the one, or raise the other"
        subject.error("MIN_ABOVE_MAX", ("spec", "minReplicas"), message, fix, least)
    target = at(obj, "spec", "scaleTargetRef")
    kind, name, version = at(target, "kind"), at(target, "name"), at(target, "apiVersion")
    # An operator may make a custom kind, and name it as Kubernetes names one of its own.
    if kind in _SCALABLE and is_name(name) and version in (None, "apps/v1", "v1"):
        subject.world.autoscaled[kind, subject.namespace, name] = least
        subject.later(_check_target, kind, name)
    if not all(isinstance(each, str | None) for each in (kind, name, version)):
        subject.world.autoscaled[None, subject.namespace, None] = least  # it may scale any


def _check_target(subject: Subject, kind: str, name: Any) -> None:
    steps = ("spec", "scaleTargetRef", "name")
    resolve(subject, Reference(kind, subject.namespace, name, steps, ""))
    for target in subject.world.find(subject, kind, subject.namespace, name):
        if is_set(target.facts):
            message = f"{target.subject} sets `replicas`, and each sync undoes what {subject} does"
            fix = "leave `replicas` out"
            target.subject.warn("REPLICAS_WITH_AUTOSCALER", ("spec", "replicas"), message, fix)


def check_budget(subject: Subject, obj: Object) -> None:
    least, most = at(obj, "spec", "minAvailable"), at(obj, "spec", "maxUnavailable")
    if is_set(least) and is_set(most):
        message = f"{subject} sets both `minAvailable` and `maxUnavailable`"
        subject.error("BUDGET_SETS_BOTH", ("spec", "maxUnavailable"), message, "keep one of them")
        least = None
    elif most in (0, "0%"):
        _warn_of_no_eviction(subject, "maxUnavailable", f"is {most}")
    elif least == "100%":
        _warn_of_no_eviction(subject, "minAvailable", "is 100%")
        least = None
    if (selector := of_selector(at(obj, "spec", "selector"))) is not None:
        subject.later(_check_covered, selector, least)


def _check_covered(subject: Subject, selector: Selector, least: Any) -> None:
    if not (pods := selected(subject, selector, ("spec", "selector"))) or least is None:
        return
    counts = [*map(_replicas, pods)]
    if not all(type(each) is int for each in counts) or (total := sum(counts)) == 0:
        return
    percent = re.fullmatch(r"([0-9]{1,3})%", least) if isinstance(least, str) else None
    needed = -(-int(percent[1]) * total // 100) if percent else least  # rounded up
    if type(needed) is int and needed >= total:
        _warn_of_no_eviction(subject, "minAvailable", f"is {least}, and its pods number {total}")


def _replicas(pods: Labelled) -> Any:
    workload, written = pods.subject, pods.facts.replicas
    key = workload.kind, workload.namespace, workload.name
    is_countable = workload.certain and is_name(workload.name)
    own = 1 if written is None else written
    autoscaled = workload.world.autoscaled
    unsure = (None, workload.namespace, None) in autoscaled
    return autoscaled.get(key, None if unsure else own) if is_countable else None


def _warn_of_no_eviction(subject: Subject, field: str, why: str) -> None:
    message = f"{subject} allows no eviction, so no node can be drained: `{field}` {why}"
    fix = "write `maxUnavailable: 1`, or run more replicas than `minAvailable`"
    subject.warn("BUDGET_BLOCKS_EVICTION", ("spec", field), message, fix)
