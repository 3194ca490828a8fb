"""What the tests of deploy, claim, adopt and migrate share. Every run is under the shipped RBAC."""

import contextlib
import copy
import secrets
import threading

import pytest
import yaml

from krender.core import keys
from tests.cluster import reference
from tests.live.job_support import JOB_INSTALL, install, kubeconfig_of, run_job

GROUP_VERSION = "example.com/v1alpha1"
CRD = ("apiextensions.k8s.io/v1", "CustomResourceDefinition")


class Case:
    """A kind, an RGD and Namespaces that no other test uses."""

    def __init__(self, cluster, kubeconfig):
        self.cluster, self.kubeconfig = cluster, kubeconfig
        self.id = secrets.token_hex(4)
        self.kind, self.name = f"K{self.id}App", f"app-{self.id}"
        self.home, self.space = f"home-{self.id}", f"space-{self.id}"  # of instances; hoisted
        self.crd_name = f"{self.kind.lower()}s.example.com"

    def job(self, command, objects, *flags, **options):
        arguments = (command, "-f", "-", "--format", "json", "--timeout", "120", *flags)
        options.setdefault("kubeconfig", self.kubeconfig)
        return run_job(*arguments, stdin=objects, **options)

    def succeeds(self, command, objects, *flags, **options):
        __tracebackhide__ = True
        run = self.job(command, objects, *flags, **options)
        assert run.code == 0, run
        return run

    def refuses(self, code, command, objects, *flags, **options):
        """The first problem, after a refusal that wrote nothing."""
        __tracebackhide__ = True
        run = self.job(command, objects, *flags, **options)
        assert run.code == 1 and set(codes(run)) == {code} and not run.writes, run
        return run.report["problems"][0]

    def rgd(self, spec=(), resources=None, **schema):
        """By default it makes a ConfigMap in the Namespace that the spec names."""
        schema |= {"apiVersion": "v1alpha1", "group": "example.com", "kind": self.kind}
        schema["spec"] = {"space": "string", "text": "string", **dict(spec)}
        rgd = reference(keys.RGD_API_VERSION, keys.RGD_KIND, self.name)
        rgd["metadata"]["labels"] = {keys.LIFECYCLE: "plain"}
        return rgd | {"spec": {"schema": schema, "resources": resources or [note()]}}

    def instance(self, name="one", **spec):
        spec = {"space": self.space, "text": "hello"} | spec
        instance = reference(GROUP_VERSION, self.kind, name, self.home)
        instance["metadata"]["annotations"] = {keys.HOISTED_NAMESPACES: f'["{spec["space"]}"]'}
        return instance | {"spec": spec}

    def namespace(self, name=None):
        namespace = reference("v1", "Namespace", name or self.space)
        namespace["metadata"]["labels"] = {keys.LIFECYCLE: "plain"}
        return namespace

    def file(self, rgd=None, **spec):
        return [self.namespace(), rgd or self.rgd(), self.instance(**spec)]

    def sample(self, shared_data, file):
        """One of TypeKro's, under this case's names, with the status path that kro accepts."""
        text = (shared_data / "typekro" / file).read_text()
        for old, new in {
            "svc.status.clusterIP": "svc.spec.clusterIP",
            "ShopFront": self.kind,
            "BuiltApp": self.kind,
            "shop-app": self.name,
            "built-app": self.name,
            "shop-prod": self.space,
            "namespace: platform": f"namespace: {self.home}",
            "namespace: apps": f"namespace: {self.home}",
        }.items():
            text = text.replace(old, new)
        return list(yaml.safe_load_all(text))

    def start(self, objects):
        """As TypeKro does it: by create, under its runtime's field manager."""
        self.cluster.create_namespace(self.home)
        for obj in sorted(objects, key=lambda obj: obj["kind"] != "Namespace"):
            namespace = obj["metadata"].get("namespace")
            path = self.cluster._collection_path(obj["apiVersion"], obj["kind"], namespace, True)
            self.cluster.request("POST", path, json=obj, params={"fieldManager": "Bun"})
            if obj["kind"] == keys.RGD_KIND:
                self.cluster.wait_ready(obj)
        for obj in objects:
            if obj["kind"] == self.kind:
                self.cluster.wait(obj, until=lambda live: live["status"]["state"] == "ACTIVE")

    def live_rgd(self):
        return self.cluster.get(keys.RGD_API_VERSION, keys.RGD_KIND, self.name)

    def live_instance(self, name="one"):
        return self.cluster.get(GROUP_VERSION, self.kind, name, self.home)

    def live_namespace(self, name=None):
        return self.cluster.get("v1", "Namespace", name or self.space)

    def crd_fields(self, part="spec"):
        version = self.cluster.get(*CRD, self.crd_name)["spec"]["versions"][0]
        return version["schema"]["openAPIV3Schema"]["properties"][part]["properties"]

    def uids(self):
        """Of the instances, their children and their Namespaces. None may be on its way out."""
        children = f"kro.run/instance-kind={self.kind}"
        found = [*self.cluster.list(GROUP_VERSION, self.kind), *self._namespaces()]
        for kind in (("v1", "ConfigMap"), ("v1", "Service"), ("apps/v1", "Deployment")):
            found += self.cluster.list(*kind, labels=children)
        assert not [obj for obj in found if "deletionTimestamp" in obj["metadata"]]
        return {
            (obj["kind"], obj["metadata"].get("namespace"), obj["metadata"]["name"]): (
                obj["metadata"]["uid"]
            )
            for obj in found
        }

    def clean_up(self):
        """Namespaces are slow to delete, so they only lose what a sweep or a guard would see."""
        if rgd := self.live_rgd():
            self.cluster.delete(rgd, wait=True)
        for instance in self.cluster.list(GROUP_VERSION, self.kind):
            self.cluster.patch(instance, body={"metadata": {"finalizers": None}})
        self.cluster.delete(*CRD, self.crd_name)
        for namespace in self._namespaces():
            self.cluster.patch(namespace, body={"metadata": {"labels": None, "annotations": None}})

    def _namespaces(self):
        every = self.cluster.list("v1", "Namespace")
        return [namespace for namespace in every if self.id in namespace["metadata"]["name"]]


