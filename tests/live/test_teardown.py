"""`teardown` on the real kro, under the shipped roles."""

import itertools
import json

import pytest

from krender.core import keys
from krender.core.record import Record
from tests.cluster import reference, wait_until
from tests.live.job_support import after_write, side_by_side
from tests.live.teardown_support import (
    CLAIM,
    GROUP,
    HOME,
    JOB,
    SETTINGS,
    child,
    config_map,
    is_alive,
    job_as,
    kept_codes,
    name_of,
    platform_fixture,
    together,
)

platform = platform_fixture("kro")


def test_what_goes_and_what_stays(platform):
    together(
        platform,
        goes_in_order_and_leaves_the_crd,
        an_instance_inside_its_own_namespace_goes,
        others_keep_their_namespaces_and_the_rgd,
        a_shared_namespace_goes_with_its_last_user,
        a_namespace_that_another_kind_records_stays,
        an_adopted_namespace_stays,
        the_last_instance_sweeps_by_stamp,
        an_instance_without_a_record_keeps_them_all,
        git_keeps_what_it_wants_until_its_record_is_removed,
        a_cluster_scoped_instance_needs_no_namespace,
    )


def goes_in_order_and_leaves_the_crd(platform):
    shop = platform([SETTINGS, CLAIM])
    instance, ns = shop.add()
    plan = shop.teardown("--dry-run")
    assert (plan.code, plan.writes) == (0, []), plan
    assert all(is_alive(shop.cluster, each) for each in (instance, ns, shop.rgd))
    earlier = iter([None, instance, ns])

    def previous_is_a_404(request):
        if request.method == "DELETE" and (previous := next(earlier)):
            assert shop.cluster.get(previous) is None

    run = shop.teardown(before=previous_is_a_404)
    assert run.code == 0, run
    order = [f"{shop.kind}/main", f"Namespace/{name_of(ns)}", f"{keys.RGD_KIND}/{shop.name}"]
    assert run.names("deleted") == order
    children = {"ConfigMap/main-settings", "PersistentVolumeClaim/data"}
    assert set(plan.names("deleted")) == {*order, *children}
    assert [request.method for request in run.writes] == ["DELETE"] * 3
    assert all(json.loads(request.content)["preconditions"]["uid"] for request in run.writes)
    assert shop.left() == []
    assert shop.cluster.get(shop.crd)
    again = shop.teardown()
    assert (again.code, again.writes) == (0, []), again


def an_instance_inside_its_own_namespace_goes(platform):
    shop = platform()
    ns = shop.create_namespace()
    shop.add(ns=ns, home=name_of(ns))
    assert shop.teardown("--dry-run", home=name_of(ns)).code == 0
    run = shop.teardown(home=name_of(ns))
    assert (run.code, shop.left()) == (0, []), run


def others_keep_their_namespaces_and_the_rgd(platform):
    shop = platform()
    _, ns = shop.add()
    other = shop.add("other")
    just_claimed = shop.create_namespace()  # by a deploy that has not yet made its instance
    run = shop.teardown()
    assert run.code == 0, run
    assert shop.cluster.get(ns) is None
    assert all(is_alive(shop.cluster, each) for each in (*other, just_claimed, shop.rgd))
    assert "1 other instance" in run.report["notes"][0]


def a_shared_namespace_goes_with_its_last_user(platform):
    shop = platform()
    _, ns = shop.add()
    shop.add("other", ns)
    run = shop.teardown()
    assert (run.code, kept_codes(run)) == (3, {f"Namespace/{name_of(ns)}": "IN_USE"}), run
    assert run.report["kept"][0]["blockers"][0]["name"] == "other"
    run = shop.teardown(name="other")
    assert (run.code, shop.left()) == (0, []), run


def a_namespace_that_another_kind_records_stays(platform):
    shop, other = platform(), platform([CLAIM])
    _, ns = shop.add()
    other.add(ns=ns, stateful=False)  # which leaves the Namespace empty
    run = shop.teardown()
    assert list(kept_codes(run).values()) == ["IN_USE", "NAMESPACE_LEFT"], run
    assert is_alive(shop.cluster, ns)
    assert kept_codes(other.teardown()) == {f"Namespace/{name_of(ns)}": "NOT_OWNED"}


def an_adopted_namespace_stays(platform):
    shop = platform()
    _, ns = shop.add(ns=shop.create_namespace(stamped=False))
    run = shop.teardown()
    assert (run.code, kept_codes(run)) == (3, {f"Namespace/{name_of(ns)}": "NOT_OWNED"}), run
    assert shop.left() == [f"Namespace/{name_of(ns)}"]
    assert is_alive(shop.cluster, ns)


