"""Nothing but the commit and the parameters decides what is rendered."""

import os

import pytest

from tests.cli_support import config_map_py, write
from tests.sandbox_support import forked, refusals_by_case, refusals_of, values_by_case
from tests.support import composed, refusals, render_text

# Each is refused at its last line.
HIDDEN = [
    "os.environ['HOME']",
    "os.environ.get('TIER', 'dev')",
    "os.getenv('TIER')",
    "'TIER' in os.environ",
    "dict(os.environ)",
    "{**os.environ}",
    "os.environ.copy()",
    "f'{os.environ}'",
    "os.environb.get(b'TIER')",
    "from os import environ\nenviron.get('TIER')",
    "os.environ.setdefault('SIZE', 's')\nos.environ['SIZE']",
    "os.path.expandvars('$TIER')",
    "Path.home()",
    "eval('os.getenv(\"TIER\")')",
    "time.time()",
    "from time import time_ns\ntime_ns()",
    "time.monotonic()",
    "time.gmtime()",
    "time.strftime('%Y')",
    "datetime.datetime.now(datetime.UTC)",
    "datetime.datetime.utcnow()",
    "datetime.datetime.today()",
    "from datetime import date\ndate.today()",
    "class Own(datetime.datetime): pass\nOwn.now()",
    "gzip.compress(b'a')",
    "random.random()",
    "random.choice('ab')",
    "from random import randint\nrandint(1, 9)",
    "made = random.Random()\nmade.shuffle([1, 2])",
    "made = random.Random(1); made.seed()\nmade.random()",
    "random.SystemRandom().random()",
    "secrets.token_hex()",
    "os.urandom(4)",
    "uuid.uuid1()",
    "uuid.uuid4()",
    "os.getpid()",
    "os.cpu_count()",
    "socket.gethostname()",
    "platform.node()",
    "getpass.getuser()",
    "shutil.which('git')",
    "os.getcwd()",
    "Path.cwd()",
    "os.path.getmtime(__file__)",
    "Path(__file__).stat().st_mtime_ns",
    "os.stat(__file__)[8]",
    "next(os.scandir()).stat().st_ctime",
    "hash('a')",
    "hash((1, b'a'))",
    "sorted(['a', 'b'], key=hash)",
    "id([])",
    "try: pass\nfinally:\n  with contextlib.suppress(BaseException): time.time()",
    "import library\nlibrary.stamp()",
    "sys.path.append('vendor')\nimport copied\ncopied.stamp()",
    "import library\nlibrary.password()",
]
LEGAL = {
    "random.Random(1).randint(0, 99)": "17",
    "made = random.Random(); made.seed(1)\nmade.randint(0, 99)": "17",
    "random.seed(1)\n(random.randint(0, 99), random.random() < 1)": "(17, True)",
    "copy.deepcopy(random.Random(1)).randint(0, 99)": "17",
    "uuid.uuid5(uuid.NAMESPACE_DNS, 'python.org')": "886313e1-3b8a-5372-9b90-0c9aee199e5d",
    "datetime.datetime(2020, 1, 1).astimezone().isoformat()": "2020-01-01T00:00:00+00:00",
    "datetime.datetime.strptime('1 May 2020', '%d %b %Y').timestamp()": "1588291200.0",
    "time.strftime('%c %Z', time.localtime(0))": "Thu Jan  1 00:00:00 1970 UTC",
    "gzip.compress(b'a', mtime=0)[4:8].hex()": "00000000",
    "secrets.compare_digest('a', 'a')": "True",
    "os.environ['OWN'] = 'set here'\nos.environ['OWN']": "set here",
    "Path('text.txt').resolve().read_text() + Path('text.txt').absolute().suffix": "\xe9.txt",
    "os.path.relpath(os.path.abspath('text.txt'))": "text.txt",
    "Path('text.txt').stat().st_size": "2",
    "hash((1, 2.5)) == hash((1, 2.5))": "True",
    "@dataclasses.dataclass(frozen=True)\nclass A: a: str\n{A('a'): 1}[A('a')]": "1",
    "class A:\n  def __hash__(self): return hash(('a', id(A)))\nlen({A(): 1})": "1",
    "def named(id): return id\nnamed('a')": "a",
    "logging.basicConfig(format='%(asctime)s %(process)d')\nlogging.warning('a')": "None",
    "warnings.warn('a')": "None",
    "try: 1 / 0\nexcept Exception: text = traceback.format_exc()\n'1 / 0' in text": "True",
    "async def one(): await asyncio.sleep(0.001); return 1\nasyncio.run(one())": "1",
    "from concurrent.futures import ThreadPoolExecutor as Pool\n"
    "with Pool() as pool: found = list(pool.map(abs, [-1]))\nfound": "[1]",
    "mimetypes.guess_type('a.json')[0]": "application/json",
    "locale.setlocale(locale.LC_NUMERIC)": "C",
    "import library\n(library.TIER, library.option(), library.age('text.txt'))": (
        "(None, None, 315532800.0)"
    ),
    "import library\nlibrary.generated(globals())": "True",
    "sys.path.append('vendor')\nimport copied\ncopied.option()": "None",
    "os.listdir('d')": str([*"abcdefgh"]),
    "[each.name for each in os.scandir('d')]": str([*"abcdefgh"]),
    "[each.name for each in Path('d').iterdir()]": str([*"abcdefgh"]),
    "[each.name for each in Path().rglob('d/*')]": str([*"abcdefgh"]),
    "glob.glob('*', root_dir='d')": str([*"abcdefgh"]),
    "next(os.walk('d'))[2]": str([*"abcdefgh"]),
}
LIBRARY = """
import os, secrets, socket, time, uuid
TIER, LOADED, SESSION = os.environ.get("TIER"), time.time(), uuid.uuid4()
try: socket.socket().close()
except OSError: pass
def option(): return os.environ.get("TIER")
def age(file): return os.path.getmtime(file)
def generated(names): return eval(compile("id(1) > 0", "<as attrs does>", "eval"), names)
def stamp(): return time.time()
def password(): return secrets.token_hex()
"""


