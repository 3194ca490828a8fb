"""Each case as objects, as YAML, and as a composition with and without an instance."""

import json
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from krender.assembly.finishing import finish
from krender.assembly.gathering import Assembly
from krender.authoring.declarations import Plain
from krender.core.diagnostics import Location, Problems, RenderError
from krender.load.settings import load_settings
from tests.checks.cases import LEGAL, MISTAKES
from tests.checks.objects import diagnostics_of
from tests.support import write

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


def in_memory(objects, external):
    """As YAML is checked, at a tenth of the cost of a folder."""
    assembly = Assembly(settings_with(external), Problems())
    places = (Location("app.py", n) for n in range(1, len(objects) + 1))
    assembly.add([Plain(*each, hand_written=True) for each in zip(objects, places, strict=True)])
    try:
        return finish(assembly).warnings
    except RenderError as error:
        return error.diagnostics


@cache
def settings_with(external):
    with TemporaryDirectory() as folder:
        return load_settings(write(Path(folder), {"krender.toml": toml_with(external)}))


def toml_with(external):
    return f"external = {[external] * bool(external)}"


def found_in(request, form, objects, external=None):
    if form == "memory":
        found = in_memory(objects, external)
    else:
        files = files_of(form, objects) | {"krender.toml": toml_with(external)}
        found = diagnostics_of(request.getfixturevalue("tmp_path"), files)
    return [each for each in found if each.code not in ("NO_SCHEMA", "NAMESPACES_NOT_RENDERED")]


def in_each_form(rows):
    """Every row in memory, and a share in each kind of file. An exhaustive run takes them all."""
    for n, (name, (case, objects)) in enumerate(rows.items()):
        yield pytest.param("memory", case, objects, id=name)
        # With no instance, a template may be in any namespace.
        forms = ["yaml", "instance", *["template"] * ("concrete" not in case.verdict)]
        for m, form in enumerate(forms):
            sampled = n % 24 == 8 * m
            marks = () if sampled else pytest.mark.exhaustive
            yield pytest.param(form, case, objects, id=f"{name}-{form}", marks=marks)


@pytest.mark.parametrize(("form", "case", "objects"), list(in_each_form(MISTAKES)))
def test_mistake(request, form, case, objects):
    (found,) = found_in(request, form, objects)
    assert found.location.line > 0
    if (form, found.code) == ("instance", "INSTANCE_HANGS"):
        assert "DUPLICATE_OBJECT" in case.verdict and "are both" in found.message
        return
    assert [found.severity, found.code] == case.verdict.split()[:2]
    text = f"{found.message} {found.path} {found.fix}"
    assert [each for each in case.names.split("|") if each not in text] == [], text
    if case.declared:
        assert found_in(request, form, objects, case.declared) == []


@pytest.mark.parametrize(("form", "case", "objects"), list(in_each_form(LEGAL)))
def test_near_miss(request, form, case, objects):
    assert found_in(request, form, objects) == []
