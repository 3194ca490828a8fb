"""Which rules each kind gets."""

from __future__ import annotations

from collections.abc import Callable

from krender.checks import (
    bindings,
    flux,
    providers,
    scaling,
    selections,
    services,
    volumes,
    workloads,
)
from krender.checks.naming import check_metadata
from krender.checks.subjects import Subject
from krender.checks.values import UNKNOWN, at
from krender.checks.world import Labelled, Provider
from krender.core.objects import Object
from krender.schemas import builtin

# A rule may say what others need to know of the object.
_Rule = Callable[[Subject, Object], Provider | None]


def _scaled(check: Callable[[Subject, Object], None]) -> _Rule:
    def rule(subject: Subject, obj: Object) -> Provider:
        check(subject, obj)
        return Provider(subject, at(obj, "spec", "replicas"))

    return rule


_WORKLOADS: dict[tuple[str, str], _Rule] = {
    ("", "Pod"): workloads.check_workload,
    ("", "PodTemplate"): workloads.check_workload,
    ("", "ReplicationController"): _scaled(workloads.check_workload),
    ("apps", "DaemonSet"): workloads.check_workload,
    ("apps", "Deployment"): _scaled(workloads.check_workload),
    ("apps", "ReplicaSet"): _scaled(workloads.check_workload),
    ("apps", "StatefulSet"): _scaled(services.check_stateful_set),
    ("batch", "CronJob"): workloads.check_workload,
    ("batch", "Job"): workloads.check_workload,
}
_RULES: dict[tuple[str, str], _Rule] = {
    **_WORKLOADS,
    ("", "ConfigMap"): providers.config_map,
    ("", "PersistentVolume"): volumes.check_persistent_volume,
    ("", "PersistentVolumeClaim"): volumes.check_claim,
    ("", "Secret"): providers.secret,
    ("", "Service"): services.check_service,
    ("", "ServiceAccount"): workloads.check_pull_secrets,
    ("autoscaling", "HorizontalPodAutoscaler"): scaling.check_autoscaler,
    ("networking.k8s.io", "Ingress"): services.check_ingress,
    ("networking.k8s.io", "NetworkPolicy"): selections.check_network_policy,
    ("policy", "PodDisruptionBudget"): scaling.check_budget,
    ("rbac.authorization.k8s.io", "ClusterRoleBinding"): bindings.check_binding,
    ("rbac.authorization.k8s.io", "RoleBinding"): bindings.check_binding,
    ("bitnami.com", "SealedSecret"): providers.sealed_secret,
    ("cert-manager.io", "Certificate"): providers.certificate,
    ("external-secrets.io", "ExternalSecret"): providers.external_secret,
    ("helm.toolkit.fluxcd.io", "HelmRelease"): flux.check_release,
    ("source.toolkit.fluxcd.io", "HelmRepository"): flux.check_source,
    ("isindir.github.com", "SopsSecret"): providers.sops_secret,
    ("monitoring.coreos.com", "PodMonitor"): selections.check_monitor,
    ("monitoring.coreos.com", "ServiceMonitor"): selections.check_monitor,
    ("trust.cert-manager.io", "Bundle"): providers.trust_bundle,
}
_MAKE_SECRETS = ("SealedSecret", "Certificate", "ExternalSecret", "SopsSecret")


def kind_name(group: str, kind: str) -> str:
    """A custom kind has its group in its name, so that Knative's Service is not Kubernetes'."""
    if "." not in group or (group, kind) in _RULES:
        return kind
    own = any(each.startswith(f"{group}/") for each in builtin.served())
    return kind if own else f"{kind}.{group}"


def check(subject: Subject, group: str, obj: Object, *, has_schema: bool) -> None:
    check_metadata(subject, obj, has_schema=has_schema)
    note(subject, _RULES.get((group, subject.kind), workloads.note_pods)(subject, obj))


def check_unique(subject: Subject) -> None:
    """Those that are written alike have been compared; these are one only once they are placed."""
    for other in subject.world.find(subject, subject.kind, subject.namespace, subject.name):
        first = other.subject
        if subject.certain and first.certain and first.kind == subject.kind != "Namespace":
            message = f"{subject} is already declared at {first.origin.location}"
            subject.error("DUPLICATE_OBJECT", (), message, "rename or remove one of them")
            return


def note(subject: Subject, provider: Provider | None = None) -> None:
    world = subject.world
    world.namespaces.add(subject.namespace)
    world.provide(subject.kind, subject.namespace, subject.name, provider or Provider(subject))


def note_unread(subject: Subject, group: str) -> None:
    """An object that will exist, and of which nothing more is known."""
    world, kind, subject.certain = subject.world, subject.kind, False
    world.provide(kind, subject.namespace, subject.name, Provider(subject, None, False))
    if kind in _MAKE_SECRETS:
        world.provide("Secret", subject.namespace, UNKNOWN, Provider(subject))
    if (group, kind) in _WORKLOADS:
        world.label("Pod", Labelled(subject, UNKNOWN, workloads.Pods(None, UNKNOWN)))
    elif kind == "Service":
        world.label(kind, Labelled(subject, UNKNOWN))
