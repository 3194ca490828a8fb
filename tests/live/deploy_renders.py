"""Compositions that match TypeKro's samples, rendered under a test's own names."""

from tests.support import render_text

_SHOP = """
from krender import Field, Model, composition, instance, k8s, simple


class ShopSpec(Model):
    name: str | None = None
    namespace: str | None = None
    image: str = "nginx:1.27"
    replicas: int = 1


class ShopStatus(Model):
    ready: bool
    cluster_ip: str = Field(name="clusterIP")


@composition(api_version="example.com/v1alpha1", kind="KIND", name="NAME", artifact_bindings=True)
def shop(spec: ShopSpec) -> ShopStatus:
    name = spec.name or "shop"
    ns = k8s.Namespace(
        id="ns",
        metadata={
            "name": spec.namespace or "shop",
            "labels": {"pod-security.kubernetes.io/enforce": "baseline"},
        },
    )
    settings = simple.ConfigMap(
        id="settings", name=f"{name}-settings", namespace=ns.metadata.name,
        data={"greeting": "hello"},
    )
    svc = simple.Service(
        id="svc", name=name, namespace=ns.metadata.name,
        selector={"app": name}, ports=[{"port": 80, "targetPort": 8080}],
    )
    web = simple.Deployment(
        id="web", name=name, namespace=ns.metadata.name, image=spec.image, port=8080,
        replicas=spec.replicas, env_from=[{"configMapRef": {"name": settings.metadata.name}}],
    )
    return ShopStatus(ready=web.status.readyReplicas > 0, cluster_ip=svc.spec.clusterIP)


instance(
    shop, "shop", namespace="HOME",
    spec=ShopSpec(name="shop", namespace="SPACE", image="nginx:1.27", replicas=2),
)
"""

_BUILT_APP = """
from krender import Model, artifact, composition, instance, k8s


class Spec(Model):
    name: str | None = None


class Status(Model):
    available: int
    ready: bool


@composition(api_version="example.com/v1alpha1", kind="KIND", name="NAME")
def built_app(spec: Spec) -> Status:
    labels = {"app": spec.name or "app"}
    container = {"name": "app", "image": artifact("build").output("image")}
    web = k8s.Deployment(
        id="web",
        metadata={"name": spec.name or "app"},
        spec={
            "replicas": 1,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        },
    )
    return Status(available=web.status.availableReplicas, ready=web.status.readyReplicas > 0)


instance(
    built_app, "demo", namespace="HOME", spec=Spec(name="demo"),
    artifacts={"build": {"image": "example.com/demo/app:1.0.0"}},
)
"""


def shop(case, folder, *, edit=("", ""), **settings):
    """As current.yaml and pre-hoist.yaml. `edit` is a replacement to make in the source."""
    return _render(_SHOP.replace(*edit), case, folder, settings)


def built_app(case, folder, **settings):
    """As v032-artifact-rgd.yaml."""
    return _render(_BUILT_APP, case, folder, settings)


def _render(source, case, folder, settings):
    names = {"KIND": case.kind, "NAME": case.name, "HOME": case.home, "SPACE": case.space}
    for placeholder, name in names.items():
        source = source.replace(f'"{placeholder}"', f'"{name}"')
    return render_text(folder, source, **settings)
