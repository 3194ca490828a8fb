"""`yaml_file`: what it reads, its ids, its overrides and the lines of its errors."""

import json
import textwrap
from pathlib import Path

import pytest

from krender.core.diagnostics import RenderError
from tests.cli_support import config_map_yaml
from tests.support import (
    children_in,
    container_of,
    refusals,
    render_folder,
    render_text,
    resources_in,
    write,
)

WEB = """\
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports: [{port: 80}]
  selector: {app: web}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  creationTimestamp: null
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: nginx
          env:
            - {name: A, value: a}
            - {name: B, value: b}
"""
POD = "spec.template.spec.containers[web]"
A, B = {"name": "A", "value": "a"}, {"name": "B", "value": "b"}


COMPOSITION = """\
from krender import Field, Model, Override, composition, instance, simple, yaml_file
POD = "{pod}"

class Spec(Model):
    name: str = "app"
    on: bool = False
    count: int = 2
    host: str | None = None
    names: list[str] = Field(default_factory=list)

@composition(api_version="example.com/v1", kind="App")
def app(spec: Spec) -> None:
{body}

instance(app, "one", namespace="home", spec={spec})
"""


def composed(body, spec=None):
    """Smaller than the shared one, which takes longer to load than most of these tests to run."""
    body = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    return COMPOSITION.format(pod=POD, body=body, spec=spec or {})


def at_module_level(call):
    return f"from krender import *\n{call}"


def names(objects):
    return sorted(each["metadata"]["name"] for each in objects)


def warnings_of(folder, source):
    return render_folder(write(folder, {"app.py": source})).warnings


def place(diagnostic):
    return diagnostic.code, Path(diagnostic.location.file).name, diagnostic.location.line


def overriding(fields, key="deploymentWeb"):
    return f'yaml_file("web.yaml", overrides={{"{key}": {fields}}})'


@pytest.mark.parametrize(
    ("path", "taken", "left_out"),
    [
        ("m/a.yaml", "a", None),
        ("m/../m/[x].yaml", "x", None),
        ("m", "abcx", "m/deep/d.yaml"),
        ("m/*.yaml", "ax", "m/b.yml"),
        ("m/**/*.y*ml", "abdx", None),
        ("m/**", "abcdx", None),
        ("m/*", "abcdx", None),
        ("m/*/", "d", None),
    ],
)
def test_what_a_path_takes_and_what_it_leaves_out(tmp_path, path, taken, left_out):
    item = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}
    files = {"m/a.yaml": "a", "m/b.yml": "b", "m/deep/d.yaml": "d", "m/[x].yaml": "x"}
    write(tmp_path, {file: config_map_yaml(name) for file, name in files.items()})
    write(tmp_path, {"m/README.md": "Mind the apiVersion.", "m/start.sh": "true"})
    write(tmp_path, {"m/c.json": json.dumps({"apiVersion": "v1", "kind": "List", "items": [item]})})
    rendered = render_folder(write(tmp_path, {"app.py": at_module_level(f"yaml_file({path!r})")}))
    assert names(rendered.objects) == list(taken)
    assert [(x.code, left_out in x.message) for x in rendered.warnings] == (
        [("YAML_LEFT_OUT", True)] if left_out else []
    )


def test_a_glob_follows_each_link_once(tmp_path):
    write(tmp_path, {"m/a.yaml": config_map_yaml("a"), "other/b.yaml": config_map_yaml("b")})
    for name, target in {"x": ".", "y": ".", "z": "../other"}.items():
        (tmp_path / "m" / name).symlink_to(target)
    assert names(render_text(tmp_path, at_module_level('yaml_file("m/**/*.yaml")'))) == ["a", "b"]
    (tmp_path / "m/out").symlink_to(tmp_path.parent)
    (found,) = refusals(tmp_path, at_module_level('yaml_file("m/**/*.yaml")'))
    assert place(found) == ("OUTSIDE_ROOT", "out", 0)


