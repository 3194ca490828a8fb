"""The real child process: whatever the code does, the output is whole or there is none."""

import os
import select
import signal
import subprocess
import sys

import pytest

from krender.cli.quick import read_arguments
from krender.cli.render import render
from tests.cli_support import SCRIPTS, config_map_py, contents, objects_in, run, start, write
from tests.sandbox_support import forked, refusals_of

long_run = pytest.mark.exhaustive
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="memory is limited only on Linux")
NOISY = """
import atexit, os, sys, time, _helper
print("debug: print")
print("debug: original", file=sys.__stdout__)
os.write(1, b"debug: descriptor\\n")
atexit.register(print, "debug: exit hook")
seen = [sorted(os.listdir("d")), time.tzname, sys.stdin.read()]
seen += [open("text.txt").read(), sys.argv, __debug__]
"""
STUCK = "import krender, os, time\nprint('started', flush=True)\nwhile True: time.sleep(0.01)\n"


def project(tmp_path, last_file):
    return write(tmp_path, {"a.py": config_map_py("a"), "z.py": last_file})


def test_the_output_is_the_same_whatever_the_code_prints_and_wherever_it_runs(tmp_path):
    files = {"_helper.py": "", "text.txt": "\xe9", "d/\xfc": "", "a.py": NOISY}
    files["a.py"] += config_map_py("a", "str(seen) + parameter('p')")
    one, other = write(tmp_path / "one", files), write(tmp_path / "two/\xe9 b", files)
    before = contents(tmp_path)
    odd = {"PYTHONHASHSEED": "7", "TZ": "JST-9", "PYTHONOPTIMIZE": "1"}
    odd |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    second = start("krender", "render", other, "-pp=\U0001f600", cwd="/", env=odd)
    code, out, err = run("render", "-p", "p=\U0001f600", cwd=one)
    assert (code, out) == (0, second.communicate()[0]), err
    [obj] = objects_in(out)
    assert obj["data"]["k"].endswith("'', '\xe9', ['krender'], True]\U0001f600")
    assert (b"debug" in out, err.count("debug: ")) == (False, 3)
    assert contents(tmp_path) == before  # no bytecode


@pytest.mark.parametrize(
    ("code", "refusal", "line"),
    [
        ("import posix; os.kill(posix.getpid(), 9)", "RENDER_DIED", None),
        pytest.param("os.closerange(3, 999)", "RENDER_DIED", None, marks=long_run),
        ("os.abort()", "RENDER_DIED", 1),
        ("raise SystemExit(0)", "PYTHON_EXIT", 1),
        pytest.param("raise KeyboardInterrupt", "PYTHON_ERROR", 1, marks=long_run),
        ("f = lambda: f(); f()", "RENDER_RECURSION", 1),
        ("a = {}; a['a'] = a\nkrender.manifest(a)", "RENDER_RECURSION", 2),
        ("threading.Timer(600, print).start()", "THREAD_UNFINISHED", None),
        ("t = threading.Thread(target=lambda: 1/0); t.start(); t.join()", "THREAD_UNFINISHED", 1),
        pytest.param("'a' * 2**40", "RENDER_MEMORY", 1, marks=on_linux),
    ],
)
def test_an_unfinished_render_is_a_refusal(tmp_path, code, refusal, line):
    assert refusals_of(project(tmp_path, ""), code) == [(refusal, line)]


def test_a_child_that_ends_with_success_gives_exit_1_and_no_yaml(tmp_path):
    status, out, err = forked("render", cwd=project(tmp_path, "import krender, os\nos._exit(0)"))
    assert (status, out, err.split(":")[0]) == (1, b"", "error RENDER_DIED")


@pytest.mark.parametrize(
    "loop",
    [
        "while True:\n  with contextlib.suppress(BaseException): time.sleep(600)",
        pytest.param("while True: pass", marks=long_run),
        pytest.param("import itertools\nsum(itertools.repeat(0))", marks=long_run),  # all in C
    ],
)
def test_the_timer_names_the_line_and_cannot_be_caught(tmp_path, loop):
    for seconds in (0.2, 2, 20):  # a busy machine may not have reached the loop
        if (found := refusals_of(tmp_path, loop, timeout=seconds))[0][1]:
            break
    assert found == [("RENDER_TIMEOUT", loop.count("\n") + 1)]


