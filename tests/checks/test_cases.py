"""Each case as YAML, and as the templates of a composition with and without an instance."""

import json

import pytest

from tests.checks.cases import LEGAL, MISTAKES
from tests.checks.objects import diagnostics_of

COMPOSITION = """\
from krender import Model, composition, instance, resource

class Spec(Model):
    pass

@composition(api_version="example.com/v1", kind="App")
def app(spec: Spec) -> None:
"""
INSTANCE = '\ninstance(app, "one", namespace="shop", spec={})\n'


def files_of(form, objects):
    if form == "yaml":
        return {"app.yaml": "\n---\n".join(json.dumps(each, indent=1) for each in objects)}
    lines = (f"    resource('r{n}', {each!r})\n" for n, each in enumerate(objects))
    return {"app.py": COMPOSITION + "".join(lines) + (INSTANCE if form == "instance" else "")}


def found_in(folder, form, objects, external=None):
    files = files_of(form, objects) | {"krender.toml": f"external = {[external] * bool(external)}"}
    beside_the_point = ("NO_SCHEMA", "NAMESPACES_NOT_RENDERED")
    return [each for each in diagnostics_of(folder, files) if each.code not in beside_the_point]


def in_each_form(rows):
    """Every row as YAML, and a share of them in a composition, unless the run is exhaustive."""
    for n, (name, (case, objects)) in enumerate(rows.items()):
        yield pytest.param("yaml", case, objects, id=f"{name}-yaml")
        # With no instance, a template may be in any namespace.
        for form in ["instance", *["template"] * ("concrete" not in case.verdict)]:
            sampled = n % 12 == 0
            marks = () if sampled else pytest.mark.exhaustive
            yield pytest.param(form, case, objects, id=f"{name}-{form}", marks=marks)


@pytest.mark.parametrize(("form", "case", "objects"), list(in_each_form(MISTAKES)))
def test_mistake(tmp_path, form, case, objects):
    (found,) = found_in(tmp_path, form, objects)
    assert found.location.line > 0
    if (form, found.code) == ("instance", "INSTANCE_HANGS"):
        assert "DUPLICATE_OBJECT" in case.verdict and "are both" in found.message
        return
    assert [found.severity, found.code] == case.verdict.split()[:2]
    text = f"{found.message} {found.path} {found.fix}"
    assert [each for each in case.names.split("|") if each not in text] == [], text
    if case.declared:
        assert found_in(tmp_path, form, objects, case.declared) == []


@pytest.mark.parametrize(("form", "case", "objects"), list(in_each_form(LEGAL)))
def test_near_miss(tmp_path, form, case, objects):
    assert found_in(tmp_path, form, objects) == []
