import csv

import pytest
import yaml

from krender.core.diagnostics import RenderError
from krender.expr.values import Unknown
from krender.rgd.expand import expand_instance
from krender.rgd.expansion import RuntimeValue, Undecided
from krender.rgd.kinds import catalog_of
from krender.rgd.nested import expand_all
from krender.rgd.observed import Observed
from krender.rgd.reader import read_graph
from tests.rgd_support import config_map, deployment, external, instance_of, obj, rgd, service

SPEC = {"s": "string", "on": "boolean", "l": "[]string", "n": "integer | default=2"}
IP = "${svc.spec.clusterIP}"
READY = "${app.?status.?readyReplicas.orValue(0) >= app.spec.replicas}"


def expand(*resources, spec=None, observed=(), status=None, **options):
    graph = rgd(*resources, spec=SPEC, status=status)
    return expand_instance(graph, instance_of(graph, spec), observed, **options)


def read(text, *resources, **options):
    """The value of an expression in a template."""
    result = expand(*resources, config_map("reader", {"k": text}), **options)
    assert not result.problems
    return result.children[-1].object["data"]["k"]


def live_app(**status):
    return obj("Deployment", "app", "ns", api_version="apps/v1", status=status)


def test_children_come_after_their_dependencies_and_otherwise_as_written():
    result = expand(
        config_map("a", {"k": "${c.data.k}"}),
        config_map("b"),
        config_map("c", {"k": "${string(schema.spec.n)}"}),
    )
    assert [(x.id, x.dependencies) for x in result.children] == [
        ("b", ()),
        ("c", ()),
        ("a", ("c",)),
    ]
    assert result.children[2].object == obj("ConfigMap", "a", "ns", data={"k": "2"})
    assert (result.ready, result.unknowns, result.identities_known) == (True, (), True)


def test_exclusion_spreads_even_through_a_branch_not_taken():
    resources = (
        config_map("a", includeWhen=["${schema.spec.?on}"]),
        config_map("b", {"k": '${true ? "" : a.metadata.name}'}),
        config_map("c", {"k": "${b.data.k}"}),
    )
    assert expand(*resources).excluded == {"a": "a", "b": "a", "c": "a"}
    assert len(expand(*resources, spec={"on": True}).children) == 3


def test_for_each_is_a_product_and_its_id_a_list():
    grid = config_map(
        "grid", name="${x}${y}", forEach=[{"x": "${schema.spec.l}"}, {"y": "${['1', '2']}"}]
    )
    names = "${grid.map(g, g.metadata.name).join(' ')}"
    assert read(names, grid, spec={"l": ["b", "a"]}) == "b1 b2 a1 a2"
    assert read(names, grid, spec={"l": []}) == ""
    assert [x.index for x in expand(grid, spec={"l": ["a"]}).children] == [0, 1]


def test_a_run_time_value_names_its_reference_and_its_place():
    env = '${[dyn({"name": "URL", "value": "http://" + svc.spec.clusterIP})]}'
    result = expand(service(), deployment(container={"env": env}))
    path = "spec.template.spec.containers[0].env[0].value"
    assert result.unknowns == (RuntimeValue("app", path, ("svc.spec.clusterIP",)),)
    assert result.identities_known


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("${svc.metadata.namespace}:${string(svc.spec.ports[0].port)}", "ns:80"),
        ("${svc.spec.ports[0].protocol}", Unknown.at("svc.spec.ports[0].protocol")),
        ("${schema.metadata.uid}", Unknown.at("schema.metadata.uid")),
        ('${schema.metadata.labels.?team.orValue("none")}', "none"),
        (
            '${schema.metadata.labels["kro.run/owned"]}',
            Unknown.at('schema.metadata.labels["kro.run/owned"]'),
        ),
        ('${cm.data.?other.orValue("none")}', "none"),
        ("${string(secret.data.k)}", "é"),
        ("${given.metadata.name}", "x"),
        ("${given.data.k}", Unknown.at("given.data.k")),
    ],
)
def test_what_a_template_sets_is_known_and_what_a_cluster_adds_is_not(text, value):
    secret = {"id": "secret", "template": obj("Secret", "s", stringData={"k": "é"})}
    assert read(text, service(), config_map("cm"), secret, external("given", name="x")) == value


def test_an_observed_object_is_merged_over_its_template_and_lacks_what_it_lacks():
    live = obj("Service", "svc", "ns", spec={"clusterIP": "10.0.0.1"})
    assert (
        read(IP + ":${string(svc.spec.ports[0].port)}", service(), observed=[live]) == "10.0.0.1:80"
    )
    elsewhere = obj("Service", "svc", "other", spec={"clusterIP": "10.0.0.1"})
    assert read(IP, service(), observed=[elsewhere]) == Unknown.at("svc.spec.clusterIP")
    [problem] = expand(
        service(), config_map("cm", {"k": "${svc.spec.type}"}), observed=[live]
    ).problems
    assert (problem.verdict, problem.id, problem.path) == ("waits", "cm", "data.k")


