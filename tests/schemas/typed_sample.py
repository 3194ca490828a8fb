"""For mypy to read; it is never run."""

from typing import assert_type

from krender.authoring import k8s
from krender.authoring.models import Field, Model


class Limits(Model):
    limits: dict[str, str]


class Spec(Model):
    name: str = Field(min_length=1)
    replicas: int = Field(default=2, name="count")
    args: list[str] = Field(default_factory=list)
    account: str | None = None
    resources: Limits | None = None


def right(spec: Spec) -> None:
    Spec(name="a")
    Spec(name="a", replicas=1, args=["b"])
    cm = k8s.ConfigMap(id="cm", metadata={"name": spec.name}, data={"key": spec.account})
    container: k8s.ContainerDict = {"name": "app", "args": spec.args, "resources": spec.resources}
    app = k8s.Deployment(
        id="app",
        metadata={"name": spec.name, "labels": cm.metadata.labels},
        spec={
            "replicas": spec.replicas,
            "selector": {"matchLabels": {"app": spec.name}},
            "template": {"spec": {"serviceAccountName": spec.account, "containers": [container]}},
        },
        ready_when=lambda self: self.status.readyReplicas >= self.spec.replicas,
        include_when=spec.replicas > 0,
        depends_on=[cm],
        deletion_policy="Orphaned",
    )
    svc = k8s.Service(id="svc", metadata={}, spec={"ports": [{"port": 80, "targetPort": "web"}]})
    k8s.NetworkPolicy(
        id="policy", metadata={}, spec={"podSelector": app.spec.selector, "ingress": [{"from": []}]}
    )
    assert_type(app.status.readyReplicas, int)
    assert_type(svc.status.loadBalancer.ingress[0].ip, str)
    assert_type(cm.data["key"], str)


def wrong(spec: Spec, app: k8s.Deployment) -> None:
    Spec()  # type: ignore[call-arg]
    Spec(name="a", count=1)  # type: ignore[call-arg]
    Spec(name=1)  # type: ignore[arg-type]
    spec.name = "b"  # type: ignore[misc]
    print(spec.nmae)  # type: ignore[attr-defined]
    print(app.status.readyReplica)  # type: ignore[attr-defined]
    k8s.Deploymnet(id="a")  # type: ignore[attr-defined]
    k8s.Secret(id="a", metadata={}, string_data={})  # type: ignore[call-arg]
    k8s.Secret(id="a", metadata={"nmae": "a"})  # type: ignore
    k8s.Service(id="a", metadata={}, spec={"ports": [{"prot": 80}]})  # type: ignore
    k8s.Service(id="a", metadata={}, spec={"ports": [{"port": "80"}]})  # type: ignore
    k8s.Job(id="a", metadata={}, ready_when=lambda self: self.status.done)  # type: ignore
