"""What kustomize/ ships, built by the real kustomize and kubectl."""

import json
import shutil
import sys

import pytest
import yaml

from tests.cluster import reference, unique
from tests.cluster.programs import WEBAPP, generate, printed_objects, run
from tests.cluster.tools import ROOT, path_with_krender, tool

pytestmark = pytest.mark.live

KUSTOMIZE = ROOT / "kustomize"
EXAMPLES = KUSTOMIZE / "examples"
ALPHA = "--enable-alpha-plugins"

# Stands in for `docker run`: records its arguments, and runs the function in the mounted folder.
DOCKER = f"""#!{sys.executable}
import json, os, sys
json.dump(sys.argv[1:], open(sys.argv[0] + ".json", "w"))
mount = sys.argv[sys.argv.index("--mount") + 1]
os.chdir(dict(part.partition("=")[::2] for part in mount.split(","))["source"])
os.execvp("krender", ["krender", "fn"])
"""


def build(folder, *flags, **env):
    return run(tool("kustomize"), "build", folder, *flags, **env)


def test_the_exec_function_gives_the_plugins_objects():
    assert printed_objects(build(EXAMPLES / "exec", ALPHA, "--enable-exec")) == generate(WEBAPP)


@pytest.mark.parametrize("program", [("kustomize", "build"), ("kubectl", "kustomize")])
def test_the_exec_example_fails_without_the_exec_flag(program):
    done = run(tool(program[0]), program[1], EXAMPLES / "exec", ALPHA)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Namespace.v1.[noGrp]/shop" in done.stderr


def test_the_legacy_plugin_gives_the_plugins_objects():
    command = [tool("kubectl"), "kustomize", EXAMPLES / "legacy", ALPHA]
    done = run(*command, KUSTOMIZE_PLUGIN_HOME=KUSTOMIZE / "plugin")
    assert printed_objects(done) == generate(WEBAPP)


def test_the_container_function_gives_the_plugins_objects(tmp_path):
    (tmp_path / "docker").write_text(DOCKER)
    (tmp_path / "docker").chmod(0o755)
    folder = EXAMPLES / "container"
    objects = printed_objects(build(folder, ALPHA, PATH=path_with_krender(tmp_path)))
    parameters = [{"name": "parameters", "map": {"text": "hello from kustomize"}}]
    assert objects == generate(folder, ARGOCD_APP_PARAMETERS=json.dumps(parameters))
    assert objects[-1]["spec"] == {"text": "hello from kustomize"}
    arguments = json.loads((tmp_path / "docker.json").read_text())
    assert arguments[-1] == "krender-function"
    assert "target=/source" in arguments[arguments.index("--mount") + 1]


@pytest.mark.parametrize("form", ["exec", "legacy"])
def test_a_refusal_fails_the_build_and_is_shown(form, tmp_path):
    folder = shutil.copytree(EXAMPLES / form, tmp_path / "kustomize" / "examples" / form)
    broken = tmp_path / "compositions" / "webapp"
    broken.mkdir(parents=True)
    (broken / "app.py").write_text("import krender\nraise ValueError('out of order')\n")
    done = build(folder, ALPHA, "--enable-exec", KUSTOMIZE_PLUGIN_HOME=KUSTOMIZE / "plugin")
    assert (done.returncode, done.stdout) == (1, "")
    assert "app.py:2" in done.stderr
    assert "out of order" in done.stderr


def argocd_install():
    """The parts of Argo CD's own manifests that the component builds on."""
    pod = {
        "containers": [{"name": "argocd-repo-server", "image": "argocd"}],
        "volumes": [{"name": name, "emptyDir": {}} for name in ("tmp", "var-files", "plugins")],
    }
    labels = {"app": "argocd-repo-server"}
    spec = {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": dict(labels)}, "spec": pod},
    }
    return [
        reference("apps/v1", "Deployment", "argocd-repo-server") | {"spec": spec},
        reference("v1", "ConfigMap", "argocd-cm") | {"data": {"url": "https://argocd.example"}},
    ]


def test_the_component_adds_to_an_install_that_the_api_server_accepts(cluster, tmp_path):
    namespace = cluster.create_namespace(unique("install"))
    shutil.copytree(KUSTOMIZE, tmp_path / "krender")
    (tmp_path / "install.yaml").write_text(yaml.safe_dump_all(argocd_install()))
    kustomization = {
        "namespace": namespace,
        "resources": ["install.yaml"],
        "components": ["krender/argocd"],
        "images": [{"name": "krender-sidecar", "newName": "registry.example/k", "newTag": "1"}],
    }
    (tmp_path / "kustomization.yaml").write_text(json.dumps(kustomization))
    done = build(tmp_path)
    built = {obj["kind"]: obj for obj in printed_objects(done)}
    cluster.kubectl("apply", "--dry-run=server", "--filename=-", input=done.stdout)

    pod = built["Deployment"]["spec"]["template"]["spec"]
    server, sidecar = pod["containers"]
    assert (server["name"], sidecar["image"]) == ("argocd-repo-server", "registry.example/k:1")
    assert "tmp" not in [mount["name"] for mount in sidecar["volumeMounts"]]
    health = yaml.safe_load((KUSTOMIZE / "argocd" / "health.yaml").read_text())
    assert built["ConfigMap"]["data"] == health["data"] | {"url": "https://argocd.example"}
    # With a namespace here, the policy would find no Namespace and so allow everything.
    assert "namespace" not in built["ValidatingAdmissionPolicyBinding"]["spec"]["paramRef"]
    cluster.delete("v1", "Namespace", namespace)
