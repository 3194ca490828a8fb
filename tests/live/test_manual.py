"""The manual's commands, on a cluster, and the ways of delivery that it calls tested."""

import os
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.cli_support import contents, invoke, write
from tests.cluster import ApiError, unique
from tests.cluster.tools import path_with_krender, tool
from tests.manual.pages import PAGES, ROOT, blocks_of, name_of
from tests.manual.reader import Reader, environment

README = ROOT / "README.md"
LIVE = [x for x in PAGES if x != README and any(each.is_live for each in blocks_of(x))]


@pytest.fixture
def running_pods(kro_default):
    """The cluster has no nodes, so this reports each new Deployment as rolled out."""
    done = threading.Event()

    def deployments():
        return {x["metadata"]["uid"]: x for x in kro_default.list("apps/v1", "Deployment")}

    def report(seen):
        while not done.wait(0.2):
            for uid, each in deployments().items():
                if uid not in seen:
                    with suppress(ApiError):
                        name, namespace = each["metadata"]["name"], each["metadata"]["namespace"]
                        kro_default.report_deployment_ready(name, namespace)
                        seen.add(uid)

    thread = threading.Thread(target=report, args=[set(deployments())])
    thread.start()
    yield kro_default
    done.set()
    thread.join()


def follow(page, cluster, tmp_path, path):
    env = environment(tmp_path / "home", KUBECONFIG=str(cluster.kubeconfig), PATH=path)
    Reader(tmp_path / "page", env, fork=False).follow(page, live=True)


@pytest.mark.packaging
def test_a_new_user_deploys_and_tears_down_from_the_readme(installed_wheel, running_pods, tmp_path):
    cluster = running_pods
    path = [installed_wheel / "bin", Path(tool("kubectl")).parent, os.defpath]
    follow(README, cluster, tmp_path, os.pathsep.join(map(str, path)))
    assert list(contents(tmp_path / "page")) == ["blog.py"]
    assert cluster.get("apiextensions.k8s.io/v1", "CustomResourceDefinition", "blogs.example.com")
    assert cluster.list("example.com/v1alpha1", "Blog") == []
    assert cluster.get("kro.run/v1alpha1", "ResourceGraphDefinition", "blog") is None
    assert cluster.get("v1", "Namespace", "news") is None


@pytest.mark.parametrize("page", LIVE, ids=name_of)
def test_a_page_does_what_it_shows(page, running_pods, tmp_path):
    follow(page, running_pods, tmp_path, path_with_krender(Path(tool("kubectl")).parent))


@pytest.mark.parametrize("way", ["plugin direct", "committed direct", "committed kro"])
def test_argo_cd_delivers(argocd, way, tmp_path):
    """The plugin with kro is in test_argocd_webapp.py."""
    source, mode = way.split()
    name = argocd.cluster.create_namespace(unique("delivery"))
    text = next(x.text for x in blocks_of(ROOT / "docs/delivery.md") if x.language == "python")
    text = text.replace("example.com", f"{name}.example.com").replace('"default"', f'"{name}"')
    files = {"motd.py": text.replace('kind="Motd"', f'kind="Motd", name="{name}"')}
    if source == "committed":
        output = tmp_path / "output"
        folder = write(tmp_path / "source", files)
        assert invoke("render", folder, "--mode", mode, "--output-dir", output).exit_code == 0
        files = {file: data.decode() for file, data in contents(output).items()}
    if mode == "kro":
        argocd.check_health_of(f"{name}.example.com")
    app = argocd.application(argocd.repository(files), namespace=name)
    if source == "committed":
        app.patch({"spec": {"source": {"plugin": None}}})
    else:
        app.set_parameters({"mode": mode})
    assert app.refresh(hard=True)["sourceType"] == ("Plugin" if source == "plugin" else "Directory")
    app.sync()
    app.wait_healthy()
    child = argocd.cluster.get("v1", "ConfigMap", "motd", name)
    assert child["data"] == {"text": "Hello"}
    assert ("kro.run/owned" in child["metadata"].get("labels", {})) == (mode == "kro")
    argocd.cluster.delete("v1", "Namespace", name)
