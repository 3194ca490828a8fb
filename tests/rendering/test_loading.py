"""Imports between a project's files, and existing YAML."""

import sys

import pytest

from krender.core.diagnostics import RenderError
from tests.support import composed, refusals, render_folder, render_text, resources_in, write

USER = (
    'from krender import instance, publish\nfrom {} import app\ninstance(app, "two", spec={{}})\n'
)
CONFIG = (
    "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}}}, data: {{run: 'echo ${{HOME}}'}}}}"
)


def names(rendered):
    return [each["metadata"]["name"] for each in rendered.objects]


def test_an_entry_that_another_imports_runs_once(tmp_path):
    for user in ("a.py", "z.py"):
        folder = write(
            tmp_path / user, {"main.py": composed("pod(name=meta.name)"), user: USER.format("main")}
        )
        assert names(render_folder(folder)) == ["app", "two", "one"]


def test_an_imported_rgd_is_rendered_only_where_it_is_published(tmp_path):
    files = {
        "krender.toml": "",
        "lib/base.py": composed("pod()"),
        "shop/app.py": USER.format("lib.base"),
    }
    rendered = render_folder(write(tmp_path, files) / "shop")
    assert (names(rendered), [x.code for x in rendered.warnings]) == (["two"], ["RGD_NOT_RENDERED"])
    write(tmp_path, {"shop/app.py": USER.format("lib.base") + "publish(app)"})
    rendered = render_folder(tmp_path / "shop")
    assert (names(rendered), rendered.warnings) == (["app", "two"], ())


def test_what_a_private_module_declares_warns(tmp_path):
    files = {"_base.py": composed("pod()"), "app.py": USER.format("_base") + "publish(app)"}
    assert [x.code for x in render_folder(write(tmp_path, files)).warnings] == ["NOT_RENDERED"]


def test_folders_may_use_the_same_module_names(tmp_path):
    source = "from krender import manifest\nfrom _own import NAME\n"
    source += 'manifest({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": NAME}})'
    for name in "ab":
        write(tmp_path / name, {"operator.py": source, "_own.py": f"NAME = {name!r}"})
    assert names(render_folder(tmp_path, recursive=True)) == ["a", "b"]
    assert "_own" not in sys.modules
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_helper_module_is_rewritten_though_it_never_imports_krender(tmp_path):
    write(tmp_path, {"_pick.py": "def pick(value):\n    return 'none' if value is None else value"})
    objects = render_text(
        tmp_path, composed('from _pick import pick\nconfig("a", {"k": pick(spec.host)})')
    )
    assert '?host.orValue("none")' in resources_in(objects)["a"]["template"]["data"]["k"]


def test_an_installed_module_is_rewritten_only_if_it_imports_krender(tmp_path, monkeypatch):
    pick = "def pick(value):\n    return 'none' if value is None else value"
    site = write(
        tmp_path / "site-packages", {"stranger.py": pick, "friend.py": f"import krender\n{pick}"}
    )
    monkeypatch.syspath_prepend(site)
    source = composed('import MODULE\nconfig("a", {"k": MODULE.pick(spec.host)})')
    assert render_text(tmp_path / "app", source.replace("MODULE", "friend"))
    assert (
        refusals(tmp_path / "app", source.replace("MODULE", "stranger"))[0].code == "UNTRANSLATABLE"
    )
    del sys.modules["stranger"]


def test_a_local_module_with_a_standard_name_cannot_be_imported(tmp_path):
    assert render_text(tmp_path, composed("pod()", before="import platform"))
    write(tmp_path, {"platform.py": "X = 1"})
    (found,) = refusals(tmp_path, composed("pod()", before="import platform"))
    assert (found.code, found.source_line()) == ("MODULE_NAME_TAKEN", "import platform")


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("PYTHON_EXIT", "raise SystemExit(0)"),
        ("PYTHON_ERROR", "1 / 0"),
        ("PYTHON_ERROR", "instanse"),
    ],
)
def test_a_failing_file_is_reported_at_its_line(tmp_path, code, line):
    (found,) = refusals(tmp_path, composed("pod()", after=line))
    assert (found.code, found.source_line()) == (code, line)


