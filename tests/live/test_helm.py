"""Helm releases on the real kro, with Flux's real CRDs. The tests write what Flux would."""

import pytest

from krender.core.objects import is_namespace, is_rgd
from tests.cluster.api import condition, unique, wait_until
from tests.cluster.tools import flux_crds
from tests.helm_cases import (
    DEFAULTS,
    FALSE,
    FULL,
    MERGES,
    MISSING,
    POLICY,
    STALE,
    TRUE,
    charted,
    helm_merge,
    integrations_source,
    merging,
    summary_of,
)
from tests.live.kro_support import apply_rgds, differences, remove
from tests.support import render_text

RELEASE = "helm.toolkit.fluxcd.io/v2", "HelmRelease"


@pytest.fixture(scope="module")
def flux(cluster):
    cluster.install_crds(flux_crds())


def new_namespace(kro):
    name = unique("helm")
    kro.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    return name


def report(kro, release, status):
    made = status(release["metadata"]["generation"])
    change = [{"op": "add", "path": "/status", "value": made}]
    kro.patch(release, body=change, subresource="status", type="json")


def all_releases(kro, home, count):
    return wait_until(lambda: len(found := kro.list(*RELEASE, home)) == count and found)


def wait_for_phase(kro, instance, phase):
    __tracebackhide__ = True

    def follows(live):
        ready = condition(live, "Ready").get("status") == "True"
        return summary_of(phase).items() <= live["status"].items() and ready == (phase == "Ready")

    return kro.wait(instance, until=follows, timeout=60)


def test_values_are_merged_in_depth(kro, flux, tmp_path):
    home = new_namespace(kro)
    source = merging(home, group=f"{home}.example.com", kind=f"A{home[5:]}")
    rgd, *instances = render_text(tmp_path, source, kro_version=kro.version)
    try:
        apply_rgds(kro, [rgd])
        kro.apply_all(instances)
        releases = all_releases(kro, home, 2 * len(MERGES))
    finally:
        remove(kro, instances, [rgd])
    made = {each["metadata"]["name"]: each["spec"]["values"] for each in releases}
    last = {"image": {"fixed": True}}
    for name, layers in MERGES.items():
        assert made[f"{name}-merged"] == helm_merge(DEFAULTS, *layers, last)
        assert made[f"{name}-alone"] == {"dropped": None}


@pytest.mark.parametrize(
    "cases", [["true"], pytest.param(POLICY, marks=pytest.mark.exhaustive)], ids=["one", "all"]
)
def test_the_summary_follows_the_policy(kro_default, flux, tmp_path, cases):
    kro = kro_default
    home = new_namespace(kro)
    body = """
        repo = helm_repository(id="repo", name="charts", url="oci://registry.example.com/charts")
        first = release("first", repository=repo)
        second = release("second", depends_on=[first])
        off = release("off", include_when=spec.on)
        for name in spec.names:
            release("many", name=name, depends_on=[first])
    """
    source = charted(
        body,
        status='first, second, off, collection("many")',
        after=f'instance(app, "one", namespace="{home}", spec={{"names": ["item"]}})',
        group=f"{home}.example.com",
        kind=f"A{home[5:]}",
    )
    rgd, instance = render_text(tmp_path, source, kro_version=kro.version)
    apply_rgds(kro, [rgd])
    kro.apply(instance)
    try:
        first = kro.wait(*RELEASE, "one-first", home)
        wait_for_phase(kro, instance, "Installing")  # though the others do not exist yet
        report(kro, first, FALSE)
        wait_for_phase(kro, instance, "Failed")
        report(kro, first, TRUE)
        second, item = (kro.wait(*RELEASE, name, home) for name in ("one-second", "item"))
        report(kro, item, FALSE)
        wait_for_phase(kro, instance, "Failed")
        report(kro, item, TRUE)
        for status, phase in map(POLICY.get, cases):
            if phase == "Installing":  # so that an earlier answer cannot pass for this one
                report(kro, second, FALSE)
                wait_for_phase(kro, instance, "Failed")
            report(kro, second, status)
            wait_for_phase(kro, instance, phase)
        report(kro, second, TRUE)
        wait_for_phase(kro, instance, "Ready")
        report(kro, first, STALE)
        wait_for_phase(kro, instance, "Installing")
    finally:
        remove(kro, [instance], [rgd])


@pytest.mark.every_kro
def test_the_nine_integrations(kro, flux, tmp_path):
    home = new_namespace(kro)
    specs = {name: {**spec, "namespace": home} for name, spec in FULL.items()}
    specs["nats"]["controller"] = {**specs["nats"]["controller"], "namespace": home}
    objects = render_text(tmp_path, integrations_source(specs, home), kro_version=kro.version)
    rgds = [each for each in objects if is_rgd(each)]
    instances = [each for each in objects if not is_rgd(each) and not is_namespace(each)]
    assert len(rgds) == len(instances) == 9
    try:
        apply_rgds(kro, rgds)
        kro.apply_all(instances)
        steps = (MISSING, "Installing"), (FALSE, "Failed"), (STALE, "Installing"), (TRUE, "Ready")
        releases = all_releases(kro, home, 11)
        for status, phase in steps:
            for release in releases:
                report(kro, release, status)
            for instance in instances:
                wait_for_phase(kro, instance, phase)
        assert not differences(kro, objects)
    finally:
        remove(kro, instances, rgds)


def test_the_api_server_takes_the_runtime_bootstrap(cluster, flux, tmp_path):
    home = unique("kro")
    spec = {"namespace": home, "flux": {"namespace": home}}
    source = integrations_source({"runtime": spec}, home)
    namespace, *others = render_text(tmp_path, source, mode="direct")
    cluster.apply(namespace)
    kinds = [cluster.apply(each, dry_run=True)["kind"] for each in others]
    assert sorted(kinds) == ["ClusterRoleBinding", "HelmRelease", "HelmRepository"]
