"""Which instances may be left to kro to delete."""

import pytest

from krender.core import keys
from krender.core.diagnostics import RenderError
from krender.live.collateral import Family, refuse_harm

ORPHANED = {keys.DELETION_POLICY: "Orphaned"}


def family(version, *, part_of="set", marks=None, branch=""):
    labels = {"applyset.kubernetes.io/id": "set", "kro.run/kro-version": version}
    by_label = {} if version == "v0.9.3" else {"internal.kro.run/applyset-inventory-hash": "x"}
    instance = {"apiVersion": "example.com/v1", "kind": "Shop"}
    instance["metadata"] = {"name": "main", "labels": labels, "annotations": by_label}
    labels = {keys.APPLYSET_PART_OF: part_of, "kro.run/node-id": "data"}
    child = {"apiVersion": "v1", "kind": "PersistentVolumeClaim"}
    child["metadata"] = {"name": "data", "labels": labels, "annotations": marks}
    return Family(instance, [child], branch)


@pytest.mark.parametrize(
    ("doomed", "told"),
    [
        (family("v0.9.3", marks=ORPHANED), "WOULD_DELETE_ORPHANED(?s:.*)--keep data"),
        (family("v0.9.4", marks=ORPHANED), "WOULD_DELETE_ORPHANED(?s:.*)--keep data"),
        (family("v0.9.3", part_of="released-1", branch="db"), "_FOREIGN(?s:.*)--keep db"),
    ],
)
def test_a_child_that_kro_would_not_spare_stops_the_teardown(doomed, told):
    with pytest.raises(RenderError, match=told):
        refuse_harm(doomed)


@pytest.mark.parametrize(
    "doomed",
    [
        family("v0.9.3", marks={keys.DELETION_POLICY: "Delete"}),
        family("v0.9.4", part_of="released-1", marks=ORPHANED),
        family("v0.10.0", marks=ORPHANED),
    ],
)
def test_one_that_kro_spares_or_may_delete_does_not(doomed):
    assert refuse_harm(doomed) is None
