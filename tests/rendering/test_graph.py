"""What each part of the graph renders to, and what kro then makes of it."""

import base64
import hashlib
import textwrap

import pytest

from krender.core.diagnostics import RenderError
from krender.pipeline import render_composition
from tests.rendering.graphs import FULL, GAUGE, GRAPHS, READS_A_GAUGE, WIDGET
from tests.support import (
    children_in,
    composed,
    container_of,
    expansion_of,
    refusals,
    render_folder,
    render_text,
    resources_in,
    rgd_in,
    write,
)

GATE = {"feature_gates": ["CELOmitFunction"]}


def children(tmp_path, name, spec, **settings):
    objects = render_text(tmp_path, composed(**GRAPHS[name], spec=spec), **settings)
    return children_in(objects)


def data_of(objects):
    return {each["metadata"]["name"]: each.get("data") for each in objects}


@pytest.mark.parametrize("settings", [{}, GATE], ids=["no gate", "omit gate"])
def test_an_absent_optional_is_left_out_and_never_null(tmp_path, settings):
    made = children(tmp_path, "optionals", {}, **settings)
    (app,), (bare,) = made["app"], made["bare"]
    assert "replicas" not in app["spec"]
    assert container_of(app) == {"name": "one", "image": "i", "args": ["a"], "env": []}
    assert bare["spec"] == {"containers": [{"name": "c", "image": "i", "ports": []}]}

    made = children(tmp_path, "optionals", FULL, **settings)
    (app,), (bare,) = made["app"], made["bare"]
    assert app["spec"]["replicas"] == 3
    assert app["metadata"]["labels"] == {"team": "blue", "size": "s", "app": "one"}
    assert container_of(app)["args"] == ["a", "example.com", "p", "q"]
    assert container_of(app)["env"][1] == {"name": "LIMIT", "value": "3"}
    assert bare["spec"]["securityContext"] == {"runAsUser": 3}


def test_omit_is_written_only_where_the_target_has_the_gate(tmp_path):
    source = composed("pod(replicas=spec.limit)")
    spec = resources_in(render_text(tmp_path, source, **GATE))["app"]["template"]["spec"]
    assert spec["replicas"] == "${has(schema.spec.limit) ? schema.spec.limit : omit()}"
    spec = resources_in(render_text(tmp_path, source))["app"]["template"]["spec"]
    assert spec.startswith('${dyn({?"replicas": schema.spec.?limit, ')


def test_the_reader_of_a_conditional_resource_stays(tmp_path):
    assert data_of(children(tmp_path, "outliving", {})["reader"]) == {"one": {"k": "none"}}
    made = children(tmp_path, "outliving", FULL)
    assert data_of(made["reader"]) == {"one": {"k": "example.com"}}


def test_a_reader_under_the_same_condition_keeps_include_when(tmp_path):
    body = 'if spec.on:\n    a = config("a", {"k": "v"})\n    config("b", a.data)'
    for each in resources_in(render_text(tmp_path, composed(body))).values():
        assert each["includeWhen"] == ["${schema.spec.on}"]
        assert "forEach" not in each


def test_a_conditional_resources_name_is_no_dependency(tmp_path):
    body = (
        'a = config("a", name=spec.name, include_when=spec.on)\nconfig("b", {"k": a.metadata.name})'
    )
    objects = render_text(tmp_path, composed(body))
    assert resources_in(objects)["b"]["template"]["data"] == {"k": "${schema.spec.name}"}
    assert list(children_in(objects)) == ["b"]


def test_loops_flatten_filter_and_collect(tmp_path):
    made = children(tmp_path, "loops", FULL)
    assert data_of(made["base"]) == {"one-a": {"note": "n", "n": "80"}, "one-b": {"n": "0"}}
    assert data_of(made["host"]) == {"one-a-x": {"n": "80", "first": "p"}}
    assert data_of(made["all"]) == {"one": {"names": "one-a-x", "n": "2"}}
    assert data_of(children(tmp_path, "loops", {})["all"]) == {"one": {"names": "", "n": "0"}}


