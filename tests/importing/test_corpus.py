"""Real RGDs import, and render again with the same schema and the same children."""

import json
import subprocess
import sys

import pytest

from krender.core.diagnostics import RenderError
from krender.core.objects import annotations, identity, is_namespace, labels
from krender.core.yamlio import load_objects
from krender.importing.style import style_at, styled
from tests.cluster.tools import ROOT
from tests.importing.corpus import REFUSED, corpus
from tests.importing.support import SAMPLES, imported, round_trip, sample
from tests.support import render_text, write

STRICT = """
line-length = 100
lint.select = ["E", "F", "W", "I", "B", "UP", "SIM", "C4", "RUF"]
"""
ALWAYS = [
    "kro/rgds/examples/aws/aws-accounts-factory/01-network-stack.yaml",
    "kro/rgds/examples/kubernetes/job-example/rgd.yaml",
    "kro/rgds/examples/kubernetes/webapp/rg.yaml",
    "kro/rgds/test/e2e/chainsaw/check-validation-markers/rgd.yaml",
    "typekro/current-artifact-rgd.yaml",
    "typekro/helm-summary.yaml",
]


@pytest.mark.parametrize("name", ALWAYS)
def test_a_sample_of_the_corpus(name, shared_data, tmp_path):
    round_trip(tmp_path, corpus(shared_data)[name], rounds=4)


@pytest.mark.exhaustive
def test_the_whole_corpus(shared_data, tmp_path):
    texts, refused = corpus(shared_data), {}
    for position, (name, text) in enumerate(texts.items()):
        print(name)
        try:
            round_trip(tmp_path / str(position), text, rounds=30)
        except RenderError as error:
            refused[name] = error.codes
    assert len(texts) == 56
    assert refused == {name: [code] for name, (code, _) in REFUSED.items()}


def test_the_manual_lists_what_is_refused():
    page = (ROOT / "docs" / "import.md").read_text(encoding="utf-8")
    for name, (code, _) in REFUSED.items():
        assert name.rpartition("/")[2] in page and code in page


def test_old_artifact_bindings_import_only_on_request(shared_data):
    texts = corpus(shared_data)
    with pytest.raises(RenderError) as caught:
        imported(texts["typekro/v032-artifact-rgd.yaml"])
    assert caught.value.codes == ["IMPORT_NEEDS_MIGRATION"]
    python = imported(texts["typekro/v032-artifact-rgd.yaml"], migrate_v032=True).python
    assert python == imported(texts["typekro/current-artifact-rgd.yaml"]).python
    assert 'artifact("build").output("image")' in python


@pytest.mark.parametrize(
    ("name", "warnings"), [("current", []), ("pre-hoist", ["IMPORT_HOISTS_NAMESPACE"])]
)
def test_typekros_namespace_stays_the_instances_own(name, warnings, shared_data, tmp_path):
    text = corpus(shared_data)[f"typekro/{name}.yaml"]
    result = imported(text)
    namespace, _, instance = render_text(tmp_path, result.python)
    assert [each.code for each in result.warnings] == warnings
    assert is_namespace(namespace) and identity(namespace).name == "shop-prod"
    assert labels(namespace)["pod-security.kubernetes.io/enforce"] == "baseline"
    assert json.loads(annotations(instance)["typekro.io/hoisted-namespaces"]) == ["shop-prod"]
    old = load_objects(text, "in.yaml")[-1][0]
    assert (identity(instance), instance["spec"]) == (identity(old), old["spec"])


def assert_clean(folder, texts):
    """In a project with no settings for ruff, and in one with many."""
    for name, settings in {"bare": "", "strict": STRICT}.items():
        with styled(style_at(write(folder / name, {"ruff.toml": settings}))):
            write(folder / name, {f"{name}{n}.py": imported(x).python for n, x in enumerate(texts)})
    for command in (
        ["ruff", "check", "--no-cache", folder],
        ["ruff", "format", "--no-cache", "--diff", folder],
        ["mypy", "--config-file", ROOT / "pyproject.toml", folder / "bare"],
    ):
        arguments = [sys.executable, "-m", *command]
        done = subprocess.run(arguments, cwd=ROOT, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.typing
@pytest.mark.exhaustive
def test_every_output_passes_ruff_and_mypy(shared_data, tmp_path):
    texts = [text for name, text in corpus(shared_data).items() if name not in REFUSED]
    others = [*(shared_data / "argocd" / "crds").iterdir(), *SAMPLES.iterdir()]
    assert_clean(tmp_path, [*texts, *(each.read_text(encoding="utf-8") for each in others)])


@pytest.mark.typing
def test_the_samples_pass_ruff_and_mypy(tmp_path):
    assert_clean(tmp_path, [sample(each.stem) for each in sorted(SAMPLES.iterdir())])