@long_run
def test_code_that_retries_after_a_refusal_is_stopped(tmp_path):
    loop = "while True:\n  with contextlib.suppress(BaseException): time.time()"
    assert refusals_of(tmp_path, loop, timeout=3600) == [("HIDDEN_INPUT", 2)]


@on_linux
def test_memory_is_limited(tmp_path):
    code = "held = b'a' * (70 << 20); time.sleep(600)"
    [(refusal, _)] = refusals_of(tmp_path, code, max_memory=64)  # pytest's own memory counts too
    assert refusal == "RENDER_MEMORY"


@long_run
@on_linux
def test_the_limit_on_memory_can_be_raised(tmp_path):
    source = "import krender, time\nheld = b'a' * (70 << 20); time.sleep({})"
    status, out, err = run("render", project(tmp_path, source.format(600)), "--max-memory=80")
    assert (status, out) == (1, b"")
    assert "z.py:2: error RENDER_MEMORY: the render needed more than 80 MiB" in err
    assert run("render", project(tmp_path, source.format(0.05)), "--max-memory=200")[0] == 0


@pytest.mark.parametrize(
    ("words", "is_plain"),
    [
        ("", True),
        ("a b -R --strict --strict --mode=direct --mode kro", True),
        ("-p a=b=c --parameter=d= --feature-gate GraphKind --timeout 3 --max-memory 99", True),
        ("--app --strict --kro-version=v0.9.4 --allow-breaking A --allow-breaking B", True),
        *((x, False) for x in ["-h", "--mode", "--mode=x", "--strict=1", "-pa=b", "-- a", "-"]),
        ("--output-dir a", False),
    ],
)
def test_a_command_line_is_read_as_click_reads_it_or_left_to_click(words, is_plain):
    found = read_arguments(words.split())
    assert (found is not None) == is_plain
    if found is not None:
        by_click = render.make_context("render", words.split()).params
        assert tuple(found[0]) == by_click.pop("paths")
        assert found[1] == {name: value for name, value in by_click.items() if value}


@pytest.mark.parametrize(
    ("command", "absent"),
    [("render", {"click"}), ("discover", {"click", "collections", "pathlib", "re", "typing"})],
)
def test_the_quick_commands_import_little(tmp_path, command, absent):
    script = "from krender.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-Ximporttime", "-c", script, command],
        cwd=project(tmp_path, ""),
        capture_output=True,
        text=True,
        check=True,
    )
    after_site = done.stderr.partition("| site\n")[2]
    imported = {line.split()[-1] for line in after_site.splitlines()}
    assert "krender.load.imports" in imported and not imported & {*absent, "importlib.abc"}


@long_run
def test_a_render_works_with_no_stdin_and_no_stderr(tmp_path):
    command = ["sh", "-c", '"$0" <&- 2>&-', SCRIPTS / "render"]
    done = subprocess.run(
        command, cwd=project(tmp_path, "import krender; print('a')"), capture_output=True
    )
    assert (done.returncode, len(objects_in(done.stdout))) == (0, 1)


@long_run
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_render_is_quiet_and_takes_its_child_along(tmp_path, sent, status):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    process = start(
        "render", project(tmp_path, STUCK), "--timeout=600", preexec_fn=as_in_a_terminal
    )
    assert select.select([process.stderr], [], [], 120)[0]
    assert process.stderr.readline() == b"started\n"
    process.send_signal(sent)
    out, err = process.communicate(timeout=60)  # the child holds stderr for as long as it lives
    assert (process.returncode, out, err.strip()) == (status, b"", b"")


@long_run
def test_a_closed_pipe_is_quiet_but_no_success(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    assert run("render", project(tmp_path, ""), stdout=writer) == (1, None, "")
    os.close(writer)


@long_run
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_reported(tmp_path):
    with open("/dev/full", "wb") as full:
        status, _, err = run("render", project(tmp_path, ""), stdout=full, stdin=subprocess.DEVNULL)
    assert (status, err.split(":")[0]) == (1, "error OUTPUT_NOT_WRITTEN")
