import json
import os
import subprocess
import sys

import pytest

from krender.cli.discover import claims
from krender.core.diagnostics import RenderError
from krender.emit.tree import write_tree
from krender.load.discovery import find_sources
from krender.load.imports import imports_krender
from krender.load.settings import load_settings
from tests.cli_support import config_map, config_map_yaml, write

APP = "import krender\n"
MANIFEST = config_map_yaml("a")


def find(path, recursive=False):
    """The names of the files taken, and the warnings."""
    root = load_settings(path).root
    sources, warnings = find_sources(path, root, recursive=recursive)
    files = [file for source in sources for file in (*source.entries, *source.yaml_files)]
    return [str(file.relative_to(root)) for file in files], warnings


def refusal(path, recursive=False):
    with pytest.raises(RenderError) as error:
        find(path, recursive)
    return error.value.codes


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import os, krender.simple as s", True),
        ("from krender import *", True),
        ("def f():\n  try: pass\n  except E:\n    from krender.x import y", True),
        ("if TYPE_CHECKING: pass\nelse: import krender", True),
        ("k = importlib.import_module('krender')", True),
        ("from krender import (simple,\ndef", True),
        ("<<<<<<< HEAD\nfrom krender import a\n=======", True),
        ("form krender import a", True),
        (APP.encode("utf-16"), True),
        (APP.encode("utf-8-sig"), True),
        (b"# caf\xe9\nimport krender", True),
        ("# import krender\n'''\nimport krender\n'''", False),
        ("import krenderer; from . import krender", False),
        ("if typing.TYPE_CHECKING:\n  import krender", False),
        ("print 'Python 2'", False),
    ],
)
def test_imports_are_found_by_reading(source, expected):
    assert imports_krender(source) is expected


def test_entries_import_krender_themselves_or_through_local_files(tmp_path):
    reserved = ["_a.py", "test_a.py", "a_test.py", "conftest.py", ".#a.py"]
    files = {f"app/{name}": APP for name in ["operator.py", "my app \xe9.py", *reserved]} | {
        "krender.toml": "",
        "lib/__init__.py": "",
        "lib/web.py": "from . import base",
        "lib/base.py": "from .web import x\n" + APP,
        "app/via_root.py": "from lib import web",
        "app/via_sibling.py": "import _a",
        "app/broken.py": "from lib.web import (",
        "app/script.py": "import os, lib, cycle",
        "app/cycle.py": "import script",
    }
    taken = ["broken.py", "my app \xe9.py", "operator.py", "via_root.py", "via_sibling.py"]
    assert find(write(tmp_path, files) / "app") == ([f"app/{name}" for name in taken], [])


@pytest.mark.parametrize("source", ["from lib.gone import x", "from .gone import x"])
def test_a_file_whose_local_library_has_gone_is_not_skipped(tmp_path, source):
    write(tmp_path, {"a.py": APP, "b.py": source, "lib/__init__.py": ""})
    assert refusal(tmp_path) == ["IMPORT_NOT_FOUND"]


def test_an_unknown_module_warns_unless_the_file_is_plainly_a_script(tmp_path):
    files = {
        "a.py": "\nfrom gone import web",
        "b.py": "import gone\nif __name__ == '__main__': pass",
        "c.py": "import yaml, os.path\nfrom lib import name, util\nfrom lib.util import *",
        "lib/__init__.py": "name = 1",
        "lib/util.py": "",
    }
    taken, [warning] = find(write(tmp_path, files))
    assert (taken, warning.code, warning.severity) == ([], "IMPORT_NOT_FOUND", "warning")
    assert str(warning.location).endswith("a.py:2")


def test_manifests_are_passed_through_even_if_mistaken_and_other_data_is_not(tmp_path):
    taken = {
        ".hidden.yaml": MANIFEST,
        "a.yml": "# a comment\n---\n" + MANIFEST,
        "b.json": json.dumps(config_map("b")),
        "broken.yaml": "kind: A\napiVersion: [",
        "no-kind.yaml": "apiVersion: v1\nmetadata: {}",
        "second.yaml": "a: 1\n---\n{kind: A, apiVersion: v1}",
        "windows.yaml": MANIFEST.encode("utf-16"),
    }
    left = {
        "values.yaml": "ref: {apiVersion: v1, kind: Secret}",
        "Chart.yaml": "apiVersion: v2\nname: a",
        "mkdocs.yml": "a: [",
        "package.json": '{"name": "a"}',
        "empty.yaml": "# soon",
        "skipped.yaml": "# +argocd:skip-file-rendering\n" + MANIFEST,
        "skipped.jsonnet": "// +argocd:skip-file-rendering",
        "generator.yaml": "apiVersion: krender.dev/v1alpha1\nkind: Render",
        "a.txt": MANIFEST,
        "folder.yaml/a.yaml": MANIFEST,
    }
    assert find(write(tmp_path, taken | left)) == (list(taken), [])


def test_a_suffix_in_capitals_is_not_skipped_silently(tmp_path):
    taken, [warning] = find(write(tmp_path, {"a.YAML": MANIFEST, "values.YAML": "a: 1"}))
    assert (taken, warning.code) == ([], "SUFFIX_CASE")


def test_jsonnet_would_be_pruned_so_it_is_refused(tmp_path):
    assert refusal(write(tmp_path, {"a.py": APP, "a.jsonnet": "{}"})) == ["JSONNET_NOT_RENDERED"]


@pytest.mark.parametrize("name", ["kustomization.yaml", "kustomization.yml", "Kustomization"])
def test_a_kustomizations_yaml_is_its_own(tmp_path, name):
    assert find(write(tmp_path, {"a.py": APP, "a.yaml": MANIFEST, name: ""})) == (["a.py"], [])


