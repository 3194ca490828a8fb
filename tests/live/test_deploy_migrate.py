"""From TypeKro 0.32's artifact bindings to the map: by the overlay, `migrate` and `deploy`."""

import base64
import copy
import gzip

import httpx
import pytest
import yaml

from krender.core import keys
from krender.live.backup import BACKUP_NAMESPACE
from krender.live.job import Job
from krender.live.rgd_plan import MIGRATING
from tests.cluster import condition
from tests.live import deploy_renders, deploy_support
from tests.live.deploy_support import (
    annotated,
    codes,
    finish_rollouts,
    marks,
    meanwhile,
    the,
)
from tests.live.job_support import after_write, side_by_side

new_case = deploy_support.new_case

BINDINGS = keys.ARTIFACT_BINDINGS_FIELD
ALLOW = {keys.ALLOW_BREAKING_CHANGES: "true"}


class V032:
    """TypeKro's sample, running and ready, and the renders of the same composition in Python."""

    def __init__(self, case, shared_data, folder):
        self.case, self.cluster = case, case.cluster
        self.sample = case.sample(shared_data, "v032-artifact-rgd.yaml")
        self.normal = deploy_renders.built_app(case, folder)
        self.overlay = deploy_renders.built_app(case, folder, migrate_v032=True)

    def start(self):
        self.case.start(self.sample)
        finish_rollouts(self.cluster, self.case.home)
        self.cluster.wait(self.sample[1], until=lambda live: live["status"]["ready"])
        self.before = self.state()
        return self

    def state(self):
        deployment = self.cluster.get("apps/v1", "Deployment", "demo", self.case.home)
        return self.case.uids(), self.case.live_instance("demo")["spec"], deployment["spec"]

    def assert_migrated(self):
        assert "properties" not in self.case.crd_fields()[BINDINGS]
        assert not {keys.ALLOW_BREAKING_CHANGES, MIGRATING} & set(marks(self.case.live_rgd()))
        assert condition(self.case.live_rgd(), "Ready")["status"] == "True"
        assert self.state() == self.before

    def backups(self):
        secrets = self.cluster.list("v1", "Secret", BACKUP_NAMESPACE)
        return [
            gzip.decompress(base64.b64decode(secret["data"]["objects.yaml.gz"]))
            for secret in secrets
            if secret["metadata"]["name"].startswith(self.case.name)
        ]

    def assert_original(self, backup):
        rgd, instance = yaml.safe_load_all(backup)
        assert rgd["spec"]["schema"]["spec"] == self.sample[0]["spec"]["schema"]["spec"]
        assert instance["spec"] == self.sample[1]["spec"]
        for obj in (rgd, instance):
            self.cluster.apply(obj, dry_run=True)

    def changed(self, edit, file=None):
        file = copy.deepcopy(file or self.normal)
        edit(the(keys.RGD_KIND, file)["spec"])
        return file


@pytest.fixture
def new_v032(new_case, shared_data, tmp_path_factory):
    return lambda: V032(new_case(), shared_data, tmp_path_factory.mktemp("v032"))


def refuse_normal_render(app):
    rgd = app.cluster.apply(the(keys.RGD_KIND, app.normal), manager="argocd-controller")
    refused = app.cluster.wait(
        rgd, until=lambda live: condition(live, "KindReady")["status"] == "False"
    )
    assert "breaking changes detected" in condition(refused, "KindReady")["message"]
    assert "properties" in app.case.crd_fields()[BINDINGS]


def test_by_the_runbook_kro_refuses_the_normal_render_and_takes_the_overlay(kro, new_v032):
    app = new_v032().start()
    refuse_normal_render(app)
    overlay = the(keys.RGD_KIND, app.overlay)
    kro.apply(overlay, manager="argocd-controller", dry_run=True)
    kro.wait_ready(kro.apply(overlay, manager="argocd-controller"))
    field = f"jsonpath={{..properties.spec.properties.{BINDINGS}}}"
    shape = kro.kubectl("get", "crd", app.case.crd_name, "-o", field).stdout
    assert shape.count("additionalProperties") == 2
    app.case.refuses("ALLOW_BREAKING_LEFT_BEHIND", "verify", app.normal)
    kro.kubectl("annotate", "rgd", app.case.name, f"{keys.ALLOW_BREAKING_CHANGES}-")
    for obj in app.normal:
        kro.apply(obj, manager="argocd-controller")
    app.assert_migrated()
    app.case.succeeds("verify", app.normal)


def test_migrate_takes_either_render_and_a_second_run_changes_nothing(kro, new_v032):
    app = new_v032().start()
    planned = app.case.succeeds("migrate", app.normal, "--dry-run")
    assert planned.report["changed"][0]["action"] == "migrated" and not planned.writes
    assert "would be migrated" in app.case.succeeds("verify", app.normal).stderr

    app.case.succeeds("migrate", app.overlay)
    app.assert_migrated()
    (backup,) = app.backups()
    app.assert_original(backup)
    for file in (app.normal, app.overlay):
        assert not app.case.succeeds("migrate", file).writes


