"""The shipped health checks, run by the real `argocd admin`."""

import json
import subprocess

import pytest

from krender.cli.health import health_patch
from tests.cluster import reference
from tests.cluster.tools import ROOT, tool

pytestmark = pytest.mark.live

SHIPPED = ROOT / "kustomize" / "argocd" / "health.yaml"


def build(api_version, kind, status=None, **metadata):
    obj = reference(api_version, kind, "shop")
    obj["metadata"] |= {"generation": 2} | metadata
    return obj | ({"status": status} if status else {})


def ready(value, generation=2):
    entry = {"type": "Ready", "status": value, "observedGeneration": generation}
    return {"conditions": [entry | {"message": "kro's words"}]}


def rgd(status=None):
    return build("kro.run/v1alpha1", "ResourceGraphDefinition", status)


def instance(status=None, group="kro.run", **metadata):
    return build(f"{group}/v1alpha1", "WebApp", status, **metadata)


def namespace(*labels):
    return build("v1", "Namespace", labels=dict.fromkeys(labels, "x") or None)


def application(health, sync, condition=None):
    status = {"health": {"status": health}, "sync": {"status": sync}}
    if condition:
        status["conditions"] = [{"type": condition, "message": "the child's words"}]
    return build("argoproj.io/v1alpha1", "Application", status)


def judge(obj, settings, tmp_path):
    (tmp_path / "object.yaml").write_text(json.dumps(obj))
    command = [tool("argocd"), "admin", "settings", "resource-overrides", "health", "object.yaml"]
    env = {"HOME": str(tmp_path)}  # so that no kubeconfig is in reach
    output = subprocess.check_output(
        [*command, "--argocd-cm-path", settings], cwd=tmp_path, env=env, text=True
    )
    return dict(line.split(": ", 1) for line in output.splitlines() if ": " in line)


ACTIVE, ERROR = {"state": "ACTIVE"}, {"state": "ERROR"}
CASES = {
    "new RGD": (rgd(), "Progressing"),
    "ready RGD": (rgd(ready("True")), "Healthy"),
    "refused RGD": (rgd(ready("False")), "Degraded"),
    "compiling RGD": (rgd(ready("Unknown")), "Progressing"),
    "changed RGD that was ready": (rgd(ready("True", 1) | {"state": "Active"}), "Progressing"),
    "changed RGD that was refused": (rgd(ready("False", 1)), "Progressing"),
    "new instance": (instance(), "Progressing"),
    "ready instance": (instance(ready("True") | ACTIVE), "Healthy"),
    "waiting instance": (instance(ready("False") | ACTIVE), "Progressing"),
    "failed instance": (instance(ready("False") | ERROR), "Degraded"),
    "changed instance that was ready": (instance(ready("True", 1) | ACTIVE), "Progressing"),
    "changed instance that had failed": (instance(ready("False", 1) | ERROR), "Progressing"),
    "instance with its author's conditions": (instance(ACTIVE), "Healthy"),
    "suspended instance": (
        instance(ready("True") | ACTIVE, annotations={"kro.run/reconcile": "Suspended"}),
        "Suspended",
    ),
    "bare Namespace": (namespace(), "Healthy"),
    "Namespace with near misses": (namespace("kro.run", "kro.runner/x", "kro.run.x/y"), "Healthy"),
    "Namespace of kro's": (namespace("team", "kro.run/instance-id"), "Degraded"),
    "Namespace in an ApplySet": (namespace("applyset.kubernetes.io/part-of"), "Degraded"),
    "new child": (build("argoproj.io/v1alpha1", "Application"), "Progressing"),
    "finished child": (application("Healthy", "Synced"), "Healthy"),
    "child with a warning": (application("Healthy", "Synced", "SharedResourceWarning"), "Healthy"),
    "child with missing objects": (application("Healthy", "OutOfSync"), "Progressing"),
    "syncing child": (application("Healthy", "Synced") | {"operation": {}}, "Progressing"),
    "child that fails to render": (
        application("Healthy", "Unknown", "ComparisonError"),
        "Degraded",
    ),
    "degraded child": (application("Degraded", "Synced"), "Degraded"),
}


@pytest.mark.parametrize("case", CASES)
def test_verdict(case, tmp_path):
    obj, expected = CASES[case]
    assert judge(obj, SHIPPED, tmp_path)["STATUS"] == expected


def test_kros_message_is_shown(tmp_path):
    assert judge(rgd(ready("False")), SHIPPED, tmp_path)["MESSAGE"] == "kro's words"


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ({"groups": ["example.com"]}, "Degraded"),
        ({"kinds": [("example.com", "WebApp")]}, "Degraded"),
        ({"kinds": [("example.com", "Other")]}, None),
    ],
)
def test_a_projects_own_group_needs_its_entry(entries, expected, tmp_path):
    settings = tmp_path / "settings.yaml"
    settings.write_text(health_patch(**entries))
    assert judge(instance(ERROR, "example.com"), settings, tmp_path).get("STATUS") == expected