def test_a_glob_does_not_skip_a_folder_that_it_cannot_read(tmp_path, monkeypatch):
    def iterdir(folder, real=Path.iterdir):  # root may read any
        if folder.name == "shut":
            raise PermissionError(13, "Permission denied")
        return real(folder)

    write(tmp_path, {"m/a.yaml": config_map_yaml("a"), "m/shut/b.yaml": config_map_yaml("b")})
    monkeypatch.setattr(Path, "iterdir", iterdir)
    (found,) = refusals(tmp_path, at_module_level('yaml_file("m/**/*.yaml")'))
    assert (found.code, "`shut`" in found.message) == ("FILE_UNREADABLE", True)


def test_a_file_that_another_call_reads_is_not_left_out(tmp_path):
    write(tmp_path, {"m/a.yaml": config_map_yaml("a"), "m/deep/b.yaml": config_map_yaml("b")})
    write(tmp_path, {"m/deep2/values.yaml": "replicas: 2"})
    assert not warnings_of(tmp_path, at_module_level('yaml_file("m")\nyaml_file("m/deep")'))


@pytest.mark.parametrize(
    ("call", "code", "advice"),
    [
        ('"https://example.com/a.yaml"', "YAML_IS_REMOTE", "commit"),
        ('"git:github.com/a/b/c.yaml"', "YAML_IS_REMOTE", "commit"),
        ('"web.yml"', "YAML_NOT_FOUND", "did you mean `web.yaml`"),
        (r'"m\\a.yaml"', "YAML_NOT_FOUND", "`/`"),
        ('"m/*.{yaml,yml}"', "YAML_NOT_FOUND", "no braces"),
        ('""', "YAML_NOT_FOUND", "path"),
        (r'"a\0"', "YAML_NOT_FOUND", "path"),
        ('"m/empty.yaml"', "YAML_NOT_FOUND", "path"),
        ('"../**/*.yaml"', "OUTSIDE_ROOT", "krender.toml"),
        ('"m/renamed.yaml"', "YAML_IS_KUSTOMIZATION", "kustomization.yaml"),
        ('["web.yaml"]', "TYPE_MISMATCH", "one path"),
        ('f"{spec.name}.yaml"', "UNTRANSLATABLE", "each branch"),
        ('"web.yaml", namespace=3', "TYPE_MISMATCH", "str()"),
        ('"web.yaml"); yaml_file("web.yaml"', "DUPLICATE_ID", "this call"),
        (
            '"web.yaml", overrides={"serviceWeb": Override() if spec.on else {}}',
            "UNTRANSLATABLE",
            "inside it",
        ),
        ('"web.yaml", wave=1', "INVALID_WAVE", "depends_on"),
        ('"web.yaml", id="my-app"', "INVALID_ID", "myApp"),
        ('"web.yaml", exclude=["serviceWbe"]', "UNKNOWN_YAML_ID", "serviceWeb"),
        ('"web.yaml", overrides={"web": {}}', "UNKNOWN_YAML_ID", "serviceWeb"),
        ('"web.yaml", overrides={"serviceWeb": 3}', "TYPE_MISMATCH", "dict"),
        ('"web.yaml")["serviceweb"]; (1', "UNKNOWN_YAML_ID", "did you mean `serviceWeb`"),
    ],
)
def test_a_bad_call_is_refused(tmp_path, call, code, advice):
    renamed = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization"
    write(tmp_path, {"web.yaml": WEB, "m/empty.yaml": "# soon\n---\n", "m/renamed.yaml": renamed})
    found = refusals(tmp_path, composed(f"yaml_file({call})"))[0]
    assert found.code == code
    assert advice in found.fix
    assert found.location.line


def test_values_mean_what_they_mean_to_kubectl(tmp_path):
    text = """
        apiVersion: v1
        kind: Namespace
        metadata: {name: shop, namespace: ignored}
        ---
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: c, namespace: shop, uid: x, resourceVersion: "7", annotations: }
        immutable: yes
        data: {day: 2024-01-01, time: 22:22, on: "${schema.spec.name}", unset: }
    """
    objects = render_text(write(tmp_path, {"a.yaml": text}), composed('yaml_file("a.yaml")'))
    assert [each["kind"] for each in objects] == ["Namespace", "ResourceGraphDefinition", "App"]
    ((made,),) = children_in(objects).values()
    assert made["metadata"] == {"name": "c", "namespace": "shop"}
    assert made["immutable"] is True
    assert made["data"] == {"day": "2024-01-01", "time": "22:22", "true": "${schema.spec.name}"}


