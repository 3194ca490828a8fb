"""Spec models against the real kro and API server: what Python says is what the cluster does."""

import enum
import random
import re
from typing import Annotated, Any, Literal

import pydantic
import pytest

from krender.authoring.models import Field, Model
from krender.authoring.models.patterns import matcher
from krender.authoring.models.values import from_cluster, to_cluster
from krender.compile import simpleschema
from krender.compile.field_rules import unsatisfied_rules
from krender.compile.simpleschema import simple_schema
from krender.core.diagnostics import RenderError
from krender.core.simpleschema import has_respelt_default, to_openapi
from tests.cluster import ApiError, reference, unique
from tests.schemas.rule_cases import ACCEPTED, REFUSED, Range

PIECES = [*"\"\\'|=[]{}, \n\t\r\0\xa0\ufeff\u2028é😀<&#:", "${x}", "\\n", '\\"', " default=1", "a"]


class Tier(enum.Enum):
    DEV = "dev"
    ODD = 'a "b" \\ é|='


class Port(Model):
    name: str = "web"
    port_number: int = Field(default=80, gt=0, le=65535)


class Outer(Model):
    inner: Port | None = None
    kept: Port = Port(name="kept")


class Spec(Model):
    name: str = Field(min_length=1, max_length=5, pattern=r"^\w+$", description='a "b"\n\\ | c')
    big: int = 2**63 - 1
    ratio: float = Field(default=1e-7, ge=0, le=1.5)
    on: bool = Field(default=False, name="is-on")
    tier: Tier = Tier.ODD
    levels: list[Literal[1, -2]] = Field(default=[-2], unique_items=True, max_length=2)
    absent: Port | None = None
    nested: Outer | None = None
    present: Outer = Outer()
    ports: list[Port] = Field(default=[], list_type="map", list_map_keys="name")
    by_name: dict[str, Port] | None = None
    ranges: list[Annotated[Range, Field(validation="self.low <= self.highEnd")]] | None = Field(
        default=None, max_length=9
    )
    values: dict[str, Any] = Field(default={"a": [1, {"b": "} "}]})


SPECS = [
    {},
    {"absent": {}},
    {"absent": None, "big": None, "ratio": 1},
    {"nested": {}},
    {"nested": {"inner": {"portNumber": 1}, "kept": {}}},
    {"present": {"inner": {}}},
    {"ports": [{}, {"name": "b"}], "byName": {"a": {}}, "ranges": [{"low": 5}]},
    {"values": {}, "tier": "dev", "levels": [], "is-on": True},
    {"name": ""},
    {"name": "é"},
    {"name": "a\n"},
    {"name": None},
    {"big": "1"},
    {"ratio": 1.6},
    {"tier": "prod"},
    {"levels": [1, 1]},
    {"levels": [2]},
    {"absent": {"portNumber": 0}},
    {"ports": [{}, {"name": "web"}]},
    {"ranges": [{"low": 6}]},
]


