"""The parts of deploy and migrate that need no cluster."""

import copy
import random

import pytest

from krender.core import keys
from krender.core.diagnostics import RenderError
from krender.core.simpleschema import to_openapi
from krender.live.backup import FolderStore, SecretStore
from krender.live.bundle import read_bundle
from krender.live.readiness import object_unready
from krender.live.spec_paths import (
    missing_paths,
    undeclared_paths,
    without_list_keys,
    without_values,
)

RGD = {
    "apiVersion": keys.RGD_API_VERSION,
    "kind": keys.RGD_KIND,
    "metadata": {"name": "web-app"},
    "spec": {"schema": {"apiVersion": "v1", "group": "example.com", "kind": "WebApp"}},
}


def thing(kind="ConfigMap", name="a", api_version="v1", **metadata):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **metadata}}


def rgd_with(**spec):
    return RGD | {"spec": RGD["spec"] | spec}


def schema_with(**schema):
    return rgd_with(schema=RGD["spec"]["schema"] | schema)


@pytest.mark.parametrize(
    ("objects", "told"),
    [
        ([{"apiVersion": "v1", "kind": "Pod"}], "object 1, a Pod: it has no name"),
        ([thing(name=7)], "object 1, a ConfigMap: it has no name"),
        ([thing(namespace=7)], "not a string"),
        ([thing(api_version="../v1")], "malformed"),
        ([thing(labels=["a"])], "map of strings"),
        ([thing(annotations={keys.SYNC_WAVE: 1})], "map of strings"),
        ([thing(annotations={keys.SYNC_WAVE: "first"})], "whole number"),
        ([thing(annotations={keys.HOISTED_NAMESPACES: "shop"})], "JSON list"),
        ([thing("Namespace", annotations={keys.CREATED_BY_RGD: "web-app"})], "stamp"),
        ([thing(), thing()], "twice"),
        ([RGD, RGD | {"metadata": {"name": "other"}}], "second RGD"),
        ([RGD | {"spec": "text"}], "no kind"),
        ([schema_with(kind=["WebApp"])], "no kind"),
        ([schema_with(status="text")], "not a map"),
        ([schema_with(metadata={"labels": ["a"]})], "not a map"),
        ([rgd_with(resources=["text"])], "list of maps"),
    ],
)
def test_a_file_that_cannot_be_applied_is_refused(objects, told):
    with pytest.raises(RenderError, match=f"FILE_INVALID.*{told}"):
        read_bundle(objects)


def test_one_name_may_serve_in_two_namespaces_and_for_two_kinds():
    objects = [thing(namespace="a"), thing(namespace="b"), thing("Secret", namespace="a"), RGD]
    assert list(read_bundle(objects).objects) == objects


def test_waves_are_in_numeric_order_and_hold_no_hook():
    waves = {"late": "10", "early": "-20", "middle": "+2"}
    objects = [thing(name=name, annotations={keys.SYNC_WAVE: w}) for name, w in waves.items()]
    hook = thing(name="hook", annotations={"argocd.argoproj.io/hook": "Sync"})
    bundle = read_bundle([*objects, thing(name="none"), hook])
    names = [[obj["metadata"]["name"] for obj in wave] for wave in bundle.waves]
    assert names == [["early"], ["none"], ["middle"], ["late"]]


def test_a_namespace_is_claimed_for_the_rgd_of_the_first_instance_to_record_it():
    def instance(kind, record, **labels):
        annotations = {keys.HOISTED_NAMESPACES: record}
        return thing(kind, api_version="example.com/v1", annotations=annotations, labels=labels)

    bundle = read_bundle(
        [
            *(thing("Namespace", name) for name in ("a", "b", "c", "plain")),
            RGD,
            instance("WebApp", '["a", "elsewhere"]'),
            instance("Cache", '["a", "b"]', **{keys.RGD_NAME: "cache"}),
            instance("Shop", '["c"]', **{"typekro.io/rgd": "shop-app"}),
        ]
    )
    assert bundle.claimants == {"a": "web-app", "b": "cache", "c": "shop-app"}


