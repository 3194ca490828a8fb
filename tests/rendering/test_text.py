"""Any string arrives as it was written, or is refused."""

import json

import pytest
import yaml

from krender.core.diagnostics import RenderError
from krender.core.yamlio import dump_all
from tests.cli_support import config_map_yaml, invoke, write
from tests.support import composed, expansion_of, render_folder, render_text
from tests.text_cases import (
    NASTY,
    PARAMETERS,
    UNCARRIED,
    assert_unchanged,
    mixtures,
    named,
    write_project,
)

LONG_RUN = [pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(1, 20)]


def read_back(text):
    return list(yaml.load_all(text, yaml.CSafeLoader))


def finder(objects):
    return lambda *key: next(x for x in objects if (x["kind"], x["metadata"]["name"]) == key)


@pytest.mark.parametrize("seed", [0, *LONG_RUN])
def test_in_every_place_of_a_composition(tmp_path, seed):
    texts = mixtures(seed, 60) if seed else [*NASTY, *mixtures(seed, 5)]
    objects = read_back(dump_all(render_folder(write_project(tmp_path, texts)).objects))
    expansion = expansion_of(objects)
    find = finder([*objects, *(each.object for each in expansion.children)])
    assert_unchanged(texts, find, expansion.status)


def by_flag(folder, values):
    flags = (f"-p{name}={text}" for name, text in values.items())
    return read_back(invoke("render", folder, *flags).stdout)


def by_argo_cd(_, values):
    parameters = json.dumps([{"name": "parameters", "map": values}])
    return read_back(invoke("generate", env={"ARGOCD_APP_PARAMETERS": parameters}).stdout)


def by_kustomize(_, values):
    config = {"apiVersion": "krender.dev/v1alpha1", "kind": "Render"}
    request = {"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList"}
    request["functionConfig"] = config | {"spec": {"parameters": values}}
    return read_back(invoke("fn", input=dump_all([request])).stdout)[0]["items"]


@pytest.mark.parametrize("render", [by_flag, by_argo_cd, by_kustomize])
def test_in_a_parameter(tmp_path, monkeypatch, render):
    values = named([*NASTY, *mixtures(0, 200)])
    monkeypatch.chdir(write(tmp_path, {"app.py": PARAMETERS % len(values)}))
    assert render(tmp_path, values)[0]["data"] == values


@pytest.mark.parametrize("text", UNCARRIED, ids=ascii)
def test_a_parameter_that_argo_cd_would_change_is_refused(tmp_path, text):
    result = invoke("render", write(tmp_path, {"app.py": PARAMETERS % 1}), f"-pk0=a{text}")
    assert (result.exit_code, result.stdout) == (1, "")
    assert f"U+{ord(text):04X}" in result.stderr
    assert "field: ConfigMap.data.k0" in result.stderr


def test_in_yaml_that_is_passed_through_it_warns_at_its_line(tmp_path):
    text = config_map_yaml("a") + 'data:\n  a: b\n  c: "\\N"'
    (found,) = render_folder(write(tmp_path, {"a.yaml": text})).warnings
    assert (found.code, found.location.line) == ("INVALID_VALUE", 6)


def test_a_label_that_looks_like_another_type(tmp_path):
    labels = named(["yes", "n", "null", "1e3", "0o7", "0644", "1.10", "2024-01-01", ""])
    objects = render_text(tmp_path, composed(f"config('a', labels={labels})"))
    (child,) = expansion_of(read_back(dump_all(objects))).children
    assert child.object["metadata"]["labels"] == labels


LOST_IN = {
    "template": lambda text: composed(f"config('a', {{'k': {text}}})", after=""),
    "expression": lambda text: composed(f"config('a', {{'k': '' if spec.on else {text}}})"),
    "default": lambda text: composed("config('a', {'k': spec.name})").replace(
        '= "app"\n', f"= {text}\n"
    ),
    "status": lambda text: composed(
        f"return Status(a=config('a').metadata.uid + {text})", status="a: str", after=""
    ),
    "annotation": lambda text: composed(
        "config('a')", after=f"instance(app, 'a', spec={{}}, annotations={{'k': {text}}})"
    ),
    "spec": lambda text: composed(
        "config('a', {'k': spec.name})",
        after=f"instance(app, 'a', namespace='a', spec={{'name': {text}}})",
    ),
}


@pytest.mark.parametrize("place", LOST_IN)
def test_what_cannot_be_carried_is_refused(tmp_path, place):
    assert render_text(tmp_path, LOST_IN[place](ascii("\u2028")))
    for text in ("\x85", "\ud800"):
        with pytest.raises(RenderError):
            dump_all(render_text(tmp_path, LOST_IN[place](ascii(text))))


@pytest.mark.parametrize("value", [" a", "${x}", "\xe9"])
def test_a_label_that_kubernetes_would_not_take_is_refused(tmp_path, value):
    with pytest.raises(RenderError):
        render_text(tmp_path, composed(f"config('a', labels={{'k': {value!a}}})"))


def test_a_parameter_that_is_not_utf8_is_refused(tmp_path):
    result = invoke("render", write(tmp_path, {"app.py": PARAMETERS % 1}), "-pk0=\udce9")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "not valid Unicode" in result.stderr
