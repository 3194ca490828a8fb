"""CloudNativePG, the PostgreSQL operator."""

from krender import Field, composition
from krender.integrations import chart


class Spec(chart.ChartSpec):
    name: chart.Name = "cnpg"
    namespace: str = "cnpg-system"
    version: str = "0.23.0"
    repository_url: chart.Url = "https://cloudnative-pg.github.io/charts"
    install_crds: bool = Field(default=True, name="installCRDs")
    replica_count: chart.Replicas = 1
    monitoring: chart.Switch = chart.Switch(enabled=False)
    resources: chart.Resources = chart.Resources()


@composition(api_version="kro.run/v1alpha1", kind="CnpgBootstrap")
def bootstrap(spec: Spec) -> chart.ChartStatus:
    values = {
        "crds": {"create": spec.install_crds},
        "replicaCount": spec.replica_count,
        "monitoring": {"podMonitorEnabled": spec.monitoring.enabled},
        "resources": spec.resources,
    }
    release = chart.install(spec, "cloudnative-pg", values, provides_crds=["postgresql.cnpg.io"])
    return chart.status(release)
