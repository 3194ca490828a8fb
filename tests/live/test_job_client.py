"""The job's client against the real API server: each way to sign in, and each way to fail."""

import base64
import json
import signal
import subprocess
import sys
from contextlib import ExitStack, closing

import httpx
import pytest

from krender.live.client import Client
from krender.live.connection import find_connection
from krender.live.errors import ApiError, WriteInDryRun
from krender.live.resources import CONFIG_MAPS
from tests.cluster import control_plane, reference, unique, wait_until
from tests.cluster.process import Server, free_ports
from tests.cluster.tools import tool
from tests.live.job_support import install, kubeconfig_of, run_job, token_of
from tests.live.teardown_support import config_map

SWEEPER = "system:serviceaccount:krender-system:krender-sweep"
SECRET = "hunter2-never-shown"


@pytest.fixture(scope="module")
def token(cluster):
    install(cluster)
    return token_of(cluster, "krender-sweep")


def kubeconfig(folder, cluster, user, **cluster_fields):
    fields = {"server": cluster.server, "certificate-authority": str(cluster.ca_file)}
    config = {
        "clusters": [{"name": "c", "cluster": fields | cluster_fields}],
        "users": [{"name": "u", "user": user}],
        "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
        "current-context": "x",
    }
    (folder / "config").write_text(json.dumps(config))
    return folder / "config"


def connect(path, environ=None, service_account=None, **options):
    return closing(Client(find_connection(path, None, environ or {}, service_account), **options))


def who(client):
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview", "metadata": {}}
    return client.create(review)["status"]["userInfo"]["username"]


def plugin(folder, statuses, version="v1"):
    """A credential command that prints each status in turn, and logs what it was asked."""
    script = folder / "plugin"
    script.write_text(
        '#!/bin/sh\ncd "$(dirname "$0")"\necho "$1 $TIER $KUBERNETES_EXEC_INFO" >>calls\n'
        'sed -n "$(wc -l <calls)p" answers\n'
    )
    script.chmod(0o755)
    (folder / "answers").write_text("".join(json.dumps({"status": s}) + "\n" for s in statuses))
    config = {"command": "./plugin", "args": ["go"], "env": [{"name": "TIER", "value": "prod"}]}
    config |= {"apiVersion": f"client.authentication.k8s.io/{version}", "provideClusterInfo": True}
    return {"exec": config}


def test_a_token_with_an_inline_authority(cluster, token, tmp_path):
    inline = {"certificate-authority-data": base64.b64encode(cluster.ca_file.read_bytes()).decode()}
    path = kubeconfig(
        tmp_path, cluster, {"token": token}, **inline, **{"certificate-authority": ""}
    )
    with connect(None, {"KUBECONFIG": f"{tmp_path / 'absent'}:{path}"}) as client:
        assert who(client) == SWEEPER


def test_in_a_pod_the_rotated_token_is_picked_up(cluster, token, tmp_path):
    (tmp_path / "ca.crt").write_bytes(cluster.ca_file.read_bytes())
    (tmp_path / "token").write_text(token + "\n")
    port = cluster.server.rpartition(":")[2]
    environ = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": port}
    with connect(None, environ, tmp_path) as client:
        assert who(client) == SWEEPER
        (tmp_path / "token").write_text(token_of(cluster, "krender-release"))
        assert who(client).endswith(":krender-release")


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_an_exec_command_is_asked_once(cluster, token, tmp_path, version):
    user = plugin(tmp_path, [{"token": token}], version)
    with connect(kubeconfig(tmp_path, cluster, user)) as client:
        assert who(client) == who(client) == SWEEPER
    (call,) = (tmp_path / "calls").read_text().splitlines()
    assert call.startswith("go prod ")
    assert json.loads(call.removeprefix("go prod "))["spec"]["cluster"]["server"] == cluster.server


