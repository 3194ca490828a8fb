import pytest

from tests.natural.cases import EXPRESSIONS, STATEMENTS
from tests.natural.harness import assert_exact


@pytest.mark.parametrize("body", EXPRESSIONS + STATEMENTS, ids=lambda body: body[:60])
def test_python_the_evaluator_and_cel_agree(body):
    compared, _ = assert_exact(body)
    assert compared, "Python raises for every spec"
