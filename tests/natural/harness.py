"""Runs one function body as plain Python, as krender's tree and as CEL text."""

import base64
import collections
import contextlib
import copy
import dataclasses
import enum
import functools
import itertools
import json
import math
import random
import textwrap
from pathlib import Path
from typing import Literal

from krender import Field, Model, cel, composition
from krender.authoring.models.values import to_cluster
from krender.core.options import Settings
from krender.emit.rgd import named, written
from krender.expr.checker import check
from krender.expr.evaluator import evaluate
from krender.expr.nodes import Call, Macro, map_children
from krender.expr.parser import parse
from krender.expr.printer import to_cel
from krender.expr.types import DYN
from krender.load.hook import compile_rewritten
from krender.schemas.catalog import Catalog
from krender.trace import build
from krender.trace.fitting import Fitter, as_node
from krender.trace.graph import unwrapped
from krender.trace.running import new_session, run_function
from tests.cel_support import same
from tests.oracle import CelError, Unsupported, cel_cpp

MODELS = """
class Tier(enum.Enum):
    FREE = "free"
    PAID = "paid"
    GOLD = "gold"

class Port(Model):
    name: str
    number: int
    note: str | None = None
    tags: list[str] = Field(default_factory=list)

    @property
    def label(self) -> str:
        return f"{self.name}:{self.number}"

class Tls(Model):
    secret: str
    days: int | None = None

class Spec(Model):
    s: str
    t: str
    i: int
    j: int
    f: float
    g: float
    b: bool
    c: bool
    os: str | None = None
    oi: int | None = None
    ob: bool | None = None
    size: Literal["s", "m", "l"] = "m"
    tier: Tier = Tier.FREE
    names: list[str]
    nums: list[int]
    onames: list[str] | None = None
    labels: dict[str, str]
    ports: list[Port]
    tls: Tls | None = None
"""
HEADER = f"""
import base64, collections, copy, dataclasses, enum, itertools, json, math
from typing import Literal
from krender import Field, Model, cel, composition, instance, resource, simple
{MODELS}
"""
MODULES = (
    base64,
    collections,
    contextlib,
    copy,
    dataclasses,
    enum,
    functools,
    itertools,
    json,
    math,
)
NAMES = {"Model": Model, "Field": Field, "Literal": Literal, "cel": cel, "__name__": "generated"}
NAMES |= {module.__name__: module for module in MODULES}

_STRINGS = ["", "a", "b", "a-b", "web-1", "0", "42", "-7", " x ", "a,b,,c", 'q"\\', "${HOME}", "$"]
_STRINGS += ["日本", "😀 x", "\tx\n", "aaa", "Ab cD", "'{}'"]
_INTS = [0, 1, -1, 2, 3, -3, 7, -7, 10, 100]
_FLOATS = [0.0, 1.0, -1.0, 0.1, 0.5, 1.5, 2.5, -2.5, 7.0, 1234567.5, 1e-5, 1e6]


def _models(rewritten):
    names = dict(NAMES)
    exec((compile_rewritten if rewritten else _plainly)(MODELS, __file__ + "#models"), names)
    return names


def _plainly(source, file):
    return compile(source, file, "exec")


PLAIN, REWRITTEN = _models(False), _models(True)


def random_spec(rng):
    def some(make):
        return [make() for _ in range(rng.choice([0, 1, 2, 3]))]

    def text():
        return rng.choice(_STRINGS)

    def maybe(value):
        return rng.choice([value, None])

    def port():
        return {
            "name": text(),
            "number": rng.choice(_INTS),
            "note": maybe(text()),
            "tags": some(text),
        }

    return PLAIN["Spec"](
        **{name: text() for name in "st"},
        **{name: rng.choice(_INTS) for name in "ij"},
        **{name: rng.choice(_FLOATS) for name in "fg"},
        **{name: rng.random() < 0.5 for name in "bc"},
        os=maybe(text()),
        oi=maybe(rng.choice(_INTS)),
        ob=maybe(rng.random() < 0.5),
        size=rng.choice("sml"),
        tier=rng.choice(list(PLAIN["Tier"])),
        names=some(text),
        nums=some(lambda: rng.choice(_INTS)),
        onames=maybe(some(text)),
        labels=dict(sorted((text(), text()) for _ in range(rng.choice([0, 1, 3])))),
        ports=some(port),
        tls=maybe({"secret": text(), "days": maybe(rng.choice(_INTS))}),
    )


