"""On the real kro, each example and each part of the graph gives what `expand` says."""

import shutil
from pathlib import Path

import pytest

from krender.core.objects import is_rgd
from tests.cluster.tools import flux_crds, secret_crds
from tests.helm_cases import TRUE
from tests.live.kro_support import assert_kro_agrees
from tests.rendering.graphs import GAUGE, GRAPHS, READS_A_GAUGE, source_of
from tests.support import composed, render_folder, render_text, write

pytestmark = pytest.mark.live
EXAMPLES = Path(__file__).parents[2] / "compositions"
NO_GRAPHS = {"app-of-apps", "broken"}
CRDS_OF = {"environment": secret_crds, "helm": flux_crds}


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
@pytest.mark.every_kro
def test_each_example(kro, tmp_path, folder):
    shutil.copytree(EXAMPLES / folder, tmp_path, dirs_exist_ok=True)
    for file in (EXAMPLES / folder).glob("*.py"):  # under names that no other test has
        text = file.read_text().replace('"example.com/', f'"{prefix(kro, "e")}.example.com/')
        text = text.replace('"shop"', '"example-shop"')
        (tmp_path / file.name).write_text(text)
    objects = render_folder(tmp_path, kro_version=kro.version).objects
    objects = [x for x in objects if x["kind"] != "ClusterIssuer"]  # no Flux runs to bring its CRD
    for each in filter(is_rgd, objects):
        if each["spec"]["schema"].get("group", "").endswith("example.com"):
            each["metadata"]["name"] += f"-{prefix(kro, 'e')}"
    crds = CRDS_OF.get(folder, tuple)()
    assert assert_kro_agrees(kro, objects, crds=crds, report=report_release_ready)


def report_release_ready(kro, child):
    if child["kind"] == "HelmRelease":
        kro.set_status(child, status=TRUE(child["metadata"]["generation"]))
