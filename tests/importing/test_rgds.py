"""An RGD as a composition: what it reads like, and that it behaves alike."""

import pytest

from krender.core.diagnostics import RenderError
from krender.core.objects import annotations, identity, is_namespace, labels
from krender.core.yamlio import dump_all
from krender.importing import natural
from krender.importing.expressions import Writer
from krender.rgd.reader import read_graph
from tests.importing.generated import generated_rgd
from tests.importing.support import imported, round_trip, sample
from tests.rgd_support import config_map, deployment, external, instance_of, obj, rgd, service
from tests.support import children_in, render_text, rgd_in

SPEC = {
    "name": "string | default=app",
    "count": "integer | default=3",
    "on": "boolean | default=true",
    "host": "string",
    "names": '[]string | default=["a"]',
}
FORMS = {
    "${schema.spec.name}-${string(schema.spec.count + 1)}": 'f"{spec.name}-{spec.count + 1}"',
    '${schema.spec.on ? "a" : schema.spec.name}': '"a" if spec.on else spec.name',
    '${schema.spec.?host.orValue("x")}': 'spec.host if spec.host is not None else "x"',
    '${schema.spec.names.map(n, n + "!").join(",")}': '",".join([n + "!" for n in spec.names])',
    "${schema.metadata.namespace}": "meta.namespace",
    '${"${HOME}"} and $$': '"${HOME} and $$"',
    # Python's own operators would give other results for these.
    "${string(schema.spec.count / 2)}": 'cel.expr("string(schema.spec.count / 2)", type=str)',
    "${string(schema.spec.on)}": 'cel.expr("string(schema.spec.on)", type=str)',
    "${schema.spec.names[schema.spec.count - 1]}": '"schema.spec.names[schema.spec.count - 1]"',
    "${string(app.status.readyReplicas)}": "str(cel.awaited(app.status.readyReplicas))",
    # The inner variable has the name that krender gives an outer one.
    '${schema.spec.names.map(_a, [1, 2].map(_b, _a).join("/")).join(" ")}': "cel.expr(",
}


def namespace(id="ns", name="${schema.spec.name}"):
    return {"id": id, "template": obj("Namespace", name)}


def codes(*objects, **settings):
    with pytest.raises(RenderError) as caught:
        imported(objects, **settings)
    return caught.value.codes


def test_each_expression_takes_its_most_natural_exact_form(tmp_path):
    maps = [config_map(f"c{n}", {"k": text}) for n, text in enumerate(FORMS)]
    python, _ = round_trip(tmp_path, dump_all([rgd(deployment(), *maps, spec=SPEC)]))
    for block, expected in zip(python.split("k8s.ConfigMap(")[1:], FORMS.values(), strict=True):
        assert expected in block


def test_conditions_loops_and_optional_fields(tmp_path):
    python, _ = round_trip(tmp_path, sample("flow"), rounds=6)
    assert python.index("cache = k8s.Service(") < python.index('id="reader"')
    for expected in (
        "    if spec.cache:\n",
        "    for zone in spec.zones:\n        for tier in spec.tiers:\n",
        "for index in range(len(spec.zones)):",
        "name: str = Field(crd_required=False)",
        "token: str | None = None",
        '"token": cel.awaited(spec.token)',
        'and any(\n                c.type == "Available" and c.status == "True"\n',
        # None would take the field's type out of the CRD.
        'cache_ip=cel.expr("cache.spec.clusterIP", type=str, guarded=False)',
    ):
        assert expected in python


def test_awkward_names_and_the_rgds_own_metadata(tmp_path):
    python, (definition, instance) = round_trip(tmp_path, sample("names"))
    assert "lambda_ = k8s.ConfigMap(" in python and "k8s_ = k8s.ConfigMap(" in python
    assert labels(definition)["team"] == "platform"
    assert annotations(definition)["argocd.argoproj.io/sync-wave"] == "-3"
    schema = definition["spec"]["schema"]
    assert schema["metadata"] == {"labels": {"tier": "gold"}}
    assert schema["additionalPrinterColumns"][0]["priority"] == 1
    assert (instance["spec"]["from"], instance["spec"]["with-dash"]) == ("here", "dashed")