def test_ids_do_not_change_when_files_are_added(tmp_path):
    long = "very-long-" * 7
    twice = config_map_yaml("same") + "---\n" + config_map_yaml("same").replace("default", "b-c")
    files = {"m/m.yaml": twice, "m/n.yaml": config_map_yaml("my-app.v2")}
    write(tmp_path, files | {"m/o.yaml": config_map_yaml(long + "a")})
    before = resources_in(render_text(tmp_path, composed('yaml_file("m")')))
    assert list(before)[:3] == ["configMapSameInDefault", "configMapSameInBC", "configMapMyAppV2"]
    added = [config_map_yaml(long + "b"), config_map_yaml("same").replace("default", "d")]
    write(tmp_path, {"m/a.yaml": "---\n".join(added)})
    after = resources_in(render_text(tmp_path, composed('yaml_file("m")')))
    assert before.items() < after.items()
    assert len(after) == 6


def test_one_id_from_two_files_is_refused_until_one_is_named(tmp_path):
    write(tmp_path, {"m/a.yaml": config_map_yaml("a-b"), "m/b.yaml": config_map_yaml("a.b")})
    (found,) = refusals(tmp_path, composed('yaml_file("m")'))
    assert place(found) == ("DUPLICATE_ID", "b.yaml", 1)
    assert "a.yaml:1" in found.message
    named = config_map_yaml("a.b").replace("}", ", annotations: {krender.dev/id: dotted}}")
    write(tmp_path, {"m/b.yaml": named})
    made = resources_in(render_text(tmp_path, composed('yaml_file("m")["dotted"]')))
    assert list(made) == ["configMapAB", "dotted"]
    assert "annotations" not in made["dotted"]["template"]["metadata"]


def test_one_file_twice_in_a_loop_and_under_a_condition(tmp_path):
    body = """
        for name in spec.names:
            yaml_file("web.yaml", id="each", namespace=name)
        if spec.on:
            own = yaml_file("web.yaml", exclude=["deploymentWeb"])
            simple.ConfigMap(id="address", name="a", data={"ip": own["serviceWeb"].spec.clusterIP})
    """
    source = composed(body, spec={"names": ["a", "b"], "on": True})
    made = children_in(render_text(write(tmp_path, {"web.yaml": WEB}), source))
    assert {id_: [x["metadata"]["namespace"] for x in each] for id_, each in made.items()} == {
        "eachServiceWeb": ["a", "b"],
        "eachDeploymentWeb": ["a", "b"],
        "serviceWeb": ["home"],
        "address": ["home"],
    }


@pytest.mark.parametrize(
    ("path", "value", "field", "expected"),
    [
        (".image", 'f"nginx:{spec.count}"', "image", "nginx:2"),
        (".image", "lambda old: spec.host or old", "image", "nginx"),
        (".resources.limits.cpu", '"1"', "resources", {"limits": {"cpu": "1"}}),
        (".resources.limits.cpu", "None", "resources", None),
        (".env[B].value", "spec.name", "env", [A, B | {"value": "app"}]),
        (".env[0]", "None", "env", [B]),
        (".env[A]", '{"value": "x"} if spec.on else None', "env", [B]),
        (".env[C]", '{"value": spec.name}', "env", [A, B, {"name": "C", "value": "app"}]),
        (".env[2]", '{"name": "C"}', "env", [A, B, {"name": "C"}]),
        (".env", "lambda old: [*old[:1], *({'name': n} for n in spec.names)]", "env", [A]),
        (".ports[http]", '{"containerPort": 80}', "ports", [{"name": "http", "containerPort": 80}]),
    ],
)
def test_an_override_changes_one_place(tmp_path, path, value, field, expected):
    source = composed(overriding(f'{{"{POD}{path}": {value}}}'))
    made = children_in(render_text(write(tmp_path, {"web.yaml": WEB}), source))
    wanted = {"name": "web", "image": "nginx", "env": [A, B], field: expected}
    assert container_of(made["deploymentWeb"][0]) == {k: v for k, v in wanted.items() if v}


