import pytest

from krender.core.diagnostics import RenderError
from krender.expr.checker import check
from krender.expr.nodes import Binary, Select, Var, walk
from krender.expr.parser import UNRESOLVED, parse
from krender.expr.printer import to_cel
from krender.expr.types import DYN, INT, STRING, Scalar
from tests import cel_cases as cases
from tests.cel_support import checked, scope


def refusal(case, **options):
    with pytest.raises(RenderError) as raised:
        pytest.fail(f"{case} is of type {checked(case, **options).type}")
    [found] = raised.value.diagnostics
    return found


def test_what_kro_refuses_is_refused():
    expected = dict.fromkeys(cases.ILL_TYPED, "CEL_TYPE") | cases.REFUSED
    assert {case: refusal(case).code for case in expected} == expected


@pytest.mark.parametrize(
    ("case", "type_"),
    [
        ("S.?q.x", "optional(int)"),
        ("S.ps[0]", "ps"),
        ("[] + S.l", "list(string)"),
        ("[1, 'a']", "list(dyn)"),
        ("[S.p, S.q]", "list(dyn)"),
        ("{'a': 1, ?'b': S.?n}", "map(string, int)"),
        ("S.b ? dyn(1) : 'a'", "dyn"),
        ("S.free.k + 1", "int"),
        ("S.m.transformMap(k, v, size(v))", "map(string, int)"),
        ("sec.data.k", "bytes"),
        ("runtime.condition(schema, 'Ready').status", "string"),
    ],
)
def test_types_are_inferred(case, type_):
    node = checked(case)
    assert str(node.type) == type_
    assert not any(each.type is UNRESOLVED for each in walk(node))


@pytest.mark.parametrize(
    ("case", "message", "fix"),
    [
        ("sec.metadata.nmae", "`sec.metadata` has no field `nmae`", "did you mean `name`?"),
        ("scheme.spec", "`scheme` is not defined", "did you mean `schema`?"),
        ("S.s.startswith('a')", "no function `startswith`", "did you mean `startsWith`?"),
        ("json.marshall(1)", "no function `json.marshall`", "did you mean `json.marshal`?"),
        ("S.b == True", "`True` is not defined", "write `true`"),
        ("S.n * S.f", "(int, double)", "`double(...)`"),
        ("S.?s + 'a'", "(optional(string), string)", "`.orValue(...)`"),
        ("S.b ? S.p : S.q", "at schema.spec.p", "`dyn(...)`"),
        ("S.l.map(x)", "`map` is not called like this", "a.map(x, ...)"),
        ("pod.spec.volumes[0].emptyDir.sizeLimit", "hides it", "dyn(pod.spec.volumes[0].emptyDir)"),
        ("S.s.matches('(?=a)')", "not valid RE2", "look-around"),
    ],
)
def test_a_refusal_gives_the_cause_and_the_fix(case, message, fix):
    found = refusal(case)
    assert message in found.message
    assert fix in found.fix


def test_a_refusal_shows_no_string_literal():
    assert "hunter2" not in str(refusal("'hunter2' + 1"))


@pytest.mark.parametrize(
    ("case", "since", "before"),
    [
        ("S.m.deepMerge({})", (0, 9, 4), (0, 9, 3)),
        ("runtime.condition(schema, 'Ready')", (0, 9, 3), (0, 9, 2)),
    ],
)
def test_a_function_needs_the_kro_that_has_it(case, since, before):
    assert to_cel(checked(case, since))
    found = refusal(case, kro_version=before)
    assert found.code == "CEL_KRO_VERSION"
    assert ".".join(map(str, since)) in found.fix


def test_a_typed_variable_needs_no_scope():
    assert check(Binary("+", Var("a", type=INT), Var("b", type=DYN)), {}).type == INT
    with pytest.raises(RenderError, match="CEL_TYPE"):
        check(Binary("+", Var("a", type=INT), Var("b", type=STRING)), {})


def test_an_iterator_has_the_type_of_its_lists_items():
    inner = scope() | {"item": checked("S.ps[0]").type}
    assert str(check(parse("true ? item : schema.spec.ps[0]"), inner).type) == "ps"


def test_an_escaped_field_gets_its_name_in_the_cluster():
    assert checked("S.odd.a__dash__b").name == "a-b"
    assert checked("S.m.a__dash__b").name == "a__dash__b"


def test_a_built_read_of_a_hidden_field_is_printed_with_its_cure():
    node = check(Select(checked("pod.spec.volumes[0].emptyDir"), "sizeLimit"), {})
    assert to_cel(node) == "dyn(pod.spec.volumes[0].emptyDir).sizeLimit"


def test_the_choices_of_one_branch_are_not_those_of_the_result():
    names = {"size": Scalar("string", choices=("s", "m"))}
    assert check(parse("size"), names).type.choices == ("s", "m")
    assert check(parse("true ? size : 'xl'"), names).type.choices == ()
