"""Broken on purpose: an Application's name, and another's namespace, come from a spec."""

from krender import Model, apps, composition


class TenantSpec(Model):
    name: str


@composition(api_version="example.com/v1alpha1", kind="Tenant")
def tenant(spec: TenantSpec) -> None:
    apps.Application(f"tenant-{spec.name}", path="apps/tenant", namespace="tenants")


@composition(api_version="example.com/v1alpha1", kind="Sandbox")
def sandbox(spec: TenantSpec) -> None:
    apps.Application("sandbox", path="apps/tenant", namespace=spec.name)
