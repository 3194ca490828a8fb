"""Inngest, with its own PostgreSQL and Redis or with external ones."""

from typing import Any, Literal

from krender import Field, Model, composition
from krender.integrations import chart


class Server(Model):
    event_key: chart.SecretKey
    signing_key: chart.SecretKey
    host: str | None = None
    sdk_url: list[str] = Field(default_factory=list)
    no_ui: bool = Field(default=False, name="noUI")
    poll_interval: int = Field(default=60, ge=0)
    queue_workers: int = Field(default=100, ge=1)
    log_level: Literal["trace", "debug", "info", "warn", "error"] = "info"


class Persistence(Model):
    enabled: bool = True
    size: chart.Size = "8Gi"
    storage_class: str = ""


class Store(Model):
    """With `uri` it is an external one, and the chart's own is not installed."""

    uri: chart.SecretKey | None = None
    persistence: Persistence = Persistence()
    resources: chart.Resources = chart.Resources()


class Postgresql(Store):
    password: chart.SecretKey | None = None


class Ingress(Model):
    host: str
    class_name: str = "nginx"
    tls_secret: str | None = None
    annotations: dict[str, str] = Field(default_factory=dict)


class Keda(Model):
    enabled: bool = False
    min_replicas: chart.Replicas = 1
    max_replicas: int = Field(default=10, ge=1)


class Spec(chart.ChartSpec):
    name: chart.Name = "inngest"
    namespace: str = "inngest"
    version: str = "0.3.1"
    repository_url: chart.Url = "oci://ghcr.io/inngest/inngest-helm"
    inngest: Server
    postgresql: Postgresql = Postgresql()
    redis: Store = Store()
    ingress: Ingress | None = None
    keda: Keda = Field(default=Keda(), validation="self.minReplicas <= self.maxReplicas")
    replica_count: chart.Replicas = 1
    resources: chart.Resources = chart.Resources()


def _store(given: Store) -> dict[str, Any]:
    enabled = given.uri is None
    return {"enabled": enabled, "persistence": given.persistence, "resources": given.resources}


def _ingress(given: Ingress) -> dict[str, Any]:
    tls = [{"secretName": given.tls_secret, "hosts": [given.host]}] if given.tls_secret else []
    return {
        "enabled": True,
        "className": given.class_name,
        "annotations": given.annotations,
        "hosts": [{"host": given.host, "paths": [{"path": "/", "pathType": "Prefix"}]}],
        "tls": tls,
    }


def _from_secret(path: str, given: chart.SecretKey | None) -> dict[str, str] | None:
    if given is None:
        return None
    return {"kind": "Secret", "name": given.name, "valuesKey": given.key, "targetPath": path}


@composition(api_version="kro.run/v1alpha1", kind="InngestBootstrap")
def bootstrap(spec: Spec) -> chart.ChartStatus:
    server = spec.inngest
    values = {
        "inngest": {
            "host": server.host,
            "sdkUrl": server.sdk_url,
            "noUI": server.no_ui,
            "pollInterval": server.poll_interval,
            "queueWorkers": server.queue_workers,
            "logLevel": server.log_level,
        },
        "postgresql": _store(spec.postgresql),
        "redis": _store(spec.redis),
        "ingress": None if spec.ingress is None else _ingress(spec.ingress),
        "keda": {
            "enabled": spec.keda.enabled,
            "minReplicas": spec.keda.min_replicas,
            "maxReplicas": spec.keda.max_replicas,
            "scaleTargetRef": {"name": ""},  # else `inngest`, whatever the Deployment is called
        },
        "replicaCount": spec.replica_count,
        "resources": spec.resources,
    }
    secrets = [
        _from_secret("inngest.eventKey", server.event_key),
        _from_secret("inngest.signingKey", server.signing_key),
        _from_secret("inngest.postgres.uri", spec.postgresql.uri),
        _from_secret("inngest.redis.uri", spec.redis.uri),
        _from_secret("postgresql.auth.password", spec.postgresql.password),
    ]
    # The chart ignores the release's namespace, and would own and delete one of its own.
    fixed = {"namespace": {"create": False, "name": spec.namespace}}
    return chart.status(chart.install(spec, "inngest", values, fixed=fixed, values_from=secrets))
