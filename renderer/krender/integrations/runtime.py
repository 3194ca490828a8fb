"""kro itself, installed through Flux in direct mode."""

from typing import Any, Literal

from krender import (
    Field,
    Model,
    assume_exists,
    composition,
    helm_release,
    helm_repository,
    k8s,
    simple,
)
from krender.core.diagnostics import refuse
from krender.core.keys import RGD_KIND
from krender.integrations import chart
from krender.trace.session import session

_FLUX_CONTROLLERS = "kustomize helm source notification image-reflector image-automation"
# Every supported kro has these. A gate that kro lacks stops it from starting.
Gate = Literal["CELOmitFunction", "InstanceConditionEvents"]


class Flux(Model):
    namespace: str = "flux-system"
    prepare: bool = True  # its Namespace and its binding, unless Flux's own manifest has them
    cluster_role: str = "cluster-admin"


class Spec(Model):
    namespace: str = "kro-system"
    version: str | None = None  # by default the project's `kro_version`
    repository_url: chart.Url = "oci://registry.k8s.io/kro/charts"
    feature_gates: list[Gate] = Field(default=["CELOmitFunction"])  # beside the project's
    flux: Flux = Flux()
    values: dict[str, Any] = Field(default_factory=dict)


def _prepare(flux: Flux) -> None:
    simple.Namespace(id="fluxHome", name=flux.namespace)
    assume_exists("ServiceAccount", "*-controller", flux.namespace)
    assume_exists("ClusterRole", flux.cluster_role)
    k8s.ClusterRoleBinding(
        id="reconciler",
        metadata={"name": "cluster-reconciler"},
        roleRef={
            "apiGroup": "rbac.authorization.k8s.io",
            "kind": "ClusterRole",
            "name": flux.cluster_role,
        },
        subjects=[
            {"kind": "ServiceAccount", "name": f"{each}-controller", "namespace": flux.namespace}
            for each in _FLUX_CONTROLLERS.split()
        ],
    )


@composition(api_version="krender.dev/v1alpha1", kind="RuntimeBootstrap")
def bootstrap(spec: Spec) -> None:
    project = session("the runtime bootstrap").settings
    if project.mode != "direct":
        message = "the runtime bootstrap installs kro, so no kro can run it"
        fix = "give it a folder of its own, and render that with `--mode direct`"
        raise refuse("DIRECT_MODE_ONLY", message, fix=fix)
    if spec.flux.prepare:
        _prepare(spec.flux)
    simple.Namespace(id="home", name=spec.namespace)
    gates = dict.fromkeys([*spec.feature_gates, *sorted(project.feature_gates)], True)
    helm_release(
        id="release",
        name="kro",
        namespace=spec.namespace,
        repository=helm_repository(
            id="repository",
            name="kro-helm-repo",
            namespace=spec.flux.namespace,
            url=spec.repository_url,
        ),
        chart="kro",
        version=spec.version or ".".join(map(str, project.kro_version)),
        values=[{"config": {"featureGates": gates}}, spec.values],
        provides_crds=[f"{RGD_KIND}.kro.run"],
        crds="CreateReplace",
    )