def test_text_reaches_the_child_unchanged(tmp_path):
    script = 'echo "${HOME}" $${x} $(date) \\ ${unclosed\n\x1b\u2028 é 😀'
    made = children(tmp_path, "text", FULL)
    assert made["text"][0]["data"] == {"plain": script, "mixed": f"{script}$app$"}
    assert made["copy"][0]["data"] == {"k": "YXBw"}
    assert made["free"][0]["data"].items() >= {"text": "True 2", "deep": "1", "big": "True"}.items()


def test_a_called_composition_is_inlined_under_its_id(tmp_path):
    objects = render_text(tmp_path, composed(**GRAPHS["composed"], spec=FULL))
    rgds = [each for each in objects if each["kind"] == "ResourceGraphDefinition"]
    assert [each["metadata"]["name"] for each in rgds] == ["inner", "app"]
    assert list(resources_in(rgds[1:])) == ["dbPvc", "dbUser", "extra", "own", "names"]
    made = children_in(objects)
    assert [each["metadata"]["name"] for each in made["dbUser"]] == ["u", "v"]
    record = made["extra"][0]["metadata"]["annotations"]["typekro.io/hoisted-namespaces"]
    assert record == '["one-n-app"]'


def test_a_composition_cannot_contain_itself(tmp_path):
    (found,) = refusals(tmp_path, composed('app(spec, id="again")'))
    assert (found.code, found.message.rpartition(": ")[2]) == ("DEPENDENCY_CYCLE", "App -> App")


def test_a_cycle_prints_as_a_chain(tmp_path):
    body = "\n".join(f'config("{a}", cel.expr("{b}.data"))' for a, b in ("ac", "ba", "cb"))
    assert refusals(tmp_path, composed(body))[0].message.endswith("a -> c -> b -> a")


def test_depends_on_makes_kro_wait(tmp_path):
    objects = render_text(tmp_path, composed('config("b", depends_on=[pod(), None])'))
    assert expansion_of(objects).dependencies["b"] == ("app",)


def test_a_jobs_pods_go_with_it(tmp_path):
    body = """
        simple.Job(id="a", name="a", image="i")
        job = {"template": {"spec": {"containers": [{"name": "c"}], "restartPolicy": "Never"}}}
        k8s.Job(id="b", metadata={"name": "b", "finalizers": ["foregroundDeletion"]}, spec=job)
    """
    for each in resources_in(render_text(tmp_path, composed(body))).values():
        assert each["template"]["metadata"]["finalizers"] == ["foregroundDeletion"]


def test_every_simple_kind_renders(tmp_path):
    made = children(tmp_path, "kinds", FULL)
    assert len({objects[0]["kind"] for objects in made.values()}) == 12
    assert made["ingress"][0]["spec"]["tls"] == [
        {"hosts": ["example.com"], "secretName": "example.com"}
    ]
    assert made["svc"][0]["spec"]["selector"] == {"app": "one"}
    assert made["hpa"][0]["spec"]["scaleTargetRef"]["name"] == "one"


