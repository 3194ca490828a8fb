"""`provides_crds`: whatever uses an operator's kinds comes after its instance."""

import pytest

from krender.core import keys
from krender.core.objects import annotations
from tests.support import refusals, render_text, write

OPERATOR = """\
from krender import *

class Spec(Model):
    note: str | None = None

def thing(name):
    return {"apiVersion": "db.example.com/v1", "kind": "Cluster", "metadata": {"name": name}}

def chart(provides, **more):
    repo = helm_repository(id="repo", name="charts", url="https://charts.example.com")
    return helm_release(id="chart", name="chart", repository=repo, chart="db", version="1.0.0",
                        provides_crds=provides, **more)

@composition(api_version="example.com/v1", kind="Operator")
def operator(spec: Spec) -> None:
    chart(PROVIDES, annotations={"note": spec.note})

PROVIDES = ["db.example.com"]
"""
USER = """
@composition(api_version="example.com/v1", kind="Shop")
def shop(spec: Spec) -> None:
    db = resource("db", thing("db"))
    simple.ConfigMap(id="after", name="after", depends_on=[db])
    simple.ConfigMap(id="beside", name="beside")

instance(shop, "shop", namespace="shop", spec={})
"""
INSTALLED = 'instance(operator, "operator", namespace="ops", spec={}, wave=3)\n'
PLATFORM = """
@composition(api_version="example.com/v1", kind="Platform")
def platform(spec: Spec) -> None:
    instance(operator, "inner", id="inner", spec={})
"""


def waves(objects):
    return [
        (f"{x['kind'].replace('ResourceGraphDefinition', 'RGD')}/{x['metadata']['name']}", wave)
        for x in objects
        for wave in [int(annotations(x).get(keys.SYNC_WAVE, 0))]
    ]


def test_users_come_after_the_operators_instance(tmp_path):
    plain = 'manifest(thing("plain"))\nmanifest(thing("late"), wave=9)\n'
    objects = render_text(tmp_path, OPERATOR + INSTALLED + USER + plain)
    assert waves(objects) == [
        ("RGD/operator", -10),
        ("Operator/operator", 3),
        ("RGD/shop", 4),
        ("Cluster/plain", 4),
        ("Shop/shop", 5),
        ("Cluster/late", 9),
    ]
    assert annotations(objects[1])[keys.PROVIDES_CRDS] == "db.example.com"
    assert annotations(objects[3])[keys.SYNC_OPTIONS] == "SkipDryRunOnMissingResource=true"


@pytest.mark.parametrize(
    ("entry", "wave"),
    [
        ("Cluster.db.example.com", 4),
        ("clusters.db.example.com", 4),
        ("db.example.com/v1/Cluster", 4),
        ("Backup.db.example.com", 0),
        ("example.org", 0),
    ],
)
def test_an_entry_may_name_one_kind(tmp_path, entry, wave):
    source = f'{OPERATOR}PROVIDES = ["{entry}"]\n{INSTALLED}manifest(thing("plain"))'
    assert dict(waves(render_text(tmp_path, source)))["Cluster/plain"] == wave


def test_an_instance_provides_what_its_nested_ones_do(tmp_path):
    source = OPERATOR + PLATFORM + USER + 'instance(platform, "all", namespace="ops", spec={})'
    assert waves(render_text(tmp_path, source))[-3:] == [
        ("Platform/all", 0),
        ("RGD/shop", 1),
        ("Shop/shop", 2),
    ]


def test_yaml_that_is_passed_through_is_ordered_too(tmp_path):
    yaml = """
        apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        metadata: {name: db, annotations: {krender.dev/provides-crds: "a.example, db.example.com"}}
        spec: {interval: 5m}
        ---
        apiVersion: db.example.com/v1
        kind: Cluster
        metadata: {name: old, annotations: {argocd.argoproj.io/sync-options: Prune=false}}
    """
    *_, last = render_text(write(tmp_path, {"old.yaml": yaml}), "import krender")
    assert annotations(last) == {
        keys.SYNC_WAVE: "1",
        keys.SYNC_OPTIONS: "Prune=false,SkipDryRunOnMissingResource=true",
    }


def test_direct_mode_moves_the_users_and_what_reads_them(tmp_path):
    assert waves(render_text(tmp_path, OPERATOR + INSTALLED + USER, mode="direct")) == [
        ("ConfigMap/beside", 0),
        ("HelmRepository/charts", 3),
        ("HelmRelease/chart", 4),
        ("Cluster/db", 5),
        ("ConfigMap/after", 6),
    ]


@pytest.mark.parametrize(
    "installs", ["chart(PROVIDES)", 'instance(operator, "a", id="a", spec={})', "operator(spec)"]
)
@pytest.mark.parametrize(
    "uses",
    [
        'resource("db", thing("db"))',
        'external("db", api_version="db.example.com/v1", kind="Cluster", name="db")',
    ],
)
def test_one_graph_cannot_install_a_kind_and_use_it(tmp_path, installs, uses):
    source = f"""{OPERATOR}
@composition(api_version="example.com/v1", kind="Both")
def both(spec: Spec) -> None:
    {uses}
    {installs}
"""
    (found,) = refusals(tmp_path, source)
    assert (found.code, found.source_line()) == ("CRD_IN_SAME_GRAPH", uses)


def test_without_kro_one_composition_may_do_both(tmp_path):
    source = USER.replace("    db =", "    chart(PROVIDES)\n    db =")
    found = dict(waves(render_text(tmp_path, OPERATOR + source, mode="direct")))
    assert found["HelmRelease/chart"] < found["Cluster/db"] < found["ConfigMap/after"]


def test_a_wave_that_is_too_early_is_refused(tmp_path):
    (found,) = refusals(tmp_path, OPERATOR + INSTALLED + 'manifest(thing("plain"), wave=3)')
    assert (found.code, found.fix) == ("WAVE_ORDER", "give it a wave of 4 or later")


def test_a_graph_cannot_hold_the_operator_and_an_instance_of_its_user(tmp_path):
    inner = '    instance(shop, "shop2", id="shop", spec={})\n'
    source = OPERATOR + USER + PLATFORM + inner + 'instance(platform, "p", namespace="a", spec={})'
    assert [each.code for each in refusals(tmp_path, source)] == ["DEPENDENCY_CYCLE"]
