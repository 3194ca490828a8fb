"""A render has no network, starts no program, writes nothing and reads only the project."""

import errno
import re
import select
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from krender.cli.commands import krender
from krender.cli.rendering import render_paths
from krender.core.diagnostics import RenderError
from krender.load.programs import run_kustomize
from krender.load.sandbox import kernel, seccomp
from tests.cli_support import config_map_py, contents, run, write
from tests.cluster.tools import tool
from tests.sandbox_support import refusals_by_case, refusals_of, values_by_case

REFUSED = {
    "OUTSIDE_ROOT": [
        "open('../outside/private.txt')",
        "open(b'../outside/private.txt')",
        "Path('link.txt').read_text()",
        "Path('linked/private.txt').read_bytes()",
        "open('linked/../project-two/a.txt')",
        "os.open('{outside}/private.txt', os.O_RDONLY)",
        "os.listdir('..')",
        "list(os.walk('linked'))",
        "glob.glob('{outside}/*')",
        "os.path.exists('{outside}/absent')",
        "Path('link.txt').is_file()",
        "os.chdir('..')",
        "sqlite3.connect('link.txt')",
        "with contextlib.suppress(BaseException): open('link.txt')",
    ],
    "WRITE_REFUSED": [
        "open('new.txt', 'w')",
        "open('data.txt', 'r+')",
        "Path('data.txt').write_text('')",
        "open('{outside}/new.txt', 'a')",
        "os.remove('data.txt')",
        "os.rename('data.txt', 'new.txt')",
        "os.mkdir('new')",
        "os.mkfifo('new')",
        "os.symlink('data.txt', 'new')",
        "os.chmod('data.txt', 0)",
        "os.utime('data.txt', (0, 0))",
        "os.truncate('data.txt', 0)",
        "shutil.copy('data.txt', 'new.txt')",
        "tempfile.NamedTemporaryFile()",
        "logging.FileHandler('new.log')",
        "sqlite3.connect('new.db')",
    ],
    "NETWORK_REFUSED": [
        "socket.socket()",
        "socket.create_connection(('127.0.0.1', {port}))",
        "urllib.request.urlopen('http://127.0.0.1:{port}')",
        "socket.getaddrinfo('127.0.0.1', {port})",
    ],
    "PROGRAM_REFUSED": [
        "subprocess.run(['touch', 'new'])",
        "subprocess.run(['kustomize', 'version'])",
        "os.system('touch new')",
        "os.popen('touch new')",
        "os.execv(sys.executable, ['python', '-c', ''])",
        "os.posix_spawn(sys.executable, ['python', '-c', ''], dict())",
        "os.fork()",
        "multiprocessing.Pool(1)",
        "multiprocessing.get_context('spawn').Process(target=print).start()",
        "os.kill({bystander}, 15)",
    ],
}
LEGAL = {
    "open('data.txt').read()": "data",
    "Path('inner.txt').read_text()": "data",
    "open('linked/../project/data.txt').read()": "data",
    "os.path.exists('absent')": "False",
    "Path(__file__).resolve().parent.parent.is_dir()": "True",
    "open(os.devnull, 'w').write('a')": "1",
    "sqlite3.connect(':memory:').execute('select 1').fetchone()": "(1,)",
    "import json, ssl\n'def loads' in open(json.__file__).read()": "True",
}
# Each goes round Python's hooks.
BY_THE_KERNEL = {
    "c.open(b'data.txt', 0)": 0,
    "c.open(b'link.txt', 0)": errno.EACCES,
    "c.open(b'../outside', 0)": errno.EACCES,
    "c.open(b'data.txt', os.O_WRONLY)": errno.EACCES,
    "c.open(b'new.txt', os.O_CREAT, 0o600)": errno.EACCES,
    "c.unlink(b'data.txt')": errno.EPERM,
    "c.chmod(b'data.txt', 0)": errno.EPERM,
    "c.socket(2, 1, 0)": errno.EPERM,
    "c.socketpair(1, 2, 0, ctypes.create_string_buffer(8))": errno.EPERM,
    "c.syscall(425, 0, None)": errno.ENOSYS,  # io_uring_setup
    "c.fork()": errno.EPERM,
    "c.execv(sys.executable.encode(), None)": errno.EPERM,
    "c.kill({bystander}, 15)": errno.EPERM,
}
SPY = "import krender\nopen('../outside/private.txt')"


@pytest.fixture
def project(tmp_path):
    files = {"project/data.txt": "data", "outside/private.txt": "hunter2", "project-two/a.txt": ""}
    folder = write(tmp_path, files) / "project"
    (folder / "link.txt").symlink_to("../outside/private.txt")
    (folder / "linked").symlink_to("../outside")
    (folder / "inner.txt").symlink_to(folder / "data.txt")
    return folder


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening.getsockname()[1]
        assert not select.select([listening], [], [], 0)[0], "something connected"


@pytest.fixture
def bystander():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process.pid
    assert process.returncode == 0


@pytest.fixture(scope="module")
def both_layers():
    if CliRunner().invoke(krender, ["sandbox"]).exit_code:
        pytest.skip("this kernel lacks seccomp or Landlock")


def without_cases(folder):
    return {name: data for name, data in contents(folder).items() if "case" not in name}


def test_each_way_out_is_refused_at_its_line(project, server, bystander):
    known = {"outside": project.parent / "outside", "port": server, "bystander": bystander}
    expected = {x.format(**known): [(code, 1)] for code, cases in REFUSED.items() for x in cases}
    before = without_cases(project.parent)
    assert refusals_by_case(project, expected) == expected
    assert without_cases(project.parent) == before


