"""Kubernetes' schemas call some fields required that it then fills in, or does without."""

from __future__ import annotations

from krender.expr.types import Struct

_ENFORCED = frozenset(
    """DeploymentSpec.selector DaemonSetSpec.selector ReplicaSetSpec.selector
    StatefulSetSpec.selector DeploymentSpec.template DaemonSetSpec.template StatefulSetSpec.template
    JobSpec.template CronJobSpec.jobTemplate CronJobSpec.schedule PodSpec.containers Container.name
    ContainerPort.containerPort EnvVar.name VolumeMount.name VolumeMount.mountPath ServicePort.port
    RoleBinding.roleRef ClusterRoleBinding.roleRef HTTPIngressPath.pathType
    HorizontalPodAutoscalerSpec.maxReplicas""".split()  # noqa: SIM905
)


def is_enforced(struct: Struct, member: str) -> bool:
    """Whether the API server is known to refuse an object that lacks this required field."""
    built_in = struct.name.startswith("io.k8s.")
    return not built_in or f"{struct.name.rpartition('.')[2]}.{member}" in _ENFORCED
