"""krender, installed as users install it, renders outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.cluster.programs import WEBAPP, generate, printed_objects
from tests.cluster.repository import Repository
from tests.cluster.tools import ROOT

pytestmark = pytest.mark.packaging

PIP = ("-m", "pip", "--disable-pip-version-check", "--quiet")


def call(*command, cwd):
    env = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """What a clone would hold, were the work tree committed as it is."""
    folder = tmp_path_factory.mktemp("packaging")
    draft = Repository(folder / "draft")
    for name in (".gitignore", "pyproject.toml", "constraints.txt", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, draft.path)
    for name in ("renderer", "scripts", "compositions"):
        shutil.copytree(ROOT / name, draft.path / name)
    draft.commit()
    call("git", "clone", draft.url, "clone", cwd=folder)
    return folder / "clone"


def assert_installs_and_renders(requirement, folder):
    call(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    programs = folder / "venv" / "bin"
    pins = ("--no-compile", "--constraint", ROOT / "constraints.txt")
    into = ("--python", programs / "python")
    call(sys.executable, *PIP, *into, "install", *pins, requirement, cwd=folder)
    shutil.copytree(WEBAPP, folder / "webapp")
    assert printed_objects(call(programs / "render", "webapp", cwd=folder)) == generate(WEBAPP)
    assert "teardown" in call(programs / "krender-job", "--help", cwd=folder).stdout
    (package,) = folder.glob("venv/lib/*/site-packages/krender")
    return package


def files(folder):
    return {
        path.relative_to(folder)
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_a_wheel_holds_every_file_and_renders(clone, tmp_path):
    call(sys.executable, *PIP, "wheel", "--no-deps", clone, cwd=tmp_path)
    (wheel,) = tmp_path.glob("krender-*-py3-none-any.whl")
    package = assert_installs_and_renders(wheel, tmp_path)
    assert files(package) == files(clone / "renderer" / "krender")


def test_an_install_from_git_renders(clone, tmp_path):
    assert_installs_and_renders(f"git+{clone.as_uri()}", tmp_path)


def test_the_first_command_sets_up_once_and_prints_only_yaml(clone, tmp_path):
    command = (sys.executable, clone / "scripts" / "render-example")
    first = call(*command, cwd=tmp_path)
    kinds = [obj["kind"] for obj in printed_objects(first)]
    assert kinds == ["Namespace", "ResourceGraphDefinition", "WebApp"]
    assert "Setting up" in first.stderr
    second = call(*command, cwd=tmp_path)
    assert (second.stdout, second.stderr) == (first.stdout, "")
    assert call("git", "status", "--porcelain", cwd=clone).stdout == ""
