"""The real kro controller, on the test cluster."""

import yaml

from tests.cluster.control_plane import Cluster
from tests.cluster.process import Server
from tests.cluster.tools import kro_folder

_CRD = "apiextensions.k8s.io/v1", "CustomResourceDefinition"
_OWNER = "kro.run/resource-graph-definition-name"
_FLAGS = (
    "--metrics-bind-address=0",  # off: both listeners would take every interface
    "--health-probe-bind-address=0",
    "--instance-requeue-interval=300ms",
    "--rgd-progress-requeue-delay=300ms",
    "--resource-graph-definition-concurrent-reconciles=16",
    "--graph-revision-concurrent-reconciles=8",
    "--client-qps=1000",
    "--client-burst=2000",
)


def install_kro_crds(cluster, version):
    files = sorted((kro_folder(version) / "crds").glob("*.yaml"))
    cluster.install_crds([yaml.load(file.read_text(), yaml.CSafeLoader) for file in files])


def remove_unused_crds(cluster):
    """Those that outlived their RGDs. Each slows the API server, and every look at all kinds."""
    rgds = cluster.list("kro.run/v1alpha1", "ResourceGraphDefinition")
    in_use = {each["metadata"]["name"][:63] for each in rgds}
    unused = [
        crd
        for crd in cluster.list(*_CRD, labels=_OWNER)
        if crd["metadata"]["labels"][_OWNER] not in in_use and not _has_objects(cluster, crd)
    ]
    for crd in unused:
        cluster.delete(*_CRD, crd["metadata"]["name"])
    for crd in unused:
        cluster.wait_gone(*_CRD, crd["metadata"]["name"])


def _has_objects(cluster, crd):
    """A finalizer on one would hold the CRD for ever. So, for all we know, would an error."""
    spec = crd["spec"]
    path = f"/apis/{spec['group']}/{spec['versions'][0]['name']}/{spec['names']['plural']}"
    answer = cluster.http.get(path)
    return not answer.is_success or bool(answer.json()["items"])


class Kro(Cluster):
    """The cluster, with control over its kro."""

    def __init__(self, cluster):
        super().__init__(cluster.folder, cluster.server, cluster.token)
        self.version = None
        self.flags = None  # None while kro is stopped
        self._controller = None

    def use(self, version):
        if version != self.version:
            self.stop()
            install_kro_crds(self, version)
            self.version = version
        if self.flags != ():
            self.start()
        return self

    def start(self, flags=()):
        """Start kro, or start it anew, with these flags added."""
        self.stop()
        flags = tuple(flags.split() if isinstance(flags, str) else flags)
        program = kro_folder(self.version) / "bin" / "controller"
        command = [program, f"--kubeconfig={self.kubeconfig}", *_FLAGS, *flags]
        self._controller = Server(command, self.folder / f"kro-{self.version}.log")
        self._controller.wait_for_output("Starting workers")
        self.flags = flags

    def stop(self):
        if self._controller:
            self._controller.stop()
        self.flags = None

    def log(self):
        """What kro has printed since its last start."""
        return self._controller.output()
