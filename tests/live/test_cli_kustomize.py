"""What the real kustomize makes of `krender fn` and of `--output-dir`."""

import subprocess

import pytest

from krender.core import keys
from krender.core.yamlio import dump_all
from krender.emit.tree import write_tree
from tests.cli_support import BOUND_RGD, config_map, config_map_py, invoke, objects_in, write
from tests.cluster.tools import path_with_krender, tool
from tests.yaml_cases import BARE

pytestmark = pytest.mark.live
FUNCTION = """
apiVersion: krender.dev/v1alpha1
kind: Render
metadata:
  name: a
  annotations:
    config.kubernetes.io/function: "exec: {path: krender, args: [fn]}"
spec: {parameters: {text: "0644"}}
"""


def build(folder):
    command = [tool("kustomize"), "build", "--enable-alpha-plugins", "--enable-exec", folder]
    return objects_in(subprocess.check_output(command, env={"PATH": path_with_krender()}))


@pytest.mark.parametrize("section", ["generators", "transformers"])
def test_fn_adds_its_objects_and_changes_no_other(tmp_path, section):
    other = config_map("other", **{f"k{n}": text for n, text in enumerate([*BARE, "a\n b\n"])})
    files = {
        "a.py": config_map_py("made", "parameter('text')"),
        "other.yaml": dump_all([other]),
        "render.yaml": FUNCTION,
        "kustomization.yaml": f"resources: [other.yaml]\n{section}: [render.yaml]",
    }
    made, kept = build(write(tmp_path, files))
    assert (made["data"], kept) == ({"k": "0644"}, other)
    assert [made] == objects_in(invoke("render", tmp_path, "-ptext=0644").stdout)


def test_the_overlay_builds_to_the_migration_and_its_base_to_the_normal_render(tmp_path):
    source = write(tmp_path / "src", {"a.py": BOUND_RGD, "b.py": config_map_py("b")})
    normal = objects_in(invoke("render", source).stdout)
    migration = objects_in(invoke("render", source, "--migrate-v032").stdout)
    result = invoke("render", source, "--migrate-v032", "--output-dir", tmp_path / "out")
    assert (result.exit_code, result.stdout) == (0, ""), result.stderr
    assert build(tmp_path / "out") == migration != normal
    assert build(tmp_path / "out/base") == normal


def test_the_overlays_patch_changes_nothing_else_in_an_rgd(tmp_path):
    odd = {"null": None, "map": {}, "list": [], "on": "on", "items": [{"name": "a", "x": None}]}
    odd |= {"$patch": "delete", "date": "2024-01-01", "text": "a\n"}
    metadata = {"name": "a", "annotations": {keys.ALLOW_BREAKING_CHANGES: "true"}}
    rgd = {"apiVersion": keys.RGD_API_VERSION, "kind": keys.RGD_KIND, "metadata": metadata}
    rgd["spec"] = {"schema": odd, "resources": [{"id": "a", "template": odd}]}
    other = rgd | {"metadata": {"name": "b"}}
    write_tree([rgd, other], tmp_path, overlay=True)
    assert build(tmp_path) == [rgd, other]
