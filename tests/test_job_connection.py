"""What krender-job makes of its command line and a kubeconfig, before any request."""

import json
import subprocess
import sys

import pytest

from krender.core.diagnostics import RenderError
from krender.live.connection import find_connection
from tests.live.job_support import run_job

SECRET = "hunter2-never-shown"
EXEC = {"apiVersion": "client.authentication.k8s.io/v1"}


def write(path, user=None, server="https://cluster.invalid", name="x", **cluster):
    config = {
        "clusters": [{"name": name, "cluster": {"server": server} | cluster}],
        "users": [{"name": name, "user": user or {"token": SECRET}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": name}}],
        "current-context": name,
    }
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(config))
    return path


def refusal(*arguments, **options):
    def no_request(request):
        pytest.fail(f"{request.url} was about to be called")

    run = run_job(*arguments, before=no_request, **options)
    assert SECRET not in repr(run)
    return run


def test_there_is_no_default_server(tmp_path):
    run = refusal("sweep", "--format=json", environ={"HOME": str(tmp_path)})
    assert (run.code, run.report["problems"][0]["code"]) == (1, "NO_CLUSTER")


def test_a_missing_kubeconfig_never_falls_back_to_another_cluster(tmp_path):
    write(tmp_path / ".kube" / "config")
    run = refusal("sweep", environ={"HOME": str(tmp_path), "KUBECONFIG": str(tmp_path / "gone")})
    assert run.code == 1 and "KUBECONFIG_INVALID" in run.stderr


def test_sources_are_taken_in_kubectls_order(tmp_path):
    first, second, flag = (write(tmp_path / name, name=name) for name in ("a", "b", "flag"))
    write(tmp_path / ".kube" / "config", name="home")
    home = {"HOME": str(tmp_path), "KUBERNETES_SERVICE_HOST": "x", "KUBERNETES_SERVICE_PORT": "1"}
    listed = home | {"KUBECONFIG": f"{first}:{second}"}
    asked = [(flag, None, listed), (None, None, listed), (None, "b", listed), (None, None, home)]
    chosen = [find_connection(*each, tmp_path).namespace for each in asked]
    assert chosen == ["flag", "a", "b", "home"]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"server": ""}, "no `server`"),
        ({"server": "cluster.invalid:6443"}, "no `server`"),
        ({"server": "https://cluster.invalid:port"}, "no `server`"),
        ({"server": "https://127.0.0.999"}, "no `server`"),
        ({"server": "https://cluster..invalid"}, "no `server`"),
        ({"tls-server-name": ["a"]}, "not a line of text"),
        ({"tls-server-name": "a..b"}, "no host name"),
        ({"proxy-url": ["a"]}, "not a line of text"),
        ({"user": {"tokenFile": "a\0b"}}, "cannot read a token"),
        ({"certificate-authority": "absent"}, "cannot be read"),
        ({"certificate-authority-data": "AAAA"}, "not usable PEM"),
        ({"proxy-url": f"ftp://me:{SECRET}@proxy.invalid"}, "proxy URL"),
        ({"user": {"client-key-data": "AAAA"}}, "only work together"),
        ({"user": {"username": "me", "password": SECRET}}, "not supported"),
        ({"user": {"token": f"{SECRET}\nX: y"}}, "malformed"),
        ({"user": {"as-groups": 3}}, "wrong type"),
        ({"user": {"tokenFile": "absent"}}, "cannot read a token"),
        ({"user": {"exec": {"command": "true"}}}, "needs an apiVersion"),
        ({"user": {"exec": EXEC | {"command": "./absent", "installHint": "get it"}}}, "get it"),
        ({"user": {"exec": EXEC | {"command": "false"}}}, "exited with 1"),
        ({"user": {"exec": EXEC | {"command": "echo", "args": [SECRET]}}}, "no ExecCredential"),
    ],
)
def test_an_unusable_kubeconfig_is_explained(tmp_path, fields, said):
    run = refusal("sweep", kubeconfig=write(tmp_path / "config", **fields))
    assert run.code == 1 and said in run.stderr, run


@pytest.mark.parametrize(
    "text",
    [
        f"token: [{SECRET}",
        "- a",
        "",
        "contexts: 3\ncurrent-context: x",
        "a: !!bool x",
        "a: !!timestamp x",
    ],
)
def test_a_damaged_kubeconfig_is_not_quoted(tmp_path, text):
    (tmp_path / "config").write_text(text)
    run = refusal("sweep", kubeconfig=tmp_path / "config")
    assert run.code == 1 and "KUBECONFIG_INVALID" in run.stderr


def test_a_pods_address_is_checked_too(tmp_path):
    environ = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": "x"}
    assert "make no URL" in refusal("sweep", environ=environ, service_account=tmp_path).stderr


def test_a_misspelt_context_gets_a_suggestion(tmp_path):
    with pytest.raises(RenderError, match="did you mean `production`"):
        find_connection(write(tmp_path / "c", name="production"), "prodution", {}, tmp_path)


def test_no_token_is_sent_in_the_clear(tmp_path):
    path = write(tmp_path / "config", server="http://cluster.invalid")
    assert find_connection(path, None, {}, tmp_path).credentials.token() is None


@pytest.mark.parametrize(
    ("host", "exempt", "proxied"),
    [
        ("api.corp.invalid", "", True),
        ("api.corp.invalid", "other.invalid, .corp.invalid", False),
        ("api.notcorp.invalid", "corp.invalid", True),
        ("192.0.2.7", "192.0.2.0/24", False),
        ("127.0.0.1", "", False),
    ],
)
def test_the_environments_proxy(tmp_path, host, exempt, proxied):
    path = write(
        tmp_path / "config", server=f"https://{host}", **{"insecure-skip-tls-verify": True}
    )
    environ = {"HTTPS_PROXY": "proxy.invalid:3128", "NO_PROXY": exempt}
    expected = "http://proxy.invalid:3128" if proxied else None
    assert find_connection(path, None, environ, tmp_path).proxy == expected


@pytest.mark.parametrize(
    "arguments", ["sweep --timeout=soon", "sweep --timeout=-1", "release A/b", "teardown", "tidy"]
)
def test_wrong_usage_exits_2(arguments):
    assert refusal(*arguments.split()).code == 2


def test_a_missing_or_empty_file_is_refused(tmp_path):
    assert "FILE_UNREADABLE" in refusal("guard", "-f", tmp_path / "absent").stderr
    assert "FILE_EMPTY" in refusal("guard", "-f", "-", stdin="").stderr


def test_the_job_imports_only_core():
    code = (
        "import importlib, pkgutil, sys, krender.live as live\n"
        "for m in pkgutil.iter_modules(live.__path__, 'krender.live.'):\n"
        "    importlib.import_module(m.name)\n"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.split(".")[1] for name in modules if "krender." in name} == {"core", "live"}
    assert "pydantic" not in modules
