"""Needs and provides: each mistake beside its legal near misses."""

import pytest

from tests.apps.support import (
    API,
    as_python,
    claim,
    findings,
    obj,
    pod,
    project,
    reader,
    root,
    secret,
    verdicts,
)

MISSING, LATE, TWICE = "MISSING_PROVIDER", "PROVIDER_AFTER_CONSUMER", "DUPLICATE_PROVIDER"
BOTH = "[app('a'), app('b')]"
KINDS = "Secret SecretValues ConfigMap ServiceAccount PVC Service Image".split()  # noqa: SIM905
INSTANCE = """
from a.main import api
from krender import instance, parameter
instance(api, parameter("name", "one"), namespace="shop", spec={"name": parameter("name", "one")})
"""
HAS_DB = "provides=[apps.Secret('db')]"


def test_each_kind_by_hand(tmp_path):
    every = ", ".join(f"apps.{kind}('x')" for kind in KINDS)
    needs, provides = f"needs=[{every}]", f"provides=[{every}]"
    for members, arguments, expected in [
        (f"[app('a', {needs})]", "", [MISSING]),
        (f"[app('a', {needs}), app('b', {provides})]", "", [LATE]),
        (f"[app('a', {provides}), app('b', {provides})]", "", [TWICE]),
        (f"[app('a', {needs})]", provides, []),
        (f"[app('a', {provides}), app('b', {needs}), app('c', {needs})]", "", []),
    ]:  # fmt: skip
        project(tmp_path, root(members, arguments), c=[claim("c")])
        assert verdicts(tmp_path) == expected * len(KINDS), members


@pytest.mark.parametrize(
    ("members", "arguments", "expected"),
    [
        (f"[app('a', needs=[apps.Secret('db')], {HAS_DB})]", "", []),
        ("[app('a'), app('a', path='b')]", "", [TWICE]),
        ("[app('a'), app('a', path='b', cluster='far')]", "", [TWICE]),
        ("[(one := app('a')), one]", "", [TWICE]),
        ("[app('a'), app('again', path='a', namespace='other')]", "", []),
        ("[app('a'), app('again', path='a', cluster='far')]", "", []),
        ("[app('a'), app('again', path='a', cluster='in-cluster')]", "", [TWICE]),
        ("[app(x, provides=[apps.Namespace('ns')]) for x in 'ab']", "", []),
        ("[app('a', needs=[apps.Namespace('shop')])]", "", []),
        ("[app('a', needs=[apps.Namespace('ns')])]", "", [MISSING]),
        ("[app('a', namespace='ns'), app('b', needs=[apps.Namespace('ns')])]", "", []),
        ("[app('a', needs=[apps.App('b')]), app('b')]", "", [LATE]),
        ("[app('a', needs=[apps.App('c')]), app('b')]", "", [MISSING]),
        ("[(one := app('a')), app('b', needs=[one], cluster='far')]", "", []),
        (f"[app('a', {HAS_DB}), app('b', {HAS_DB}, namespace='other')]", "", []),
        (f"[app('a', {HAS_DB}), app('b', provides=[apps.ConfigMap('db')])]", "", []),
        (f"[app('a', {HAS_DB}), app('b', provides=[apps.SecretValues('db')])]", "", []),
        (f"[app('a', {HAS_DB})]", "provides=[apps.Secret('db', 'shop')]", [TWICE]),
        (f"[app('a', {HAS_DB})]", "provides=[apps.Secret('db', 'other')]", []),
        ("[app(x, provides=[apps.Image('i')], cluster=x) for x in 'ab']", "", [TWICE]),
        ("[app('a', needs=[apps.Secret('db', keys=['url'])])]", HAS_DB, []),
        (
            "[app('a', needs=[apps.Secret('db', keys=['url'])])]",
            "provides=[apps.Secret('db', keys=['uri'])]",
            ["MISSING_KEY"],
        ),
    ],
)
def test_identity_by_hand(tmp_path, members, arguments, expected):
    assert verdicts(project(tmp_path, root(members, arguments))) == expected


