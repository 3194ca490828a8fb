"""`krender init` writes a project that works, and never overwrites."""

import subprocess
import sys

import jsonschema
import pytest
import yaml

from tests.cli_support import contents, invoke, objects_in, write


def application(folder):
    return yaml.safe_load((folder / "argocd/application.yaml").read_text())


def test_the_project_renders(tmp_path):
    folder = tmp_path / "new" / "My Shop"
    assert invoke("init", folder).exit_code == 0
    for flags in ([], ["-R"]):
        result = invoke("render", "--strict", *flags, folder)
        kinds = [each["kind"] for each in objects_in(result.stdout)]
        assert (kinds, result.stderr) == (["Namespace", "ResourceGraphDefinition", "MyShopApp"], "")


@pytest.mark.exhaustive  # the manual's first page runs the tests of one
def test_the_tests_of_several_apps_pass_together(tmp_path):
    for folder in (".", "apps/shop", "apps/test"):
        assert invoke("init", tmp_path / folder).exit_code == 0
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True)
    assert b"6 passed" in done.stdout, done.stdout.decode()


def test_the_application_fits_argo_cds_crd(tmp_path, shared_data):
    invoke("init", tmp_path, "--name", "no")
    crd = (shared_data / "argocd/crds/application-crd.yaml").read_text()
    (version,) = yaml.load(crd, yaml.CSafeLoader)["spec"]["versions"]
    jsonschema.Draft4Validator(version["schema"]["openAPIV3Schema"]).validate(application(tmp_path))
    assert application(tmp_path)["metadata"]["name"] == "no"


def test_inside_a_project_it_takes_that_ones_settings_and_its_path(tmp_path):
    write(tmp_path, {".git/HEAD": "", "krender.toml": ""})
    result = invoke("init", folder := tmp_path / "apps/42", "--repo-url", "git@git.example:a.git")
    assert "its settings are those of" in result.stdout and "krender.toml" not in contents(folder)
    assert application(folder)["spec"]["source"] == {
        "repoURL": "git@git.example:a.git",
        "targetRevision": "HEAD",
        "path": "apps/42",
        "plugin": {"name": "krender"},
    }
    assert invoke("init", tmp_path / "apps/test").exit_code == 0
    modules = sorted(each.stem for each in tmp_path.rglob("*.py"))
    assert modules == ["app_hello", "apptest", "test_app_hello", "test_apptest"]
    assert len(objects_in(invoke("render", "--strict", "-R", tmp_path).stdout)) == 6


@pytest.mark.parametrize("taken", ["krender.toml", "app.py", "argocd/application.yaml", "argocd"])
def test_nothing_is_written_if_one_file_is_there(tmp_path, taken):
    before = contents(write(tmp_path, {taken: "mine"}))
    result = invoke("init", tmp_path)
    assert (result.exit_code, result.stdout, contents(tmp_path)) == (1, "", before)
    assert f"{taken}: error OUTPUT_CONFLICT" in result.stderr


def test_a_link_to_nowhere_is_not_written_through(tmp_path):
    (tmp_path / "app.py").symlink_to("elsewhere.py")
    assert invoke("init", tmp_path).exit_code == 1
    assert not (tmp_path / "elsewhere.py").exists()


def test_other_files_stay_and_a_failed_write_leaves_nothing(tmp_path):
    before = contents(write(tmp_path, {"README.md": "mine"}))
    result = invoke("init", tmp_path / "README.md" / "below")
    assert (result.exit_code, contents(tmp_path)) == (1, before)
    assert invoke("init", tmp_path).exit_code == 0
    assert contents(tmp_path)["README.md"] == b"mine"


@pytest.mark.parametrize("arguments", [[""], [".", "--name", "Shop"], [".", "--name", "a" * 41]])
def test_wrong_usage(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    assert (invoke("init", *arguments).exit_code, contents(tmp_path)) == (2, {})
