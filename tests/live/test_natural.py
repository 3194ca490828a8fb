"""Translated Python on the real kro: children equal what `expand` says, and what Python gives."""

import json
import random
import textwrap

import pytest

from krender.authoring.models.values import to_cluster
from tests.live.kro_support import assert_kro_agrees
from tests.natural import harness
from tests.natural.cases import EXPRESSIONS, STATEMENTS
from tests.natural.generator import Generator
from tests.support import render_text

pytestmark = pytest.mark.live
PER_GRAPH = 60


def python_results(body, specs):
    try:
        return [harness.python_result(body, spec) for spec in specs]
    except (ArithmeticError, LookupError, ValueError, StopIteration):
        return None


def source_of(group, bodies, specs):
    """Each body's value lands in a ConfigMap as JSON, since no field takes every type."""
    functions = "\n".join(harness.as_function(body, f"f{n}") for n, body in enumerate(bodies))
    data = ", ".join(f'"f{n}": cel.json.marshal([f{n}(spec)])' for n in range(len(bodies)))
    composition = f"""
        from krender import Metadata

        @composition(api_version="{group}.example.com/v1", kind="Values", name="{group}")
        def values(spec: Spec, meta: Metadata) -> None:
            simple.ConfigMap(id="out", name=meta.name, data={{{data}}})
    """
    instances = "\n".join(
        f'instance(values, "{group}-{n}", namespace="default", spec={to_cluster(spec)!r})'
        for n, spec in enumerate(specs)
    )
    return f"{harness.HEADER}\n{functions}\n{textwrap.dedent(composition)}\n{instances}\n"


def assert_same_on_kro(kro, tmp_path, name, bodies, specs):
    """Returns how many bodies Python could run on every spec, which are the ones compared."""
    wanted = {body: found for body in bodies if (found := python_results(body, specs))}
    for start in range(0, len(wanted), PER_GRAPH):
        batch = list(wanted)[start : start + PER_GRAPH]
        group = f"{name}-{start}-{kro.version.replace('.', '')}"
        objects = render_text(tmp_path, source_of(group, batch, specs), kro_version=kro.version)
        for number, expansion in enumerate(assert_kro_agrees(kro, objects)):
            data = expansion.children[0].object["data"]
            for n, body in enumerate(batch):
                expected = harness.as_json([wanted[body][number]])
                assert harness.same(json.loads(data[f"f{n}"]), expected), body
    return len(wanted)


def test_the_written_cases(kro, tmp_path):
    """One spec on which Python raises for none of them, and one with all that can be empty so."""
    full = harness.SPECS[0].model_copy(
        update={
            **{"s": "a-b", "t": "日本 😀", "i": 1, "j": -3, "f": 1.0, "g": 0.1, "nums": [3, -7, 3]},
            **{"names": ["b", "${x}", "a"], "labels": {"a": 'q"', "é": ""}, "os": "a"},
            "ports": [{"name": "x", "number": 2, "tags": ["t"]}, {"name": "x", "number": 0}],
        }
    )
    empty = full.model_copy(
        update={"s": "", "i": 0, "names": [], "nums": [], "labels": {}, "ports": []}
        | dict.fromkeys(("os", "oi", "ob", "onames", "tls"))
    )
    bodies = EXPRESSIONS + STATEMENTS
    everywhere = [body for body in bodies if python_results(body, [empty])]
    compared = assert_same_on_kro(kro, tmp_path, "cases", everywhere, [full, empty])
    others = [body for body in bodies if body not in everywhere]
    compared += assert_same_on_kro(kro, tmp_path, "partial", others, [full])
    assert compared == len(bodies) - 3  # which need `s` to be a number or a key of their table


@pytest.mark.parametrize(
    ("seed", "count"), [(0, 200), pytest.param(1, 1200, marks=pytest.mark.exhaustive)]
)
def test_generated_python(kro, tmp_path, seed, count):
    rng = random.Random(seed)
    generator = Generator(rng)
    bodies = {generator.any_expression(3) for _ in range(count * 5 // 4)}
    bodies = sorted(bodies) + [generator.body() for _ in range(count // 10)]
    specs = [harness.random_spec(rng) for _ in range(3)]
    assert assert_same_on_kro(kro, tmp_path, f"generated{seed}", bodies, specs) >= count
