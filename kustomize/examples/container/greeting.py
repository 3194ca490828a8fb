from krender import Model, composition, instance, parameter, simple


class GreetingSpec(Model):
    text: str


@composition(api_version="example.com/v1alpha1", kind="Greeting")
def greeting(spec: GreetingSpec) -> None:
    simple.ConfigMap(id="settings", name="greeting", data={"text": spec.text})


instance(greeting, "greeting", namespace="default", spec={"text": parameter("text", "hello")})
