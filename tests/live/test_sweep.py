"""`sweep` on the real kro, under its shipped service account."""

import pytest

from krender.core import keys
from krender.core.record import RECORD_LABEL, RECORDS_NAMESPACE, Record
from tests.live.teardown_support import (
    claim,
    config_map,
    is_alive,
    job_as,
    kept_codes,
    name_of,
    platform_fixture,
)

platform = platform_fixture("kro")


@pytest.fixture
def record(kro):
    written = []

    def write(shop, namespaces=(), *, rgd=True):
        names, rgds = frozenset(map(name_of, namespaces)), frozenset([shop.name] if rgd else [])
        written.append(kro.apply(Record(shop.name, names, rgds).to_config_map()))
        return written[-1]

    yield write
    for each in written:
        kro.delete(each)


def sweep(cluster, *flags, **options):
    return job_as(cluster, "sweep", "sweep", *flags, **options)


def ours(names, *shops):
    """The cluster is shared, so a sweep may also meet what other tests have left."""
    return {name for name in names if any(shop.name in name for shop in shops)}


def label(obj):
    return f"{obj['kind']}/{name_of(obj)}"


def test_only_what_is_managed_unwanted_and_empty_goes(kro, platform, record):
    shops = [platform(lifecycle="managed") for _ in range(5)]
    abandoned, in_git, running, occupied, pruned = shops
    plain = platform()
    doomed = [abandoned.create_namespace(), abandoned.rgd, pruned.create_namespace()]
    only_claimed = abandoned.create_namespace()
    doomed.append(kro.patch(only_claimed, body={"metadata": {"labels": {keys.LIFECYCLE: None}}}))
    spared = [in_git.create_namespace(), plain.create_namespace(), *running.add()]
    record(in_git, spared[:1])
    record(pruned)  # its last instance has left git, but the RGD has not
    spared += [abandoned.create_namespace(stamped=False), full := occupied.create_namespace()]
    spared += [kro.create(claim("data", name_of(full))), plain.rgd, *(s.rgd for s in shops[1:])]

    plan, run = sweep(kro, "--dry-run"), sweep(kro)

    assert plan.writes == []
    for each in (plan, run):
        assert each.code == 3, each
        assert ours(each.names("deleted"), plain, *shops) == set(map(label, doomed))
        assert ours(each.names("kept"), plain, *shops) == {label(full), label(occupied.rgd)}
        assert kept_codes(each)[label(full)] == "NAMESPACE_NOT_EMPTY"
    assert [kro.get(each) for each in doomed] == [None] * len(doomed)
    assert all(is_alive(kro, each) for each in spared)
    assert kro.get(abandoned.crd)


@pytest.mark.parametrize(
    "damage", [{"data": {"namespaces": "["}}, {"metadata": {"labels": {RECORD_LABEL: "v2"}}}]
)
def test_an_unreadable_record_keeps_everything(kro, platform, record, damage):
    shop = platform(lifecycle="managed")
    ns = shop.create_namespace()
    kro.patch(record(shop, rgd=False), body=damage)
    run = sweep(kro)
    assert (run.code, run.writes) == (3, []), run
    assert {kept_codes(run)[label(each)] for each in (ns, shop.rgd)} == {"RECORD_UNREADABLE"}


def test_a_sync_during_the_sweep_is_seen(kro, platform, record):
    shop = platform(lifecycle="managed")
    ns = shop.create_namespace()
    bystander = kro.apply(config_map("no-record", RECORDS_NAMESPACE))

    def sync(request):
        if request.url.path.endswith(f"{name_of(ns)}/deployments"):
            record(shop, [ns])

    run = sweep(kro, "--timeout=0", before=sync)  # not waiting for what other tests have left
    kro.delete(bystander)
    assert kept_codes(run)[label(ns)] == "WANTED_BY_GIT", run
    assert is_alive(kro, ns) and is_alive(kro, shop.rgd)


def test_the_accounts_can_do_no_more_than_they_need(kro, platform):
    def may(account, verb, resource, subresource=""):
        plural, _, group = resource.partition(".")
        home = RECORDS_NAMESPACE if account == "claim" else "krender-system"
        attributes = {"verb": verb, "resource": plural, "group": group, "subresource": subresource}
        spec = {"user": f"system:serviceaccount:{home}:krender-{account}"}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        review = kro.request("POST", path, json={"spec": spec | {"resourceAttributes": attributes}})
        return review["status"]["allowed"]

    for account in ("claim", "sweep", "teardown", "release"):
        assert may(account, "list", "namespaces")
        assert not may(account, "patch", "namespaces")
        assert not may(account, "patch", "resourcegraphdefinitions.kro.run")
        assert not may(account, "delete", "customresourcedefinitions.apiextensions.k8s.io")
        assert not may(account, "get", "pods", "exec")
        assert may(account, "delete", "shops.example.com") == (account == "teardown")
        assert may(account, "delete", "namespaces") == (account in ("sweep", "teardown"))
        assert may(account, "list", "secrets") == (account != "claim")
