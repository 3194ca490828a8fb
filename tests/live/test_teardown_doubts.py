"""Each doubt keeps the Namespace and the RGD, exits 3 and says why."""

import contextlib

import httpx
import pytest

from krender.core import keys
from krender.live import client
from tests.cluster import reference, unique, wait_until
from tests.live.job_support import kubeconfig_of, run_job
from tests.live.teardown_support import (
    GROUP,
    HOME,
    SETTINGS,
    claim,
    config_map,
    is_alive,
    kept_codes,
    name_of,
    platform_fixture,
    together,
    uid,
)

platform = platform_fixture("kro")

HOLD = "example.com/hold"
RBAC = "rbac.authorization.k8s.io"


def assert_kept(shop, ns, run, code):
    """Returns the report's entry for the Namespace."""
    codes = kept_codes(run)
    assert (run.code, codes.get(f"Namespace/{name_of(ns)}")) == (3, code), run
    assert f"{keys.RGD_KIND}/{shop.name}" in codes
    assert is_alive(shop.cluster, ns) and is_alive(shop.cluster, shop.rgd)
    return next(each for each in run.report["kept"] if each["kind"] == "Namespace")


def blockers(entry):
    return [f"{each['kind']}/{each['name']}" for each in entry["blockers"]]


def let_go(cluster, obj):
    cluster.patch(obj, body={"metadata": {"finalizers": None}})


def once_before(method, path_end, action):
    """For `before`: do something just ahead of the first such request."""
    pending = [action]

    def before(request):
        if pending and request.method == method and request.url.path.endswith(path_end):
            pending.pop()()

    return before


def test_doubts(platform):
    together(
        platform,
        a_foreign_config_map,
        a_lone_claim,
        a_claim_that_appears_after_the_first_look,
        an_object_of_a_custom_kind,
        an_object_owned_by_something_outside,
        look_alikes_of_the_defaults,
        events_and_orphans_of_the_collector_do_not_count,
        a_stuck_finalizer_in_the_namespace,
        a_stuck_finalizer_on_a_child,
        a_stuck_finalizer_on_the_namespace,
        a_finalizer_that_lets_go_is_waited_out,
        a_namespace_created_anew_before_the_run,
        a_namespace_created_anew_before_the_delete,
        an_instance_created_anew,
        a_namespace_created_anew_with_the_same_stamp,
        a_stamp_removed_before_the_delete,
        an_instance_that_arrives_before_the_delete,
        a_403_on_one_kind,
    )


def a_foreign_config_map(platform):
    shop = platform()
    _, ns = shop.add()
    theirs = shop.cluster.create(config_map("theirs", name_of(ns)))
    for flags in (["--dry-run"], []):
        entry = assert_kept(shop, ns, shop.teardown(*flags), "NAMESPACE_NOT_EMPTY")
        assert blockers(entry) == ["ConfigMap/theirs"]
    assert is_alive(shop.cluster, theirs)
    text = run_job(
        *("teardown", f"{shop.kind}/main", "-n", HOME),
        kubeconfig=kubeconfig_of(shop.cluster, "krender-teardown"),
    )
    assert text.stdout.splitlines()[1:3] == [
        f"kept Namespace {name_of(ns)}: NAMESPACE_NOT_EMPTY: it holds 1 object",
        f"    ConfigMap {name_of(ns)}/theirs",
    ]
    shop.cluster.delete(theirs)
    assert (shop.teardown().code, shop.left()) == (0, [])


def a_lone_claim(platform):
    shop = platform()
    _, ns = shop.add()
    theirs = shop.cluster.create(claim("precious", name_of(ns)))
    entry = assert_kept(shop, ns, shop.teardown(), "NAMESPACE_NOT_EMPTY")
    assert blockers(entry) == ["PersistentVolumeClaim/precious"]
    assert is_alive(shop.cluster, theirs)


def a_claim_that_appears_after_the_first_look(platform):
    shop = platform()
    _, ns = shop.add()
    arrive = lambda: shop.cluster.create(claim("late", name_of(ns)))  # noqa: E731
    run = shop.teardown(before=once_before("GET", f"{name_of(ns)}/deployments", arrive))
    assert blockers(assert_kept(shop, ns, run, "NAMESPACE_NOT_EMPTY")) == [
        "PersistentVolumeClaim/late"
    ]


def an_object_of_a_custom_kind(platform):
    shop, other = platform(), platform()
    _, ns = shop.add()
    other.add("lodger", home=name_of(ns))
    entry = assert_kept(shop, ns, shop.teardown(), "NAMESPACE_NOT_EMPTY")
    assert blockers(entry) == [f"{other.kind}/lodger"]


def owned_by(owner):
    fields = {"apiVersion": owner["apiVersion"], "kind": owner["kind"]}
    return [fields | {"name": name_of(owner), "uid": uid(owner)}]


def an_object_owned_by_something_outside(platform):
    shop = platform()
    _, ns = shop.add()
    shop.cluster.create(config_map("owned", name_of(ns), ownerReferences=owned_by(shop.rgd)))
    assert_kept(shop, ns, shop.teardown(), "NAMESPACE_NOT_EMPTY")


