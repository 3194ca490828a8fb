"""Artifact bindings, the one-shot overlay and the deletion policy."""

import copy
import json

import pytest

from krender.core.yamlio import load_objects
from tests.support import (
    children_in,
    composed,
    container_of,
    refusals,
    render_folder,
    render_text,
    resources_in,
    rgd_in,
    write,
)

ALLOW, POLICY = "kro.run/allow-breaking-changes", "kro.run/deletion-policy"
FIELD = "typekroArtifactBindings"
BUILT = 'pod(image=artifact("build").output("image"))'
HONOURED = {"kro_version": "0.10.0", "feature_gates": ["DeletionPolicy"]}


def bound(artifacts, body=BUILT, **more):
    return composed(body, after=f'instance(app, "one", spec={{}}, artifacts={artifacts!r})', **more)


IMAGE = {"build": {"image": "example.com/demo/app:1.0.0"}}


def test_bindings_have_typekros_keys(tmp_path, shared_data):
    file = shared_data / "typekro" / "current-artifact-rgd.yaml"
    their_rgd, theirs = (obj for obj, _ in load_objects(file.read_text(), str(file)))
    rgd, ours = render_text(tmp_path, bound(IMAGE))
    assert ours["spec"][FIELD] == theirs["spec"][FIELD]
    assert rgd["spec"]["schema"]["spec"][FIELD] == their_rgd["spec"]["schema"]["spec"][FIELD]
    images = (
        container_of(x["spec"]["resources"][0]["template"])["image"] for x in (rgd, their_rgd)
    )
    assert len(set(images)) == 1


def test_a_further_artifact_changes_no_schema(tmp_path):
    two = f'{BUILT}\nconfig("a", {{"k": artifact("docs").output("url")}})'
    before = render_text(tmp_path, bound(IMAGE))
    after = render_text(tmp_path, bound(IMAGE | {"docs": {"url": "u"}}, two))
    assert rgd_in(before)["spec"]["schema"] == rgd_in(after)["spec"]["schema"]
    assert children_in(after)["a"][0]["data"] == {"k": "u"}


def test_the_field_is_declared_when_used_or_asked_for(tmp_path):
    assert FIELD not in repr(render_text(tmp_path, composed("pod()")))
    rgd, instance = render_text(tmp_path, composed("pod()", options="artifact_bindings=True"))
    assert (FIELD in rgd["spec"]["schema"]["spec"], instance["spec"][FIELD]) == (True, {})


@pytest.mark.parametrize(
    ("source", "codes"),
    [
        (bound(None), ["ARTIFACT_UNBOUND"]),
        (bound({"build": {"imag": "x"}}), ["ARTIFACT_UNBOUND", "ARTIFACT_UNKNOWN"]),
        (bound(IMAGE, "pod()"), ["ARTIFACT_UNKNOWN"]),
        (bound({"build": {"image": 1}}), ["INVALID_ARTIFACT"]),
        (bound({"build": "x"}), ["INVALID_ARTIFACT"]),
        (bound(IMAGE, options="artifact_bindings=False"), ["INVALID_ARTIFACT"]),
    ],
    ids=range(6),
)
def test_an_instance_binds_just_what_is_used(tmp_path, source, codes):
    assert [each.code for each in refusals(tmp_path, source)] == codes


OTHER = """
@composition(api_version="example.com/v1", kind="Other")
def other(spec: Spec) -> None:
    pod()
"""


def test_the_overlay_differs_by_the_annotation_alone(tmp_path):
    write(tmp_path, {"app.py": bound(IMAGE) + OTHER})
    normal, overlay = render_folder(tmp_path), render_folder(tmp_path, migrate_v032=True)
    assert (ALLOW in repr(normal.objects), normal.notes) == (False, ())
    wanted = copy.deepcopy(normal.objects)
    wanted[0]["metadata"]["annotations"][ALLOW] = "true"
    assert overlay.objects == wanted
    (runbook,) = overlay.notes
    assert all(f"  {step}. " in runbook for step in range(1, 6))
    assert "resourcegraphdefinitions.kro.run app " in runbook
    assert "crd apps.example.com" in runbook


def test_the_overlay_is_refused_with_nothing_to_migrate(tmp_path):
    source = composed("pod()", options="artifact_bindings=True")
    assert refusals(tmp_path, source, migrate_v032=True)[0].code == "NOTHING_TO_MIGRATE"


