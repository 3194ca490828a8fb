"""Our own parsers give a result or a refusal for any text: no other exception, and no hang."""

import random
import signal
from contextlib import contextmanager

import pytest

from krender.authoring.models.patterns import matcher
from krender.core.diagnostics import RenderError
from krender.core.simpleschema import to_openapi, with_defaults
from krender.core.yaml_lines import steps_of
from krender.core.yamlio import dump_all, load_documents
from krender.expr.checker import check
from krender.expr.evaluator import EvaluationError, evaluate
from krender.expr.functions import call
from krender.expr.functions.automaton import Automaton
from krender.expr.functions.regex import _pieces, compile_re2, searcher
from krender.expr.parser import parse, parse_template
from krender.expr.printer import for_message, to_cel
from tests import cel_cases
from tests.cel_support import VARIABLES, scope
from tests.yaml_cases import BARE

long_run = pytest.mark.exhaustive
PATIENCE = 20  # seconds of CPU for what takes milliseconds: a watchdog, and no measure of speed
ODD = [*"\0\t\n\r \\\"'{}[]()$.,:-+|=*?", "\x85", "\xe9", "\u0663", "\xb2", "\ud800", "\U0001f600"]
NUMBERS = ["0", "-1", "1e999", "1e-999", "9" * 19, "9" * 5000, "0x", "9223372036854775807"]


def cel(text):
    node = parse(text)
    assert parse(to_cel(node)) == node
    for_message(node)
    evaluate(check(node, scope()), VARIABLES)


def simple_schema(text):
    schema = to_openapi({"a": text}, {"Point": {"x": "integer | default=1"}})
    dump_all([schema, with_defaults(schema, {})])


def yaml(text):
    values = [value for value, _ in load_documents(text, "a.yaml")]
    assert [value for value, _ in load_documents(dump_all(values), "b.yaml")] == values


def regex(text):
    for function in ("matches", "findAll"):
        call(function, ["a" * 50 + "!", text], member=True)


def reader(function):
    return lambda text: str(call(function, [text]))