@pytest.mark.parametrize("first", [{}, {"expirationTimestamp": "2001-01-01T00:00:00Z"}])
def test_an_exec_token_is_renewed_when_refused_or_expired(cluster, token, tmp_path, first):
    user = plugin(tmp_path, [{"token": "revoked"} | first, {"token": token}])
    with connect(kubeconfig(tmp_path, cluster, user)) as client:
        assert who(client) == SWEEPER


def test_impersonation_is_honoured(cluster, tmp_path):
    with connect(kubeconfig(tmp_path, cluster, {"token": cluster.token, "as": "ada"})) as client:
        assert who(client) == "ada"


@pytest.fixture
def trusting_server(tmp_path):
    """An API server of its own, since only a flag makes one trust a client certificate."""
    request = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
    files = ["-nodes", "-keyout", tmp_path / "key", "-out", tmp_path / "crt", "-subj", "/CN=ada"]
    subprocess.run([tool("openssl"), *request, *files], check=True, capture_output=True)
    etcd_port, peer_port, port = free_ports(3)
    control_plane._write_credentials(tmp_path, token := unique("admin"))
    with ExitStack() as running:
        command = control_plane._etcd_command(tmp_path, etcd_port, peer_port)
        running.callback(Server(command, tmp_path / "etcd.log").stop)
        command = control_plane._api_command(tmp_path, etcd_port, port)
        api = Server([*command, f"--client-ca-file={tmp_path / 'crt'}"], tmp_path / "api.log")
        running.callback(api.stop)
        api.wait_until((tmp_path / "apiserver.key").exists)
        server = control_plane.Cluster(tmp_path, f"https://127.0.0.1:{port}", token)
        running.callback(server.http.close)
        api.wait_until(lambda: control_plane._is_ready(server))
        yield server


@pytest.mark.live
def test_a_client_certificate_from_a_file_inline_or_a_command(trusting_server, tmp_path):
    crt, key = (tmp_path / "crt").read_text(), (tmp_path / "key").read_text()
    inline = {"client-certificate-data": crt, "client-key-data": key}
    for user in [
        {"client-certificate": "crt", "client-key": "key"},
        {name: base64.b64encode(pem.encode()).decode() for name, pem in inline.items()},
        plugin(tmp_path, [{"clientCertificateData": crt, "clientKeyData": key}]),
    ]:
        with connect(kubeconfig(tmp_path, trusting_server, user)) as client:
            assert who(client) == "ada"


def test_tls_is_verified(cluster, token, tmp_path):
    def sweep(**fields):
        path = kubeconfig(tmp_path, cluster, {"token": token}, **fields)
        return run_job("sweep", "--dry-run", kubeconfig=path)

    for fields in ({"certificate-authority": ""}, {"tls-server-name": "other.example"}):
        run = sweep(**fields)
        assert (run.code, len(run.requests)) == (1, 1) and "SERVER_NOT_TRUSTED" in run.stderr, run
    assert sweep(**{"tls-server-name": "kubernetes.default.svc"}).code in (0, 3)
    assert sweep(**{"certificate-authority": "", "insecure-skip-tls-verify": True}).code in (0, 3)


def test_a_refused_token_is_not_shown(cluster, tmp_path):
    run = run_job("sweep", kubeconfig=kubeconfig(tmp_path, cluster, {"token": SECRET}))
    assert (run.code, len(run.requests)) == (1, 1) and "API_UNAUTHORIZED" in run.stderr, run
    assert SECRET not in repr(run)


@pytest.mark.parametrize("status", [429, 500, 503, "dropped"])
def test_passing_failures_are_retried_with_growing_pauses(cluster, token, status):
    pauses = []

    def fail_three_times(request):
        if len(pauses) < 3 and status == "dropped":
            raise httpx.ReadError("dropped")
        return httpx.Response(status, text="busy") if len(pauses) < 3 else None

    path = kubeconfig_of(cluster, "krender-sweep")
    options = {"kubeconfig": path, "before": fail_three_times, "back_off_sleep": pauses.append}
    run = run_job("sweep", "--dry-run", **options)
    assert run.code in (0, 3) and run.stderr.count("trying again") == 3, run
    assert pauses == sorted(set(pauses)) and pauses[2] > 2 * pauses[0]


