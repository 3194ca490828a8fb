"""The real Argo CD (plugin server, repo server, controller, Redis) with the shipped plugin."""

import contextlib
import tempfile
from pathlib import Path

import yaml

from krender.cli.health import health_patch
from tests.cluster.api import reference, unique
from tests.cluster.application import Application, plugin_parameters
from tests.cluster.network import only_loopback
from tests.cluster.process import Server, free_ports
from tests.cluster.repository import Repository
from tests.cluster.tools import ROOT, path_with_krender, tool

EXAMPLE_APPLICATION = ROOT / "kustomize" / "examples" / "application.yaml"
_PART_OF = {"labels": {"app.kubernetes.io/part-of": "argocd"}}


class ArgoCD:
    def __init__(self, cluster):
        self.cluster = cluster
        self._groups = {"kro.run"}
        self._running = contextlib.ExitStack()
        self._started = False

    def repository(self, files=None):
        """A new repository, with `files` committed. Give each test its own."""
        repository = Repository(self.cluster.folder / unique("repository"))
        repository.commit(files)
        return repository

    def application(
        self,
        repository,
        *,
        name=None,
        path=".",
        namespace="default",
        project="default",
        parameters=None,
        auto=False,
    ):
        """The shipped example Application, pointed at `repository`. It syncs itself if `auto`."""
        app = yaml.safe_load(EXAMPLE_APPLICATION.read_text())
        app["metadata"]["name"] = name = name or unique("app")
        spec = app["spec"]
        spec["project"] = project
        spec["destination"]["namespace"] = namespace
        spec["source"] |= {"repoURL": repository.url, "path": path}
        if parameters is not None:
            spec["source"]["plugin"]["parameters"] = plugin_parameters(parameters)
        if not auto:
            del spec["syncPolicy"]
        self.cluster.create(app)
        return Application(self.cluster, name)

    def check_health_of(self, *groups):
        """Install the shipped health checks, with the one for instances in these groups too."""
        self._groups.update(groups)
        settings = yaml.safe_load(health_patch(self._groups))
        settings["metadata"] |= {"namespace": "argocd"} | _PART_OF
        self.cluster.apply(settings)

    def discard_applications(self):
        for app in self.cluster.list("argoproj.io/v1alpha1", "Application"):
            Application(self.cluster, app["metadata"]["name"]).discard()

    def start(self):
        if self._started:
            return
        assert only_loopback(), "Argo CD's controller would listen on every interface"
        self._install()
        # Not under pytest's folder: a socket's path holds about 100 bytes.
        scratch = Path(self._running.enter_context(tempfile.TemporaryDirectory(prefix="argocd-")))
        self._start_servers(scratch)
        self._started = True

    def stop(self):
        self._running.close()
        self._started = False

    def _install(self):
        self.cluster.install_crds([_stand_in_crd("Application"), _stand_in_crd("AppProject")])
        self.cluster.create_namespace("argocd")
        self.check_health_of()
        secret = reference("v1", "Secret", "argocd-secret", "argocd")
        secret["metadata"] |= _PART_OF
        self.cluster.apply(secret | {"stringData": {"server.secretkey": "unused"}})
        project = reference("argoproj.io/v1alpha1", "AppProject", "default", "argocd")
        project["spec"] = {
            "sourceRepos": ["*"],
            "destinations": [{"server": "*", "namespace": "*"}],
            "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
        }
        self.cluster.apply(project)

    def _start_servers(self, scratch):
        redis_port, repo_port = free_ports(2)
        redis, repo = f"--redis=127.0.0.1:{redis_port}", f"127.0.0.1:{repo_port}"
        options = ("--bind", "127.0.0.1", "--port", redis_port, "--save", "", "--dir", scratch)
        self._serve("redis-server", scratch, *options).wait_for_output("Ready to accept")
        plugin = self._serve("argocd-cmp-server", scratch, f"--config-dir-path={ROOT}")
        repo_server = self._serve(
            "argocd-repo-server",
            scratch,
            *("--address=127.0.0.1", f"--port={repo_port}", "--disable-tls", redis),
            *("--metrics-address=127.0.0.1", "--metrics-port=0"),
        )
        controller = self._serve(
            "argocd-application-controller",
            scratch,
            *(f"--kubeconfig={self.cluster.kubeconfig}", "--namespace=argocd", redis),
            *(f"--repo-server={repo}", "--repo-server-plaintext", "--commit-server=127.0.0.1:1"),
            *("--metrics-port=0", "--persist-resource-health"),
            KUBECONFIG=str(self.cluster.kubeconfig),
            ARGOCD_FAKE_IN_CLUSTER="true",  # the destination `in-cluster` is then KUBECONFIG's
            ARGOCD_SYNC_WAVE_DELAY="1",  # at 0, a changed RGD can pass on its earlier health
        )
        plugin.wait_for_output("serving on")
        repo_server.wait_for_output("starting grpc server")
        controller.wait_for_output("subscribed to settings")

    def _serve(self, name, scratch, *args, **extra):
        env = {
            "PATH": path_with_krender(Path(tool("kustomize")).parent),
            "HOME": str(scratch),
            "TMPDIR": str(scratch),
            "ARGOCD_BINARY_NAME": name,  # the one program holds every server
            "ARGOCD_PLUGINSOCKFILEPATH": str(scratch / "plugins"),
            "ARGOCD_ASK_PASS_SOCK": str(scratch / "askpass.sock"),
            "ARGOCD_GPG_ENABLED": "false",
        }
        (scratch / "plugins").mkdir(exist_ok=True)
        program = tool("argocd" if name.startswith("argocd") else name)
        server = Server([program, *args], self.cluster.folder / f"{name}.log", env | extra)
        self._running.callback(server.stop)
        return server


def _stand_in_crd(kind):
    plural = f"{kind.lower()}s"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1alpha1", "served": True, "storage": True}
    crd = reference("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.argoproj.io")
    crd["spec"] = {
        "group": "argoproj.io",
        "names": {"kind": kind, "plural": plural},
        "scope": "Namespaced",
        "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
    }
    return crd
