"""The benchmark's input: `count` apps, each with the five objects that the peers print."""

from krender import Metadata, Model, composition, instance, parameter, simple


class AppSpec(Model):
    image: str = "registry.example/app:1.0.0"


@composition(api_version="example.com/v1alpha1", kind="App")
def app(spec: AppSpec, meta: Metadata) -> None:
    name = meta.name
    home = simple.Namespace(id="ns", name=name).metadata.name
    data = {"APP_NAME": name, "LOG_LEVEL": "info"}
    simple.ConfigMap(id="config", name=name, namespace=home, data=data)
    simple.Deployment(
        id="web",
        name=name,
        namespace=home,
        image=spec.image,
        replicas=2,
        port=8080,
        env_from=[{"configMapRef": {"name": name}}],
    )
    ports = [{"port": 80, "targetPort": 8080}]
    svc = simple.Service(id="svc", name=name, namespace=home, selector={"app": name}, ports=ports)
    simple.Ingress(id="ingress", name=name, namespace=home, host=f"{name}.example.com", service=svc)


for number in range(int(parameter("count", "1"))):
    instance(app, f"app-{number}", namespace="default", spec=AppSpec())
