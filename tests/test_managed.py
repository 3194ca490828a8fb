"""The record and the claim hook of managed mode."""

import json
from pathlib import Path

import pytest

from krender.core import keys
from krender.core.diagnostics import RenderError
from krender.core.options import Settings
from krender.core.record import CLAIMS_KEY, Record, hoisted_namespaces, parse_record
from krender.core.yamlio import load_objects
from krender.emit.managed import managed_objects
from krender.live.bundle import read_bundle

SECRET = "hunter2-never-shown"


def obj(api_version, kind, name, metadata=None, **fields):
    metadata = {"name": name} | (metadata or {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata} | fields


def instance(name, namespaces, rgd="web-app"):
    metadata = {
        "namespace": "platform",
        "labels": {keys.RGD_NAME: rgd, "note": SECRET},
        "annotations": {keys.HOISTED_NAMESPACES: json.dumps(namespaces), "note": SECRET},
    }
    return obj("example.com/v1", "WebApp", name, metadata, spec={"password": SECRET})


SCHEMA = {"group": "example.com", "kind": "WebApp", "spec": {"a": f"string | default={SECRET}"}}
TEMPLATE = obj("v1", "Secret", "s", stringData={"key": SECRET})
RGD_SPEC = {"schema": SCHEMA, "resources": [{"id": "secret", "template": TEMPLATE}]}
RENDER = [
    obj("v1", "Namespace", "shop", {"labels": {keys.LIFECYCLE: "managed", "note": SECRET}}),
    obj("v1", "Namespace", "platform"),
    obj(keys.RGD_API_VERSION, keys.RGD_KIND, "web-app", spec=RGD_SPEC),
    instance("shop", ["shop"]),
    instance("guest", ["rendered-elsewhere"], rgd="published-elsewhere"),
    obj("v1", "Secret", "plain", {"namespace": "tools"}, stringData={"key": SECRET}),
]


def managed(objects=RENDER, app="shop", **settings):
    return managed_objects(objects, Settings(Path(), lifecycle="managed", app=app, **settings))


def test_the_record_lists_all_that_the_render_needs():
    namespaces = frozenset({"shop", "platform", "tools", "rendered-elsewhere"})
    rgds = frozenset({"web-app", "published-elsewhere"})
    assert parse_record(managed()[0]) == Record("shop", namespaces, rgds)


def test_the_hook_claims_only_hoisted_namespaces_and_sees_no_value():
    record, hook = managed(job_image="registry.example/job:1")
    pod = hook["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    file = f"{container['volumeMounts'][0]['mountPath']}/{CLAIMS_KEY}"
    assert container["command"] == ["krender-job", "claim", "-f", file]
    assert container["image"] == "registry.example/job:1"
    assert pod["volumes"][0]["configMap"]["name"] == record["metadata"]["name"]
    stubs = [stub for stub, _ in load_objects(record["data"][CLAIMS_KEY], CLAIMS_KEY)]
    assert read_bundle(stubs).claimants == {"shop": "web-app"}
    assert SECRET not in json.dumps([record, hook])
    assert [each["metadata"]["annotations"][keys.SYNC_WAVE] for each in (record, hook)] == [
        "-40",
        "-30",
    ]


def test_with_nothing_to_claim_or_guard_there_is_no_hook():
    assert [each["kind"] for each in managed(RENDER[-1:])] == ["ConfigMap"]


def test_any_app_gets_valid_names_of_its_own():
    apps = ["team_shop", "team-shop", "Team/Shop", "é", "x" * 300, "x" * 301, "-" * 31 + "a-b"]
    names = [each["metadata"]["name"] for app in apps for each in managed(app=app)]
    assert len(set(names)) == 2 * len(apps)
    assert all(len(n) <= 63 and n.replace("-", "").isalnum() and n.isascii() for n in names)


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"app": None}, "MANAGED_NEEDS_APP"),
        ({"app": " "}, "MANAGED_NEEDS_APP"),
        ({"destination_namespace": "shop"}, "MANAGED_NAMESPACE_IS_DESTINATION"),
        ({"objects": [instance("a", [f"{n:060}" for n in range(9000)])]}, "RECORD_TOO_LARGE"),
    ],
)
def test_refusals(settings, code):
    with pytest.raises(RenderError) as refusal:
        managed(**settings)
    assert refusal.value.codes == [code]


@pytest.mark.parametrize("destination", ["platform", "krender-records", "", None])
def test_a_destination_that_is_not_hoisted_is_fine(destination):
    assert len(managed(destination_namespace=destination)) == 2


@pytest.mark.parametrize("text", ["", "[", '"a"', '[""]', "[1]", "null", "[" * 5000])
def test_a_damaged_record_is_not_taken_for_an_empty_one(text):
    record = managed()[0]
    record["data"]["rgds"] = text
    assert parse_record(record) is None
    damaged = {"metadata": {"annotations": {keys.HOISTED_NAMESPACES: text}}}
    assert hoisted_namespaces(damaged) is None
