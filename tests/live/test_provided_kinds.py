"""One sync installs an operator and then its users. The test plays Flux's part."""

import pytest

from tests.cluster.api import condition, reference, unique
from tests.cluster.tools import flux_crds
from tests.helm_cases import TRUE
from tests.live.deploy_support import meanwhile
from tests.live.job_support import run_job
from tests.live.kro_support import remove
from tests.support import render_text

SOURCE = """
from krender import Model, composition, helm_release, instance, manifest, resource

class Spec(Model):
    note: str = ""

def database(**metadata):
    return dict(apiVersion="db.NAME.example.com/v1", kind="Database", metadata=metadata)

@composition(api_version="NAME.example.com/v1", kind="Operator", name="NAME-operator")
def operator(spec: Spec) -> None:
    helm_release(id="chart", name="NAME", repository="charts", chart="db", version="1.0.0",
                 provides_crds=["db.NAME.example.com"])

@composition(api_version="NAME.example.com/v1", kind="Shop", name="NAME-shop")
def shop(spec: Spec) -> None:
    resource("db", database(name="of-shop"))

instance(operator, "one", namespace="default", spec=Spec())
instance(shop, "one", namespace="default", spec=Spec())
manifest(database(name="plain", namespace="default"))
"""


def play_flux(cluster, name):
    release = cluster.get("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, "default")
    if release and not condition(release, "Ready"):
        group = f"db.{name}.example.com"
        crd = reference("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"databases.{group}")
        schema = {"openAPIV3Schema": {"type": "object"}}
        crd["spec"] = {
            "group": group,
            "names": {"kind": "Database", "plural": "databases"},
            "scope": "Namespaced",
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        }
        cluster.install_crds([crd])
        cluster.set_status(release, status=TRUE(release["metadata"]["generation"]))


def assert_one_run_installs_all(cluster, tmp_path, deploy):
    name = unique("ops")
    source = SOURCE.replace("NAME", name)
    objects = render_text(tmp_path, source)
    cluster.install_crds(flux_crds())
    try:
        with meanwhile(lambda: play_flux(cluster, name)):
            deploy(name, source, objects)
        made = cluster.list(f"db.{name}.example.com/v1", "Database", "default")
        assert [each["metadata"]["name"] for each in made] == ["of-shop", "plain"]
    finally:
        instances = [each for each in objects if each["kind"] in ("Operator", "Shop")]
        remove(cluster, instances, [x for x in objects if x["apiVersion"].startswith("kro.run/")])


def test_through_the_job(kro_default, tmp_path):
    def deploy(name, source, objects):
        run = run_job("deploy", "-f", "-", kubeconfig=kro_default.kubeconfig, stdin=objects)
        assert run.code == 0, run

    assert_one_run_installs_all(kro_default, tmp_path, deploy)


@pytest.mark.exhaustive
def test_through_argo_cd(argocd, tmp_path):
    def deploy(name, source, objects):
        argocd.check_health_of(f"{name}.example.com")
        app = argocd.application(argocd.repository({"app.py": source}))
        app.sync()
        app.wait_healthy()
        argocd.discard_applications()

    assert_one_run_installs_all(argocd.cluster, tmp_path, deploy)