def test_subfolders_are_rendered_or_named(tmp_path):
    files = {"a.py": "import lib.web", "lib/web.py": APP, "x/y/b.py": APP, "x/y/b.yaml": MANIFEST}
    others = {"x/only.yaml": MANIFEST, ".git/c.py": APP, "env/pyvenv.cfg": "", "env/d.py": APP}
    write(tmp_path, files | others)
    (tmp_path / "x/loop").symlink_to(tmp_path)
    assert find(tmp_path, recursive=True) == (list(files), [])
    taken, [warning] = find(tmp_path)
    assert (taken, warning.code) == (["a.py"], "COMPOSITIONS_LEFT_OUT")
    assert warning.message.endswith(": x/y/b.py")


def test_another_project_below_is_not_rendered_with_this_ones_settings(tmp_path):
    write(tmp_path, {"a.py": APP, "x/krender.toml": "", "x/y/b.py": APP})
    assert find(tmp_path) == (["a.py"], [])
    assert refusal(tmp_path, recursive=True) == ["MIXED_PROJECTS"]


def test_a_named_file_is_rendered_alone(tmp_path):
    write(tmp_path, {"_a.py": APP, "b.py": APP, "c.yaml": MANIFEST, "script.py": "import os"})
    assert find(tmp_path / "_a.py") == (["_a.py"], [])
    assert find(tmp_path / "c.yaml") == (["c.yaml"], [])
    assert refusal(tmp_path / "script.py") == ["NOT_A_COMPOSITION"]
    assert refusal(tmp_path / "gone") == ["PATH_NOT_FOUND"]


@pytest.mark.parametrize(("name", "text"), [("a.py", APP), ("a.yaml", MANIFEST)])
def test_a_link_is_followed_only_inside_the_root(tmp_path, name, text):
    write(tmp_path, {f"shared/{name}": text, "app/keep": ""})
    (tmp_path / "app" / name).symlink_to(f"../shared/{name}")
    assert refusal(tmp_path / "app") == refusal(tmp_path / "app" / name) == ["OUTSIDE_ROOT"]
    write(tmp_path, {"krender.toml": ""})
    assert find(tmp_path / "app") == ([f"app/{name}"], [])


@pytest.mark.parametrize("link", ["lib", "lib/web.py"])
def test_an_imported_file_stays_inside_the_root_too(tmp_path, link):
    write(tmp_path, {"app/a.py": APP + "import lib.web", "lib/web.py": ""})
    (tmp_path / "app" / link).parent.mkdir(exist_ok=True)
    (tmp_path / "app" / link).symlink_to(tmp_path / link)
    assert refusal(tmp_path / "app") == refusal(tmp_path / "app/a.py") == ["OUTSIDE_ROOT"]
    write(tmp_path, {"krender.toml": ""})
    assert find(tmp_path / "app") == (["app/a.py"], [])


def test_python_saved_as_utf16_is_named_if_it_is_a_composition(tmp_path):
    assert find(write(tmp_path, {"script.py": "import os".encode("utf-16")})) == ([], [])
    assert refusal(write(tmp_path, {"a.py": APP.encode("utf-16")})) == ["FILE_ENCODING"]


def test_what_cannot_be_read_is_not_skipped(tmp_path):
    (tmp_path / "a.py").symlink_to("gone.py")
    (tmp_path / "b.yaml").symlink_to("b.yaml")
    os.mkfifo(tmp_path / "c.yaml")
    assert refusal(tmp_path) == ["FILE_UNREADABLE"] * 3


@pytest.mark.parametrize("overlay", [False, True])
def test_earlier_output_is_no_input_unless_it_was_moved(tmp_path, overlay):
    write(tmp_path, {"other/keep": ""})
    write_tree([config_map("b")], tmp_path / "app", overlay=overlay)
    write(tmp_path, {"app/a.yaml": MANIFEST})
    assert find(tmp_path / "app") == (["a.yaml"], [])
    [file] = tmp_path.rglob("*_b.yaml")
    file.rename(tmp_path / "other" / file.name)
    assert find(tmp_path / "other") == ([file.name], [])


@pytest.mark.parametrize(
    ("files", "parameters", "expected"),
    [
        ({"a.py": APP}, "", True),
        ({"a.py": "import _lib", "_lib.py": APP}, "null", True),
        ({"a.py": "from krender import (("}, "[]", True),
        ({"x/a.py": APP}, '[{"name": "recursive", "string": "true"}]', True),
        ({"x/a.py": APP}, '[{"name": "recursive", "string": "false"}]', False),
        ({"x/a.py": APP}, '[{"name": "other", "string": "recursive"}]', False),
        ({"x/a.py": APP}, '"recursive"', False),
        ({"a.py": APP, "kustomization.yaml": ""}, "", False),
        ({"a.py": APP, "Chart.yaml": ""}, "", False),
        ({"test_a.py": APP, "a.py": "print 1", "a.yaml": MANIFEST, "krender.toml": ""}, "", False),
    ],
)
def test_discover_is_narrow(tmp_path, files, parameters, expected):
    assert claims(str(write(tmp_path, files)), parameters) is expected


def test_discover_runs_no_code(tmp_path):
    write(tmp_path, {"a.py": APP + "open('ran', 'w')"})
    command = [sys.executable, "-Pm", "krender", "discover"]
    assert subprocess.check_output(command, cwd=tmp_path) == b"krender\n"
    assert os.listdir(tmp_path) == ["a.py"]
