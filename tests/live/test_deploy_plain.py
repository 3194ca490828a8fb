"""`krender-job deploy` of plain objects, which is what direct mode renders."""

import pytest

from krender.core import keys
from tests.cluster import reference
from tests.live import deploy_support
from tests.live.deploy_support import (
    CRD,
    annotated,
    codes,
    finish_rollouts,
    marks,
    meanwhile,
)
from tests.live.job_support import run_job, to_yaml

new_case = deploy_support.new_case

SECRET = "hunter2-hunter2"


@pytest.fixture
def case(new_case):
    return new_case()


def in_wave(number, obj):
    return annotated(obj, {keys.SYNC_WAVE: str(number)})


def pod(**spec):
    containers = [{"name": "main", "image": "nginx:1.27"}]
    return {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": containers, **spec}}


def deployment(case):
    spec = {"replicas": 2, "selector": {"matchLabels": {"app": "web"}}, "template": pod()}
    return reference("apps/v1", "Deployment", "web", case.space) | {"spec": spec}


def config_map(case, name="settings", **data):
    return reference("v1", "ConfigMap", name, case.space) | {"data": data}


def test_a_wave_is_applied_only_once_the_one_before_is_ready(cluster, case):
    last = in_wave(10, config_map(case, "last"))
    file = [last, in_wave(2, deployment(case)), config_map(case), case.namespace()]
    planned = case.succeeds("deploy", file, "--dry-run")
    order = [f"Namespace/{case.space}", "ConfigMap/settings", "Deployment/web", "ConfigMap/last"]
    assert planned.names("changed") == order and not planned.writes

    run = case.job("deploy", file, "--timeout", "0.5", "--no-wait")
    assert codes(run) == ["TIMED_OUT"] and "0 of 2 pods" in run.stderr, run
    assert run.names("changed") == order[:3] and not cluster.get(last)
    assert keys.CREATED_BY_RGD not in marks(case.live_namespace())
    case.refuses("NOT_READY", "verify", file)

    with meanwhile(lambda: finish_rollouts(cluster, case.space)):
        assert case.succeeds("deploy", file).names("changed") == order[3:]
    assert not case.succeeds("verify", file).writes


def test_a_job_that_fails_ends_the_deploy(cluster, case):
    spec = {"template": pod(restartPolicy="Never")}
    job = reference("batch/v1", "Job", "setup", case.space) | {"spec": spec}
    case.succeeds("deploy", [case.namespace(), job], "--no-wait")
    cluster.report_job_finished("setup", case.space, succeeded=False)
    run = case.job("deploy", [job, in_wave(1, config_map(case))])
    assert codes(run) == ["NOT_READY"] and not cluster.get(config_map(case)), run


def test_a_crd_and_its_objects_go_in_one_file(cluster, case):
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1alpha1", "served": True, "storage": True}
    crd = reference(*CRD, case.crd_name)
    crd["spec"] = {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": case.kind, "plural": case.crd_name.split(".")[0]},
        "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
    }
    case.succeeds("deploy", [case.instance(), crd, case.namespace(case.home)])
    assert case.live_instance()["spec"]["text"] == "hello"


def test_every_problem_is_told_before_the_first_write_and_no_value_is(cluster, case):
    case.succeeds("deploy", [case.namespace(), deployment(case)], "--no-wait")
    moved = deployment(case)
    moved["spec"]["selector"]["matchLabels"]["app"] = SECRET
    moved["spec"]["template"]["metadata"]["labels"]["app"] = SECRET
    misspelt = deployment(case)
    misspelt["metadata"]["name"] = "other"
    misspelt["spec"]["template"]["spec"]["containers"][0] |= {"name": SECRET, "imag": SECRET}
    file = [
        config_map(case),
        moved,
        misspelt,
        reference("v1", "Secret", "keys", case.space) | {"stringData": {"a b": SECRET}},
        reference("v1", "ConfigMap", "astray", f"missing-{case.id}"),
        reference("v1", "ConfigMapp", "typo", case.space),
        reference("v1", "ResourceQuota", "ungranted", case.space),
    ]
    run = case.job("deploy", file)
    assert run.code == 1 and not run.writes and SECRET not in run.stdout + run.stderr, run
    others = ["KIND_NOT_SERVED", "API_FORBIDDEN", "NAMESPACE_MISSING"]
    assert codes(run) == ["OBJECT_REFUSED"] * 3 + others
    paths = [problem["path"] for problem in run.report["problems"][:2]]
    assert paths == ["spec.selector", "spec.template.spec.containers[*].imag"]


def test_a_file_is_read_hooks_are_left_out_and_the_report_is_text(cluster, case, tmp_path):
    hook = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"generateName": "hook-"}}
    hook = annotated(hook, {"argocd.argoproj.io/hook": "Sync"})
    homeless = reference("v1", "ConfigMap", case.name)
    (tmp_path / "render.yaml").write_text(to_yaml([hook, homeless]))
    run = run_job("deploy", "-f", tmp_path / "render.yaml", kubeconfig=case.kubeconfig)
    assert run.stdout.splitlines() == [
        "skipped Job hook-: it is a hook of Argo CD's",
        f"applied ConfigMap default/{case.name}: created",
    ]
    assert run.code == 0 and len(run.writes) == 1
    cluster.delete(homeless)
