import base64

import pytest

from krender.core import keys
from krender.core.yamlio import load_objects
from krender.diff.compare import compare
from krender.diff.context import Target
from krender.diff.formats import FORMATS
from krender.diff.immutable import refused_fields
from tests.diff_cases import (
    CARRIED_CHANGES,
    SCHEMA_CHANGES,
    UPDATES,
    edited,
    make,
    make_rgd,
    rgd_with,
)
from tests.diff_support import app, claim, config, fails, found, instance, node, notes

ALLOWED = {keys.ALLOW_BREAKING_CHANGES: "true"}


def paths(old, new, category, target=None):
    return [finding.path for finding in found(old, new, category, target)]


def sides(table, name):
    return [[rgd_with(schema)] for schema in table[name][1]]


@pytest.mark.parametrize(
    ("name", "category", "failing"),
    [
        ("type-changed", "breaking", True),
        ("optional-added", "compatible", False),
        ("enum-added", "not-applied", False),
    ],
)
def test_a_schema_change_is_sorted(name, category, failing):
    [finding] = compare(*sides(SCHEMA_CHANGES, name))
    assert (finding.category, finding.path, finding.fails) == (category, "spec.f", failing)


@pytest.mark.parametrize("name", CARRIED_CHANGES)
def test_an_unseen_change_lands_when_kro_rewrites_the_crd(name):
    category = "compatible" if CARRIED_CHANGES[name][0] else "not-applied"
    assert "spec.f" in paths(*sides(CARRIED_CHANGES, name), category)


def test_printer_columns_follow_the_kro_version():
    old, new = sides(SCHEMA_CHANGES, "columns-changed")
    assert paths(old, new, "not-applied") == paths(old, new, "compatible", Target((0, 9, 4))) != []


def test_a_breaking_change_names_the_flag_that_lets_it_through():
    old, [new] = sides(SCHEMA_CHANGES, "field-removed")
    assert "keeps the old CRD" in notes(compare(old, [new]))
    assert "--allow-breaking App" in notes(compare(old, [new]))
    allowed = [edited(new, "metadata.annotations", ALLOWED)]
    assert "kro lets this through" in notes(compare(old, allowed))
    assert fails(old, allowed)


def test_the_overlay_is_offered_for_the_bindings_alone(shared_data):
    file = shared_data / "typekro" / "v032-artifact-rgd.yaml"
    old, demo = (obj for obj, _ in load_objects(file.read_bytes(), str(file)))
    field = f"spec.schema.spec.{keys.ARTIFACT_BINDINGS_FIELD}"
    new = edited(old, field, "map[string]map[string]string")
    findings = compare([old, demo], [new, demo])
    assert "--migrate-v032" in notes(findings)
    assert {finding.category for finding in findings} == {"breaking", "not-applied"}
    more = edited(new, "spec.schema.status.available", None)
    assert "--migrate-v032" not in notes(compare([old, demo], [more, demo]))


def test_status_types_are_inferred_where_no_render_recorded_them():
    def side(expression):
        custom = node("db", make("db.example.org/v1", "Db"))
        return [make_rgd(None, [config(), custom], status={"f": expression})]

    text = side("${config.data.a}")
    assert paths(text, side("${size(config.data)}"), "breaking") == ["status.f"]
    assert paths(text, side("${config.?data.?a}"), "breaking") == ["status.f"]
    assert [f.notes for f in compare(text, side("x-${config.metadata.uid}"))] == [()]
    assert "not known offline" in notes(found(text, side("${db.status.host}"), "compatible"))


@pytest.mark.parametrize(
    ("key", "value"),
    [("kind", "Shop"), ("group", "example.org"), ("apiVersion", "v2"), ("scope", "Cluster")],
)
def test_an_rgds_kind_group_version_and_scope_are_immutable(key, value):
    old = make_rgd()
    assert paths([old], [edited(old, f"spec.schema.{key}", value)], "immutable") == [
        f"schema.{key}"
    ]


def test_a_renamed_rgd_cannot_have_the_crd():
    old = app([claim()])
    new = [edited(old[0], "metadata.name", "shop-app"), old[1]]
    assert [(f.category, f.subject.name) for f in compare(old, new)] == [
        ("breaking", "shop-app"),
        ("kept", "app"),
    ]


