"""cert-manager."""

from typing import Any

from krender import Field, Model, composition
from krender.integrations import chart


class Global(Model):
    log_level: int = Field(default=2, ge=0, le=6)
    leader_election_namespace: str = "kube-system"


class Controller(Model):
    resources: chart.Resources = chart.Resources()
    extra_args: list[str] = Field(default_factory=list)


class Component(Controller):
    replica_count: chart.Replicas = 1


class Prometheus(Model):
    enabled: bool = True
    service_monitor: bool = False


class Spec(chart.ChartSpec):
    name: chart.Name = "cert-manager"
    namespace: str = "cert-manager"
    version: str = "1.19.3"
    repository_url: chart.Url = "https://charts.jetstack.io"
    install_crds: bool = Field(default=True, name="installCRDs")
    replica_count: chart.Replicas = 1
    global_: Global = Global()
    controller: Controller = Controller()
    webhook: Component = Component()
    cainjector: Component = Component()
    prometheus: Prometheus = Prometheus()


class Crds(Model):
    installed: bool
    version: str


class Status(chart.ChartStatus):
    controller_ready: bool
    webhook_ready: bool
    cainjector_ready: bool
    crds: Crds


def _component(given: Controller, replicas: int) -> dict[str, Any]:
    return {"replicaCount": replicas, "resources": given.resources, "extraArgs": given.extra_args}


@composition(api_version="kro.run/v1alpha1", kind="CertManagerBootstrap")
def bootstrap(spec: Spec) -> Status:
    values = {
        # The controller's values are at the chart's top level.
        **_component(spec.controller, spec.replica_count),
        "webhook": _component(spec.webhook, spec.webhook.replica_count),
        "cainjector": _component(spec.cainjector, spec.cainjector.replica_count),
        "crds": {"enabled": spec.install_crds},
        "global": {
            "logLevel": spec.global_.log_level,
            "leaderElection": {"namespace": spec.global_.leader_election_namespace},
        },
        "prometheus": {
            "enabled": spec.prometheus.enabled,
            "servicemonitor": {"enabled": spec.prometheus.service_monitor},
        },
    }
    kinds = ["cert-manager.io", "acme.cert-manager.io"]
    release = chart.install(spec, "cert-manager", values, provides_crds=kinds)
    summary, version = chart.summary(release), chart.version_of(release)
    ready = summary["ready"]  # Flux waits for all three Deployments
    return Status(
        **summary,
        version=version,
        controller_ready=ready,
        webhook_ready=ready,
        cainjector_ready=ready,
        crds=Crds(installed=ready and release.spec.values.crds.enabled, version=version),
    )
