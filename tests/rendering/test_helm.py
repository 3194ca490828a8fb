"""Repositories, releases, their values and their summary."""

import pytest

from krender.rgd.expand import expand_instance
from krender.rgd.kinds import catalog_of
from krender.rgd.observed import Observed
from krender.rgd.reader import read_graph
from tests.helm_cases import (
    DEFAULTS,
    FALSE,
    MERGES,
    MISSING,
    POLICY,
    TRUE,
    charted,
    helm_merge,
    merging,
    nested,
    summary_of,
)
from tests.support import children_in, refusals, render_folder, render_text, resources_in, write

BOTH = {"a": {"b": 1, "c": 2}}


def one(spec):
    return f'instance(app, "one", namespace="home", spec={spec!r})'


def specs(tmp_path, body, spec=None, **settings):
    objects = render_text(tmp_path, charted(body, after=one(spec or {})), **settings)
    return {id: made[0]["spec"] for id, made in children_in(objects).items()}


class Running:
    """A render's one instance, under what Flux reports."""

    def __init__(self, objects):
        rgd, self.instance = objects
        self.graph = read_graph(rgd, catalog_of(objects), kro_version=(0, 9, 3))

    def under(self, reports):
        seen = {id: {"metadata": {"generation": 3}, "status": x(3)} for id, x in reports.items()}
        observed = Observed(by_reference=seen)
        return expand_instance(self.graph, self.instance, observed, kro_version=(0, 9, 3))


def test_a_release_and_its_repository_need_no_set_up(tmp_path):
    body = """
        repo = helm_repository(id="repo", name="charts", namespace="flux", url="https://a.example")
        release("web", repository=repo, values={"a": [{"b": {"count": spec.count}}]})
    """
    rendered = render_folder(write(tmp_path, {"app.py": charted(body)}))
    made = children_in(list(rendered.objects))
    action = {"timeout": "10m", "remediation": {"retries": 3}}
    source = {"kind": "HelmRepository", "name": "charts", "namespace": "flux"}
    assert not rendered.warnings
    assert made["repo"][0]["spec"] == {"url": "https://a.example", "interval": "5m"}
    assert made["web"][0]["spec"] == {
        "chart": {"spec": {"chart": "c", "version": "1.0.0", "sourceRef": source}},
        "interval": "5m",
        "install": action,
        "upgrade": action,
        "values": {"a": [{"b": {"count": 2}}]},
    }


def test_the_url_gives_the_type(tmp_path):
    body = """
        helm_repository(id="fixed", name="a", url="oci://a.example/charts", secret=spec.host)
        helm_repository(id="given", name="b", url=spec.url)
    """
    made = specs(tmp_path, body, {"url": "oci://b.example", "host": "login"})
    assert made["fixed"]["type"] == made["given"]["type"] == "oci"
    assert made["fixed"]["secretRef"] == {"name": "login"}
    made = specs(tmp_path, body)
    assert made["given"]["type"] == "default"
    assert "secretRef" not in made["fixed"]


def test_other_sources_and_fields(tmp_path):
    body = """
        git = external("git", api_version="source.toolkit.fluxcd.io/v1", kind="GitRepository",
                       name="infra")
        release("fromGit", name="a", repository=git, chart="./charts/web", version=None)
        release("named", repository_namespace="flux", crds="CreateReplace",
                spec={"install": {"createNamespace": spec.on}, "driftDetection": {"mode": "warn"}})
    """
    objects = render_text(tmp_path, charted(body))
    chart = resources_in(objects)["fromGit"]["template"]["spec"]["chart"]["spec"]
    named = children_in(objects)["named"][0]["spec"]
    assert chart["sourceRef"] == {"kind": "GitRepository", "name": "${git.metadata.name}"}
    assert named["chart"]["spec"]["sourceRef"]["namespace"] == "flux"
    assert named["driftDetection"] == {"mode": "warn"}
    assert named["install"] == named["upgrade"] | {"createNamespace": False}


