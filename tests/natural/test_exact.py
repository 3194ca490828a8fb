import pytest

from krender.expr.evaluator import EvaluationError, evaluate
from tests.natural.cases import EXPRESSIONS, STATEMENTS
from tests.natural.harness import assert_exact, translate


@pytest.mark.parametrize("body", EXPRESSIONS + STATEMENTS, ids=lambda body: body[:60])
def test_python_the_evaluator_and_cel_agree(body):
    compared, _ = assert_exact(body)
    assert compared, "Python raises for every spec"


@pytest.mark.parametrize(
    ("body", "spec"),
    [
        ("spec.i * spec.i", {"i": 2**32}),
        ("spec.f % spec.g", {"f": 0.1, "g": 1e-18}),
        ("spec.s.isdigit()", {"s": "²"}),
        ("int(spec.s)", {"s": "1_0"}),
    ],
)
def test_where_cel_cannot_give_pythons_result_it_gives_an_error(body, spec):
    with pytest.raises(EvaluationError):
        evaluate(translate(body)[0], {"schema": {"spec": spec}})


def test_case_changes_only_in_ascii():
    assert evaluate(translate("spec.s.upper()")[0], {"schema": {"spec": {"s": "aé"}}}) == "Aé"
