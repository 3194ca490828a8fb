"""Compositions made of others: one called inside, and one as a resource with its own RGD."""

from _postgres import PostgresSpec, postgres

from krender import (
    Condition,
    Field,
    Metadata,
    Model,
    composition,
    instance,
    k8s,
    parameter,
    simple,
)


class QuotaSpec(Model):
    pods: int = Field(ge=1)


class QuotaStatus(Model):
    name: str


@composition(api_version="example.com/v1alpha1", kind="Quota")
def quota(spec: QuotaSpec, meta: Metadata) -> QuotaStatus:
    limits = k8s.ResourceQuota(
        id="limits", metadata={"name": meta.name}, spec={"hard": {"pods": str(spec.pods)}}
    )
    return QuotaStatus(name=limits.metadata.name)


class TenantSpec(Model):
    tier: str
    admins: list[str] = Field(default_factory=list)


class TenantStatus(Model):
    database: str
    quota: str
    conditions: list[Condition]


@composition(api_version="example.com/v1alpha1", kind="Tenant", scope="Cluster")
def tenant(spec: TenantSpec, meta: Metadata) -> TenantStatus:
    ns = simple.Namespace(id="ns", name=f"tenant-{meta.name}", labels={"tier": spec.tier})
    home = ns.metadata.name
    limits = instance(
        quota,
        "tenant",
        id="quota",
        namespace=home,
        spec=QuotaSpec(pods=50 if spec.tier == "prod" else 10),
    )
    db = postgres(PostgresSpec(name="db", namespace=home, login_secret="db-login"), id="db")
    schema = simple.Job(
        id="migration",
        name="migration",
        namespace=home,
        image="example/migrations:7",
        env={"PGHOST": db.host},
        env_from=[{"secretRef": {"name": "db-login"}}],
        depends_on=[limits],
    )
    if spec.admins:
        k8s.RoleBinding(
            id="admins",
            metadata={"name": "admins", "namespace": home},
            roleRef={
                "apiGroup": "rbac.authorization.k8s.io",
                "kind": "ClusterRole",
                "name": "admin",
            },
            subjects=[{"kind": "User", "name": admin} for admin in spec.admins],
        )
    return TenantStatus(
        database=db.host,
        quota=limits.status.name,
        conditions=[
            Condition(type="Ready", status=schema.status.succeeded > 0, reason="Migration")
        ],
    )


instance(tenant, "blue", spec=TenantSpec(tier=parameter("tier", "dev"), admins=["oidc:blue-lead"]))
