"""etcd, kube-apiserver and kube-controller-manager on loopback. There are no nodes."""

import contextlib
import json
import secrets
import ssl
import subprocess
from datetime import UTC, datetime

import httpx

from tests.cluster.api import Api, condition, reference
from tests.cluster.process import Server, free_ports
from tests.cluster.tools import tool

# No workload controllers: they would overwrite the status that a test reports.
CONTROLLERS = (
    "namespace",
    "garbage-collector",
    "serviceaccount",
    "serviceaccount-token",
    "root-ca-certificate-publisher",
    "clusterrole-aggregation",
    "persistentvolumeclaim-protection",
    "persistentvolume-protection",
)


class Cluster(Api):
    def __init__(self, folder, server, token):
        self.folder = folder  # holds every server's log
        self.server = server
        self.token = token
        self.kubeconfig = folder / "kubeconfig"
        self.ca_file = folder / "apiserver.crt"
        super().__init__(
            httpx.Client(
                base_url=server,
                verify=ssl.create_default_context(cafile=self.ca_file),
                headers={"Authorization": f"Bearer {token}"},
                timeout=120,
                trust_env=False,
            )
        )

    def kubectl(self, *args, input=None, check=True):
        """The finished process, with text output."""
        __tracebackhide__ = True
        own = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder / 'kubectl-cache'}"]
        command = [tool("kubectl"), *own, *map(str, args)]
        done = subprocess.run(command, input=input or "", capture_output=True, text=True)
        assert not (check and done.returncode), f"kubectl {args} failed:\n{done.stderr}"
        return done

    def write_kubeconfig(self, path, token):
        """A kubeconfig for this cluster, as the bearer of `token`."""
        cluster = {"server": self.server, "certificate-authority": str(self.ca_file)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        path.write_text(json.dumps(config))
        return path

    def create_namespace(self, name):
        self.apply(reference("v1", "Namespace", name))
        return name

    def install_crds(self, crds):
        for crd in self.apply_all(crds):
            self.wait(crd, until=lambda live: condition(live, "Established")["status"] == "True")

    def report_deployment_ready(self, name, namespace):
        """Wait for the Deployment, and write the status of a finished rollout."""
        deployment = self.wait("apps/v1", "Deployment", name, namespace)
        counts = ("replicas", "readyReplicas", "availableReplicas", "updatedReplicas")
        status = dict.fromkeys(counts, deployment["spec"]["replicas"]) | {
            "observedGeneration": deployment["metadata"]["generation"],
            "conditions": [
                {"type": "Available", "status": "True", "reason": "MinimumReplicasAvailable"},
                {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
            ],
        }
        return self.set_status(deployment, status=status)

    def report_job_finished(self, name, namespace, *, succeeded=True):
        """Wait for the Job, and write the status of one whose pod has ended."""
        job = self.wait("batch/v1", "Job", name, namespace)
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        if succeeded:
            names, status = ("SuccessCriteriaMet", "Complete"), {"succeeded": 1}
            status["completionTime"] = now
        else:
            names, status = ("FailureTarget", "Failed"), {"failed": 1}
        conditions = [{"type": name, "status": "True"} for name in names]
        return self.set_status(job, status=status | {"startTime": now, "conditions": conditions})

    @contextlib.contextmanager
    def controllers(self, *names):
        """Also run these for a while: `with cluster.controllers("deployment", "replicaset")`."""
        command = [
            tool("kube-controller-manager"),
            f"--kubeconfig={self.kubeconfig}",
            f"--controllers={','.join(f'{name}-controller' for name in names)}",
            f"--root-ca-file={self.ca_file}",
            f"--service-account-private-key-file={self.folder / 'signing.key'}",
            "--bind-address=127.0.0.1",
            "--secure-port=0",
            "--leader-elect=false",
            "--kube-api-qps=500",
            "--kube-api-burst=1000",
        ]
        server = Server(command, self.folder / f"controllers-{names[0]}.log")
        try:
            yield server
        finally:
            server.stop()


@contextlib.contextmanager
def control_plane(folder):
    client_port, peer_port, api_port = free_ports(3)
    token = secrets.token_hex(16)
    _write_credentials(folder, token)
    with contextlib.ExitStack() as running:
        etcd = Server(_etcd_command(folder, client_port, peer_port), folder / "etcd.log")
        running.callback(etcd.stop)
        api = Server(_api_command(folder, client_port, api_port), folder / "kube-apiserver.log")
        running.callback(api.stop)
        api.wait_until((folder / "apiserver.key").exists)  # written after the certificate
        cluster = Cluster(folder, f"https://127.0.0.1:{api_port}", token)
        running.callback(cluster.http.close)
        cluster.write_kubeconfig(cluster.kubeconfig, token)
        api.wait_until(lambda: _is_ready(cluster))
        manager = running.enter_context(cluster.controllers(*CONTROLLERS))
        manager.wait_until(lambda: cluster.get("v1", "ServiceAccount", "default", "default"))
        manager.wait_until(lambda: cluster.get("v1", "ConfigMap", "kube-root-ca.crt", "default"))
        yield cluster


def _write_credentials(folder, token):
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    generate = [tool("openssl"), "ecparam", "-name", "prime256v1", "-genkey", "-noout"]
    subprocess.run([*generate, "-out", folder / "signing.key"], check=True)


def _etcd_command(folder, client_port, peer_port):
    clients, peers = f"http://127.0.0.1:{client_port}", f"http://127.0.0.1:{peer_port}"
    return [
        tool("etcd"),
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
        "--unsafe-no-fsync",
    ]


def _api_command(folder, etcd_port, port):
    return [
        tool("kube-apiserver"),
        f"--etcd-servers=http://127.0.0.1:{etcd_port}",
        f"--cert-dir={folder}",
        f"--secure-port={port}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        # A call to a webhook's or an APIService's Service then stays on this host.
        "--service-cluster-ip-range=127.96.0.0/16",
        # This etcd sends no progress reports, without which a cached watch can fail as too new.
        "--watch-cache=false",
        "--authorization-mode=RBAC",
        f"--token-auth-file={folder / 'tokens.csv'}",
        f"--service-account-issuer=https://127.0.0.1:{port}",
        f"--service-account-key-file={folder / 'signing.key'}",
        f"--service-account-signing-key-file={folder / 'signing.key'}",
    ]


def _is_ready(cluster):
    try:
        return cluster.http.get("/readyz").is_success
    except httpx.TransportError:
        return False