def test_every_files_problem_is_reported(tmp_path):
    with pytest.raises(RenderError) as caught:
        render_folder(
            write(tmp_path, {"a.py": composed("pod(port='x')"), "b.py": "import krender\nx"})
        )
    assert sorted(caught.value.codes) == ["PYTHON_ERROR", "TYPE_MISMATCH"]


def test_yaml_joins_the_graph_or_is_passed_through_but_not_both(tmp_path):
    write(
        tmp_path,
        {"in-graph.yaml": CONFIG.format("in-graph"), "beside.yaml": CONFIG.format("beside")},
    )
    objects = render_text(tmp_path, composed('yaml_file("in-*.yaml")'))
    assert [each["metadata"]["name"] for each in objects] == ["app", "beside", "one"]
    assert objects[1]["data"] == {"run": "echo ${HOME}"}
    assert resources_in(objects)["configMapInGraph"]["template"]["data"] == {
        "run": 'echo ${"${"}HOME}'
    }


def test_yaml_file_at_module_level_takes_a_folder(tmp_path):
    write(tmp_path, {"more/a.yml": CONFIG.format("a"), "more/README.md": ""})
    assert len(render_text(tmp_path, 'import krender\nkrender.yaml_file("more")')) == 1
    for path, code in (("less", "YAML_NOT_FOUND"), ("../*/more", "OUTSIDE_ROOT")):
        write(tmp_path / "inner", {"x": ""})
        assert (
            refusals(
                tmp_path / "inner", f"import krender\nkrender.yaml_file({path.replace('*/', '')!r})"
            )[0].code
            == code
        )


def test_a_fault_in_yaml_that_is_passed_through_only_warns(tmp_path):
    files = {"app.py": composed("pod()"), "old.yaml": CONFIG.format("a").replace(" data", " dta")}
    rendered = render_folder(write(tmp_path, files))
    assert ([x.code for x in rendered.warnings], len(rendered.objects)) == (["UNKNOWN_FIELD"], 3)


@pytest.mark.parametrize("use", ["box = Box(spec.host)", "box = Box(None)\nbox.value = spec.host"])
def test_a_property_that_is_not_rewritten_gets_no_symbolic_value(tmp_path, monkeypatch, use):
    box = """
        import dataclasses

        @dataclasses.dataclass
        class Box:
            value: object

            @property
            def state(self):
                return "empty" if self.value is None else "full"
    """
    source = composed(f'from boxes import Box\n{use}\nconfig("a", {{"k": box.state}})')
    assert "empty" in repr(render_text(write(tmp_path / "own", {"boxes.py": box}), source))
    monkeypatch.syspath_prepend(write(tmp_path / "site-packages", {"boxes.py": box}))
    assert refusals(tmp_path / "app", source)[0].code == "UNTRANSLATABLE"
    del sys.modules["boxes"]


def test_a_folder_whose_name_ends_in_packages_is_the_projects(tmp_path):
    write(tmp_path, {"helm-packages/pick.py": "def pick(on):\n    return 'a' if on else 'b'"})
    before = "import importlib; pick = importlib.import_module('helm-packages.pick').pick"
    assert render_text(tmp_path, composed("config('a', {'k': pick(spec.on)})", before=before))


def test_the_imports_of_a_copied_library_stop_no_render(tmp_path):
    files = {
        "copied/__init__.py": "from ._speedups import quick",
        "copied/_speedups.cpython-311-x86_64-linux-gnu.so": "",
        "copied/tool.py": "import copied",
        "vendor/installed/tool.py": "from .optional import more",
        "vendor/installed-1.dist-info/RECORD": "installed/tool.py,sha256=a,1\n",
        "app.py": composed("pod()"),
    }
    assert render_folder(write(tmp_path, files), recursive=True).warnings == ()