def test_deploy_migrates_by_itself_even_after_kro_has_refused(kro, new_v032, tmp_path):
    app = new_v032().start()
    refuse_normal_render(app)
    app.case.succeeds("deploy", app.normal, "--backup-dir", tmp_path / "backups")
    app.assert_migrated()
    (backup,) = (tmp_path / "backups").iterdir()
    assert backup.stat().st_mode & 0o077 == 0 and not app.backups()
    assert "example.com/demo/app:1.0.0" in (backup / "objects.yaml").read_text()


def test_no_other_breaking_change_rides_along(kro_default, new_v032, tmp_path):
    app = new_v032().start()
    for command, file in (
        ("migrate", app.normal),
        ("migrate", app.overlay),
        ("deploy", app.overlay),
    ):
        other = app.changed(lambda spec: spec["schema"]["status"].pop("available"), file)
        problem = app.case.refuses("CRD_BREAKING_CHANGE", command, other)
        assert problem["path"] == "status.available" and "migrate without" in problem["fix"]
    (tmp_path / "file").touch()
    app.case.refuses(
        "BACKUP_FAILED", "migrate", app.normal, "--backup-dir", tmp_path / "file" / "x"
    )

    app.case.succeeds(
        "migrate", app.changed(lambda spec: spec["schema"]["spec"].update(x="string"))
    )
    app.case.refuses("CRD_BREAKING_CHANGE", "migrate", app.overlay)  # it would remove `x`


def test_a_wrong_file_or_cluster_is_not_deployed_to(cluster, new_v032):
    app = new_v032()
    app.case.refuses("NOTHING_TO_MIGRATE", "migrate", app.normal)
    app.case.refuses("NOTHING_TO_MIGRATE", "migrate", app.case.file())


def test_a_child_that_was_ready_must_be_ready_again_even_across_a_crash(
    kro_default, new_v032, monkeypatch
):
    app = new_v032().start()

    def scaled(spec):
        spec["resources"][0]["template"]["spec"]["replicas"] = 2

    def overlay_written(run):
        return any(keys.ALLOW_BREAKING_CHANGES.encode() in w.content for w in run.writes)

    file = app.changed(scaled)
    assert app.case.job("migrate", file, cut_after=overlay_written).code is None
    kro_default.wait(
        "apps/v1", "Deployment", "demo", app.case.home, until=lambda d: d["spec"]["replicas"] == 2
    )
    kro_default.wait_ready(app.case.live_rgd())
    wait = Job.wait

    def impatient(job, what, look, timeout=None):  # in that one wait alone
        return wait(job, what, look, 0.2 if "as ready as before" in what else timeout)

    monkeypatch.setattr(Job, "wait", impatient)
    run = app.case.job("migrate", file)
    assert codes(run) == ["MIGRATION_REGRESSED"] and "Deployment" in run.stderr, run
    assert f"{BACKUP_NAMESPACE}/{app.case.name}" in run.report["problems"][0]["fix"]
    assert keys.ALLOW_BREAKING_CHANGES not in marks(app.case.live_rgd())
    with meanwhile(lambda: finish_rollouts(kro_default, app.case.home)):
        app.case.succeeds("deploy", file)


def test_what_was_not_ready_or_cannot_be_listed_does_not_hold_it_up(kro_default, new_v032):
    app = new_v032()
    app.case.start(app.sample)  # and its Deployment never gets a pod
    app.before = app.state()

    def no_deployments(request):
        return httpx.Response(403, json={}) if "deployments" in request.url.path else None

    run = app.case.succeeds("migrate", app.normal, before=no_deployments)
    assert codes(run) == ["CHILDREN_NOT_CHECKED"]
    app.assert_migrated()


def test_an_annotation_that_another_manager_shares_goes_too(kro_default, new_v032):
    app = new_v032()
    app.sample[0] = annotated(app.sample[0], ALLOW)
    app.start().case.succeeds("migrate", app.normal)
    app.assert_migrated()


def survives_cuts(new_v032, step):
    model = new_v032().start()
    cuts = range(1, len(model.case.succeeds("migrate", model.normal).writes) + 1, step)

    def cut_and_resume(job):
        app, cut = job
        first = app.start().case.job("migrate", app.normal, cut_after=after_write(cut))
        app.case.succeeds("migrate", app.normal)
        app.assert_migrated()
        (backup,) = app.backups()
        app.assert_original(backup)
        assert not app.case.succeeds("migrate", app.normal).writes
        return first.code is None

    were_cut = side_by_side(cut_and_resume, [(new_v032(), cut) for cut in cuts], workers=8)
    assert sum(were_cut) >= len(cuts) * 0.8  # a run's length varies with kro's speed


def test_migrate_resumes_after_a_sample_of_cuts(kro, new_v032):
    survives_cuts(new_v032, 5)


@pytest.mark.exhaustive
def test_migrate_resumes_after_a_cut_at_every_write(kro, new_v032):
    survives_cuts(new_v032, 1)
