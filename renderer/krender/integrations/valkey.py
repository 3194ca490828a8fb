"""Hyperspike's Valkey operator."""

from krender import composition
from krender.integrations import chart


class Spec(chart.ChartSpec):
    name: chart.Name = "valkey-operator"
    namespace: str = "valkey-operator-system"
    version: str = "v0.0.61-chart"
    repository_url: chart.Url = "oci://ghcr.io/hyperspike"
    resources: chart.Resources = chart.Resources()


@composition(api_version="kro.run/v1alpha1", kind="ValkeyBootstrap")
def bootstrap(spec: Spec) -> chart.ChartStatus:
    values = {"controllerManager": {"manager": {"resources": spec.resources}}}
    release = chart.install(
        spec, "valkey-operator", values, provides_crds=["hyperspike.io"], crds="CreateReplace"
    )
    return chart.status(release)