CEL = [cel_cases.written(x) for x in (*cel_cases.VALUES, *cel_cases.ERRORS, *cel_cases.ILL_TYPED)]
PATTERNS = [r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", r"(?i)(?P<n>\d{1,3}|[^[:alpha:]\x41])+?\b\Q.\E\z"]
PARSERS = {
    "cel": (cel, CEL),
    "template": (parse_template, ['a ${b} ${"${"}c} $${{"a": "}"}["a"]} \\${"\\""}']),
    "simpleschema": (
        simple_schema,
        [
            r'string | default="a \"b\" \\u00e9" pattern="^a$" enum="a,b" minLength=1',
            'map[string][]Point | default={"a": [{"x": 1}]} required=true description="d"',
            "float | default=1.5 minimum=0 maximum=1e3 immutable=true",
            '[]Point | listType=map listMapKey=x maxItems=3 validation="size(self) > 0"',
        ],
    ),
    "yaml": (
        yaml,
        [
            "a: &x {b: [1, 0x1F, ~], 'c': \"\\u00e9\"}\n<<: *x\n",
            "? d\n: !!int 3\ne: |+\n  t\n---\n- y",
            '{"a": [1.5e3, "\\ud83d\\ude00", null], "b": {}}\n{"c": true}',
            "%YAML 1.1\n%TAG !e! tag:a,2000:\n---\n!e!b%41 a: !!binary YQ==\n...\n",
            *(f"{each}: {each}" for each in BARE[::4]),
        ],
    ),
    "regex": (regex, PATTERNS),
    "pattern": (lambda text: matcher(text)("a" * 50 + "!"), PATTERNS),
    "field-path": (steps_of, ["a.b[0][\"c.d\"]['e'][f].g"]),
    "quantity": (reader("quantity"), ["1.5Gi", "-500m", "1e3", ".5E", "12345678901234567890n"]),
    "duration": (reader("duration"), ["1h30m", "-1.5s", ".5ms10\xb5s"]),
    "timestamp": (reader("timestamp"), ["2024-01-31T12:00:00.5Z", "0001-01-01T00:00:00+14:00"]),
    "semver": (reader("semver"), ["1.2.3-rc.1+build.5"]),
    "url": (reader("url"), ["https://u:p@[::1]:80/a%20b?c=d&e#f"]),
    "cidr": (reader("cidr"), ["10.0.0.0/8", "2001:db8::/32"]),
    "json": (reader("json.unmarshal"), ['{"a": [1, 2.5e3, "\\u00e9", null]}']),
}


@contextmanager
def watchdog():
    def bark(*_):
        pytest.fail("this hangs")

    before = signal.signal(signal.SIGVTALRM, bark)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def is_taken(read, text):
    try:
        with watchdog():
            read(text)
    except (RenderError, EvaluationError):
        return False
    except BaseException as error:
        error.add_note(f"for {text[:200]!a}, of {len(text)} characters")
        raise
    return True


def mutated(chance, samples):
    text = chance.choice(samples)
    for _ in range(chance.randint(1, 3)):
        start = chance.randint(0, len(text))
        end = start + chance.choice([0, 0, 1, 1, 2, 6])
        other = chance.choice(samples)
        borrowed = other[(at := chance.randint(0, len(other))) : at + chance.randint(1, 12)]
        choices = ["", chance.choice(ODD), chance.choice(NUMBERS), borrowed, text[start:end] * 40]
        text = text[:start] + chance.choice(choices) + text[end:]
    return text


@pytest.mark.parametrize("count", [40, pytest.param(10_000, marks=long_run)])
@pytest.mark.parametrize("name", PARSERS)
def test_damaged_text(name, count):
    read, samples = PARSERS[name]
    chance = random.Random(count)
    taken = [is_taken(read, mutated(chance, samples)) for _ in range(count)]
    assert any(taken)  # so the damage is light enough to get past the first check


def nested(opening, core, closing, depth):
    return opening * depth + core + closing * depth


@pytest.mark.parametrize(
    ("name", "text", "taken"),
    [
        ("cel", nested("[", "1", "]", 60), True),
        ("cel", nested("[", "1", "]", 5000), False),
        ("cel", "1" + " + 1" * 240, True),
        ("cel", "1" + " + 1" * 5000, False),
        ("cel", f"json.unmarshal('{nested('[', '', ']', 600)}')", True),
        ("template", '${"' * 30_000, True),
        pytest.param("template", '${"' * 30_000 + '"{}', False, marks=long_run),
        ("simpleschema", "string | default=" + '"\\' * 50_000, False),
        ("simpleschema", "[]object | default=" + nested("[", "", "]", 600), False),
        ("simpleschema", "[]object | default=" + nested("[", "", "]", 9000), False),
        ("simpleschema", "float | default=1e999", False),
        ("yaml", nested("[", "", "]", 150), True),
        ("yaml", nested("[", "", "]", 100_000), False),
        ("yaml", nested('{"a":', "1", "}", 100_000), False),
        ("yaml", '{"a": "\\ud800"}', False),
        ("regex", r"^([a-z]+-?)*$", True),
        ("regex", r"(a|aa)+\b\z", True),
        ("regex", r"(a+)+b|!", True),
        ("regex", r"^a|(a*)*\z", True),
        ("regex", r"(a{1,30}){1,30}b|!", True),
        ("regex", nested("(", "", ")", 900), True),
        ("regex", "[" * 90_000, False),
        ("regex", "[]a*b*", False),
        ("regex", r"\p{" * 30_000, False),
        ("pattern", "[" * 90_000, False),
        ("pattern", "a{" + "9" * 5000 + "}", False),
        ("field-path", "a[" * 50_000, True),
        ("duration", "30m" * 50 + "!", False),
        ("duration", "9" * 90_000, False),
        ("quantity", "1e" + "9" * 5000, False),
        ("url", "https://a/\ud800", False),
    ],
    ids=lambda each: ascii(each)[:30],
)
def test_text_that_is_deep_long_or_slow_to_match(name, text, taken):
    assert is_taken(PARSERS[name][0], text) == taken


@pytest.mark.parametrize(("fields", "count"), [("a", 400), pytest.param("ab", 40, marks=long_run)])
def test_types_that_are_too_much_written_out(fields, count):
    def read(last):
        types = {f"T{n}": dict.fromkeys(fields, f"T{n + 1}") for n in range(int(last))}
        to_openapi({"a": "T0"}, types | {f"T{last}": "string"})

    assert (is_taken(read, "8"), is_taken(read, str(count))) == (True, False)


@pytest.mark.parametrize("count", [60, pytest.param(3000, marks=long_run)])
def test_both_regex_engines_agree(count):
    chance, compared = random.Random(1), 0
    for _ in range(count):
        pattern = mutated(chance, [*PATTERNS, r"^[+--\d-z&&~\]]*\101?\B$", r"(?m)^\S+$|\s*"])
        if len(pattern) < 80 and is_taken(compile_re2, pattern):
            for text in ("", "a", "a-b\n", "12.", ",-&]", "A", "\xe9 ."):
                assert searcher(pattern)(text) == bool(compile_re2(pattern).search(text)), pattern
                compared += 1
    assert compared > count


def test_a_match_is_found_where_python_finds_it():
    """Their rules differ only where a repeated part can be empty."""
    chance = random.Random(1)

    def part(depth):
        if not depth:
            return chance.choice(["a", "b", "[ab]", "."])
        counts = ["", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{0,2}?", "{2,}"]
        return f"({part(0)}{part(depth - 1)}|{part(0)}){chance.choice(counts)}"

    for _ in range(60):
        pattern = chance.choice(["", "^", r"\b"]) + part(2) + part(1) + chance.choice(["", "$"])
        automaton = Automaton(_pieces(pattern))
        for start in (0, 0, 1, 2):
            text = "".join(chance.choices("aab ", k=8))
            match = compile_re2(pattern).search(text, start)
            assert automaton.span(text, start) == (match and match.span()), (pattern, text)


@long_run
@pytest.mark.parametrize("name", PARSERS)
def test_any_piece_repeated_at_length(name):
    read, samples = PARSERS[name]
    chance = random.Random(7)
    for _ in range(40):
        text = chance.choice(samples)
        start = chance.randint(0, len(text))
        piece = text[start : start + chance.randint(1, 5)] or "a"
        repeated = piece * (50_000 // len(piece))
        is_taken(read, text[:start] + repeated + mutated(chance, [text[start:]]))