def test_what_stays_inside_works(project):
    assert values_by_case(project, LEGAL) == LEGAL


def test_the_kernel_stops_what_python_does_not_see(project, bystander, both_layers):
    call = "c = ctypes.CDLL(None, use_errno=True)\nctypes.get_errno() if {} < 0 else 0"
    expected = {
        call.format(code.format(bystander=bystander)): str(number)
        for code, number in BY_THE_KERNEL.items()
    }
    before = without_cases(project.parent)
    assert values_by_case(project, expected) == expected
    assert without_cases(project.parent) == before


def test_the_hook_refuses_alone_on_a_kernel_with_neither_layer(project, server, monkeypatch):
    monkeypatch.setattr(kernel, "confine", lambda *_: [])
    code = f"""
for attempt in (
    lambda: open('link.txt'),
    lambda: open('new.txt', 'w'),
    lambda: socket.create_connection(('127.0.0.1', {server})),
    lambda: os.system('touch new.txt'),
):
    with contextlib.suppress(Exception): attempt()
{config_map_py("a")}"""
    codes = ["OUTSIDE_ROOT", "WRITE_REFUSED", "NETWORK_REFUSED", "PROGRAM_REFUSED"]
    assert refusals_of(project, code) == list(zip(codes, range(3, 7), strict=True))
    assert not (project / "new.txt").exists()


def test_a_layer_that_the_kernel_lacks_is_left_out(both_layers):
    """Once the filter is on, the kernel says that Landlock's calls do not exist."""
    code = "from krender.load.sandbox.kernel import confine; confine(['/']); print(confine([]))"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"['seccomp']\n"


def test_a_module_outside_cannot_be_imported(project):
    write(project.parent, {"outside/library.py": "print('ran')"})
    code = "sys.path.append('../outside')\nimportlib.import_module('lib' + 'rary')"
    assert refusals_of(project, code) == [("PYTHON_ERROR", 2)]


def test_a_message_never_shows_a_line_from_outside(project):
    code = "import krender\nraise SyntaxError('a', ('../outside/private.txt', 1, 1, ''))"
    with pytest.raises(RenderError) as error:
        render_paths([write(project, {"a.py": code})])
    assert "private.txt" in str(error.value) and "hunter2" not in str(error.value)


def test_no_open_file_is_inherited(project):
    with open(project.parent / "outside/private.txt") as private:
        assert refusals_of(project, f"os.fstat({private.fileno()})") == [("PYTHON_ERROR", 1)]


@pytest.mark.parametrize(
    "command",
    [["check"], ["expand"], ["diff", ".", "."], ["graph"], ["health", "."]],
    ids=lambda words: words[0],
)
def test_every_command_is_contained(project, monkeypatch, command):
    monkeypatch.chdir(write(project, {"a.py": SPY}))
    result = CliRunner().invoke(krender, command)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "a.py:2: error OUTSIDE_ROOT" in result.stderr


def test_the_kustomize_function_is_contained(project, monkeypatch):
    monkeypatch.chdir(write(project, {"a.py": SPY}))
    config = "{apiVersion: krender.dev/v1alpha1, kind: Render}"
    request = f"{{apiVersion: v1, kind: ResourceList, functionConfig: {config}}}"
    result = CliRunner().invoke(krender, ["fn"], input=request)
    assert (result.exit_code, "a.py:2: error OUTSIDE_ROOT" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("column", "header"), [(0, "x86_64-linux-gnu/asm/unistd_64.h"), (1, "asm-generic/unistd.h")]
)
def test_the_numbers_of_the_calls_are_the_kernels(column, header):
    if not (file := Path("/usr/include", header)).exists():
        pytest.skip("the kernel's headers are not installed")
    real = dict(re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", file.read_text()))
    ours = {name: pair[column] for name, pair in (seccomp.DENIED | seccomp.JUDGED).items()}
    assert ours == {name: int(real[name]) if name in real else None for name in ours}


@pytest.fixture
def kustomize(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(tool("kustomize")).parent))


GENERATOR = "configMapGenerator: [{name: a, namespace: a, literals: [k=v]}]"


@pytest.mark.live
def test_kustomize_builds_for_a_contained_render(project, kustomize):
    files = {
        "base/kustomization.yaml": GENERATOR,
        "a.py": "import krender\nkrender.yaml_file('base')",
    }
    status, out, err = run("render", write(project, files))
    assert (status, b"k: v" in out) == (0, True), err


@pytest.mark.live
@pytest.mark.parametrize("base", ["../../outside", "../linked", "http://127.0.0.1:{}/a.yaml"])
def test_kustomize_is_confined_too(project, kustomize, server, both_layers, base):
    write(project.parent, {"outside/kustomization.yaml": GENERATOR})
    write(project, {"k/kustomization.yaml": f"resources: ['{base.format(server)}']"})
    with pytest.raises(RenderError) as error:
        run_kustomize(project / "k", project)
    assert error.value.codes == ["KUSTOMIZE_FAILED"]


def test_a_kustomize_of_the_projects_is_not_run(project, monkeypatch):
    write(project, {"kustomize": f"#!{sys.executable}\n"}).joinpath("kustomize").chmod(0o755)
    monkeypatch.chdir(project)
    monkeypatch.setenv("PATH", ".")
    code = "from krender.load.programs import run_kustomize\nrun_kustomize(Path())"
    assert refusals_of(project, code) == [("KUSTOMIZE_NOT_FOUND", 2)]
    assert refusals_of(project, code.replace("Path()", "Path('linked')")) == [("OUTSIDE_ROOT", 2)]
