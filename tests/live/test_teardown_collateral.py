"""What would go with an instance, although it is not the instance's to take."""

import pytest

from krender.core.keys import DELETION_POLICY
from tests.cluster import reference, unique
from tests.live.teardown_support import (
    CLAIM,
    GROUP,
    HOME,
    SETTINGS,
    child,
    claim,
    is_alive,
    kept_codes,
    name_of,
    platform_fixture,
    together,
)

platform = platform_fixture("kro")

OWN_NAMESPACE = {"id": "ns", "template": reference("v1", "Namespace", "${schema.spec.namespace}")}


@pytest.mark.exhaustive
def test_nothing_goes_along_unasked(platform):
    together(
        platform,
        a_namespace_in_the_graph_passes_the_gate_too,
        a_crd_in_the_graph_stays_for_other_objects,
        a_fenced_child_in_a_namespace_of_the_graph,
        a_fenced_child_of_a_nested_instance,
        a_child_marked_orphaned,
        a_released_child_does_not_go_with_a_sibling_that_owned_it,
        a_fenced_child_does_not_go_with_its_owner,
        cancel_gives_the_owner_back,
    )


def a_namespace_in_the_graph_passes_the_gate_too(platform):
    shop = platform([OWN_NAMESPACE, SETTINGS, CLAIM])
    instance, ns = shop.add(ns=shop.create_namespace(stamped=False), record=False)
    theirs = shop.cluster.create(claim("precious", name_of(ns)))
    for flags in ([], ["--dry-run"]):
        run = shop.teardown(*flags)
        assert is_alive(shop.cluster, theirs), run
        assert (run.code, run.writes) == (3, []), run
        assert kept_codes(run)[f"Namespace/{name_of(ns)}"] == "NAMESPACE_NOT_EMPTY"
        assert [each["name"] for each in run.report["kept"][0]["blockers"]] == ["precious"]
    shop.cluster.delete(theirs, wait=True)
    run = shop.teardown()
    assert (run.code, shop.cluster.get(instance), shop.cluster.get(ns)) == (0, None, None), run


def a_crd_in_the_graph_stays_for_other_objects(platform):
    group = f"{unique('notes')}.example.org"
    version = {"name": "v1", "served": True, "storage": True}
    version["schema"] = {"openAPIV3Schema": {"type": "object"}}
    crd = reference("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"notes.{group}")
    crd["spec"] = {"group": group, "scope": "Cluster", "versions": [version]}
    crd["spec"]["names"] = {"kind": "Note", "plural": "notes"}
    shop = platform([{"id": "crd", "template": crd}])
    shop.add()
    theirs = shop.cluster.create(reference(f"{group}/v1", "Note", "precious"))
    run = shop.teardown()
    assert (run.code, run.writes) == (3, []) and is_alive(shop.cluster, theirs), run
    assert kept_codes(run)[f"{shop.kind}/main"] == "CHILD_OCCUPIED"
    shop.cluster.delete(theirs, wait=True)
    run = shop.teardown()
    assert (run.code, shop.left(), shop.cluster.get(crd)) == (0, [], None), run


def a_fenced_child_in_a_namespace_of_the_graph(platform):
    shop = platform([OWN_NAMESPACE, CLAIM])
    _, ns = shop.add(ns=shop.create_namespace(stamped=False), record=False)
    data = shop.get_claim(ns)
    assert shop.release("--id=data").code == 3
    run = shop.teardown()
    assert is_alive(shop.cluster, data) and run.code in (1, 3) and not run.writes, run


def a_fenced_child_of_a_nested_instance(platform):
    inner = platform([CLAIM])
    spec = {"namespace": "${schema.spec.namespace}"}
    outer = platform([SETTINGS, child("inner", f"{GROUP}/v1", inner.kind, "inner", spec=spec)])
    _, ns = outer.add()
    nested = outer.await_active(reference(f"{GROUP}/v1", inner.kind, "inner", name_of(ns)))
    inner.instances.append(nested)
    data = inner.get_claim(ns)
    assert inner.release("--id=data", name="inner", home=name_of(ns)).code == 3
    for flags in ([], ["--keep=settings"]) if outer.cluster.version == "0.9.3" else ():
        run = outer.teardown(*flags)
        assert is_alive(outer.cluster, data), run
        assert (run.code, run.writes) == (1, []) and "--keep inner" in run.stderr, run
    flags = ["--keep=inner"] if outer.cluster.version == "0.9.3" else []
    run = outer.teardown(*flags)
    assert run.code == 3 and is_alive(outer.cluster, data), run
    assert outer.cluster.get(f"{GROUP}/v1", outer.kind, "main", HOME) is None


def a_child_marked_orphaned(platform):
    shop = platform([SETTINGS, CLAIM])
    instance, ns = shop.add()
    marked = {"metadata": {"annotations": {DELETION_POLICY: "Orphaned"}}}
    data = shop.cluster.patch(shop.get_claim(ns), body=marked)
    run = shop.teardown()
    assert is_alive(shop.cluster, data), (instance["metadata"]["labels"], run)
    assert (run.code, run.writes) == (1, []) and "--keep data" in run.stderr, run
    assert shop.teardown("--keep=data").code == 3
    assert is_alive(shop.cluster, data) and shop.cluster.get(instance) is None


def owned_by_a_sibling(platform):
    owner = {"apiVersion": "v1", "kind": "ConfigMap"}
    owner |= {"name": "${settings.metadata.name}", "uid": "${settings.metadata.uid}"}
    metadata = CLAIM["template"]["metadata"] | {"ownerReferences": [owner]}
    shop = platform([SETTINGS, CLAIM | {"template": CLAIM["template"] | {"metadata": metadata}}])
    instance, ns = shop.add()
    data = shop.get_claim(ns)
    assert data["metadata"]["ownerReferences"]
    assert shop.release("--id=data").code == 3
    return shop, instance, data


def a_released_child_does_not_go_with_a_sibling_that_owned_it(platform):
    shop, instance, data = owned_by_a_sibling(platform)
    shop.set_spec(instance, stateful=False)
    assert shop.release("--id=data", "--wait").code == 0
    run = shop.teardown()
    assert run.code == 3 and is_alive(shop.cluster, data), run


def a_fenced_child_does_not_go_with_its_owner(platform):
    shop, _, data = owned_by_a_sibling(platform)
    run = shop.teardown()
    assert is_alive(shop.cluster, data), run
    assert "ownerReferences" not in shop.cluster.get(data)["metadata"]


def cancel_gives_the_owner_back(platform):
    shop, _, data = owned_by_a_sibling(platform)
    assert shop.release("--id=data", "--cancel").code == 0
    owners = data["metadata"]["ownerReferences"]
    shop.cluster.wait(data, until=lambda live: live["metadata"].get("ownerReferences") == owners)
