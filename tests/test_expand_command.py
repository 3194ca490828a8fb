import textwrap

import pytest
import yaml
from click.testing import CliRunner

from krender.cli.commands import krender
from krender.core import keys
from krender.core.yamlio import dump_all
from tests.rgd_support import config_map, external, instance_of, obj, rgd, service

GRAPH = rgd(
    service(),
    config_map("cm", {"ip": "${svc.spec.clusterIP}", "s": "${schema.spec.s}"}),
    config_map("off", includeWhen=["${false}"]),
    spec={"s": "string"},
    status={"url": "http://${svc.spec.clusterIP}"},
)
INSTANCE = instance_of(GRAPH, {"s": "a"})


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(objects, *flags, observed=None):
        (tmp_path / "out.yaml").write_text(dump_all(objects))
        if observed is not None:
            (tmp_path / "live.yaml").write_text(dump_all(observed))
            flags = (*flags, "--observed", "live.yaml")
        return CliRunner().invoke(krender, ["expand", "out.yaml", *flags], catch_exceptions=False)

    return run


def documents(result):
    assert result.exit_code == 0, result.stderr
    return list(yaml.safe_load_all(result.stdout))


def test_children_are_printed_with_run_time_values_marked(run):
    assert run([GRAPH, INSTANCE]).stdout == (
        """\
# Demo ns/demo
#   ready: yes
#   off is left out: its includeWhen is false
#   status:
#     url: "<known at run time: svc.spec.clusterIP>"

# svc
apiVersion: v1
kind: Service
metadata:
  name: svc
  namespace: ns
spec:
  ports:
  - port: 80
---
# cm; after svc
apiVersion: v1
kind: ConfigMap
metadata:
  name: cm
  namespace: ns
data:
  ip: "<known at run time: svc.spec.clusterIP>"
  s: a
"""
    )


def test_observed_objects_give_the_run_time_values(run):
    live = {
        "apiVersion": "v1",
        "kind": "List",
        "items": [obj("Service", "svc", "ns", spec={"clusterIP": "10.0.0.1"})],
    }
    result = run([GRAPH, INSTANCE], observed=[live])
    assert documents(result)[1]["data"]["ip"] == "10.0.0.1"
    assert "http://10.0.0.1" in result.stdout


def test_rendered_yaml_may_come_from_stdin():
    result = CliRunner().invoke(krender, ["expand", "-"], input=dump_all([GRAPH, INSTANCE]))
    assert [each["kind"] for each in documents(result)] == ["Service", "ConfigMap"]


def test_secret_values_and_copies_of_live_ones_are_shown_only_on_request(run):
    graph = rgd(
        {"id": "own", "template": obj("Secret", "own", stringData={"k": "hunter2"})},
        external("live", "Secret", name="live"),
        config_map("copy", {"k": "${string(live.data.k)}"}),
        status={"k": "${string(live.data.k)}"},
    )
    objects, live = (
        [graph, instance_of(graph)],
        [obj("Secret", "live", "ns", data={"k": "c3dvcmRmaXNo"})],
    )
    hidden = run(objects, observed=live)
    assert documents(hidden)[0]["stringData"] == {"k": "<hidden>"}
    assert not any(text in hidden.output for text in ("hunter2", "swordfish", "c3dvcmRmaXNo"))
    own, copy = documents(run(objects, "--show-secrets", observed=live))
    assert (own["stringData"], copy["data"]) == ({"k": "hunter2"}, {"k": "swordfish"})


def test_one_instance_that_would_hang_leaves_stdout_empty(run):
    result = run([GRAPH, INSTANCE, instance_of(GRAPH, name="bad")])
    assert (result.exit_code, result.stdout) == (1, "")
    assert "out.yaml: error INSTANCE_HANGS: Demo ns/bad would hang: no such key" in result.stderr
    assert "field: cm.data.s" in result.stderr


def test_an_rgd_that_is_rendered_elsewhere_is_taken_from_the_observed_objects(run):
    labelled = INSTANCE | {"metadata": {"name": "a", "labels": {keys.RGD_NAME: "demo"}}}
    assert "RGD_NOT_AT_HAND" in run([labelled]).stderr
    assert len(documents(run([labelled], observed=[GRAPH]))) == 2


def test_the_projects_crds_and_kro_version_are_used(run, tmp_path):
    spec = {"group": "example.org", "names": {"kind": "Widget"}, "scope": "Cluster"}
    spec["versions"] = [{"name": "v1", "served": True}]
    crd = obj("CustomResourceDefinition", "w", api_version="apiextensions.k8s.io/v1", spec=spec)
    (tmp_path / "crds").mkdir()
    (tmp_path / "crds" / "widget.yaml").write_text(dump_all([crd]))
    (tmp_path / "krender.toml").write_text('crds = ["crds"]\n')
    widget = obj("Widget", "w", api_version="example.org/v1", spec="${{'a': 1}.deepMerge({})}")
    graph = rgd({"id": "widget", "template": widget})
    assert "CEL_KRO_VERSION" in run([graph, instance_of(graph)]).stderr
    [child] = documents(run([graph, instance_of(graph)], "--kro-version", "0.9.4"))
    assert (child["metadata"], child["spec"]) == ({"name": "w"}, {"a": 1})


def test_no_instance_is_said_and_is_no_error(run):
    result = run([GRAPH])
    assert (result.exit_code, result.stdout) == (0, "")
    assert "no instance" in result.stderr


def test_direct_mode_is_wrong_usage(run):
    assert run([GRAPH, INSTANCE], "--mode", "direct").exit_code == 2


def test_a_folder_of_compositions_is_rendered_first(tmp_path):
    source = """
        from krender import Model, composition, instance, parameter, resource

        class Spec(Model):
            tier: str

        @composition(api_version="example.com/v1", kind="Demo")
        def demo(spec: Spec) -> None:
            name = {"name": spec.tier}
            resource("cm", {"apiVersion": "v1", "kind": "ConfigMap", "metadata": name})

        instance(demo, "demo", namespace="ns", spec=Spec(tier=parameter("tier")))
    """
    (tmp_path / "demo.py").write_text(textwrap.dedent(source))
    result = CliRunner().invoke(krender, ["expand", str(tmp_path), "-p", "tier=gold"])
    assert documents(result) == [obj("ConfigMap", "gold", "ns")]