def look_alikes_of_the_defaults(platform):
    shop = platform()
    _, ns = shop.add()
    made = [("ConfigMap", "default"), ("Secret", "default-token-abc"), ("Endpoints", "by-hand")]
    for kind, name in made:
        shop.cluster.create(reference("v1", kind, name, name_of(ns)))
    entry = assert_kept(shop, ns, shop.teardown(), "NAMESPACE_NOT_EMPTY")
    assert sorted(blockers(entry)) == sorted(map("/".join, made))


def events_and_orphans_of_the_collector_do_not_count(platform):
    shop = platform()
    _, ns = shop.add()
    cluster, name = shop.cluster, name_of(ns)
    settings = cluster.get(config_map("main-settings", name))
    cluster.create(config_map("dependant", name, ownerReferences=owned_by(settings)))
    cluster.create(reference("v1", "Event", "e", name) | {"involvedObject": {"namespace": name}})
    cluster.wait("v1", "ServiceAccount", "default", name)
    token = reference("v1", "Secret", "default-token-abc", name)
    token["metadata"]["annotations"] = {"kubernetes.io/service-account.name": "default"}
    cluster.create(token | {"type": "kubernetes.io/service-account-token"})
    run = shop.teardown()
    assert (run.code, shop.left()) == (0, []), run


def a_stuck_finalizer_in_the_namespace(platform):
    shop = platform()
    instance, ns = shop.add()
    stuck = shop.cluster.create(config_map("stuck", name_of(ns), finalizers=[HOLD]))
    shop.cluster.delete(stuck)
    shop.cluster.delete(instance, wait=True)
    entry = assert_kept(shop, ns, shop.teardown("--timeout=1"), "DELETION_STUCK")
    assert HOLD in entry["reason"] and blockers(entry) == ["ConfigMap/stuck"]
    let_go(shop.cluster, stuck)


def a_stuck_finalizer_on_a_child(platform):
    shop = platform()
    instance, ns = shop.add()
    settings = config_map("main-settings", name_of(ns))
    shop.cluster.patch(settings, body={"metadata": {"finalizers": [HOLD]}})
    run = shop.teardown("--timeout=3")
    assert_kept(shop, ns, run, "INSTANCE_LEFT")
    entry = run.report["kept"][0]
    assert (entry["code"], blockers(entry)) == ("DELETION_STUCK", ["ConfigMap/main-settings"])
    assert shop.cluster.get(instance)["metadata"]["finalizers"] == ["kro.run/finalizer"]
    let_go(shop.cluster, settings)
    assert (shop.teardown().code, shop.left()) == (0, [])


def a_stuck_finalizer_on_the_namespace(platform):
    shop = platform()
    instance, ns = shop.add()
    shop.cluster.patch(ns, body={"metadata": {"finalizers": [HOLD]}})
    shop.cluster.delete(instance, wait=True)
    run = shop.teardown("--timeout=1")
    assert list(kept_codes(run).values()) == ["DELETION_STUCK", "NAMESPACE_LEFT"], run
    assert run.code == 3 and HOLD in run.report["kept"][0]["reason"]
    assert is_alive(shop.cluster, shop.rgd)
    let_go(shop.cluster, ns)


def a_finalizer_that_lets_go_is_waited_out(platform):
    shop = platform()
    _, ns = shop.add()
    slow = shop.cluster.create(config_map("slow", name_of(ns), finalizers=[HOLD]))
    shop.cluster.delete(slow)
    looks = []

    def let_go_after_a_second_or_two(request):
        if request.url.path.endswith(f"{name_of(ns)}/configmaps"):
            looks.append(request)
            if len(looks) == 9:
                let_go(shop.cluster, slow)

    run = shop.teardown(before=let_go_after_a_second_or_two)
    assert (run.code, shop.left()) == (0, []), run
    assert f"still holds ConfigMap {name_of(ns)}/slow" in run.stderr


def created_anew(platform, stamped):
    shop = platform()
    _, ns = shop.add()

    def replace():
        shop.cluster.delete(ns, wait=True)
        shop.create_namespace(name_of(ns), stamped=stamped)

    run = shop.teardown(before=once_before("DELETE", f"/namespaces/{name_of(ns)}", replace))
    assert uid(shop.namespaces[-1]) != uid(ns)
    assert_kept(shop, shop.namespaces[-1], run, "REPLACED")


def a_namespace_created_anew_before_the_run(platform):
    shop = platform()
    _, ns = shop.add()
    shop.cluster.delete(ns, wait=True)
    theirs = shop.create_namespace(name_of(ns), stamped=False)
    assert_kept(shop, theirs, shop.teardown(), "REPLACED")


def an_instance_created_anew(platform):
    shop = platform()
    instance, ns = shop.add()

    def replace():
        shop.cluster.delete(instance, wait=True)
        shop.add(ns=ns)

    run = shop.teardown(before=once_before("DELETE", "/main", replace))
    assert_kept(shop, ns, run, "INSTANCE_LEFT")
    assert kept_codes(run)[f"{shop.kind}/main"] == "REPLACED"
    assert is_alive(shop.cluster, shop.instances[-1])