@pytest.mark.parametrize(
    ("wanted", "found", "paths"),
    [
        ({"a": [{"b": 1}, 2]}, {"a": [{}]}, ["spec.a[0].b", "spec.a[1]"]),
        ({"x-y": 1}, {}, ['spec["x-y"]']),
        ({"a": {"b": 1}}, {"a": "text"}, ["spec.a"]),
        ({"a": 1, "b": None}, {"a": 2, "added": 3}, []),
    ],
)
def test_what_the_server_dropped(wanted, found, paths):
    assert list(missing_paths(wanted, found)) == paths


def test_what_a_schema_does_not_declare():
    fields = {"free": "object", "list": "[]Item", "map": "map[string]Item", "text": "string"}
    schema = to_openapi(fields, {"Item": {"name": "string"}})
    fits = {"free": {"any": {"thing": [{"at": "all"}]}}, "list": [{"name": "a"}], "text": {"a": 1}}
    assert list(undeclared_paths(fits, schema)) == []
    unfit = {"list": [{"name": "a"}, {"nam": "b"}], "map": {"k": {"x": 1}}, "txt": "c"}
    assert list(undeclared_paths(unfit, schema)) == ["spec.list[1].nam", "spec.map.k.x", "spec.txt"]


def test_no_value_is_left_in_a_message_or_a_path():
    spec = {"key": 'hun"ter2', "longer": 'hun"ter2-more', "list": ["swordfish"]}
    message = 'bad hun"ter2-more, "hun\\"ter2", swordfish; Invalid value: "computed": no'
    assert without_values(message, spec) == (
        'bad <spec.longer>, "<spec.key>", <spec.list[0]>; Invalid value: ...: no'
    )
    assert without_list_keys('spec.env[name="hunter2"].valu') == "spec.env[*].valu"
    assert without_list_keys("spec.args[0]") == "spec.args[0]"


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (
            'spec.template: Invalid value: {"labels":{"a":"derived"}}: field is immutable',
            "spec.template: Invalid value: ...: field is immutable",
        ),
        ('Invalid value: core.Pod{Env:"derived", cut off', "Invalid value: ..."),
        (
            'Invalid value: 7: no, Duplicate value: ["derived"]',
            "Invalid value: ...: no, Duplicate value: ...",
        ),
        ('spec is immutable\n-  "Class": "derived",', "spec is immutable..."),
        (".data.a: expected string, got &{12345}", ".data.a: expected string, got ..."),
        ('duplicate entries for key [name="derived"]', "duplicate entries for key [*]"),
        ("no such key: 987654", "no such key: <spec.pin>"),
        ("waiting for node web: status is True", "waiting for node web: status is True"),
    ],
)
def test_nor_is_a_number_or_what_a_template_made_of_a_value(message, shown):
    assert without_values(message, {"pin": 987654, "on": True}) == shown


def live(kind, spec=None, **status):
    group = {"Job": "batch/", "Pod": "", "PersistentVolumeClaim": "", "Custom": "example.com/"}
    obj = thing(kind, api_version=f"{group.get(kind, 'apps/')}v1", generation=2)
    return obj | {"spec": copy.deepcopy(spec), "status": status}


def having(name, status="True", **more):
    return {"conditions": [{"type": name, "status": status, **more}]}


TWO = {"replicas": 2, "updateStrategy": {"type": "RollingUpdate"}}
ROLLED = {"replicas": 2, "updatedReplicas": 2, "availableReplicas": 2, "readyReplicas": 2}
ON_DELETE = TWO | {"updateStrategy": {"type": "OnDelete"}}
ON_TWO_NODES = {"observedGeneration": 2, "desiredNumberScheduled": 2, "updatedNumberScheduled": 2}