def test_a_dependant_of_what_is_not_ready_waits_without_being_a_problem():
    reader = config_map("cm", {"k": "${string(app.status.availableReplicas)}"})
    resources = deployment(readyWhen=[READY]), reader
    status = {"ready": READY, "name": "${cm.metadata.name}"}
    assert expand(*resources).ready == Unknown(("app.status.readyReplicas",))
    early = expand(*resources, observed=[live_app()], status=status)
    assert (early.ready, early.problems, early.status) == (False, (), {"ready": False})
    assert early.children[1].waiting_for == ("app",)
    late = expand(
        *resources, observed=[live_app(readyReplicas=2, availableReplicas=2)], status=status
    )
    assert (late.ready, late.status) == (True, {"ready": True, "name": "cm"})


def test_a_status_that_is_yet_to_change_neither_fails_nor_excludes():
    result = expand(
        deployment(readyWhen=[READY]),
        config_map("share", {"k": "${string(100 / app.status.readyReplicas)}"}),
        config_map("gated", includeWhen=["${app.status.readyReplicas > 0}"]),
        observed=[live_app(readyReplicas=0)],
    )
    assert (result.problems, result.excluded, result.ready) == ((), {}, False)
    assert [each.path for each in result.unknowns] == ["data.k"]
    assert [each.id for each in result.undecided] == ["gated"]


def test_ready_when_reads_plain_json():
    ready = '${string(cm.metadata.creationTimestamp) == "2024-01-01T00:00:00.0Z"}'
    live = obj("ConfigMap", "cm", "ns")
    live["metadata"]["creationTimestamp"] = "2024-01-01T00:00:00.0Z"
    assert expand(config_map("cm", readyWhen=[ready]), observed=[live]).ready is True


def test_unknown_inclusion_counts_and_names_are_reported():
    result = expand(
        service(),
        config_map("maybe", includeWhen=['${svc.spec.clusterIP != ""}']),
        config_map("follows", {"k": "${maybe.metadata.name}${schema.spec.s}"}),
        config_map("some", name="${ip}", forEach=[{"ip": "${svc.spec.clusterIPs}"}]),
        config_map("named", name="a-" + IP),
        status={"name": "${maybe.metadata.name}"},
    )
    cause = ("svc.spec.clusterIP",)
    assert result.undecided == (
        Undecided("maybe", "v1", "ConfigMap", "includeWhen", cause),
        Undecided("follows", "v1", "ConfigMap", "includeWhen", cause),
        Undecided("some", "v1", "ConfigMap", "forEach", ("svc.spec.clusterIPs",)),
    )
    _, maybe, named = result.children
    assert (maybe.included, named.identity) == (Unknown(cause), None)
    assert (result.problems, result.identities_known) == ((), False)
    assert result.status == {"name": Unknown(cause)}


def test_one_false_condition_settles_an_unknown_one():
    conditions = ['${svc.spec.clusterIP != ""}', "${schema.spec.n > 5}"]
    result = expand(service(), config_map("cm", includeWhen=conditions))
    assert (result.excluded, result.undecided) == ({"cm": "cm"}, ())


@pytest.mark.parametrize(
    ("metadata", "names"),
    [
        ({"selector": {}}, "abc"),
        ({"selector": {"matchLabels": {"t": "1"}}}, "ac"),
        ({"selector": {"matchLabels": {"t": "1"}}, "namespace": "ns"}, "a"),
        (
            {
                "selector": {
                    "matchExpressions": [{"key": "t", "operator": "NotIn", "values": ["1"]}]
                }
            },
            "b",
        ),
        ({"selector": {"matchExpressions": [{"key": "u", "operator": "Exists"}]}}, ""),
    ],
)
def test_a_selector_searches_the_observed_objects(metadata, names):
    live = [
        obj("ConfigMap", "c", "other", labels={"t": "1"}),
        obj("ConfigMap", "b", "ns"),
        obj("ConfigMap", "a", "ns", labels={"t": "1"}),
    ]
    text, found = "${found.map(x, x.metadata.name).join()}", external("found", **metadata)
    assert read(text, found, observed=live) == names
    assert read(text, found) == Unknown(("found",))