def test_namespaces_are_hoisted_with_a_warning(tmp_path):
    _, objects = round_trip(tmp_path, sample("tenants"))
    names = [identity(each).name for each in objects if is_namespace(each)]
    assert names == ["blue-dev", "team-blue", "team-blue-sandbox"]
    warnings = imported(sample("tenants")).warnings
    assert [each.code for each in warnings] == ["IMPORT_HOISTS_NAMESPACE"] * 3


def test_a_mention_that_is_never_read_stays_a_dependency(tmp_path):
    waiting = config_map("c", {"k": '${true ? "a" : svc.metadata.name}'})
    _, objects = round_trip(tmp_path, dump_all([rgd(waiting, service())]))
    assert read_graph(rgd_in(objects)).resources["c"].dependencies == ("svc",)


@pytest.mark.parametrize(
    "seeds",
    [
        pytest.param(range(1), id="one"),
        pytest.param(range(1, 200), marks=pytest.mark.exhaustive, id="many"),
    ],
)
def test_random_expressions_behave_alike(seeds, tmp_path):
    refused = []
    for seed in seeds:
        print(seed)
        try:
            round_trip(tmp_path, generated_rgd(seed, 10), rounds=4)
        except RenderError as error:
            refused += error.codes
    # Now and then a condition contradicts itself, and the tracer leaves less than was written.
    assert {*refused} <= {"IMPORT_NOT_EXACT"} and len(refused) <= len(seeds) // 50


def test_a_wrong_translation_falls_back_to_cel(monkeypatch):
    given = [rgd(config_map("c", {"k": "${schema.spec.name.upperAscii()}"}), spec=SPEC)]
    assert "spec.name.upper()" in imported(given).python
    monkeypatch.setitem(natural._METHODS, "upperAscii", "lower")
    assert 'cel.expr("schema.spec.name.upperAscii()", type=str)' in imported(given).python


def test_what_stays_wrong_is_refused_at_its_line(monkeypatch, tmp_path):
    given = rgd(config_map("c", {"k": "${string(schema.spec.on)}"}), spec=SPEC)
    (file := tmp_path / "in.yaml").write_text(text := dump_all([given]))
    monkeypatch.setattr(Writer, "raw", lambda *_: '"true"')
    with pytest.raises(RenderError) as caught:
        imported(text, file=file)
    (problem,) = caught.value.diagnostics
    assert (problem.code, problem.path) == ("IMPORT_NOT_EXACT", "c.data.k")
    assert "string(schema.spec.on)" in text.splitlines()[problem.location.line - 1]


COLUMN = {"name": "N", "type": "string", "jsonPath": ".spec.name"}


@pytest.mark.parametrize(
    ("code", "refused", "near_miss"),
    [
        (
            "HOISTED_NAMESPACE_REFERENCE",
            rgd(namespace(), config_map("c", {"k": "${ns.metadata.uid}"}), spec=SPEC),
            rgd(namespace(), config_map("c", {"k": "${ns.metadata.name}"}), spec=SPEC),
        ),
        (
            "HOIST_WEAKENED_STATUS_FIELD",
            rgd(namespace(), service(), spec=SPEC, status={"at": "${ns.metadata.name}"}),
            rgd(namespace(), service(), spec=SPEC, status={"at": "${svc.metadata.namespace}"}),
        ),
        (
            "UNRESOLVED_KRO_NAMESPACE_OWNERSHIP",
            rgd(service(), namespace(name="${svc.metadata.uid}")),
            rgd(service(), namespace(name="fixed")),
        ),
        (
            "MODEL_INVALID_OPTION",
            rgd(service(), spec={"two words": "string"}),
            rgd(service(), spec={"two.words": "string"}),
        ),
        (
            "IMPORT_NOT_EXACT",
            rgd(service(), additionalPrinterColumns=[{**COLUMN, "priority": 2}]),
            rgd(service(), additionalPrinterColumns=[{**COLUMN, "priority": 0}]),
        ),
        (
            "CEL_UNKNOWN_FIELD",
            rgd(service(), status={"ip": "${svc.status.clusterIP}"}),
            rgd(service(), status={"ip": "${svc.spec.clusterIP}"}),
        ),
    ],
)
def test_refusals(code, refused, near_miss):
    assert set(codes(refused)) == {code}
    assert "@composition(" in imported([near_miss]).python