def test_printer_columns_take_their_types_from_the_models(tmp_path):
    columns = 'Column("N", ".spec.count"), Column("Age", ".metadata.creationTimestamp", wide=True)'
    objects = render_text(tmp_path, composed("pod()", options=f"printer_columns=[{columns}]"))
    assert rgd_in(objects)["spec"]["schema"]["additionalPrinterColumns"] == [
        {"name": "N", "type": "integer", "jsonPath": ".spec.count"},
        {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp", "priority": 1},
    ]
    wrong = composed("pod()", options='printer_columns=[Column("N", ".spec.cont")]')
    assert refusals(tmp_path, wrong)[0].fix == "did you mean `count`?"


@pytest.mark.parametrize(
    ("body", "code"),
    [("pod()", "INVALID_NAMESPACE"), ("pod(namespace=meta.namespace)", "UNKNOWN_FIELD")],
)
def test_a_cluster_scoped_instance_has_no_namespace_to_give(tmp_path, body, code):
    around = {"options": 'scope="Cluster"', "after": 'instance(app, "one", spec={})'}
    assert refusals(tmp_path, composed(body, **around))[0].code == code
    assert render_text(tmp_path, composed("pod(namespace=spec.name)", **around))


def test_the_two_builder_form_gives_the_same_rgd(tmp_path):
    one = composed(
        "web = pod(replicas=spec.count if spec.on else 1, name=meta.name)\n"
        "return Status(up=web.status.readyReplicas > 0)",
        status="up: bool",
    )
    two = one[: one.index("@composition")] + (
        'app = resource_graph(api_version="example.com/v1", kind="App", spec=Spec, status=Status,\n'
        '    resources=lambda s: {"app": pod(name=s.metadata.name,\n'
        "        replicas=s.spec.count if s.spec.on else 1)},\n"
        '    status_builder=lambda s, r: Status(up=r["app"].status.readyReplicas > 0))'
    )
    assert repr(rgd_in(render_text(tmp_path, one))) == repr(rgd_in(render_text(tmp_path, two)))


def test_a_custom_kind_is_checked_against_its_crd(tmp_path):
    def widget(spec):
        head = '"apiVersion": "example.org/v1", "kind": "Widget", "metadata": {"name": "w"}'
        return composed(f'resource("w", {{{head}, "spec": {spec}}})')

    unchecked = render_folder(write(tmp_path, {"app.py": widget({"sise": 1})}))
    assert [each.code for each in unchecked.warnings] == ["NO_SCHEMA"]
    write(tmp_path, {"krender.toml": 'crds = ["crds"]', "crds/widget.yaml": WIDGET})
    for spec, code in (({"sise": 1}, "UNKNOWN_FIELD"), ({}, "MISSING_FIELD")):
        assert [each.code for each in refusals(tmp_path, widget(spec))] == [code]
    assert not render_folder(write(tmp_path, {"app.py": widget({"size": 1})})).warnings


def test_every_problem_is_reported_at_the_line_of_its_key(tmp_path):
    body = """
        simple.Deployment(
            id="a",
            name="a",
            image=spec.count,
            resources={"limit": {}},
        )
        simple.ConfigMap(id="b", name="b", data={"k": 1})
    """
    lines = [each.source_line()[:16] for each in refusals(tmp_path, composed(body))]
    assert lines == ["image=spec.count", 'resources={"limi', "simple.ConfigMap"]


@pytest.mark.parametrize(
    ("body", "bad", "good", "code"),
    [
        ("pod(image=spec.names[0])", {}, {"names": ["a"]}, "INSTANCE_HANGS"),
        ("pod(replicas=4 // spec.count)", {"count": 0}, {}, "INSTANCE_FAILS"),
        ('[config("a", name=n) for n in spec.names]', {"names": ["a", "a"]}, {}, "INSTANCE_FAILS"),
        ("pod()", {"count": "2"}, {"count": 2}, "MODEL_INVALID_VALUE"),
    ],
)
def test_an_instance_that_would_not_run_is_refused(tmp_path, body, bad, good, code):
    (found,) = refusals(tmp_path, composed(body, spec=bad))
    assert (found.code, found.source_line()[:8]) == (code, "instance")
    assert render_text(tmp_path, composed(body, spec=good))


def test_a_value_kept_from_another_composition_is_refused(tmp_path):
    other = """
        @composition(api_version="example.com/v1", kind="Other")
        def other(spec: Spec) -> None:
            pod(image=KEPT[0])
    """
    source = composed("KEPT.append(spec.name)\npod()", before="KEPT = []", after=other)
    assert refusals(tmp_path, source)[0].code == "OUTSIDE_STATE_CHANGED"
    assert render_text(tmp_path, source.replace("append(spec.name)", 'append("i")'))


def test_a_secrets_value_is_never_shown(tmp_path):
    for body in (
        'simple.Secret(id="a", name="a", data={"k": "hunter 2"})',
        'simple.Secret(id="a", name="a", string_data={"k": "hunter 2" + spec.host})',
        'password = int("hunter 2")',
        'simple.Secret(id="a", name="a", data={\n    "k": "hunter 2" + spec.host,\n})',
    ):
        assert "hunter" not in "".join(map(str, refusals(tmp_path, composed(body))))


def test_the_first_of_several_mistakes_is_named_whatever_the_hash_seed(tmp_path):
    names = [f"n{n}" for n in range(40)]
    inner = "@composition(api_version='example.com/v1', kind='Inner')\n"
    inner += "def inner(spec: Port) -> None: pod()"
    body = f"instance(inner, 'a', id='a', spec={dict.fromkeys(names, 1)})"
    assert refusals(tmp_path, composed(body, after=inner))[0].path == "spec.n0"
    body = f"return Status(conditions=[Condition(type=n) for n in {names} * 2])"
    [found] = refusals(tmp_path, composed(body, status="conditions: list[Condition]"))
    assert "`n0` is in it twice" in found.message


def test_a_nested_instance_is_waited_for(tmp_path):
    objects = render_text(tmp_path, composed(**GRAPHS["composed"]))
    inner = {"apiVersion": "example.com/v1", "kind": "Inner"}
    inner["metadata"] = {"name": "one", "namespace": "home", "generation": 2}

    def is_ready(state, *conditions):
        status = {"state": state, "conditions": list(conditions), "users": [], "firstName": "a"}
        children = expansion_of(objects, [inner | {"status": status}]).children
        return next(each.ready for each in children if each.id == "own")

    ready = {"type": "Ready", "status": "True", "observedGeneration": 2}
    assert (is_ready("ACTIVE", ready), is_ready("ACTIVE")) == (True, True)
    assert not is_ready("IN_PROGRESS")
    assert not is_ready("ACTIVE", ready | {"observedGeneration": 1})
    assert not is_ready("ACTIVE", ready | {"status": "False"})


def test_ready_when_reads_fields_as_plain_json_has_them(tmp_path):
    objects = render_text(write(tmp_path, {"crd.yaml": GAUGE}), composed(READS_A_GAUGE))
    assert "__dash__" not in resources_in(objects)["w"]["readyWhen"][0]
    assert expansion_of(objects).children[0].ready is True


@pytest.mark.parametrize(
    ("body", "key", "value", "code"),
    [
        ('simple.Namespace(id="a", name="a", ', "typekro.io/created-by-rgd", "a", "RESERVED_KEY"),
        ('config("a", ', "kro.run/deletion-policy", "Orphaned", "ORPHANED_NOT_HONOURED"),
        ('config("a", ', "a", "\x85", "INVALID_VALUE"),
    ],
)
def test_what_a_template_may_not_hold_cannot_come_from_the_spec(tmp_path, body, key, value, code):
    body += "annotations=spec.labels)"
    assert refusals(tmp_path, composed(body, spec={"labels": {key: value}}))[0].code == code
    assert render_text(tmp_path, composed(body, spec={"labels": {"a": "b"}}))


def test_a_failing_instances_values_are_never_shown(tmp_path):
    source = composed("pod(replicas=int(spec.name))", spec={"name": "hunter 2"})
    assert "hunter" not in "".join(map(str, refusals(tmp_path, source)))


def test_kros_own_functions(tmp_path):
    data = children(tmp_path, "functions", FULL)["made"][0]["data"]
    wanted = {"team": "red", "names": "b,app", "parsed": "1.5", "plain": "app"}
    assert data.items() >= wanted.items()
    assert data["digests"].split()[0] == base64.b64encode(hashlib.md5(b"app").digest()).decode()


def test_cel_omit_needs_the_gate(tmp_path):
    source = composed("pod(replicas=1 if spec.on else cel.omit())")
    assert refusals(tmp_path, source)[0].code == "KRO_TOO_OLD"
    assert "replicas" not in children_in(render_text(tmp_path, source, **GATE))["app"][0]["spec"]


def test_raw_cel_in_an_inlined_composition_keeps_to_its_own_ids(tmp_path):
    def source(text):
        inner = f"""
            @composition(api_version="example.com/v1", kind="Inner")
            def inner(spec: Spec) -> None:
                config("a", {{"k": "v"}})
                config("b", cel.expr({text!r}))
        """
        return composed('inner(spec, id="db")') + textwrap.dedent(inner)

    assert children_in(render_text(tmp_path, source("a.data")))["dbB"][0]["data"] == {"k": "v"}
    assert refusals(tmp_path, source("schema.spec.labels"))[0].code == "CEL_SCHEMA_INLINED"


def test_a_composition_that_was_not_rewritten_is_refused():
    exec(composed("pod()", after=""), names := {"__name__": "plain"})
    with pytest.raises(RenderError, match="NOT_REWRITTEN"):
        render_composition(names["app"], {})
