"""No hash decides what is rendered: a set gives its items in sorted order, or is refused."""

from functools import cache

import pytest

from krender.load.hook import compile_rewritten
from tests.support import children_in, composed, refusals, render_text

# Python's own order for these is 8, 1, 3 whatever the hash seed, so a leak always shows.
PRELUDE = """
import abc, collections, copy, dataclasses, enum, itertools, json, operator, pathlib, pickle, re
import pydantic, yaml
from typing import get_origin
mine, by_key = {8, 1, 3}, dict.fromkeys([8, 1, 3, 5])
theirs = operator.sub(by_key.keys(), [5])

class Tags(set[int]):
    pass

@dataclasses.dataclass(frozen=True)
class Point:
    x: int
    tags: set = dataclasses.field(default_factory=set, compare=False)

class Abstract(frozenset, abc.ABC):
    pass

def filled(items):
    items.update([8, 1, 3])
    return items

class Held(pydantic.BaseModel):
    items: set[int]

def extended(items):
    found = []
    found += items
    return found

def each(items):
    yield from items

def looped(items):
    found = []
    for item in items:
        found.append(item)
    return found
"""
SETS = [
    *("mine", "theirs", "{n for n in (8, 1, 3)}", "set([8, 1, 3])", "frozenset([8, 1, 3])"),
    *("mine | {1}", "(mine | {9}) - {9}", "mine.union([3])", "mine.copy()", "copy.deepcopy(mine)"),
    *("by_key.keys() - {5}", "by_key.keys() & [1, 3, 8]", "set.union(mine, mine)", "theirs & mine"),
    *("filled(collections.defaultdict(set)[0])", "filled(Point(0).tags)", "Tags([8, 1, 3])"),
    *("next(map(set, [[8, 1, 3]]))", "pickle.loads(pickle.dumps(mine))", "copy.copy(mine)"),
    "Abstract([8, 1, 3])",
]
USES = [
    *("list(@)", "[*@]", "[n for n in @]", "looped(@)", "list(each(@))", "list(dict.fromkeys(@))"),
    *("[n for _, n in enumerate(@)]", "sorted(@, key=lambda n: 0)", "list(itertools.chain(@))"),
    "extended(@)",
    *(
        "[int(n) for n in ','.join(map(str, @)).split(',')]",
        "[int(n) for n in f'{@ }' if n in '138']",
    ),
]


@cache
def prelude():
    exec(compile_rewritten(PRELUDE, "/project/sets.py"), names := {"__name__": __name__})
    return names


def in_each_place(expression):
    """At the top of a module, and in a function."""
    source = f"top = {expression}\ndef run():\n    return {expression}\n"
    exec(compile_rewritten(source, "/project/sets.py"), names := dict(prelude()))
    return names["top"], names["run"]()


def test_python_itself_would_give_another_order():
    assert list({8, 1, 3}) != [1, 3, 8]


@pytest.mark.parametrize("made", SETS)
def test_every_way_through_a_set_is_sorted(made):
    uses = ", ".join(use.replace("@", f"({made})") for use in USES)
    assert in_each_place(f"[{uses}]") == ([[1, 3, 8]] * len(USES),) * 2


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("str([mine, set(), frozenset(mine)])", "[{1, 3, 8}, set(), frozenset({1, 3, 8})]"),
        ("json.dumps({'a': mine}, default=list)", '{"a": [1, 3, 8]}'),
        ("list(itertools.chain.from_iterable([mine]))", [1, 3, 8]),
        ("{8, 1, 3}.pop()", 1),
        ("'%s %s' % (theirs, {'a': [theirs]})", "{1, 3, 8} {'a': [{1, 3, 8}]}"),
        ("json.dumps([(theirs,)], default=list)", "[[[1, 3, 8]]]"),
        ("Held(items=[8, 1, 3]).model_dump_json()", '{"items":[1,3,8]}'),
        ("f'{[Held(items=mine)]}'", "[Held(items={1, 3, 8})]"),
        ("yaml.safe_dump(mine, sort_keys=False)", "!!set\n1: null\n3: null\n8: null\n"),
        ("[p.pattern for p in {re.compile(n) for n in 'cab'}]", ["a", "b", "c"]),
        ("list({list[str], list[int]})", [list[int], list[str]]),
        (
            "list({'b', 8, None, 1.5, 'a', (2,), (1, 'x')})",
            [None, 1.5, 8, (1, "x"), (2,), "a", "b"],
        ),
        ("[p.x for p in {Point(8), Point(1), Point(3)}]", [1, 3, 8]),
        ("[list(s) for s in {frozenset([8]), frozenset([3, 1])}]", [[1, 3], [8]]),
        ("[str(p) for p in {pathlib.PurePath(n) for n in 'cab'}]", ["a", "b", "c"]),
        ("[m.name for m in set(enum.Enum('E', 'C A B'))]", ["A", "B", "C"]),
        ("[c.__name__ for c in {str, int, bytes}]", ["bytes", "int", "str"]),
    ],
)
def test_a_set_keeps_its_order_wherever_it_goes(expression, expected):
    assert in_each_place(expression) == (expected, expected)


@pytest.mark.parametrize(
    "claim",
    [
        "type(mine) is set and type(frozenset()) is frozenset and isinstance(mine, set)",
        "mine == theirs and hash(frozenset(mine)) == hash(frozenset(theirs))",
        "get_origin(set[int]) is set and (int | None) == (None | int)",
        "(lambda set: set(2))(lambda n: n * 2) == 4",
        "filled(held := set()) is held",
        "len({object(), object()}) == 2",
        "{set: True}[mine.__class__] and list(map(type, [mine])) == [set]",
        "(ring := [[], mine])[0].append(ring) or str(ring) == '[[[...]], {1, 3, 8}]'",
    ],
)
def test_a_set_is_otherwise_as_in_python(claim):
    assert in_each_place(claim) == (True, True)


def test_a_composition_goes_through_a_set_in_order(tmp_path):
    body = """
        names = {"c", "a"} | {"b"}
        if spec.on:
            inner = {8, 1}
            inner.add(3)
            config("inner", {"all": ",".join(str(n) for n in inner.union([4]))})
        config("outer", {"all": ",".join(names), "has": str(spec.name in names)})
    """
    children = children_in(render_text(tmp_path, composed(body, spec={"on": True, "name": "b"})))
    assert children["inner"][0]["data"] == {"all": "1,3,4,8"}
    assert children["outer"][0]["data"] == {"all": "a,b,c", "has": "True"}


def test_a_set_that_has_no_order_is_refused_at_its_line(tmp_path):
    before = "names = {object(): 'a', object(): 'b'}\nfirst = [names[n] for n in set(names)]"
    (found,) = refusals(tmp_path, composed("config('one')", before=before))
    assert (found.code, found.source_line()) == ("SET_ORDER", before.splitlines()[1])
