"""Symbolic values, the line of each finding, and that each comes once."""

import json
import random

import pytest

from krender.checks import rules
from krender.checks.subjects import Origin, Subject
from krender.checks.values import UNKNOWN, Symbol
from krender.checks.world import World
from krender.core.needs import Ref
from krender.core.objects import group_kind
from krender.expr.nodes import Var
from tests.checks import objects as make
from tests.checks.cases import LEGAL, MISTAKES
from tests.checks.objects import diagnostics_of, lean
from tests.support import render_folder, write

PROBE = 'readiness_probe={"httpGet": {"port": "http"}}'
HTTP = '{"name": "http", "containerPort": 80}'
MOUNT = '{"name": "data", "mountPath": "/d"}'
VOLUME = '{"name": "data", "emptyDir": {}}'
FROM_SECRET = 'simple.Job(id="j", name="j", image="i", env_from=[{"secretRef": {"name": %s}}])'
TO_HTTP = (
    "simple.Service('s', name='s', selector={'app': %s}, " + "ports=[dict(port=1, targetPort='a')])"
)
MOUNTED, VOLUMES = f"volume_mounts=[{MOUNT}]", f"volumes=[{VOLUME}] if spec.on else []"


def found_in(folder, body, after="", **settings):
    return diagnostics_of(folder, {"app.py": lean(body, after=after)}, **settings)


def codes(found):
    return [each.code for each in found]


def lines(found):
    return [each.location.text().strip() for each in found]


def as_yaml(*objects):
    return "\n---\n".join(json.dumps(each, indent=1) for each in objects)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        # Unknown, so never wrong.
        (f"pod({PROBE}, ports=[{{'name': spec.name, 'containerPort': 80}}])", None),
        (f"pod({PROBE}, ports=[{{'name': x.name, 'containerPort': 1}} for x in spec.ports])", None),
        ("pod(readiness_probe={'httpGet': {'port': spec.name}})", None),
        (FROM_SECRET % "spec.name", None),
        ("pod(name=spec.name); simple.Service(id='s', name='s', selector={'app': 'x'})", None),
        # An optional field makes its parent one expression, which is read all the same.
        (f"pod({PROBE}, replicas=spec.limit)", "UNKNOWN_PORT"),
        # Identical expressions are equal.
        ("pod(env=[{'name': spec.name, 'value': x} for x in 'ab'])", "DUPLICATE_ENV"),
        ("pod(env=[{'name': f'{spec.name}{x}', 'value': x} for x in 'ab'])", None),
        (
            "pod(name=spec.name); " + TO_HTTP % "spec.name",
            "UNKNOWN_PORT",
        ),
        (
            "pod(name=spec.name); " + TO_HTTP % "meta.name",
            None,
        ),
        (
            "c = config('c', {'a': 'b'}, spec.name)\n"
            "pod(env={'A': {'configMapKeyRef': {'name': c.metadata.name, 'key': 'x'}}})",
            "MISSING_KEY",
        ),
        (
            "config('c', {'a': 'b', 'x': spec.host})\n"
            "pod(env={'A': {'configMapKeyRef': {'name': 'c', 'key': 'x'}}})",
            None,
        ),
        ("config('a', name=spec.name); config('b', name=spec.name)", "DUPLICATE_OBJECT"),
        (
            "for x in spec.names:\n config('a', name=x)\n"
            "for x in spec.labels:\n config('b', name=x)",
            None,
        ),
        (
            "for x in spec.names:\n pod(name=x)\n " + TO_HTTP.replace("name='s'", "name=x") % "x",
            "UNKNOWN_PORT",
        ),
        (
            "for x in spec.names:\n pod(name=x)\nfor x in spec.labels:\n "
            + TO_HTTP.replace("name='s'", "name=x") % "x",
            None,
        ),
        # Each branch is checked, and exclusive ones are never together.
        ("config('a', name='x'); config('b', name='x', include_when=spec.on)", "DUPLICATE_OBJECT"),
        ("if spec.on:\n config('a', name='x')\nelse:\n config('b', name='x')", None),
        ("for x in 'sl':\n config(x, name='x', include_when=spec.size == x)", None),
        (f"pod(volume_mounts=[{MOUNT}] if spec.on else None)", "UNKNOWN_VOLUME"),
        (
            f"pod({MOUNTED}, {VOLUMES})",
            "UNKNOWN_VOLUME",
        ),
        (
            f"pod({MOUNTED} if spec.on else [], {VOLUMES})",
            None,
        ),
        (
            f"pod({MOUNTED}, {VOLUMES}, include_when=spec.on)",
            None,
        ),
        (f"pod(ports=[{HTTP} if spec.on else None, None if spec.on else {HTTP}])", None),
        (f"pod(ports=[{HTTP}, {HTTP} | {{'name': 'b'}} if spec.host else None])", "DUPLICATE_PORT"),
        (
            "pod(replicas=None if spec.on else 2)\n"
            "if spec.on:\n simple.HorizontalPodAutoscaler(id='h', name='h', max_replicas=3, "
            "target={'kind': 'Deployment', 'name': 'app'})",
            None,
        ),
    ],
)
def test_a_template_with_no_instance(tmp_path, body, expected):
    assert codes(found_in(tmp_path, body)) == [expected] * bool(expected)


