"""The printer and the parser."""

import random
from enum import IntEnum

import pytest
import yaml

from krender.core.diagnostics import RenderError
from krender.expr.evaluator import evaluate
from krender.expr.nodes import Binary, Call, Has, Literal, Select, Unary, Var, free_names
from krender.expr.parser import parse, parse_template
from krender.expr.printer import to_cel, to_template
from krender.expr.types import DYN, QUANTITY, STRING, MapOf, Member, OptionalOf, Struct
from tests import cel_cases as cases
from tests.cel_generator import expression
from tests.oracle import cel_cpp

NAMES = ("a", "a-b", "x.y/z", "a__b", "in", "namespace", "a b")
STRUCT = Struct("S", lambda: {**dict.fromkeys(NAMES, Member(STRING)), "size": Member(QUANTITY)})


@pytest.mark.parametrize(
    "text",
    [
        "(a + b) * c - (d - e) / -f",
        "!(a == 1) && (b || c) || d && (e && f)",
        "(a < b) == (c in d)",
        "(a ? b : c) ? (d ? e : f) : g ? h : i",
        "-(-a) - -1 + -(1) + (-1.5).f() + (1).g()",
        "!(!a) && !b.c[0]",
        "(a + b).c.?d[?e ? 1 : 2]",
        '{(a ? b : c): d ? 1 : 2, ?"k": [?x, 1u, b"\\x00\\"", null]}',
        "cel.bind(x, a + b, x.map(y, y > 1, y).transformList(i, v, has(v.w)))",
        "json.marshal(lists.range(-9223372036854775808))",
        'runtime.newCondition({type: "A", status: a ? "True" : "False"})',
    ],
)
def test_only_the_parentheses_that_matter_are_printed(text):
    assert to_cel(parse(text)) == text
    assert to_cel(parse(f"(({text}))")) == text


def test_printing_and_parsing_are_inverses():
    rng = random.Random(3)
    for text in (*cases.VALUES, *cases.ERRORS, *(expression(rng) for _ in range(200))):
        node = parse(text)
        assert parse(to_cel(node)) == node, text
        assert parse_template(to_template([node])) == [node], text


@pytest.mark.parametrize(
    "value",
    [
        *("", "\"'\\${}\n\r\t\x00\x7f\x85\xa0é\u2028\ufeff😀", bytes(range(256))),
        *(2**63 - 1, -(2**63), 0.1, -0.0, 1e16, 5e-324, 1.7976931348623157e308, 3.0),
        *(float("inf"), float("-inf"), float("nan"), True, None),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_literal_reads_back_exactly(value):
    text = to_cel(Literal(value))
    assert repr(evaluate(parse(text), {})) == repr(cel_cpp(text)) == repr(value)


def test_an_enum_member_prints_as_its_value():
    assert to_cel(Literal(IntEnum("Size", "ONE").ONE)) == "1"


@pytest.mark.parametrize("value", [2**63, -(2**63) - 1, "\ud800"], ids=ascii)
def test_a_literal_that_cel_cannot_hold_is_refused(value):
    with pytest.raises(RenderError, match="CEL_LITERAL"):
        to_cel(Literal(value))


@pytest.mark.parametrize(
    ("type_", "name", "read", "test"),
    [
        (STRUCT, "a-b", "x.a__dash__b", "has(x.a__dash__b)"),
        (STRUCT, "x.y/z", "x.x__dot__y__slash__z", "has(x.x__dot__y__slash__z)"),
        (STRUCT, "a__b", "x.a__underscores__b", "has(x.a__underscores__b)"),
        (STRUCT, "in", "x.__in__", "has(x.__in__)"),
        (STRUCT, "namespace", "x.namespace", "has(x.namespace)"),
        (STRUCT, "a b", 'dyn(x)["a b"]', 'dyn(x)[?"a b"].hasValue()'),
        (STRUCT, "size", "dyn(x).size", "has(dyn(x).size)"),
        (OptionalOf(STRUCT), "a-b", "x.a__dash__b", "has(x.a__dash__b)"),
        (MapOf(STRING), "a__b", "x.a__b", "has(x.a__b)"),
        (MapOf(STRING), "a-b", 'x["a-b"]', '"a-b" in x'),
        (DYN, "true", 'x["true"]', 'x[?"true"].hasValue()'),
    ],
)
def test_a_field_is_spelt_as_its_holder_needs(type_, name, read, test):
    holder = Var("x", type=type_)
    assert (to_cel(Select(holder, name)), to_cel(Has(holder, name))) == (read, test)


def test_a_respelt_field_test_keeps_its_grouping():
    test = Has(Var("x", type=MapOf(STRING)), "a-b")
    assert to_cel(Unary("!", test)) == '!("a-b" in x)'
    assert to_cel(Binary("==", test, Literal(True))) == '("a-b" in x) == true'


@pytest.mark.parametrize(
    ("parts", "text"),
    [
        ([Var("a")], "${a}"),
        (["", Var("a"), ""], "${a}"),
        (["$HOME $(A) {} $"], "$HOME $(A) {} $"),
        (["${HOME}"], '${"${"}HOME}'),
        (["$", "{"], '${"${"}'),
        (["$${x}"], '${"$${"}x}'),
        (["cost $$", Var("a"), "$"], 'cost ${"$$"}${a}$'),
    ],
)
def test_text_in_a_template_stays_text(parts, text):
    assert to_template(parts) == text


def test_any_text_survives_a_template():
    rng = random.Random(4)
    for _ in range(300):
        before, after = ("".join(rng.choices("${}\"'\\a\n", k=rng.randrange(7))) for _ in range(2))
        text = to_template([before, Literal(after), after])
        parts = (x if isinstance(x, str) else x.value for x in parse_template(text))
        assert "".join(parts) == before + after + after


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("", []),
        ("a ${b", ["a ${b"]),
        ('${"a}', ['${"a}']),
        ("$${a}\n", ["$", Var("a"), "\n"]),
        ('${f("\\"}${")}${b}}', [Call("f", (Literal('"}${'),)), Var("b"), "}"]),
        ("${'{'}", ["${'{'}"]),
    ],
)
def test_a_template_is_scanned_as_kro_scans_it(text, parts):
    assert parse_template(text) == parts


