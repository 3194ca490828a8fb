"""Rook's Ceph operator."""

from typing import Literal

from krender import composition
from krender.integrations import chart


class Spec(chart.ChartSpec):
    name: chart.Name = "rook-ceph"
    namespace: str = "rook-ceph"
    version: str = "v1.20.2"
    repository_url: chart.Url = "https://charts.rook.io/release"
    log_level: Literal["ERROR", "WARNING", "INFO", "DEBUG"] = "INFO"
    resources: chart.Resources = chart.Resources()
    obc_provisioner_name_prefix: str | None = None


@composition(api_version="kro.run/v1alpha1", kind="RookCephOperatorBootstrap")
def bootstrap(spec: Spec) -> chart.ChartStatus:
    values = {
        "logLevel": spec.log_level,
        "resources": spec.resources,
        "obcProvisionerNamePrefix": spec.obc_provisioner_name_prefix,
    }
    kinds = ["ceph.rook.io", "csi.ceph.io", "objectbucket.io"]
    return chart.status(chart.install(spec, "rook-ceph", values, provides_crds=kinds))