def the_last_instance_sweeps_by_stamp(platform):
    shop = platform()
    shop.create_namespace()  # which its spec once named
    shop.add(record=False)
    run = shop.teardown()
    assert (run.code, shop.left()) == (0, []), run


def an_instance_without_a_record_keeps_them_all(platform):
    shop = platform()
    _, ns = shop.add()
    shop.add("legacy", record=False)
    run = shop.teardown()
    assert kept_codes(run) == {f"Namespace/{name_of(ns)}": "INSTANCE_RECORD_INVALID"}, run
    assert is_alive(shop.cluster, ns)


def git_keeps_what_it_wants_until_its_record_is_removed(platform):
    shop = platform(lifecycle="managed")
    _, ns = shop.add()
    record = Record(shop.name, frozenset([name_of(ns)]), frozenset([shop.name])).to_config_map()
    shop.cluster.apply(record)
    run = shop.teardown("--remove-record", "misspelt")
    assert list(kept_codes(run).values()) == ["WANTED_BY_GIT", "NAMESPACE_LEFT"], run
    assert shop.name in run.report["kept"][0]["reason"]
    assert run.report["problems"][0]["code"] == "RECORD_NOT_FOUND"
    assert shop.teardown("--remove-record", shop.name, "--dry-run").code == 0
    run = shop.teardown("--remove-record", shop.name)
    assert (run.code, shop.left(), shop.cluster.get(record)) == (0, [], None), run


def a_cluster_scoped_instance_needs_no_namespace(platform):
    shop = platform(scope="Cluster")
    shop.add(home=None)
    run = job_as(shop.cluster, "teardown", "teardown", f"{shop.kind.lower()}s.{GROUP}/main")
    assert (run.code, shop.left()) == (0, []), run


@pytest.mark.every_kro
def test_refusals(platform):
    together(
        platform,
        a_wrong_command_line_changes_nothing,
        an_instance_that_owns_its_home_is_refused,
        an_instance_without_its_rgd_is_kept,
        an_rgd_that_another_uses_stays,
        an_rgd_whose_name_now_serves_another_kind_stays,
        a_kind_in_two_groups_needs_its_group,
    )


def a_wrong_command_line_changes_nothing(platform):
    shop = platform()
    shop.add()
    for code, said, *arguments in [
        (2, "-n is required", f"{shop.kind}/main"),
        (2, "WebApp/shop", shop.kind, "-n", HOME),
        (2, "not the name of a Namespace", f"{shop.kind}/main", "-n", ""),
        (1, f"did you mean `{shop.kind}`", f"{shop.kind}x/main", "-n", HOME),
        (1, "KIND_NOT_GENERATED", "Namespace/default"),
        (1, "did you mean `settings`", f"{shop.kind}/main", "-n", HOME, "--keep", "setings"),
    ]:
        run = job_as(shop.cluster, "teardown", "teardown", *arguments)
        assert (run.code, run.writes) == (code, []), run
        assert said in run.stderr


def an_instance_that_owns_its_home_is_refused(platform):
    owned = reference("v1", "Namespace", "${schema.spec.namespace}")
    shop = platform([{"id": "ns", "template": owned}])
    ns = shop.create_namespace(stamped=False)
    shop.add(ns=ns, home=name_of(ns), record=False)
    run = shop.teardown(home=name_of(ns))
    assert (run.code, run.writes) == (1, []), run
    assert "INSTANCE_OWNS_ITS_NAMESPACE" in run.stderr


def an_instance_without_its_rgd_is_kept(platform):
    shop = platform()
    shop.add()
    shop.cluster.delete(shop.rgd, wait=True)
    run = shop.teardown()
    assert (run.code, run.writes) == (3, []), run
    assert kept_codes(run)[f"{shop.kind}/main"] == "RGD_MISSING"


def an_rgd_whose_name_now_serves_another_kind_stays(platform):
    old = platform()
    old.cluster.delete(old.rgd, wait=True)
    new = platform(name=old.name, kind=f"New{old.kind}")
    new.create_namespace()
    run = old.teardown()
    assert (run.code, run.writes) == (0, []), run


