"""`krender check-changed`, and the pre-commit hook that runs it."""

import os
import shlex
from pathlib import Path

import pytest
import yaml

from krender.cli.changed import affected
from tests.apps.support import as_python, project, reader, root, secret
from tests.cli_support import config_map_py, config_map_yaml, invoke, write

RGD = "kind: ResourceGraphDefinition\nspec:\n  schema: {}\n  resources: []\n"
REPOSITORY = {
    "README.md": "",
    "tools/script.py": "import os",
    "other-team/plain.yaml": config_map_yaml("x"),
    "rgds/one.yaml": RGD,
    "rgds/patch.yaml": "kind: ResourceGraphDefinition\nmetadata: {name: x}\n",
    "chart/Chart.yaml": "",
    "chart/templates/rgd.yaml": RGD + "# {{ .Values.x }}",
    "alone/app.py": "import krender",
    "alone/data/x.yaml": "",
    "infra/krender.toml": 'crds = ["crds"]',
    "infra/crds/x.yaml": "",
    "infra/lib/names.py": "",
    "infra/common/x.yaml": "",
    "infra/docs/notes.md": "",
    "infra/a/app.py": "import krender, lib.names",
    "infra/b/app.py": "import krender\nkrender.yaml_file('../common')",
    "infra/b/files/nginx.conf": "",
    "infra/top/root.py": "from krender import apps",
    "infra/nested/krender.toml": "",
    "infra/nested/app.py": "import krender",
}
ALL = "infra/top infra/a infra/b"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return write(tmp_path_factory.mktemp("repository").resolve(), REPOSITORY)


@pytest.mark.parametrize(
    ("changed", "checked"),
    [
        ("README.md tools/script.py other-team/plain.yaml infra/docs/notes.md gone/x.py", ""),
        ("rgds/one.yaml rgds/patch.yaml chart/templates/rgd.yaml", "rgds/one.yaml"),
        ("alone/app.py", "alone"),
        ("alone/data/x.yaml", "alone"),
        ("infra/a/app.py infra/a/deleted.py", "infra/top infra/a"),
        ("infra/lib/names.py", "infra/top infra/a"),
        ("infra/b/files/nginx.conf", "infra/top infra/b"),
        ("infra/common/x.yaml", "infra/top infra/b"),
        ("infra/top/root.py", "infra/top"),
        ("infra/krender.toml", ALL),
        ("infra/crds/x.yaml", ALL),
        ("infra/nested/app.py", "infra/nested"),
    ],
)
def test_what_a_change_reaches(repository, monkeypatch, changed, checked):
    monkeypatch.chdir(repository)
    groups, others = affected([repository / each for each in changed.split()])
    assert [str(each.relative_to(repository)) for each in (*groups, *others)] == checked.split()


def hook(*arguments):
    hooks = Path(__file__).parents[1] / ".pre-commit-hooks.yaml"
    (shipped,) = yaml.safe_load(hooks.read_text())
    program, *words = shlex.split(shipped["entry"])
    assert program == "krender"
    return invoke(*words, *arguments)


def test_each_folder_is_checked_by_itself(tmp_path, monkeypatch):
    same = config_map_py("same")
    files = {"a/x.py": same, "a/below/x.py": same, "b/x.py": same, "c/x.py": same + "1 / 0"}
    monkeypatch.chdir(write(tmp_path, files | {"krender.toml": ""}))
    assert hook().output == hook("--strict", "a/x.py", "b/x.py", os.devnull).output == ""
    result = hook("a/x.py", "c/x.py")
    assert (result.exit_code, result.stderr.partition(": ")[0]) == (1, "c/x.py:3")


def test_a_child_is_checked_through_its_application(tmp_path, monkeypatch):
    child = as_python(reader()) + "from krender import parameter\nparameter('tier').upper()"
    source = root("[app('a'), app('b', parameters={'tier': 'x'})]")
    project(tmp_path, "", a=[secret()], b=child, top={"root.py": source})
    monkeypatch.chdir(tmp_path)
    assert hook("--strict", "b/main.py").output == ""
    write(tmp_path, {"a/objects.yaml": config_map_yaml("x")})
    result = hook("a/objects.yaml", "b/main.py")
    assert (result.exit_code, result.stderr.count(": error ")) == (1, 1)
    assert "MISSING_PROVIDER" in result.stderr
