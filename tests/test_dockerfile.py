"""The Dockerfile's steps, replayed with a folder for the root. No image is built."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.cli_support import config_map_yaml, write
from tests.cluster.programs import PLUGIN, WEBAPP, generate, printed_objects
from tests.cluster.tools import ROOT, TOOLS, tool

OWN_FOLDERS = re.compile(r"(?<![\w/.])/(?=(build|opt|home|source)\b)")


def read_stages():
    """Each stage's instructions, after those of the stage that it starts from."""
    stages = {}
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines():
        word, _, rest = line.partition(" ")
        if word == "FROM":
            base, _, name = rest.split()
            steps = stages[name] = list(stages.get(base, ()))
        elif stages and word.isupper():
            steps.append((word, rest))
    return stages


STAGES = read_stages()
TARGETS = ("sidecar", "function", "job")


def last(stage, word):
    return dict(STAGES[stage])[word]


class Image:
    def __init__(self, root, build=None):
        self.root, self.build = root, build
        self.env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"}

    def place(self, text):
        return OWN_FOLDERS.sub(f"{self.root}/", text)

    def replay(self, steps):
        for word, rest in steps:
            if word == "RUN":
                self._run(self.place(rest))
            elif word == "COPY":
                self._copy(*self.place(rest).split())
            elif word == "ENV":
                pairs = self.place(rest).replace("$PATH", self.env["PATH"]).split()
                self.env |= dict(pair.split("=", 1) for pair in pairs)
            else:
                assert word in ("USER", "WORKDIR", "ENTRYPOINT"), f"cannot replay {word}"

    def _run(self, command):
        env = os.environ | self.env  # the outer environment knows the package index
        if "stdlib" in command:  # which is this machine's own, and not ours to write
            env["PYTHONPYCACHEPREFIX"] = str(self.root / "stdlib")
        subprocess.run(["sh", "-ec", command], cwd=self.root, env=env, check=True)

    def _copy(self, *words):
        *sources, target = words
        if sources[0] == "--from=build":
            (self.root / "opt").mkdir()
            shutil.move(self.build / Path(sources[1]).relative_to(self.root), target)
            return
        if sources[0] == "--from=argocd":  # the pinned program stands in, where it is installed
            if (program := TOOLS / "conda" / "bin" / Path(sources[1]).name).exists():
                shutil.copy(program, target)
            return
        for source in sources:
            if (ROOT / source).is_dir():
                shutil.copytree(ROOT / source, target, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                os.makedirs(os.path.dirname(target), exist_ok=True)
                shutil.copy(ROOT / source, target)

    def run(self, command, cwd, input=""):
        options = {"capture_output": True, "text": True, "input": input}
        return subprocess.run(command, cwd=cwd, env=self.env, **options)

    def listing(self):
        return {path: path.lstat().st_mtime_ns for path in self.root.rglob("*")}


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """The sidecar, whose files include those of the other targets."""
    root, build = tmp_path_factory.mktemp("image"), tmp_path_factory.mktemp("stage")
    Image(root).replay(STAGES["build"])
    for folder in root.iterdir():
        shutil.move(folder, build)
    final = Image(root, build)
    final.replay(STAGES["sidecar"])
    shutil.rmtree(build)
    return final


def test_the_sidecar_is_the_default_and_matches_its_install():
    assert list(STAGES)[-1] == "sidecar"
    patch = yaml.safe_load((ROOT / "kustomize" / "argocd" / "sidecar.yaml").read_text())
    container = patch[0]["value"]
    assert container["command"] == json.loads(last("sidecar", "ENTRYPOINT"))
    user = container["securityContext"]["runAsUser"]
    assert {last(target, "USER") for target in TARGETS} == {f"{user}:{user}"} != {"0:0"}


def test_everything_copied_is_in_the_build_context():
    lines = (ROOT / ".dockerignore").read_text().split()
    copies = [rest.split() for steps in STAGES.values() for word, rest in steps if word == "COPY"]
    sources = {name for words in copies if not words[0].startswith("--") for name in words[:-1]}
    assert sources == {line[1:] for line in lines if line.startswith("!")}


@pytest.mark.packaging
def test_every_module_is_compiled_and_readable_by_any_user(image):
    modules = list((image.root / "opt").rglob("*.py"))
    assert any(path.parent.name == "krender" for path in modules)
    for module in modules:
        compiled = (
            module.parent / "__pycache__" / f"{module.stem}.{sys.implementation.cache_tag}.pyc"
        )
        assert compiled.read_bytes()[4] == 1  # the flag for a hash that is never checked
        assert module.stat().st_mode & compiled.stat().st_mode & 0o004


@pytest.mark.packaging
def test_each_target_runs_and_writes_nothing_to_the_root(image, tmp_path):
    folder = shutil.copytree(WEBAPP, tmp_path / "webapp")
    before, expected = image.listing(), generate(WEBAPP)

    config = image.root / "home/argocd/cmp-server/config/plugin.yaml"
    assert yaml.safe_load(config.read_text()) == PLUGIN
    assert image.run(PLUGIN["spec"]["discover"]["find"]["command"], folder).stdout
    assert printed_objects(image.run(PLUGIN["spec"]["generate"]["command"], folder)) == expected

    config = {"apiVersion": "krender.dev/v1alpha1", "kind": "Render", "metadata": {"name": "shop"}}
    request = {"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": []}
    text = json.dumps(request | {"functionConfig": config | {"spec": {"path": "."}}})
    (answer,) = printed_objects(image.run(json.loads(last("function", "ENTRYPOINT")), folder, text))
    assert answer["items"] == expected

    assert "sweep" in image.run([*json.loads(last("job", "ENTRYPOINT")), "--help"], folder).stdout
    assert image.listing() == before


def test_kustomize_comes_from_the_argo_cd_that_is_tested():
    version = re.search(r"argocd-cli=(\S+)", (ROOT / "scripts" / "install-tools").read_text())[1]
    assert f"/argocd:v{version}\n" in (ROOT / "Dockerfile").read_text()


@pytest.mark.packaging
def test_the_sidecar_builds_a_kustomization(image, tmp_path):
    tool("kustomize")
    files = {
        "app.py": "import krender\nkrender.yaml_file('k')",
        "k/kustomization.yaml": "{resources: [a.yaml], namePrefix: built-}",
        "k/a.yaml": config_map_yaml("a"),
    }
    done = image.run(PLUGIN["spec"]["generate"]["command"], write(tmp_path, files))
    assert [each["metadata"]["name"] for each in printed_objects(done)] == ["built-a"]
