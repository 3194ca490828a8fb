"""What `expand` says of hand-written RGDs, against what the real kro does with them."""

from functools import partial

import pytest

from krender.rgd.expand import expand_instance
from krender.rgd.kinds import catalog_of
from tests.cluster.api import condition, unique
from tests.live.kro_support import apply_rgds, assert_kro_agrees, differences, remove
from tests.rgd_support import config_map, deployment, external, instance_of, obj, rgd, service

READY = "${app.?status.?readyReplicas.orValue(0) >= app.spec.replicas}"


@pytest.fixture
def namespace(kro):
    return kro.create_namespace(unique("expand"))


def group():
    return f"{unique('expand')}.example.com"


def test_a_graph_with_every_kind_of_resource(kro, namespace):
    plain = {
        "text": '${"$${"}x} ${"$"}${schema.spec.tier}',
        "ratio": "${string(schema.spec.f / 4.0)}",
    }
    pod = {"hostname": "${schema.spec.?host}", "nodeSelector": {"zone": "${schema.spec.?host}"}}
    container = {
        "args": ["a", "${schema.spec.?host}"],
        "resources": {"limits": {"cpu": "0.5", "memory": "${schema.spec.?host}"}},
        "env": '${[dyn({"name": "IP", "value": svc.spec.clusterIP})]}',
    }
    condition_text = (
        '${runtime.newCondition({type: "Up", status: runtime.condition(schema, "Ready").status, '
        'reason: runtime.condition(schema, "Ready").reason, message: svc.metadata.name})}'
    )
    graph = rgd(
        config_map("after", {"ready": "${string(app.status.readyReplicas)}"}),
        deployment(container=container, pod=pod, readyWhen=[READY]),
        service(),
        config_map("plain", plain),
        config_map("off", includeWhen=["${schema.spec.?on}"]),
        config_map("spread", {"k": '${true ? "" : off.metadata.name}'}),
        config_map("late", includeWhen=['${svc.spec.clusterIP != ""}']),
        config_map("none", name="${i}", forEach=[{"i": "${schema.spec.zones.filter(z, false)}"}]),
        config_map(
            "grid",
            {"uid": "${schema.metadata.uid}"},
            name="${z}-${string(n)}",
            forEach=[{"z": "${schema.spec.zones}"}, {"n": "${[1, 2]}"}],
            readyWhen=['${each.data.uid != ""}'],
        ),
        {"id": "secret", "template": obj("Secret", "secret", stringData={"k": "é"})},
        external("named", name="given"),
        external("found", selector={"matchLabels": {"in": "${schema.metadata.namespace}"}}),
        external("nothing", selector={"matchLabels": {"in": "nowhere"}}),
        config_map(
            "reads",
            {
                "secret": "${string(secret.data.k)}",
                "named": "${named.data.k}",
                "found": "${found.map(x, x.metadata.name).sort().join()}${string(size(nothing))}",
                "grid": "${grid.map(x, x.metadata.name).join(' ')}${string(size(none))}",
                "absent": '${plain.data.?other.orValue("-")}',
            },
        ),
        spec={
            "tier": 'string | default="gold"',
            "f": "float | default=2",
            "host": "string",
            "on": "boolean",
            "zones": "[]string",
        },
        status={
            "url": "http://${svc.spec.clusterIP}",
            "nested": {"ready": READY, "gone": "${off.metadata.name}"},
            "empty": {"host": "${schema.spec.?host}"},
            "names": ["${svc.metadata.name}", "${off.metadata.name}"],
            "created": "${svc.metadata.creationTimestamp}",
            "conditions": [condition_text],
        },
        group=group(),
    )
    given = [
        obj("ConfigMap", name, namespace, labels={"in": namespace}, data={"k": "v"})
        for name in ("given", "other")
    ]
    instance = instance_of(graph, {"zones": ["b", "a"]}, namespace=namespace)
    [expansion] = assert_kro_agrees(kro, [*given, graph, instance])
    assert expansion.excluded == {"off": "off", "spread": "off"}
    assert expansion.children[-1].object["data"] == {
        "secret": "é",
        "named": "v",
        "found": "givenother0",
        "grid": "b-1 b-2 a-1 a-20",
        "absent": "-",
    }


def test_a_cluster_scoped_instance_that_creates_another_instance(kro, namespace):
    shared = group()
    inner = rgd(
        config_map("cm", {"n": "${string(schema.spec.n)}"}),
        spec={"n": "integer | default=3"},
        status={"n": "${cm.data.n}"},
        group=shared,
    )
    outer = rgd(
        {"id": "inner", "template": instance_of(inner, namespace=namespace)},
        {
            "id": "role",
            "template": obj("ClusterRole", namespace, api_version="rbac.authorization.k8s.io/v1"),
        },
        status={"n": "${inner.status.n}"},
        group=shared,
        kind="Outer",
        scope="Cluster",
    )
    found = assert_kro_agrees(kro, [outer, inner, instance_of(outer, namespace=None)])
    assert [each.status for each in found] == [{"n": "3"}, {"n": "3"}]


