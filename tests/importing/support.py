"""Imports text in this process, and holds the result against the input by running both."""

import random
from pathlib import Path

from krender.core.objects import is_namespace, is_rgd, served_kind
from krender.core.simpleschema import spec_schema, with_defaults
from krender.core.yamlio import dump_all, load_objects
from krender.expr.nodes import Index, Literal, Select, Var, walk
from krender.expr.types import (
    BOOL,
    BYTES,
    DOUBLE,
    INT,
    TIMESTAMP,
    ListOf,
    MapOf,
    Struct,
)
from krender.expr.values import Unknown
from krender.importing.importer import import_objects
from krender.load.settings import load_settings
from krender.rgd.expand import expand_instance
from krender.rgd.graph import expressions_in
from krender.rgd.kinds import catalog_of
from krender.rgd.observed import Observed
from krender.rgd.reader import read_graph
from tests.support import render_text

SAMPLES = Path(__file__).parent / "samples"
WORDS = ["a", "b.c.d.e", "web", "10.0.0.0/16", "a-rather-long-prefix-for-a-name-too"]


def sample(name):
    return (SAMPLES / f"{name}.yaml").read_text(encoding="utf-8")


def imported(given, *, file="in.yaml", factories=None, migrate_v032=False, **settings):
    text = given if isinstance(given, str) else dump_all(given)
    known = load_settings(SAMPLES, **settings)
    found = load_objects(text, str(file), echoes=True)
    return import_objects(found, known, factories=factories, migrate_v032=migrate_v032)


def round_trip(folder, text, *, rounds=4, **settings):
    """The Python and its render, once the render has behaved as the input does."""
    python = imported(text, **settings).python
    new = render_text(folder, python, **settings)
    old = [obj for obj, _ in load_objects(text, "in.yaml", echoes=True)]
    for rgd in filter(is_rgd, old):
        (twin,) = (x for x in new if is_rgd(x) and served_kind(x) == served_kind(rgd))
        assert twin["metadata"]["name"] == rgd["metadata"]["name"]
        assert admitting(spec_schema(twin)) == admitting(spec_schema(rgd))
        assert_behave_alike(rgd, twin, catalog_of(old), rounds)
    return python, new


def admitting(schema):
    """A default may spell out the defaults inside it, which the API server fills in anyway."""
    if not isinstance(schema, dict):
        return schema
    made = {key: admitting(each) for key, each in schema.items()}
    return made | ({"default": with_defaults(schema, None)} if schema.get("default") else {})


def assert_behave_alike(old, new, catalog, rounds):
    before, after = read_graph(old, catalog), read_graph(new, catalog)
    hoisted = {id for id, each in before.resources.items() if each.kind == "Namespace"}
    # One whose condition can never hold is gone, and the children tell whether that is right.
    conditional = {id for id, each in before.resources.items() if each.include_when}
    assert after.resources.keys() <= before.resources.keys() - hoisted
    assert before.resources.keys() - after.resources.keys() <= hoisted | conditional
    assert after.namespaced == before.namespaced
    assert status_types(after) == status_types(before)
    group, kind = served_kind(old)
    compared = 0
    for seed in range(rounds):
        dice = Dice(seed, before)
        instance = {
            "apiVersion": f"{group}/{old['spec']['schema']['apiVersion']}",
            "kind": kind,
            "metadata": {"name": "one", "namespace": "home", "uid": "1234"},
            "spec": dice.spec(before.spec_schema),
        }
        observed = Observed(by_reference=dice.observed())
        was, now = (outcome(expand_instance(x, instance, observed)) for x in (before, after))
        # A Namespace that cannot be named stops a render, where it stopped kro.
        if not any(id in hoisted for _, id in was["problems"]):
            assert now == was, f"seed {seed}"
            compared += bool(was["children"]) or not after.resources
    assert compared


def status_types(graph):
    return {x.path: x.node.type for x in expressions_in(graph.status) if x.path != "state"}


def outcome(expansion):
    children = [each for each in expansion.children if not is_namespace(each.object)]
    return {
        "children": {
            (x.id, x.index): known([x.object, x.ready, bool(x.waiting_for)]) for x in children
        },
        "status": known(expansion.status),
        "problems": sorted((each.verdict, each.id) for each in expansion.problems),
    }


