"""The first example, from a git commit to a running instance, through the real Argo CD and kro."""

import pytest
import yaml

from tests.cluster import condition, reference
from tests.cluster.kubeconform import kubeconform, write_schemas
from tests.cluster.programs import WEBAPP, generate, printed_objects, run
from tests.cluster.tools import ROOT

NAMESPACE = reference("v1", "Namespace", "shop")
RGD = reference("kro.run/v1alpha1", "ResourceGraphDefinition", "web-app")
INSTANCE = reference("example.com/v1alpha1", "WebApp", "shop", "default")
CRD = reference("apiextensions.k8s.io/v1", "CustomResourceDefinition", "webapps.example.com")
DEPLOYMENT = reference("apps/v1", "Deployment", "shop", "shop")
SERVICE = reference("v1", "Service", "shop", "shop")
EVERYTHING = (NAMESPACE, RGD, INSTANCE, DEPLOYMENT, SERVICE)


@pytest.fixture
def source():
    (file,) = WEBAPP.glob("*.py")
    return file.read_text()


@pytest.fixture
def shop(kro_default):
    """The cluster, without the example: it runs as shipped, so its names are not unique."""

    def remove():
        for obj in (INSTANCE, RGD, CRD, NAMESPACE):
            kro_default.delete(obj, wait=True)

    remove()
    yield kro_default
    remove()


def edited(text, *replacements):
    for old, new in replacements:
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


def uids(cluster):
    live = [cluster.get(obj)["metadata"] for obj in EVERYTHING]
    return [metadata["uid"] for metadata in live if "deletionTimestamp" not in metadata]


def test_three_commits(shop, argocd, source):
    argocd.check_health_of("example.com")
    repository = argocd.repository({"webapp/app.py": source})
    project = yaml.safe_load((ROOT / "kustomize" / "examples" / "project.yaml").read_text())
    project["spec"]["sourceRepos"] = [repository.url]
    name = shop.apply(project)["metadata"]["name"]
    app = argocd.application(repository, path="webapp", project=name, auto=True)
    the_first_commit_comes_up(shop, app)
    before = uids(shop)
    assert len(before) == len(EVERYTHING)
    second = edited(
        source,
        ("    image: str\n", "    image: str\n    port: int = 8080\n"),
        ("port=8080", "port=spec.port"),
        ('image="nginx:1.27"', 'image="nginx:1.27", port=9090'),
    )
    a_new_field_arrives_in_one_sync(shop, app, repository.commit({"webapp/app.py": second}))
    broken = edited(second, ("=spec.replicas,", "=spec.replica,"))
    a_broken_commit_is_explained(app, repository.commit({"webapp/app.py": broken}))
    assert uids(shop) == before
    mended = repository.commit({"webapp/app.py": second})
    app.refresh()
    assert not app.wait_healthy(mended).get("conditions")


def the_first_commit_comes_up(cluster, app):
    assert app.wait_sync()["phase"] == "Succeeded"
    assert condition(cluster.get(RGD), "Ready")["status"] == "True"
    assert cluster.wait(DEPLOYMENT)["spec"]["replicas"] == 2
    assert app.refresh()["health"]["status"] == "Progressing"
    waiting = cluster.wait(INSTANCE, until=lambda live: "ready" in live["status"])
    assert waiting["status"]["ready"] is False

    cluster.report_deployment_ready("shop", "shop")
    status = cluster.wait_ready(INSTANCE)["status"]
    assert status["ready"] is True
    assert status["url"] == f"http://{cluster.get(SERVICE)['spec']['clusterIP']}"
    resources = app.wait_healthy()["resources"]
    assert {each["kind"]: each["health"]["status"] for each in resources} == {
        obj["kind"]: "Healthy" for obj in (NAMESPACE, RGD, INSTANCE)
    }
    assert not any("kro.run/" in key for key in cluster.get(NAMESPACE)["metadata"]["labels"])


def a_new_field_arrives_in_one_sync(cluster, app, revision):
    app.refresh()
    app.wait(lambda status: status["operationState"]["syncResult"]["revision"] == revision)
    state = app.wait_sync()
    assert (state["phase"], state.get("retryCount", 0)) == ("Succeeded", 0), state
    assert state["operation"]["initiatedBy"] == {"automated": True}
    assert cluster.get(INSTANCE)["spec"]["port"] == 9090

    def port(deployment):
        return deployment["spec"]["template"]["spec"]["containers"][0]["ports"][0]["containerPort"]

    cluster.wait(DEPLOYMENT, until=lambda deployment: port(deployment) == 9090)
    cluster.report_deployment_ready("shop", "shop")
    cluster.wait_ready(INSTANCE)
    history = app.wait_healthy(revision)["history"]
    assert [entry["revision"] == revision for entry in history] == [False, True]


def a_broken_commit_is_explained(app, revision):
    (problem,) = app.refresh()["conditions"]
    assert problem["type"] == "ComparisonError"
    for part in ("app.py:", "spec.replica,", "fix: did you mean `replicas`?"):
        assert part in problem["message"]
    assert "Traceback" not in problem["message"]
    app.start_sync(revision=revision)  # even a person who insists prunes nothing
    assert app.wait_sync()["phase"] == "Error"


def test_kubeconform_passes_the_example(shop, tmp_path):
    done = run("render", WEBAPP)
    objects = printed_objects(done)
    assert objects == generate(WEBAPP)
    assert [obj["kind"] for obj in objects] == ["Namespace", RGD["kind"], "WebApp"]
    shop.wait_ready(shop.apply(objects[1]))  # kro makes the instance's schema
    write_schemas(shop, objects, tmp_path)
    report = kubeconform(done.stdout, tmp_path)
    assert report["resources"] == []
    assert report["summary"] == {"valid": 3, "invalid": 0, "errors": 0, "skipped": 0}

    for obj in objects:
        obj.setdefault("spec", {})["misspelt"] = True
    assert kubeconform(yaml.safe_dump_all(objects), tmp_path)["summary"]["invalid"] == 3