@pytest.mark.parametrize("on", [False, True])
def test_an_override_may_be_there_for_some_instances_only(tmp_path, on):
    body = """
        fields = {'metadata.labels["a.io/b"]': "c"}
        if spec.on:
            fields["spec.replicas"] = spec.count
        yaml_file("web.yaml", overrides={"deploymentWeb": fields} if spec.count > 1 else None)
    """
    objects = render_text(write(tmp_path, {"web.yaml": WEB}), composed(body, spec={"on": on}))
    (made,) = children_in(objects)["deploymentWeb"]
    assert (made["spec"]["replicas"], made["metadata"]["labels"]) == (1 + on, {"a.io/b": "c"})


def test_an_override_reads_the_other_objects_and_takes_options(tmp_path):
    override = """lambda objects: Override(
        {"metadata.annotations.of": objects["deploymentWeb"].metadata.uid},
        include_when=spec.on, ready_when=lambda self: self.spec.clusterIP != "")"""
    source = composed(overriding(override, "serviceWeb"))
    service = resources_in(render_text(write(tmp_path, {"web.yaml": WEB}), source))["serviceWeb"]
    assert service["template"]["metadata"]["annotations"] == {"of": "${deploymentWeb.metadata.uid}"}
    assert service["includeWhen"] == ["${schema.spec.on}"]
    assert "clusterIP" in service["readyWhen"][0]
    source = composed(overriding(override, "deploymentWeb"))
    assert "not declared yet" in refusals(tmp_path, source)[0].message


@pytest.mark.parametrize(
    ("path", "value", "code", "advice"),
    [
        (POD.replace("web", "wbe") + ".image", '"x"', "INVALID_OVERRIDE", "did you mean `web`"),
        (POD + ".env[3]", "{}", "INVALID_OVERRIDE", "length is 2"),
        (POD + ".env[C]", '"c"', "INVALID_OVERRIDE", "add a field"),
        ("spec.replicas.count", "1", "INVALID_OVERRIDE", "as a whole"),
        ("metadata.labels[app]", '"x"', "INVALID_OVERRIDE", '["app"]'),
        ("spec.selector[app]", '"x"', "INVALID_OVERRIDE", '["app"]'),
        (POD + ".env.A", "{}", "INVALID_OVERRIDE", "[A]"),
        ("spec..replicas", "1", "INVALID_OVERRIDE", "spec.ports[0].port"),
        ("kind", '"StatefulSet"', "INVALID_OVERRIDE", "change the YAML"),
        ("metadata.labels.a.io/b", '"c"', "INVALID_OVERRIDE", '["a.io/b"]'),
        (POD + ".resources.limits.a.io/gpu", "1", "INVALID_OVERRIDE", '["a.io/gpu"]'),
        ("spec.replcas", "None", "INVALID_OVERRIDE", "did you mean `replicas`"),
        (POD + ".evn[A]", "None", "INVALID_OVERRIDE", "did you mean `env`"),
        ("spec.replcas", "1", "UNKNOWN_FIELD", "replicas"),
        ("spec.stratgy.type", '"Recreate"', "UNKNOWN_FIELD", "strategy"),
        (POD + ".env[B].value", "spec.count", "TYPE_MISMATCH", "str()"),
    ],
)
def test_a_bad_override_is_refused_at_its_own_line(tmp_path, path, value, code, advice):
    line = f'f"{path}": {value},'.replace(POD, "{POD}") if POD in path else f'"{path}": {value},'
    source = composed(overriding(f'{{\n"spec.paused": False,\n{line}\n}}'))
    (found,) = refusals(write(tmp_path, {"web.yaml": WEB}), source)
    assert (found.code, found.source_line()) == (code, line)
    assert advice in found.fix


@pytest.mark.parametrize(
    ("old", "new", "code", "line"),
    [
        ("replicas: 1", "replcas: 1", "UNKNOWN_FIELD", 14),
        ("value: b", "value: yes", "TYPE_MISMATCH", 26),
        ("apps/v1", "apps/v2", "INVALID_KIND", 8),
        ("image: nginx", "image: a: b", "YAML_SYNTAX", 23),
    ],
)
def test_a_mistake_has_the_yamls_own_line(tmp_path, old, new, code, line):
    (tmp_path / "web.yaml").write_text(WEB.replace(old, new), "utf-16")
    (found,) = refusals(tmp_path, composed(overriding(f'{{"{POD}.env[A]": None}}')))
    assert place(found) == (code, "web.yaml", line)


