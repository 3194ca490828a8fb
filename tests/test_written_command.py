"""Which files `krender check` takes where there is no Python, and which kinds it then knows."""

import json

import pytest
import yaml

from tests.cli_support import invoke
from tests.rgd_support import config_map, instance_of, obj, rgd
from tests.support import write

INNER = rgd(config_map("cm"), spec={"size": "integer | minimum=1"}, kind="Inner")


def outer(**spec):
    used = obj("Inner", "a", api_version="example.com/v1", spec=spec)
    return rgd({"id": "inner", "template": used})


@pytest.fixture
def checked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        write(tmp_path, {k: x if isinstance(x, str) else yaml.dump(x) for k, x in files.items()})
        result = invoke("check", "--format=json", *arguments)
        found = json.loads(result.stdout)["diagnostics"]
        assert result.exit_code == any(each["severity"] == "error" for each in found)
        return sorted((each["file"], each["code"]) for each in found)

    return run


def test_a_file_knows_the_kinds_beside_it_and_does_not_answer_for_those_files(checked):
    files = {
        "outer.yaml": outer(sise=1),
        "inner.yaml": INNER,
        "one.yaml": instance_of(INNER, {"size": 0}),
    }
    files["bad.yaml"] = "kind: CustomResourceDefinition\n\tapiVersion: ["
    assert checked(files, "outer.yaml", "one.yaml") == [
        ("one.yaml", "INVALID_VALUE"),
        ("outer.yaml", "UNKNOWN_FIELD"),
    ]


def test_kinds_come_from_the_settings_too(checked):
    files = {"app/outer.yaml": outer(sise=1), "kinds/inner.yaml": INNER}
    assert checked(files, "app") == [("app/outer.yaml", "NO_SCHEMA")]
    settings = {"krender.toml": 'crds = ["kinds"]'}
    assert checked(settings, "app") == [("app/outer.yaml", "UNKNOWN_FIELD")]


def test_each_folder_below_is_checked_by_itself_with_the_kinds_of_all(checked):
    files = {"dev/rgd.yaml": outer(size=1), "prod/rgd.yaml": outer(size="1"), "lib/a.yaml": INNER}
    files |= {"chart/Chart.yaml": "name: a", "chart/templates/a.yaml": outer(size="{{ .a }}")}
    files |= {"other/krender.toml": "", "other/rgd.yaml": rgd(config_map("item"))}
    assert checked(files) == [(".", "NOTHING_RENDERED")]
    assert checked({}, "-R") == [
        ("other/rgd.yaml", "RESERVED_ID"),
        ("prod/rgd.yaml", "TYPE_MISMATCH"),
    ]


def test_a_kustomizations_rgds_are_checked_and_its_patches_are_not(checked):
    patch = {key: INNER[key] for key in ("apiVersion", "kind", "metadata")}
    kustomization = {"resources": ["rgd.yaml"], "patches": [{"path": "patch.yaml"}]}
    files = {"kustomization.yaml": kustomization, "patch.yaml": patch}
    assert checked(files | {"rgd.yaml": rgd(config_map("item"))}) == [("rgd.yaml", "RESERVED_ID")]