def test_another_breaking_change_names_its_kind(tmp_path):
    source = composed("pod()") + OTHER
    objects = render_text(tmp_path, source, allow_breaking=("Other",))
    assert [x["metadata"]["name"] for x in objects if ALLOW in repr(x)] == ["other"]
    (found,) = refusals(tmp_path, source, allow_breaking=("Othre",))
    assert (found.code, found.fix) == ("ALLOW_BREAKING_UNKNOWN_KIND", "did you mean `Other`?")


def test_a_hand_written_annotation_is_refused(tmp_path):
    rgd = "{apiVersion: kro.run/v1alpha1, kind: ResourceGraphDefinition,"
    rgd += " spec: {schema: {apiVersion: v1, kind: Old}},"
    rgd += ' metadata: {name: old, annotations: {KEY: "true"}}}'
    assert render_text(write(tmp_path, {"old.yaml": rgd}), composed("pod()"))
    write(tmp_path, {"old.yaml": rgd.replace("KEY", ALLOW)})
    assert refusals(tmp_path, composed("pod()"))[0].code == "RESERVED_KEY"


def both_ways(policy, more=""):
    head = f'k8s.ConfigMap(id="a", metadata={{"name": "a", {more}'
    yield composed(f"{head}}}, deletion_policy={policy})")
    yield composed(f'{head}"annotations": {{"{POLICY}": {policy}}}}})')


@pytest.mark.parametrize(
    ("policy", "text"),
    [
        ('"Orphaned"', "Orphaned"),
        ('"Orphaned" if spec.on else "Delete"', '${schema.spec.on ? "Orphaned" : "Delete"}'),
        ('"Orphaned" if spec.on else None', '${schema.spec.on ? "Orphaned" : "Delete"}'),
    ],
)
def test_a_deletion_policy_is_rendered_where_kro_honours_it(tmp_path, policy, text):
    for source in both_ways(policy):
        template = resources_in(render_text(tmp_path, source, **HONOURED))["a"]["template"]
        assert template["metadata"]["annotations"] == {POLICY: text}


@pytest.mark.parametrize(
    "policy", ['"orphaned"', '"Orphaned" if spec.on else "Keep"', "spec.name", "True"]
)
def test_any_other_policy_is_refused(tmp_path, policy):
    for source in both_ways(policy):
        assert refusals(tmp_path, source, **HONOURED)[0].code == "INVALID_DELETION_POLICY"


@pytest.mark.parametrize("version", ["0.9.3", "0.9.4", "0.10.0"])
def test_orphaned_is_refused_where_the_object_would_be_deleted_all_the_same(tmp_path, version):
    for source in both_ways('"Orphaned"'):
        (found,) = refusals(tmp_path, source, kro_version=version)
        assert found.code == "ORPHANED_NOT_HONOURED"
        assert "krender-job release" in found.fix
        assert "teardown --keep" in found.fix
    for source in both_ways('"Delete"'):  # 0.9.4 would reject even this annotation
        assert POLICY not in repr(render_text(tmp_path, source, kro_version=version))


def test_orphaned_is_refused_with_an_owner(tmp_path):
    owner = '{"apiVersion": "v1", "kind": "Pod", "name": "p", "uid": meta.uid}'
    for source in both_ways('"Orphaned"', f'"ownerReferences": [{owner}], '):
        assert refusals(tmp_path, source, **HONOURED)[0].code == "ORPHANED_WITH_OWNER"
    owned_or_kept = f'"ownerReferences": None if spec.on else [{owner}], '
    for source in both_ways('"Orphaned" if spec.on else "Delete"', owned_or_kept):
        assert render_text(tmp_path, source, **HONOURED)


def test_an_instance_written_in_yaml_must_bind_too(tmp_path):
    instance = render_text(tmp_path, bound(IMAGE))[-1]
    source = composed(BUILT, after="")
    assert render_text(write(tmp_path, {"one.json": json.dumps(instance)}), source)
    write(tmp_path, {"one.json": json.dumps(instance).replace('"o_', '"o_0')})
    assert [x.code for x in refusals(tmp_path, source)] == ["ARTIFACT_UNBOUND", "ARTIFACT_UNKNOWN"]


def test_the_policy_of_a_hand_written_rgd_is_checked_too(tmp_path):
    rgd = rgd_in(render_text(tmp_path, next(both_ways('"Orphaned"')), **HONOURED))
    write(tmp_path, {"old.json": json.dumps(rgd)})
    assert render_text(tmp_path, "import krender", **HONOURED)
    assert refusals(tmp_path, "import krender")[0].code == "ORPHANED_NOT_HONOURED"
