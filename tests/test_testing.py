"""`krender.testing` and the pytest plugin, as a user's own suite meets them."""

import subprocess
import sys

WEBAPP = """
from helpers import is_set
from krender import Field, Model, assume_exists, composition, resource, simple
from krender import env, secrets, yaml_file

assume_exists("ServiceAccount", "worker")


class WebAppSpec(Model):
    name: str
    namespace: str
    image: str
    replicas: int = Field(default=2, ge=0)
    host: str | None = None
    zones: list[str] = Field(default=[])


class WebAppStatus(Model):
    ready: bool
    url: str


@composition(api_version="example.com/v1alpha1", kind="WebApp")
def webapp(spec: WebAppSpec) -> WebAppStatus:
    ns = simple.Namespace(id="ns", name=spec.namespace)
    where = {"name": spec.name, "namespace": ns.metadata.name}
    app = simple.Deployment(id="app", image=spec.image, replicas=spec.replicas, port=80, **where)
    svc = simple.Service(id="svc", selector={"app": spec.name}, ports=[{"port": 80}], **where)
    if is_set(spec.host):
        simple.Ingress(id="ingress", host=spec.host, service=svc, **where)
    for zone in spec.zones:
        resource(
            "zone",
            {
                "apiVersion": "v1",
                "kind": "ConfigMap",
                "metadata": {"name": zone},
                "data": {"share": str(6 // spec.replicas)},
            },
            ready_when=lambda self: self.metadata.uid != "",
        )
    cache = None
    if spec.host == "cached":
        cache = simple.Service(id="cache", name="cache", selector={"a": "b"}, ports=[{"port": 1}])
    address = cache.spec.clusterIP if cache is not None else "none"
    simple.ConfigMap(id="client", name="client", data={"cache": address})
    return WebAppStatus(
        ready=app.status.readyReplicas >= app.spec.replicas, url=f"http://{svc.spec.clusterIP}"
    )


class Env(env.Contract):
    db: secrets.Backend = env.secret("db", keys={"url": "DB_URL"})


@composition(api_version="example.com/v1alpha1", kind="Worker")
def worker(spec: WebAppSpec) -> None:
    yaml_file("_*.yaml")
    variables = Env(db=secrets.existing()).bind()
    simple.Job(id="job", name=spec.name, image=spec.image, env=variables, service_account="worker")
"""

SUITE = """
import pytest
from krender import integrations, testing
from webapp import WebAppSpec, webapp, worker


def preview(**fields):
    return testing.expand(webapp, WebAppSpec(name="a", namespace="shop", image="i", **fields))


def test_children_by_id():
    found = preview(host="a.example", zones=["x", "y"])
    assert found["ingress"]["spec"]["rules"][0]["host"] == "a.example"
    assert [each["metadata"]["name"] for each in found.collection("zone")] == ["x", "y"]
    assert len(found.children) == 6
    assert [each["metadata"]["name"] for each in found.namespaces] == ["shop"]
    assert ("zone" in found, "zone" in preview()) == (True, False)


def test_a_wrong_id_or_field_never_passes():
    with pytest.raises(KeyError, match="did you mean `ingress`"):
        assert "ingres" not in preview()
    with pytest.raises(KeyError, match="ingress"):
        preview()["ingress"]
    with pytest.raises(KeyError, match="is a collection"):
        preview()["zone"]
    with pytest.raises(ValueError, match="did you mean `readyReplicas`"):
        preview().observe("app", status={"ready_replicas": 2})


def test_run_time_values_have_no_truth():
    assert preview().status["url"] == testing.Unknown(("svc.spec.clusterIP",))
    with pytest.raises(TypeError, match="app.status"):
        assert preview().status["ready"]


def test_items_are_observed_singly_or_together():
    status = {"readyReplicas": 2, "availableReplicas": 2, "updatedReplicas": 2, "replicas": 2}
    status["observedGeneration"] = 1
    base = preview(zones=["x", "y"]).observe("app", metadata={"generation": 1}, status=status)
    assert base.observe("zone", 0, metadata={"uid": "1"}).ready.references == (
        "zone[1].metadata.uid",
    )
    assert base.observe("zone", metadata={"uid": "1"}).ready is True
    assert base.observe("zone", 1, metadata={}).ready is False


def test_a_conditional_resource_that_its_reader_outlives_is_one_object():
    assert "cache" not in preview()
    with pytest.raises(KeyError, match="left out"):
        preview()["cache"]
    cached = preview(host="cached").observe("cache", spec={"clusterIP": "10.0.0.2"})
    assert cached["cache"]["kind"] == "Service"
    assert cached["client"]["data"] == {"cache": "10.0.0.2"}


def test_an_instance_that_would_fail_is_refused():
    with pytest.raises(testing.RenderError, match="division by zero"):
        preview(zones=["x"], replicas=0)


def test_a_contract_yaml_and_what_the_file_assumes():
    found = testing.expand(worker, {"name": "a", "namespace": "shop", "image": "i"})
    assert found["configMapSettings"]["data"] == {"a": "b"}
    assert found["job"]["spec"]["template"]["spec"]["containers"][0]["env"][0]["name"] == "DB_URL"
    assert [each.location.file.endswith("_empty.yaml") for each in found.warnings] == [True]


def test_an_integration_in_direct_mode():
    found = testing.expand(integrations.runtime.bootstrap, {"version": "0.9.4"}, mode="direct")
    assert found["release"]["spec"]["chart"]["spec"]["version"] == "0.9.4"
    assert len(found.namespaces) == 2


def test_pytest_still_explains_an_assertion():
    with pytest.raises(AssertionError, match="assert 2 == 3"):
        assert preview()["app"]["spec"]["replicas"] == 3
"""


def test_a_users_suite_passes(tmp_path):
    (tests := tmp_path / "tests").mkdir()
    (tmp_path / "krender.toml").write_text("")
    (tests / "pytest.ini").write_text("[pytest]\npythonpath = ..\n")
    (tests / "test_suite.py").write_text(SUITE.lstrip())
    (tmp_path / "webapp.py").write_text(WEBAPP)
    (tmp_path / "helpers.py").write_text("def is_set(value):\n    return value is not None\n")
    settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: b}}"
    (tmp_path / "_settings.yaml").write_text(settings)
    (tmp_path / "_empty.yaml").write_text("")
    (tests / "conftest.py").write_text("import webapp\n")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--tb=short"],
        cwd=tests,
        capture_output=True,
        text=True,
    )
    assert "9 passed" in done.stdout, done.stdout + done.stderr


def test_the_plugin_imports_neither_pydantic_nor_the_evaluator():
    code = "import sys, krender.testing.plugin, krender.load.hook; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pydantic", "yaml", "krender.expr.evaluator"} & set(loaded)


def test_a_test_file_may_begin_with_a_docstring(tmp_path):
    source = '"""Tests."""\n\nimport krender\n\n\ndef test_it():\n    assert krender\n'
    (tmp_path / "test_it.py").write_text(source)
    assert subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path).returncode == 0
