"""The forms that let Python say what a hand-written RGD says."""

import pytest

from tests.support import composed, refusals, render_text, resources_in, rgd_in


def test_awaited_reads_a_field_with_no_guard_and_no_zero(tmp_path):
    body = """
    app = pod()
    count, host = cel.awaited(app.status.readyReplicas), cel.awaited(cel.awaited(spec.main).note)
    config("c", {"count": str(count), "host": host, "name": cel.awaited(spec.name)})
    """
    objects = render_text(tmp_path, composed(body, spec={"main": {"name": "a", "note": "b"}}))
    assert resources_in(objects)["c"]["template"]["data"] == {
        "count": "${string(app.status.readyReplicas)}",
        "host": "${schema.spec.main.note}",
        "name": "${schema.spec.name}",
    }


@pytest.mark.parametrize(
    ("value", "code"),
    [
        ("cel.awaited(spec.host)", "INSTANCE_HANGS"),
        ('cel.expr("schema.spec.host", guarded=False)', "INSTANCE_HANGS"),
        ('cel.expr("schema.spec.host")', "OPTIONAL_UNGUARDED"),
        ("cel.awaited(spec.name if spec.on else None)", "TYPE_MISMATCH"),
    ],
)
def test_a_read_that_would_wait_for_ever_is_still_refused(value, code, tmp_path):
    (problem,) = refusals(tmp_path, composed(f'config("c", {{"k": {value}}})'))
    assert problem.code == code


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ('labels={"a": 1}', "INVALID_COMPOSITION"),
        ('annotations={"kro.run/allow-breaking-changes": "true"}', "RESERVED_KEY"),
        ('crd={"shortName": ["a"]}', "UNKNOWN_ARGUMENT"),
        ('crd={"shortNames": ["a"]}', "KRO_TOO_OLD"),
        ('crd={"metadata": {"name": "a"}}', "INVALID_COMPOSITION"),
        ('printer_columns=[Column("A", ".a", type="text")]', "INVALID_COMPOSITION"),
    ],
)
def test_wrong_options_of_a_composition(options, code, tmp_path):
    (problem,) = refusals(tmp_path, composed('config("c")', options=options))
    assert problem.code == code


MODEL = """
from krender import Field, Model, composition, simple

class Inner(Model):
    size: int = 1

class Spec(Model):
    name: str = Field(crd_required=False)
    count: int = Field(default=2, crd_required=True)
    inner: Inner = Field(default_factory=Inner)

@composition(api_version="example.com/v1", kind="App")
def app(spec: Spec) -> None:
    simple.ConfigMap(id="c", name=spec.name)
"""


def test_what_the_crd_requires_can_be_stated(tmp_path):
    assert rgd_in(render_text(tmp_path, MODEL))["spec"]["schema"]["spec"] == {
        "name": "string",
        "count": "integer | required=true default=2",
        "inner": "Inner | default={}",
    }
    optional = MODEL.replace("int = Field(default=2", "int | None = Field(default=None")
    assert [each.code for each in refusals(tmp_path, optional)] == ["MODEL_INVALID_OPTION"]
