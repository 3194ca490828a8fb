"""Each child is rendered as Argo CD will render it."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.apps.support import (
    applications,
    as_python,
    as_yaml,
    findings,
    obj,
    project,
    reader,
    root,
    secret,
    verdicts,
)
from tests.cli_support import invoke, run
from tests.cluster.tools import tool
from tests.support import write

BOTH = "[app('a'), app('b')]"
MISSING, LATE, TWICE = "MISSING_PROVIDER", "PROVIDER_AFTER_CONSUMER", "DUPLICATE_PROVIDER"
NAMED = """
from krender import manifest, parameter
from _lib import NAME
import shared
shared.USES.append(1)
name = f"{NAME}{len(shared.USES)}{parameter('p', '')}{open('suffix').read()}"
manifest({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}})
"""


def test_a_child_shares_no_module_parameter_or_folder_with_another(tmp_path):
    def child(name):
        return {"main.py": NAMED, "_lib.py": f"NAME = {name!r}", "suffix": name}

    needs = "needs=[apps.Secret('a1a'), apps.Secret('b1-pb')]"
    before = "import shared\nshared.USES.append(parameter('p'))"
    source = root(f"[app('a'), app('b', parameters={{'p': '-p'}}, {needs})]", "", before)
    write(project(tmp_path, source, a=child("a"), b=child("b")), {"shared.py": "USES = []"})
    here = Path.cwd()
    assert list(applications(tmp_path, parameters={"p": "parent"})) == ["a", "b"]
    assert Path.cwd() == here


def test_a_child_has_its_own_settings_and_options(tmp_path):
    own = {"main.py": as_python(reader()), "krender.toml": 'external = ["Secret db"]'}
    assert verdicts(project(tmp_path, root("[app('a')]"), a=own)) == []
    strict = root(
        "[app('a'), app('b', options={'strict': True})]"
    )  # so Argo CD's render would fail
    project(tmp_path / "2", strict, a=[secret()], b=as_python(reader()))
    assert verdicts(tmp_path / "2") == ["MISSING_REFERENCE"]


@pytest.mark.parametrize("text", [as_yaml(secret()), as_python(secret())], ids=["yaml", "python"])
def test_subfolders_count_only_where_the_application_takes_them(tmp_path, text):
    name = "below/x.py" if "import" in text else "below/x.yaml"
    files = {name: text, "top.yaml": as_yaml(obj("ConfigMap", "top"))}
    project(tmp_path, root("[app('a', recursive=True), app('b')]"), a=files, b=[reader()])
    source = applications(tmp_path)["a"]["spec"]["source"]
    assert ("plugin" if "import" in text else "directory") in source
    assert verdicts(project(tmp_path, root(BOTH), a=files, b=[reader()]))[-1] == MISSING


def test_a_folder_with_nothing_to_sync_is_refused(tmp_path):
    assert verdicts(project(tmp_path, root("[app('c')]"), c={"README": ""})) == ["NOTHING_RENDERED"]


@pytest.mark.parametrize(
    ("files", "warned"),
    [
        ({"Chart.yaml": "name: a"}, []),
        ({"main.jsonnet": "{}"}, ["APPLICATION_NOT_READ?"]),
        ({"kustomization.yaml": "resources: [https://git.example/x]"}, ["APPLICATION_NOT_READ?"]),
    ],
)
def test_a_child_that_krender_cannot_read_provides_by_hand(tmp_path, files, warned):
    project(tmp_path, root(BOTH), a=files, b=[reader()])
    assert verdicts(tmp_path) == [*warned, MISSING]
    assert "or to that of `a`" in findings(tmp_path)[-1].fix
    declared = root("[app('a', read=False, provides=[apps.Secret('db')]), app('b')]")
    made = applications(project(tmp_path, declared, a=files, b=[reader()]))
    assert "plugin" not in made["a"]["spec"]["source"]


@pytest.mark.live
def test_a_kustomization_is_built(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(tool('kustomize')).parent}{os.pathsep}{os.environ['PATH']}")
    overlay = {"kustomization.yaml": "resources: [../base]\nnamePrefix: prod-"}
    base = {"kustomization.yaml": "resources: [x.yaml]", "x.yaml": as_yaml(secret())}
    for name, status in [("prod-db", 0), ("db", 1)]:
        project(tmp_path, root(BOTH), a=overlay, base=base, b=[reader(name)])
        code, _, errors = run("krender", "check", "--strict", tmp_path)
        assert (code, MISSING in errors) == (status, bool(status)), errors


INNER = root("[app('b')]", "provides=[apps.Secret('db')]")


@pytest.mark.parametrize(
    ("members", "inner", "expected"),
    [
        ("[app('a'), app('inner')]", INNER, []),
        ("[app('inner')]", INNER, []),
        ("[app('inner'), app('a')]", INNER, [LATE]),
        ("[app('a'), app('inner')]", root("[app('b')]"), [MISSING]),  # Argo CD renders it alone
        ("[app('inner'), app('b')]", root("[app('a')]"), []),
        ("[app('b'), app('inner')]", root("[app('a')]"), [LATE]),
        ("[app('inner'), app('c', path='a')]", root("[app('a')]"), [TWICE]),
        ("[app('inner'), app('a', namespace='other')]", root("[app('a')]"), [TWICE]),
        ("[app('inner')]", root("[app('inner')]"), ["APPLICATION_CYCLE"]),
        ("[app('inner')]", root("[app('top', path='.')]"), ["APPLICATION_CYCLE"]),
        ("[app('top', path='.')]", INNER, ["APPLICATION_CYCLE"]),
        ("[app('top', path='.', read=False)]", INNER, []),
        (
            "[app('inner')]",
            root("[app('x', path='inner', parameters={'n': parameter('n', '') + '1'})]"),
            ["APPLICATION_CYCLE"],
        ),
    ],
)
def test_a_child_may_be_a_group(tmp_path, members, inner, expected):
    project(tmp_path, root(members), a=[secret()], b=[reader()], inner=inner)
    assert verdicts(tmp_path) == expected


def test_a_group_is_rendered_only_with_its_own_file(tmp_path):
    project(tmp_path, "import inner.main\n" + root("[app('a')]"), inner=root("[app('b')]"))
    assert list(applications(tmp_path)) == ["a"]
    write(tmp_path, {"_group.py": root("[app('b')]"), "root.py": "import _group\n" + root(BOTH)})
    assert verdicts(tmp_path) == ["NOT_RENDERED?"]


def test_the_whole_project_may_be_checked_at_once_but_not_synced_so(tmp_path):
    children = {"a": as_python(secret()), "b": as_python(reader()), "inner": INNER}
    project(tmp_path, root("[app('a'), app('inner')]"), **children)
    for flags in ([], ["-R"]):
        assert invoke("check", "--strict", *flags, tmp_path).output == ""
    assert set(verdicts(tmp_path, recursive=True, app="root")) == {TWICE}


def test_a_diff_sees_no_change_in_a_project_below_the_repositorys_top(tmp_path):
    folder = project(tmp_path / "infra", root(BOTH))
    author = ("-c", "user.name=t", "-c", "user.email=t@example.invalid")
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "x"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True, capture_output=True)
    assert '"findings": []' in invoke("diff", "--base", "HEAD", "--format=json", folder).stdout


def test_a_name_that_varies_is_refused_and_paths_start_where_the_command_was_run(tmp_path):
    varying = root("[app(f'a-{uuid.uuid4()}', path='a')]", "", "import uuid")
    project(tmp_path, root(BOTH), a=[secret(), secret()], b=varying)
    code, out, errors = run("render", name := tmp_path.name, cwd=tmp_path.parent)
    assert (code, out) == (1, b"") and f"{name}/b/main.py:5: error" in errors
    assert f"already declared at {name}/a/objects.yaml" in errors