def known(value):
    if isinstance(value, dict):
        return {key: known(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(known, value)]
    return Unknown if isinstance(value, Unknown) else (type(value) is bool, value)


class Dice:
    """Specs, and values for the fields that an RGD reads. Each second seed leaves some out."""

    def __init__(self, seed, graph):
        self.random, self.graph, self.gaps = random.Random(seed), graph, 0.2 * (seed % 2)
        resources = graph.resources.values()
        trees = [[x.body, x.include_when, x.ready_when, x.for_each] for x in resources]
        roots = [x.node for x in expressions_in([trees, graph.status, graph.conditions])]
        self.nodes = [node for root in roots for node in walk(root)]
        tests = [x.node for each in resources for x in each.ready_when]
        literals = (x.value for root in tests for x in walk(root) if isinstance(x, Literal))
        hashes = (x.name for x in self.nodes if isinstance(x, Select) and len(x.name) == 66)
        self.keys = ["tier", "home", *hashes]
        self.words = [each for each in literals if isinstance(each, str)] or WORDS

    def present(self):
        return self.random.random() >= self.gaps

    def spec(self, schema):
        pick = self.random.choice
        if "enum" in schema:
            return pick(schema["enum"])
        if "items" in schema:
            items = [self.spec(schema["items"]) for _ in range(pick([0, 1, 2, 3]))]
            return [*{repr(each): each for each in items}.values()]
        if "additionalProperties" in schema:
            inner = schema["additionalProperties"]
            return {key: self.spec(inner) for key in self.keys if self.present()}
        if schema["type"] == "object":
            fields, required = schema.get("properties", {}), schema.get("required", ())
            return {k: self.spec(x) for k, x in fields.items() if k in required or self.present()}
        scalars = {"string": WORDS, "integer": [0, 1, 5], "number": [0.5, 2.0]}
        return pick(scalars.get(schema["type"], [True, True, False]))

    def observed(self):
        found = {}
        for id, resource in self.graph.resources.items():
            paths = [path for node in self.nodes if (path := path_below(node, id))]
            if resource.for_each:
                fields = [(x.name,) for x in self.nodes if isinstance(x, Select)]
                paths = [("status", *each) for each in fields if each != ("status",)]
                found |= {f"{id}[{n}]": self.live(resource, paths) for n in range(9)}
            else:
                found[id] = [] if resource.is_collection else self.live(resource, paths)
        return found

    def live(self, resource, paths):
        if resource.kind == "Namespace":
            return {"status": {"phase": "Active"}}
        own = ("status", "metadata", "spec", "data") if resource.external else ("status",)
        paths = [x for x in paths if x[0] in own or not is_written(resource.body, x)]
        return self.value(resource.type, paths) if paths else {}

    def value(self, type_, paths):
        steps = dict.fromkeys(path[0] for path in paths if path)
        if isinstance(type_, ListOf) or 0 in steps:
            below = [x[1:] for x in paths if x] or [("type",), ("status",)]
            item = getattr(type_, "item", None)
            return [self.value(item, below if isinstance(item, Struct | None) else [])]
        if steps or isinstance(type_, Struct | MapOf):
            return {
                key: self.value(member(type_, key), [x[1:] for x in paths if x[:1] == (key,)])
                for key in steps
                if self.present() and (member(type_, key) or getattr(type_, "open", True))
            }
        by_type = {INT: [0, 1, 1, 5], BOOL: [True, False], DOUBLE: [0.5], BYTES: ["YQ=="]}
        by_type[TIMESTAMP] = ["2020-01-01T00:00:00Z"]
        return self.random.choice(by_type.get(type_, self.words))


def member(type_, key):
    if isinstance(type_, Struct):
        return type_.members[key].type if key in type_.members else None
    return getattr(type_, "value", None)


def is_written(body, path):
    for step in path:
        if not isinstance(body, dict) or step not in body:
            return not isinstance(body, dict)
        body = body[step]
    return True


def path_below(node, id):
    steps = []
    while isinstance(node, Select) or (isinstance(node, Index) and isinstance(node.key, Literal)):
        steps.insert(0, node.name if isinstance(node, Select) else node.key.value)
        node = node.operand
    return tuple(steps) if node == Var(id) else None
