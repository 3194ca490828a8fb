"""A child is checked with what its siblings hold: their kinds, pods and Services."""

import pytest

from tests.apps.support import API, findings, obj, project, root, secret, verdicts
from tests.checks import objects as make

BOTH, HAS_DB = "[app('a'), app('b')]", "provides=[apps.Secret('db')]"
SIZED = {"type": "object", "properties": {"size": {"type": "integer", "minimum": 1}}}
SCHEMA = {"openAPIV3Schema": {"type": "object", "properties": {"spec": SIZED}}}
CRD = obj(
    "CustomResourceDefinition",
    "apis.example.com",
    api_version="apiextensions.k8s.io/v1",
    spec={
        "group": "example.com",
        "names": {"kind": "Api", "plural": "apis"},
        "scope": "Namespaced",
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": SCHEMA}],
    },
)
RGD = obj(
    "ResourceGraphDefinition",
    "api",
    api_version="kro.run/v1alpha1",
    spec={
        "schema": {
            "apiVersion": "v1",
            "group": "example.com",
            "kind": "Api",
            "spec": {"n": "string | required=true"},
        },
        "resources": [{"id": "s", "template": secret("${schema.spec.n}")}],
    },
)
POLICY = make.policy(podSelector={"matchLabels": make.LABELS})
STATEFUL = make.deployment(kind="StatefulSet", spec={"serviceName": "web"})
HEADLESS = make.service(clusterIP="None", selector=make.LABELS)


def api(**spec):
    return obj("Api", "one", api_version="example.com/v1", spec=spec)


@pytest.mark.parametrize(
    ("first", "second", "arguments", "expected"),
    [
        (
            API,
            [api(), make.autoscaler(scaleTargetRef={"kind": "Deployment", "name": "api"})],
            HAS_DB,
            [],
        ),
        (API, [api()], "", ["MISSING_PROVIDER"]),
        (API, [api(nme="x")], HAS_DB, ["UNKNOWN_FIELD"]),
        ([RGD], [api(n="db"), make.reading()], "", []),
        ([RGD], [api(n="db"), make.reading(key="uri")], "", ["MISSING_KEY"]),
        ([CRD], [api(size=1)], "", []),
        (
            [CRD],
            [api(size=0), api(size="1") | {"metadata": {"name": "b"}}],
            "",
            ["TYPE_MISMATCH", "INVALID_VALUE"],
        ),
        ([POLICY], [make.deployment()], "", []),
        ([POLICY], [make.deployment(namespace="other")], "", ["SELECTS_NOTHING?"]),
        ([HEADLESS], [STATEFUL], "", []),
        ([make.service()], [STATEFUL], "", ["NO_HEADLESS_SERVICE?"]),
        ([make.service()], [make.ingress()], "", []),
        ([make.service()], [make.ingress({"number": 81})], "", ["UNKNOWN_PORT"]),
        ([make.service(type="ExternalName")], [make.ingress({"name": "any"})], "", []),
    ],
)
def test_what_a_sibling_holds(tmp_path, first, second, arguments, expected):
    assert verdicts(project(tmp_path, root(BOTH, arguments), a=first, b=second)) == expected


def test_another_cluster_tells_nothing(tmp_path):
    members = root("[app('a', cluster='far'), app('b')]")
    project(tmp_path, members, a=[CRD, make.deployment()], b=[api(size=0), POLICY])
    assert verdicts(tmp_path) == ["NO_SCHEMA?", "SELECTS_NOTHING?"]


def test_an_inner_group_tells_the_outer(tmp_path):
    project(
        tmp_path,
        root("[app('inner'), app('b')]"),
        inner=root("[app('a')]"),
        a=[CRD],
        b=[api(size=0)],
    )
    (found,) = findings(tmp_path)
    assert found.code == "INVALID_VALUE" and found.location.file.endswith("b/objects.yaml")


def test_instances_that_collide_are_named_once(tmp_path):
    two = API + "    simple.ConfigMap(id='c', name=spec.name)"
    other = api() | {"metadata": {"name": "two"}}
    project(tmp_path, root("[app(x) for x in 'abc']", HAS_DB), a=two, b=[api()], c=[other])
    (found,) = findings(tmp_path)
    assert found.code == "DUPLICATE_PROVIDER" and "b/objects.yaml" in found.message
    assert found.location.file.endswith("c/objects.yaml")
