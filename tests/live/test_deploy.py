"""`krender-job deploy` and `verify` of RGDs and their instances."""

import httpx
import pytest

from krender.core import keys
from tests.cluster import condition, reference
from tests.live import deploy_support
from tests.live.deploy_support import (
    CRD,
    annotated,
    codes,
    marks,
    meanwhile,
    note,
    slow_text,
)
from tests.live.job_support import JOB_INSTALL, install, kubeconfig_of, run_job

new_case = deploy_support.new_case

ALLOW = {keys.ALLOW_BREAKING_CHANGES: "true"}
SECRET = "hunter2-hunter2"


@pytest.fixture
def case(new_case):
    return new_case()


def text_of(case):
    return case.cluster.get("v1", "ConfigMap", "note", case.space)["data"]["text"]


@pytest.mark.every_kro
def test_a_first_deploy_a_new_field_and_a_deploy_onto_the_retained_crd(kro, case):
    planned = case.succeeds("deploy", case.file(), "--dry-run")
    assert not planned.writes and not case.live_rgd()

    first = case.succeeds("deploy", case.file())
    assert first.report["changed"][0]["name"] == case.home
    assert set(first.names("changed")) == set(planned.names("changed"))
    assert text_of(case) == "hello"
    assert marks(case.live_namespace())[keys.CREATED_BY_RGD] == case.name
    assert keys.CREATED_BY_RGD not in marks(case.live_namespace(case.home))
    assert case.succeeds("deploy", case.file()).report["changed"] == []

    wider = case.file(case.rgd({"more": "string"}, [note("${schema.spec.more}")]), more="new")
    case.succeeds("deploy", wider)
    assert text_of(case) == "new"

    crd = kro.get(*CRD, case.crd_name)["metadata"]["uid"]
    for obj in (case.instance(), case.rgd()):
        kro.delete(obj, wait=True)
    assert case.refuses("CRD_BREAKING_CHANGE", "deploy", case.file())["path"] == "spec.more"
    case.succeeds("deploy", wider)
    assert text_of(case) == "new"
    assert kro.get(*CRD, case.crd_name)["metadata"]["uid"] == crd
    assert marks(case.live_namespace())[keys.CREATED_BY_RGD] == case.name


def test_what_teardown_removed_can_be_deployed_again(kro_default, case):
    case.succeeds("deploy", case.file())
    install(kro_default)
    install(kro_default, JOB_INSTALL / "example-kinds")
    teardown = kubeconfig_of(kro_default, "krender-teardown")
    run = run_job("teardown", f"{case.kind}/one", "-n", case.home, kubeconfig=teardown)
    assert run.code == 0 and not case.live_rgd() and not case.live_namespace(), run

    renamed = case.rgd()
    renamed["metadata"]["name"] += "-renamed"
    problem = case.refuses("CRD_NOT_OWNED", "deploy", case.file(renamed))
    assert f'name="{case.name}"' in problem["fix"]
    case.succeeds("deploy", case.file())
    assert text_of(case) == "hello"


def test_a_breaking_change_needs_the_annotation_which_does_not_stay(kro, case):
    old = case.rgd({"gone": "string"}, status={"text": "${note.data.text}"})
    case.start([case.namespace(), old, case.instance()])  # so that another manager owns it all

    for command in ("deploy", "verify"):
        run = case.job(command, case.file())
        assert run.code == 1 and not run.writes, run
        assert [each["path"] for each in run.report["problems"]] == ["spec.gone", "status.text"]
        assert f"--allow-breaking {case.kind}" in run.report["problems"][0]["fix"]

    deliberate = case.file(annotated(case.rgd(), ALLOW))
    case.succeeds("deploy", deliberate)
    assert "gone" not in case.crd_fields() and "text" not in case.crd_fields("status")
    assert keys.ALLOW_BREAKING_CHANGES not in marks(case.live_rgd())
    version = case.live_rgd()["metadata"]["resourceVersion"]
    case.succeeds("deploy", deliberate)
    assert case.live_rgd()["metadata"]["resourceVersion"] == version


