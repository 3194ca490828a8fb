# ruff: noqa: E501 - a case reads best on one line
import sys
import types

import pytest

from krender.authoring.models.fields import model_type
from krender.authoring.models.source import field_location
from krender.compile.simpleschema import simple_schema
from krender.core.diagnostics import RenderError
from krender.expr.types import DYN, INT, STRING, MapOf

PRELUDE = """\
import datetime, enum, itertools, pydantic
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NewType, Optional
from krender.authoring.models import Field, Model
class Tier(enum.Enum):
    DEV = "dev"
    PROD = "prod"
class Disk(Model):
    size_gb: int = 1
    kind: str | None = None
class Port(Model):
    port_name: str
class Fixed(Model):
    key: str = Field(immutable=True, max_length=10)
class Plain(pydantic.BaseModel):
    a: int
class Spec(Model):
    first: int = 0
"""


@pytest.fixture
def define(tmp_path, monkeypatch):
    """Runs a file that ends in `class Spec`, with the given lines as the rest of its body."""
    files = (tmp_path / f"models{number}.py" for number in range(10))

    def run(body, before="", after=""):
        file = next(files)
        lines = "".join(f"    {line}\n" for line in body.split("\n"))
        file.write_text(before + PRELUDE + lines + after)
        module = types.ModuleType("user_models")
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(compile(file.read_text(), str(file), "exec"), vars(module))
        return module.Spec

    return run


def refused(action):
    with pytest.raises(RenderError) as raised:
        action()
    [found] = raised.value.diagnostics
    return found


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("str", "string | required=true"),
        ("str | None", "string"),
        ("Optional[bool] = None", "boolean"),
        ("float = 1", "float | default=1"),
        ("int = Field(2, gt=0, lt=10)", "integer | default=2 minimum=1 maximum=9"),
        ("int = Field(default=1, ge=0.5, le=2**63 - 1)", "integer | default=1 minimum=1"),
        ("pydantic.PositiveInt | None = None", "integer | minimum=1"),
        ("int = pydantic.Field(1, le=5, description='d')", 'integer | default=1 maximum=5 description="d"'),
        ("NewType('Host', str) | None = None", "string"),
        ("Tier = Tier.PROD", 'string | default="prod" enum="dev,prod"'),
        ("Literal[1, 2, None] = None", 'integer | enum="1,2"'),
        ("Literal['a'] | Literal['b c'] | None", 'string | enum="a,b c"'),
        ("""str = 'a"b'""", r'string | default="a\\\"b"'),
        (r"str = 'a\n'", r'string | default="a\\n"'),
        (r"str | None = Field(None, pattern=r'^\d|x$')", r'string | pattern="^\\d|x$"'),
        ("list[str] = ['a b']", '[]string | default=["a b"]'),
        ("Sequence[int] = Field(min_length=1, unique_items=True)", "[]integer | required=true minItems=1 uniqueItems=true"),
        ("Mapping[str, list[float]] | None", "map[string][]float"),
        ("dict[str, Any] = Field(default_factory=dict)", "object | default={}"),
        ("dict[str, str] = {'b': '<', 'a': ''}", r'map[string]string | default={"a":"","b":"\u003c"}'),
        ("Disk = Disk(size_gb=5)", 'Disk | default={"sizeGb":5}'),
        ("list[Port] | None = Field(list_type='map', list_map_keys=['port_name'])", "[]Port | listType=map listMapKey=portName"),
        ("str = Field(immutable=True, validation=['self != \"\"', 'true'])", r'string | required=true immutable=true validation="self != \"\"" validation="true"'),
    ],
)  # fmt: skip
def test_field_as_simple_schema(define, field, expected):
    assert simple_schema(define(f"x: {field}"))[0]["x"] == expected


