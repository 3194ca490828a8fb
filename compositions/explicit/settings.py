"""The explicit form: two builders, raw CEL, and an object that something else manages."""

from collections.abc import Mapping
from typing import Any

from krender import Model, Schema, cel, external, instance, manifest, resource, resource_graph


class SettingsSpec(Model):
    name: str
    port: int = 8080


class SettingsStatus(Model):
    complete: bool
    url: str
    format_version: int


def resources(schema: Schema[SettingsSpec]) -> dict[str, Any]:
    shared = external("shared", api_version="v1", kind="ConfigMap", name="cluster-settings")
    data = {
        "domain": shared.data["domain"],
        "url": cel.template(
            "https://%s.%s:%s", schema.spec.name, shared.data["domain"], schema.spec.port
        ),
    }
    settings = resource(
        "settings",
        {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": schema.spec.name},
            "data": data,
        },
    )
    return {"shared": shared, "settings": settings}


def status(schema: Schema[SettingsSpec], resources: Mapping[str, Any]) -> SettingsStatus:
    return SettingsStatus(
        complete=cel.expr("size(", resources["settings"].data, ") == 2", type=bool),
        url=resources["settings"].data["url"],
        format_version=cel.constant(1),
    )


settings = resource_graph(
    api_version="example.com/v1alpha1",
    kind="Settings",
    spec=SettingsSpec,
    status=SettingsStatus,
    resources=resources,
    status_builder=status,
)

manifest(
    {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "cluster-settings", "namespace": "default"},
        "data": {"domain": "example.com"},
    }
)
instance(settings, "docs", namespace="default", spec={"name": "docs"})
