"""The installed scripts, with the real child process."""

import os
import select
import signal
import subprocess

import pytest

from krender.cli.rendering import render_paths
from krender.core.diagnostics import RenderError
from tests.cli_support import config_map_py, contents, objects_in, run, start, write

long_run = pytest.mark.exhaustive
NOISY = """
import atexit, os, subprocess, sys, time, _helper
print("debug: print")
os.write(1, b"debug: descriptor\\n")
subprocess.run(["echo", "debug: subprocess"])
atexit.register(print, "debug: exit hook")
seen = [*set("abcdefghij"), hash("a"), time.tzname, os.environ.get("TOKEN"), sys.stdin.read()]
seen += [open("text.txt").read(), sys.argv, __debug__]
"""
STUCK = "import krender, os, time\nprint('started', flush=True)\nwhile True: time.sleep(0.01)\n"


def project(tmp_path, last_file):
    return write(tmp_path, {"a.py": config_map_py("a"), "z.py": last_file})


def test_the_output_is_the_same_whatever_the_code_prints_and_wherever_it_runs(tmp_path):
    files = {"_helper.py": "", "text.txt": "\xe9", "a.py": NOISY}
    files["a.py"] += config_map_py("a", "str(seen) + parameter('p')")
    one, other = write(tmp_path / "one", files), write(tmp_path / "two/\xe9 b", files)
    before = contents(tmp_path)
    odd = {"PYTHONHASHSEED": "7", "TZ": "JST-9", "TOKEN": "hunter2", "PYTHONOPTIMIZE": "1"}
    odd |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    second = start("krender", "render", other, "-pp=\U0001f600", cwd="/", env=odd)
    code, out, err = run("render", "-pp=\U0001f600", cwd=one)
    assert (code, out) == (0, second.communicate()[0]), err
    [obj] = objects_in(out)
    assert obj["data"]["k"].endswith("None, '', '\xe9', ['krender'], True]\U0001f600")
    assert (b"debug" in out, err.count("debug: ")) == (False, 3)
    assert contents(tmp_path) == before  # no bytecode


@pytest.mark.parametrize(
    ("code", "refusal"),
    [
        ("os._exit(0)", "RENDER_DIED"),
        ("threading.Timer(600, print).start()", "THREAD_UNFINISHED"),
        *(
            pytest.param(*case, marks=long_run)
            for case in [
                ("os.kill(os.getpid(), 9)", "RENDER_DIED"),
                ("os.execvp('true', ['true'])", "RENDER_DIED"),
                ("os.closerange(3, 99)", "RENDER_DIED"),
                ("os.fork() and os._exit(0)", "RENDER_DIED"),
                ("t = threading.Thread(target=lambda: 1/0); t.start(); t.join()", "z.py:2"),
                ("raise SystemExit(0)", "z.py:2"),
                ("raise KeyboardInterrupt", "z.py:2"),
                ("f = lambda: f(); f()", "z.py:2"),
            ]
        ),
    ],
)
def test_an_unfinished_render_is_a_refusal(tmp_path, code, refusal):
    status, out, err = run("render", project(tmp_path, f"import krender, os, threading\n{code}"))
    assert (status, out) == (1, b"")
    assert refusal in err
    assert "Traceback" not in err


def test_the_timer_names_the_line_and_cannot_be_caught(tmp_path):
    loop = (
        "import krender, signal, time\n"
        "assert 100 < signal.setitimer(signal.ITIMER_REAL, 0.05)[0] <= 300  # wind it forward\n"
        "while True:\n  try: time.sleep(600)\n  except BaseException: pass"
    )
    with pytest.raises(RenderError) as error:
        render_paths([write(tmp_path, {"z.py": loop})], timeout=300)
    [problem] = error.value.diagnostics
    assert problem.code == "RENDER_TIMEOUT"
    assert (problem.location.file, problem.location.line > 1) == (str(tmp_path / "z.py"), True)


@long_run
def test_the_timer_also_stops_a_loop_in_c(tmp_path):
    loop = "import krender, itertools\nsum(itertools.repeat(0))"
    parameters = {"ARGOCD_APP_PARAMETERS": '[{"name": "timeout", "string": "1"}]'}
    status, out, err = run("krender", "generate", cwd=project(tmp_path, loop), env=parameters)
    assert (status, out, "RENDER_TIMEOUT" in err) == (1, b"", True)


@long_run
def test_a_program_left_running_does_not_hold_up_the_caller(tmp_path):
    source = "import krender, subprocess\nsubprocess.Popen(['sleep', '600'])"
    assert run("render", project(tmp_path, source))[0] == 0


@pytest.mark.parametrize(
    ("sent", "status"), [(signal.SIGINT, 130), pytest.param(signal.SIGKILL, -9, marks=long_run)]
)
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
