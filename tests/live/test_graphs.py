"""On the real kro, each example and each part of the graph gives what `expand` says."""

import shutil
from pathlib import Path

import pytest

from tests.cluster.tools import secret_crds
from tests.live.kro_support import assert_kro_agrees
from tests.rendering.graphs import GAUGE, GRAPHS, READS_A_GAUGE, source_of
from tests.support import composed, render_folder, render_text, write

pytestmark = pytest.mark.live
EXAMPLES = Path(__file__).parents[2] / "compositions"
NO_GRAPHS = {"app-of-apps", "broken"}


def prefix(kro, word):
    return f"{word}{kro.version.replace('.', '')}"


@pytest.mark.parametrize("name", GRAPHS)
def test_each_part_of_the_graph(kro, tmp_path, name):
    source = source_of(name, prefix(kro, "g"), "default")
    assert assert_kro_agrees(kro, render_text(tmp_path, source, kro_version=kro.version))


def test_ready_when_on_a_custom_kind(kro, tmp_path):
    def own(text):
        name = prefix(kro, "gauge")
        return text.replace("example.", f"{name}.example.").replace('"one"', f'"{name}"')

    source = composed(READS_A_GAUGE, options=f'name="{prefix(kro, "gauge")}"').replace(
        "home", "default"
    )
    assert assert_kro_agrees(
        kro, render_text(write(tmp_path, {"crd.yaml": own(GAUGE)}), own(source))
    )


def test_optionals_with_the_omit_gate(kro, tmp_path):
    source = source_of("optionals", prefix(kro, "omit"), "default")
    objects = render_text(tmp_path, source, feature_gates=["CELOmitFunction"])
    try:
        kro.start(["--feature-gates=CELOmitFunction=true"])
        assert assert_kro_agrees(kro, objects)
    finally:
        kro.start()


@pytest.mark.parametrize("folder", sorted({x.name for x in EXAMPLES.iterdir()} - NO_GRAPHS))
def test_each_example(kro, tmp_path, folder):
    shutil.copytree(EXAMPLES / folder, tmp_path, dirs_exist_ok=True)
    for file in (EXAMPLES / folder).glob("*.py"):  # under names that no other test has
        text = file.read_text().replace('"example.com/', f'"{prefix(kro, "e")}.example.com/')
        text = text.replace('"shop"', '"example-shop"')
        (tmp_path / file.name).write_text(text)
    objects = render_folder(tmp_path, kro_version=kro.version).objects
    for each in objects:
        if each["kind"] == "ResourceGraphDefinition":
            each["metadata"]["name"] += f"-{prefix(kro, 'e')}"
    assert assert_kro_agrees(kro, objects, crds=secret_crds() if folder == "environment" else ())
