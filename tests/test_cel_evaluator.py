import random
from collections import Counter

import pytest

from krender.expr.checker import check
from krender.expr.evaluator import OMIT, EvaluationError, Missing, Unknown, evaluate
from krender.expr.parser import parse
from krender.expr.printer import to_cel
from krender.expr.values import Record
from tests import cel_cases as cases
from tests.cel_generator import expression
from tests.cel_support import VARIABLES, checked, outcome, same
from tests.oracle import CelError, Unsupported, cel_cpp


def run(text, **variables):
    return evaluate(parse(text), variables)


def test_values_are_those_that_kro_gives():
    expected = cases.VALUES | cases.VALUES_SINCE_0_9_4
    found = {case: outcome(case, (0, 9, 4)) for case in expected}
    assert {case: value for case, value in found.items() if not same(value, expected[case])} == {}


def test_missing_data_is_told_from_an_error():
    assert [case for case in cases.MISSING if outcome(case) is not Missing] == []
    assert [case for case in cases.ERRORS if outcome(case) is not EvaluationError] == []


def test_generated_expressions_agree_with_cel_cpp():
    rng, seen = random.Random(1), Counter()
    for _ in range(700):
        text = cases.written(expression(rng))
        node = parse(text)
        try:
            expected = cel_cpp(text, VARIABLES)
        except CelError:
            with pytest.raises(EvaluationError):
                pytest.fail(f"{text} gives {evaluate(node, VARIABLES)!r}")
            seen["error"] += 1
        except Unsupported:
            seen["unsupported"] += 1
        else:
            assert same(evaluate(node, VARIABLES), expected), text
            assert same(cel_cpp(to_cel(node), VARIABLES), expected), text
            seen["value"] += 1
    assert seen["value"] > 400
    assert seen["error"] > 50


def test_omit_drops_its_key_or_element():
    assert run('{"a": omit(), "b": [1, omit(), {"c": omit()}]}') == {"b": [1, {}]}
    assert run("true ? omit() : 1") is OMIT
    with pytest.raises(EvaluationError):
        run('"a" + omit()')


def test_a_missing_read_is_named():
    with pytest.raises(Missing, match=r"no such key: schema\.spec\.q$"):
        evaluate(checked("S.q.x + 1"), VARIABLES)
    with pytest.raises(Missing, match=r"index out of bounds: schema\.spec\.l\[3\]"):
        evaluate(checked("S.l[3]"), VARIABLES)


@pytest.mark.parametrize(
    "text",
    [
        "{'k': 'hunter2'}[s]",
        "int(s)",
        "double(s)",
        "m[s]",
        "url(s)",
        "quantity(s)",
        "json.unmarshal(s)",
        "s + 1",
    ],
)
def test_an_error_never_shows_a_string_value(text):
    with pytest.raises(EvaluationError) as raised:
        run(text, s="hunter2", m={})
    assert "hunter2" not in str(raised.value)


def test_a_condition_is_checked_when_it_is_made():
    made = run('runtime.newCondition({type: "Up", status: s})', s="True")
    assert made == {"type": "Up", "status": "True", "reason": "", "message": ""}
    assert run('runtime.condition(o, "Up").status', o={"status": {"conditions": [made]}}) == "True"
    assert run('runtime.condition(o, "Up").status', o={}) == ""
    with pytest.raises(EvaluationError, match='"True", "False" or "Unknown"'):
        run('runtime.newCondition({type: "Up", status: s})', s="true")


def with_unknowns(text):
    return run(text, u=Unknown.at("u"), v=Unknown.at("v"), r=Record.partial({"a": 1}, "r"))


@pytest.mark.parametrize(
    ("text", "references"),
    [
        ("u.status.ingress[0].ip", ["u.status.ingress[0].ip"]),
        ('u.labels["a/b"]', ['u.labels["a/b"]']),
        ("(u.a + 1).b", ["u.a"]),
        ("u.a + v.b + u.a", ["u.a", "v.b"]),
        ("r.b.c", ["r.b.c"]),
        ("has(r.b)", ["r.b"]),
        ('"b" in r', ["r.b"]),
        ("r.?b.?c.orValue(0) > 1", ["r.b.c"]),
        ("u && true", ["u"]),
        ("1 / 0 > 0 || u", ["u"]),
        ("u ? 1 : 1", ["u"]),
        ("[1, ?u]", ["u"]),
        ("{u: 1}", ["u"]),
        ('size({"a": 1, ?"b": u})', ["u"]),
        ('has({?"b": u}.b)', ["u"]),
        ('{?"b": u}.map(k, k)', ["u"]),
        ("[1, u] == [1, 2]", ["u"]),
        ("2 in [1, u]", ["u"]),
        ("[1, 2].filter(x, x > u)", ["u"]),
        ("[1, 2].sortBy(x, u)", ["u"]),
        ("u.map(x, 1)", ["u"]),
        ('json.marshal({"a": [u]})', ["u"]),
        (r'"a".matches("\\p{Greek}")', ["the Unicode script Greek"]),
    ],
)
def test_an_unknown_says_what_it_waits_for(text, references):
    assert list(with_unknowns(text).references) == references


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("u && false", False),
        ("u || true", True),
        ("false ? u : r.a", 1),
        ("has(r.a)", True),
        ("r.?a.orValue(u)", 1),
        ("[u, true].exists(x, x)", True),
        ("[u, false].all(x, x)", False),
        ("size([u, v] + [1])", 3),
        ("1 in [u, 1]", True),
        ('dyn({"a": 1}).merge({"b": u}).a', 1),
        ('[1].map(x, {"a": x, "b": u})', [{"a": 1, "b": Unknown.at("u")}]),
    ],
)
def test_what_is_certain_stays_known(text, value):
    assert with_unknowns(text) == value


def test_a_certain_error_is_not_hidden_by_an_unknown():
    with pytest.raises(EvaluationError, match="division by zero"):
        with_unknowns("u + 1 / 0")


def test_an_unknown_has_no_truth_value():
    with pytest.raises(TypeError, match="known at run time: u"):
        bool(Unknown.at("u"))


def test_a_known_result_holds_for_any_value_of_the_unknowns():
    rng, known = random.Random(2), 0
    hidden = {name: Unknown.at(name) for name in ("n", "b", "l")}
    partly = {"schema": {"spec": cases.SPEC | hidden}}
    for _ in range(400):
        node = parse(cases.written(expression(rng)))
        try:
            value, real = evaluate(node, partly), evaluate(node, VARIABLES)
        except EvaluationError:
            continue
        if "Unknown" not in repr(value):
            known += 1
            assert same(value, real), to_cel(node)
    assert known > 100


def test_types_restore_what_json_loses():
    assert evaluate(check(parse("x / 2.0"), {"x": checked("S.f").type}), {"x": 1}) == 0.5
    assert evaluate(checked("sec.data.k"), VARIABLES) == "hé".encode()