@pytest.fixture
def serve(kro):
    """Has kro serve a spec model; gives the CRD's schema for the spec, and a dry run of one."""
    made = []

    def run(cls):
        name = unique("models")
        group, (spec, types) = f"{name}.example.com", simple_schema(cls)
        schema = {"apiVersion": "v1", "kind": "App", "group": group, "spec": spec, "types": types}
        rgd = reference("kro.run/v1alpha1", "ResourceGraphDefinition", name)
        crd = reference("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"apps.{group}")
        made.extend([rgd, crd])
        kro.wait_ready(kro.create(rgd | {"spec": {"schema": schema}}))
        root = kro.get(crd)["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        return root["properties"]["spec"], lambda given: stored(kro, group, given)

    yield run
    for obj in made:
        kro.delete(obj, wait=True)


def stored(cluster, group, spec):
    """The spec as the API server would keep it, or None if it is refused."""
    instance = reference(f"{group}/v1", "App", "a", "default") | {"spec": spec}
    try:
        return cluster.create(instance, dry_run=True)["spec"]
    except ApiError as error:
        assert error.status == 422, error
        return None


def in_python(cls, given):
    try:
        spec = to_cluster(from_cluster(cls, given))
    except RenderError:
        return None
    return None if unsatisfied_rules(cls, spec) else spec


def crd_of(spec_schema):
    group = f"{unique('models')}.example.com"
    root = {"type": "object", "properties": {"spec": spec_schema}}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": root}}
    names = {"kind": "App", "plural": "apps"}
    spec = {"group": group, "names": names, "scope": "Namespaced", "versions": [version]}
    crd = reference("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"apps.{group}")
    return crd | {"spec": spec}


def takes(cluster, spec_schema):
    try:
        return bool(cluster.create(crd_of(spec_schema), dry_run=True))
    except ApiError as error:
        assert error.status == 422, error
        return False


def test_the_cluster_keeps_and_refuses_what_python_does(serve):
    schema, store = serve(Spec)
    assert schema["required"] == ["name"]
    assert schema["properties"]["name"] == {
        "type": "string",
        "minLength": 1,
        "maxLength": 5,
        "pattern": r"^\w+$",
        "description": 'a "b"\n\\ | c',
    }
    assert schema["properties"]["tier"]["enum"] == [each.value for each in Tier]
    assert schema["properties"]["ports"]["x-kubernetes-list-map-keys"] == ["name"]
    specs = [{"name": "a", **each} for each in SPECS]
    kept = [store(each) for each in specs]
    assert kept == [in_python(Spec, each) for each in specs]
    assert [each is not None for each in kept] == [True] * 8 + [False] * 12


def test_odd_defaults_and_descriptions_come_back_exactly(serve):
    rng = random.Random(1)
    texts = ["", *PIECES, *("".join(rng.choices(PIECES, k=rng.randint(2, 6))) for _ in range(120))]
    fields = {}
    for number, text in enumerate(texts):
        fields[f"text{number}"] = (str, Field(default=text, description=text))
        fields[f"map{number}"] = (dict[str, list[str]], Field(default={text: [text]}))
        fields[f"model{number}"] = (Port, Port(name=text))
    cls = pydantic.create_model("Odd", __base__=Model, **fields)
    escaped = (str, "\x7f a\x85b \x9f\uffff")  # kro's YAML parser would spoil these
    whole = pydantic.create_model("Whole", __base__=cls, escaped=escaped)
    schema, store = serve(whole)
    assert store({}) == to_cluster(whole())
    described = [schema["properties"][f"text{n}"].get("description", "") for n in range(len(texts))]
    assert described == texts
    # kro compares defaults as text, and patches the CRD on each pass if the server respells one.
    spec, types = simple_schema(cls)
    assert not has_respelt_default({"spec": {"schema": {"spec": spec, "types": types}}})


def test_kro_serves_every_accepted_rule(serve):
    fields = {f"case{number}": (cls | None, None) for number, cls in enumerate(ACCEPTED.values())}
    _, store = serve(pydantic.create_model("Rules", __base__=Model, **fields))
    assert store({"case0": {"x": 2}}) == {"case0": {"x": 2}}
    assert store({"case0": {"x": 3}}) is None


def test_the_server_refuses_each_rule_that_krender_refuses(cluster, monkeypatch):
    monkeypatch.setattr(simpleschema, "check_rules", lambda cls: None)
    cases = {**ACCEPTED, **{name: cls for name, (cls, _) in REFUSED.items()}}
    taken = [name for name, cls in cases.items() if takes(cluster, to_openapi(*simple_schema(cls)))]
    assert taken == list(ACCEPTED)


SYNTAX = r"""
a b é k . ^ $ | ( ) (?: (?i) (?m) (?s) (?P<n> (?= (?x) * + ? *? {2} {1,} {,2} {600}
{ } [ ] [^ - & ~ [a-c] [^\W_] [\d-] []a] [a&&b] [[:alpha:]] [[:^digit:]] [[:no:]]
\d \D \s \S \w \W \b \B \A \z \Z \1 \0 \101 \x41 \x{e9} \u00e9 \. \- \< \_ \n \e
\pL \p{Lu} \P{L} \p{^L} \p{Greek} \p{Nope} \Qa.\E
"""
PATTERN_PIECES = [*SYNTAX.split(), " "]
TEXTS = ["", *"abAk1_ -&]{<é\u212aλ٣\n\v", "aa", "ab", "a.", "a\n", "a b", "aéb", "a{,2}", "\na"]


@pytest.mark.parametrize("count", [60, pytest.param(1500, marks=pytest.mark.exhaustive)])
def test_patterns_mean_what_they_mean_to_the_server(cluster, count):
    rng = random.Random(count)
    mixed = ("".join(rng.choices(PATTERN_PIECES, k=rng.randint(2, 4))) for _ in range(count))
    matchers, refused = {}, []
    for pattern in (*PATTERN_PIECES, *mixed):
        try:
            matchers[pattern] = matcher(pattern)
        except RenderError:
            refused.append(pattern)
    schemas = {f"p{n}": {"type": "string", "pattern": each} for n, each in enumerate(matchers)}
    crd = crd_of({"type": "object", "properties": schemas})
    cluster.install_crds([crd])
    try:
        for text in TEXTS:
            spec = dict.fromkeys(schemas, text)
            unmatched = _fields_refused(cluster, crd["spec"]["group"], spec)
            expected = {pattern for pattern, matches in matchers.items() if not matches(text)}
            assert {schemas[name]["pattern"] for name in unmatched} == expected, repr(text)
    finally:
        cluster.delete(crd)
    # Refused on purpose: RE2 takes `{,2}` as plain text, and a repeat of flags as of what precedes.
    odd = re.compile(r"\{,2\}|\(\?[ims]\)[*+?{]")
    legal = [each for each in refused if takes(cluster, {"type": "string", "pattern": each})]
    assert [each for each in legal if not odd.search(each)] == []


def _fields_refused(cluster, group, spec):
    instance = reference(f"{group}/v1", "App", "a", "default") | {"spec": spec}
    path = f"/apis/{group}/v1/namespaces/default/apps"
    response = cluster.http.post(path, json=instance, params={"dryRun": "All"})
    assert response.status_code == 422, response.text
    return {cause["field"].removeprefix("spec.") for cause in response.json()["details"]["causes"]}