def test_an_rgd_that_cannot_be_read():
    good, bad = app([claim()]), app([claim(name="${schema.spec.hunter2}")])
    assert paths(good, bad, "breaking") == ["data.metadata.name"]
    assert [f.subject.name for f in found(bad, good, "may-delete")] == ["app"]
    assert compare(bad, bad) == []
    bad_status = [edited(good[0], "spec.schema.status.a", "${data.status.nothing}"), good[1]]
    assert [f.subject.name for f in found(bad_status, app([]), "will-delete")] == ["data"]


@pytest.mark.parametrize(("obj", "edits"), UPDATES, ids=[obj["kind"] for obj, _ in UPDATES])
def test_immutable_fields_of_built_in_kinds(obj, edits):
    predicted = [any(refused_fields(obj, edited(obj, path, value))) for path, value, _ in edits]
    assert predicted == [refused for _, _, refused in edits]


def test_a_spec_change_that_reaches_an_immutable_field_of_a_child():
    resources = [edited(claim(), "template.spec.storageClassName", "${schema.spec.tier}")]
    old, new = (app(resources, {"tier": "string"}, tier=tier) for tier in ("slow", "fast"))
    [finding] = found(old, new, "immutable")
    assert (finding.subject.name, finding.path) == ("data", "spec.storageClassName")
    assert finding.what == 'changes from "slow" to "fast"'
    assert paths(old, new, "compatible") == ["spec.tier"]


def test_a_run_time_value_in_an_immutable_field():
    def side(text, port):
        service = node("svc", make("v1", "Service", spec={"ports": [{"port": port}]}))
        job = make("batch/v1", "Job", spec={"template": {"spec": {"hostname": text}}})
        return app([service, node("job", job)])

    old = side("a-${svc.spec.clusterIP}", 80)
    assert not fails(old, side("a-${svc.spec.clusterIP}", 81))
    assert paths(old, side("b-${svc.spec.clusterIP}", 80), "immutable") == ["spec.template"]


def test_immutable_spec_fields():
    schema = {"zone": "string | immutable=true", "disks": "[]Disk | listType=map listMapKey=name"}
    types = {"Disk": {"name": "string | required=true", "size": "integer | immutable=true"}}
    rgd = make_rgd(schema, types=types)

    def refused(old, new):
        return paths([rgd, instance(**old)], [rgd, instance(**new)], "immutable")

    assert refused({"zone": "a"}, {"zone": "b"}) == ["spec.zone"]
    assert refused({}, {"zone": "b"}) == refused({"zone": "a"}, {}) == []
    a, b = {"name": "a", "size": 1}, {"name": "b", "size": 2}
    assert refused({"disks": [a]}, {"disks": [b, a]}) == []
    assert refused({"disks": [a]}, {"disks": [b, a | {"size": 3}]}) == ["spec.disks[1].size"]


def test_immutability_that_kro_did_not_apply_does_not_count():
    free, fixed = {"zone": "string"}, {"zone": "string | immutable=true"}
    assert not fails(app([], free, zone="a"), app([], fixed, zone="b"))
    assert fails(app([], fixed, zone="a"), app([], free, zone="b"))


def test_the_rules_of_a_crd_at_hand_count():
    zone = {"type": "string", "x-kubernetes-validations": [{"rule": "self==oldSelf"}]}
    schema = {"openAPIV3Schema": {"properties": {"spec": {"properties": {"zone": zone}}}}}
    spec = {
        "group": "example.com",
        "names": {"kind": "App"},
        "versions": [{"name": "v1", "schema": schema}],
    }
    target = Target(crds=[make("apiextensions.k8s.io/v1", "CustomResourceDefinition", spec=spec)])
    assert paths([instance(zone="a")], [instance(zone="b")], "immutable", target) == ["spec.zone"]


def test_removals_that_kubernetes_ignores():
    secret = make("v1", "Secret", stringData={"a": "1", "b": "2"})
    assert paths([secret], [edited(secret, "stringData.b", None)], "not-applied") == [
        "stringData.b"
    ]
    service = make("v1", "Service", spec={"clusterIP": "None"})
    assert paths([service], [edited(service, "spec.clusterIP", None)], "not-applied") == [
        "spec.clusterIP"
    ]