def test_a_branch_is_named_only_where_it_matters(tmp_path):
    body = f"pod({MOUNTED}, {VOLUMES}, {PROBE}, ports=[{{'containerPort': 1}}] if spec.on else [])"
    said = {each.code: each.message.partition(" (where ")[2] for each in found_in(tmp_path, body)}
    assert said == {"UNKNOWN_VOLUME": "`!schema.spec.on`)", "UNKNOWN_PORT": ""}


def test_a_nested_compositions_mistake_comes_once(tmp_path):
    outer = """
        @composition(api_version="example.com/v1", kind="Outer")
        def outer(spec: Spec) -> None:
            for name in "ab":
                inner(Spec(name=name), id=name)

        @composition(api_version="example.com/v1", kind="Inner")
        def inner(spec: Spec) -> None:
            pod(name=spec.name, %s)
    """
    assert codes(found_in(tmp_path, "config('c')", outer % PROBE)) == ["UNKNOWN_PORT"]


MANY = "for n in range(20):\n    instance(app, f'i{n}', namespace=f'n{n}', spec={'name': f'X{n}'})"


def test_a_templates_mistake_comes_once_for_all_instances(tmp_path):
    body = [f"simple.Deployment(id='a', name='a', image='i', {PROBE})", FROM_SECRET % "'db'"]
    found = found_in(tmp_path, "\n".join(body), MANY)
    assert (codes(found), lines(found)) == (["UNKNOWN_PORT", "MISSING_REFERENCE"], body)


def test_an_instances_value_is_reported_at_the_instance(tmp_path):
    after = f"{MANY}\ninstance(app, 'z', namespace='z', spec={{'name': 'Z'}})"
    looped, single = found_in(tmp_path, "config('c', name=spec.name)", after)
    assert "`X0`" in looped.message and "the same goes for 19 more" in looped.message
    assert "instance(app, 'z'" in single.location.text() and single.path == "c.metadata.name"


def test_instances_that_fail_alike_are_one_diagnostic(tmp_path):
    (found,) = found_in(tmp_path, "config('c', {'a': spec.labels['a']})", MANY)
    assert found.code == "INSTANCE_HANGS" and "19 more" in found.message


@pytest.mark.parametrize(
    ("body", "good"),
    [
        ("simple.Service(id='s', name='s', type=spec.name)", "NodePort"),
        ("simple.Secret(id='s', name='s', data={'a': spec.name})", "eA=="),
        ("simple.PersistentVolumeClaim(id='c', name='c', size=spec.name)", "1Gi"),
    ],
)
def test_an_instances_value_must_fit_its_field(tmp_path, body, good):
    after = "instance(app, 'a', namespace='a', spec={'name': %r})"
    assert found_in(tmp_path, body, after % good) == []
    (found,) = found_in(tmp_path, body, after % "nodeport!")
    assert found.code == "INVALID_VALUE" and found.location.text().startswith("instance(")
    assert "Secret" not in body or "nodeport" not in str(found)


