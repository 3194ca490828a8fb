import errno
import itertools
import os
from pathlib import Path

import pytest

from krender.core.diagnostics import RenderError
from krender.emit.tree import write_tree
from tests.cli_support import config_map, config_map_yaml, contents, objects_in, write

A, B = "4-configmap_default_a.yaml", "4-configmap_default_b.yaml"


def named(api_version, kind, name):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}}


def test_names_sort_in_the_order_of_applying(tmp_path):
    objects = {
        "1-namespace_shop.yaml": named("v1", "Namespace", "shop"),
        "3-resourcegraphdefinition.kro.run_web.yaml": named(
            "kro.run/v1alpha1", "ResourceGraphDefinition", "web"
        ),
        A: config_map("a"),
    }
    write_tree(list(objects.values()), tmp_path / "new/out")
    written = contents(tmp_path / "new/out")
    assert list(written) == [".krender-output", *objects]
    assert {name: objects_in(written[name])[0] for name in objects} == objects


def test_any_name_gets_a_safe_file_of_its_own(tmp_path):
    names = [
        "a:b",
        "a-b",
        "A-b",
        "../../x",
        "default_a",
        "\xe9",
        "a\n",
        "x" * 253,
        "x" * 252,
        "",
        "",
    ]
    objects = [config_map("a"), *(named("v1", "ConfigMap", name) for name in names)]
    write_tree(objects, tmp_path)
    files = list(tmp_path.glob("*.yaml"))
    assert len({file.name.lower() for file in files}) == len(objects)
    assert all(file.name.isascii() and not {*file.name} & {*":\n"} for file in files)
    assert sorted(str(objects_in(f.read_bytes())[0]) for f in files) == sorted(map(str, objects))


def test_only_its_own_files_are_replaced(tmp_path):
    write_tree([config_map("a"), config_map("b")], tmp_path)
    mine = {"copy.yaml": (tmp_path / B).read_bytes(), "kustomization.yaml": b"", "base/x": b""}
    write(tmp_path, mine | {B: (tmp_path / B).read_bytes().replace(b"\n", b"\r\n")})
    write_tree([config_map("a", k="new")], tmp_path)
    after = contents(tmp_path)
    assert after.keys() == {".krender-output", A, "base", *mine}
    assert mine.items() <= after.items()
    assert objects_in(after[A]) == [config_map("a", k="new")]


@pytest.mark.parametrize("name", ["base", "team"])
def test_another_renders_output_below_is_left_alone(tmp_path, name):
    write_tree([config_map("b")], tmp_path / name)
    before = contents(tmp_path / name)
    write_tree([config_map("a")], tmp_path)
    with pytest.raises(RenderError, match="OUTPUT_CONFLICT"):
        write_tree([config_map("a")], tmp_path, overlay=True)
    assert contents(tmp_path / name) == before


def test_the_normal_render_removes_the_overlay(tmp_path):
    write_tree([config_map("a")], tmp_path)
    normal = contents(tmp_path)
    write_tree([config_map("a")], tmp_path, overlay=True)
    assert A not in contents(tmp_path)
    write_tree([config_map("a")], tmp_path)
    assert contents(tmp_path) == normal


@pytest.mark.parametrize(
    ("name", "overlay"), [(A, False), ("kustomization.yml", True), ("more/mine.yaml", True)]
)
def test_a_foreign_file_is_neither_replaced_nor_hidden(tmp_path, name, overlay):
    before = contents(write(tmp_path, {name: config_map_yaml("mine")}))
    with pytest.raises(RenderError, match="OUTPUT_CONFLICT"):
        write_tree([config_map("a")], tmp_path, overlay=overlay)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("overlay", [False, True])
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()], ids=repr)
def test_a_failure_at_any_write_leaves_the_old_tree(tmp_path, monkeypatch, fault, overlay):
    write_tree([config_map("a"), config_map("b")], tmp_path)
    before = contents(tmp_path)
    for failing in itertools.count():
        calls = itertools.count()

        def faulty(real, calls=calls, failing=failing):
            def call(*args, **options):
                if next(calls) == failing:
                    raise fault
                return real(*args, **options)

            return call

        with monkeypatch.context() as patch:
            for owner, name in [(os, "replace"), (Path, "write_bytes"), (Path, "unlink")]:
                patch.setattr(owner, name, faulty(getattr(owner, name)))
            try:
                write_tree([config_map("a", k="v"), config_map("c")], tmp_path, overlay=overlay)
                break
            except (RenderError, KeyboardInterrupt):
                assert contents(tmp_path) == before
    assert failing >= 5