@pytest.mark.parametrize(
    ("text", "place", "fix"),
    [
        ("${a +}", "column 4", "put a value there"),
        ("${}", "column 1", "put a value there"),
        ("${a and b}", "column 3", "`&&`"),
        ("${a = b}", "column 3", "`==`"),
        ("${f(a,\n  b c)}", "line 2, column 5", "`,` or `)`"),
        ("${'hunter2}", "column 1", "close the string"),
        ("${a 'hunter2'}", "column 3", "an operator"),
        ("${a.in}", "column 3", "__in__"),
        ("${a ${b}}", "column 5", 'write literal text as `${"${"}`'),
        ('${runtime.newCondition({"type": "A", status: "True"})}', "column 9", "type: "),
        ('${runtime.newCondition({type: "A", staus: "True"})}', "column 9", "`status`?"),
        ("${" + "(" * 2000 + "1" + ")" * 2000 + "}", "column 1", "split it"),
        ("${" + "1+" * 300 + "1}", "column 1", "split it"),
    ],
    ids=lambda value: value[:20],
)
def test_a_syntax_error_has_its_column_and_its_fix(text, place, fix):
    with pytest.raises(RenderError) as raised:
        parse_template(text)
    [found] = raised.value.diagnostics
    assert (found.code, found.location) == ("CEL_SYNTAX", None)
    assert f"at {place} of" in found.message
    assert fix in found.fix
    assert "hunter2" not in str(found)


def test_a_resource_may_be_named_like_a_library():
    assert free_names(parse("json.marshal(lists.size()) + hash.data.k")) == ["lists", "hash"]


def test_damaged_text_is_parsed_or_refused():
    rng, refused = random.Random(5), 0
    for text in cases.VALUES:
        for _ in range(4):
            at = rng.randrange(len(text))
            try:
                parse(text[:at] + rng.choice(["", *"-?.(\\'é"]) + text[at + rng.choice([1, 99]) :])
            except RenderError:
                refused += 1
    assert refused > 200


def strings_in(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
    elif isinstance(value, str):
        yield value


def test_every_expression_of_kros_own_rgds_is_parsed_and_printed(shared_data):
    files = (shared_data / "kro" / "rgds").rglob("*.yaml")
    documents = [x for file in files for x in yaml.load_all(file.read_text(), yaml.CSafeLoader)]
    parts = [part for text in strings_in(documents) for part in parse_template(text)]
    nodes = [part for part in parts if not isinstance(part, str)]
    assert len(nodes) > 1000
    assert [parse(to_cel(node)) for node in nodes] == nodes