def test_a_repository_may_be_made_for_some_instances_only(tmp_path):
    body = """
        repo = helm_repository(id="repo", name="c", namespace=spec.name, url=spec.url,
                               include_when=spec.on)
        release("web", repository=repo, spec={"install": spec.values})
    """
    made = specs(tmp_path, body, {"values": {"remediation": {"retries": 9}}})
    assert made["web"]["chart"]["spec"]["sourceRef"]["namespace"] == "app"
    assert made["web"]["install"] == {"timeout": "10m", "remediation": {"retries": 9}}


@pytest.mark.parametrize(("namespace", "codes"), [(None, ["MISSING_REFERENCE"]), ("flux", [])])
def test_a_repository_by_name_is_looked_for_beside_the_release(tmp_path, namespace, codes):
    body = f"""
        helm_repository(id="repo", name="charts", namespace="flux", url=spec.url)
        release("web", repository_namespace={namespace!r})
    """
    warnings = render_folder(write(tmp_path, {"app.py": charted(body)})).warnings
    assert [each.code for each in warnings] == codes


@pytest.mark.parametrize("mode", ["kro", "direct"])
def test_values_from_files_keep_their_nulls(tmp_path, mode):
    files = {"a.yaml": "probe: null\ngone: {a: 1}\nb: {day: 2024-01-01, t: '${x}', l: [~]}"}
    write(tmp_path, files | {"b.yaml": "gone:\nb: {t2: yes}", "empty.yaml": "# none yet"})
    body = """
        release("web", values=["a.yaml", "b.yaml" if spec.on else "empty.yaml", spec.values])
    """
    spec = {"on": True, "values": {"b": {"c": 1}}}
    objects = render_text(tmp_path, charted(body, after=one(spec)), mode=mode)
    (release,) = objects if mode == "direct" else children_in(objects)["web"]
    inner = {"day": "2024-01-01", "t": "${x}", "l": [None], "t2": True, "c": 1}
    assert release["spec"]["values"] == {"probe": None, "gone": None, "b": inner}
    write(tmp_path, {"b.yaml": "a: 1\n---\nb: 2"})
    (found,) = refusals(tmp_path, charted(body), mode=mode)
    assert (found.code, found.location.line) == ("TYPE_MISMATCH", 3)


def test_a_projects_own_crd_comes_before_the_shipped_one(tmp_path):
    crd = """
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: helmreleases.helm.toolkit.fluxcd.io}
        spec:
          group: helm.toolkit.fluxcd.io
          names: {kind: HelmRelease}
          versions: [{name: v2, served: true}]
    """
    body = 'release("web", spec={"laterField": 1})'
    assert [each.code for each in refusals(tmp_path, charted(body))] == ["UNKNOWN_FIELD"]
    write(tmp_path, {"crds/flux.yaml": crd, "krender.toml": 'crds = ["crds"]'})
    assert (
        "laterField"
        in resources_in(render_text(tmp_path, charted(body)))["web"]["template"]["spec"]
    )


@pytest.mark.parametrize(
    "settings",
    [{}, {"kro_version": "0.9.4"}, {"feature_gates": ["CELOmitFunction"]}],
    ids=["0.9.3", "0.9.4", "omit"],
)
def test_values_are_merged_as_helm_merges_them(tmp_path, settings):
    rgd, *objects = render_text(tmp_path, merging("home"), **settings)
    version = (0, 9, 4) if "kro_version" in settings else (0, 9, 3)
    graph = read_graph(rgd, catalog_of([rgd]), kro_version=version)
    assert len(objects) == len(MERGES)
    for each in objects:
        _, child = expand_instance(graph, each, kro_version=version).children
        layers = DEFAULTS, *MERGES[each["metadata"]["name"]], {"image": {"fixed": True}}
        assert child.object["spec"]["values"] == helm_merge(*layers)