def test_an_annotation_left_behind_is_reported_lets_nothing_through_and_goes(kro_default, case):
    case.succeeds("deploy", case.file())
    assert "every object as the file has it" in case.succeeds("verify", case.file()).stderr
    kro_default.patch(case.rgd(), body={"metadata": {"annotations": ALLOW}})

    case.refuses("ALLOW_BREAKING_LEFT_BEHIND", "verify", case.file())
    stricter = case.file(case.rgd({"text": "string | required=true"}))
    case.refuses("CRD_BREAKING_CHANGE", "deploy", stricter)
    case.succeeds("deploy", case.file())
    case.succeeds("verify", case.file())


def test_a_field_that_the_server_would_drop_is_named_and_its_value_is_not(kro, case):
    def file(fields, description="old", **spec):
        schema = {"ports": "map[string]Port", "size": f'integer | description="{description}"'}
        return case.file(case.rgd(schema, types={"Port": fields}), **spec)

    def refused(objects):
        run = case.job("deploy", objects)
        assert codes(run) == ["KRO_INSTANCE_SPEC_PRUNED"] and not run.writes, run
        assert SECRET not in run.stdout + run.stderr
        return run.report["problems"][0]["path"]

    narrow, wide = {"name": "string"}, {"name": "string", "key": "string"}
    assert refused(file(narrow, **{"x-y": SECRET, "z": [SECRET]})) == 'spec["x-y"], spec.z'
    case.succeeds("deploy", file(narrow))
    assert refused(file(narrow, size=SECRET)) == "spec.size"
    # kro does not notice a change inside a map's values, unless something else changes too.
    ports = {"web": {"name": "web", "key": SECRET}}
    assert refused(file(wide, ports=ports)) == "spec.ports.web.key"
    assert codes(case.succeeds("deploy", file(wide))) == ["CRD_CHANGE_NOT_APPLIED"]
    assert codes(case.succeeds("deploy", file(wide, "new", ports=ports))) == []
    assert case.live_instance()["spec"]["ports"] == ports


def test_a_value_that_only_the_new_crd_can_refuse_is_not_shown_either(
    kro_default, case, monkeypatch
):
    monkeypatch.setattr("krender.live.applying._SCHEMA_LAG_SECONDS", 0.5)
    file = case.file(case.rgd({"mode": 'string | enum="a,b"'}), mode=SECRET)
    run = case.job("deploy", file)
    assert codes(run) == ["KRO_INSTANCE_SPEC_PRUNED"], run
    assert run.report["problems"][0]["path"] == "spec.mode"
    assert SECRET not in run.stdout + run.stderr and not case.live_instance()


def test_a_field_that_admission_drops_stops_the_write(kro_default, case):
    case.succeeds("deploy", case.file())

    def dropping(request):  # as a mutating webhook would
        if request.method == "PATCH" and request.url.path.endswith("/one"):
            return httpx.Response(200, json=case.instance() | {"spec": {"space": case.space}})

    problem = case.refuses("KRO_INSTANCE_SPEC_PRUNED", "deploy", case.file(), before=dropping)
    assert problem["path"] == "spec.text"


def test_a_graph_that_kro_refuses_fails_with_its_reason_and_no_annotation(kro, case):
    case.succeeds("deploy", case.file())
    broken = annotated(case.rgd(resources=[note("${schema.spec.typo}")]), ALLOW)
    run = case.job("deploy", case.file(broken, text="changed"))
    assert codes(run) == ["RGD_REFUSED"] and "typo" in run.report["problems"][0]["message"], run
    assert keys.ALLOW_BREAKING_CHANGES not in marks(case.live_rgd())
    assert case.live_instance()["spec"]["text"] == "hello"
    case.succeeds("deploy", case.file())


def test_ready_under_the_old_graph_does_not_count_for_the_new_one(kro, case, monkeypatch):
    case.succeeds("deploy", case.file(text=SECRET + "!"))
    unfit = note(slow_text(1500))  # so that the old status lasts a while
    unfit["template"]["metadata"]["labels"] = {"text": "${schema.spec.text}"}
    file = case.file(case.rgd(resources=[unfit]), text=SECRET + "!")
    monkeypatch.setattr("krender.live.deploy._ERROR_SECONDS", 0.5)
    run = case.job("deploy", file)
    assert codes(run) == ["NOT_READY"] and "Invalid value" in run.stderr, run
    assert SECRET not in run.stdout + run.stderr
    assert condition(case.live_instance(), "Ready")["status"] == "False"
    case.refuses("NOT_READY", "verify", file)
    case.succeeds("verify", case.file(text=SECRET + "!"))  # a cure is not refused


