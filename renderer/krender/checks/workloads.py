"""Pods and what makes them."""

from __future__ import annotations

from typing import Any, NamedTuple

from krender.checks import ports, providers, volumes
from krender.checks.naming import check_label_name, check_labels
from krender.checks.quantities import check_resources
from krender.checks.references import needs
from krender.checks.selectors import Selector, of_labels, of_selector, selects
from krender.checks.subjects import Subject
from krender.checks.values import UNKNOWN, all_of, at, entries, is_name, mapping, repeats
from krender.checks.variables import check_environment
from krender.checks.world import Labelled
from krender.core.objects import Object, Steps

_TEMPLATES: dict[str, tuple[str, ...]] = {
    "Pod": (),
    "CronJob": ("spec", "jobTemplate", "spec", "template"),
    "PodTemplate": ("template",),
}
_SCALED = ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController")
_RESTARTS = {
    **dict.fromkeys((*_SCALED, "DaemonSet"), ("Always",)),
    **dict.fromkeys(("Job", "CronJob"), ("Never", "OnFailure")),
}
_CONTAINERS = ("initContainers", "containers")


class Pods(NamedTuple):
    """What other objects need to know of a workload's."""

    port_names: list[Any] | None  # None unless all are known
    replicas: Any  # None where it is left out


def check_workload(subject: Subject, obj: Object) -> None:
    steps = _TEMPLATES.get(subject.kind, ("spec", "template"))
    template = at(obj, *steps)
    labels, pod = at(template, "metadata", "labels"), at(template, "spec")
    if subject.kind != "PodTemplate":
        replicas = at(obj, "spec", "replicas") if subject.kind in _SCALED else UNKNOWN
        subject.world.label("Pod", Labelled(subject, labels, Pods(_port_names(pod), replicas)))
    if steps:
        check_labels(subject, labels, (*steps, "metadata", "labels"))
    claims = at(obj, "spec", "volumeClaimTemplates") if subject.kind == "StatefulSet" else None
    if claims is not None:
        providers.claims_of(subject, claims)
        for n, claim in entries(claims):
            volumes.check_claim(subject, claim, ("spec", "volumeClaimTemplates", n))
    if isinstance(pod, dict):
        _check_selector(subject, at(obj, "spec", "selector"), labels)
        _check_restarts(subject, pod, (*steps, "spec", "restartPolicy"))
        _check_pod(subject, pod, (*steps, "spec"), claims)


def note_pods(subject: Subject, obj: Object) -> None:
    """Of a custom kind that has a pod template, as an Argo Rollout does."""
    template = at(obj, "spec", "template")
    has_pods = isinstance(template, dict) and at(template, "spec", "containers") is not None
    if has_pods or subject.kind == "Rollout.argoproj.io":
        labels = at(template, "metadata", "labels")
        subject.world.label("Pod", Labelled(subject, labels, Pods(None, UNKNOWN)))


def _port_names(pod: Any) -> list[Any] | None:
    names = []
    for field in _CONTAINERS:
        if not isinstance(containers := at(pod, field), list | None):
            return None
        for container in containers or ():
            if (found := all_of(at(container, "ports"))) is None:
                return None
            names += found
    return names


def _check_selector(subject: Subject, given: Any, labels: Any) -> None:
    if given is None or subject.kind not in _RESTARTS:
        return
    is_plain = subject.kind == "ReplicationController"
    selector = of_labels(given) if is_plain else of_selector(given)
    added = subject.kind == "Job"
    if selector is None or selects(selector, labels, added=added) is not False:
        return
    each_alone = (Selector((each,)) for each in selector.requirements)
    unmet = next(each for each in each_alone if selects(each, labels, added=added) is False)
    has = ",".join(f"{key}={value}" for key, value in mapping(labels).items()) or "no labels"
    message = f"{subject} selects `{unmet}`, and its own pod template has {has}"
    fix = "make the template's labels hold all that the selector asks for"
    subject.error("SELECTOR_MISMATCH", ("spec", "selector"), message, fix)


def _check_restarts(subject: Subject, pod: dict[str, Any], steps: Steps) -> None:
    policy, allowed = pod.get("restartPolicy"), _RESTARTS.get(subject.kind)
    effective = "Always" if policy in (None, "") else policy
    # Any other word is refused by the schema.
    if allowed and effective in ("Always", "Never", "OnFailure") and effective not in allowed:
        has = f"is `{policy}`" if policy else "is left out, which means `Always`"
        fix = f"write {' or '.join(f'`{each}`' for each in allowed)}"
        message = f"the `restartPolicy` of {subject} {has}"
        subject.error("INVALID_RESTART_POLICY", steps, message, fix, policy)


def _check_pod(subject: Subject, pod: dict[str, Any], steps: Steps, claims: Any) -> None:
    account = "serviceAccountName" if "serviceAccountName" in pod else "serviceAccount"
    needs(subject, "ServiceAccount", pod.get(account), (*steps, account))
    check_pull_secrets(subject, pod, steps)
    if "volumes" in pod:
        volumes.check_volumes(subject, pod["volumes"], (*steps, "volumes"))
    check_resources(subject, pod.get("resources"), (*steps, "resources"), "")
    containers = [((*steps, key, n), x) for key in _CONTAINERS for n, x in entries(pod.get(key))]
    for here, container in containers:
        name = container.get("name")
        of = f"the container `{name}` of " if is_name(name) else "a container of "
        check_label_name(subject, name, (*here, "name"), "a container")
        ports.check_container(subject, container, here, of)
        check_environment(subject, container, here, of)
        check_resources(subject, container.get("resources"), (*here, "resources"), of)
        if "volumeMounts" in container or "volumeDevices" in container:
            declared = volumes.volume_names(pod.get("volumes"), claims)
            volumes.check_mounts(subject, container, here, of, declared)
        if "securityContext" in container or "securityContext" in pod:
            _check_user(subject, [(here, container), (steps, pod)], of)
    names = (((*here, "name"), each.get("name")) for here, each in containers)
    for name, places in repeats(names) if containers[1:] else ():
        message = f"{subject} has {len(places)} containers named `{name}`, init containers included"
        subject.error("DUPLICATE_CONTAINER", places[1], message, "give each its own name", name)


def check_pull_secrets(subject: Subject, holder: dict[str, Any], steps: Steps = ()) -> None:
    for n, each in entries(holder.get("imagePullSecrets")):
        needs(subject, "Secret", each.get("name"), (*steps, "imagePullSecrets", n, "name"))


def _check_user(subject: Subject, levels: list[tuple[Steps, dict[str, Any]]], of: str) -> None:
    """The container's setting comes before the pod's."""

    def setting(field: str) -> tuple[Steps, Any]:
        found = ((steps, at(each, "securityContext", field)) for steps, each in levels)
        return next((each for each in found if each[1] is not None), ((), None))

    steps, user = setting("runAsUser")
    if type(user) is int and user == 0 and setting("runAsNonRoot")[1] is True:
        message = f"{of}{subject} has `runAsNonRoot` and the user 0, so it will never start"
        fix = "give it another `runAsUser`, or set `runAsNonRoot` to false for this container"
        subject.error("RUNS_AS_ROOT", (*steps, "securityContext", "runAsUser"), message, fix)
