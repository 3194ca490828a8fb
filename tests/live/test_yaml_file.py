"""`yaml_file` with the real kustomize, and beside kubectl on the real kro."""

import os
import subprocess
from pathlib import Path

import pytest

from krender.core.yamlio import load_objects
from tests.cli_support import config_map_yaml, names_in, run
from tests.cluster import unique
from tests.cluster.tools import tool
from tests.live.kro_support import assert_kro_agrees, remove
from tests.rendering.test_yaml_file import WEB, at_module_level, place
from tests.support import composed, refusals, render_text, resources_in, rgd_in, write

pytestmark = pytest.mark.live
PROJECT = {
    "base/kustomization.yaml": """
        resources: [web.yaml]
        configMapGenerator:
          - {name: settings, files: [start.sh], literals: [MODE=yes]}
    """,
    "base/web.yaml": WEB + "          envFrom: [{configMapRef: {name: settings}}]\n",
    "base/start.sh": "echo ${HOME}\n",
    "prod/kustomization.yaml": """
        resources: [../base]
        namePrefix: prod-
        patches: [{path: sidecar.yaml}]
    """,
    "prod/sidecar.yaml": """\
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          template:
            spec:
              containers:
                - name: proxy
                  image: envoy
    """,
}
ODD_VALUES = """
---
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: odd, annotations: {"a.io/b": "${schema.spec.name}"}}
    immutable: no
    data:
      <<: {merged: "$${x}"}
      day: 2024-01-01
      time: 22:22
      0x10: =
      folded: >
        ${a}
        ${"b"}
  - apiVersion: v1
    kind: Secret
    metadata: {name: odd}
    data:
      folded: >-
        YWJjZGVm
    stringData: {text: "${x}"}
  - apiVersion: v1
    kind: Pod
    metadata: {name: odd, creationTimestamp: null}
    spec:
      automountServiceAccountToken: off
      activeDeadlineSeconds: 1e3
      containers:
        - {name: a, image: a, resources: {limits: {cpu: 0.5, memory: 1e9}, requests: {cpu: 0}}}
      volumes:
        - {name: a, configMap: {name: odd, defaultMode: 0644}}
        - {name: b, emptyDir: {}}
    status: {}
"""


@pytest.fixture(autouse=True)
def _kustomize_on_path(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(tool("kustomize")).parent), prepend=os.pathsep)


@pytest.mark.parametrize(
    "path",
    [
        "*/*.yaml",
        *(pytest.param(x, marks=pytest.mark.exhaustive) for x in ("prod/kustomization.yaml", "*/")),
    ],
)
def test_the_objects_are_those_that_kustomize_builds(tmp_path, path):
    built = subprocess.check_output(["kustomize", "build", write(tmp_path, PROJECT) / "prod"])
    made = render_text(tmp_path, at_module_level(f"yaml_file({path!r})"))
    for each in made:
        each["metadata"].pop("labels", None)
    wanted = [obj for obj, _ in load_objects(built, "")]
    assert {x["kind"]: x for x in made} == {x["kind"]: x for x in wanted}


def test_what_a_kustomization_read_is_not_passed_through_by_the_command(tmp_path):
    files = {
        "krender.toml": "",
        "app.py": at_module_level('yaml_file("built")'),
        "built/kustomization.yaml": "resources: [../app]\nnamePrefix: built-",
        "app/kustomization.yaml": "resources: [a.yaml]",
        "app/a.yaml": config_map_yaml("a"),
        "beside.yaml": config_map_yaml("beside"),
    }
    status, out, err = run("render", ".", "app/a.yaml", cwd=write(tmp_path, files))
    assert (status, sorted(names_in(out))) == (0, ["beside", "built-a"]), err


def test_ids_do_not_change_with_a_generators_content(tmp_path):
    twins = [config_map_yaml("twin").replace("default", each) for each in "ab"]
    more = {
        "base/more.yaml": "---\n".join([*twins, config_map_yaml("like-6c8f9b7d45")]),
        "base/kustomization.yaml": PROJECT["base/kustomization.yaml"].replace(
            "[w", "[more.yaml, w"
        ),
    }
    source = composed('yaml_file("prod")')
    before = resources_in(render_text(write(tmp_path, PROJECT | more), source))
    after = resources_in(render_text(write(tmp_path, {"base/start.sh": "true"}), source))
    maps = [f"configMapProd{x}" for x in ("Settings", "TwinInA", "TwinInB", "Like6c8f9b7d45")]
    assert {*before} == {*after} == {*maps, "serviceProdWeb", "deploymentProdWeb"}
    assert before["configMapProdSettings"] != after["configMapProdSettings"]


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("base/web.yaml", "image:", "imag:", ("UNKNOWN_FIELD", "web.yaml", 23)),
        ("prod/sidecar.yaml", "image:", "imag:", ("UNKNOWN_FIELD", "sidecar.yaml", 9)),
        ("prod/sidecar.yaml", "web", "wbe", ("KUSTOMIZE_FAILED", "kustomization.yaml", 0)),
    ],
)
def test_a_mistake_is_placed_in_the_file_that_has_it(tmp_path, file, old, new, expected):
    write(tmp_path, PROJECT | {file: PROJECT[file].replace(old, new)})
    assert [*map(place, refusals(tmp_path, composed('yaml_file("prod")')))] == [expected]


def test_kro_makes_of_the_yaml_what_kubectl_makes(kro_default, tmp_path):
    kro, name = kro_default, unique("yaml")
    theirs, ours = kro.create_namespace(unique("kubectl")), unique("kro")
    namespace = f"{{apiVersion: v1, kind: Namespace, metadata: {{name: {ours}}}}}"
    write(tmp_path, PROJECT | {"odd.yaml": ODD_VALUES, "namespace.yaml": namespace})
    body = """
        (namespace,) = yaml_file("namespace.yaml").values()
        home = namespace.metadata.name
        yaml_file("odd.yaml", namespace=home)
        web = yaml_file("prod", namespace=home, overrides={
            "deploymentProdWeb": lambda objects: {
                "metadata.annotations.address": objects["serviceProdWeb"].spec.clusterIP,
            },
        })
        return Status(address=web["deploymentProdWeb"].metadata.annotations["address"])
    """
    source = composed(body, status="address: str", options=f'name="{name}"')
    source = source.replace("example.com", f"{name}.example.com").replace('"home"', f'"{theirs}"')
    kro.wait("v1", "ServiceAccount", "default", theirs)
    kro.kubectl("apply", "-n", theirs, "-f", str(tmp_path / "odd.yaml"))
    kro.kubectl("apply", "-n", theirs, "-k", str(tmp_path / "prod"))
    objects = render_text(tmp_path, source)
    (expansion,) = assert_kro_agrees(kro, objects, keep=True)

    assert len(expansion.children) == 6
    for child in expansion.children:
        kind = child.object["apiVersion"], child.object["kind"], child.identity.name
        first, second = (kro.get(*kind, each) for each in (theirs, ours))
        if child.id == "serviceProdWeb":
            assert expansion.status == {"address": second["spec"]["clusterIP"]}
            first, second = first["spec"] | {"clusterIP": 0}, second["spec"] | {"clusterIP": 0}
        for key in first.keys() | second.keys():
            assert key in ("metadata", "status", "clusterIPs") or first[key] == second[key], kind
    annotations = kro.get("v1", "ConfigMap", "odd", ours)["metadata"]["annotations"]
    assert annotations["a.io/b"] == "${schema.spec.name}"
    remove(kro, objects[-1:], [rgd_in(objects)])