def test_retries_heed_the_server_and_come_to_an_end(cluster, token):
    pauses, path = [], kubeconfig_of(cluster, "krender-sweep")
    busy = lambda _: httpx.Response(429, headers={"Retry-After": "11"})  # noqa: E731
    run = run_job("sweep", kubeconfig=path, before=busy, back_off_sleep=pauses.append)
    assert (run.code, pauses) == (1, [11] * 6) and "API_UNAVAILABLE" in run.stderr, run


@pytest.fixture(scope="module")
def widget(cluster):
    group = f"{unique('client')}.example.org"
    spec = {"size": {"type": "integer"}, "tier": {"type": "string", "enum": ["gold"]}}
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": spec}}}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    crd = reference("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"widgets.{group}")
    names = {"kind": "Widget", "plural": "widgets"}
    crd["spec"] = {"group": group, "names": names, "scope": "Namespaced", "versions": [version]}
    cluster.install_crds([crd])
    cluster.apply(obj := reference(f"{group}/v1", "Widget", "first", "default"))
    yield obj | {"metadata": {"name": "second", "namespace": "default"}}
    cluster.delete(crd)


@pytest.mark.parametrize("write", [Client.apply, Client.create])
@pytest.mark.parametrize("field", ["undeclared", "size", "tier"])
def test_a_refused_field_is_named_at_once_and_its_value_is_not(cluster, widget, write, field):
    pauses = []
    connection = connect(cluster.kubeconfig, sleep=pauses.append)
    with connection as client, pytest.raises(ApiError) as refusal:
        write(client, widget | {"spec": {field: SECRET}})
    error = refusal.value
    assert (error.fields, pauses) == ((f"spec.{field}",), [])
    assert bool(error.undeclared) == (field == "undeclared")
    assert SECRET not in f"{error} {error!r} {vars(error)}"


def test_a_dry_run_cannot_write(cluster):
    live = cluster.create(config_map(unique("dry"), "default"))
    new = config_map(unique("dry"), "default")
    with connect(cluster.kubeconfig, dry_run=True) as client:
        for write, *arguments in [
            (client.create, new),
            (client.apply, new),
            (client.patch, live, {"data": {"a": "b"}}),
            (client.delete, live),
        ]:
            with pytest.raises(WriteInDryRun):
                write(*arguments)
        assert client.apply(new, server_dry_run=True)["metadata"]["uid"]
    assert (cluster.get(live), cluster.get(new)) == (live, None)


def test_a_write_never_reaches_a_namesake(cluster):
    first = cluster.create(obj := config_map(unique("twin"), "default"))
    cluster.delete(obj, wait=True)
    second = cluster.create(obj)
    with connect(cluster.kubeconfig) as client:
        for write in (client.delete, lambda old: client.patch(old, {"data": {"a": "b"}})):
            with pytest.raises(ApiError):
                write(first)
        assert cluster.get(obj) == second
        assert client.get(CONFIG_MAPS, "", "default") is None
        assert (client.delete(second), client.delete(second)) == (True, False)


def test_sigterm_stops_a_wait_with_a_report(cluster, token, tmp_path):
    held = reference("v1", "Namespace", unique("held"))
    held["metadata"]["annotations"] = {"typekro.io/created-by-rgd": "gone"}
    held["metadata"]["finalizers"] = ["example.com/hold"]
    cluster.create(held)
    command = [sys.executable, "-c", "from krender.live.cli import main; main()", "sweep"]
    command += ["--format=json", "--kubeconfig", kubeconfig_of(cluster, "krender-sweep")]
    log = tmp_path / "stderr"
    try:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log.open("w")) as job:
            try:
                wait_until(lambda: "waiting for" in log.read_text())
            finally:
                job.send_signal(signal.SIGTERM)
            report = json.load(job.stdout)
    finally:
        cluster.patch(held, body={"metadata": {"finalizers": None}})
    assert (job.returncode, report["result"]) == (143, "stopped")
    assert "Traceback" not in log.read_text()
