"""`krender graph`, for compositions and hand-written RGDs."""

import re

import pytest

from tests.cli_support import config_map_yaml, invoke
from tests.support import composed, write

COMPOSED = composed(
    """
    ns = simple.Namespace(id="ns", name=spec.name)
    base = external("base", api_version="v1", kind="ConfigMap", name="base")
    main = config("main", {"a": base.data["a"]}, namespace=ns.metadata.name)
    for name in spec.names:
        config("extra", name=name, depends_on=[main])
    if base.data["size"] == "l":
        config("end")
    instance(inner, "inner", id="child", spec=Inner())
    return Status(made=len(collection("extra")))
    """,
    status="made: int",
    before="""
    class Inner(Model):
        on: bool = True

    @composition(api_version="example.com/v1", kind="Inner")
    def inner(spec: Inner) -> None:
        simple.ConfigMap(id="only", name="only")
    """,
)
TREE = """\
Inner.example.com (RGD inner)
└── only: ConfigMap

App.example.com (RGD app)
├── base: ConfigMap, external
├── main: ConfigMap
│   ├── reads base: data.a
│   └── in Namespace app
├── extra: ConfigMap, for each of schema.spec.names
│   └── after main
├── end: ConfigMap, if base.?data[?"size"].hasValue() && base.data["size"] == "l"
│   └── its condition reads base: data.size
├── child: Inner
│   └── instance of Inner.example.com (RGD inner)
├── status
│   └── reads extra
└── App home/one: instance
    └── hoists Namespace app

Beside the RGDs
├── Namespace app: hoisted
└── ConfigMap default/plain
"""
WRITTEN = """
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: {name: fleet}
spec:
  schema: {apiVersion: v1, kind: Fleet, spec: {password: string}}
  resources:
    - id: copies
      forEach: [{source: "${teams}"}]
      includeWhen: ['${schema.spec.password != "hunter2"}']
      template:
        apiVersion: v1
        kind: Secret
        metadata: {name: "${source.metadata.name}"}
        stringData: {key: hunter2, count: "${string([1].map(copies2, copies2).size())}"}
    - id: teams
      externalRef: {apiVersion: v1, kind: ConfigMap, metadata: {selector: {}}}
    - id: copies2
      template: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
"""


def drawing(path, *flags, **options):
    result = invoke("graph", path, *flags, **options)
    assert result.exit_code == 0, result.stderr
    return result.stdout


@pytest.fixture
def project(tmp_path):
    return write(tmp_path, {"app.py": COMPOSED, "plain.yaml": config_map_yaml("plain")})


def test_the_tree_of_a_composition(project):
    assert drawing(project) == TREE


def test_the_tree_of_a_hand_written_rgd_shows_no_value(tmp_path):
    write(tmp_path, {"rgd.yaml": WRITTEN})
    wanted = """\
Fleet.kro.run (RGD fleet)
├── teams: ConfigMap, external, by selector
├── copies: Secret, for each of teams, if schema.spec.password != "..."
│   └── its list reads teams
└── copies2: ConfigMap
"""
    assert drawing(tmp_path / "rgd.yaml") == drawing("-", input=WRITTEN) == wanted
    assert drawing(tmp_path) == wanted


@pytest.mark.parametrize(
    ("form", "box", "arrow"),
    [
        ("mermaid", r'(n\d+)[\[({/]+"([^"<]+)', r'(n\d+) -[-.]+>\|"[^"|]+"\| (n\d+)'),
        ("dot", r'(n\d+)(?: \[| \{\n +)label="([^"\\]+)', r"(n\d+) -> (n\d+)"),
    ],
)
def test_the_drawings_have_the_trees_arrows(project, form, box, arrow):
    text = drawing(project, "--format", form)
    boxes = "\n".join(line for line in text.splitlines() if not re.search(arrow, line))
    titles = dict(re.findall(box, boxes))
    assert [(titles[a], titles[b]) for a, b in re.findall(arrow, text)] == [
        ("main", "base"),
        ("main", "Namespace app"),
        ("extra", "main"),
        ("end", "base"),
        ("child", "Inner.example.com (RGD inner)"),
        ("status", "extra"),
        ("App home/one", "Namespace app"),
    ]
    assert {"mermaid": "== #34;l#34;", "dot": '== \\"l\\"'}[form] in text


def test_a_name_cannot_move_the_cursor():
    assert "ConfigMap default/a?[2J" in drawing("-", input=config_map_yaml('"a\\e[2J"'))


def test_an_rgd_that_kro_cannot_build_is_refused(tmp_path):
    write(tmp_path, {"rgd.yaml": WRITTEN.replace("${teams}", "${taems}")})
    result = invoke("graph", tmp_path / "rgd.yaml")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "rgd.yaml" in result.stderr and "did you mean `teams`" in result.stderr


def test_direct_mode_has_no_graph(project):
    assert invoke("graph", project, "--mode", "direct").exit_code == 2