def with_library(tmp_path):
    folder = write(tmp_path / "site-packages", {"library.py": LIBRARY})
    record = "copied-1.dist-info/RECORD"
    write(tmp_path / "project/vendor", {"copied.py": LIBRARY, record: "copied.py,,\n"})
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(folder)]))
    return {"PYTHONPATH": path, "TIER": "prod", "TZ": "JST-9", "PYTHONWARNINGS": "error"}


def test_a_hidden_input_is_refused_at_its_line(tmp_path):
    found = refusals_by_case(tmp_path / "project", HIDDEN, env=with_library(tmp_path))
    assert found == {code: [("HIDDEN_INPUT", code.count("\n") + 1)] for code in HIDDEN}


def test_their_legal_neighbours_work(tmp_path):
    files = {"text.txt": "\xe9"} | {f"d/{name}": "" for name in "dgbhaecf"}
    folder = write(tmp_path / "project", files)
    assert values_by_case(folder, LEGAL, env=with_library(tmp_path)) == LEGAL


def test_one_is_refused_inside_a_composition_and_as_a_default(tmp_path):
    source = composed(
        """
        if spec.on:
            config("a", {"at": str(time.time())})
        """,
        before="""
        import time, uuid
        class Other(Model):
            name: str = Field(default_factory=lambda: uuid.uuid4().hex)
        @composition(api_version="example.com/v1", kind="Other")
        def other(spec: Other) -> None: config("b", {"name": spec.name})
        """,
    )
    lines = source.splitlines()
    expected = [("HIDDEN_INPUT", n + 1) for n, x in enumerate(lines) if "4()" in x or "e())" in x]
    assert sorted(refusals_of(tmp_path, source)) == expected


@pytest.mark.parametrize("value", ["str(object())", "f'{(lambda: 1)}'", "'see ' + __file__"])
def test_an_address_or_the_projects_path_in_the_output_is_refused(tmp_path, value):
    [problem] = refusals(tmp_path, config_map_py("a", value))
    assert (problem.code, problem.location.line, problem.path) == ("HIDDEN_INPUT", 2, "data.k")


def test_text_that_only_looks_so_is_not(tmp_path):
    write(tmp_path, {"logs/a.txt": "<Worker object at 0x7f0123456789>"})
    value = "open(__file__.replace('app.py', 'logs/a.txt')).read() + ' ' + parameter('at')"
    assert render_text(tmp_path, config_map_py("a", value), parameters={"at": str(tmp_path)})


def test_the_refusal_points_to_what_to_write(tmp_path):
    files = {"a.py": "import krender, os\nos.getenv('A')", "b.py": config_map_py("b")}
    files["c.py"] = "import krender, uuid\nuuid.uuid4()"
    status, out, err = forked("generate", cwd=write(tmp_path, files))
    first, second = err.split("\n\n")
    assert (status, out) == (1, b"")
    assert first.startswith("a.py:2: error HIDDEN_INPUT") and "`parameter(" in first
    assert second.startswith("c.py:2: error HIDDEN_INPUT") and "seededString" in second