def test_an_instance_is_held_to_its_rgd():
    definition = rgd(config_map("c", name="${schema.spec.host}"), spec=SPEC)
    assert codes(definition, instance_of(definition)) == ["MODEL_MISSING_FIELD"]
    assert codes(definition, instance_of(definition, {"host": "a", "hots": "b"})) == [
        "MODEL_UNKNOWN_FIELD"
    ]
    assert 'DemoSpec(host="a")' in imported([definition, instance_of(definition, {"host": "a"})])[0]


def test_what_needs_a_later_kro_or_a_gate(tmp_path):
    omitting = config_map("c", {"k": '${schema.spec.on ? "a" : omit()}'})
    selecting = external("all", selector={"matchLabels": "${{'app': schema.spec.name}}"})
    others = external("whole", selector="${schema.spec.pods}"), external("every", selector={})
    fields = SPEC | {"pods": {"matchLabels": "map[string]string | default={}"}}
    definition = rgd(omitting, selecting, *others, spec=fields, shortNames=["dm"])
    settings = {"kro_version": "0.9.4", "feature_gates": ["CELOmitFunction"]}
    assert codes(definition)
    _, objects = round_trip(tmp_path, dump_all([definition]), **settings)
    assert rgd_in(objects)["spec"]["schema"]["shortNames"] == ["dm"]


def test_an_artifact_of_unknown_name_keeps_its_key(tmp_path):
    first, second = "r_" + "a" * 64, "o_" + "b" * 64
    image = f"${{schema.spec.typekroArtifactBindings.{first}.{second}}}"
    fields = {"typekroArtifactBindings": "map[string]map[string]string"}
    definition = rgd(
        config_map("c", {"image": image, "end": image[:-1] + ".substring(1)}"}), spec=fields
    )
    spec = {"typekroArtifactBindings": {first: {second: "nginx"}}}
    objects = render_text(tmp_path, imported([definition, instance_of(definition, spec)]).python)
    assert objects[-1]["spec"] == spec
    assert children_in(objects)["c"][0]["data"] == {"image": "nginx", "end": "ginx"}


def test_a_dump_of_the_cluster_imports_as_what_was_written():
    definition = rgd(service())
    written = [definition, instance_of(definition)]
    added = {
        "uid": "1",
        "resourceVersion": "7",
        "creationTimestamp": "2020-01-01T00:00:00Z",
        "finalizers": ["kro.run/finalizer"],
        "labels": {"kro.run/owned": "true"},
        "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}"},
    }
    live = [{**x, "metadata": x["metadata"] | added, "status": {"state": "x"}} for x in written]
    assert imported(live) == imported(written)


def test_what_is_left_out_is_told():
    definition = rgd(service(), status={"state": "${svc.metadata.name}"})
    definition["metadata"]["annotations"] = {"kro.run/allow-breaking-changes": "true"}
    instance = instance_of(definition)
    instance["metadata"]["annotations"] = {"typekro.io/hoisted-namespaces": '["gone"]'}
    python, warnings = imported([definition, instance])
    assert [each.code for each in warnings] == ["IMPORT_LEFT_OUT"] * 3
    assert "state" not in python and "breaking" not in python


def test_constants_in_the_status_import_and_import_again(tmp_path):
    status = {
        "tier": '${cel.bind(_a, schema.metadata.name, "web")}',
        "conditions": ['${runtime.newCondition({type: "Up", status: "True"})}'],
    }
    _, objects = round_trip(tmp_path, dump_all([rgd(config_map("cm"), status=status)]), rounds=1)
    assert "newCondition" in imported(objects).python
