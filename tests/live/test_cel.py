"""The evaluator's values and the checker's verdicts, against the real kro.

kro evaluates each author condition by itself, and reports every type error in an expression with
its line, so one RGD answers for many expressions.
"""

import json
import random
import re

import pytest

from krender.core.diagnostics import RenderError
from krender.expr.evaluator import EvaluationError, Missing
from krender.expr.printer import to_cel
from krender.expr.types import ListOf, MapOf, OptionalOf, Struct
from tests import cel_cases as cases
from tests.cel_generator import expression
from tests.cel_support import checked, outcome, same
from tests.cluster.api import unique
from tests.live.kro_support import apply_rgds, rgd_refusal
from tests.rgd_support import config_map, external, instance_of, rgd

_LINES_IN_ONE_MESSAGE = 25


def version_of(kro):
    return tuple(map(int, kro.version.split(".")))


def definition(*resources, status=None):
    group = f"{unique('cel')}.example.com"
    secret = {"id": "sec", "template": cases.SECRET}
    return rgd(secret, *resources, spec=cases.FIELDS, types=cases.TYPES, status=status, group=group)


def kro_outcomes(kro, texts):
    prefix = unique("c")
    form = '${runtime.newCondition({type: "%s-%d", status: "True", message: json.marshal(%s)})}'
    last = '${runtime.newCondition({type: "Last", status: "True", message: sec.metadata.name})}'
    conditions = [form % (prefix, at, text) for at, text in enumerate(texts)]
    graph = definition(status={"conditions": [*conditions, last]})
    apply_rgds(kro, [graph])
    instance = instance_of(graph, cases.SPEC, namespace=kro.create_namespace(unique("cel")))
    kro.create(instance)
    live = kro.wait(
        instance, until=lambda x: any(c["type"] == "Last" for c in x["status"]["conditions"])
    )
    kro.delete(instance, wait=True)
    kro.delete(graph)
    messages = {each["type"]: each.get("message") for each in live["status"]["conditions"]}
    # kro logs an error, and passes over missing data in silence.
    failed = set(re.findall(rf"{prefix}-\d+", kro.log()))
    return [
        json.loads(messages[name])
        if name in messages
        else EvaluationError
        if name in failed
        else Missing
        for name in (f"{prefix}-{at}" for at in range(len(texts)))
    ]


def kro_refusals(kro, texts):
    graphs = [
        definition(external("pod", "Pod", name="p"), config_map("cm", {"k": f"${{dyn({text})}}"}))
        for text in texts
    ]
    refusals = [rgd_refusal(kro, each) for each in [*map(kro.create, graphs)]]
    for each in graphs:
        kro.delete(each)
    return refusals


def kro_types(kro, texts):
    """Each expression's type, or None if it is ill typed. A list has no fields, and kro says so."""
    size = _LINES_IN_ONE_MESSAGE
    batches = [texts[at : at + size] for at in range(0, len(texts), size)]
    lists = [
        "[cel.bind(first, 1, 1)," + "".join(f"\n[{text}]\n.probe," for text in batch) + "]"
        for batch in batches
    ]
    found = []
    for batch, message in zip(batches, kro_refusals(kro, lists), strict=True):
        errors = {
            int(n): text for n, text in re.findall(r"ERROR: <input>:(\d+):\d+: (.*)", message)
        }
        assert 2 * len(batch) + 1 in errors, message
        for line in range(2, 2 * len(batch) + 1, 2):
            named = re.fullmatch(r"type 'list\((.*)\)' does not .*", errors[line + 1])[1]
            plain = re.sub(r"__type_[\w.@]+", "struct", re.sub(r"_var\d+", "dyn", named))
            found.append(None if line in errors else re.sub("_type|kubernetes.", "", plain).lower())
    return found


def type_name(type_):
    match type_:
        case ListOf(inner) | OptionalOf(inner):
            return f"{str(type_).partition('(')[0]}({type_name(inner)})"
        case MapOf(value, key):
            return f"map({type_name(key)}, {type_name(value)})"
    return "struct" if isinstance(type_, Struct) else str(type_)


def own_type(case, version):
    """After a macro, as in kro_types, since a macro changes how later numbers may be compared."""
    try:
        return type_name(checked(f"cel.bind(first, 1, {case})", version).type)
    except RenderError:
        return None


def assert_same(names, own, kros):
    rows = zip(names, own, kros, strict=True)
    found = [f"{name}: krender {a!r}, kro {b!r}" for name, a, b in rows if not same(a, b)]
    assert not found, "\n".join(found)


@pytest.mark.every_kro
def test_kro_gives_the_recorded_values_for_each_case_as_written_and_as_printed(kro):
    expected = {
        **cases.VALUES,
        **(cases.VALUES_SINCE_0_9_4 if version_of(kro) >= (0, 9, 4) else {}),
        **dict.fromkeys(cases.MISSING, Missing),
        **dict.fromkeys(cases.ERRORS, EvaluationError),
    }
    texts = [*map(cases.written, expected)]
    texts += [to_cel(checked(each, version_of(kro))) for each in cases.VALUES]
    values = [*expected.values(), *cases.VALUES.values()]
    assert_same(texts, values, kro_outcomes(kro, texts))


@pytest.mark.every_kro
def test_kro_infers_the_same_types_and_refuses_the_same_mismatches(kro):
    every = [*cases.VALUES, *cases.MISSING, *cases.ERRORS, *cases.ILL_TYPED]
    own = [own_type(each, version_of(kro)) for each in every]
    assert_same(every, own, kro_types(kro, [*map(cases.written, every)]))


@pytest.mark.every_kro
def test_kro_refuses_what_the_parser_and_the_checker_refuse(kro):
    refused = [*cases.REFUSED, *(cases.VALUES_SINCE_0_9_4 if version_of(kro) < (0, 9, 4) else ())]
    legal = "dyn(pod.spec.volumes[0].emptyDir).sizeLimit"
    verdicts = kro_refusals(kro, [*map(cases.written, refused), legal])
    assert [case for case, why in zip([*refused, legal], verdicts, strict=True) if not why] == [
        legal
    ]


@pytest.mark.parametrize("count", [100, pytest.param(1500, marks=pytest.mark.exhaustive)])
def test_generated_expressions_have_kros_types_and_values(kro, count):
    rng, version = random.Random(count), version_of(kro)
    generated = [expression(rng, depth=2, slips=0.1) for _ in range(count)]
    # kro looks at a format only once all types are right, which the probe never lets them be.
    generated = [each for each in generated if ".format(" not in each]
    own = [own_type(each, version) for each in generated]
    assert_same(generated, own, kro_types(kro, [*map(cases.written, generated)]))
    legal = [x for x in (expression(rng) for _ in range(count)) if own_type(x, version)]
    for batch in (legal[at : at + 250] for at in range(0, len(legal), 250)):
        printed = [to_cel(checked(each)) for each in batch]
        assert_same(printed, map(outcome, batch), kro_outcomes(kro, printed))
