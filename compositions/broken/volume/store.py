"""A mount of no volume, a claim that nothing makes, and a mistake that only one branch has."""

from krender import Model, composition, simple


class StoreSpec(Model):
    name: str
    cache: bool = False


@composition(api_version="example.com/v1alpha1", kind="Store")
def store(spec: StoreSpec) -> None:
    simple.Deployment(
        id="pods",
        name=spec.name,
        image="example/store:1",
        volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "store-data"}}],
        volume_mounts=[
            {"name": "date", "mountPath": "/data"},
            {"name": "cache", "mountPath": "/cache"} if spec.cache else None,
        ],
    )
