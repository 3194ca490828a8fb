"""The harness itself: a fault here would make other live tests pass or fail for no reason."""

import subprocess
import sys

import pytest

from tests.cluster import unique, wait_until
from tests.cluster.tools import ROOT

pytestmark = pytest.mark.live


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
