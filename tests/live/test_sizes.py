"""krender's limits on size are the real API server's, to the byte where it names one."""

import json

import pytest

from krender.checks.sizes import ANNOTATION_BYTES, DATA_BYTES, STORED_BYTES, as_json, size_problems
from krender.core.output import Output
from tests.cluster.api import ApiError, reference, unique

pytestmark = pytest.mark.live


def codes_of(obj):
    output = Output(obj, None)
    return [each.code for each in size_problems(output, as_json(output))]


def rgd_of(name, length):
    def config_map(id, text):
        return {"id": id, "template": reference("v1", "ConfigMap", id) | {"data": {"k": text}}}

    schema = {"apiVersion": "v1", "kind": f"Big{name[-6:]}", "spec": {"a": "string"}}
    resources = [config_map("a", "<\xe9&\n" * 20), config_map("b", "b" * (length // 2))]
    resources.append(config_map("c", "c" * (length - length // 2)))
    head = reference("kro.run/v1alpha1", "ResourceGraphDefinition", name)
    return head | {"spec": {"schema": schema, "resources": resources}}


def longest(name, limit, code):
    """The most text that an RGD holds without getting that code."""
    low, high = limit - 2000, limit
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if code in codes_of(rgd_of(name, middle)) else (middle, high)
    return low


def test_client_side_apply(cluster):
    name = unique("big")
    length = longest(name, ANNOTATION_BYTES, "NEEDS_SERVER_SIDE_APPLY")
    fits, too_long = (
        cluster.kubectl(
            *("apply", "--dry-run=server", "--validate=false", "-f-"),
            input=json.dumps(rgd_of(name, each)),
            check=False,
        )
        for each in (length, length + 1)
    )
    assert (fits.returncode, "Too long" in too_long.stderr) == (0, True), fits.stderr


def test_a_config_map(cluster):
    full = reference("v1", "ConfigMap", unique("big"), "default") | {
        "data": {"k": "<" * DATA_BYTES}
    }
    over = full | {"binaryData": {"l": "YQ=="}}
    cluster.apply(full, dry_run=True)
    with pytest.raises(ApiError, match="Too long"):
        cluster.apply(over, dry_run=True)
    assert ["OBJECT_TOO_LARGE" in codes_of(each) for each in (full, over)] == [False, True]


def test_kro_takes_the_largest_rgd_and_etcd_little_more(kro_default):
    name = unique("big")
    length = longest(name, STORED_BYTES, "OBJECT_TOO_LARGE")
    with pytest.raises(ApiError, match="request is too large"):
        kro_default.apply(rgd_of(name, length + 2048))
    kro_default.apply(rgd := rgd_of(name, length))
    kro_default.wait_ready(rgd)
    kro_default.delete(rgd)