MOUNTS = [{"name": "v", "persistentVolumeClaim": {"claimName": "x"}}]
PAIRS = {
    "Secret": (secret(), reader()),
    "ConfigMap": (obj("ConfigMap", "x"), pod(volumes=[{"name": "v", "configMap": {"name": "x"}}])),
    "ServiceAccount": (obj("ServiceAccount", "x"), pod(serviceAccountName="x")),
    "PersistentVolumeClaim": (claim("x"), pod(volumes=MOUNTS)),
}


def test_each_kind_from_the_childrens_renders(tmp_path):
    providers = [provider for provider, _ in PAIRS.values()]
    consumers = [x | {"metadata": {"name": kind.lower()}} for kind, (_, x) in PAIRS.items()]
    for members, expected in [
        (BOTH, []),
        ("[[app('b'), app('a')]]", []),
        ("[app('b')]", [MISSING]),
        ("[app('b'), app('a')]", [LATE]),
        ("[app('a', namespace='other'), app('b')]", [MISSING]),
        ("[app('a', cluster='far'), app('b')]", [MISSING]),
        ("[app('a'), app('c', path='a'), app('b')]", [TWICE]),
    ]:
        project(tmp_path, root(members), a=as_python(*providers), b=consumers)
        assert verdicts(tmp_path) == expected * len(PAIRS), members


INGRESS = obj(
    "Ingress",
    "web",
    api_version="networking.k8s.io/v1",
    spec={"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}},
)
SERVICE = obj("Service", "web", spec={"ports": [{"port": 80}]})
SHOP = obj("Namespace", "shop")
ASSUMES = "from krender import assume_exists\nassume_exists('Secret', 'db')\n"


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ([secret(key="uri")], [reader()], ["MISSING_KEY"]),
        ([obj("Secret", "db")], [reader()], []),  # a controller fills it
        ([reader(optional=True)], [secret()], []),
        ([pod(serviceAccountName="default")], [secret()], []),
        (ASSUMES + as_python(reader()), [SERVICE], []),
        (ASSUMES + as_python(reader()), [secret()], [LATE]),
        ([INGRESS], [SERVICE], []),  # nothing waits for it
        ([INGRESS], [secret()], [MISSING]),
        ([SHOP], [secret()], []),
        ([secret()], [SHOP], [f"{LATE}?"]),
        ([secret(namespace="vault")], [obj("Namespace", "vault")], [LATE]),
        ([secret(namespace="vault")], [SERVICE], []),
        ([SHOP], [SHOP], ["SHARED_NAMESPACE?"]),
        ([SERVICE], [SERVICE | {"apiVersion": "serving.knative.dev/v1"}], ["NO_SCHEMA?"]),
    ],
)
def test_what_is_worked_out(tmp_path, a, b, expected):
    assert verdicts(project(tmp_path, root(BOTH), a=a, b=b)) == expected


def test_a_destination_that_argo_cd_creates_may_be_rendered_later(tmp_path):
    source = root(BOTH, "sync_policy={'syncOptions': ['CreateNamespace=true']}")
    assert verdicts(project(tmp_path, source, a=[secret()], b=[SHOP])) == []


@pytest.mark.parametrize(
    ("before", "arguments", "expected"),
    [
        ("", "provides=[apps.Secret('db', 'shop', keys=['url'])]", []),
        ("", "provides=[apps.Secret('db', 'other')]", [MISSING]),
        ("", "provides=[apps.Secret('db', keys=['uri'])]", ["MISSING_KEY"]),
        ("assume_exists('Secret', 'd*')", "", []),
        (f"manifest({secret(namespace='shop')})", "", []),
        (f"manifest({secret(namespace='shop')}, wave=1)", "", [LATE]),
        (f"manifest({obj('Pod', 'api', 'shop', spec=pod()['spec'])})", HAS_DB, [TWICE]),
    ],
)
def test_what_the_root_provides(tmp_path, before, arguments, expected):
    project(tmp_path, root("[app('a')]", arguments, before), a=[reader()])
    assert verdicts(tmp_path) == expected