def test_a_missing_external_object_is_a_problem_only_where_the_cluster_is_wholly_known():
    assert expand(external("given", name="x")).ready == Unknown(("given",))
    [problem] = expand(external("given", name="x"), observed=Observed(complete=True)).problems
    assert problem.why == "ConfigMap ns/x does not exist"


def test_only_a_namespaced_kind_gets_the_instances_namespace():
    role = obj("ClusterRole", "r", api_version="rbac.authorization.k8s.io/v1")
    widget = obj("Widget", "w", api_version="example.org/v1")
    result = expand({"id": "role", "template": role}, {"id": "widget", "template": widget})
    assert [(x.identity.namespace, x.scope_assumed) for x in result.children] == [
        ("", False),
        ("ns", True),
    ]
    graph = rgd(config_map("cm"), scope="Cluster")
    [problem] = expand_instance(graph, instance_of(graph)).problems
    assert (problem.verdict, problem.path) == ("fails", "metadata.namespace")


def test_null_is_absent_in_a_struct_and_empty_in_a_map_or_a_list():
    null = "${schema.spec.?s}"
    container = {"args": [null, "${omit()}"], "resources": {"limits": {"cpu": null}}}
    result = expand(
        deployment(container=container, pod={"hostname": null, "nodeSelector": {"k": null}})
    )
    assert result.children[0].object["spec"]["template"]["spec"] == {
        "containers": [
            {"name": "app", "image": "nginx", "args": [""], "resources": {"limits": {"cpu": "0"}}}
        ],
        "nodeSelector": {"k": ""},
    }