def test_the_line_of_a_field(tmp_path):
    bad = make.deployment(
        volumeMounts=[{"name": "x", "mountPath": "/"}], env=[{"name": "A", "value": 1}]
    )
    python = f"from krender import manifest\nmanifest({json.dumps(bad, indent=1)})"
    for name, text in {"a.yaml": as_yaml(bad), "a.py": python}.items():
        assert lines(diagnostics_of(tmp_path / name, {name: text})) == [
            '"value": 1',
            '"name": "x",',
        ]


def rgd(*templates, spec=None):
    resources = [{"id": f"r{n}", **each} for n, each in enumerate(templates)]
    schema = {"apiVersion": "v1", "kind": "Old", "spec": spec or {"name": "string | default=a"}}
    body = {"schema": schema, "resources": resources}
    return make.obj("kro.run/v1alpha1", "ResourceGraphDefinition", "old", None, spec=body)


@pytest.mark.parametrize("instances", [0, 2])
def test_a_hand_written_rgd(tmp_path, instances):
    name = "${schema.spec.name}"
    written = rgd(
        {"template": make.deployment(name, None, labels={"app": name}, imagePullPolicy="always")},
        {
            "template": make.service(
                {"port": 1, "targetPort": "x"}, namespace=None, selector={"app": name}
            )
        },
        {
            "template": make.deployment(
                f"{name}-b", "other", labels={"a": "b"}, envFrom=[{"secretRef": {"name": "db"}}]
            )
        },
        {"externalRef": make.obj("v1", "Secret", "db", "other")},
    )
    made = [
        make.obj("kro.run/v1", "Old", "a", f"n{n}", spec={"name": f"a{n}"})
        for n in range(instances)
    ]
    found = diagnostics_of(tmp_path, {"a.yaml": as_yaml(written, *made)})
    assert lines(found) == ['"imagePullPolicy": "always"', '"targetPort": "x"']


def test_a_required_field_of_a_hand_written_template(tmp_path):
    bare = make.deployment(pod={"hostAliases": [{"hostnames": ["a"]}]})
    del bare["spec"]["selector"]
    found = diagnostics_of(tmp_path, {"a.yaml": as_yaml(rgd({"template": bare}))})
    said = {(each.code, each.path.rpartition(".")[2]): each.severity for each in found}
    assert said == {("MISSING_FIELD", "selector"): "error", ("MISSING_FIELD", "ip"): "warning"}


def test_the_sound_part_of_a_broken_rgd_is_checked(tmp_path):
    written = rgd({"template": make.config_map("${nothing}")}, {"template": make.job()})
    found = diagnostics_of(tmp_path, {"a.yaml": as_yaml(written)})
    assert codes(found) == ["CEL_UNKNOWN_NAME", "INVALID_RESTART_POLICY"]


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("", ["MISSING_REFERENCE"]),
        ("assume_exists('Secret', f'{spec.name}-db', meta.namespace)", []),
        ("assume_exists('Secret', 'app-db', 'other')", ["MISSING_REFERENCE"]),
        ("assume_exists('Secret', spec.name)", ["MISSING_REFERENCE"]),
        ("assume_exists('Secret', '*-db', keys=['url'])", []),
        ("assume_exists('Secret', 'app-db', keys=['uri'])", ["MISSING_KEY"]),
        ("external('db', api_version='v1', kind='Secret', name=f'{spec.name}-db')", []),
        ("assume_exists('secret', 'db')", ["INVALID_EXTERNAL"]),
        ("assume_exists('Pod', 'db')", ["INVALID_EXTERNAL"]),
        ("assume_exists('Secret', 'db', keys='url')", ["INVALID_EXTERNAL"]),
        ("assume_exists('Secret', spec.count)", ["TYPE_MISMATCH"]),
    ],
)
def test_declaring_in_a_composition(tmp_path, declaration, expected):
    body = "pod(env={'A': {'secretKeyRef': {'name': f'{spec.name}-db', 'key': 'url'}}})"
    assert codes(found_in(tmp_path, f"{declaration}\n{body}", None)) == expected


