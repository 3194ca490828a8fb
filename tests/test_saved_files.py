"""Files as people save them: the clean result, or a message that names the cause."""

import codecs
import os

import pytest

from krender.cli.discover import claims
from krender.core import text as project_text
from krender.core.diagnostics import RenderError
from krender.core.yamlio import dump_all
from tests.cli_support import config_map_yaml, invoke, write
from tests.support import render_folder

MANIFEST = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: NAME
data:
  greeting: "café"
  script: |
    echo a
    echo b
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: NAME
"""
PYTHON, INCLUDED, BESIDE, RGD, TOML = "app.py", "m/in.yaml", "by.yaml", "rgd.yaml", "krender.toml"
YAML = INCLUDED, BESIDE, RGD
PROJECT = {
    PYTHON: '''\
from krender import Model, composition, simple, yaml_file

class Spec(Model):
    greeting: str = "café"

@composition(api_version="example.com/v1", kind="App")
def app(spec: Spec) -> None:
    yaml_file("m")
    simple.ConfigMap(id="own", name="own", data={"script": """echo a
echo b"""})
''',
    INCLUDED: MANIFEST.replace("NAME", "included"),
    "m/other.yaml": config_map_yaml("other"),
    BESIDE: MANIFEST.replace("NAME", "beside"),
    RGD: """\
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: old
spec:
  schema:
    apiVersion: v1alpha1
    kind: Old
    spec:
      name: string | default="café"
  resources:
    - id: account
      template:
        apiVersion: v1
        kind: ServiceAccount
        metadata:
          name: ${schema.metadata.name}
""",
    TOML: '# café\nlifecycle = "plain"\nfeature_gates = ["CELOmitFunction"]\n',
}
SAVES = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "mixed-ends": lambda text: text.replace("\n", "\r\n", 8),
    "cr": lambda text: text.replace("\n", "\r"),
    "no-last-newline": str.rstrip,
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-le"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "empty-documents": lambda text: f"---\n# none\n---\n{text}---\n...\n---\n",
    "joined": lambda text: text.replace("---\n", "\ufeff---\n"),
    "joined-after-comment": lambda text: f"# header\n\ufeff{text}",
    "tabs": lambda text: text.replace("\n    ", "\n\t"),
    "one-tab": lambda text: text.replace("    yaml_file", "\tyaml_file").replace("    s", " " * 8),
    "fence": lambda text: f"```\n{text}```\n",
    "no-break-spaces": lambda text: text.replace(" ", "\xa0"),
    "no-break-indent": lambda text: text.replace("\n  greeting", "\n\xa0\xa0greeting"),
    "conflict": lambda text: f"<<<<<<< HEAD\n{text}=======\n>>>>>>> other\n",
    "empty": lambda text: "",
    "empty-with-mark": lambda text: "\r\n".encode("utf-16"),
}
READ = {
    ("bom", "crlf", "mixed-ends", "no-last-newline"): (PYTHON, *YAML, TOML),
    ("cr",): (PYTHON, *YAML),
    ("utf-16", "utf-16-be"): (*YAML, TOML),
    ("empty-documents", "joined"): YAML,
    ("tabs",): (PYTHON,),
}
NAMED = [
    ("utf-16", (PYTHON,), "save the file as UTF-8"),
    ("utf-16-unmarked", (PYTHON, *YAML, TOML), "save the file as UTF-8"),
    ("windows-1252", (PYTHON, *YAML, TOML), "save the file as UTF-8"),
    ("cr", (TOML,), "carriage returns"),
    ("joined-after-comment", (PYTHON, *YAML, TOML), "byte order mark"),
    ("tabs", YAML, "not tabs"),
    ("one-tab", (PYTHON,), "spaces only"),
    ("fence", (PYTHON, *YAML, TOML), "Markdown fence"),
    ("no-break-spaces", (PYTHON, *YAML, TOML), "no-break"),
    ("no-break-indent", (INCLUDED, BESIDE), "no-break"),
    ("conflict", (PYTHON, *YAML, TOML), "merge conflict"),
    ("empty", (PYTHON, *YAML), "is empty"),
    ("empty-with-mark", YAML, "is empty"),
]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return render_folder(write(tmp_path_factory.mktemp("clean"), PROJECT), strict=True).objects


def saved(folder, how, files):
    return write(folder, PROJECT | {file: SAVES[how](PROJECT[file]) for file in files})


@pytest.mark.parametrize(("how", "files"), [(x, files) for xs, files in READ.items() for x in xs])
def test_it_is_read_like_the_clean_file(tmp_path, clean, how, files):
    folder = saved(tmp_path / "Données (copy 2) [表]", how, files)
    result = invoke("render", "--strict", folder)
    assert (result.stdout, result.stderr) == (dump_all(clean), "")
    assert claims(str(folder), "")


@pytest.mark.parametrize(
    ("how", "file", "cause"), [(how, file, cause) for how, files, cause in NAMED for file in files]
)
def test_the_file_and_the_cause_are_named(tmp_path, how, file, cause):
    result = invoke("render", "--strict", saved(tmp_path, how, [file]))
    assert (result.exit_code, result.stdout) == (1, "")
    assert file in result.stderr
    assert cause in result.stderr
    # Unclaimed, the folder would go to Argo CD's own reader, which would prune the rest.
    assert claims(str(tmp_path), "") or (how, file) == ("empty", PYTHON)


def test_other_names_for_the_same_files(tmp_path, clean):
    names = {PYTHON: "mon app é.py", INCLUDED: "m/in é (2).yml", RGD: "r g d.yml"}
    write(tmp_path, {names.get(file, file): text for file, text in PROJECT.items()})
    assert render_folder(tmp_path, strict=True).objects == clean
    assert claims(str(tmp_path), "")


@pytest.mark.parametrize("file", [PYTHON, INCLUDED, BESIDE, TOML])
def test_a_suffix_in_capitals_is_named(tmp_path, file):
    stem, suffix = os.path.splitext(file)
    (write(tmp_path, PROJECT) / file).rename(tmp_path / (stem + suffix.upper()))
    result = invoke("check", "--strict", tmp_path)
    assert result.exit_code == 1
    assert stem + suffix.upper() in result.output
    assert claims(str(tmp_path), "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}}]', "bare list"),
        ('{"kind": "List", "items": [{"kind": "Secret", "metadata": {}}]}', "no `apiVersion`"),
        ('// mine\n{"apiVersion": "v1", "kind": "Secret"}', "`//` comments"),
    ],
)
def test_json_that_is_nearly_a_manifest_is_not_skipped_silently(tmp_path, text, cause):
    assert cause in invoke("render", write(tmp_path, PROJECT | {"a.json": text})).stderr


def test_what_is_no_manifest_and_not_empty_is_skipped_silently(tmp_path, clean):
    patch = "- {op: add, path: /a, value: {apiVersion: v1, kind: Secret}}"
    others = {"soon.yaml": "# soon", "soon.py": "# soon", "patch.yaml": patch, "tool.PY": "pass"}
    result = invoke("render", "--strict", write(tmp_path, PROJECT | others))
    assert (result.exit_code, result.stderr) == (0, "")


@pytest.mark.parametrize("file", [PYTHON, INCLUDED, BESIDE, TOML])
def test_a_huge_file_is_refused_unread(tmp_path, file):
    os.truncate(write(tmp_path, PROJECT) / file, (project_text.MAX_FILE_MIB << 20) + 1)
    with pytest.raises(RenderError) as caught:
        render_folder(tmp_path)
    assert caught.value.codes == ["FILE_TOO_LARGE"]
