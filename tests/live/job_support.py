"""Running krender-job in this process: as a shipped service account, watched, or cut off."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import yaml

from krender.live import cli
from krender.live.options import Surroundings
from tests.cluster import reference, wait_until

JOB_INSTALL = Path(__file__).parents[2] / "kustomize" / "job"


class CutOff(BaseException):
    """The job's process dies here, with no chance to tidy up."""


@dataclass
class Run:
    code: int | None = None  # None if it was cut off
    stdout: str = ""
    stderr: str = ""
    requests: list = field(default_factory=list)  # httpx.Request, in order

    @property
    def report(self):
        """Needs `--format json`."""
        return json.loads(self.stdout)

    @property
    def writes(self):
        return [request for request in self.requests if is_write(request)]

    def names(self, section):
        """`Kind/name` of each entry in the report's `deleted`, `changed` or `kept`."""
        return [f"{entry['kind']}/{entry['name']}" for entry in self.report[section]]

    def __repr__(self):
        return f"exit {self.code}\n{self.stdout}\n{self.stderr}"


def is_write(request):
    return request.method != "GET" and "dryRun" not in request.url.params


def run_job(*arguments, kubeconfig=None, stdin="", cut_after=None, before=None, **surroundings):
    """One command line. Safe to call from several threads.

    `stdin` is text or a list of objects. `cut_after` is a count of requests, or a function of the
    Run so far; the job dies after that request has taken effect. `before(request)` is called ahead
    of each request, and may answer it in the server's place with an httpx.Response.
    """
    run, out, err = Run(), io.StringIO(), io.StringIO()
    ends = cut_after if callable(cut_after) else lambda run: len(run.requests) == cut_after
    around = Surroundings(
        stdin=io.StringIO(stdin if isinstance(stdin, str) else to_yaml(stdin)),
        stdout=out,
        stderr=err,
        wrap_transport=lambda real: _Watched(real, run, before, ends),
        **{"environ": {}, "back_off_sleep": lambda _: None} | surroundings,
    )
    flags = ["--kubeconfig", kubeconfig] if kubeconfig else []
    try:
        run.code = cli.run([*map(str, [*arguments, *flags])], around)
    except CutOff:
        run.code = None
    run.stdout, run.stderr = out.getvalue(), err.getvalue()
    return run


def after_write(count):
    """For `cut_after`: die after that many writes."""
    return lambda run: len(run.writes) == count


def side_by_side(function, cases, workers=16):
    """`function(case)` for each case at once, since most of a job's time is spent waiting."""
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, cases))


def to_yaml(objects):
    return "\n---\n".join(json.dumps(obj) for obj in objects)


def install(cluster, folder=JOB_INSTALL):
    """Apply a shipped kustomization, once for each cluster. Returns its objects."""
    installed = vars(cluster).setdefault("job_installs", {})
    if folder not in installed:
        objects = list(yaml.safe_load_all(cluster.kubectl("kustomize", folder).stdout))
        for obj in cluster.apply_all(objects):
            if obj.get("aggregationRule"):
                cluster.wait(obj, until=lambda role: role["rules"])
        installed[folder] = objects
    return installed[folder]


def token_of(cluster, name, namespace="krender-system"):
    wait_until(lambda: cluster.get(reference("v1", "ServiceAccount", name, namespace)))
    path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token"
    request = {"spec": {"expirationSeconds": 7200}}
    return cluster.request("POST", path, json=request)["status"]["token"]


def kubeconfig_of(cluster, name, namespace="krender-system"):
    """A kubeconfig for a service account. Call `install` first."""
    path = cluster.folder / f"kubeconfig-{namespace}-{name}"
    if path.exists():
        return path
    return cluster.write_kubeconfig(path, token_of(cluster, name, namespace))


class _Watched(httpx.BaseTransport):
    def __init__(self, real, run, before, ends):
        self.real, self.run, self.before, self.ends = real, run, before, ends

    def handle_request(self, request):
        self.run.requests.append(request)
        answer = self.before(request) if self.before else None
        response = (
            answer if isinstance(answer, httpx.Response) else self.real.handle_request(request)
        )
        response.read()
        if self.ends(self.run):
            raise CutOff
        return response

    def close(self):
        self.real.close()