HEAD = "apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n"
JOB = HEAD % ("batch/v1", "Job", "a") + "  %s\nspec: {template: {spec: %s}}"
RUNS = "{restartPolicy: Never, containers: [{name: a, image: a}]}"
CRD = HEAD % ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "as.b.io")
CRD += "spec:\n  group: b.io\n  scope: Cluster\n  names: {kind: A, plural: as}\n  versions:\n"
CRD += "    - {name: '${v}', served: true, storage: true}"


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        (JOB % ("labels: [a]", RUNS), "TYPE_MISMATCH", 5),
        (JOB % ("finalizers: a.io/b", RUNS), "TYPE_MISMATCH", 5),
        (JOB % ("annotations: {krender.dev/id: a b}", RUNS), "INVALID_ID", 1),
        (HEAD % ("v1", "Namespace", "Shop"), "INVALID_NAME", 1),
        (CRD, "EXPRESSION_IN_CRD", 10),
    ],
    ids=["labels", "finalizers", "id", "namespace", "crd"],
)
def test_so_has_one_that_is_found_before_or_after_the_schema(tmp_path, text, code, line):
    (found,) = refusals(write(tmp_path, {"a.yaml": text}), composed('yaml_file("a.yaml")'))
    assert place(found) == (code, "a.yaml", line)


@pytest.mark.parametrize("key", ["helm.sh/hook", "argocd.argoproj.io/hook"])
def test_a_hook_warns_where_kro_would_run_it_at_once(tmp_path, key):
    write(tmp_path, {"a.yaml": JOB % (f"annotations: {{{key}: test}}", RUNS)})
    (found,) = warnings_of(tmp_path, composed('yaml_file("a.yaml")'))
    assert place(found) == ("HOOK_IN_GRAPH", "a.yaml", 5)
    assert not render_folder(tmp_path, mode="direct").warnings


def test_a_null_item_warns_at_its_line(tmp_path):
    write(tmp_path, {"web.yaml": WEB + "            -\n"})
    (found,) = warnings_of(tmp_path, composed('yaml_file("web.yaml")'))
    assert place(found) == ("YAML_NULL_ITEM", "web.yaml", 27)


def test_no_line_of_a_secret_is_shown(tmp_path):
    text = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata:\n  a: YQ==\n  b: hunter-2\n"
    with pytest.raises(RenderError) as caught:
        render_text(write(tmp_path, {"a.yaml": text}), composed('yaml_file("a.yaml")'))
    assert "a.yaml:6" in str(caught.value)
    assert "hunter" not in str(caught.value)


def test_plain_objects_take_a_namespace_a_wave_and_overrides(tmp_path):
    role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: r}\n"
    write(tmp_path, {"all.yaml": "---\n".join([WEB, role, config_map_yaml("own")])})
    call = """yaml_file("all.yaml", namespace="shop", wave=3, exclude=["serviceWeb"],
        overrides={"deploymentWeb": {"spec.replicas": lambda old: old + 4}})"""
    made = {x["kind"]: x for x in render_text(tmp_path, at_module_level(call))}
    namespaces = {kind: x["metadata"].get("namespace") for kind, x in made.items()}
    assert namespaces == {"ClusterRole": None, "ConfigMap": "default", "Deployment": "shop"}
    assert made["Deployment"]["spec"]["replicas"] == 5
    assert list(made["ClusterRole"]["metadata"]["annotations"].values()) == ["3"]
    call = 'yaml_file("all.yaml", overrides={"serviceWeb": Override(include_when=False)})'
    assert refusals(tmp_path, at_module_level(call))[0].code == "INVALID_OVERRIDE"


