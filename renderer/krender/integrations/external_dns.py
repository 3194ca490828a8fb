"""external-dns, which keeps a DNS provider's records in step with the cluster."""

from typing import Any, Literal

from krender import Field, Model, cel, composition
from krender.integrations import chart


class Spec(chart.ChartSpec):
    name: chart.Name = "external-dns"
    namespace: str = "external-dns"
    version: str = "1.21.1"
    repository_url: chart.Url = "https://kubernetes-sigs.github.io/external-dns/"
    provider: str = Field(min_length=1)
    domain_filters: list[str] = Field(default_factory=list)
    policy: Literal["create-only", "upsert-only", "sync"] = "upsert-only"
    dry_run: bool = False
    txt_owner_id: str | None = None
    interval: str = Field(default="1m", pattern=r"^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$")
    log_level: Literal["panic", "fatal", "error", "warning", "info", "debug"] = "info"


class Endpoints(Model):
    metrics: str
    healthz: str


class Status(chart.ChartStatus):
    dns_provider: str
    domain_filters: list[str]
    policy: str
    dry_run: bool
    endpoints: Endpoints


def _with_dry_run(given: Any) -> Any:
    """The chart has no value for it, and its `extraArgs` is either a list or a map."""
    is_list = cel.expr("type(dyn(", given, ")) == type([])", type=bool)
    return cel.expr("dyn(", given, ') + ["--dry-run"]') if is_list else {"dry-run": True}


@composition(api_version="kro.run/v1alpha1", kind="ExternalDnsBootstrap")
def bootstrap(spec: Spec) -> Status:
    values = {
        "domainFilters": spec.domain_filters,
        "policy": spec.policy,
        "txtOwnerId": spec.txt_owner_id,
        "interval": spec.interval,
        "logLevel": spec.log_level,
        "service": {"port": 7979},
    }
    fixed = {
        "fullnameOverride": spec.name,
        "provider": {"name": spec.provider},
        "extraArgs": _with_dry_run(spec.values.get("extraArgs", {})) if spec.dry_run else None,
    }
    kinds = ["externaldns.k8s.io"]
    release = chart.install(
        spec, "external-dns", values, fixed=fixed, provides_crds=kinds, crds="CreateReplace"
    )
    merged = release.spec.values
    host = f"{release.metadata.name}.{release.metadata.namespace}.svc:{int(merged.service.port)}"
    return Status(
        **chart.summary(release),
        version=chart.version_of(release),
        dns_provider=spec.provider,
        domain_filters=merged.domainFilters,
        policy=merged.policy,
        dry_run=spec.dry_run,
        endpoints=Endpoints(metrics=f"http://{host}/metrics", healthz=f"http://{host}/healthz"),
    )
