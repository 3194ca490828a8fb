import json

import pytest

from krender.cli.argocd import application_options
from krender.cli.commands import COMMANDS
from krender.cli.kustomize import generator_options
from krender.cli.render import render
from krender.core.diagnostics import RenderError
from krender.core.yamlio import dump_all, load_documents
from krender.load.flags import FLAGS
from tests.cli_support import (
    config_map,
    config_map_py,
    config_map_yaml,
    contents,
    invoke,
    names_in,
    objects_in,
    write,
)

ECHO = config_map_py("echo", "parameter('text', default='none')")
# An Application parameter's name: the flags, the parameter's value, the kustomize field.
SPELLINGS = {
    "recursive": ("-R", {"string": "true"}, {"recursive": True}),
    "parameters": ("-p a=b=c", {"map": {"a": "b=c"}}, {"parameters": {"a": "b=c"}}),
    "mode": ("--mode direct", {"string": "direct"}, {"mode": "direct"}),
    "kro-version": ("--kro-version 0.9.4", {"string": "0.9.4"}, {"kroVersion": "0.9.4"}),
    "feature-gate": (
        "--feature-gate GraphKind",
        {"array": ["GraphKind"]},
        {"featureGate": "GraphKind"},
    ),
    "lifecycle": ("--lifecycle managed", {"string": "managed"}, {"lifecycle": "managed"}),
    "app": ("--app shop", {"string": "shop"}, {"app": "shop"}),
    "job-image": ("--job-image job:1", {"string": "job:1"}, {"jobImage": "job:1"}),
    "migrate-v032": ("--migrate-v032", {"string": "True"}, {"migrateV032": "true"}),
    "allow-breaking": (
        "--allow-breaking A --allow-breaking B",
        {"array": ["A", "B"]},
        {"allowBreaking": ["A", "B"]},
    ),
    "strict": ("--strict", {"string": "true"}, {"strict": True}),
    "timeout": ("--timeout 5", {"string": "5"}, {"timeout": 5}),
    "max-memory": ("--max-memory 99", {"string": "99"}, {"maxMemory": 99}),
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path, {"echo.py": ECHO})


def generator(**spec):
    return {"apiVersion": "krender.dev/v1alpha1", "kind": "Render", "spec": spec}


def resource_list(config, *items):
    head = {"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList"}
    return dump_all([head | {"items": items, "functionConfig": config}])


def assert_refused(result, code):
    assert (result.exit_code, result.stdout) == (1, "")
    assert f"error {code}" in result.stderr


@pytest.mark.parametrize("flag", FLAGS, ids=lambda flag: flag.name)
def test_a_flag_a_parameter_and_a_field_mean_the_same(flag):
    arguments, value, field = SPELLINGS[flag.name]
    environment = {"ARGOCD_APP_PARAMETERS": json.dumps([{"name": flag.name, **value}])}
    expected = render.make_context("render", arguments.split()).params[flag.option]
    assert expected
    assert application_options(environment)[flag.option] == expected
    assert generator_options(generator(**field))[flag.option] == expected


def test_every_command_loads():
    listing = invoke("--help").stdout
    assert all(f"  {name} " in listing for name in COMMANDS)
    assert invoke("--version").stdout.startswith("krender 0.")


