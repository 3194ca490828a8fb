"""The harness itself: a fault here would make other live tests pass or fail for no reason."""

import shutil
import subprocess
import sys

import pytest

from tests.cluster import unique, wait_until
from tests.cluster.tools import ROOT

pytestmark = pytest.mark.live


@pytest.mark.every_kro
def test_the_fixture_runs_the_kro_that_it_names(kro):
    program = kro._controller.process.args[4]
    module = f"github.com/kubernetes-sigs/kro\tv{kro.version}\t"
    with open(program, "rb") as file:
        assert module.encode() in file.read()


def test_workload_controllers_run_on_request(cluster):
    namespace = cluster.create_namespace(unique("harness"))
    cluster.kubectl("create", "deployment", "web", "--image=nginx", "-n", namespace)
    ready = cluster.report_deployment_ready("web", namespace)
    assert ready["status"]["readyReplicas"] == 1
    assert cluster.list("apps/v1", "ReplicaSet", namespace) == []
    with cluster.controllers("deployment"):
        assert wait_until(lambda: cluster.list("apps/v1", "ReplicaSet", namespace))
    cluster.delete("v1", "Namespace", namespace)


def test_a_server_ends_when_the_tests_are_killed(tmp_path):
    script = f"""
import os, pathlib
from tests.cluster.process import Server
server = Server(["sleep", "600"], pathlib.Path({str(tmp_path / "log")!r}))
print(server.process.pid, flush=True)
os.kill(os.getpid(), 9)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    show = ["ps", "-o", "stat=", "-p", str(int(done.stdout))]
    assert wait_until(lambda: subprocess.run(show, capture_output=True).stdout[:1] in (b"", b"Z"))


@pytest.mark.parametrize(
    ("flags", "status", "summary"), [([], 0, "1 skipped"), (["--require-tools"], 1, "1 error")]
)
def test_a_missing_program_is_named_and_fails_ci(flags, status, summary, tmp_path):
    shutil.copytree(ROOT / "tests" / "cluster", tmp_path / "tests" / "cluster")
    shutil.copy(ROOT / "tests" / "conftest.py", tmp_path / "tests")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "tests" / "test_one.py").write_text("def test_one(argocd): pass")
    command = [sys.executable, "-m", "pytest", *flags]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status
    assert summary in done.stdout
    assert "not installed; run scripts/install-tools" in done.stdout
