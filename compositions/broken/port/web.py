"""The container's port is `http`, and a probe, a Service and an Ingress each ask for another."""

from krender import Model, composition, instance, simple


class WebSpec(Model):
    name: str
    image: str


@composition(api_version="example.com/v1alpha1", kind="Web")
def web(spec: WebSpec) -> None:
    simple.Deployment(
        id="pods",
        name=spec.name,
        image=spec.image,
        ports=[{"name": "http", "containerPort": 8080}],
        readiness_probe={"httpGet": {"path": "/ready", "port": "htpp"}},
    )
    svc = simple.Service(
        id="svc",
        name=spec.name,
        selector={"app": spec.name},
        ports=[{"port": 80, "targetPort": "web"}],
    )
    simple.Ingress(id="ingress", name=spec.name, host="example.com", service=svc, port=8080)


for name in ("shop", "blog"):
    instance(web, name, namespace="default", spec=WebSpec(name=name, image="nginx:1.27"))
