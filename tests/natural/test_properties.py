"""Seeded: generated Python means the same to Python, to the evaluator and to cel-cpp."""

import random

import pytest

from krender.core.diagnostics import RenderError
from tests.natural import harness
from tests.natural.generator import Generator
from tests.support import children_in, render_text

COMPOSITION = """
from krender import Metadata, composition, instance, simple

def config(id, name, **data):
    return simple.ConfigMap(id=id, name=name, data=data)

@composition(api_version="example.com/v1", kind="Generated")
def generated(spec: Spec) -> None:
    value(spec)
"""


def seeds(quick, exhaustive):
    return [range(quick), pytest.param(range(quick, exhaustive), marks=pytest.mark.exhaustive)]


@pytest.mark.parametrize("numbers", seeds(60, 3000))
def test_expressions(numbers):
    compared = asked = 0
    for rng in map(random.Random, numbers):
        specs = [harness.random_spec(rng) for _ in range(4)]
        counts = harness.assert_exact(Generator(rng).any_expression(3), specs)
        compared, asked = compared + counts[0], asked + counts[1]
    assert compared >= asked > 3.5 * len(numbers)


@pytest.mark.parametrize("numbers", seeds(20, 1000))
def test_statements(numbers):
    compared = asked = 0
    for rng in map(random.Random, numbers):
        specs = [harness.random_spec(rng) for _ in range(4)]
        counts = harness.assert_exact(Generator(rng).body(), specs)
        compared, asked = compared + counts[0], asked + counts[1]
    assert compared >= asked > 3.5 * len(numbers)


def declared_in_plain_python(body, spec):
    made = []

    def config(id, name, **data):
        made.append((id, name, harness.as_json(data)))

    exec(harness.as_function(body), names := {**harness.PLAIN, "config": config})
    names["value"](spec)
    return made


@pytest.mark.parametrize("numbers", seeds(12, 400))
def test_compositions(numbers, tmp_path):
    """Calling the function on a concrete spec declares what kro makes of the RGD."""
    children = 0
    for rng in map(random.Random, numbers):
        body, spec = Generator(rng).resources(), harness.random_spec(rng)
        wanted = declared_in_plain_python(body, spec)
        one = f"instance(generated, 'one', spec={harness.to_cluster(spec)!r})"
        source = f"{harness.HEADER}{COMPOSITION}\n{harness.as_function(body)}\n{one}\n"
        try:
            made = children_in(render_text(tmp_path, source))
        except RenderError as error:
            pytest.fail(f"{body}\n{error}")
        got = [
            (id_, each["metadata"]["name"], each["data"])
            for id_, objects in made.items()
            for each in objects
        ]
        assert sorted(got, key=lambda each: each[1]) == sorted(wanted, key=lambda each: each[1]), (
            body
        )
        children += len(got)
    assert children > len(numbers)