def test_an_optional_model_is_written_so_that_kro_does_not_default_it(define):
    spec, named = simple_schema(define("main: Disk\nspare: Disk | None = None\nmore: list[Disk]"))
    assert (spec["main"], spec["spare"]) == ("Disk | required=true", "Disk2")
    assert named == {
        "Disk": {"sizeGb": "integer | default=1", "kind": "string"},
        "Disk2": {"sizeGb": "integer | required=true default=1", "kind": "string"},
    }


def test_an_element_with_constraints_gets_a_named_type(define):
    spec, named = simple_schema(define("tiers: list[Tier] = []"))
    assert spec["tiers"] == "[]TiersItem | default=[]"
    assert named == {"TiersItem": 'string | enum="dev,prod"'}


@pytest.mark.filterwarnings("ignore:Field name")
def test_model_type(define):
    body = "s3_bucket: str\nfrom_: Tier = Tier.DEV\nport_2: int | None = None\nschema: dict"
    cls = define(body)
    members = model_type(cls).members
    assert model_type(cls).model is cls
    assert [(n, m.python_name, m.type, m.required, m.defaulted) for n, m in members.items()] == [
        ("first", "first", INT, False, True),
        ("s3Bucket", "s3_bucket", STRING, True, False),
        ("from", "from_", STRING, False, True),
        ("port2", "port_2", INT, False, False),
        ("schema", "schema", MapOf(DYN), True, False),
    ]
    tier = members["from"].type
    assert (tier.choices, tier.enum.__name__) == (("dev", "prod"), "Tier")


def test_annotations_may_be_postponed(define):
    cls = define(
        "later: list[Later] = Field(default=[], max_length=2)",
        before="from __future__ import annotations\n",
        after="class Later(Model):\n    a: int",
    )
    assert simple_schema(cls)[0]["later"] == "[]Later | default=[] maxItems=2"


@pytest.mark.skipif(sys.version_info < (3, 12), reason="`type` statements need Python 3.12")
def test_type_aliases(define):
    aliases = "type Names = list[str]\ntype Tree = dict[str, Tree]\n"
    assert simple_schema(define("x: Names | None", before=aliases))[0]["x"] == "[]string"
    assert "itself" in refused(lambda: model_type(define("x: Tree", before=aliases))).message


def test_an_inherited_field_is_found_in_its_own_class(define):
    base = define("x: int")

    class Derived(base):
        y: int

    assert field_location(Derived, "x") == field_location(base, "x")
    assert field_location(Derived, "x").line == PRELUDE.count("\n") + 1
    assert field_location(Derived, "y").file == __file__