def a_namespace_created_anew_before_the_delete(platform):
    created_anew(platform, stamped=False)


def a_namespace_created_anew_with_the_same_stamp(platform):
    created_anew(platform, stamped=True)


def a_stamp_removed_before_the_delete(platform):
    shop = platform()
    _, ns = shop.add()
    unstamp = lambda: shop.cluster.patch(ns, body={"metadata": {"annotations": None}})  # noqa: E731
    run = shop.teardown(before=once_before("DELETE", f"/namespaces/{name_of(ns)}", unstamp))
    assert_kept(shop, ns, run, "CHANGED")


def an_instance_that_arrives_before_the_delete(platform):
    optional = SETTINGS | {"includeWhen": ["${schema.spec.stateful}"]}
    shop = platform([optional])
    _, ns = shop.add()
    arrive = lambda: shop.add("late", ns, stateful=False)  # noqa: E731
    run = shop.teardown(before=once_before("GET", f"{name_of(ns)}/deployments", arrive))
    assert_kept(shop, ns, run, "IN_USE")


def a_403_on_one_kind(platform):
    shop = platform()
    cluster, (_, ns), name = shop.cluster, shop.add(), unique("no-secrets")
    core = [r["name"] for r in cluster.request("GET", "/api/v1")["resources"]]
    groups = [group["name"] for group in cluster.request("GET", "/apis")["groups"]]
    rules = [
        {"apiGroups": [""], "resources": [r for r in core if r != "secrets"], "verbs": ["list"]},
        {"apiGroups": [*groups, GROUP], "resources": ["*"], "verbs": ["list", "get", "delete"]},
        {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get", "delete"]},
    ]
    cluster.apply(reference("v1", "ServiceAccount", name, HOME))
    cluster.apply(reference(f"{RBAC}/v1", "ClusterRole", name) | {"rules": rules})
    binding = reference(f"{RBAC}/v1", "ClusterRoleBinding", name)
    binding["roleRef"] = {"apiGroup": RBAC, "kind": "ClusterRole", "name": name}
    binding["subjects"] = [{"kind": "ServiceAccount", "name": name, "namespace": HOME}]
    cluster.apply(binding)
    kubeconfig = kubeconfig_of(cluster, name, HOME)
    may_list = ["auth", "can-i", "list", "pods", f"--as=system:serviceaccount:{HOME}:{name}"]
    wait_until(lambda: cluster.kubectl(*may_list, check=False).returncode == 0)
    arguments = ("teardown", f"{shop.kind}/main", "-n", HOME, "--format=json")
    entry = assert_kept(shop, ns, run_job(*arguments, kubeconfig=kubeconfig), "REQUEST_FAILED")
    assert 'cannot list resource "secrets"' in entry["reason"]


@contextlib.contextmanager
def dead_api_service(cluster):
    """It stalls the deletion of every Namespace in the cluster, so it never outlives the test."""
    group = f"{unique('dead')}.example.org"
    service = reference("apiregistration.k8s.io/v1", "APIService", f"v1.{group}")
    service["spec"] = {
        "group": group,
        "version": "v1",
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
        "insecureSkipTLSVerify": True,
        "service": {"name": "missing", "namespace": HOME},
    }
    accept = {"Accept": "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"}

    def is_listed():
        return group in cluster.http.get("/apis", headers=accept).text

    try:
        cluster.apply(service)
        wait_until(is_listed)
        yield group
    finally:
        cluster.delete(service, wait=True)
        wait_until(lambda: not is_listed())


def test_a_dead_api_service(kro, platform):
    shop = platform()
    _, ns = shop.add()
    with dead_api_service(kro) as group:
        entry = assert_kept(shop, ns, shop.teardown(), "DISCOVERY_INCOMPLETE")
    assert f"{group}/v1" in entry["reason"]
    assert shop.teardown("--dry-run").code == 0


@pytest.mark.parametrize("expired", [False, True])
def test_every_page_counts(platform, monkeypatch, expired):
    monkeypatch.setattr(client, "PAGE_SIZE", 1)
    shop = platform()
    _, ns = shop.add()
    shop.cluster.wait(config_map("kube-root-ca.crt", name_of(ns)))
    shop.cluster.create(config_map("on-the-second-page", name_of(ns)))

    def expire(request):
        if f"{name_of(ns)}/configmaps" in request.url.path and "continue" in request.url.params:
            return httpx.Response(410, json={"reason": "Expired"}) if expired else None

    run = shop.teardown(before=expire)
    assert_kept(shop, ns, run, "REQUEST_FAILED" if expired else "NAMESPACE_NOT_EMPTY")
    inside = [r for r in run.requests if f"/namespaces/{name_of(ns)}/" in r.url.path]
    assert inside and all("PartialObjectMetadataList" in r.headers["Accept"] for r in inside)
