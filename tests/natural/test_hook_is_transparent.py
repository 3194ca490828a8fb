"""Seeded: for ordinary values, rewritten code does just what the original does."""

import random
import textwrap
import traceback

import pytest

from krender.load.hook import compile_rewritten
from tests.natural import harness
from tests.natural.generator import Generator

FILE = "/project/ordinary.py"
PRELUDE = """
class Noisy:
    '''Logs each thing that is asked of it, and raises where its number says so.'''
    def __init__(self, n):
        self.n = n
    def __repr__(self):
        return f"Noisy({self.n})"
    def note(self, what):
        log.append((self.n, what))
        if self.n == fails:
            raise ValueError(what)
        return self
    def __bool__(self):
        return self.note("bool").n % 3 > 0
    def __lt__(self, other):
        return Noisy(self.note("lt").n + 1)
    __gt__ = __eq__ = __lt__
    __hash__ = None
    def __contains__(self, other):
        return self.note("contains").n % 2
    def __iter__(self):
        yield self.note("first")
        yield Noisy(self.note("second").n + 1)
    def __getitem__(self, key):
        return self.note(f"get {key!r}")
    def __setitem__(self, key, value):
        self.note(f"set {key!r}")
    def __format__(self, spec):
        return f"{self.note('format').n}{spec}"
    def __mod__(self, other):
        return self.note("mod")
    __or__ = __iadd__ = __mod__
    def __call__(self, *args, **keywords):
        return self.note(f"call {args} {keywords}")

def n(number):
    return Noisy(number).note("made")
"""
_EXPRESSIONS = [
    *("(@ and @)", "(@ or @ or @)", "(@ if @ else @)", "n(not @)", "(@ < @ < @)", "n(@ in @)"),
    *("n(@ is None)", "@[@]", "@[@:]", "@(@, *@, k=@)", "(@ % @)", "(@ | @)", "(w := @)"),
    *("n(len([@ for x in #  if @ for y in #]))", "n(any(@ for x in #))", "n(len(f'{#:>3}'))"),
    *("n(len({1: @, **{2: @}}))", "n(len([*@, @]))", "(lambda: #)()", "@.note(\n'split')"),
]
_STATEMENTS = [
    *("@", "w = @", "w += @", "@[@] = @", "@[@] += @", "a, b = @", "assert @, @", "return @"),
    *("if @:\n~\nelif @:\n~\nelse:\n~", "@.attribute = @"),
    "for x in @:\n~\n    if @: continue\n    if @: break\nelse:\n~",
    "try:\n~\nexcept ValueError as e:\n~\nfinally:\n    log.append('finally')",
    "match @:\n    case Noisy(n=1 | 2) if @: pass\n    case _:\n        return @",
]


def program(rng):
    def expression(depth):
        if depth == 0 or rng.random() < 0.3:
            return f"n({rng.randrange(9)})"
        return filled(rng.choice(_EXPRESSIONS), depth - 1)

    def filled(form, depth):
        while "@" in form or "#" in form:
            form = form.replace("#", f"n({rng.randrange(9)})", 1)
            # Whether CPython asks a nested `and` for its truth twice differs between versions.
            inner = expression(depth)
            shielded = any(word in inner for word in (" and ", " or ", " < ", " if "))
            form = form.replace("@", f"[{inner}][0]" if shielded else inner, 1)
        return form

    def block(depth):
        forms = [each for each in _STATEMENTS if depth or "~" not in each]
        text = "\n".join(filled(rng.choice(forms), 2) for _ in range(2))
        while "~" in text:
            text = text.replace("~", textwrap.indent(block(depth - 1), "    "), 1)
        return text

    body = f"w = n(1)\n{block(1)}\nreturn sorted(locals())"
    return f"{PRELUDE}\ndef run():\n{textwrap.indent(body, '    ')}\n"


def outcome(code, fails):
    exec(code, names := {"log": [], "fails": fails, "__name__": "ordinary"})
    try:
        result = repr(names["run"]())
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        result = type(error), str(error), [(f.filename, f.name, f.lineno) for f in frames]
    return result, names["log"]


def while_tracing(action):
    names = {**harness.REWRITTEN, "action": action}
    return harness.traced("def value(spec):\n    return action()", names=names)


def assert_unchanged(source, failing=(None,)):
    original, rewritten = compile(source, FILE, "exec"), compile_rewritten(source, FILE)
    for fails in failing:
        wanted = outcome(original, fails)
        assert outcome(rewritten, fails) == wanted, source
        assert while_tracing(lambda: outcome(rewritten, fails)) == wanted, source  # noqa: B023
    return wanted


@pytest.mark.parametrize(
    "numbers", [range(40), pytest.param(range(40, 1500), marks=pytest.mark.exhaustive)]
)
def test_evaluation_order_and_tracebacks(numbers):
    raised = 0
    for rng in map(random.Random, numbers):
        result, _ = assert_unchanged(program(rng), (None, rng.randrange(9)))
        raised += isinstance(result, tuple)
    assert len(numbers) / 4 < raised < len(numbers)


def test_generated_bodies_on_a_concrete_spec():
    for rng in map(random.Random, range(15)):
        body, spec = Generator(rng).body(), harness.random_spec(rng)
        exec(compile_rewritten(harness.as_function(body), FILE), names := dict(harness.PLAIN))
        got = while_tracing(lambda: names["value"](spec.model_copy()))  # noqa: B023
        assert harness.as_json(got) == harness.python_result(body, spec)


def test_a_long_sum():
    assert_unchanged(f"def run(one=1):\n    return {' + '.join(['one'] * 500)}")


def test_scopes_frames_and_suspension():
    source = """
        import asyncio, collections, contextlib, sys

        total = 0

        class Base:
            def name(self):
                return "base"

        class Child(Base):
            __slots__ = ("__hidden",)
            def name(self):
                '''Kept.'''
                self.__hidden = 1
                self.__hidden += 1
                return super().name() + str(self.__hidden) if self else None

        def echo():
            got = yield 1
            if got is not None:
                result = yield from (x for x in got)
                return result

        async def waiting():
            global total
            async with contextlib.nullcontext(1) as step:
                async for x in each():
                    if x:
                        total += step
                    total -= x
                else:
                    step += 1
                step += 1
            return [x async for x in each() if x] and await asyncio.sleep(0, "slept")

        async def each():
            for x in (0, 1):
                yield x

        def run():
            global total
            total += 1
            local: int = 2
            class Inner:
                values = [v for v in range(local)]
                if values:
                    last = values[-1]
            started = echo()
            next(started)
            Pair = collections.namedtuple("Pair", "a b")
            if local:
                del local
            try:
                local
            except NameError as error:
                unbound = type(error).__name__
            return (
                Child().name(), Child.name.__doc__, started.send("ab"), asyncio.run(waiting()),
                Inner.last, total, Pair.__module__, sys._getframe().f_code.co_name, unbound,
                eval("unbound"), dir(), [name for name in globals() if not name.isidentifier()],
            )
    """
    result, _ = assert_unchanged(textwrap.dedent(source))
    assert result.startswith("('base2', 'Kept.', 'a', 'slept', 1, 1, 'ordinary', 'run'")