@pytest.mark.parametrize(
    ("resource", "verdict", "path", "why"),
    [
        (
            config_map("x", {"k": "${schema.spec.s}"}),
            "hangs",
            "data.k",
            "no such key: schema.spec.s",
        ),
        (config_map("x", {"k": "${first.data.typo}"}), "hangs", "data.k", "first.data.typo"),
        (config_map("x", name="first"), "hangs", "metadata.name", "both ConfigMap ns/first"),
        (config_map("x", readyWhen=['${x.metadata.name == "y"}']), "hangs", "readyWhen", "false"),
        (
            config_map("x", includeWhen=["${schema.spec.on}"]),
            "fails",
            "includeWhen[0]",
            "no such key",
        ),
        (config_map("x", {"k": "${string(1 / 0)}"}), "fails", "data.k", "division by zero"),
        (
            config_map("x", {"k": "${dyn(1)}"}),
            "fails",
            "data.k",
            "int fills a field of type string",
        ),
        (config_map("x", name="${schema.spec.?s}"), "fails", "metadata.name", "no name"),
        (
            config_map("x", name="${i}", forEach=[{"i": "${['a', 'a']}"}]),
            "fails",
            "metadata.name",
            "two items",
        ),
        (
            config_map("x", name="${i}", forEach=[{"i": "${dyn(null)}"}]),
            "fails",
            "forEach[0].i",
            "null",
        ),
        (
            config_map("x", name="${string(i)}", forEach=[{"i": "${lists.range(1001)}"}]),
            "fails",
            "forEach",
            "1001",
        ),
        (
            deployment("x", pod={"os": '${dyn({"nmae": 1})}'}),
            "fails",
            "spec.template.spec.os.nmae",
            "no field",
        ),
        (deployment("x", replicas="${dyn(1.0 / 0.0)}"), "fails", "spec.replicas", "infinite"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_would_hang_or_fail_is_named_and_blocks_its_dependants(resource, verdict, path, why):
    result = expand(config_map("first"), resource, config_map("last", {"k": "${string(x == x)}"}))
    [problem] = result.problems
    assert (problem.verdict, problem.id, problem.path) == (verdict, "x", path)
    assert why in problem.why
    assert (result.blocked, result.ready) == ({"x": "x", "last": "x"}, False)
    assert [each.id for each in result.children] == ["first"]


def test_bytes_in_a_template_depend_on_the_version():
    secret = {"id": "s", "template": obj("Secret", "s", data={"k": '${b"a"}'})}
    assert expand(secret, kro_version=(0, 9, 3)).children[0].object["data"] == {"k": "YQ=="}
    assert expand(secret, kro_version=(0, 9, 4)).problems[0].why == "kro cannot write bytes here"


def test_status_leaves_out_what_is_missing_and_fails_on_an_error():
    status = {
        "url": "http://" + IP,
        "gone": {"s": "${schema.spec.s}"},
        "null": {"s": "${schema.spec.?s}"},
        "state": "${svc.metadata.name}",
        "conditions": [
            '${runtime.newCondition({type: "Up", '
            'status: runtime.condition(schema, "Ready").status})}'
        ],
    }
    assert expand(service(), status=status).status == {
        "url": Unknown(("svc.spec.clusterIP",)),
        "null": {},
        "conditions": [{"type": "Up", "status": "True"}],
    }
    [problem] = expand(status={"a": {"b": "${schema.spec.n / 0}"}}).problems
    assert (problem.verdict, problem.id, problem.path) == ("fails", "status", "a.b")


def test_an_instance_among_the_children_is_expanded_in_turn():
    inner = rgd(config_map("cm", {"k": "${schema.spec.s}"}), spec=SPEC, kind="Inner")
    outer = rgd(
        service(), {"id": "inner", "template": instance_of(inner, {"s": IP}, namespace=None)}
    )
    objects = [inner, outer, instance_of(outer)]
    _, nested = expand_all(objects, Observed(), catalog_of(objects))
    assert nested.unknowns == (RuntimeValue("cm", "data.k", ("svc.spec.clusterIP",)),)


def test_null_in_a_generated_kind_fails_unless_a_default_replaces_it():
    inner = rgd(spec=SPEC, kind="Inner")

    def problems(field):
        template = instance_of(inner, {field: "${dyn(null)}"})
        return expand({"id": "inner", "template": template}, catalog=catalog_of([inner])).problems

    assert [each.path for each in problems("s")] == ["spec.s"]
    assert problems("n") == ()


def test_an_rgd_that_creates_itself_without_end_fails():
    graph = rgd()
    twins = instance_of(graph, name="${schema.metadata.name}${x}")
    graph["spec"]["resources"] = [
        {"id": "again", "template": twins, "forEach": [{"x": "${['a', 'b']}"}]}
    ]
    *_, last = expand_all([graph, instance_of(graph)], Observed(), catalog_of([graph]))
    assert "more than 10 deep" in last.problems[0].why


@pytest.mark.parametrize(
    ("resources", "code", "path"),
    [
        (
            [config_map("a", {"k": "${b.kind}"}), config_map("b", {"k": "${a.kind}"})],
            "RGD_CYCLE",
            None,
        ),
        ([config_map("a"), config_map("a")], "RGD_MALFORMED", "spec.resources[1].id"),
        (
            [external("a", "${schema.kind}", name="a")],
            "RGD_MALFORMED",
            "spec.resources[0].externalRef",
        ),
        (["a"], "RGD_MALFORMED", "spec.resources[0]"),
        ([{"id": "a"}], "RGD_MALFORMED", "spec.resources[0].template"),
        ([external("a")], "RGD_MALFORMED", "spec.resources[0].externalRef.metadata"),
        (
            [config_map("a", includeWhen="${true}")],
            "RGD_MALFORMED",
            "spec.resources[0].includeWhen",
        ),
        ([config_map("a", readyWhen=[True])], "RGD_MALFORMED", "spec.resources[0].readyWhen"),
        ([config_map("a", forEach=["x"])], "RGD_MALFORMED", "spec.resources[0].forEach"),
        ([config_map("a", {"k": "${1 +}"})], "CEL_SYNTAX", "a.data.k"),
        ([config_map("a", {"k": "${HOME}"})], "CEL_UNKNOWN_NAME", "a.data.k"),
        ([config_map("a", {"k": "${1}"})], "CEL_TYPE", "a.data.k"),
        ([config_map("a", {"k": "n=${1}"})], "CEL_TYPE", "a.data.k"),
        ([config_map("a", includeWhen=["${1}"])], "CEL_TYPE", "a.includeWhen[0]"),
        (
            [config_map("a", readyWhen=["${has(schema.spec)}"])],
            "CEL_UNKNOWN_NAME",
            "a.readyWhen[0]",
        ),
    ],
)
def test_an_rgd_that_kro_cannot_build_is_refused_at_its_path(resources, code, path):
    with pytest.raises(RenderError) as raised:
        read_graph(rgd(*resources))
    assert [(each.code, each.path) for each in raised.value.diagnostics] == [(code, path)]
    assert code != "RGD_CYCLE" or "a -> b -> a" in str(raised.value)


def test_kros_own_rgds_get_kros_verdicts(shared_data):
    def verdict(path):
        text = (shared_data / "kro" / "rgds" / path).read_text()
        documents = filter(None, yaml.load_all(text, yaml.CSafeLoader))
        try:
            read_graph(next(x for x in documents if x["kind"] == "ResourceGraphDefinition"))
        except RenderError:
            return "refused"
        return "accepted"

    lines = (shared_data / "kro" / "verdicts.tsv").read_text().splitlines()
    expected = {row["path"]: row["0.9.3"] for row in csv.DictReader(lines, delimiter="\t")}
    assert {path: verdict(path) for path in expected} == expected
