import pytest

from krender.core.diagnostics import RenderError
from krender.core.plural import plural
from krender.core.simpleschema import stored_json, to_openapi, with_defaults


def field(text, **types):
    return to_openapi({"f": text}, types)["properties"]["f"]


@pytest.mark.parametrize(
    ("text", "schema"),
    [
        ("float | minimum=0.5 maximum=2", {"type": "number", "minimum": 0.5, "maximum": 2}),
        ("object", {"type": "object", "x-kubernetes-preserve-unknown-fields": True}),
        (r'string | default="a\\\"b"', {"type": "string", "default": 'a"b'}),
        ('string | default=""', {"type": "string", "default": ""}),
        (r'string | pattern="^\d|[a ]$"', {"type": "string", "pattern": r"^\d|[a ]$"}),
        ('integer | enum="1, 2"', {"type": "integer", "enum": [1, 2]}),
        ("boolean | immutable=false required=false", {"type": "boolean"}),
        (
            '[]string | default=["a b", "]"]',
            {"type": "array", "items": {"type": "string"}, "default": ["a b", "]"]},
        ),
    ],
)
def test_a_field_becomes_openapi(text, schema):
    assert field(text) == schema


def test_a_struct_is_defaulted_only_with_a_defaulted_child_and_no_required_one():
    defaulted = {"a": "string | default=x"}
    assert field(defaulted)["default"] == {}
    assert field({"inner": defaulted})["default"] == {}
    assert "default" not in field({"a": "string"})
    assert "default" not in field(defaulted | {"b": "string | required=true"})


def test_required_on_an_alias_passes_to_its_fields_but_not_to_lists_of_it():
    schema = to_openapi({"a": "Name", "b": "[]Name"}, {"Name": "string | required=true"})
    assert schema["required"] == ["a"]


def test_markers_on_one_use_of_a_type_leave_the_others_alone():
    fields = to_openapi({"a": "T | immutable=true", "b": "T"}, {"T": "string"})["properties"]
    assert fields["b"] == {"type": "string"} != fields["a"]


@pytest.mark.parametrize(
    "text",
    [
        5,
        None,
        "",
        "int",
        "[]",
        "map[integer]string",
        "[]" * 17 + "string",
        "Loop",
        "string |",
        "string | required",
        "string | required=yes",
        "string | required=true ",
        "string default=hunter2",
        "string | default=a hunter2",
        "string | default=a hunter2 required=true",
        'string | default="hunter2',
        r'string | default="hunter2\"s"',
        "integer | default=hunter2",
        "float | default=NaN",
        "[]string | default=[hunter2",
        "integer | minimum=low",
        "integer | minLength=1",
        'string | enum="a,,b"',
        "[]string | listMapKey=a",
        "[]string | uniqueItems=true listType=atomic",
    ],
)
def test_what_kro_refuses_is_refused_without_quoting_a_default(text):
    types = {"Loop": {"next": "[]Loop"}} if text == "Loop" else {}
    with pytest.raises(RenderError) as raised:
        field(text, **types)
    assert raised.value.codes == ["SIMPLESCHEMA_INVALID"]
    assert "hunter2" not in str(raised.value)


def test_sixteen_levels_are_allowed():
    assert field("[]" * 16 + "string")["type"] == "array"


def test_defaults_reach_structs_items_and_map_values():
    types = {"T": {"n": "integer | default=1", "s": "string"}}
    schema = to_openapi({"one": "T", "list": "[]T", "map": "map[string]T", "free": "object"}, types)
    given = {"list": [{"n": 0}, {"n": None, "s": None}], "map": {"k": {}}, "free": {"a": None}}
    assert with_defaults(schema, given) == {
        "one": {"n": 1},
        "list": [{"n": 0}, {"n": 1}],
        "map": {"k": {"n": 1}},
        "free": {"a": None},
    }
    assert given["map"] == {"k": {}}
    assert with_defaults(schema, None) == {"one": {"n": 1}}


def test_an_absent_struct_with_a_required_child_gets_no_defaults():
    schema = to_openapi({"db": {"host": "string | required=true", "port": "integer | default=1"}})
    assert with_defaults(schema, {}) == {}
    assert with_defaults(schema, None) is None


def test_stored_json_is_the_api_servers_spelling():
    value = {"b": [1.0, 0.00001, 1e-7, 1e21, 1e16], "a": "é<&\n", "c": True}
    assert stored_json(value) == (
        r'{"a":"é\u003c\u0026\n","b":[1,0.00001,1e-7,1e+21,10000000000000000],"c":true}'
    )


@pytest.mark.parametrize(
    "pair",
    [
        "WebApp:webapps",
        "Podinfo:podinfoes",
        "Policy:policies",
        "Gateway:gateways",
        "Ingress:ingresses",
        "Redis:redis",
        "Status:statuses",
        "SearchIndex:searchindices",
        "Database:databases",
        "Postgres:postgres",
        "Foreman:foremen",
        "Superhuman:superhumans",
        "Box:boxes",
        "Ox:oxen",
        "Price:price",
        "Metadata:metadata",
        "Indexes:indexes",
        "Quota:quotas",
        "SSH:sshs",
        "Minio:minios",
        "S3:s3s",
        "DNS:dnsDNSes",
    ],
)
def test_plurals_are_flects(pair):
    kind, expected = pair.split(":")
    assert plural(kind) == expected
