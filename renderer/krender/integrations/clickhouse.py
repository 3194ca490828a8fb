"""Altinity's ClickHouse operator."""

from krender import composition
from krender.integrations import chart


class Spec(chart.ChartSpec):
    name: chart.Name = "clickhouse-operator"
    namespace: str = "clickhouse-system"
    version: str = "0.27.1"
    repository_url: chart.Url = "https://helm.altinity.com"
    metrics: chart.Switch = chart.Switch(enabled=True)
    crd_hook: chart.Switch = chart.Switch(enabled=True)
    resources: chart.Resources = chart.Resources()


@composition(
    api_version="kro.run/v1alpha1",
    kind="ClickHouseOperatorBootstrap",
    name="clickhouse-operator-bootstrap",
)
def bootstrap(spec: Spec) -> chart.ChartStatus:
    values = {
        "metrics": {"enabled": spec.metrics.enabled},
        "crdHook": {"enabled": spec.crd_hook.enabled},
        "operator": {"resources": spec.resources},
    }
    kinds = ["clickhouse.altinity.com", "clickhouse-keeper.altinity.com"]
    release = chart.install(spec, "altinity-clickhouse-operator", values, provides_crds=kinds)
    return chart.status(release)
