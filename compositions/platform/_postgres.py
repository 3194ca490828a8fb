"""A library: its name starts with `_`, so it is rendered only where it is used."""

from krender import Model, assume_exists, composition, simple


class PostgresSpec(Model):
    name: str
    namespace: str
    login_secret: str
    storage_size: str = "1Gi"
    storage_class: str | None = None


class PostgresStatus(Model):
    host: str


@composition(api_version="example.com/v1alpha1", kind="Postgres")
def postgres(spec: PostgresSpec) -> PostgresStatus:
    assume_exists("Secret", spec.login_secret, spec.namespace)  # an administrator creates it
    pvc = simple.PersistentVolumeClaim(
        id="pvc",
        name=spec.name,
        namespace=spec.namespace,
        size=spec.storage_size,
        storage_class=spec.storage_class,
    )
    svc = simple.Service(
        id="svc",
        name=spec.name,
        namespace=spec.namespace,
        selector={"app": spec.name},
        ports=[{"port": 5432}],
    )
    simple.StatefulSet(
        id="server",
        name=spec.name,
        namespace=spec.namespace,
        image="postgres:17",
        service_name=svc.metadata.name,  # krender: ignore[NO_HEADLESS_SERVICE]
        env_from=[{"secretRef": {"name": spec.login_secret}}],
        volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": pvc.metadata.name}}],
        volume_mounts=[{"name": "data", "mountPath": "/var/lib/postgresql"}],
    )
    return PostgresStatus(host=f"{svc.metadata.name}.{svc.metadata.namespace}.svc")
