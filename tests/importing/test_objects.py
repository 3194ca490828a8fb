"""Plain manifests, CRDs, and the command."""

import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from krender.cli.commands import krender
from krender.cli.output import read_input
from krender.core.diagnostics import RenderError
from krender.core.objects import identity, is_namespace
from krender.core.yamlio import dump_all, load_objects
from krender.importing.style import style_at
from tests.cluster.tools import tool
from tests.importing.support import imported, sample
from tests.rgd_support import obj
from tests.support import children_in, composed, render_folder, render_text, write


def run(*arguments, stdin=None):
    return CliRunner().invoke(krender, ["import", *arguments], input=stdin)


def assert_renders_again(folder, text):
    rendered = {identity(x): x for x in render_text(folder, imported(text).python)}
    given = [each for each, _ in load_objects(text, "in.yaml")]
    assert len(rendered) == len(given)
    for each in given:
        assert is_namespace(each) or rendered[identity(each)] == each


def test_values_of_every_sort_render_again(tmp_path):
    assert_renders_again(tmp_path, sample("plain"))


@pytest.mark.live
def test_the_output_of_helm_template(shared_data, tmp_path):
    subprocess.run([tool("helm"), "create", tmp_path / "shop"], check=True, capture_output=True)
    for name, chart in {"a": tmp_path / "shop", "b": shared_data.parent / "bench/chart"}.items():
        command = [tool("helm"), "template", "one", chart, "--set", "count=3"]
        text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        assert_renders_again(tmp_path / name, text)


def test_a_secret_is_named_and_never_shown(tmp_path):
    secret = obj("Secret", "db", "shop", stringData={"password": "hunter2"})
    (file := tmp_path / "in.yaml").write_text(dump_all([secret]))
    done = run(str(file))
    assert done.exit_code == 0 and "hunter2" in done.stdout
    assert "IMPORT_HOLDS_SECRET" in done.stderr and "password" in done.stderr
    assert "hunter2" not in done.stderr
    file.write_text(dump_all([obj("Secret", "db", "shop", data={"key": "hunter2!"})]))
    done = run(str(file))
    assert (done.exit_code, done.stdout) == (1, "")
    assert "in.yaml:7" in done.stderr and "hunter2" not in done.stderr


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "IMPORT_EMPTY"),
        ("a: [", "YAML_SYNTAX"),
        ("replicas: 3", "YAML_NOT_AN_OBJECT"),
        (sample("crd").replace("served: true", "served: false"), "IMPORT_BAD_CRD"),
        (dump_all([obj("ConfigMap", "a", "x", dta={})]), "UNKNOWN_FIELD"),
        (dump_all([obj("ConfigMap", "a", "x")]) + "data: {k: a, k: b}", "YAML_DUPLICATE_KEY"),
    ],
)
def test_bad_input_prints_nothing(text, code):
    done = run("-", stdin=text)
    assert (done.exit_code, done.stdout) == (1, "")
    assert f"error {code}" in done.stderr


def test_a_closed_stdin_holds_nothing(monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    assert read_input(Path("-")) == b""


def test_a_duplicate_names_both_places_in_the_yaml():
    twins = [obj("ConfigMap", "a", "x", data={"k": each}) for each in "ab"]
    said = run("-", stdin=dump_all(twins)).stderr
    assert "DUPLICATE_OBJECT: ConfigMap x/a is already declared at stdin:" in said
    assert ".py" not in said and "keep this object" not in said


def test_deep_text_is_not_split_into_letters():
    spec = {"description": "The name of the thing"}
    for _ in range(30):
        spec = {"a": spec}
    thing = obj("Thing", "a", api_version="example.org/v1", spec=spec)
    assert '"The name of the thing"' in imported([thing]).python


@pytest.mark.parametrize(
    ("files", "style"),
    [
        ({"pyproject.toml": "[tool.ruff]\nline-length = 120"}, (120, False)),
        ({"ruff.toml": "lint.extend-select = ['E']", "app/pyproject.toml": "[a]"}, (88, True)),
        ({".ruff.toml": "[lint]\nselect = ['ALL']\nignore = ['E501']"}, (88, False)),
        ({"ruff.toml": "line-length = 'x'\nlint = 1", "app/ruff.toml": "["}, (88, False)),
    ],
)
def test_the_style_is_that_of_the_projects_ruff(tmp_path, files, style):
    assert style_at(write(tmp_path, files) / "app") == style


def test_wrong_usage():
    assert run().exit_code == run("--kro-version", "x", "-", stdin="").exit_code == 2


def test_a_key_may_be_repeated_with_its_own_value():
    done = run("-", stdin=dump_all([obj("ConfigMap", "a", "x")]) + "data: {k: a, k: a}")
    assert done.exit_code == 0 and '"data": {"k": "a"}' in done.stdout


def test_a_crd_among_other_objects_stays_an_object():
    mixed = sample("crd") + "---\n" + dump_all([obj("ConfigMap", "a", "x")])
    assert run("-", stdin=mixed).stdout.count("manifest(") == 2
    assert run("--factories", "-", stdin=mixed).stdout == run("-", stdin=sample("crd")).stdout
    assert "CustomResourceDefinition" in run("--manifests", "-", stdin=sample("crd")).stdout
    assert "IMPORT_EMPTY" in run("--factories", "-", stdin=sample("flow")).stderr


def test_a_factory_declares_its_kind(tmp_path):
    body = """
    made = widget("w", metadata={"name": "w"}, class_="c", spec={"size": "small", "from": "x"})
    config("c", {"url": made.status.url})
    """
    before = "from _widgets import widget, widget_v1alpha1_manifest as old\n"
    before += 'old(metadata={"name": "old", "namespace": "x"}, spec={"any": 1})'
    files = {"_widgets.py": imported(sample("crd")).python, "app.py": composed(body, before=before)}
    objects = list(render_folder(write(tmp_path, files)).objects)
    (widget,) = children_in(objects)["w"]
    assert (widget["apiVersion"], widget["class"]) == ("example.com/v1", "c")
    assert widget["spec"] == {"size": "small", "from": "x"}
    assert obj("Widget", "old", "x", api_version="example.com/v1alpha1", spec={"any": 1}) in objects


def test_argo_cds_application_as_a_factory(shared_data, tmp_path):
    crd = (shared_data / "argocd/crds/application-crd.yaml").read_text(encoding="utf-8")
    body = """
    given = {"project": "default", "destination": {"name": "in-cluster"}, "source": {KEY: "u"}}
    made = application("child", metadata={"name": spec.name}, spec=given)
    return Status(health=made.status.health.status)
    """
    app = composed(body, status="health: str", before="from _argocd import application")
    files = {"_argocd.py": imported(crd).python, "app.py": app.replace("KEY", '"repoURL"')}
    write(tmp_path, files | {"krender.toml": 'crds = ["crds"]', "crds/a.yaml": crd})
    (child,) = children_in(list(render_folder(tmp_path).objects))["child"]
    assert child["spec"]["source"] == {"repoURL": "u"}
    assert "    repoURL: Required[str]\n" in files["_argocd.py"]
    with pytest.raises(RenderError, match="did you mean `repoURL`"):
        render_text(tmp_path, app.replace("KEY", '"repoUrl"'))
