"""`check` on hand-written RGDs, against the real kro.

`SEED=N scripts/test --exhaustive -s tests/live/test_written.py` measures it on other mutations.
"""

import json
import os
import random
from collections import Counter

import pytest

from krender.core.objects import served_kind
from tests.cluster.api import unique
from tests.live.written_support import cut_down, discard, failure_of_an_instance, serve, verdicts
from tests.rgd_support import obj
from tests.rgd_support import rgd as rgd_of
from tests.written_cases import CASES, INNER, OMITTING, USES_OF_INNER
from tests.written_mutations import MUTATIONS, mutants, renamed
from tests.written_support import accepted_samples, errors, samples, stand_ins

_ALL = pytest.param(None, marks=pytest.mark.exhaustive, id="all")


def own_copy(rgd):
    return renamed(rgd, unique("c").replace("-", ""))


@pytest.mark.parametrize("count", [3, _ALL])
@pytest.mark.every_kro
def test_kro_does_what_each_case_says(kro, count):
    names = [name for name, case in CASES.items() if kro.version in case.versions]
    names = random.Random(1).sample(names, count) if count else names
    assert_cases_hold(kro, {name: CASES[name] for name in names})


@pytest.mark.exhaustive
def test_kro_does_what_each_case_of_omit_says(kro):
    kro.start("--feature-gates=CELOmitFunction=true")
    assert_cases_hold(kro, OMITTING)


@pytest.mark.exhaustive
def test_kro_sees_another_rgds_kind_as_check_does(kro):
    inner = own_copy(INNER)
    kro.wait_ready(kro.create(inner))
    group, kind = served_kind(inner)

    def user(spec, ready):
        used = obj(kind, "a", api_version=f"{group}/v1", spec=spec)
        return own_copy(rgd_of({"id": "inner", "template": used, "readyWhen": [f"${{{ready}}}"]}))

    kro.wait_ready(kro.create(first := user({}, "true")))  # kro now sees the schema
    found = [*verdicts(kro, [user(spec, ready) for spec, ready, _ in USES_OF_INNER])]
    discard(kro, first)
    discard(kro, inner)
    assert [*map(bool, found)] == [bool(said) for *_, said in USES_OF_INNER]


def assert_cases_hold(kro, cases):
    refused = [name for name in cases if cases[name].verdict == "refused"]
    found = verdicts(kro, [own_copy(cases[name].rgd) for name in refused])
    wrong = {name: "accepted" for name, why in zip(refused, found, strict=True) if why is None}
    for name in (each for each in cases if each not in refused):
        rgd = own_copy(cases[name].rgd)
        failure = failure_of_an_instance(kro, rgd)
        if (failure is None) != (cases[name].verdict == "works"):
            wrong[name] = failure
    assert wrong == {}


def test_the_one_accepted_sample_that_check_refuses_is_refused_as_it_is_written(
    cluster, shared_data
):
    """It has a key twice, and its verdict is of what is left once YAML has been made JSON."""
    (file,) = (each for each in samples(shared_data) if each.name == "core-dns.yaml")
    response = cluster.http.post(
        "/apis/kro.run/v1alpha1/resourcegraphdefinitions",
        params={"dryRun": "All", "fieldValidation": "Strict"},
        content=file.read_bytes(),
        headers={"Content-Type": "application/yaml"},
    )
    assert response.status_code == 400
    assert 'key "selector" already set' in response.json()["message"]


@pytest.mark.parametrize("count", [12, pytest.param(12 * len(MUTATIONS), marks=_ALL.marks)])
def test_check_and_kro_agree_on_mutations(kro, shared_data, tmp_path, count):
    originals = accepted_samples(shared_data)
    seed = int(os.environ.get("SEED", 3)) * 10 + int(kro.version[-1])
    changed = [*mutants(originals, max(count, len(MUTATIONS)), seed)]
    changed = random.Random(seed).sample(changed, count)
    used = stand_ins(originals[source] for _, source, _ in changed)
    serve(kro, used)
    crds = tmp_path / "crds" / "stand-ins.yaml"
    crds.parent.mkdir()
    tally, disputed = Counter(), []
    refusals = [*verdicts(kro, [rgd for _, _, rgd in changed])]
    for (change, source, rgd), refusal in zip(changed, refusals, strict=True):
        own = stand_ins([originals[source]])
        crds.write_text("\n---\n".join(map(json.dumps, own)))
        found = errors(tmp_path, [rgd], kro_version=kro.version, crds=(crds,))
        tally["refused" if refusal else "accepted", "refused" if found else "passed"] += 1
        if bool(found) != bool(refusal):
            print(f"{change} in {source}: kro: {refusal}; check: {[x.message for x in found]}")
        if found and not refusal:
            disputed.append((originals[source], rgd, found[0].path.partition(".")[0], own))
        elif own and not refusal:
            assert errors(tmp_path, [rgd], kro_version=kro.version) == [], "for want of a schema"
    print(f"kro {kro.version}, seed {seed}, (kro, check): {dict(tally)}", flush=True)
    for original, rgd, id, own in disputed:
        assert id in [each["id"] for each in original["spec"]["resources"]], "kro takes it"
        before = own_copy(cut_down(original, id, own))
        failure = failure_of_an_instance(kro, cut_down(rgd, id, own))
        print(f"an instance of {rgd['metadata']['name']}: {failure}", flush=True)
        assert failure and failure != failure_of_an_instance(kro, before), "it works"
    agreed = tally["refused", "refused"] + tally["accepted", "passed"]
    assert agreed >= min(0.98 * count, count - 1)
