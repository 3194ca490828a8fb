"""The Namespace, the shared settings and the RGD. One Application renders each."""

from krender import Model, composition, manifest, simple


class ApiSpec(Model):
    name: str


@composition(api_version="example.com/v1alpha1", kind="ShopApi")
def api(spec: ApiSpec) -> None:
    simple.Deployment(
        id="api",
        name=spec.name,
        image="registry.example/api:1.4",
        env=[
            {"name": "REGION", "valueFrom": {"configMapKeyRef": {"name": "site", "key": "region"}}},
            {"name": "DB_URL", "valueFrom": {"secretKeyRef": {"name": "db", "key": "url"}}},
        ],
    )


manifest({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}})
manifest(
    {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "site", "namespace": "shop"},
        "data": {"region": "eu-west"},
    }
)