SPECS = [random_spec(random.Random(seed)) for seed in range(12)]


def as_function(body, name="value"):
    """A lone expression is returned."""
    body = textwrap.dedent(body).strip()
    body = body if "return " in body or "\n" in body else f"return {body}"
    return f"def {name}(spec):\n{textwrap.indent(body, '    ')}\n"


def python_result(body, spec):
    """As JSON: None in a list or dict means that it is left out."""
    return as_json(_plain_function(body)(spec.model_copy()))


@functools.lru_cache(maxsize=8)
def _plain_function(body):
    exec(_plainly(as_function(body), "<plain>"), names := dict(PLAIN))
    return names["value"]


def as_json(value):
    if isinstance(value, Model):
        return to_cluster(value)
    if isinstance(value, dict):
        return {key: as_json(each) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple):
        return [as_json(each) for each in value if each is not None]
    return value.value if isinstance(value, enum.Enum) else value


def traced(source, finish=None, spec_model=None, names=None):
    """What `finish` makes of the result of `value(spec)`, while the trace is still running."""
    exec(compile_rewritten(source, __file__ + "#body"), names := dict(names or REWRITTEN))
    function = names["value"]
    function.__annotations__ = {"spec": spec_model or REWRITTEN["Spec"], "return": None}
    comp = composition(api_version="example.com/v1", kind="Test")(function)
    run = new_session(comp, Settings(Path()), Catalog())
    with run.running():
        result = run_function(comp, run)
        return finish(run, result) if finish else result


def translate(body):
    """The body's value as one node, and the type of `schema`."""

    def finish(run, result):
        fitter = Fitter()
        present, content = fitter.fit(result, DYN, "value")
        fitter.problems.raise_errors()
        return unwrapped(build.ternary(present, as_node(content, DYN), None)), run.schema.type

    return traced(as_function(body), finish)


def _ask_cel_cpp(node, scope):
    """The text as printed, or else one that avoids two faults of cel-cpp's own.

    It refuses a substring that ends at the end, and mixes up variables under a `bind`.
    """
    with contextlib.suppress(CelError):
        return cel_cpp(to_cel(node), scope)
    with contextlib.suppress(CelError):
        return cel_cpp(to_cel(_respelt(node, inline=False)), scope)
    return cel_cpp(to_cel(_respelt(node, inline=True)), scope)  # the value may be an unused error


def _respelt(node, inline):
    match node := map_children(node, lambda child: _respelt(child, inline)):
        case Call("substring", (start, stop), target):
            characters = Call("slice", (start, stop), Call("split", (build.literal(""),), target))
            return Call("join", (), characters)
        case Macro("bind", target, (name,), (body,)) if inline:
            return build.substitute(body, {name: target})
        case Macro("bind", target, variables, args):
            return build.index(Macro("map", build.list_of([target]), variables, args), 0, DYN)
    return node


def assert_exact(body, specs=SPECS):
    """Returns on how many specs Python gave a value, and on how many cel-cpp could be asked."""
    __tracebackhide__ = True
    node, schema = translate(body)
    text = to_cel(named(node))
    reread = check(parse(text), {"schema": schema})  # by kro's typing rules
    assert isinstance(written(node), str | int | float | None)
    compared = asked = 0
    for spec in specs:
        try:
            wanted = python_result(body, spec)
        except (ArithmeticError, LookupError, ValueError, StopIteration):
            continue
        scope = {"schema": {"spec": to_cluster(spec)}}
        results = {"the evaluator": evaluate(node, scope), "the text": evaluate(reread, scope)}
        with contextlib.suppress(Unsupported):
            results["cel-cpp"] = _ask_cel_cpp(named(node), scope)
        for who, got in results.items():
            assert same(got, wanted), f"{body}\n{text}\n{spec}\n{who}: {got!r}, Python: {wanted!r}"
        compared, asked = compared + 1, asked + ("cel-cpp" in results)
    return compared, asked
