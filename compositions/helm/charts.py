"""A chart through Flux, and an issuer that waits for the cert-manager that brings its kind."""

from typing import Any

from krender import (
    Field,
    Model,
    composition,
    helm_release,
    helm_release_condition_summary,
    helm_repository,
    instance,
    manifest,
    publish,
    simple,
)
from krender.integrations import cert_manager


class PodinfoSpec(Model):
    namespace: str
    replicas: int = Field(default=2, ge=1)
    message: str = "Hello"
    values: dict[str, Any] = Field(default_factory=dict)


class PodinfoStatus(Model):
    ready: bool
    phase: str


@composition(api_version="example.com/v1alpha1", kind="PodinfoChart")
def podinfo(spec: PodinfoSpec) -> PodinfoStatus:
    namespace = simple.Namespace(id="ns", name=spec.namespace).metadata.name
    repository = helm_repository(
        id="repository",
        name="podinfo",
        namespace=namespace,
        url="oci://ghcr.io/stefanprodan/charts",
    )
    release = helm_release(
        id="release",
        name="podinfo",
        namespace=namespace,
        repository=repository,
        chart="podinfo",
        version="6.9.2",
        values=[{"replicaCount": spec.replicas, "ui": {"message": spec.message}}, spec.values],
    )
    summary = helm_release_condition_summary(release)
    return PodinfoStatus(ready=summary.ready, phase=summary.phase)


instance(
    podinfo,
    "demo",
    namespace="default",
    spec=PodinfoSpec(namespace="demo", values={"ui": {"color": "#34577c"}}),
)

publish(cert_manager.bootstrap)
instance(cert_manager.bootstrap, "certificates", namespace="default", spec=cert_manager.Spec())

manifest(  # krender: ignore[NO_SCHEMA]
    {
        "apiVersion": "cert-manager.io/v1",
        "kind": "ClusterIssuer",
        "metadata": {"name": "self-signed"},
        "spec": {"selfSigned": {}},
    }
)
