"""The instance sets a variable that the composition sets too, and so does the YAML beside it."""

from krender import Field, Model, composition, instance, simple


class ApiSpec(Model):
    env: dict[str, str] = Field(default_factory=dict)


@composition(api_version="example.com/v1alpha1", kind="Api")
def api(spec: ApiSpec) -> None:
    given = [{"name": name, "value": value} for name, value in spec.env.items()]
    simple.Deployment(
        id="pods",
        name="api",
        image="example/api:1",
        env=[{"name": "PORT", "value": "8080"}, *given],
    )


instance(api, "api", namespace="shop", spec=ApiSpec(env={"PORT": "9090"}))