def deployment(image="a:1", **env):
    variables = [{"name": name, "value": value} for name, value in env.items()]
    pod = {"containers": [{"name": "main", "image": image, "env": variables}]}
    return make("apps/v1", "Deployment", "web", spec={"template": {"spec": pod}})


def report(old, new):
    findings = compare(old, new)
    assert findings
    return "".join(write(findings) for write in FORMATS.values())


def secret(**fields):
    return node("key", make("v1", "Secret", "key", **fields))


def application(**source):
    return make("argoproj.io/v1alpha1", "Application", spec={"source": {"path": "a", **source}})


def encoded(text):
    return base64.b64encode(text.encode()).decode()


WORD = {"word": "string"}
READ = "${schema.spec.word}"
INNER = make_rgd(WORD, [secret(stringData={"a": READ})], name="inner", kind="Inner")
PLAIN_INNER = make_rgd(
    WORD, [config(data={"a": "${schema.spec.word.upperAscii()}"})], name="inner", kind="Inner"
)
NESTED = node("inner", make("example.com/v1", "Inner", spec={"word": READ}))
EACH_USER = [{"user": "${schema.spec.users}"}]

LEAKS = {
    "plain": lambda v: [make("v1", "Secret", stringData={"a": v}, data={"b": encoded(v)})],
    "sealed": lambda v: [make("v1", "Secret", immutable=True, data={"b": encoded(v)})],
    "copied": lambda v: [
        make("v1", "Secret", data={"a": encoded(v)}),
        deployment(URL=f"x://{v}@h"),
    ],
    "named": lambda v: [deployment(DB_PASSWORD=v)],
    "named-from-the-spec": lambda v: app([node("web", deployment(DB_PASSWORD=READ))], WORD, word=v),
    "named-key-from-the-spec": lambda v: app([config(data={"api-key": READ})], WORD, word=v),
    "login-in-a-url": lambda v: [deployment(URL=f"postgres://me:{v}@db/shop")],
    "custom-kind": lambda v: [
        make("helm.toolkit.fluxcd.io/v2", "HelmRelease", spec={"values": {"a": v}})
    ],
    "sealed-secret": lambda v: [
        make("bitnami.com/v1alpha1", "SealedSecret", spec={"encryptedData": {"a": v}})
    ],
    "sops-secret": lambda v: [
        make("isindir.github.com/v1alpha3", "SopsSecret", spec={"a": v}, sops={"mac": v})
    ],
    "application": lambda v: [application(helm={"values": f"a: {v}"})],
    "literal": lambda v: app([secret(stringData={"a": v})]),
    "default": lambda v: app([secret(stringData={"a": READ})], {"word": f"string | default={v}"}),
    "enum": lambda v: app(
        [secret(stringData={"a": READ})], {"word": f'string | enum="{v}"'}, word=v
    ),
    "spec": lambda v: app([secret(stringData={"a": f"x://{READ}"})], WORD, word=v),
    "immutable-spec": lambda v: app(
        [secret(stringData={"a": READ})], {"word": "string | immutable=true"}, word=v
    ),
    "whole-spec": lambda v: app(
        [secret(stringData={"a": "${json.marshal(schema.spec)}"})], WORD, word=v
    ),
    "turned-off": lambda v: app(
        [secret(stringData={"a": READ}) | {"includeWhen": ["${false}"]}], WORD, word=v
    ),
    "through-a-resource": lambda v: app(
        [config(data={"a": READ}), secret(stringData={"a": "${config.data.a}"})], WORD, word=v
    ),
    "derived": lambda v: app(
        [
            secret(stringData={"a": READ}),
            node("web", deployment(A="${schema.spec.word.upperAscii()}")),
        ],
        WORD,
        word=v,
    ),
    "read-from-the-secret": lambda v: app(
        [secret(stringData={"a": v}), config(data={"a": "${string(key.data.a).upperAscii()}"})]
    ),
    "iterator": lambda v: [
        make_rgd(
            {"users": "[]User"},
            [
                node(
                    "key",
                    make("v1", "Secret", "${user.id}", stringData={"a": "${user.name}"}),
                    forEach=EACH_USER,
                )
            ],
            types={"User": {"id": "string", "name": "string"}},
        ),
        instance(users=[{"id": "a", "name": v}]),
    ],
    "nested": lambda v: [INNER, *app([NESTED], WORD, word=v)],
    "nested-elsewhere": lambda v: app([NESTED], WORD, word=v),
    "handed-down": lambda v: [
        PLAIN_INNER,
        *app([NESTED, secret(stringData={"a": READ})], WORD, word=v),
    ],
    "rgd-elsewhere": lambda v: [instance(word=v)],
}