PLUGIN = "apiVersion: example.com/v1\nkind: Sops\nmetadata: {name: a}"
BUILTIN = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: %s}"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("resources: [https://example.com/a.yaml]", "YAML_IS_REMOTE"),
        ("Resources: [github.com/org/repo/base]", "YAML_IS_REMOTE"),
        ("bases: ['deploy@example.com:org/repo']", "YAML_IS_REMOTE"),
        ("components: ['ssh://example.com/repo']", "YAML_IS_REMOTE"),
        ("patches: [{path: 'http://example.com/p.yaml'}]", "YAML_IS_REMOTE"),
        ("configMapGenerator: [{name: a, files: ['k=http://example.com/f']}]", "YAML_IS_REMOTE"),
        (f"transformers: ['{BUILTIN % 'http://example.com/p'}']", "YAML_IS_REMOTE"),
        ("helmCharts: [{name: a}]", "KUSTOMIZATION_HELM"),
        (f"generators: [{json.dumps(PLUGIN)}]", "KUSTOMIZATION_PLUGIN"),
        ("resources: [missing.yaml]", "YAML_NOT_FOUND"),
        ("resources: [../bare]", "KUSTOMIZATION_INVALID"),
        ("resources: [../overlay]", "KUSTOMIZATION_INVALID"),
        ("resources: [../..]", "OUTSIDE_ROOT"),
    ],
)
def test_a_base_is_refused_before_kustomize_runs(tmp_path, monkeypatch, text, code):
    monkeypatch.setenv("PATH", "")
    files = {"overlay/kustomization.yaml": "resources: [../base]", "bare/a.yaml": ""}
    write(tmp_path, files | {"base/kustomization.yml": f"namePrefix: a\n{text}"})
    (found,) = refusals(tmp_path, at_module_level('yaml_file("overlay")'))
    assert place(found) == (code, "kustomization.yml", 2)


def test_a_plugin_in_a_file_is_refused_there_and_a_built_in_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    write(tmp_path, {"k/kustomization.yaml": "transformers: [t.yaml]", "k/t.yaml": PLUGIN})
    source = at_module_level('yaml_file("k")')
    assert place(*refusals(tmp_path, source)) == ("KUSTOMIZATION_PLUGIN", "t.yaml", 1)
    write(tmp_path, {"k/t.yaml": BUILTIN % "p.yaml", "k/p.yaml": ""})
    assert place(*refusals(tmp_path, source)) == ("KUSTOMIZE_NOT_FOUND", "kustomization.yaml", 0)


@pytest.mark.parametrize("key", ["resources", "patchesStrategicMerge"])
@pytest.mark.parametrize(
    ("data", "code"),
    [
        (WEB.encode("utf-16"), "FILE_ENCODING"),
        (WEB.replace("\n", "\r").encode(), "FILE_ENCODING"),
        (b'{"apiVersion": "v1", "kind": "Secret"}\n' * 2, "FILE_ENCODING"),
        (WEB.replace("\n", "\r\n").encode("utf-8-sig"), "KUSTOMIZE_NOT_FOUND"),
        (config_map_yaml("one").encode("utf-16"), "KUSTOMIZE_NOT_FOUND"),
    ],
    ids=["utf-16", "cr", "json-stream", "crlf", "one-document"],
)
def test_a_file_that_kustomize_would_cut_short_is_refused(tmp_path, monkeypatch, key, data, code):
    monkeypatch.setenv("PATH", "")
    write(tmp_path, {"k/kustomization.yaml": f"{key}: [a.yaml]"})
    (tmp_path / "k/a.yaml").write_bytes(data)
    assert [x.code for x in refusals(tmp_path, at_module_level('yaml_file("k")'))] == [code]


def test_a_finding_of_the_checks_has_the_line_of_the_yaml_or_of_the_override(tmp_path):
    write(tmp_path, {"web.yaml": WEB + "          volumeMounts: [{name: a, mountPath: /a}]\n"})
    (found,) = refusals(tmp_path, composed('yaml_file("web.yaml")'))
    assert place(found) == ("UNKNOWN_VOLUME", "web.yaml", 27)
    line = f'"{POD}.volumeMounts[a].name": "b",'
    (found,) = refusals(tmp_path, composed(overriding(f"{{\n{line}\n}}")))
    assert (found.code, found.source_line()) == ("UNKNOWN_VOLUME", line)