@pytest.mark.parametrize(
    "arguments",
    ["-p text", "-p a=1 -p a=2", "--mode kr0", "--kro-version 1", "--timeout nan", "--output-dir="],
)
def test_wrong_usage_exits_2(project, arguments):
    result = invoke("render", *arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")


def test_overlapping_paths_render_each_file_once_in_any_order(project):
    write(project, {"a.yaml": config_map_yaml("a"), "x/b.py": config_map_py("b")})
    result = invoke("render", "x", "echo.py", ".", project)
    assert (sorted(names_in(result.stdout)), result.stderr) == (["a", "b", "echo"], "")
    assert invoke("render", ".", "x").stdout == invoke("render", "-R").stdout == result.stdout


def test_two_projects_are_checked_apart_and_not_rendered_together(project):
    write(project, {"x/krender.toml": "", "x/echo.py": ECHO})
    assert_refused(invoke("render", ".", "x"), "MIXED_PROJECTS")
    assert invoke("check", ".", "x").exit_code == 0


def test_a_warning_goes_to_stderr_and_can_be_made_fatal_or_silenced(project):
    write(project, {"x/b.py": config_map_py("b")})
    result = invoke("render")
    assert (result.exit_code, names_in(result.stdout)) == (0, ["echo"])
    assert "warning COMPOSITIONS_LEFT_OUT" in result.stderr
    assert_refused(invoke("render", "--strict"), "COMPOSITIONS_LEFT_OUT")
    write(project, {"krender.toml": 'silence = ["COMPOSITIONS_LEFT_OUT"]'})
    assert invoke("render", "--strict").output == result.stdout


@pytest.mark.parametrize(
    "files",
    [
        {"z.py": "from krender import (manifest"},
        {"z.py": config_map_py("z").encode("utf-16")[:-1]},
        {"z.py": "import krender\nraise ValueError"},
        {"z.py": "import krender, sys\nsys.exit(0)"},
        {"z.yaml": config_map_yaml("z") + "data: ["},
        {"z.yaml": "apiVersion: v1\nmetadata: {name: z}"},
    ],
)
def test_a_fault_in_the_last_file_leaves_no_output(project, files):
    assert invoke("render", "--output-dir", "out").output == ""
    before = contents(project / "out")
    write(project, files)
    for result in invoke("render"), invoke("render", "--output-dir", "out"):
        assert (result.exit_code, result.stdout) == (1, "")
        assert next(iter(files)) in result.stderr
    assert contents(project / "out") == before


def test_output_beside_the_source_is_not_read_back(project):
    invoke("render", "--output-dir", ".")
    write(project, {"echo.py": config_map_py("renamed")})
    assert invoke("render", "--output-dir", ".").exit_code == 0
    assert [file.name for file in project.glob("*.yaml")] == ["4-configmap_default_renamed.yaml"]


def test_check_reports_in_three_forms(project):
    assert invoke("check").output == ""
    assert json.loads(invoke("check", "--format=json").stdout) == {"diagnostics": []}
    write(project, {"a,b.yaml": config_map_yaml("a") + "kind: Secret\n"})
    assert_refused(invoke("check"), "YAML_DUPLICATE_KEY")
    result = invoke("check", "--format=json")
    [record] = json.loads(result.stdout)["diagnostics"]
    assert (result.exit_code, record["file"], record["line"]) == (1, "a,b.yaml", 4)
    result = invoke("check", "--format=github", env={"GITHUB_WORKSPACE": str(project.parent)})
    assert result.stdout == (
        f"::error file={project.name}/a%2Cb.yaml,line=4,title=YAML_DUPLICATE_KEY::"
        f"{record['message']}%0Afix: {record['fix']}\n"
    )


@pytest.mark.parametrize(
    ("parameters", "text"),
    [
        (None, "none"),
        ("", "none"),
        ("null", "none"),
        ("[]", "none"),
        ('[{"name": "mode", "string": ""}, {"name": "parameters"}]', "none"),
        ('[{"name": "parameters", "map": {"text": "a=b $X \xe9\\n"}}]', "a=b $X \xe9\n"),
        ('[{"name": "parameters", "map": {"text": ""}}]', ""),
        ('[{"name": "parameters", "array": ["text=a=b"]}]', "a=b"),
    ],
)
def test_generate_takes_parameters_as_argo_cd_sends_them(project, parameters, text):
    result = invoke("generate", env={"ARGOCD_APP_PARAMETERS": parameters})
    assert objects_in(result.stdout)[0]["data"] == {"k": text}


@pytest.mark.parametrize(
    ("parameters", "code"),
    [
        ('[{"name": "kroVersion", "string": "0.9.4"}]', "OPTION_UNKNOWN"),
        ('[{"name": "output-dir", "string": "x"}]', "OPTION_UNKNOWN"),
        ('[{"name": "strict", "string": "ture"}]', "OPTION_INVALID"),
        ('[{"name": "mode", "array": ["kro"]}]', "OPTION_INVALID"),
        ('[{"name": "app", "string": "a"}, {"name": "app", "string": "b"}]', "OPTION_INVALID"),
        ('{"name": "strict"}', "OPTION_INVALID"),
        ("[", "OPTION_INVALID"),
    ],
)
def test_generate_refuses_what_it_would_not_honour(project, parameters, code):
    assert_refused(invoke("generate", env={"ARGOCD_APP_PARAMETERS": parameters}), code)


def test_the_app_is_derived_from_its_name_repository_and_path():
    def options(name="team_shop", url="https://git.example/a.git", path="apps/shop"):
        source = {"ARGOCD_APP_SOURCE_REPO_URL": url, "ARGOCD_APP_SOURCE_PATH": path}
        return application_options(source | {"ARGOCD_APP_NAME": name, "ARGOCD_APP_NAMESPACE": "x"})

    derived = {"destination_namespace": "x", "root_in_repository": "apps/shop"}
    assert options() == {"app": "team-shop-7dbd41e50873", **derived}
    assert options(url="https://git.example/a/", path="./apps/shop/") == options()
    others = [options(), options(name="team-shop"), options(url="b"), options(path="b")]
    assert len({each["app"] for each in others}) == 4


def test_fn_gives_back_every_item_but_its_config(project):
    config, item = generator(parameters={"text": "y"}), config_map("kept", k="0644")
    result = invoke("fn", input=resource_list(config, item, config))
    [(reply, _)] = load_documents(result.stdout, "stdout")
    assert list(reply) == ["apiVersion", "kind", "items"]
    kept, made = reply["items"]
    assert (kept, made["data"]) == (item, {"k": "y"})
    assert objects_in(invoke("fn", "--legacy", "-", input=dump_all([config])).stdout) == [made]


@pytest.mark.parametrize(
    ("stdin", "code"),
    [
        ("", "FUNCTION_INPUT"),
        (config_map_yaml("a"), "FUNCTION_INPUT"),
        (resource_list(None), "FUNCTION_INPUT"),
        (resource_list(config_map("a")), "FUNCTION_INPUT"),
        (resource_list(generator() | {"path": "x"}), "OPTION_UNKNOWN"),
        (resource_list(generator(kro_version="0.9.4")), "OPTION_UNKNOWN"),
        (resource_list(generator(path="gone")), "PATH_NOT_FOUND"),
    ],
    ids=range(7),
)
def test_fn_fails_by_its_exit_code(project, stdin, code):
    assert_refused(invoke("fn", input=stdin), code)


def test_a_parameter_that_yaml_has_retyped_is_refused():
    with pytest.raises(RenderError, match="has a `tag` that is not a string"):
        generator_options(generator(parameters={"tag": 1.10}))
