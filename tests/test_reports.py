"""`--format github` and `--format json`."""

import json

import pytest

from krender.cli.reports import annotation
from krender.core.diagnostics import Diagnostic, Location
from tests.cli_support import config_map_py, config_map_yaml, invoke, write


def test_nothing_in_a_message_or_a_name_ends_the_command(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    where = Location(str(tmp_path / "é 5%,a::b\n.py"), 3)
    problem = Diagnostic("A_B", "100%0A\r\n::error::x", "a, b: c", where, "spec.x", "warning")
    assert annotation(problem) == (
        "::warning file=é 5%25%2Ca%3A%3Ab%0A.py,line=3,title=A_B::"
        "100%250A%0D%0A::error::x%0Afield: spec.x%0Afix: a, b: c\n"
    )
    assert annotation(Diagnostic("A_B", "m", "f")) == "::error title=A_B::m%0Afix: f\n"


@pytest.mark.parametrize(
    ("marks", "shown"),
    [
        ({}, "checkout/infra/a.yaml"),
        ({"checkout/.git/HEAD": ""}, "infra/a.yaml"),  # checked out below the workspace
        ({"checkout/.git": ""}, "infra/a.yaml"),  # a linked work tree
        ({"checkout/.git/HEAD": "", "checkout/infra/.git": ""}, "infra/a.yaml"),  # a submodule
    ],
)
def test_paths_start_at_the_top_of_the_repository(tmp_path, monkeypatch, marks, shown):
    broken = {"checkout/infra/a.yaml": config_map_yaml("a") + "kind: Secret\n"}
    write(tmp_path / "work", broken | marks)
    (tmp_path / "link").symlink_to(tmp_path / "work")
    monkeypatch.chdir(tmp_path / "work/checkout/infra")
    result = invoke("check", "--format=github", env={"GITHUB_WORKSPACE": str(tmp_path / "link")})
    assert result.exit_code == 1
    assert result.stdout.startswith(f"::error file={shown},line=4,title=YAML_DUPLICATE_KEY::")


def test_json_has_every_field_and_a_warning_passes(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"a.py": config_map_py("a")}))
    for flags, severity, status in [([], "warning", 0), (["--strict"], "error", 1)]:
        result = invoke("check", "--format=json", "-p", "x=1", *flags)
        assert (result.exit_code, result.stderr) == (status, "")
        (record,) = json.loads(result.stdout)["diagnostics"]
        assert record == {
            **{"code": "UNUSED_PARAMETER", "severity": severity},
            **{"file": None, "line": None, "path": None},
            **{"message": "nothing reads the parameter `x`", "fix": "remove it"},
        }
