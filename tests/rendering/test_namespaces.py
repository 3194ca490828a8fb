import json
import textwrap

import pytest

from tests.rendering.graphs import FULL, GRAPHS
from tests.support import composed, refusals, render_folder, render_text, write

NAMESPACE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}}


def names_in(objects):
    return [each["metadata"]["name"] for each in objects if each["kind"] == "Namespace"]


def record_of(instance):
    return json.loads(instance["metadata"]["annotations"]["typekro.io/hoisted-namespaces"])


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ('simple.Namespace(id="ns", name="a")', ["a"]),
        ('k8s.Namespace(id="ns", metadata={"name": spec.name})', ["app"]),
        (f'resource("ns", {NAMESPACE})', ["a"]),
        ('yaml_file("ns.json")', ["a"]),
        ('simple.Namespace(id="ns", name=f"{meta.namespace}-{meta.name}")', ["home-one"]),
        ('simple.Namespace(id="ns", name="a", include_when=not spec.on)', []),
        ('[simple.Namespace(id="ns", name=n) for n in [*spec.names, "p"] if n != "q"]', ["p"]),
        (
            "for p in spec.ports:\n    for h in p.hosts:\n"
            '        simple.Namespace(id="ns", name=h)',
            ["x", "y"],
        ),
    ],
)
def test_a_namespace_leads_and_is_never_in_the_rgd(tmp_path, body, wanted):
    write(tmp_path, {"ns.json": json.dumps(NAMESPACE)} if "yaml_file" in body else {})
    objects = render_text(tmp_path, composed(f"{body}\npod()", spec=FULL))
    *leading, rgd, instance = objects
    assert names_in(leading) == record_of(instance) == wanted
    assert len(leading) == len(wanted)
    assert [each["id"] for each in rgd["spec"]["resources"]] == ["app"]
    assert "created-by-rgd" not in json.dumps(objects)


def test_called_and_nested_compositions_bring_theirs(tmp_path):
    objects = render_text(tmp_path, composed(**GRAPHS["composed"], spec=FULL))
    assert names_in(objects) == record_of(objects[-1]) == ["one-db", "one-n-app", "one-own"]
    assert json.dumps(objects).count('"kind": "Namespace"') == 3


def test_instances_share_a_namespace_only_if_they_agree_on_it(tmp_path):
    body = 'simple.Namespace(id="ns", name="a", labels={"size": spec.size, "host": spec.host})'

    def source(size):
        second = f'instance(app, "two", spec={{"size": "{size}"}})'
        return composed(body, after=f'instance(app, "one", spec={{}})\n{second}')

    objects = render_text(tmp_path, source("s"))
    assert names_in(objects) == ["a"]
    assert objects[0]["metadata"]["labels"] == {"size": "s", "krender.dev/lifecycle": "plain"}
    assert refusals(tmp_path, source("l"))[0].code == "NAMESPACE_CONFLICT"


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("meta.uid", "UNRESOLVED_KRO_NAMESPACE_OWNERSHIP"),
        ("spec.names[0]", "UNRESOLVED_KRO_NAMESPACE_OWNERSHIP"),
        ("spec.name.upper()", "INVALID_NAME"),
    ],
)
def test_a_name_that_an_instance_cannot_settle_is_refused(tmp_path, name, code):
    assert refusals(tmp_path, composed(f'simple.Namespace(id="ns", name={name})'))[0].code == code


def test_an_rgd_with_namespaces_and_no_instance_warns(tmp_path):
    for body, wanted in (
        ('simple.Namespace(id="ns", name="a")', ["NAMESPACES_NOT_RENDERED"]),
        ("pod()", []),
    ):
        rendered = render_folder(write(tmp_path, {"app.py": composed(body, after="")}))
        assert [each.code for each in rendered.warnings] == wanted


def test_an_instance_written_in_yaml_gets_its_namespaces_too(tmp_path):
    instance = "{apiVersion: example.com/v1, kind: App, metadata: {name: y1}, spec: {name: b}}"
    source = composed('simple.Namespace(id="ns", name=spec.name)', after="")
    objects = render_text(write(tmp_path, {"one.yaml": instance}), source)
    assert names_in(objects) == record_of(objects[-1]) == ["b"]


def test_a_hand_written_rgd_is_left_as_it_is_and_warns(tmp_path):
    rgd = {"apiVersion": "kro.run/v1alpha1", "kind": "ResourceGraphDefinition"}
    rgd["metadata"] = {"name": "old"}
    rgd["spec"] = {"schema": {"apiVersion": "v1", "kind": "Old"}}
    rgd["spec"]["resources"] = [{"id": "ns", "template": NAMESPACE}]
    rendered = render_folder(
        write(tmp_path, {"app.py": composed("pod()"), "old.json": json.dumps(rgd)})
    )
    assert rgd in rendered.objects
    (warning,) = rendered.warnings
    assert warning.code == "NAMESPACE_IN_RGD"
    assert "adopt" in warning.fix


def test_a_nested_instance_brings_the_namespaces_of_its_loops(tmp_path):
    inner = """
        @composition(api_version="example.com/v1", kind="Inner")
        def inner(spec: Spec) -> None:
            for name in spec.names:
                simple.Namespace(id="ns", name=name)
    """
    source = composed('instance(inner, "in", id="inner", spec=spec)', spec=FULL)
    objects = render_text(tmp_path, source + textwrap.dedent(inner))
    assert names_in(objects) == record_of(objects[-1]) == ["p", "q"]


def test_an_instance_comes_after_its_namespace(tmp_path):
    body = 'simple.Namespace(id="a", name="a", annotations={"argocd.argoproj.io/sync-wave": "9"})'
    notes = render_text(tmp_path, composed(body))[-1]["metadata"]["annotations"]
    assert notes["argocd.argoproj.io/sync-wave"] == "10"
    early = composed(body, after='instance(app, "one", spec={}, wave=4)')
    assert refusals(tmp_path, early)[0].code == "WAVE_ORDER"