@pytest.mark.parametrize(
    ("members", "arguments", "expected"),
    [
        (BOTH, HAS_DB, []),
        (BOTH, "", [MISSING]),  # the Secret of the instance's child
        ("[app('b')]", HAS_DB, [MISSING]),
        ("[app('b')]", "provides=[apps.Secret('db'), apps.Kind('Api.example.com')]", []),
        ("[app('b'), app('a')]", HAS_DB, [LATE]),
        ("[app('b', options={'mode': 'direct'})]", HAS_DB, []),
        ("[app('a'), app('c', path='a', namespace='other')]", "", [TWICE]),
        ("[app('a'), app('b'), app('c', path='b', parameters={'name': 'two'})]", HAS_DB, []),
    ],
)
def test_an_instance_needs_its_rgd(tmp_path, members, arguments, expected):
    assert verdicts(project(tmp_path, root(members, arguments), a=API, b=INSTANCE)) == expected


def test_a_hand_written_instance_needs_its_rgd_too(tmp_path):
    def errors(members, api_version):
        project(tmp_path, root(members), a=API, b=[obj("Api", "x", api_version=api_version)])
        return [each for each in verdicts(tmp_path) if not each.endswith("?")]

    assert errors("[app('b')]", "kro.run/v1alpha1") == [MISSING]
    assert errors("[app('b'), app('a')]", "example.com/v1") == [LATE]
    assert errors("[app('b')]", "example.com/v1") == []  # any operator's, for all that is known


def test_a_chart_that_installs_a_kind_comes_before_its_users(tmp_path):
    chart = obj("ConfigMap", "chart")
    chart["metadata"]["annotations"] = {"krender.dev/provides-crds": "example.org"}
    for members, expected in [(BOTH, []), ("[app('b'), app('a')]", [LATE])]:
        project(
            tmp_path, root(members), a=[chart], b=[obj("Db", "x", api_version="example.org/v1")]
        )
        assert verdicts(tmp_path, silenced={"NO_SCHEMA"}) == expected


def test_messages_name_every_party_at_the_line_at_fault(tmp_path):
    members = "[app('a', namespace='other'), app('b', needs=[apps.Image('apy')]), builder]"
    builder = "builder = app('c', path='a', read=False, provides=[apps.Image('api')])"
    image, key = findings(project(tmp_path, root(members, "", builder), a=[secret()], b=[reader()]))
    assert "`b` needs Image apy" in image.message and "did you mean `api`?" in image.fix
    assert "Pod shop/api, in the Application `b`, needs Secret shop/db" in key.message
    assert "`a` has one of that name in the namespace `other`" in key.message
    assert (key.location.file, key.location.line) == (str(tmp_path / "b/objects.yaml"), 2)


def test_a_refused_child_does_not_make_what_it_provides_missing(tmp_path):
    members = "[app('a'), app('b', needs=[apps.Image('i')])]"
    project(tmp_path, root(members), a=as_python(secret()) + "1 / 0", b=[reader()])
    assert verdicts(tmp_path) == ["PYTHON_ERROR", MISSING]
    assert findings(tmp_path)[0].message.endswith("(in the Application `a`)")


@pytest.mark.parametrize(
    ("call", "code"),
    [
        ("apps.Application(spec.name, path='a')", "NAME_NOT_CONSTANT"),
        ("apps.Application('x' if spec.name == 'y' else 'z', path='a')", "NAME_NOT_CONSTANT"),
        ("apps.Application('a', path='a', namespace=f'{spec.name}-ns')", "NAME_NOT_CONSTANT"),
        ("apps.Secret(spec.name)", "NAME_NOT_CONSTANT"),
        ("apps.group([apps.Application('a', path='a')], repo_url='r')", "INSIDE_COMPOSITION"),
    ],
)
def test_a_name_that_only_the_cluster_knows(tmp_path, call, code):
    source = API.replace("simple\n", "simple, apps\n", 1) + f"    {call}\n"
    assert verdicts(project(tmp_path, source)) == [code]


def test_a_constant_may_come_through_a_function_or_a_parameter(tmp_path):
    source = root("[app(named('a'), path='a', namespace=parameter('ns'))]", "", "named = str.title")
    assert verdicts(project(tmp_path, source), parameters={"ns": "x"}) == ["INVALID_NAME"]
    assert (
        verdicts(project(tmp_path, source.replace("title", "lower")), parameters={"ns": "x"}) == []
    )
