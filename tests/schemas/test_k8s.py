import re
import subprocess
import sys
from pathlib import Path

import pytest

from krender.authoring import k8s
from krender.core.diagnostics import RenderError
from scripts.schema_generator.stubs import stub
from tests.support import render_text

COMPOSITION = """\
from krender import Model, composition, k8s

class Spec(Model):
    name: str

def labelled(name: str, service: k8s.Service | None = None) -> k8s.ObjectMetaDict:
    return {{"name": name}}

@composition(api_version="example.com/v1", kind="App")
def app(spec: Spec) -> None:
    {}
"""


def test_a_kind_becomes_a_resource(tmp_path):
    call = "k8s.ConfigMap(id='cm', metadata=labelled(spec.name), data={'a': 'b'}, immutable=None,"
    source = COMPOSITION.format(f"{call} include_when=spec.name != 'x')")
    [resource] = render_text(tmp_path, source)[0]["spec"]["resources"]
    assert resource["id"] == "cm" and len(resource["includeWhen"]) == 1
    assert resource["template"] == {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "${schema.spec.name}"},
        "data": {"a": "b"},
    }


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ({"id": "a", "string_data": {}}, "did you mean `stringData`?"),
        ({"id": "a", "ready_wen": None}, "did you mean `ready_when`?"),
        ({"id": "a", "name": "a"}, 'write metadata={"name": ...}'),
        ({"id": "a", "kind": "Secret"}, "remove it"),
        ({"metadata": {}}, 'id="app"'),
    ],
)
def test_wrong_arguments(arguments, fix):
    with pytest.raises(RenderError) as raised:
        k8s.Secret(**arguments)
    assert raised.value.codes == ["K8S_INVALID_ARGUMENT"]
    assert fix in raised.value.diagnostics[0].fix


def test_a_misspelt_kind_gets_a_suggestion():
    with pytest.raises(RenderError, match="did you mean `Deployment`"):
        k8s.Deploymnet(id="a")
    assert not hasattr(k8s, "Certificate")


def test_the_stub_is_current_and_has_every_kind():
    text = Path(k8s.__file__).with_suffix(".pyi").read_text()
    assert text == stub(), "run scripts/generate-schemas"
    assert sorted(re.findall(r"class (\w+)\(Handle\)", text)) == dir(k8s)
    assert "autoscaling/v2" in k8s.HorizontalPodAutoscaler.__doc__


@pytest.mark.typing
def test_mypy_takes_right_code_and_refuses_each_wrong_line(tmp_path):
    sample = Path(__file__).with_name("typed_sample.py")
    # --strict also reports an ignore that is not needed, so each marked line must be an error.
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", str(sample)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout.startswith("Success"), done.stdout + done.stderr
