"""Applying an imported RGD over the original changes neither its CRD nor its children."""

from krender.core.objects import is_rgd
from krender.core.yamlio import load_objects
from krender.importing.comparison import unlike
from tests.cluster import unique
from tests.cluster.api import condition
from tests.importing.support import imported, sample
from tests.live.kro_support import apply_rgds, remove
from tests.support import render_text

ROUTE = ("example.org/v1\n        kind: Route", "v1\n        kind: ConfigMap")
ROUTE_SPEC = (
    'spec: {host: "${schema.spec.host}", values: "${schema.spec.values}"}',
    'data: {host: "${schema.spec.host}"}',
)
SPEC = {
    "name": "shop",
    "host": "h",
    "token": "t",
    "cache": True,
    "debug": True,
    "zones": ["a", "b"],
}
KINDS = [("v1", "ConfigMap"), ("v1", "Service"), ("apps/v1", "Deployment"), ("batch/v1", "Job")]


def children(kro, namespace):
    found = (x for kind in KINDS for x in kro.list(*kind, namespace, labels="kro.run/owned=true"))
    return {(x["kind"], x["metadata"]["name"]): x["metadata"]["resourceVersion"] for x in found}


def test_kro_writes_nothing_anew(kro_default, tmp_path):
    kro, name = kro_default, unique("flow")
    text = sample("flow").replace(*ROUTE).replace(*ROUTE_SPEC).replace("shared", name)
    text = text.replace("example.com", f"{name}.example.com").replace("name: flow", f"name: {name}")
    ((old, _),) = load_objects(text, "in.yaml")
    (new,) = filter(is_rgd, render_text(tmp_path, imported(text).python))
    home = {"name": "base", "namespace": name}
    instance = {"apiVersion": f"{name}.example.com/v1", "kind": "Flow", "spec": SPEC}
    instance["metadata"] = {"name": "one", "namespace": name}
    crd = ("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"flows.{name}.example.com")
    kro.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    kro.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": home, "data": {"image": "i"}})
    try:
        apply_rgds(kro, [old])
        kro.apply(instance)
        app = kro.wait("apps/v1", "Deployment", "shop", name)
        counts = dict.fromkeys(["replicas", "readyReplicas", "availableReplicas"], 1)
        available = [{"type": "Available", "status": "True"}]
        kro.set_status(app, status={**counts, "observedGeneration": 1, "conditions": available})
        was = kro.wait(instance, until=lambda x: x.get("status", {}).get("state") == "ACTIVE")
        before, schema = children(kro, name), kro.get(*crd)["spec"]
        assert len(before) == 9

        apply_rgds(kro, [new])
        # A change that no child reads, so that a pass on the new graph can be seen to end.
        kro.patch(instance, body={"spec": {"values": {"unread": 1}}})
        now = kro.wait(instance, until=lambda x: condition(x, "Ready")["observedGeneration"] == 2)
        assert [*unlike(schema, kro.get(*crd)["spec"], "")] == []
        assert children(kro, name) == before
        assert now["status"] | {"conditions": 0} == was["status"] | {"conditions": 0}
    finally:
        remove(kro, [instance], [old])
