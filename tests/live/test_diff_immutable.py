"""The table of immutable fields, against the real API server."""

import pytest

from krender.diff.immutable import refused_fields
from tests.cluster import ApiError, condition, unique
from tests.diff_cases import UPDATES, edited


@pytest.fixture(scope="module")
def namespace(cluster):
    name = cluster.create_namespace(unique("immutable"))
    cluster.wait("v1", "ServiceAccount", "default", name)
    cluster.apply(
        {
            "apiVersion": "storage.k8s.io/v1",
            "kind": "StorageClass",
            "metadata": {"name": name},
            "provisioner": "example.com/none",
            "allowVolumeExpansion": True,
        }
    )
    yield name
    cluster.delete("storage.k8s.io/v1", "StorageClass", name)
    cluster.delete("v1", "Namespace", name)


def settled(cluster, obj, namespace):
    """The object as it is in use: a claim bound, a CRD established."""
    if obj["kind"] == "CustomResourceDefinition":
        cluster.apply(obj)
        cluster.wait(obj, until=lambda live: condition(live, "Established")["status"] == "True")
        return obj
    obj = edited(obj, "metadata", {"name": unique("x"), "namespace": namespace})
    if obj["kind"] == "PersistentVolumeClaim":
        obj = edited(obj, "spec.storageClassName", namespace)
    if "namespace" not in cluster.apply(obj)["metadata"]:
        obj = edited(obj, "metadata.namespace", None)
    if obj["kind"] == "PersistentVolumeClaim":
        cluster.set_status(obj, status={"phase": "Bound", "capacity": {"storage": "2Gi"}})
    return obj


def is_refused(cluster, obj):
    try:
        cluster.apply(obj, dry_run=True)
    except ApiError as error:
        assert error.status == 422, error
        return True
    return False


@pytest.mark.parametrize(("obj", "edits"), UPDATES, ids=[obj["kind"] for obj, _ in UPDATES])
def test_the_api_server_refuses_what_diff_calls_immutable(cluster, namespace, obj, edits):
    old = settled(cluster, obj, namespace)
    try:
        real, predicted = {}, {}
        for path, value, _ in edits:
            new = edited(old, path, value)
            real[path, repr(value)] = is_refused(cluster, new)
            predicted[path, repr(value)] = any(refused_fields(old, new))
    finally:
        cluster.delete(old)
    assert real == {(path, repr(value)): refused for path, value, refused in edits}
    assert predicted == real
