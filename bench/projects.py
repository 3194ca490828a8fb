"""The projects that the benchmark renders."""

APP = """\
from krender import Field, Model, composition, instance, simple


class Spec(Model):
    name: str
    namespace: str
    image: str
    host: str
    replicas: int = Field(default=2, ge=0)


class Status(Model):
    ready: bool
    replicas: int
    url: str


@composition(api_version="example.com/v1alpha1", kind="App{number}")
def app(spec: Spec) -> Status:
    name, home = spec.name, simple.Namespace(id="ns", name=spec.namespace).metadata.name
    data = {{"APP_NAME": name, "LOG_LEVEL": "info"}}
    simple.ConfigMap(id="config", name=name, namespace=home, data=data)
    web = simple.Deployment(
        id="web",
        name=name,
        namespace=home,
        image=spec.image,
        replicas=spec.replicas,
        port=8080,
        env_from=[{{"configMapRef": {{"name": name}}}}],
    )
    ports = [{{"port": 80, "targetPort": 8080}}]
    svc = simple.Service(id="svc", name=name, namespace=home, selector={{"app": name}}, ports=ports)
    simple.Ingress(id="ingress", name=name, namespace=home, host=spec.host, service=svc)
    return Status(
        ready=web.status.readyReplicas >= web.spec.replicas,
        replicas=web.status.readyReplicas,
        url=f"http://{{svc.spec.clusterIP}}",
    )


for name in {names}:
    image, host = "registry.example/app:1.0.0", f"{{name}}.example.com"
    spec = Spec(name=name, namespace=name, image=image, host=host)
    instance(app, name, namespace="default", spec=spec)
"""


def write_apps(folder, count):
    """Each app is a file of its own, with its own models, composition and instance."""
    folder.mkdir()
    for number in range(count):
        source = APP.format(number=number, names=[f"app-{number}"])
        (folder / f"app_{number}.py").write_text(source)
    return folder


def write_instances(folder, count):
    folder.mkdir()
    names = f'(f"app-{{number}}" for number in range({count}))'
    (folder / "app.py").write_text(APP.format(number="", names=names))
    return folder