@pytest.mark.parametrize("name", LEAKS)
def test_secret_values_are_hidden(name):
    text = report(LEAKS[name]("hunter1"), LEAKS[name]("hunter2"))
    assert "hunter" not in text.lower()
    assert encoded("hunter") not in text


def test_a_value_is_hidden_if_either_side_puts_it_in_a_secret():
    hidden, shown = (
        app([secret(stringData={"a": READ})], WORD, word="hunter1"),
        app([], WORD, word="hunter2"),
    )
    assert "hunter" not in report(hidden, shown) + report(shown, hidden)


def test_a_secrets_name_and_a_url_with_no_password_are_shown():
    pod = deployment()
    pod["spec"]["template"]["spec"]["imagePullSecrets"] = [{"name": READ}]
    old, new = (app([node("web", pod)], WORD, word=word) for word in ("one", "two"))
    assert 'spec.word: changes from "one" to "two"' in report(old, new)
    assert "//me@db:2/a" in report(*([deployment(URL=f"x://me@db:{n}/a")] for n in (1, 2)))


def test_a_short_secret_hides_only_its_equal():
    key = make("v1", "Secret", stringData={"a": "ab"})
    assert '"ab"' not in report([key, deployment(A="x")], [key, deployment(A="ab")])
    assert '"abc"' in report([key, deployment(A="x")], [key, deployment(A="abc")])


def test_other_values_are_shown_beside_a_secret():
    resources = [
        secret(stringData={"a": READ}),
        node("web", deployment("${schema.spec.image}", A=READ)),
    ]
    old, new = (
        app(resources, WORD | {"image": "string"}, word=f"hunter{n}", image=f"a:{n}")
        for n in (1, 2)
    )
    shown = {f.path for f in compare(old, new) if f.what == 'changes from "a:1" to "a:2"'}
    assert shown == {"spec.image", "spec.template.spec.containers[name=main].image"}


def release(chart="db", source="HelmRepository", version="1", **spec):
    wanted = {"chart": chart, "version": version, "sourceRef": {"kind": source, "name": "r"}}
    spec["chart"] = {"spec": wanted}
    return make("helm.toolkit.fluxcd.io/v2", "HelmRelease", "db", "ns", spec=spec)


@pytest.mark.parametrize(
    ("old", "new", "verdicts"),
    [
        ({}, {"releaseName": "other"}, ["will-delete"]),
        ({}, {"targetNamespace": "other", "releaseName": "db"}, ["will-delete"]),
        ({}, {"targetNamespace": "ns"}, ["will-delete"]),  # its name becomes ns-db
        ({}, {"storageNamespace": "other"}, ["will-delete"]),
        ({}, {"chart": "other"}, ["will-delete"]),
        ({"source": "GitRepository"}, {"source": "GitRepository", "chart": "a/db"}, ["may-delete"]),
        ({}, {"releaseName": "db", "targetNamespace": "ns", "storageNamespace": "ns"}, []),
        ({}, {"version": "2", "values": {"a": 1}}, []),
    ],
)
def test_a_release_that_flux_would_uninstall(old, new, verdicts):
    for placed in (lambda obj: [obj], lambda obj: app([node("release", obj)])):
        findings = compare(placed(release(**old)), placed(release(**new)))
        assert [each.category for each in findings if each.fails] == verdicts


def test_what_an_application_deploys_is_said_to_be_unknown():
    old, new = [application()], [application(path="b")]
    assert len(found(old, new, "may-delete")) == 1
    assert not fails(old, new)
    assert not found(old, [edited(old[0], "spec.project", "other")], "may-delete")
