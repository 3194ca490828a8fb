"""Short forms of the common kinds. Any argument may be symbolic; None means "left out"."""

# One class of handle serves every kind, and only the stubs tell them apart.
# mypy: no-warn-return-any

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack

from krender.authoring.references import label_selector
from krender.authoring.simple_parts import (
    COMMON,
    POD,
    backend,
    declare,
    if_given,
    pod_template,
    scale_target,
    takes,
    workload,
)
from krender.trace.places import or_default

if TYPE_CHECKING:
    from typing import Generic

    from krender.authoring import k8s
    from krender.authoring.handles import Handle

    _H = TypeVar("_H")
    _Map = Mapping[str, str | None] | None
    _Part = Any  # a dict, a Model, or a part of another resource's handle
    _Parts = Sequence[_Part | None] | None

    class _Described(TypedDict, total=False):
        labels: _Map
        annotations: _Map

    class _Global(k8s.Options[_H], _Described, Generic[_H], total=False): ...

    class _Common(_Global[_H], Generic[_H], total=False):
        namespace: str | None

    class _Pod(_Common[_H], Generic[_H], total=False):
        command: Sequence[str | None] | None
        args: Sequence[str | None] | None
        env: Mapping[str, str | Mapping[str, Any] | None] | _Parts  # a dict is a `valueFrom`
        env_from: _Parts
        port: int | None
        ports: _Parts
        resources: _Part | None
        readiness_probe: _Part | None
        liveness_probe: _Part | None
        volumes: _Parts
        volume_mounts: _Parts
        service_account: str | None


def _is_current(self: Any) -> Any:
    return self.status.observedGeneration >= self.metadata.generation


def _has_its_replicas(self: Any) -> Any:
    wanted, status = self.spec.replicas, self.status
    return _is_current(self) & (status.updatedReplicas >= wanted) & (status.readyReplicas >= wanted)


def _runs_on_every_node(self: Any) -> Any:
    wanted, status = self.status.desiredNumberScheduled, self.status
    up_to_date = status.updatedNumberScheduled >= wanted
    return _is_current(self) & up_to_date & (status.numberReady >= wanted)


def _has_completed(self: Any) -> Any:
    return self.status.succeeded >= self.spec.completions


@takes(("labels", "annotations"))
def Namespace(id: str, *, name: str, **more: Unpack[_Global[k8s.Namespace]]) -> k8s.Namespace:
    """Rendered beside the RGD. Only its `metadata.name` can be read."""
    return declare(id, "v1", "Namespace", name, more)


@takes(POD)
def Deployment(
    id: str,
    *,
    name: str,
    image: str,
    replicas: int | None = None,
    **more: Unpack[_Pod[k8s.Deployment]],
) -> k8s.Deployment:
    """Its pods are labelled `app: <name>`. Ready when all replicas are up to date and ready."""
    spec = {"replicas": replicas}
    return workload(id, "Deployment", name, image, spec, {"ready_when": _has_its_replicas, **more})


@takes(POD)
def StatefulSet(
    id: str,
    *,
    name: str,
    image: str,
    replicas: int | None = None,
    service_name: str | None = None,
    volume_claim_templates: _Parts = None,
    **more: Unpack[_Pod[k8s.StatefulSet]],
) -> k8s.StatefulSet:
    spec = {
        "replicas": replicas,
        "serviceName": service_name,
        "volumeClaimTemplates": volume_claim_templates,
    }
    return workload(id, "StatefulSet", name, image, spec, {"ready_when": _has_its_replicas, **more})


@takes(POD)
def DaemonSet(
    id: str, *, name: str, image: str, **more: Unpack[_Pod[k8s.DaemonSet]]
) -> k8s.DaemonSet:
    return workload(id, "DaemonSet", name, image, {}, {"ready_when": _runs_on_every_node, **more})


@takes(POD)
def Job(
    id: str,
    *,
    name: str,
    image: str,
    completions: int | None = None,
    backoff_limit: int | None = None,
    restart_policy: str = "OnFailure",
    **more: Unpack[_Pod[k8s.Job]],
) -> k8s.Job:
    """Ready when it has completed."""
    template, rest = pod_template(name, image, more, restartPolicy=restart_policy)
    spec = {"completions": completions, "backoffLimit": backoff_limit, "template": template}
    return declare(id, "batch/v1", "Job", name, {"ready_when": _has_completed, **rest}, spec=spec)


@takes(POD)
def CronJob(
    id: str,
    *,
    name: str,
    image: str,
    schedule: str,
    concurrency_policy: str | None = None,
    restart_policy: str = "OnFailure",
    **more: Unpack[_Pod[k8s.CronJob]],
) -> k8s.CronJob:
    template, rest = pod_template(name, image, more, restartPolicy=restart_policy)
    spec = {
        "schedule": schedule,
        "concurrencyPolicy": concurrency_policy,
        "jobTemplate": {"spec": {"template": template}},
    }
    return declare(id, "batch/v1", "CronJob", name, rest, spec=spec)


@takes(COMMON)
def Service(
    id: str,
    *,
    name: str,
    selector: _Map = None,
    ports: _Parts = None,
    type: str | None = None,
    cluster_ip: str | None = None,
    **more: Unpack[_Common[k8s.Service]],
) -> k8s.Service:
    spec = {"type": type, "clusterIP": cluster_ip, "selector": selector, "ports": ports}
    return declare(id, "v1", "Service", name, more, spec=spec)