@pytest.mark.parametrize(
    ("obj", "verdict"),
    [
        (live("Deployment", TWO, **ROLLED), "ready"),
        (live("Deployment", {"replicas": 0}), "ready"),
        (live("Deployment", TWO | {"paused": True}), "ready"),
        (live("Deployment", TWO, **ROLLED, observedGeneration=1), "waiting"),
        (live("Deployment", TWO, **ROLLED | {"replicas": 3}), "waiting"),
        (live("Deployment", TWO, **ROLLED | {"availableReplicas": 1}), "waiting"),
        (
            live("Deployment", TWO, **having("Progressing", reason="ProgressDeadlineExceeded")),
            "failed",
        ),
        (live("StatefulSet", TWO, **ROLLED), "ready"),
        (live("StatefulSet", TWO, readyReplicas=2), "waiting"),
        (live("StatefulSet", ON_DELETE, readyReplicas=2), "ready"),
        (live("DaemonSet", TWO, desiredNumberScheduled=0), "waiting"),
        (live("DaemonSet", TWO, **ON_TWO_NODES, numberAvailable=1), "waiting"),
        (live("DaemonSet", TWO, **ON_TWO_NODES, numberAvailable=2), "ready"),
        (live("Job"), "waiting"),
        (live("Job", **having("Complete")), "ready"),
        (live("Job", **having("Failed")), "failed"),
        (live("Pod", phase="Running"), "waiting"),
        (live("Pod", phase="Running", **having("Ready")), "ready"),
        (live("PersistentVolumeClaim", phase="Pending"), "ready"),
        (live("PersistentVolumeClaim", phase="Lost"), "failed"),
        (live("Custom"), "ready"),
        (live("Custom", conditions="text"), "ready"),
        (live("Custom", observedGeneration=-1), "waiting"),
        (live("Custom", **having("Ready", "Unknown")), "waiting"),
        (live("Custom", **having("Ready", observedGeneration=1)), "waiting"),
        (live("Custom", **having("Ready", observedGeneration=2)), "ready"),
        (live("Custom", **having("Stalled")), "failed"),
    ],
)
def test_readiness(obj, verdict):
    unready = object_unready(obj)
    assert ("ready" if not unready else "failed" if unready.failed else "waiting") == verdict


def test_a_backup_is_never_written_again(tmp_path):
    store = FolderStore(tmp_path / "new")
    assert store.save("app", {"objects.yaml": "first"})
    assert not store.save("app", {"objects.yaml": "second"})
    assert store.load("app", "objects.yaml") == "first"
    assert store.load("other", "objects.yaml") is None


def test_a_backup_too_large_for_a_secret_points_to_a_folder():
    noise = random.Random(0).randbytes(1 << 21).hex()
    with pytest.raises(RenderError, match=r"BACKUP_FAILED(.|\n)*--backup-dir"):
        SecretStore(job=None).save("app", {"objects.yaml": noise})


@pytest.mark.parametrize(("phase", "applied"), [("pre-delete", 0), ("test", 0), ("crd-install", 1)])
def test_helms_hooks_are_not_applied(phase, applied):
    assert len(read_bundle([thing(annotations={"helm.sh/hook": phase})]).objects) == applied


@pytest.mark.parametrize(
    ("automated", "sync", "health", "ready"),
    [
        ({}, None, None, False),
        ({"prune": True}, "OutOfSync", "Healthy", False),
        ({}, "Synced", "Progressing", False),
        ({}, "Synced", "Healthy", True),
        (None, "OutOfSync", "Missing", True),
        ({"enabled": False}, None, None, True),
    ],
)
def test_an_application_holds_back_the_next_wave(automated, sync, health, ready):
    live = thing("Application", api_version="argoproj.io/v1alpha1")
    live["spec"] = {"syncPolicy": {"automated": automated}}
    live["status"] = {"sync": {"status": sync}, "health": {"status": health}}
    assert (object_unready(live) is None) == ready


@pytest.mark.parametrize("synced", [True, False])
def test_a_sealed_secret_is_not_ready_if_it_cannot_be_unsealed(synced):
    live = thing("SealedSecret", api_version="bitnami.com/v1alpha1")
    live["status"] = {"conditions": [{"type": "Synced", "status": str(synced)}]}
    assert (object_unready(live) is None) == synced
