"""Custom objects against the project's CRDs."""

import json
import subprocess
import sys

import pytest

from tests.checks.objects import diagnostics_of, lean, obj
from tests.support import write

ITEM = {"type": "object", "properties": {"name": {"type": "string"}}}
SPEC = {
    "type": "object",
    "properties": {
        "size": {"type": "integer", "minimum": 1, "default": 1},
        "most": {"type": "integer"},
        "host": {"type": "string", "pattern": "^[[:alpha:]]+$"},
        "items": {
            "type": "array",
            "items": ITEM,
            "x-kubernetes-list-type": "map",
            "x-kubernetes-list-map-keys": ["name"],
        },
    },
    "not": {"required": ["host", "items"]},
    "x-kubernetes-validations": [
        {"rule": "!has(self.most) || self.size <= self.most", "message": "size is above most"},
        {"rule": "self.size > oldSelf.size"},
    ],
}
SCHEMA = {"openAPIV3Schema": {"type": "object", "properties": {"spec": SPEC}}}
VERSION = {"name": "v1", "served": True, "storage": True, "schema": SCHEMA}
CRD = obj(
    "apiextensions.k8s.io/v1",
    "CustomResourceDefinition",
    "things.things.example",
    None,
    spec={
        "group": "things.example",
        "names": {"kind": "Thing", "plural": "things"},
        "scope": "Namespaced",
        "versions": [VERSION],
    },
)
PROJECT = {"krender.toml": 'crds = ["crds"]', "crds/thing.yaml": json.dumps(CRD)}


@pytest.mark.parametrize(
    ("bad", "good", "said"),
    [
        ({"size": 0}, {"size": 1}, "`size` of Thing shop/web must be at least 1"),
        ({"host": "hunter2"}, {"host": "hunter"}, "must match"),
        ({"items": [{"name": "a"}] * 2}, {"items": [{"name": "a"}, {"name": "b"}]}, "twice"),
        ({"host": "a", "items": []}, {"items": []}, "must not have the form"),
        ({"most": 0}, {"most": 1}, "size is above most"),
    ],
)
def test_yaml(tmp_path, bad, good, said):
    def found(spec):
        text = json.dumps(obj("things.example/v1", "Thing", spec=spec))
        return diagnostics_of(tmp_path, PROJECT | {"a.yaml": text})

    assert found(good) == []
    (only,) = found(bad)
    assert (only.code, only.severity) == ("INVALID_VALUE", "error")
    assert said in only.message and "hunter2" not in only.message


def test_a_template_and_its_instance(tmp_path):
    thing = "{'apiVersion': 'things.example/v1', 'kind': 'Thing', 'metadata': {'name': 'a'}"
    body = f"resource('t', {thing}, 'spec': {{'size': spec.count, 'host': '1', 'most': 0}}}})"
    unused = diagnostics_of(tmp_path, PROJECT | {"app.py": lean(body, after="")})
    assert [each.path for each in unused] == ["t.spec.host"]
    found = diagnostics_of(tmp_path, {"app.py": lean(body, spec={"count": 0})})
    assert [(each.path, each.location.text().strip()[:8]) for each in found] == [
        ("t.spec.host", "resource"),
        ("t.spec.size", "instance"),
    ]


@pytest.mark.exhaustive
def test_jsonschema_is_loaded_only_for_a_custom_object(tmp_path):
    write(tmp_path, PROJECT | {"app.py": lean("pod()")})
    script = (
        "import sys, pathlib; from krender.pipeline import render;"
        "from krender.load.discovery import find_sources; from krender.load.settings import *;"
        "known = load_settings(here := pathlib.Path());"
        "render(find_sources(here, known.root, recursive=False)[0], known);"
        "sys.exit('jsonschema' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