@pytest.fixture
def new_case(cluster):
    install(cluster, JOB_INSTALL / "deployer")
    kubeconfig = kubeconfig_of(cluster, "krender-deployer", "krender-deploy")
    cases = []

    def make():
        cases.append(case := Case(cluster, kubeconfig))
        return case

    yield make
    for case in cases:
        case.clean_up()


def note(text="${schema.spec.text}", id="note", **options):
    config_map = reference("v1", "ConfigMap", id, "${schema.spec.space}")
    return {"id": id, "template": config_map | {"data": {"text": text}}, **options}


def slow_text(rounds):
    """An expression that takes kro the square of `rounds` steps."""
    each = f"lists.range({rounds})"
    return f"${{string({each}.exists(i, {each}.exists(j, j < 0)))}}"


def annotated(obj, annotations):
    obj = copy.deepcopy(obj)
    obj["metadata"]["annotations"] = obj["metadata"].get("annotations", {}) | annotations
    return obj


def marks(obj):
    return obj["metadata"].get("annotations", {})


def codes(run):
    return [problem["code"] for problem in run.report["problems"]]


def the(kind, objects):
    (found,) = (obj for obj in objects if obj["kind"] == kind)
    return found


def distinct_calls(run):
    """The count of requests, with a poll counted once however long it took."""
    calls = [(request.method, str(request.url)) for request in run.requests]
    return sum(call != previous for call, previous in zip(calls, [None, *calls], strict=False))


@contextlib.contextmanager
def meanwhile(action, pause=0.1):
    """Repeat `action` in the background."""
    done = threading.Event()

    def repeat():
        while not done.wait(pause):
            action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def finish_rollouts(cluster, namespace):
    """What the Deployment controller and the kubelet would do."""
    for deployment in cluster.list("apps/v1", "Deployment", namespace):
        metadata = deployment["metadata"]
        if deployment["status"].get("observedGeneration") != metadata["generation"]:
            cluster.report_deployment_ready(metadata["name"], namespace)
