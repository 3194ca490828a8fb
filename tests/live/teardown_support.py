"""A small platform on the real kro, as `render` and `claim` would leave it."""

import json
from contextlib import suppress

import pytest

from krender.core import keys
from tests.cluster import ApiError, reference, unique
from tests.live.job_support import JOB_INSTALL, install, kubeconfig_of, run_job, side_by_side

GROUP = "example.com"  # the one that kustomize/job/example-kinds grants
HOME = "default"
FENCE = keys.APPLYSET_PART_OF


def child(id, api_version, kind, name=None, **fields):
    metadata = {"name": name or f"${{schema.metadata.name}}-{id}"}
    metadata["namespace"] = "${schema.spec.namespace}"
    template = {"apiVersion": api_version, "kind": kind, "metadata": metadata} | fields
    return {"id": id, "template": template}


CLAIM_SPEC = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
POD_SPEC = {"restartPolicy": "Never", "containers": [{"name": "main", "image": "busybox"}]}
SETTINGS = child("settings", "v1", "ConfigMap", data={"greeting": "hello"})
CLAIM = child("data", "v1", "PersistentVolumeClaim", "data", spec=CLAIM_SPEC) | {
    "includeWhen": ["${schema.spec.stateful}"]
}
JOB = child("setup", "batch/v1", "Job", spec={"template": {"spec": POD_SPEC}})


def namespace(name):
    return reference("v1", "Namespace", name)


def config_map(name, namespace, **metadata):
    obj = reference("v1", "ConfigMap", name, namespace)
    obj["metadata"] |= metadata
    return obj


def claim(name, namespace):
    return reference("v1", "PersistentVolumeClaim", name, namespace) | {"spec": CLAIM_SPEC}


def uid(obj):
    return obj["metadata"]["uid"]


def name_of(obj):
    return obj["metadata"]["name"]


def is_alive(cluster, obj):
    """That very object is there, and is not being deleted."""
    live = cluster.get(obj)
    return bool(live) and uid(live) == uid(obj) and "deletionTimestamp" not in live["metadata"]


def kept_codes(run):
    return {f"{each['kind']}/{each['name']}": each["code"] for each in run.report["kept"]}


def job_as(cluster, account, *arguments, **options):
    """Run a command under a shipped service account, with a JSON report."""
    kubeconfig = kubeconfig_of(cluster, f"krender-{account}")
    command, *rest = arguments  # a later --timeout wins
    return run_job(
        command, "--timeout=90", *rest, "--format=json", kubeconfig=kubeconfig, **options
    )


def install_roles(cluster):
    install(cluster)
    install(cluster, JOB_INSTALL / "example-kinds")
    for account in ("teardown", "release"):
        role = reference("rbac.authorization.k8s.io/v1", "ClusterRole", f"krender-{account}")
        cluster.wait(role, until=lambda r: any(GROUP in x["apiGroups"] for x in r["rules"]))
    for account in ("teardown", "release", "sweep"):
        kubeconfig_of(cluster, f"krender-{account}")


