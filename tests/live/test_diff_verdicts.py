"""For each change to a schema, diff's verdict against what the real kro does with it."""

import pytest

from krender.core import keys
from krender.core.crd_changes import compare_rgds, compare_with_crd, status_types
from krender.diff.compare import compare
from krender.diff.context import Target
from krender.diff.side import Side
from krender.diff.status_types import with_status_types
from tests.cluster import ApiError, condition, unique
from tests.diff_cases import (
    CARRIED_CHANGES,
    SCHEMA_CHANGES,
    edited,
    make,
    make_rgd,
    rgd_with,
    verdict_on,
)
from tests.diff_support import config, node
from tests.live.diff_support import crd_of, remove, version_of

CASES = SCHEMA_CHANGES | CARRIED_CHANGES
# The six bounds are judged alike, so one of them stands for all in the usual run.
REST = [name for name in CASES if name.startswith(("max", "minlength", "minitems"))]
REST += CARRIED_CHANGES
USUAL = [name for name in CASES if name not in REST]


def expected(name, version):
    if name in CARRIED_CHANGES:
        return "compatible" if CARRIED_CHANGES[name][0] else "not-applied"
    return verdict_on(name, version).replace("unseen", "not-applied")


def judged(live):
    return condition(live, "Ready").get("status") == "True" or any(
        condition(live, name).get("status") == "False" for name in ("GraphAccepted", "KindReady")
    )


def run(kro, cases):
    """By name: the two RGDs, the CRD before and after, and kro's word on the second RGD."""
    group = f"{unique('verdicts')}.example.com"
    pairs = {
        name: [
            rgd_with(side, name=f"{name}.{group[9:15]}", group=f"{name}.{group}") for side in sides
        ]
        for name, (_, sides) in cases.items()
    }
    try:
        kro.apply_all(old for old, _ in pairs.values())
        before = {
            name: kro.wait(old, until=judged) and kro.get(crd_of(old))
            for name, (old, _) in pairs.items()
        }
        kro.apply_all(new for _, new in pairs.values())
        for name, (old, new) in pairs.items():
            word = condition(kro.wait(new, until=judged), "KindReady")
            yield name, old, new, before[name], kro.get(crd_of(new)), word
    finally:
        remove(kro, [old for old, _ in pairs.values()])


def content(crd):
    return crd["spec"], crd["metadata"]["labels"]


def real_verdict(before, after, word):
    if word["status"] == "False":
        assert "breaking changes detected" in word["message"]
        assert content(after) == content(before)
        return "breaking"
    return "not-applied" if content(after) == content(before) else "compatible"


def diffs_verdict(old, new, version):
    categories = {finding.category for finding in compare([old], [new], Target(version))}
    return next(each for each in ("breaking", "not-applied", "compatible") if each in categories)


@pytest.mark.parametrize(
    "names",
    [pytest.param(USUAL, id="usual"), pytest.param(REST, id="rest", marks=pytest.mark.exhaustive)],
)
def test_each_verdict_is_what_kro_does(kro, names):
    version = version_of(kro)
    real, predicted = {}, {}
    for name, old, new, before, after, word in list(
        run(kro, {name: CASES[name] for name in names})
    ):
        real[name] = real_verdict(before, after, word)
        predicted[name] = diffs_verdict(old, new, version)
        assert compare_with_crd(new, before, version) == compare_rgds(old, new, version), name
        if real[name] == "compatible":
            assert compare_with_crd(new, after, version) == [], name
    assert predicted == real
    assert real == {name: expected(name, version) for name in names}


def test_the_annotation_lets_a_breaking_change_through(kro):
    name = unique("allowed")
    old, new = (
        rgd_with(side, name=name, group=f"{name}.example.com")
        for side in SCHEMA_CHANGES["field-removed"][1]
    )
    new["metadata"]["annotations"][keys.ALLOW_BREAKING_CHANGES] = "true"
    try:
        kro.wait_ready(kro.apply(old))
        kro.wait_ready(kro.apply(new))
        assert compare_with_crd(new, kro.get(crd_of(new))) == []
    finally:
        remove(kro, [old])
    assert "kro lets this through" in compare([old], [new])[0].notes[0]


def test_a_renamed_rgd_is_refused_and_a_renamed_kind_is_not_admitted(kro):
    name = unique("first")
    old = rgd_with({}, name=name, group=f"{name}.example.com")
    renamed = edited(old, "metadata.name", unique("second"))
    try:
        kro.wait_ready(kro.apply(old))
        word = condition(kro.wait(kro.apply(renamed), until=judged), "KindReady")
        assert "owned by another" in word["message"]
        assert compare([old], [renamed])[0].category == "breaking"
        for key, value in {
            "kind": "B",
            "group": "b.example",
            "apiVersion": "v2",
            "scope": "Cluster",
        }.items():
            new = edited(old, f"spec.schema.{key}", value)
            with pytest.raises(ApiError, match="immutable"):
                kro.apply(new, dry_run=True)
            assert [finding.category for finding in compare([old], [new])] == ["immutable"]
    finally:
        remove(kro, [renamed, old])


def test_inferred_status_types_are_kros(kro):
    status = {
        "text": "a-${config.data.a}",
        "count": "${size(config.data)}",
        "ratio": "${double(size(config.data))}",
        "data": "${config.data}",
        "optional": "${config.?data.?a}",
        "anything": "${svc.spec.ports[0].targetPort}",
        "ports": "${svc.spec.ports}",
        "made": "${svc.metadata.creationTimestamp}",
        "balancer": "${svc.status.loadBalancer}",
        "echo": "${schema.spec.db}",
        "nested": {"flags": ["${has(svc.spec)}", "${has(config.data)}"]},
    }
    name = unique("inferred")
    resources = [config(), node("svc", make("v1", "Service"))]
    rgd = make_rgd(
        {"db": {"port": "integer"}},
        resources,
        name=name,
        group=f"{name}.example.com",
        status=status,
    )
    typed = with_status_types(rgd, Side([rgd]).graph((f"{name}.example.com", "App")))
    assert len(status_types(typed)) == len(status)
    try:
        kro.wait_ready(kro.apply(rgd))
        assert compare_with_crd(typed, kro.get(crd_of(rgd))) == []
    finally:
        remove(kro, [rgd])