def a_kind_in_two_groups_needs_its_group(platform):
    shop = platform()
    twin = platform(kind=shop.kind, group="twin.example.org")
    run = shop.teardown()
    assert (run.code, run.writes) == (1, []) and "KIND_AMBIGUOUS" in run.stderr, run
    run = job_as(shop.cluster, "teardown", "teardown", f"{shop.kind}.{GROUP}/main", "-n", HOME)
    assert (run.code, shop.left()) == (0, []), run
    assert is_alive(twin.cluster, twin.rgd)


def an_rgd_that_another_uses_stays(platform):
    inner = platform()
    platform([child("inner", f"{GROUP}/v1", inner.kind, spec={"namespace": "x"})])
    run = inner.teardown()
    assert kept_codes(run) == {f"{keys.RGD_KIND}/{inner.name}": "IN_USE"}, run


def test_it_waits_out_workloads_and_takes_a_jobs_pods_along(kro, platform):
    pod = {"metadata": {"labels": {"app": "web"}}}
    pod["spec"] = {"containers": [{"name": "web", "image": "nginx"}]}
    selector = {"matchLabels": {"app": "web"}}
    web = child("web", "apps/v1", "Deployment", spec={"selector": selector, "template": pod})
    service = child(
        "svc", "v1", "Service", spec={"selector": {"app": "web"}, "ports": [{"port": 80}]}
    )

    old = child("old", "v1", "ReplicationController", spec={"template": pod})

    def tear_down(shop, pods, cured):
        _, ns = shop.add()
        wait_until(lambda: len(kro.list("v1", "Pod", name_of(ns))) == pods)
        plan = shop.teardown("--dry-run")
        assert (plan.code, plan.writes) == (0, []), plan
        run = shop.teardown()
        assert (run.code, shop.left()) == (0, []), run
        assert {each["kind"] for each in run.report["changed"]} == cured

    def own_workloads(platform):
        tear_down(platform([web, service, JOB, old]), 3, {"Job", "ReplicationController"})

    def the_job_of_a_nested_instance(platform):
        spec = {"namespace": "${schema.spec.namespace}"}
        tear_down(
            platform([child("inner", f"{GROUP}/v1", platform([JOB]).kind, spec=spec)]), 1, {"Job"}
        )

    workloads = ("job", "deployment", "replicaset", "replicationcontroller")
    with kro.controllers(*workloads, "endpoints", "endpointslice"):
        together(platform, own_workloads, the_job_of_a_nested_instance)


def race(*names):
    def two_teardowns_race(platform):
        shop = platform()
        for name in set(names):
            shop.add(name)
        runs = side_by_side(lambda name: shop.teardown(name=name), names)
        assert ([run.code for run in runs], shop.left()) == ([0, 0], []), runs

    return two_teardowns_race


def cut_off_and_run_again(shop, cut_after, *, last=True):
    """Whether the first run was cut off at all."""
    cluster = shop.cluster
    _, ns = shop.publish().add()
    adopted = shop.create_namespace(stamped=False)
    foreign = [adopted, cluster.create(config_map("theirs", name_of(adopted)))]
    foreign += [] if last else [*shop.add("other"), shop.rgd]
    before = [cluster.get(each) for each in foreign[:2]]
    first = shop.teardown(cut_after=cut_after)
    second = shop.teardown()
    assert first.code in (None, 0) and second.code == 0, (first, second)
    assert cluster.get(ns) is None and cluster.get(shop.instances[0]) is None
    assert bool(cluster.get(shop.rgd)) != last
    assert cluster.get(shop.crd)
    assert all(is_alive(cluster, each) for each in foreign)
    assert [cluster.get(each) for each in foreign[:2]] == before
    return first.code is None


def test_racing_or_cut_off_at_a_sample_of_calls(platform):
    def case(cut_after, **options):
        def run(platform):
            assert cut_off_and_run_again(platform([SETTINGS, JOB]), cut_after, **options)

        return run

    writes = [case(after_write(count)) for count in (1, 2, 3, 4)]
    races = [race("main", "main"), race("main", "other")]
    together(platform, *races, *writes, case(40), case(after_write(2), last=False))


@pytest.mark.exhaustive
def test_cut_off_after_each_call(platform):
    counts, tried = itertools.count(1), []

    def worker(platform):
        shop = platform([SETTINGS, JOB])  # deployed again and again, onto the retained CRD
        while cut_off_and_run_again(shop, count := next(counts)):
            tried.append(count)

    together(platform, *[worker] * 12)
    print(f"cut off after each of {len(tried)} calls")
    assert set(tried) >= set(range(1, 80))