class Platform:
    """One RGD, with its instances and their stamped Namespaces."""

    def __init__(self, cluster, resources=(SETTINGS,), *, lifecycle="plain", name=None, **schema):
        self.cluster, self.lifecycle, self.schema = cluster, lifecycle, schema
        self.name = name or unique("shop")
        self.kind = schema.get("kind") or self.name.replace("-", "").capitalize() + "App"
        self.resources = list(resources)
        self.instances, self.namespaces = [], []
        self.rgd = None

    @property
    def crd(self):
        name = f"{self.kind.lower()}s.{self.schema.get('group', GROUP)}"
        return reference("apiextensions.k8s.io/v1", "CustomResourceDefinition", name)

    def publish(self, resources=None):
        spec = {"namespace": "string", "stateful": "boolean | default=true", "items": "[]string"}
        schema = {"apiVersion": "v1", "group": GROUP, "kind": self.kind, "spec": spec} | self.schema
        rgd = reference(keys.RGD_API_VERSION, keys.RGD_KIND, self.name)
        rgd["metadata"]["labels"] = {keys.LIFECYCLE: self.lifecycle}
        rgd["spec"] = {"schema": schema, "resources": resources or self.resources}
        self.rgd = self.cluster.wait_ready(self.cluster.apply(rgd))
        return self

    def create_namespace(self, name=None, *, stamped=True):
        obj = namespace(name or unique(self.name))
        obj["metadata"]["labels"] = {keys.LIFECYCLE: self.lifecycle}
        if stamped:
            obj["metadata"]["annotations"] = {keys.CREATED_BY_RGD: self.name}
        self.namespaces.append(self.cluster.create(obj))
        return self.namespaces[-1]

    def add(self, name="main", ns=None, *, home=HOME, record=True, wait=True, **spec):
        """A running instance, and its Namespace."""
        ns = ns or self.create_namespace()
        instance = reference(f"{GROUP}/v1", self.kind, name, home)
        if record:
            instance["metadata"]["annotations"] = {
                keys.HOISTED_NAMESPACES: json.dumps([name_of(ns)])
            }
        instance = self.cluster.apply(instance | {"spec": {"namespace": name_of(ns)} | spec})
        self.instances.append(instance)
        return (self.await_active(instance) if wait else instance), ns

    def await_active(self, instance):
        def settled(live):
            conditions = live["status"]["conditions"]
            generation = live["metadata"]["generation"]
            good = all(
                (c["status"], c["observedGeneration"]) == ("True", generation) for c in conditions
            )
            return good and live["status"]["state"] == "ACTIVE"

        return self.cluster.wait(instance, until=settled)

    def await_state(self, instance, state):
        return self.cluster.wait(instance, until=lambda live: live["status"]["state"] == state)

    def set_spec(self, instance, **spec):
        self.cluster.patch(instance, body={"spec": spec})

    def get_claim(self, ns, name="data"):
        return self.cluster.get(claim(name, name_of(ns)))

    def teardown(self, *flags, name="main", home=HOME, **options):
        arguments = ("teardown", f"{self.kind}/{name}", "-n", home, *flags)
        return job_as(self.cluster, "teardown", *arguments, **options)

    def release(self, *flags, name="main", home=HOME, **options):
        arguments = ("release", f"{self.kind}/{name}", "-n", home, *flags)
        return job_as(self.cluster, "release", *arguments, **options)

    def left(self):
        """What exists of all that it has made, but for the CRD."""
        made = [*self.instances, *self.namespaces, self.rgd]
        return sorted({f"{o['kind']}/{name_of(o)}" for o in made if o and self.cluster.get(o)})

    def remove(self):
        """Every kind that is left slows each later empty gate."""
        for instance in self.instances:
            self.cluster.delete(instance)
        if self.rgd:
            self.cluster.delete(self.rgd, wait=True)
        for instance in filter(self.cluster.get, self.instances):
            with suppress(ApiError):
                self.cluster.patch(instance, body={"metadata": {"finalizers": None}})
        for obj in [self.crd, *self.namespaces]:
            with suppress(ApiError):  # a 409 if it is already terminating
                self.cluster.delete(obj)


def platform_fixture(cluster_fixture):
    """A fixture that makes published platforms on that cluster, and removes them afterwards."""

    def make_platforms(cluster):
        install_roles(cluster)
        made = []

        def make(*arguments, **options):
            made.append(platform := Platform(cluster, *arguments, **options))
            return platform.publish()

        yield make
        side_by_side(Platform.remove, made)

    def on_each_kro(kro):
        yield from make_platforms(kro)

    def on_default_kro(kro_default):
        yield from make_platforms(kro_default)

    return pytest.fixture({"kro": on_each_kro, "kro_default": on_default_kro}[cluster_fixture])


def together(platform, *cases):
    """Run independent cases at once, each named in its failure: a Namespace takes 5 s to go."""

    def attempt(case):
        try:
            case(platform)
        except Exception as error:
            error.add_note(f"in the case {getattr(case, '__name__', case)}")
            return error
        return None

    if errors := list(filter(None, side_by_side(attempt, cases))):
        raise ExceptionGroup("cases failed", errors)
