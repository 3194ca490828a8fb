"""krender, installed as users install it, renders outside the checkout."""

import shutil
import sys

import pytest

from tests.cluster.programs import WEBAPP, generate, printed_objects
from tests.installing import call, install

pytestmark = pytest.mark.packaging


def assert_renders(venv, folder):
    programs = venv / "bin"
    shutil.copytree(WEBAPP, folder / "webapp")
    assert printed_objects(call(programs / "render", "webapp", cwd=folder)) == generate(WEBAPP)
    assert "teardown" in call(programs / "krender-job", "--help", cwd=folder).stdout
    (package,) = venv.glob("lib/*/site-packages/krender")
    return package


def files(folder):
    return {
        path.relative_to(folder)
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_a_wheel_holds_every_file_and_renders(clone, installed_wheel, tmp_path):
    package = assert_renders(installed_wheel, tmp_path)
    assert files(package) == files(clone / "renderer" / "krender")


def test_an_install_from_git_renders(clone, tmp_path):
    assert_renders(install(f"git+{clone.as_uri()}", tmp_path), tmp_path)


def test_the_first_command_sets_up_once_and_prints_only_yaml(clone, tmp_path):
    command = (sys.executable, clone / "scripts" / "render-example")
    first = call(*command, cwd=tmp_path)
    kinds = [obj["kind"] for obj in printed_objects(first)]
    assert kinds == ["Namespace", "ResourceGraphDefinition", "WebApp"]
    assert "Setting up" in first.stderr
    second = call(*command, cwd=tmp_path)
    assert (second.stdout, second.stderr) == (first.stdout, "")
    assert call("git", "status", "--porcelain", cwd=clone).stdout == ""
