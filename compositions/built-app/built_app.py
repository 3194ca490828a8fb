"""A value that is made outside Kubernetes, here an image, is bound for each instance."""

from krender import Model, artifact, composition, instance, parameter, simple


class BuiltAppSpec(Model):
    name: str = "app"


class BuiltAppStatus(Model):
    available: int
    ready: bool


@composition(api_version="example.com/v1alpha1", kind="BuiltApp")
def built_app(spec: BuiltAppSpec) -> BuiltAppStatus:
    web = simple.Deployment(id="web", name=spec.name, image=artifact("build").output("image"))
    return BuiltAppStatus(
        available=web.status.availableReplicas, ready=web.status.readyReplicas > 0
    )


instance(
    built_app,
    "demo",
    namespace="default",
    spec=BuiltAppSpec(name="demo"),
    artifacts={"build": {"image": parameter("image", "example.com/demo/app:1.0.0")}},
)
