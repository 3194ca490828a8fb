"""`release` and `teardown --keep`: a child outlives its graph or its instance, uid unchanged."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from krender.core.keys import DELETION_POLICY
from krender.live.fence import fence_holds
from krender.live.instances import RECONCILE
from tests.cluster import ApiError, reference
from tests.live.job_support import after_write
from tests.live.teardown_support import (
    CLAIM,
    CLAIM_SPEC,
    FENCE,
    GROUP,
    JOB,
    SETTINGS,
    child,
    config_map,
    is_alive,
    kept_codes,
    name_of,
    platform_fixture,
    together,
    uid,
)

platform = platform_fixture("kro")

DATA = "PersistentVolumeClaim/data"
SHARDS = child("shards", "v1", "PersistentVolumeClaim", "${shard}", spec=CLAIM_SPEC) | {
    "forEach": [{"shard": "${schema.spec.items}"}]
}
OWN_CONDITIONS = {
    "conditions": [
        '${runtime.newCondition({type: "Greets", reason: "Set", message: "",'
        ' status: schema.spec.namespace != "" ? "True" : "False"})}'
    ]
}


def assert_free(cluster, obj):
    assert is_alive(cluster, obj)
    metadata = cluster.get(obj)["metadata"]
    assert "kro" not in json.dumps(metadata) and "krender.dev" not in json.dumps(
        [metadata.get("labels"), metadata.get("annotations")]
    )
    assert "ownerReferences" not in metadata
    assert cluster.get(obj)["spec"] == obj["spec"]


def running(platform, resources=(SETTINGS, CLAIM), **schema):
    shop = platform(resources, **schema)
    instance, ns = shop.add()
    return shop, instance, ns, shop.get_claim(ns)


def fence_data(shop, *flags):
    run = shop.release("--id=data", *flags)
    assert (run.code, set(kept_codes(run).values())) == (3, {"STILL_DECLARED"}), run
    return run


@pytest.mark.every_kro
def test_release(platform):
    together(
        platform,
        a_claim_moves_to_another_graph,
        a_waiting_instance_adopts_it_after_the_release,
        an_rgd_change_needs_every_instance_fenced,
        one_item_of_a_collection,
        under_an_authors_own_conditions,
        an_owner_reference_to_the_instance_goes_too,
        it_waits_for_the_change_if_asked,
        cancel_gives_it_back,
        a_fence_that_is_overwritten_is_set_again,
        what_cannot_be_released_is_refused,
        a_fenced_child_survives_teardown,
    )


def a_claim_moves_to_another_graph(platform):
    shop, instance, ns, data = running(platform)
    plan = shop.release("--id=data", "--dry-run")
    assert (plan.code, plan.writes, plan.names("changed")) == (3, [], [DATA]), plan
    fence_data(shop)
    assert shop.cluster.get(instance)["status"]["state"] == "ERROR"
    assert fence_data(shop).writes == []
    shop.publish([SETTINGS])
    shop.await_active(instance)
    assert shop.release("--id=data", "--dry-run").report["changed"][0]["action"] == "released"
    assert shop.release("--id=data").code == 0
    assert_free(shop.cluster, data)
    again = shop.release("--id=data")
    assert (again.code, again.writes) == (0, []), again
    heir, _ = platform([CLAIM]).add(ns=ns)
    shop.cluster.delete(instance, wait=True)
    assert is_alive(shop.cluster, data)
    assert shop.get_claim(ns)["metadata"]["labels"]["kro.run/instance-id"] == uid(heir)


def a_waiting_instance_adopts_it_after_the_release(platform):
    shop, instance, ns, data = running(platform)
    other = platform([CLAIM])
    (heir, _), (quitter, _) = (other.add(name, ns, wait=False) for name in ("heir", "quitter"))
    other.await_state(heir, "ERROR")
    other.await_state(quitter, "ERROR")
    run = other.teardown(name="quitter")
    if shop.cluster.version == "0.9.3":  # which would delete the claim of `shop`
        assert (run.code, run.writes) == (1, []) and "WOULD_DELETE_FOREIGN" in run.stderr, run
        other.teardown("--keep=data", name="quitter")
    assert shop.cluster.get(quitter) is None
    fence_data(shop)
    shop.set_spec(instance, stateful=False)
    assert shop.release("--id=data", "--wait").code == 0
    other.await_active(heir)
    assert is_alive(shop.cluster, data)


def an_rgd_change_needs_every_instance_fenced(platform):
    shop, _, _, data = running(platform)
    theirs = shop.get_claim(shop.add("other")[1])
    assert [each["code"] for each in fence_data(shop).report["problems"]] == ["OTHER_INSTANCES"]
    assert not fence_holds(shop.cluster.get(theirs))
    assert fence_data(shop, "--all-instances").report["problems"] == []
    shop.publish([SETTINGS])
    assert shop.release("--id=data", "--all-instances", "--wait").code == 0
    assert_free(shop.cluster, data)
    assert_free(shop.cluster, theirs)


def one_item_of_a_collection(platform):
    shop = platform([SHARDS])
    instance, ns = shop.add(items=["a", "b", "c", "d"])
    a, b, c, d = (shop.get_claim(ns, name) for name in "abcd")
    assert shop.release("--id=shards/b", "--id=shards/c").code == 3
    shop.set_spec(instance, items=["a", "c"])
    assert shop.release("--id=shards/b", "--id=shards/c", "--wait", "--timeout=1").code == 3
    shop.set_spec(instance, items=["a"])
    assert shop.release("--id=shards/b", "--id=shards/c", "--wait").code == 0
    shop.cluster.wait_gone(d)
    assert is_alive(shop.cluster, a)
    assert_free(shop.cluster, b)
    assert_free(shop.cluster, c)


def under_an_authors_own_conditions(platform):
    shop, instance, _, data = running(platform, status=OWN_CONDITIONS)
    assert [each["type"] for each in instance["status"]["conditions"]] == ["Greets"]
    fence_data(shop)
    shop.set_spec(instance, stateful=False)
    assert shop.release("--id=data", "--wait").code == 0
    assert_free(shop.cluster, data)


def owned_claim():
    owner = {"apiVersion": "${schema.apiVersion}", "kind": "${schema.kind}"}
    owner |= {"name": "${schema.metadata.name}", "uid": "${schema.metadata.uid}"}
    template = CLAIM["template"]
    metadata = template["metadata"] | {"ownerReferences": [owner]}
    return CLAIM | {"template": template | {"metadata": metadata}}


def running_at_home(platform):
    """An owner must be in the same Namespace."""
    shop = platform([SETTINGS, owned_claim()])
    ns = shop.create_namespace()
    instance, _ = shop.add(ns=ns, home=name_of(ns))
    data = shop.get_claim(ns)
    assert data["metadata"]["ownerReferences"][0]["uid"] == uid(instance)
    return shop, instance, name_of(ns), data


def an_owner_reference_to_the_instance_goes_too(platform):
    shop, instance, home, data = running_at_home(platform)
    assert shop.release("--id=data", home=home).code == 3
    shop.set_spec(instance, stateful=False)
    assert shop.release("--id=data", "--wait", home=home).code == 0
    assert_free(shop.cluster, data)


def it_waits_for_the_change_if_asked(platform):
    shop, instance, _, data = running(platform)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(shop.release, "--id=data", "--wait", "--timeout=2m")
        shop.cluster.wait(data, until=fence_holds)
        shop.set_spec(instance, stateful=False)
    assert waiting.result().code == 0
    assert_free(shop.cluster, data)


def cancel_gives_it_back(platform):
    shop, instance, _, data = running(platform)
    fence_data(shop)
    assert shop.release("--id=data", "--cancel").code == 0
    shop.await_active(instance)
    assert shop.cluster.get(data)["metadata"]["labels"] == data["metadata"]["labels"]


def a_fence_that_is_overwritten_is_set_again(platform):
    shop, _, _, data = running(platform)
    own = {"metadata": {"labels": {FENCE: data["metadata"]["labels"][FENCE]}}}
    patches = []

    def as_a_reconcile_in_flight(request):
        if request.method == "PATCH":
            patches.append(request.content)
            if len(patches) == 2:
                shop.cluster.patch(data, body=own)

    assert shop.release("--id=data", before=as_a_reconcile_in_flight).code == 3
    assert sum(FENCE.encode() in body for body in patches) == 2
    assert fence_holds(shop.cluster.get(data))


def what_cannot_be_released_is_refused(platform):
    shop, instance, _, _ = running(platform)
    suspend = {"metadata": {"annotations": {RECONCILE: "suspended"}}}
    shop.cluster.patch(instance, body=suspend)
    for said, run in [
        ("did you mean `data`", shop.release("--id=dta")),
        ("INSTANCE_NOT_FOUND", shop.release("--id=data", name="nobody")),
        ("INSTANCE_SUSPENDED", shop.release("--id=data")),
    ]:
        assert (run.code, run.writes) == (1, []) and said in run.stderr, run


def a_fenced_child_survives_teardown(platform):
    shop, instance, _, data = running(platform)
    fence_data(shop)
    run = shop.teardown()
    if shop.cluster.version == "0.9.3":
        assert (run.code, run.writes) == (1, []) and "--keep data" in run.stderr, run
        assert shop.teardown("--keep=data").code == 3
    else:
        assert shop.release("--id=data").code == 0
    assert shop.cluster.get(instance) is None
    assert_free(shop.cluster, data)


@pytest.mark.every_kro
def test_keep(platform):
    together(
        platform,
        the_kept_child_stays_and_the_others_go,
        keep_with_an_owner_reference,
        keep_one_item_of_a_collection,
        keep_on_an_instance_that_is_already_suspended,
        keep_under_an_authors_own_conditions,
        keep_refuses_what_would_lose_the_child,
        keep_stops_at_a_child_that_will_not_go,
        keep_stops_if_the_instance_is_resumed,
        keep_spares_what_is_marked_orphaned,
        keep_tries_again_if_kro_restores_its_finalizer,
    )


def assert_only_the_claim_is_left(shop, instance, data, run):
    ns = data["metadata"]["namespace"]
    assert (run.code, kept_codes(run).get(f"Namespace/{ns}")) == (3, "NAMESPACE_NOT_EMPTY"), run
    entry = next(each for each in run.report["kept"] if each["kind"] == "Namespace")
    assert [each["name"] for each in entry["blockers"]] == ["data"]
    assert shop.cluster.get(instance) is None
    assert_free(shop.cluster, data)


def the_kept_child_stays_and_the_others_go(platform):
    second = child("second", "v1", "ConfigMap", data={"first": "${settings.metadata.name}"})
    shop, instance, ns, data = running(platform, [second, SETTINGS, CLAIM, JOB])
    plan = shop.teardown("--keep=data", "--dry-run")
    run = shop.teardown("--keep=data")
    assert plan.writes == [] and kept_codes(plan) == kept_codes(run), plan
    assert sorted(plan.names("deleted")) == sorted(gone := run.names("deleted"))
    assert gone.index("ConfigMap/main-second") < gone.index("ConfigMap/main-settings")
    assert kept_codes(run)[DATA] == "KEPT_ON_REQUEST"
    assert_only_the_claim_is_left(shop, instance, data, run)
    heir, _ = platform([CLAIM]).add(ns=ns)
    assert shop.get_claim(ns)["metadata"]["labels"]["kro.run/instance-id"] == uid(heir)
    assert is_alive(shop.cluster, data)


def keep_one_item_of_a_collection(platform):
    shop = platform([SHARDS])
    instance, ns = shop.add(items=["cache", "data"])
    data = shop.get_claim(ns)
    assert_only_the_claim_is_left(shop, instance, data, shop.teardown("--keep=shards/data"))


def keep_with_an_owner_reference(platform):
    shop, instance, home, data = running_at_home(platform)
    assert_only_the_claim_is_left(shop, instance, data, shop.teardown("--keep=data", home=home))


def keep_on_an_instance_that_is_already_suspended(platform):
    shop, instance, _, data = running(platform)
    suspend = {"metadata": {"annotations": {RECONCILE: "suspended"}}}
    shop.cluster.patch(instance, body=suspend | {"spec": {"items": []}})
    shop.cluster.wait(instance, until=lambda live: "False" in str(live["status"]["conditions"]))
    assert_only_the_claim_is_left(shop, instance, data, shop.teardown("--keep=data"))


def keep_under_an_authors_own_conditions(platform):
    shop, instance, _, data = running(platform, status=OWN_CONDITIONS)
    assert_only_the_claim_is_left(shop, instance, data, shop.teardown("--keep=data"))


def keep_refuses_what_would_lose_the_child(platform):
    owned = {"id": "ns", "template": reference("v1", "Namespace", "${schema.spec.namespace}")}
    shop, instance, _, _ = running(platform, [owned, CLAIM])
    run = shop.teardown("--keep=data")
    assert (run.code, run.writes) == (1, []) and "add --keep ns" in run.stderr, run
    held = {"metadata": {"finalizers": ["kro.run/finalizer", f"{GROUP}/hold"]}}
    shop.cluster.patch(instance, body=held)
    run = shop.teardown("--keep=data", "--keep=ns")
    assert (run.code, run.writes) == (1, []) and "FOREIGN_FINALIZER" in run.stderr, run
    shop.cluster.delete(instance)
    run = shop.teardown("--keep=data", "--keep=ns")
    assert (run.code, run.writes) == (1, []) and "INSTANCE_TERMINATING" in run.stderr, run


def keep_stops_if_the_instance_is_resumed(platform):
    shop, instance, _, data = running(platform)
    stopped = shop.teardown("--keep=data", cut_after=lambda r: r.requests[-1].method == "DELETE")
    assert stopped.code is None
    lookups = itertools.count(1)

    def resume_before_the_last_look(request):
        if request.url.params.get("fieldSelector") == "metadata.name=main" and next(lookups) == 3:
            shop.cluster.patch(instance, body={"metadata": {"annotations": {RECONCILE: None}}})

    run = shop.teardown(before=resume_before_the_last_look)
    assert run.code == 1 and "INSTANCE_RESUMED" in run.stderr, run
    assert is_alive(shop.cluster, instance) and is_alive(shop.cluster, data)
    shop.cluster.patch(instance, body={"metadata": {"annotations": {"krender.dev/keep": "data"}}})
    run = shop.teardown()
    assert (run.code, run.writes) == (1, []) and "ANNOTATION_DAMAGED" in run.stderr, run


def keep_tries_again_if_kro_restores_its_finalizer(platform):
    shop, instance, _, data = running(platform)
    deletes = []

    def wake_kro_once(request):
        if request.method == "DELETE" and request.url.path.endswith("/main"):
            deletes.append(request)
            if len(deletes) == 1:
                shop.set_spec(instance, items=[])
                shop.cluster.wait(instance, until=lambda live: live["metadata"]["finalizers"])

    run = shop.teardown("--keep=data", before=wake_kro_once)
    assert len(deletes) > 1
    assert_only_the_claim_is_left(shop, instance, data, run)


def keep_spares_what_is_marked_orphaned(platform):
    shop, _, _, data = running(platform)
    shop.cluster.patch(data, body={"metadata": {"annotations": {DELETION_POLICY: "Orphaned"}}})
    assert kept_codes(shop.teardown("--keep=settings"))[DATA] == "KEPT_ON_REQUEST"
    assert is_alive(shop.cluster, data)


def keep_stops_at_a_child_that_will_not_go(platform):
    shop, instance, ns, data = running(platform)
    settings = config_map("main-settings", name_of(ns))
    shop.cluster.patch(settings, body={"metadata": {"finalizers": [f"{GROUP}/hold"]}})
    run = shop.teardown("--keep=data", "--timeout=4")
    assert kept_codes(run)["ConfigMap/main-settings"] == "DELETION_STUCK", run
    assert is_alive(shop.cluster, instance)
    shop.cluster.patch(settings, body={"metadata": {"finalizers": None}})
    assert_only_the_claim_is_left(shop, instance, data, shop.teardown("--keep=data"))


def cut_off_release(shop, name, cut_after):
    """Whether a run was cut off at all. Each step is cut off once, and then run again."""
    instance, ns = shop.add(name)
    data = shop.get_claim(ns)
    first = shop.release("--id=data", name=name, cut_after=cut_after)
    assert shop.release("--id=data", name=name).code == 3
    shop.set_spec(instance, stateful=False)
    shop.await_active(instance)
    second = shop.release("--id=data", name=name, cut_after=cut_after)
    assert shop.release("--id=data", "--wait", name=name).code == 0
    shop.cluster.delete(instance, wait=True)
    assert_free(shop.cluster, data)
    return None in (first.code, second.code)


def cut_off_keep(shop, name, cut_after):
    instance, ns = shop.add(name)
    data = shop.get_claim(ns)
    first = shop.teardown("--keep=data", name=name, cut_after=cut_after)
    assert first.code in (None, 3), first
    assert "REPLACED" not in first.stdout, (first, shop.cluster.get(instance))
    forgetful = [] if first.writes else ["--keep=data"]  # from its first write on, it remembers
    assert_only_the_claim_is_left(shop, instance, data, shop.teardown(*forgetful, name=name))
    return first.code is None


def test_cut_off_at_a_sample_of_writes(platform):
    def case(scenario, count):
        return lambda platform: scenario(platform([SETTINGS, CLAIM]), "main", after_write(count))

    def the_graph_changes_before_the_fence_is_proved(platform):
        shop, instance, _, data = running(platform)
        assert shop.release("--id=data", cut_after=after_write(1)).code is None
        shop.await_state(instance, "ERROR")
        shop.set_spec(instance, stateful=False)
        shop.await_active(instance)
        run = shop.release("--id=data", "--wait")
        assert run.code == 0, run
        assert_free(shop.cluster, data)

    def cut_off_while_waking_kro(platform):
        shop = platform([SHARDS])
        instance, ns = shop.add(items=["data"])
        assert shop.release("--id=shards", cut_after=after_write(2)).code is None
        assert shop.cluster.get(instance)["metadata"]["annotations"][RECONCILE]
        assert shop.release("--id=shards").code == 3
        assert RECONCILE not in shop.cluster.get(instance)["metadata"]["annotations"]
        assert fence_holds(shop.get_claim(ns))

    cases = itertools.starmap(case, itertools.product([cut_off_release, cut_off_keep], (1, 3, 5)))
    together(
        platform, the_graph_changes_before_the_fence_is_proved, cut_off_while_waking_kro, *cases
    )


def test_no_release_is_reported_while_kro_is_stopped(kro, platform):
    shop, _, _, data = running(platform)
    kro.stop()
    for _ in range(2):  # the second meets a fence, and a Ready that is stale
        run = shop.release("--id=data", "--timeout=1")
        assert (run.code, run.report["problems"][0]["code"]) == (1, "TIMED_OUT"), run
    run = shop.teardown("--keep=data", "--timeout=1")
    assert run.code == 1 and "DELETE" not in [request.method for request in run.writes], run
    kro.start()
    assert kept_codes(shop.teardown())[DATA] == "KEPT_ON_REQUEST"
    assert_free(kro, data)


@pytest.mark.exhaustive
@pytest.mark.parametrize("scenario", [cut_off_release, cut_off_keep])
def test_cut_off_after_each_call(platform, scenario):
    counts, tried = itertools.count(1), []

    def worker(platform):
        shop = platform([SETTINGS, CLAIM])
        while scenario(shop, f"case-{(count := next(counts))}", count):
            tried.append(count)
            for ns in shop.namespaces:  # or each later retry would judge it again
                shop.cluster.patch(ns, body={"metadata": {"annotations": None}})

    together(platform, *[worker] * 8)
    print(f"cut off after each of {len(tried)} calls")
    assert set(tried) >= set(range(1, 15))


@pytest.mark.exhaustive
@pytest.mark.parametrize("scenario", [cut_off_release, cut_off_keep])
def test_while_kro_is_kept_reconciling(platform, scenario):
    """A sibling changes all the time, so a reconcile is nearly always in flight."""

    def worker(platform):
        shop, done = platform([SETTINGS, CLAIM]), threading.Event()

        def churn():
            for count in itertools.takewhile(lambda _: not done.wait(0.03), itertools.count()):
                for instance in shop.instances[-1:]:
                    settings = config_map(
                        f"{name_of(instance)}-settings", instance["spec"]["namespace"]
                    )
                    body = {"metadata": {"annotations": {"churn": str(count)}}}
                    with suppress(ApiError):
                        shop.cluster.patch(settings, body=body)

        with ThreadPoolExecutor() as pool:
            churning = pool.submit(churn)
            try:
                for count in range(5):
                    scenario(shop, f"case-{count}", None)
            finally:
                done.set()
        churning.result()
        assert shop.cluster.list(f"{GROUP}/v1", shop.kind) == []

    together(platform, *[worker] * 4)