def test_deploy_waits_for_a_status_field_named_ready(kro_default, case):
    file = case.file(case.rgd(status={"ready": '${note.data.?done.orValue("") == "yes"}'}))
    case.succeeds("deploy", file, "--no-wait")
    kro_default.wait_ready(case.instance())
    run = case.job("deploy", file, "--timeout", "1")
    assert codes(run) == ["TIMED_OUT"] and "status.ready" in run.stderr, run
    config_map = reference("v1", "ConfigMap", "note", case.space)
    with meanwhile(lambda: kro_default.patch(config_map, body={"data": {"done": "yes"}}), 0.5):
        case.succeeds("deploy", file)
    assert case.live_instance()["status"]["ready"] is True


def test_after_a_takeover_a_field_that_leaves_the_file_leaves_the_instance(kro_default, case):
    rgd = case.rgd({"listed": "string", "unlisted": "string"})
    case.start([case.namespace(), rgd, case.instance(listed="a", unlisted=SECRET)])

    run = case.succeeds("deploy", case.file(rgd, listed="a", text="forced"))
    assert [(p["code"], p["path"]) for p in run.report["problems"]] == [
        ("SPEC_FIELD_LEFT_OVER", "spec.unlisted")
    ]
    assert keys.CREATED_BY_RGD not in marks(case.live_namespace())
    case.succeeds("deploy", case.file(rgd))
    assert set(case.live_instance()["spec"]) == {"space", "text", "unlisted"}


def test_the_manager_that_applied_an_rgd_can_still_remove_its_fields(kro_default, case):
    def with_status(*names):
        return case.rgd(status=dict.fromkeys(names, "${note.data.text}"))

    kro_default.wait_ready(kro_default.apply(with_status("a"), manager="argocd-controller"))
    case.succeeds("deploy", [with_status("a", "b", "c")])
    after = kro_default.apply(with_status("c"), manager="argocd-controller", dry_run=True)
    assert list(after["spec"]["schema"]["status"]) == ["c"]


def test_an_rgd_may_use_the_kind_of_another_in_its_wave(kro_default, new_case):
    inner, outer = new_case(), new_case()
    nested = inner.instance(space="${schema.spec.space}", text="nested")
    nested["metadata"] = {"name": "nested"}
    outer_rgd = outer.rgd(resources=[{"id": "inner", "template": nested}])
    outer.succeeds("deploy", [outer.instance(), outer_rgd, inner.rgd(), outer.namespace()])
    kro_default.wait("v1", "ConfigMap", "note", outer.space)


@pytest.mark.exhaustive
def test_a_kind_that_comes_a_moment_late_is_waited_for_at_kros_own_pace(kro_default, new_case):
    inner, outer = new_case(), new_case()
    kro_default.start("--instance-requeue-interval=3s --rgd-progress-requeue-delay=3s")
    nested = inner.instance() | {"metadata": {"name": "nested"}}
    outer_rgd = outer.rgd(resources=[{"id": "inner", "template": nested}])
    with meanwhile(lambda: kro_default.apply(inner.rgd()), pause=3):
        outer.succeeds("deploy", [outer_rgd])
    assert condition(outer.live_rgd(), "Ready")["status"] == "True"


def test_an_rgd_that_is_put_back_meanwhile_is_not_taken_for_accepted(kro_default, case):
    case.succeeds("deploy", [case.rgd()])

    def self_heal(request):
        if "fieldSelector" in request.url.params:
            kro_default.apply(case.rgd())

    run = case.job("deploy", [case.rgd(resources=[note("other")])], before=self_heal)
    assert codes(run) == ["RGD_OVERWRITTEN"], run


def test_an_instance_that_its_rgd_cannot_serve_is_refused_first(cluster, case):
    early = annotated(case.instance(), {keys.SYNC_WAVE: "-1"})
    assert (
        "earlier wave" in case.refuses("KIND_NOT_SERVED", "deploy", [case.rgd(), early])["message"]
    )
    other_version = case.instance() | {"apiVersion": "example.com/v2"}
    case.refuses("KIND_NOT_SERVED", "deploy", [case.rgd(), other_version])
    case.refuses("KIND_NOT_SERVED", "deploy", [case.instance()])
