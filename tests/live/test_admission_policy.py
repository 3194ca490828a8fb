"""The shipped admission policy, on the real API server and against the labels of the real kro."""

import pytest

from krender.core import keys
from tests.cluster import ApiError, reference, unique, wait_until
from tests.cluster.tools import ROOT

POLICY = ROOT / "kustomize" / "admission-policy" / "policy.yaml"
CONFLICT = "PRE_HOIST_NAMESPACE_CONFLICT"


def rgd(group, *, kind="Tenant", holds_namespace=False):
    """As written by hand if it holds its Namespace, and otherwise as rendered."""
    settings = reference("v1", "ConfigMap", "settings", "${schema.spec.name}")
    resources = [{"id": "settings", "template": settings}]
    obj = reference(keys.RGD_API_VERSION, keys.RGD_KIND, f"{kind.lower()}.{group}")
    if holds_namespace:
        namespace = reference("v1", "Namespace", "${schema.spec.name}")
        resources.insert(0, {"id": "ns", "template": namespace})
    else:
        obj["metadata"]["labels"] = {keys.LIFECYCLE: "plain"}
    schema = {"apiVersion": "v1alpha1", "group": group, "kind": kind, "spec": {"name": "string"}}
    return obj | {"spec": {"schema": schema, "resources": resources}}


def refusal(cluster, obj):
    try:
        cluster.apply(obj, dry_run=True)
    except ApiError as error:
        return str(error)
    return None


@pytest.fixture(scope="module")
def tenant(kro):
    """The name of a Namespace that kro made, and the group of its running RGD."""
    name = unique("tenant")
    group = f"{name}.example.com"
    policy = kro.apply_file(POLICY)
    old = kro.wait_ready(kro.apply(rgd(group, holds_namespace=True)))
    instance = reference(f"{group}/v1alpha1", "Tenant", name, "default") | {"spec": {"name": name}}
    kro.wait_ready(kro.apply(instance))
    wait_until(lambda: refusal(kro, rgd(group)), what="the policy to take effect")
    yield name, group
    for obj in (*policy, instance):
        kro.delete(obj)
    kro.wait_gone(instance)
    kro.delete(old)


def test_an_rgd_that_would_lose_a_namespace_is_refused(kro, tenant):
    name, group = tenant
    with pytest.raises(ApiError, match=f"{CONFLICT}: kro manages the Namespace {name} ") as error:
        kro.apply(rgd(group))
    assert error.value.status == 403
    assert "krender-job adopt" in str(error.value)
    assert kro.get("v1", "Namespace", name)["status"]["phase"] == "Active"


def test_so_is_a_new_rgd_of_another_name_for_that_kind(kro, tenant):
    renamed = rgd(tenant[1])
    renamed["metadata"]["name"] = unique("renamed")
    assert CONFLICT in refusal(kro, renamed)


def test_other_kinds_and_groups_pass(kro, tenant):
    group = tenant[1]
    assert refusal(kro, rgd(group, kind="Other")) is None
    assert refusal(kro, rgd(f"other.{group}")) is None


def test_a_hand_written_rgd_may_still_change(kro, tenant):
    changed = rgd(tenant[1], holds_namespace=True)
    changed["spec"]["schema"]["spec"]["tier"] = "string"
    assert refusal(kro, changed) is None


def test_a_write_that_keeps_the_spec_passes(kro, tenant):
    labelled = rgd(tenant[1], holds_namespace=True)
    labelled["metadata"]["labels"] = {keys.LIFECYCLE: "plain"}
    assert refusal(kro, labelled) is None


def test_the_rgd_passes_once_the_namespace_has_lost_kros_labels(kro, tenant):
    group = f"freed.{tenant[1]}"
    namespace = reference("v1", "Namespace", unique("freed"))
    owned = {"kro.run/instance-kind": "Tenant", "kro.run/instance-group": group}
    kro.apply(namespace | {"metadata": namespace["metadata"] | {"labels": owned}})
    assert CONFLICT in wait_until(lambda: refusal(kro, rgd(group)))
    kro.apply(namespace)
    wait_until(lambda: refusal(kro, rgd(group)) is None)
    kro.delete(namespace)