def test_omit_drops_keys_and_elements(kro, namespace):
    kro.start("--feature-gates=CELOmitFunction=true")
    maybe = "${has(schema.spec.unused) ? schema.spec.unused : omit()}"
    graph = rgd(
        deployment(container={"args": [maybe, "a"], "command": '${["x", omit()]}'}),
        config_map("cm", {"gone": maybe, "kept": "1"}),
        group=group(),
    )
    [expansion] = assert_kro_agrees(kro, [graph, instance_of(graph, namespace=namespace)])
    assert expansion.children[1].object["data"] == {"kept": "1"}


def test_the_comparison_notices_a_child_that_differs(kro_default):
    namespace = kro_default.create_namespace(unique("expand"))
    graph = rgd(config_map("cm", {"k": "v", "j": "v"}), config_map("extra"), group=group())
    instance = instance_of(graph, namespace=namespace)
    assert_kro_agrees(kro_default, [graph, instance], keep=True)
    other = rgd(config_map("cm", {"k": "w"}), group=graph["spec"]["schema"]["group"])
    found = "\n".join(differences(kro_default, [other, instance]))
    remove(kro_default, [instance], [graph])
    assert "cm.data.k: expand gives 'w', and kro 'v'" in found
    assert "cm.data.j is set by kro only" in found
    assert f"kro also made ConfigMap {namespace}/extra" in found


@pytest.mark.every_kro
def test_kro_hangs_or_fails_where_expand_says_so(kro, namespace):
    def when(case, then, otherwise):
        return f'${{schema.spec.case == "{case}" ? dyn({then}) : dyn({otherwise})}}'

    verdicts = {
        "missing": "hangs",
        "twins": "hangs",
        "zero": "fails",
        "condition": "fails",
        "same": "fails",
        "many": "fails",
        "type": "fails",
        "field": "fails",
        "element": "fails",
        "custom": "fails",
        "bytes": "fails" if kro.version != "0.9.3" else None,
        "fine": None,
    }
    inner = rgd(spec={"n": "integer"}, group=group())
    name = "${schema.metadata.name}"
    app = deployment(
        container={"env": [when("element", "null", '{"name": "A"}')]},
        pod={"securityContext": when("field", '{"runAsUsr": 1}', '{"runAsUser": 1}')},
    )
    app["template"]["metadata"]["name"] = name
    data = {
        "a": when("missing", "schema.spec.absent", '""'),
        "b": when("zero", "string(1 / 0)", '""'),
        "c": when("type", "1", '""'),
    }
    many = when("many", "lists.range(1001)", "[1]")[2:-1]
    graph = rgd(
        app,
        config_map("cm", data, name=name),
        config_map("twin", {"z": "1"}, name=name + when("twins", '""', '"-twin"')),
        config_map(
            "gated",
            name=name + "-g",
            includeWhen=['${schema.spec.case != "condition" || schema.spec.absent == ""}'],
        ),
        config_map(
            "many",
            name=name + "-${string(i)}-${string(j)}",
            forEach=[
                {"i": f"${{({many}).map(x, x)}}"},
                {"j": '${schema.spec.case == "same" ? [1, 1] : [1]}'},
            ],
        ),
        {
            "id": "secret",
            "template": obj("Secret", name, data={"k": when("bytes", 'b"a"', '"YQ=="')}),
        },
        {
            "id": "inner",
            "template": instance_of(inner, {"n": when("custom", "null", "1")}, name, None),
        },
        spec={"case": "string", "absent": "string"},
        group=group(),
    )
    apply_rgds(kro, [inner, graph])
    instances = {case: instance_of(graph, {"case": case}, case, namespace) for case in verdicts}
    kro.apply_all(instances.values())
    version, catalog = tuple(map(int, kro.version.split("."))), catalog_of([inner])
    said = {
        case: next(
            (
                x.verdict
                for x in expand_instance(graph, each, catalog=catalog, kro_version=version).problems
            ),
            None,
        )
        for case, each in instances.items()
    }
    assert said == verdicts
    for case, each in instances.items():
        kro.wait(each, until=partial(has_come_to, verdicts[case]))
    remove(kro, instances.values(), [graph, inner])


def has_come_to(verdict, instance):
    state, why = (
        instance["status"]["state"],
        condition(instance, "Ready")["message"] if verdict else "",
    )
    if verdict == "hangs":
        return state == "IN_PROGRESS" and ("no such key" in why or "conflicts with" in why)
    return state == ("ERROR" if verdict else "ACTIVE")