@takes(COMMON)
def Ingress(
    id: str,
    *,
    name: str,
    host: str | None = None,
    service: k8s.Service | str | None = None,
    port: int | str | None = None,
    path: str = "/",
    tls_secret: str | None = None,
    ingress_class_name: str | None = None,
    rules: _Parts = None,
    tls: _Parts = None,
    **more: Unpack[_Common[k8s.Ingress]],
) -> k8s.Ingress:
    """Sends `host` to `service`, at its first port unless `port` is given. Or give `rules`."""

    def routed(target: Any) -> Any:
        paths = [{"path": path, "pathType": "Prefix", "backend": backend(target, port)}]
        return [{"host": host, "http": {"paths": paths}}]

    def secured(secret: str) -> Any:
        return [{"hosts": if_given(host, lambda known: [known]), "secretName": secret}]

    spec = {
        "ingressClassName": ingress_class_name,
        "tls": if_given(tls_secret, secured, also=tls),
        "rules": if_given(service, routed, also=rules),
    }
    return declare(id, "networking.k8s.io/v1", "Ingress", name, more, spec=spec)


@takes(COMMON)
def NetworkPolicy(
    id: str,
    *,
    name: str,
    pod_selector: _Part | None = None,
    policy_types: Sequence[str] | None = None,
    ingress: _Parts = None,
    egress: _Parts = None,
    **more: Unpack[_Common[k8s.NetworkPolicy]],
) -> k8s.NetworkPolicy:
    """`pod_selector` is a label selector or a dict of labels. Without it, all pods are selected."""
    spec = {
        "podSelector": or_default(if_given(pod_selector, label_selector), {}),
        "policyTypes": policy_types,
        "ingress": ingress,
        "egress": egress,
    }
    return declare(id, "networking.k8s.io/v1", "NetworkPolicy", name, more, spec=spec)


@takes(COMMON)
def ConfigMap(
    id: str, *, name: str, data: _Map = None, **more: Unpack[_Common[k8s.ConfigMap]]
) -> k8s.ConfigMap:
    return declare(id, "v1", "ConfigMap", name, more, data=data)


@takes(COMMON)
def Secret(
    id: str,
    *,
    name: str,
    string_data: _Map = None,
    data: _Map = None,
    type: str | None = None,
    **more: Unpack[_Common[k8s.Secret]],
) -> k8s.Secret:
    """`data` is base64. Constants and spec values are readable in the RGD and the instance."""
    return declare(id, "v1", "Secret", name, more, type=type, stringData=string_data, data=data)


@takes(COMMON)
def PersistentVolumeClaim(
    id: str,
    *,
    name: str,
    size: str,
    storage_class: str | None = None,
    access_modes: Sequence[str] = ("ReadWriteOnce",),
    **more: Unpack[_Common[k8s.PersistentVolumeClaim]],
) -> k8s.PersistentVolumeClaim:
    """Ready at once, since a claim may not be bound until a Pod that waits for it is there."""
    spec = {
        "accessModes": access_modes,
        "storageClassName": storage_class,
        "resources": {"requests": {"storage": size}},
    }
    return declare(id, "v1", "PersistentVolumeClaim", name, more, spec=spec)


@takes(("labels", "annotations"))
def PersistentVolume(
    id: str,
    *,
    name: str,
    size: str,
    storage_class: str | None = None,
    access_modes: Sequence[str] = ("ReadWriteOnce",),
    host_path: str | None = None,
    nfs: _Part | None = None,
    csi: _Part | None = None,
    reclaim_policy: str = "Retain",
    **more: Unpack[_Global[k8s.PersistentVolume]],
) -> k8s.PersistentVolume:
    spec = {
        "capacity": {"storage": size},
        "accessModes": access_modes,
        "storageClassName": storage_class,
        "persistentVolumeReclaimPolicy": reclaim_policy,
        "hostPath": if_given(host_path, lambda path: {"path": path}),
        "nfs": nfs,
        "csi": csi,
    }
    return declare(id, "v1", "PersistentVolume", name, more, spec=spec)


@takes(COMMON)
def HorizontalPodAutoscaler(
    id: str,
    *,
    name: str,
    target: Handle | Mapping[str, str],
    max_replicas: int,
    min_replicas: int | None = None,
    cpu_utilization: int | None = None,
    metrics: _Parts = None,
    **more: Unpack[_Common[k8s.HorizontalPodAutoscaler]],
) -> k8s.HorizontalPodAutoscaler:
    """`target` is a handle, or a dict with `kind` and `name`. Give that workload no `replicas`."""

    def by_cpu(percent: int) -> Any:
        goal = {"type": "Utilization", "averageUtilization": percent}
        return [{"type": "Resource", "resource": {"name": "cpu", "target": goal}}]

    spec = {
        "scaleTargetRef": scale_target(target),
        "minReplicas": min_replicas,
        "maxReplicas": max_replicas,
        "metrics": if_given(cpu_utilization, by_cpu, also=metrics),
    }
    return declare(id, "autoscaling/v2", "HorizontalPodAutoscaler", name, more, spec=spec)


@takes(COMMON)
def ServiceAccount(
    id: str,
    *,
    name: str,
    automount_token: bool | None = None,
    image_pull_secrets: _Parts = None,
    **more: Unpack[_Common[k8s.ServiceAccount]],
) -> k8s.ServiceAccount:
    body = {"automountServiceAccountToken": automount_token, "imagePullSecrets": image_pull_secrets}
    return declare(id, "v1", "ServiceAccount", name, more, **body)
