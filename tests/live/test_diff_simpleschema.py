"""The generated schema, plural and defaults, against the CRD that the real kro makes."""

import pytest
import yaml

from krender.core.crd_changes import compare_with_crd
from krender.core.simpleschema import spec_schema, with_defaults
from krender.schemas.catalog import Catalog
from tests.cluster import unique
from tests.diff_cases import make, rgd_with
from tests.live.diff_support import crd_of, remove

TYPES = {
    "Name": 'string | required=true pattern="^[a-z]+$" maxLength=9',
    "Port": {"name": "Name", "number": "integer | default=80 minimum=1"},
    "Tuning": {"ratio": "float | default=0.5", "note": "string"},
}
SPEC = {
    "text": r'string | default="a\\\"b" description="two words" immutable=true',
    "size": 'integer | enum="1, 2" validation="self > 0" validation="self < 3"',
    "ports": "[]Port | listType=map listMapKey=name maxItems=5",
    "tags": '[]string | uniqueItems=true default=["a"]',
    "tunings": "map[string]Tuning",
    "tuning": "Tuning",
    "db": {"host": "Name", "port": "integer | default=5432"},
    "free": "object",
    "empty": {},
}


def sorted_required(value):
    """kro 0.9.3 lists the required fields in no order."""
    if not isinstance(value, dict):
        return value
    return {
        key: sorted(member)
        if key == "required" and isinstance(member, list)
        else sorted_required(member)
        for key, member in value.items()
    }


def assert_matches_its_crd(kro, rgd):
    kro.wait_ready(rgd)
    crd = kro.get(crd_of(rgd))
    real = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    assert spec_schema(rgd) == sorted_required(real), rgd["metadata"]["name"]
    assert compare_with_crd(rgd, crd) == [], rgd["metadata"]["name"]


def test_every_marker_and_the_defaults_are_the_real_ones(kro):
    name = unique("markers")
    schema = {"spec": SPEC, "types": TYPES, "status": {"uid": "${cm.metadata.uid}"}}
    rgd = rgd_with(schema, name=name, group=f"{name}.example.com", kind="Podinfo")
    kro.apply(rgd)
    try:
        assert_matches_its_crd(kro, rgd)
        for spec in (
            None,
            {"text": None, "size": None, "free": {"a": None}},
            {"ports": [{"name": "a"}], "tunings": {"a": {}, "b": None}, "db": {"host": "a"}},
        ):
            instance = make(f"{name}.example.com/v1", "Podinfo", "a", "default", spec=spec)
            stored = kro.create(instance, dry_run=True)["spec"]
            assert with_defaults(spec_schema(rgd), spec) == stored
    finally:
        remove(kro, [rgd])


def accepted_builtin_samples(folder):
    for row in (folder / "verdicts.tsv").read_text().splitlines():
        path, verdict = row.split("\t")[:2]
        if verdict == "accepted":
            documents = yaml.load_all((folder / "rgds" / path).read_text(), yaml.CSafeLoader)
            rgd = next(filter(None, documents))
            used = [r.get("template") or r["externalRef"] for r in rgd["spec"].get("resources", ())]
            if all(Catalog().find(each["apiVersion"], each["kind"]) for each in used):
                yield rgd


@pytest.mark.exhaustive
def test_kros_samples_get_the_real_schema(kro, shared_data):
    rgds = list(accepted_builtin_samples(shared_data / "kro"))
    assert len(rgds) == 32
    for rgd in rgds:
        rgd["metadata"] = {"name": unique("sample")}
        rgd["spec"]["schema"]["group"] = f"{rgd['metadata']['name']}.example.com"
    kro.apply_all(rgds)
    try:
        for rgd in rgds:
            assert_matches_its_crd(kro, rgd)
    finally:
        remove(kro, rgds)