@pytest.mark.parametrize(
    ("values", "spec", "expected"),
    [
        ('[{"a": {"b": 1}}, {"a": {"b": None, "c": 2}}]', {}, BOTH),
        ('[{"a": {"b": 1}}, {"a": {"b": spec.host}}]', {}, {"a": {"b": 1}}),
        ('[{"a": {"b": 1}}, {"a": {"b": spec.host}}]', {"host": "h"}, {"a": {"b": "h"}}),
        ('[{"a": {"c": 2}}, {"a": spec.labels}]', {"labels": {"b": ""}}, {"a": {"b": "", "c": 2}}),
        ('[{"a": {"b": 1}}, {"a": spec.values["x"]}]', {"values": {"x": {"c": 2}}}, BOTH),
        ('[{"a": {"b": 1}}, {"a": spec.values["x"]}]', {"values": {"x": 2}}, {"a": 2}),
        ('[{"a": {"b": 1}}, {spec.name: {"c": 2}}]', {"name": "a"}, BOTH),
        ('[{"a": {"b": 1}}] + ([{"a": {"c": 2}}] if spec.on else [])', {"on": True}, BOTH),
        ('[{"a": {"b": 1}}, {"a": {"c": 2}} if spec.on else None]', {}, {"a": {"b": 1}}),
        ('[{"a": 1}, spec.values] if spec.on else {"b": 1}', {"on": True}, {"a": 1}),
        ("spec.more", {}, None),
    ],
)
def test_layers_of_every_form(tmp_path, values, spec, expected):
    made = specs(tmp_path, f'release("web", values={values})', spec)
    assert made["web"].get("values") == expected


def test_known_layers_stay_a_plain_template(tmp_path):
    body = 'release("web", values=[{"a": {"b": 1}}, {"a": {"c": spec.count}}])'
    template = resources_in(render_text(tmp_path, charted(body)))["web"]["template"]
    assert template["spec"]["values"] == {"a": {"b": 1, "c": "${schema.spec.count}"}}


def test_two_free_forms_that_meet_too_deep_fail_before_kro_can_merge_them(tmp_path):
    body = 'release("web", values=[spec.values, spec.more])'
    spec = {"values": nested(8, {"a": 1}), "more": nested(8, {"b": 1})}
    assert [x.code for x in refusals(tmp_path, charted(body, after=one(spec)))] == [
        "INSTANCE_FAILS"
    ]
    assert render_text(tmp_path, charted(body, after=one(spec)), kro_version="0.9.4")


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ('helm_repository(id="r", name="r", url="charts.example.com")', "INVALID_VALUE", "oci://"),
        ('helm_repository(id="r", name="r", url=spec.count)', "TYPE_MISMATCH", "takes str"),
        ('helm_repository(id="r", name="r", url=spec.host)', "OPTIONAL_UNGUARDED", "spec.host"),
        ('release("a", interval="1d")', "INVALID_VALUE", "duration"),
        ('release("a", repository="https://charts.example.com")', "INVALID_VALUE", "not a URL"),
        ('release("a", repository=release("b"))', "INVALID_VALUE", "takes no chart"),
        ('release("a", chart="oci://a.example/web")', "INVALID_VALUE", "name alone"),
        (
            'release("a", chart="b/c", repository=helm_repository("r", name="r", url="http://a"))',
            "INVALID_VALUE",
            "`redis`",
        ),
        ('release("a", version=1.10)', "INVALID_VALUE", "quotes"),
        ('release("a", values="values.yaml")', "YAML_NOT_FOUND", "commit"),
        ('release("a", values="../values.yaml")', "OUTSIDE_ROOT", "krender.toml"),
        ('release("a", release_name="Web")', "INVALID_VALUE", "lower-case"),
        ('release("a", value={})', "UNKNOWN_ARGUMENT", "`values`"),
        ('release("a", values="a: 1")', "TYPE_MISMATCH", "dict"),
        ('release("a", values=[{}, spec.names])', "TYPE_MISMATCH", "dict"),
        ('release("a", values=[{n: 1} for n in spec.names])', "UNTRANSLATABLE", "each dict"),
        ('release("a", crds="Replace")', "INVALID_VALUE", "CreateReplace"),
        ('release("a", spec={"driftDetect": {}})', "UNKNOWN_FIELD", "driftDetection"),
        ('release("a", provides_crds="cert-manager.io")', "INVALID_VALUE", "a list"),
        ('release("a", provides_crds=["Certificate"])', "INVALID_VALUE", "with its group"),
        ('release("a", provides_crds=[spec.name])', "INVALID_VALUE", "constant"),
        (
            'helm_release_condition_summary(release("a").status.conditions)',
            "NOT_A_HELM_RELEASE",
            "stale",
        ),
        (
            'helm_release_condition_summary([{"type": "Ready", "status": "True"}])',
            "NOT_A_HELM_RELEASE",
            "stale",
        ),
        ('helm_release_condition_summary(release("a").status)', "NOT_A_HELM_RELEASE", "whole"),
        (
            'helm_release_condition_summary(release("a"), simple.ConfigMap(id="b", name="b"))',
            "NOT_A_HELM_RELEASE",
            "ConfigMap",
        ),
        ("helm_release_condition_summary([])", "NOT_A_HELM_RELEASE", "no release"),
    ],
)
def test_mistakes(tmp_path, line, code, words):
    found = refusals(tmp_path, charted(line))[0]
    assert (found.code, found.location.file) == (code, str(tmp_path / "app.py"))
    assert words in found.message + found.fix