@pytest.mark.parametrize(
    ("field", "code", "words"),
    [
        ("int | str", "UNSUPPORTED_TYPE", "union"),
        ("'Spec | None' = None", "UNSUPPORTED_TYPE", "contains itself"),
        ("'Nowhere'", "UNSUPPORTED_TYPE", "Nowhere"),
        ("dict[int, str]", "UNSUPPORTED_TYPE", "keys"),
        ("dict[Tier, str]", "UNSUPPORTED_TYPE", "keys"),
        ("list[str | None]", "UNSUPPORTED_TYPE", "no None"),
        ("set[str]", "UNSUPPORTED_TYPE", "unique_items"),
        ("datetime.date", "UNSUPPORTED_TYPE", "`date`"),
        ("Plain", "UNSUPPORTED_TYPE", "krender Model"),
        ("Literal['a', 1]", "UNSUPPORTED_TYPE", "all strings"),
        ("Literal[True]", "UNSUPPORTED_TYPE", "bool"),
        ("int | None = 1", "INVALID_DEFAULT", "left out"),
        ("int = None", "INVALID_DEFAULT", "| None"),
        ("int = 1.5", "INVALID_DEFAULT", "expected int"),
        ("int = Field(default=0, ge=1)", "INVALID_DEFAULT", "at least 1"),
        ("int = Field(default_factory=itertools.count().__next__)", "INVALID_DEFAULT", "new value"),
        ("int = Field(default_factory=lambda data: 1)", "INVALID_DEFAULT", "other fields"),
        ("int = Field(name='first')", "INVALID_OPTION", "also called"),
        ("int = Field(name='a b')", "INVALID_OPTION", "CEL cannot read"),
        ("int = pydantic.Field(alias='y')", "INVALID_OPTION", "name="),
        ("int = pydantic.Field(multiple_of=2)", "INVALID_OPTION", "multiple_of"),
        ("pydantic.constr(to_lower=True)", "INVALID_OPTION", "to_lower"),
        ("str = Field(ge=1)", "INVALID_OPTION", "for numbers"),
        ("int = Field(ge='1')", "INVALID_OPTION", "finite number"),
        ("dict[str, str] = Field(max_length=1)", "INVALID_OPTION", "strings and lists"),
        ("list[Port] = Field(unique_items=True)", "INVALID_OPTION", "list_map_keys"),
        ("list[Port] = Field(list_type='map')", "INVALID_OPTION", "need each other"),
        ("list[Port] = Field(list_type='map', list_map_keys='portName')", "INVALID_OPTION", "`port_name`"),
        ("list[Disk] = Field(list_type='map', list_map_keys='kind')", "INVALID_OPTION", "never None"),
        ("str = Field(pattern='(?=a)')", "INVALID_PATTERN", "lookaround"),
        ("Annotated[int, pydantic.AfterValidator(abs)]", "RUNS_PYTHON", "AfterValidator"),
    ],
)  # fmt: skip
def test_what_no_model_can_hold_is_refused_at_its_line(define, field, code, words):
    found = refused(lambda: model_type(define(f"x: {field}")))
    assert (found.code, found.path) == (f"MODEL_{code}", "Spec.x")
    assert found.source_line() == f"x: {field}"
    assert words in found.message + found.fix


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("x: Literal['a,b']", "MODEL_UNSUPPORTED_TYPE"),
        ("x: Literal['', 'a']", "MODEL_UNSUPPORTED_TYPE"),
        ("x: list[Literal[' a']]", "MODEL_UNSUPPORTED_TYPE"),
        ("x: list[Any]", "MODEL_UNSUPPORTED_TYPE"),
        (f"x: {'list[' * 17}int{']' * 17}", "MODEL_UNSUPPORTED_TYPE"),
        (r"x: int = Field(description='\x85')", "MODEL_INVALID_OPTION"),
        ("x: float = Field(gt=0)", "MODEL_INVALID_OPTION"),
        ("x: int = Field(gt=1, lt=2)", "MODEL_INVALID_OPTION"),
        ("x: int = Field(le=2**53 + 1)", "MODEL_INVALID_OPTION"),
        ("x: str = Field(min_length=2, max_length=1)", "MODEL_INVALID_OPTION"),
        ("typekro_artifact_bindings: str", "KRO_RESERVED_SPEC_FIELD"),
    ],
)
def test_simple_schemas_limits_bind_only_a_spec(define, line, code):
    cls = define(line)
    assert len(model_type(cls).members) == 2
    found = refused(lambda: simple_schema(cls))
    assert (found.code, found.source_line()) == (code, line)


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("@pydantic.field_validator('first')\ndef check(cls, v): ...", "def check(cls, v): ..."),
        ("@pydantic.model_validator(mode='after')\ndef check(self): ...", "def check(self): ..."),
        ("@pydantic.computed_field\n@property\ndef y(self) -> int: ...", "def y(self) -> int: ..."),
        ("def model_post_init(self, context): ...", None),
        ("def __init__(self): ...", None),
        ("_cache: int = 0", None),
        ("model_config = {'extra': 'allow'}", None),
    ],
)
def test_python_that_the_cluster_cannot_run_is_refused(define, body, line):
    found = refused(lambda: define(body))
    assert (found.code, found.source_line()) == ("MODEL_RUNS_PYTHON", line or body)


def test_all_of_a_models_problems_come_at_once(define):
    with pytest.raises(RenderError) as raised:
        model_type(define("x: bytes\ny: int = None"))
    assert [found.path for found in raised.value.diagnostics] == ["Spec.x", "Spec.y"]
