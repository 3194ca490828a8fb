"""Argo CD meets an RGD that was deployed before krender."""

from hashlib import sha256

import pytest

from krender.core import keys
from krender.core.objects import annotations
from tests.cluster import reference, unique

HEAD = """
from krender import Model, artifact, composition, instance, simple

class Spec(Model):
    name: str

@composition(api_version="{name}.example.com/v1alpha1", kind="Built", name="{name}")
def built(spec: Spec) -> None:
"""
WITH_ARTIFACT = """
    image = artifact("build").output("image")
    simple.ConfigMap(id="settings", name=spec.name, data=dict(image=image))

instance(built, "{name}", namespace="default", spec=Spec(name="{name}"),
         artifacts=dict(build=dict(image="app:1")))
"""
WITH_NAMESPACE = """
    ns = simple.Namespace(id="ns", name=spec.name)
    simple.ConfigMap(id="settings", name=spec.name, namespace=ns.metadata.name, data=dict(a="b"))

instance(built, "{name}", namespace="default", spec=Spec(name="{name}"))
"""
BUILD = "r_" + sha256(b'"build"').hexdigest()
IMAGE = "o_" + sha256(b'"image"').hexdigest()


@pytest.fixture
def name(argocd):
    """Of the RGD, its instance and their children."""
    name = unique("upgrade")
    argocd.check_health_of(f"{name}.example.com")
    yield name
    argocd.discard_applications()
    argocd.cluster.delete(f"{name}.example.com/v1alpha1", "Built", name, "default", wait=True)
    argocd.cluster.delete(keys.RGD_API_VERSION, keys.RGD_KIND, name)


def run_old(cluster, name, templates, schema=None, spec=None):
    group = f"{name}.example.com"
    rgd = reference(keys.RGD_API_VERSION, keys.RGD_KIND, name)
    fields = {"name": "string"} | (schema or {})
    rgd["spec"] = {
        "schema": {"apiVersion": "v1alpha1", "group": group, "kind": "Built", "spec": fields},
        "resources": [{"id": id, "template": template} for id, template in templates.items()],
    }
    instance = reference(f"{group}/v1alpha1", "Built", name, "default")
    instance["spec"] = {"name": name} | (spec or {})
    return [cluster.wait_ready(cluster.apply(obj)) for obj in (rgd, instance)]


def test_the_v032_overlay_is_a_parameter_and_leaves_with_it(argocd, name):
    cluster, field = argocd.cluster, keys.ARTIFACT_BINDINGS_FIELD
    template = reference("v1", "ConfigMap", "${schema.spec.name}")
    template["data"] = {"image": f"${{schema.spec.{field}.{BUILD}.{IMAGE}}}"}
    schema, spec = ({field: {BUILD: {IMAGE: value}}} for value in ("string", "app:1"))
    rgd, instance = run_old(cluster, name, {"settings": template}, schema, spec)
    child = cluster.get("v1", "ConfigMap", name, "default")
    source = (HEAD + WITH_ARTIFACT).format(name=name)
    app = argocd.application(argocd.repository({"app.py": source}))

    app.start_sync()
    refused = cluster.wait(rgd, until=lambda live: live["status"]["state"] == "Inactive")
    assert "breaking changes" in str(refused["status"]["conditions"])
    assert app.wait_sync()["phase"] == "Failed"

    app.set_parameters({"migrate-v032": "true"})
    app.start_sync()
    app.wait_sync()  # it may still meet the old refusal: an annotation makes no new generation
    assert annotations(cluster.wait_ready(rgd))[keys.ALLOW_BREAKING_CHANGES] == "true"
    crd = cluster.get(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", f"builts.{name}.example.com"
    )
    fields = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    assert "additionalProperties" in fields["properties"][field]

    app.set_parameters({})
    app.sync()
    app.wait_healthy()
    assert keys.ALLOW_BREAKING_CHANGES not in annotations(cluster.get(rgd))
    for before, part in ((instance, "spec"), (child, "data")):
        after = cluster.get(before)
        assert (after["metadata"]["uid"], after[part]) == (before["metadata"]["uid"], before[part])


def test_a_namespace_of_kros_stops_the_sync_before_the_rgd(argocd, name):
    cluster = argocd.cluster
    rgd, _ = run_old(cluster, name, {"ns": reference("v1", "Namespace", "${schema.spec.name}")})
    source = (HEAD + WITH_NAMESPACE).format(name=name)
    app = argocd.application(argocd.repository({"app.py": source}))
    app.start_sync()
    state = app.wait_sync()
    assert state["phase"] == "Failed"
    assert "PRE_HOIST_NAMESPACE_CONFLICT" in str(state)
    assert cluster.get(rgd)["spec"] == rgd["spec"]
    assert cluster.get("v1", "Namespace", name)["status"]["phase"] == "Active"
