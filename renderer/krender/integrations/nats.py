"""NATS with JetStream, and NACK, the controller of its streams and consumers."""

from typing import Any, Literal

from krender import Field, Model, composition, helm_release, helm_repository, simple
from krender.integrations import chart


class Controller(Model):
    """One serves the whole cluster, so turn it off in all instances but one."""

    enabled: bool = True
    name: chart.Name = "nack"
    namespace: str = "typekro-nack-system"  # where TypeKro put it, so that no second one starts
    namespace_ownership: chart.Ownership = "owned"
    version: str = "0.34.0"
    values: dict[str, Any] = Field(default_factory=dict)


class Spec(chart.ChartSpec):
    name: chart.Name = "nats"
    namespace: str = "nats-system"
    version: str = "2.14.0"
    repository_url: chart.Url = "https://nats-io.github.io/k8s/helm/charts/"
    replicas: int = Field(default=1, ge=1)
    storage_size: chart.Size = "10Gi"
    storage_class_name: str | None = None
    pvc_retention_policy: Literal["retain", "delete"] = "retain"
    controller: Controller = Controller()


class Status(chart.Summary):
    server_version: str
    controller_version: str | None
    endpoint: str


def _controller(given: Controller, url: str) -> Any:
    if given.namespace_ownership == "owned":
        simple.Namespace(id="controllerHome", name=given.namespace)
    return helm_release(
        id="controller",
        name=given.name,
        namespace=given.namespace,
        repository=helm_repository(
            id="controllerRepository", name=given.name, namespace=given.namespace, url=url
        ),
        chart="nack",
        version=given.version,
        # Key-value and object stores are reconciled only by the control loop.
        values=[{"jetstream": {"enabled": True, "controlLoop": True}}, given.values],
        provides_crds=["jetstream.nats.io"],
        crds="CreateReplace",
    )


@composition(api_version="kro.run/v1alpha1", kind="NatsBootstrap")
def bootstrap(spec: Spec) -> Status:
    claim = {"size": spec.storage_size, "storageClassName": spec.storage_class_name}
    retention = {"whenDeleted": "Delete" if spec.pvc_retention_policy == "delete" else "Retain"}
    values = {
        "config": {
            "nats": {"port": 4222},
            "cluster": {"enabled": spec.replicas > 1, "replicas": spec.replicas},
            "jetstream": {"enabled": True, "fileStore": {"pvc": claim}},
        },
        "statefulSet": {"merge": {"spec": {"persistentVolumeClaimRetentionPolicy": retention}}},
    }
    server = chart.install(spec, "nats", values, fixed={"fullnameOverride": spec.name})
    enabled = spec.controller.enabled
    controller = _controller(spec.controller, spec.repository_url) if enabled else None
    port = int(server.spec.values.config.nats.port)
    return Status(
        **chart.summary(server, controller),
        server_version=chart.version_of(server),
        controller_version=chart.version_of(controller) if enabled else None,
        endpoint=f"nats://{server.metadata.name}.{server.metadata.namespace}.svc:{port}",
    )