@pytest.mark.parametrize("entry", ["db", "Secret", "Secret shop/", "Pod db", "Secret/db"])
def test_a_malformed_external_is_refused(tmp_path, entry):
    (found,) = diagnostics_of(tmp_path, {"krender.toml": f"external = ['{entry}']"})
    assert (found.code, found.location.line) == ("SETTING_INVALID", 1)


def test_silencing(tmp_path):
    ignore = "  # krender: ignore[MISSING_REFERENCE]"
    one = "instance(app, 'a', namespace='a', spec={})"
    body = FROM_SECRET % "spec.name"
    assert [each.severity for each in found_in(tmp_path, body, one, strict=True)] == ["error"]
    assert found_in(tmp_path, body + ignore, one, strict=True) == []
    assert found_in(tmp_path, body, one + ignore, strict=True) == []
    assert found_in(tmp_path, body, one, silenced={"MISSING_REFERENCE"}) == []
    in_yaml = as_yaml(make.reading()).replace('"db",', f'"db",{ignore}')
    assert diagnostics_of(tmp_path / "yaml", {"a.yaml": in_yaml}) == []
    assert (
        codes(
            found_in(
                tmp_path,
                f"simple.Job('a', name='a', image='i', {PROBE}) # krender: ignore[UNKNOWN_PORT]",
            )
        )[-1]
        == "UNKNOWN_PORT"
    )


def test_what_a_refusal_took_away_is_not_called_missing(tmp_path):
    after = f"manifest({make.reading()!r})\ninstance(app, 'a', namespace='shop', spec={{}})"
    found = found_in(tmp_path, "simple.Secret(id='s', name='db', string_data={'url': 1})", after)
    assert codes(found) == ["TYPE_MISMATCH"]


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("replicas='2'", ["TYPE_MISMATCH", "UNKNOWN_PORT"]),
        ("ports=[{'nme': 'http', 'containerPort': 1}]", ["UNKNOWN_FIELD"]),
        ("ports=[{'name': 1, 'containerPort': 1}], replicas=spec.limit", ["TYPE_MISMATCH"]),
    ],
)
def test_a_refused_composition_is_checked_too(tmp_path, fault, expected):
    assert codes(found_in(tmp_path, f"pod({PROBE}, {fault})", None)) == expected


def test_a_kind_with_no_schema_is_named_once(tmp_path):
    things = [
        make.obj("example.com/v1", kind, name) for kind in ("Thing", "Other") for name in "ab"
    ]
    files = {"a.yaml": as_yaml(*things[1:]), "app.py": lean(f"resource('t', {things[0]!r})")}
    found = diagnostics_of(tmp_path, files)
    assert [(each.code, each.message.split()[5]) for each in found] == [
        ("NO_SCHEMA", "Thing"),
        ("NO_SCHEMA", "Other"),
    ]


def test_yaml_may_be_meant_for_a_later_kubernetes_or_be_a_patch(tmp_path):
    later = [
        make.deployment(novelty=1, imagePullPolicy="Sometimes"),
        make.obj("apps/v2", "Deployment", "b"),
    ]
    patch = make.deployment("c", volumeMounts=[{"name": "x", "mountPath": "/"}])
    patch["metadata"]["annotations"] = {"argocd.argoproj.io/sync-options": "Validate=false"}
    found = diagnostics_of(tmp_path, {"a.yaml": as_yaml(*later, patch)})
    assert [each.severity for each in found] == ["warning"] * 3