def test_the_policy(tmp_path):
    running = Running(render_text(tmp_path, charted('a = release("a")', status="a")))
    for name, (status, phase) in POLICY.items():
        expansion = running.under({"a": status})
        assert (expansion.status, expansion.ready) == (summary_of(phase), phase == "Ready"), name


def test_the_policy_across_releases(tmp_path):
    source = charted('a, b = release("a"), release("b")', status="a, b")
    running = Running(render_text(tmp_path, source))
    for first, one_phase in map(POLICY.get, ("missing", "stale", "false", "true")):
        for second, other in ((TRUE, "Ready"), (FALSE, "Failed"), (MISSING, "Installing")):
            phase = min(one_phase, other, key=["Failed", "Installing", "Ready"].index)
            assert running.under({"a": first, "b": second}).status == summary_of(phase)


@pytest.mark.parametrize(
    ("body", "given", "reference"),
    [
        ('b = release("b", include_when=spec.on)', "a, b", "b"),
        ('b = release("b") if spec.on else None', "a, b", "b"),
        ('b = [release("b", name=n) for n in spec.names]', "[a, *b]", "b[0]"),
        ('for n in spec.names: release("b", name=n)', 'a, collection("b")', "b[0]"),
    ],
)
def test_a_release_counts_only_where_it_exists(tmp_path, body, given, reference):
    after = one({}) + "\n" + one({"on": True, "names": ["x"]}).replace('"one"', '"two"')
    source = charted(f'a = release("a")\n{body}', status=given, after=after)
    rgd, *instances = render_text(tmp_path, source)
    without, with_it = (Running([rgd, each]) for each in instances)
    assert without.under({"a": TRUE}).status == summary_of("Ready")
    for status, phase in ((TRUE, "Ready"), (FALSE, "Failed"), (MISSING, "Installing")):
        assert with_it.under({"a": TRUE, reference: status}).status == summary_of(phase)


def test_a_release_that_waits_for_another_is_installing(tmp_path):
    body = 'a = release("a")\nb = release("b", depends_on=[a])\nc = release("c", depends_on=[b])'
    running = Running(render_text(tmp_path, charted(body, status="c")))
    assert running.under({"a": MISSING}).status == summary_of("Installing")
    assert running.under({"a": TRUE, "b": TRUE, "c": TRUE}).status == summary_of("Ready")
