import pytest

from krender.compile.field_rules import unsatisfied_rules
from krender.compile.simpleschema import simple_schema
from krender.core.diagnostics import RenderError
from tests.schemas.rule_cases import ACCEPTED, REFUSED


@pytest.mark.parametrize("name", ACCEPTED)
def test_a_rule_that_the_server_takes_is_written(name):
    assert "validation=" in (text := str(simple_schema(ACCEPTED[name]))) or "immutable=" in text


@pytest.mark.parametrize("name", REFUSED)
def test_a_rule_that_the_server_refuses_is_refused(name):
    cls, code = REFUSED[name]
    with pytest.raises(RenderError) as raised:
        simple_schema(cls)
    assert raised.value.codes == [code]


@pytest.mark.parametrize(
    ("name", "value", "paths"),
    [
        ("int", 2, []),
        ("int", 3, ["spec.x"]),
        ("float against int", 0.5, []),
        ("float against int", 0.0, ["spec.x"]),
        ("string", "hunter2", ["spec.x"]),
        ("model", {"low": 6, "highEnd": 5}, ["spec.x"]),
        ("optional model", None, []),
        ("models", [{"low": 1}, {"low": 0}], ["spec.x[1]"]),
        ("growing", -1, []),
    ],
)
def test_unsatisfied_rules(name, value, paths):
    found = unsatisfied_rules(ACCEPTED[name], {"x": value})
    assert [(each.code, each.path) for each in found] == [("MODEL_RULE_FAILED", p) for p in paths]
    assert not any("hunter2" in str(each) for each in found)
