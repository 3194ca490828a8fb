"""The Applications that a group renders."""

import jsonschema
import pytest
import yaml

from tests.apps.support import (
    API,
    REPO,
    applications,
    as_python,
    findings,
    obj,
    project,
    root,
    verdicts,
)
from tests.cli_support import invoke, objects_in
from tests.support import write

INVALID = "INVALID_APPLICATION"
PYTHON = "from krender import parameter\nparameter('tier')\n" + as_python(obj("ConfigMap", "x"))
WITH_INSTANCE = API + "from krender import instance\ninstance(api, 'x', namespace='shop', spec={})"
CHART = {"Chart.yaml": "name: x", "templates/x.yaml": "{{ .Values.x }}"}
EVERYTHING = """[
    app('a', parameters={'tier': 'a $b'}, cascade=False, labels={'team': 'x'},
        options={'kro_version': '0.9.4', 'strict': True, 'feature-gate': 'GraphKind', 'timeout': 9},
        annotations={'argocd.argoproj.io/compare-options': 'IgnoreExtraneous'},
        sync_policy={'automated': {'selfHeal': True}, 'syncOptions': ['PruneLast=true'],
                     'retry': {'backoff': {'factor': 3}}}),
    [app('b', recursive=True, sync_policy={'automated': None}, cluster='far', project='other'),
     app('chart', helm={'valueFiles': ['prod.yaml']}, ignore_differences=[{'kind': 'Secret'}])],
    apps.Application('certs', chart='certs', repo_url='https://charts.example', revision='1'),
    app('remote', repo_url='https://git.example/other.git', plugin=True),
]"""
DEFAULTS = """revision='main', project='team', cascade=True, wave=5,
    provides=[apps.Namespace('shop')], sync_policy={
    'automated': {'prune': True}, 'syncOptions': ['CreateNamespace=true'],
    'retry': {'limit': 2, 'backoff': {'duration': '5s'}}}"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("group")
    return applications(project(folder, root(EVERYTHING, DEFAULTS), a=PYTHON, chart=CHART))


def test_a_child_of_compositions(made):
    assert made["a"]["metadata"] == {
        "name": "a",
        "namespace": "argocd",
        "labels": {"team": "x"},
        "annotations": {
            "argocd.argoproj.io/compare-options": "ServerSideDiff=false,IgnoreExtraneous",
            "argocd.argoproj.io/sync-wave": "5",
        },
    }
    parameters = [
        {"name": "parameters", "map": {"tier": "a $b"}},
        {"name": "kro-version", "string": "0.9.4"},
        {"name": "feature-gate", "array": ["GraphKind"]},
        {"name": "strict", "string": "true"},
        {"name": "timeout", "string": "9"},
    ]
    plugin = {"name": "krender", "parameters": parameters}
    assert made["a"]["spec"] == {
        "project": "team",
        "source": {"repoURL": REPO, "targetRevision": "main", "path": "a", "plugin": plugin},
        "destination": {"server": "https://kubernetes.default.svc", "namespace": "shop"},
        "syncPolicy": {
            "automated": {"prune": True, "selfHeal": True},
            "syncOptions": ["PruneLast=true"],
            "retry": {"limit": 2, "backoff": {"duration": "5s", "factor": 3}},
        },
    }


def test_only_compositions_go_to_the_plugin(made):
    usual = ("repoURL", "targetRevision", "path")
    extras = {
        k: {x: y for x, y in v["spec"]["source"].items() if x not in usual} for k, v in made.items()
    }
    assert extras["b"] == {"directory": {"recurse": True}}
    assert extras["chart"] == {"helm": {"valueFiles": ["prod.yaml"]}}
    assert extras["certs"] == {"chart": "certs"}
    assert extras["remote"] == {"plugin": {"name": "krender"}}


def test_waves_and_what_a_child_overrides(made):
    waves = [x["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"] for x in made.values()]
    assert list(zip(made, waves, strict=True)) == [
        *[("a", "5"), ("b", "6"), ("chart", "6"), ("certs", "7"), ("remote", "8")]
    ]
    assert made["b"]["metadata"]["finalizers"] == ["resources-finalizer.argocd.argoproj.io"]
    spec = made["b"]["spec"]
    assert (spec["project"], spec["destination"]) == ("other", {"name": "far", "namespace": "shop"})
    assert "automated" not in spec["syncPolicy"]


def closed(schema):
    if isinstance(schema, dict):
        if isinstance(schema.get("properties"), dict):
            schema.setdefault("additionalProperties", False)
        for each in schema.values():
            closed(each)
    return schema


def test_they_fit_argo_cds_own_crd(made, shared_data):
    text = (shared_data / "argocd/crds/application-crd.yaml").read_text()
    (version,) = yaml.load(text, yaml.CSafeLoader)["spec"]["versions"]
    validator = jsonschema.Draft7Validator(closed(version["schema"]["openAPIV3Schema"]))
    assert [error.message for each in made.values() for error in validator.iter_errors(each)] == []
    assert not validator.is_valid(made["a"] | {"spec": made["a"]["spec"] | {"sync": {}}})


@pytest.mark.parametrize(
    ("members", "arguments", "expected"),
    [
        ("[]", "", INVALID),
        ("app('a')", "", INVALID),
        ("['a']", "", INVALID),
        ("{app('a')}", "", INVALID),
        ("[app(parameter('missing'))]", "", INVALID),
        ("[app('a', namespace='a.b')]", "", "INVALID_NAME"),
        ("[app('a', needs=['db'])]", "", INVALID),
        ("[app('a', needs=apps.Image('i'))]", "", INVALID),
        ("[app('a', needs=[apps.Secret('db', keys='url')])]", "", INVALID),
        ("[app('a', needs=[apps.Kind('Api')])]", "", INVALID),
        ("[app('a', cascade='false')]", "", INVALID),
        ("[app('a', path=None)]", "", INVALID),
        ("[app('a', path=None, chart='x')]", "", INVALID),
        ("[app('a', path='/a')]", "", INVALID),
        ("[app('a', path='../a')]", "", "OUTSIDE_ROOT"),
        ("[app('a', path='../a', read=False, plugin=True)]", "", "OUTSIDE_ROOT"),
        ("[app('a', path='c')]", "", "PATH_NOT_FOUND"),
        ("[app('a', path='c', read=False)]", "", "PATH_NOT_FOUND"),
        ("[app('a', path='a/main.py')]", "", "PATH_NOT_FOUND"),
        ("[app('c', revision='v1')]", "", INVALID),
        ("[app('a', repo_url='https://git.example/other')]", "", INVALID),
        ("[app('b', parameters={'tier': 'x'})]", "", INVALID),
        ("[app('b', options={'strict': True})]", "", INVALID),
        ("[app('b', plugin=True)]", "", INVALID),
        ("[app('a', plugin=False)]", "", INVALID),
        ("[app('a', helm={'releaseName': 'x'})]", "", INVALID),
        ("[app('a', annotations={'argocd.argoproj.io/sync-wave': '3'})]", "", INVALID),
        ("[app('a', parameters={'tier': 1})]", "", INVALID),
        ("[app('a', parameters={'tier': None})]", "", INVALID),
        ("[app('a', options={'mode': 'fast'})]", "", "OPTION_INVALID"),
        ("[app('a', options={'tier': 'x'})]", "", "OPTION_UNKNOWN"),
        ("[app('a', parameters={'teir': 'x'})]", "", "UNUSED_PARAMETER?"),
        (
            "[app('a'), apps.Application('b', path='b')]",
            "sync_policy={'automated': {'selfheal': True}}",
            "UNKNOWN_FIELD",
        ),
        ("[app('a')]", "sync_policy={'automated': True}", "TYPE_MISMATCH"),
        (
            "[app('a')]",
            "sync_policy={'syncOptions': ['CreateNamspace=true']}",
            "UNSAFE_SYNC_OPTION?",
        ),
        ("[app('a'), app('b')][:1]", "", "APPLICATION_NOT_LISTED?"),
        ("[app('a', path='./a/', repo_url='https://git.example/infra')]", "", None),
        ("[app('a.' + 'b' * 70, path='a', namespace=None)]", "", None),
        ("[app('c', revision='v1', plugin=False)]", "", None),
        ("[app('a', path='../a', read=False, plugin=True)]", "root='infra'", None),
    ],
)
def test_arguments(tmp_path, members, arguments, expected):
    found = verdicts(project(tmp_path, root(members, arguments), a=PYTHON))
    assert found == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("sync_policy={'syncOptions': ['ServerSideApply=true']}", "INSTANCE_SERVER_SIDE"),
        ("annotations={'argocd.argoproj.io/compare-options': 'ServerSideDiff=true'}",
         "INSTANCE_SERVER_SIDE"),
        ("sync_policy={'syncOptions': ['ApplyOutOfSyncOnly=true']}", "UNSAFE_SYNC_OPTION?"),
    ],
)  # fmt: skip
def test_options_that_stall_an_rgd_with_its_instance(tmp_path, argument, expected):
    source = root(f"[app('a', {argument})]", "provides=[apps.Secret('db')]")
    assert verdicts(project(tmp_path, source, a=WITH_INSTANCE)) == [expected]
    assert verdicts(project(tmp_path, source, a=API)) == []


def test_a_path_from_the_files_own_folder_is_corrected(tmp_path):
    write(project(tmp_path, ""), {"top/root.py": root("[app('a', path='../a')]")})
    assert [each.fix for each in findings(tmp_path / "top")] == [
        "write it from the project's root: `a`"
    ]


def test_paths_start_at_the_top_of_the_repository(tmp_path, monkeypatch):
    def path(*arguments, **options):
        return objects_in(invoke(*arguments, **options).stdout)[0]["spec"]["source"]["path"]

    folder = project(tmp_path / "infra/prod", "")
    write(folder, {"top/root.py": root("[app('a')]")})
    monkeypatch.chdir(folder / "top")
    assert path("render") == "a"
    assert path("generate", env={"ARGOCD_APP_SOURCE_PATH": "./infra/prod/top/"}) == "infra/prod/a"
    (tmp_path / ".git").mkdir()
    assert path("render") == "infra/prod/a"
    write(folder, {"top/root.py": root("[app('a')]", "root='mirror'")})
    assert path("render") == "mirror/a"
