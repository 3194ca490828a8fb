import pytest

from krender.core import keys
from krender.core.crd_changes import Change, compare_rgds
from tests.diff_cases import SCHEMA_CHANGES, make_rgd, rgd_with, verdict_on


@pytest.mark.parametrize("version", [(0, 9, 3), (0, 9, 4)])
@pytest.mark.parametrize("name", SCHEMA_CHANGES)
def test_each_change_gets_kros_verdict(name, version):
    old, new = map(rgd_with, SCHEMA_CHANGES[name][1])
    verdicts = {change.verdict for change in compare_rgds(old, new, version)}
    gravest = next(each for each in ("breaking", "compatible", "unseen") if each in verdicts)
    assert gravest == verdict_on(name, version)


def test_a_default_is_never_quoted():
    old, new = (make_rgd({"token": f"string | default=hunter{n}"}) for n in (1, 2))
    assert compare_rgds(old, new) == [Change("compatible", "spec.token", "the default changes")]


def test_the_bindings_migration_is_told_from_any_other_change():
    field = keys.ARTIFACT_BINDINGS_FIELD
    old = make_rgd({field: {"r_1": {"o_1": "string"}}, f"{field}Too": {"a": "string"}})

    def breaking(spec):
        changes = compare_rgds(old, make_rgd(spec))
        return {c.path: c.is_bindings_migration for c in changes if c.verdict == "breaking"}

    assert breaking({field: "map[string]map[string]string", f"{field}Too": {}}) == {
        f"spec.{field}.r_1": True,
        f"spec.{field}Too.a": False,
    }
    assert breaking({f"{field}Too": {"a": "string"}}) == {f"spec.{field}": False}


@pytest.mark.parametrize("record", [None, "{}", "not json", "[1]", '{"f": 1}'])
def test_without_status_types_only_names_are_compared(record):
    old = rgd_with({"status": {"f": "${cm.metadata.name}", "gone": "${cm.metadata.name}"}})
    new = rgd_with({"status": {"f": "${size(cm.metadata.name)}"}})
    new["metadata"]["annotations"][keys.STATUS_TYPES] = record
    assert compare_rgds(old, new) == [Change("breaking", "status.gone", "the field is removed")]


def test_kros_own_status_fields_never_leave_the_crd():
    old = make_rgd(status={"state": "${a.b}", "conditions": ["${a.c}"]})
    assert compare_rgds(old, make_rgd()) == []


def test_the_names_that_admission_holds_fixed_are_breaking():
    new = make_rgd(kind="Other", group="example.org", apiVersion="v2", scope="Cluster")
    assert [(change.verdict, change.path) for change in compare_rgds(make_rgd(), new)] == [
        ("breaking", f"schema.{name}") for name in ("group", "kind", "apiVersion", "scope")
    ]
    assert compare_rgds(make_rgd(group=None), make_rgd(group="kro.run", scope="Namespaced")) == []
