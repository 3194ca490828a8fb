"""What the renderer writes, through `krender-job deploy`: a takeover, and each mode."""

import pytest

from krender.core import keys
from tests.live import deploy_renders, deploy_support
from tests.live.deploy_support import codes, finish_rollouts, marks, meanwhile, the
from tests.live.job_support import install

new_case = deploy_support.new_case


@pytest.fixture
def case(cluster, new_case):
    case = new_case()
    with meanwhile(lambda: finish_rollouts(cluster, case.space)):
        yield case


def test_a_composition_takes_over_from_typekro(kro, case, shared_data, tmp_path):
    rgd, namespace, instance = case.sample(shared_data, "current.yaml")
    namespace["metadata"]["annotations"][keys.CREATED_BY_RGD] = case.name
    case.start([namespace, rgd, instance])
    before = case.uids()
    pods = kro.get("apps/v1", "Deployment", "shop", case.space)["spec"]["template"]

    required = ('image: str = "nginx:1.27"', "image: str")
    given = deploy_renders.shop(case, tmp_path, edit=required)
    assert case.refuses("CRD_BREAKING_CHANGE", "deploy", given)["path"] == "spec.image"
    bare = deploy_renders.shop(case, tmp_path, edit=(", artifact_bindings=True", ""))
    assert "artifact_bindings=True" in case.refuses("CRD_BREAKING_CHANGE", "deploy", bare)["fix"]

    render = deploy_renders.shop(case, tmp_path)
    run = case.succeeds("deploy", render)
    assert codes(run) == []
    assert not any(keys.ALLOW_BREAKING_CHANGES.encode() in write.content for write in run.writes)
    assert case.uids() == before
    assert kro.get("apps/v1", "Deployment", "shop", case.space)["spec"]["template"] == pods
    assert case.live_rgd()["spec"]["resources"] == the(keys.RGD_KIND, render)["spec"]["resources"]
    assert marks(case.live_namespace())[keys.CREATED_BY_RGD] == case.name
    assert case.live_instance("shop")["status"]["ready"] is True
    assert "every object as the file has it" in case.succeeds("verify", render).stderr

    deliberate = deploy_renders.shop(case, tmp_path, edit=required, allow_breaking=(case.kind,))
    assert "spec.image" in case.succeeds("deploy", deliberate).report["changed"][0]["reason"]
    assert keys.ALLOW_BREAKING_CHANGES not in marks(case.live_rgd())
    assert case.uids() == before


def test_a_managed_render_gets_its_record_before_its_claim_and_no_hook(kro_default, case, tmp_path):
    install(kro_default)
    render = deploy_renders.shop(case, tmp_path, lifecycle="managed", app=case.name)
    run = case.succeeds("deploy", render)
    record = the("ConfigMap", render)
    changed = run.names("changed")
    kro_default.delete(record)
    assert changed.index(f"ConfigMap/{record['metadata']['name']}") < changed.index(
        f"Namespace/{case.space}"
    )
    assert not kro_default.get(the("Job", render)) and "hook" in run.report["notes"][0]
    assert marks(case.live_namespace())[keys.CREATED_BY_RGD] == case.name


def test_direct_mode_deploys_with_no_rgd(cluster, case, tmp_path):
    render = deploy_renders.shop(case, tmp_path, mode="direct")
    changed = case.succeeds("deploy", render).names("changed")
    assert changed.index("ConfigMap/shop-settings") < changed.index("Deployment/shop")
    assert set(changed) == {f"{obj['kind']}/{obj['metadata']['name']}" for obj in render}
    assert not case.live_rgd()
    assert cluster.get("apps/v1", "Deployment", "shop", case.space)["status"]["readyReplicas"] == 2
    assert "every object as the file has it" in case.succeeds("verify", render).stderr
