"""plugin.yaml, `krender health` and the examples for Argo CD, as far as no server is needed."""

import jsonschema
import pytest
import yaml
from click.testing import CliRunner

from krender.cli.health import health
from krender.load.flags import FLAGS
from tests.cluster.kubeconform import closed
from tests.cluster.programs import PLUGIN, WEBAPP
from tests.cluster.tools import ROOT

EXAMPLES = ROOT / "kustomize" / "examples"
EXACT = "resource.customizations.health."
ALWAYS = {"Namespace", "argoproj.io_Application", "kro.run_ResourceGraphDefinition"}


def load(path):
    return yaml.load(path.read_text(), yaml.CSafeLoader)


def invoke(*args):
    return CliRunner().invoke(health, list(map(str, args)), catch_exceptions=False)


def entries(*args):
    """The wildcards, and the kinds that have a key of their own beyond the usual three."""
    data = yaml.safe_load(invoke(*args).stdout)["data"]
    wildcards = yaml.safe_load(data.pop("resource.customizations", "{}"))
    exact = {key.removeprefix(EXACT) for key in data}
    assert exact >= ALWAYS
    return set(wildcards), exact - ALWAYS


def test_the_plugin_announces_every_flag_and_no_default():
    announced = PLUGIN["spec"]["parameters"]["static"]
    assert {each["name"]: each.get("collectionType", "string") for each in announced} == {
        flag.name: flag.collection_type for flag in FLAGS
    }
    # Argo CD shows a default but never sends it, and ignores a misspelt key.
    known = {"name", "tooltip", "itemType", "collectionType"}
    assert {key for each in announced for key in each} <= known


def test_the_shipped_health_checks_are_current():
    shipped = (ROOT / "kustomize" / "argocd" / "health.yaml").read_text()
    assert shipped == invoke("--group", "kro.run").stdout, "see docs/development.md"


def test_health_covers_the_groups_of_a_render():
    assert entries(WEBAPP, "--group", "b.example") == (
        {"kro.run/*", "example.com/*", "b.example/*"},
        set(),
    )


def test_exact_health_leaves_the_shared_key_alone():
    assert entries(WEBAPP, "--exact") == (set(), {"example.com_WebApp"})


def test_a_group_with_other_kinds_gets_no_wildcard(tmp_path):
    (source,) = WEBAPP.glob("*.py")
    other = {"apiVersion": "example.com/v1", "kind": "Other", "metadata": {"name": "other"}}
    added = f"\nimport krender\nkrender.manifest({other!r})\n"
    (tmp_path / "app.py").write_text(source.read_text() + added)
    assert entries(tmp_path) == ({"kro.run/*"}, {"example.com_WebApp"})


@pytest.mark.parametrize(
    "args", [["--group", "example.com/v1"], ["--group", "*"], ["--group", "a.b", "--exact"]]
)
def test_wrong_usage_of_health_prints_nothing(args):
    result = invoke(*args)
    assert (result.exit_code, result.stdout) == (2, "")


def test_the_example_application_is_safe():
    app = load(EXAMPLES / "application.yaml")
    assert app["spec"]["source"]["plugin"]["name"] == PLUGIN["metadata"]["name"]
    assert ROOT / app["spec"]["source"]["path"] == WEBAPP
    options = app["metadata"]["annotations"]["argocd.argoproj.io/compare-options"]
    assert options == "ServerSideDiff=false"
    assert "syncOptions" not in app["spec"]["syncPolicy"]


@pytest.mark.parametrize(
    ("example", "crd"), [("application", "application"), ("project", "appproject")]
)
def test_the_examples_fit_argo_cds_own_schemas(shared_data, example, crd):
    (version,) = load(shared_data / "argocd" / "crds" / f"{crd}-crd.yaml")["spec"]["versions"]
    schema = closed(version["schema"]["openAPIV3Schema"])
    jsonschema.Draft4Validator(schema).validate(load(EXAMPLES / f"{example}.yaml"))
