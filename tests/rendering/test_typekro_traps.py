"""The twelve inputs for which TypeKro is silently wrong, each with the right result."""

import pytest

from tests.cli_support import start
from tests.support import (
    children_in,
    composed,
    container_of,
    expansion_of,
    refusals,
    render_text,
    write,
)


def made(tmp_path, body, **spec):
    return children_in(render_text(tmp_path, composed(body, spec=spec)))["app"][0]


@pytest.mark.parametrize(("on", "size", "wanted"), [(True, "l", "abc"), (False, "s", "xyz")])
def test_a_ternary_in_an_env_value_a_variable_or_a_helper(tmp_path, on, size, wanted):
    body = """
        def helper(flag):
            return "c" if flag else "z"
        variable = "b" if spec.size == "l" else "y"
        pod(env={"A": "a" if spec.on else "x", "B": variable, "C": helper(spec.on)})
    """
    env = container_of(made(tmp_path, body, on=on, size=size))["env"]
    assert "".join(each["value"] for each in env) == wanted


@pytest.mark.parametrize(("on", "count", "wanted"), [(True, 3, 1), (False, 3, 0), (True, 0, 0)])
def test_and_keeps_both_operands(tmp_path, on, count, wanted):
    body = "pod(replicas=int(spec.on and spec.count > 1))"
    assert made(tmp_path, body, on=on, count=count)["spec"]["replicas"] == wanted


def test_arithmetic_as_replicas(tmp_path):
    assert made(tmp_path, "pod(replicas=spec.count * 2 + 1)", count=3)["spec"]["replicas"] == 7


def test_zero_replicas(tmp_path):
    assert made(tmp_path, "pod(replicas=0)")["spec"]["replicas"] == 0


def test_shell_text(tmp_path):
    assert container_of(made(tmp_path, 'pod(args=["cd ${HOME}"])'))["args"] == ["cd ${HOME}"]


@pytest.mark.parametrize(
    ("body", "code", "fix"),
    [
        ("pod()\npod()", "DUPLICATE_ID", "its own id"),
        ("pod(replicas=spec.cont)", "UNKNOWN_FIELD", "`count`"),
        ("return Status(x=pod().status.readyReplica)", "UNKNOWN_FIELD", "`readyReplicas`"),
        ("return Status(xx=pod().status.replicas)", "MODEL_UNKNOWN_FIELD", "`x`"),
        ("pod(replica=2)", "UNKNOWN_ARGUMENT", "`replicas`"),
        ('pod()\nreturn Status(x=cel.expr("ap.spec.replicas"))', "CEL_UNKNOWN_NAME", "`app`"),
        ("pod()\nreturn Status(x=3)", "STATUS_CONSTANT", "cel.constant"),
    ],
)
def test_what_is_an_error(tmp_path, body, code, fix):
    found = refusals(tmp_path, composed(body, status="x: int"))[0]
    assert (found.code, fix in found.fix) == (code, True)


def test_a_spec_only_status_field_is_emitted(tmp_path):
    objects = render_text(tmp_path, composed("return Status(x=spec.count)", status="x: int"))
    assert expansion_of(objects).status == {"x": 2}


def test_a_comparison_on_a_resource_used_only_in_the_return(tmp_path):
    source = composed("return Status(x=pod(replicas=2).spec.replicas > 1)", status="x: bool")
    assert expansion_of(render_text(tmp_path, source)).status == {"x": True}


def test_what_logs_goes_to_stderr(tmp_path):
    write(tmp_path, {"app.py": composed('print("debug: x", spec.name)\npod()')})
    out, err = start("render", tmp_path).communicate()
    assert (b"debug" in out, out[:11], err) == (False, b"apiVersion:", b"debug: x <spec.name>\n")