def test_the_destination_is_the_namespace_of_what_has_none(tmp_path):
    files = {
        "a.yaml": as_yaml(make.secret()),
        "app.py": lean(FROM_SECRET % "'db'", after="instance(app, 'a', spec={})"),
    }
    for destination, expected in {None: [], "shop": [], "other": ["MISSING_REFERENCE"]}.items():
        assert codes(diagnostics_of(tmp_path, files, destination_namespace=destination)) == expected
    twice = {"b.yaml": as_yaml(make.secret(namespace=None))}
    assert codes(diagnostics_of(tmp_path, twice)) == []
    assert codes(diagnostics_of(tmp_path, twice, destination_namespace="shop")) == [
        "DUPLICATE_OBJECT"
    ]


def test_the_inventory(tmp_path):
    body = "pod(env={x: {'secretKeyRef': {'name': x, 'key': 'url'}} for x in ('a', 'b', 'db')})"
    after = "assume_exists('Secret', 'b')\ninstance(app, 'one', namespace='shop', spec={})"
    files = {"app.py": lean(body, after=after), "a.yaml": as_yaml(make.external_secret())}
    inventory = render_folder(write(tmp_path, files)).inventory
    provided = {each.ref: each.keys for each in inventory.provides}
    assert provided[Ref("Secret", "shop", "db")] == {"url"}
    assert Ref("Deployment", "shop", "app") in provided
    assert [(str(x.ref), x.consumer, x.keys, x.external) for x in inventory.needs] == [
        ("Secret shop/a", "Deployment shop/app", {"url"}, False),
        ("Secret shop/b", "Deployment shop/app", {"url"}, True),
    ]


def findings_of(objects):
    world = World()
    for obj in objects:
        group, kind = group_kind(obj)
        name, namespace = (obj["metadata"].get(key) for key in ("name", "namespace"))
        subject = Subject(world, rules.kind_name(group, kind), namespace, name, Origin(None))
        rules.check(subject, group, obj, has_schema=True)
    world.run_deferred()
    return world.findings


def with_each_part_replaced(value, by, depth=0):
    for key in value if isinstance(value, dict) else range(len(value)):
        if depth == 1 and key in ("apiVersion", "kind", "metadata"):
            continue
        inner = (
            with_each_part_replaced(value[key], by, depth + 1)
            if isinstance(value[key], dict | list)
            else ()
        )
        for part in (*[by] * (depth > 0), *inner):
            yield (
                {**value, key: part}
                if isinstance(value, dict)
                else [*value[:key], part, *value[key + 1 :]]
            )


@pytest.mark.parametrize("share", [3, pytest.param(None, marks=pytest.mark.exhaustive)])
def test_an_unknown_part_is_never_wrong_and_a_malformed_one_never_fatal(share):
    rows = [objects for _, objects in LEGAL.values()]
    for objects in random.Random(1).sample(rows, share or len(rows)):
        for unknown in (UNKNOWN, Symbol(Var("x"))):
            for changed in with_each_part_replaced(objects, unknown):
                assert [each.message for each in findings_of(changed)] == [], changed
    rows += [objects for _, objects in MISTAKES.values()]
    for objects in random.Random(1).sample(rows, share or len(rows)):
        for junk in (None, 1, 0.5, True, "", "x", [], {}, [[]], {"a": {}}, [{"name": {}}]):
            for changed in with_each_part_replaced(objects, junk):
                findings_of(changed)


def test_the_work_is_linear(monkeypatch):
    """In one namespace, and with a label that all share."""
    from krender.checks import world

    compared = []
    selects = world.selects
    monkeypatch.setattr(world, "selects", lambda *each: compared.append(1) or selects(*each))
    objects = []
    for n in range(200):
        labels = {"team": "a", "app": f"a{n}"}
        objects += [
            make.deployment(f"a{n}", labels=labels),
            make.service(name=f"a{n}", selector=labels),
        ]
        objects.append(make.service(name=f"b{n}", selector={"team": "a"}))
    assert findings_of(objects) == [] and len(compared) == 400
