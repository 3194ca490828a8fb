import enum
import sys
from typing import Annotated, Any, Literal

import pytest

from krender.authoring.models import Field, Model
from krender.authoring.models.values import from_cluster, to_cluster
from krender.core.diagnostics import RenderError


class Tier(enum.StrEnum):
    DEV = "dev"
    PROD = "prod"


class Port(Model):
    name: str
    port_number: int = Field(default=80, gt=0, le=65535)


class Spec(Model):
    name: str = Field(default="a", min_length=1, max_length=3, pattern=r"^\w*$")
    replicas: int = 2
    ratio: float = 1
    install_crds: bool = Field(default=False, name="installCRDs")
    host: str | None = None
    tier: Tier = Tier.DEV
    level: Literal[1, 2] = 1
    main: Port | None = None
    ports: list[Port] = Field(default_factory=list, list_type="map", list_map_keys="name")
    zones: list[Annotated[str, Field(max_length=2)]] = Field(default=[], unique_items=True)
    labels: dict[str, str] = Field(default_factory=dict)
    values: dict[str, Any] | None = None

    @property
    def url(self):
        return f"http://{self.name}"


def refusal(call, *args, **values):
    with pytest.raises(RenderError) as raised:
        call(*args, **values)
    return raised.value


def test_cluster_spelling_round_trip():
    spec = Spec(tier=Tier.PROD, main=Port(name="web"), values={"a_b": [None, 1.5]}, host=None)
    data = to_cluster(spec)
    assert data == {
        "name": "a",
        "replicas": 2,
        "ratio": 1.0,
        "installCRDs": False,
        "tier": "prod",
        "level": 1,
        "main": {"name": "web", "portNumber": 80},
        "ports": [],
        "zones": [],
        "labels": {},
        "values": {"a_b": [None, 1.5]},
    }
    assert type(data["tier"]) is str
    assert from_cluster(Spec, data) == spec
    assert from_cluster(Spec, data).tier is Tier.PROD
    assert spec.url == "http://a"


@pytest.mark.parametrize(
    ("field", "wrong", "right"),
    [
        ("replicas", "3", 3),
        ("replicas", True, 1),
        ("replicas", 3.0, 3),
        ("replicas", 2**63, 2**63 - 1),
        ("replicas", None, -(2**63)),
        ("ratio", "1.5", 2),
        ("ratio", float("nan"), 1e300),
        ("install_crds", 1, True),
        ("name", 1, Tier.DEV),
        ("name", "", "abc"),
        ("name", "abcd", "abc"),
        ("name", "a\n", "a_1"),  # Python's `$` would match before the newline
        ("name", "é", "e"),  # and its \w would match this
        ("host", "\ud800", "😀"),
        ("host", b"x", None),
        ("tier", "test", "prod"),
        ("level", True, 2),
        ("level", 3, 2),
        ("main", {"name": "a", "port_number": 0}, {"name": "a", "port_number": 1}),
        ("main", Spec, {"name": "a"}),
        ("ports", [{"name": "a"}, {"name": "a", "port_number": 1}], [{"name": "a"}, {"name": "b"}]),
        ("zones", "ab", ("ab",)),
        ("zones", ["a", "a"], ["a", "b"]),
        ("zones", ["abc"], ["ab"]),
        ("zones", {"a"}, ["a"]),
        ("labels", {1: "a"}, {"1": "a"}),
        ("labels", {"a": None}, {"a": ""}),
        ("values", {"a": [{1, 2}]}, {"a": [[1, 2]]}),
    ],
)
def test_values_are_held_to_the_api_servers_rules(field, wrong, right):
    [found] = refusal(Spec, **{field: wrong}).diagnostics
    assert found.code == "MODEL_INVALID_VALUE"
    assert found.path.startswith(f"Spec.{field}")
    accepted = Spec(**{field: right})
    assert from_cluster(Spec, to_cluster(accepted)) == accepted


def test_an_int_becomes_the_float_that_cel_will_see():
    assert repr((Spec().ratio, Spec(ratio=3).ratio)) == "(1.0, 3.0)"


def test_every_problem_is_reported_at_the_line_without_its_value():
    line = sys._getframe().f_lineno + 2
    with pytest.raises(RenderError) as raised:
        Spec(replica="hunter2", name="hunter2", ports=[{}])
    assert [(d.code, d.path, d.location.line) for d in raised.value.diagnostics] == [
        ("MODEL_UNKNOWN_FIELD", "Spec.replica", line),
        ("MODEL_INVALID_VALUE", "Spec.name", line),
        ("MODEL_MISSING_FIELD", "Spec.ports[0].name", line),
    ]
    assert "did you mean `replicas`?" in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_a_misspelt_required_field_is_one_problem():
    assert refusal(Port, nmae="a").codes == ["MODEL_UNKNOWN_FIELD"]


def test_from_cluster_takes_only_the_clusters_spelling():
    error = refusal(from_cluster, Spec, {"install_crds": True, "main": {"name": 1}})
    assert [d.path for d in error.diagnostics] == ["spec.install_crds", "spec.main.name"]
    assert "`installCRDs`" in error.diagnostics[0].fix
    assert refusal(from_cluster, Spec, ["name"]).codes == ["MODEL_INVALID_VALUE"]


def test_from_cluster_reads_null_and_whole_floats_as_the_server_does():
    assert from_cluster(Spec, {"replicas": None, "level": 2.0}) == Spec(level=2)
    assert refusal(from_cluster, Port, {"name": None}).codes == ["MODEL_MISSING_FIELD"]


def test_models_are_frozen_and_copies_are_checked():
    spec = Spec()
    assert refusal(setattr, spec, "replicas", 3).codes == ["MODEL_FROZEN"]
    assert spec.model_copy(update={"replicas": 3}).replicas == 3
    assert refusal(spec.model_copy, update={"replicas": "3"}).codes == ["MODEL_INVALID_VALUE"]
    assert refusal(Spec.model_validate, {"replicas": "3"}).codes == ["MODEL_INVALID_VALUE"]


def test_defaults_and_arguments_are_not_shared():
    given = {"a": "b"}
    spec = Spec(labels=given)
    given.clear()
    spec.zones.append("x")
    assert (spec.labels, Spec().zones) == ({"a": "b"}, [])


def test_a_subclass_is_refused_since_its_fields_would_be_lost():
    class NamedPort(Port):
        alias: str = "x"

    assert "got NamedPort" in str(refusal(Spec, main=NamedPort(name="a")))
