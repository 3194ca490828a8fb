import enum
import json

import pytest
import yaml

from krender.core.diagnostics import Location, RenderError
from krender.core.yamlio import dump_all, load_documents, load_objects
from tests.yaml_cases import odd_strings

CONFIG_MAP = (
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  k: |\n    \xe9\n    b\n"
)
AS_OBJECT = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"name": "a"},
    "data": {"k": "\xe9\nb\n"},
}


def load(text):
    [(value, _)] = load_documents(text, "a.yaml")
    return value


def test_layout_keeps_the_order_and_has_no_anchor():
    shared = {"z": [1, [2, 3], {"b": None, "a": True}], "y": {}, "x": []}
    body = '  z:\n  - 1\n  - - 2\n    - 3\n  - b: null\n    a: true\n  "y": {}\n  x: []\n'
    assert dump_all([{"b": shared, "a": shared}, {"c": 1}]) == f"b:\n{body}a:\n{body}---\nc: 1\n"


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ("apps/v1", "apps/v1"),
        ("1234e56", '"1234e56"'),
        ("N", '"N"'),
        ("a\n\n  b\n", "|\n  a\n\n    b"),
        ("a\nb", "|-\n  a\n  b"),
        ("a \nb", '"a \\nb"'),
        ("a\r\nb", '"a\\r\\nb"'),
        ("\U0001f600\x1b", '"\U0001f600\\u001B"'),
        (1e20, "1.0e+20"),
        (enum.Enum("Tier", {"A": "gold"}, type=str).A, "gold"),
    ],
)
def test_scalars_are_written_readably(value, written):
    assert dump_all([{"k": value}]) == f"k: {written}\n"


def test_any_text_comes_back_as_value_and_as_key():
    texts = odd_strings(1000)
    value = {"values": texts, "keys": [{text: [text]} for text in [*texts, "<<"]]}
    written = dump_all([value])
    assert load(written) == value
    assert yaml.load(written, getattr(yaml, "CSafeLoader", yaml.SafeLoader)) == value


@pytest.mark.parametrize("value", [float("nan"), 2**63, "\ud83d", {1: 2}, {3}, b"x"], ids=ascii)
def test_what_kubernetes_cannot_hold_is_not_written(value):
    with pytest.raises(RenderError, match="VALUE_NOT_WRITABLE"):
        dump_all([{"k": value}])


def test_scalars_get_kubectls_types():
    loaded = load("[2024-01-01, 2024-13-45, 22:22, 0644, 1e3, y, no, =, ~, 0.5, {on: 1, 80: 2}]")
    assert json.dumps(loaded) == (
        '["2024-01-01", "2024-13-45", "22:22", 420, 1000, true, false, "=", null, 0.5, '
        '{"true": 1, "80": 2}]'
    )


@pytest.mark.parametrize(
    "saved",
    [
        CONFIG_MAP.encode("utf-8-sig"),
        "\ufeff" + CONFIG_MAP,
        CONFIG_MAP.replace("\n", "\r\n").encode("utf-16"),
        ("\ufeff" + CONFIG_MAP).encode("utf-16-be"),
        CONFIG_MAP.replace("\n", "\r"),
        f"---\n# nothing\n---\n\ufeff{CONFIG_MAP}...\n---\n",
        json.dumps(AS_OBJECT, indent="\t"),
        json.dumps({"apiVersion": "v1", "kind": "List", "items": [AS_OBJECT]}),
    ],
    ids=["bom", "bom-text", "powershell", "big-endian", "cr", "joined", "json", "list"],
)
def test_files_as_people_save_them(saved):
    assert [obj for obj, _ in load_objects(saved, "a.yaml")] == [AS_OBJECT]


def test_a_json_stream_with_an_escaped_emoji():
    assert load_documents('{"a": "\\ud83d\\ude00"}\n\n{"b": 2.0}', "f") == [
        ({"a": "\U0001f600"}, Location("f", 1)),
        ({"b": 2}, Location("f", 3)),
    ]


def test_each_item_of_a_list_has_its_own_line():
    text = "kind: PodList\nitems:\n- {apiVersion: v1, kind: A}\n- {apiVersion: v1, kind: B}\n"
    text += "---\nkind: List\n---\napiVersion: x/v1\nkind: AllowList\n"
    found = [(obj["kind"], where.line) for obj, where in load_objects(text, "f")]
    assert found == [("A", 3), ("B", 4), ("AllowList", 8)]


def test_an_alias_is_a_copy_and_a_merged_key_may_be_overridden():
    loaded = load("a: &a {k: [1], m: 1}\nb: {<<: *a, m: 2}\n")
    assert loaded["b"] == {"k": [1], "m": 2}
    assert loaded["b"]["k"] is not loaded["a"]["k"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\nb:\xa02\nc: 3\n", "no-break or Unicode space on line 2"),
        ("a:\xa01\nb: 2\n", "no-break or Unicode space on line 1"),
        ("```yaml\na: 1\n```\n", "Markdown fence on line 1"),
    ],
)
def test_damage_from_pasting_is_named(text, cause):
    with pytest.raises(RenderError, match=cause):
        load(text)


BOMB = "a0: &a0 hunter2" + "x" * 9999 + "\n"
BOMB += "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("a: 1\np: hunter2\np: hunter2\n", "YAML_DUPLICATE_KEY", 3),
        ('{"p": "hunter2",\n "p": "hunter2"}', "YAML_DUPLICATE_KEY", 2),
        ("a: 1\np: hunter2: x\n", "YAML_SYNTAX", 2),
        ("a:\n\tp: hunter2\n", "YAML_SYNTAX", 2),
        ("p: *hunter2\n", "YAML_SYNTAX", 1),
        ("p: !!int hunter2\n", "YAML_SYNTAX", 1),
        ("p: {{ hunter2 }}\n", "YAML_SYNTAX", 1),
        ("p: {<<: hunter2}\n", "YAML_SYNTAX", 1),
        ("p: .inf\n", "YAML_SYNTAX", 1),
        ("p: &p [*p]\n", "YAML_SYNTAX", 1),
        (BOMB, "YAML_TOO_LARGE", 5),
        ("a: " + "[" * 200 + "]" * 200, "YAML_TOO_LARGE", 1),
        ('{"a":' * 5000, "YAML_TOO_LARGE", 1),
        (b"a: 1\np: hunter2\xe9\n", "FILE_ENCODING", 2),
        ("p: hunter2\n".encode("utf-16-le"), "FILE_ENCODING", 1),
        (CONFIG_MAP + "---\nhunter2\n", "YAML_NOT_AN_OBJECT", 10),
        ("apiVersion: v1\np: hunter2\n", "YAML_NOT_AN_OBJECT", 1),
        ("apiVersion: v1\nkind: A\nmetadata: hunter2\n", "YAML_NOT_AN_OBJECT", 1),
        ("kind: List\nitems: [hunter2]\n", "YAML_NOT_AN_OBJECT", 1),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_refusal_has_the_line_and_no_value(tmp_path, text, code, line):
    file = tmp_path / "a.yaml"
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    with pytest.raises(RenderError) as refusal:
        load_objects(text, str(file))
    [problem] = refusal.value.diagnostics
    assert (problem.code, problem.location) == (code, Location(str(file), line))
    assert "hunter2" not in str(problem).replace(problem.location.shown_file, "")
