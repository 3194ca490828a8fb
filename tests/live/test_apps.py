"""An App-of-Apps in the real Argo CD."""

import pytest

from tests.apps.support import as_yaml, obj
from tests.cluster import reference, unique
from tests.cluster.application import Application

pytestmark = pytest.mark.live

DATABASE = """
from krender import Model, composition, instance, manifest, simple

class Spec(Model):
    name: str

@composition(api_version="{name}.example.com/v1", kind="Store", name="{name}")
def store(spec: Spec) -> None:
    simple.Deployment(id="db", name=spec.name, image="db:1")

manifest({{"apiVersion": "v1", "kind": "Namespace", "metadata": {{"name": "{name}"}}}})
instance(store, "main", namespace="{name}", spec=Spec(name="main"))
"""
CONSUMER = """
from db.db import Spec, store
from krender import instance, parameter

instance(store, "cache", namespace="{name}", spec=Spec(name=parameter("store")))
"""
ROOT = """
from krender import apps

def app(name, **more):
    return apps.Application(f"{name}-{{name}}", path=name, namespace="{name}", **more)

apps.group(
    [app("db"), [app("api", parameters={{"store": "cache"}}), app("plain")]][:{waves}],
    repo_url="{url}",
    revision="main",
    sync_policy={{"automated": {{"prune": True, "selfHeal": False}}}},
    cascade=True,
)
"""


def test_the_second_child_waits_for_the_first(argocd):
    name, cluster, repository = unique("apps"), argocd.cluster, argocd.repository()
    argocd.check_health_of(f"{name}.example.com")
    repository.commit(
        {
            "infra/krender.toml": "",
            "infra/root/root.py": ROOT.format(name=name, url=repository.url, waves=2),
            "infra/db/db.py": DATABASE.format(name=name),
            "infra/api/api.py": CONSUMER.format(name=name),
            "infra/plain/x.yaml": as_yaml(obj("ConfigMap", "plain")),
        }
    )
    first, second = (Application(cluster, f"{name}-{each}") for each in ("db", "api"))
    root = argocd.application(repository, path="infra/root", namespace="argocd")
    root.start_sync()

    # The first child has synced, and only its pods are missing. The root has seen that, and waits.
    cluster.wait("apps/v1", "Deployment", "main", name)
    first.wait(lambda status: status["operationState"]["phase"] == "Succeeded")
    status = root.refresh()
    assert status["operationState"]["phase"] == "Running"
    assert f"Application/{first.name}" in status["operationState"]["message"]
    assert second.get() is None

    cluster.report_deployment_ready("main", name)
    cluster.wait("apps/v1", "Deployment", "cache", name)
    cluster.report_deployment_ready("cache", name)
    assert root.wait_sync()["phase"] == "Succeeded"
    root.wait_healthy()
    plain = reference("v1", "ConfigMap", "plain", name)
    assert cluster.get(plain)

    # A child that leaves the group takes its objects along.
    repository.commit({"infra/root/root.py": ROOT.format(name=name, url=repository.url, waves=1)})
    root.sync()
    cluster.wait_gone(plain)
    cluster.wait_gone("apps/v1", "Deployment", "cache", name)
    assert cluster.get("apps/v1", "Deployment", "main", name)
