"""Managed mode on the real Argo CD. The tests play the kubelet, under each Job's own account."""

import pytest

from krender.core import keys
from krender.core.record import RECORDS_NAMESPACE, parse_record
from tests.cluster import reference, unique
from tests.live.job_support import install, kubeconfig_of, run_job, side_by_side
from tests.live.teardown_support import GROUP, install_roles, is_alive, job_as, namespace

SOURCE = """
from krender import Model, composition, instance, simple


class Spec(Model):
    namespace: str


@composition(api_version="{group}/v1", kind="{kind}", name="{name}")
def shop(spec: Spec) -> None:
    ns = simple.Namespace(id="ns", name=spec.namespace)
    simple.ConfigMap(id="settings", name="settings", namespace=ns.metadata.name, data={{"a": "b"}})


for tenant in {tenants}:
    instance(shop, tenant, namespace="default", spec=Spec(namespace=f"{name}-{{tenant}}"))
"""


def run_pod(cluster, pod, home):
    """Mount its ConfigMaps, and run its command under its service account."""
    (container,) = pod["containers"]
    program, *arguments = container["command"]
    assert program == "krender-job"
    for mount, volume in zip(
        container.get("volumeMounts", ()), pod.get("volumes", ()), strict=True
    ):
        (folder := cluster.folder / unique("mount")).mkdir()
        data = cluster.get("v1", "ConfigMap", volume["configMap"]["name"], home)["data"]
        for key, text in data.items():
            (folder / key).write_text(text)
        arguments = [each.replace(mount["mountPath"], str(folder)) for each in arguments]
    # The Namespace's Pod Security level would refuse it only now, as the Pod is made.
    cluster.create(reference("v1", "Pod", "trial", home) | {"spec": pod}, dry_run=True)
    return run_job(*arguments, kubeconfig=kubeconfig_of(cluster, pod["serviceAccountName"], home))


def sweep(cluster):
    (cron_job,) = (each for each in install(cluster) if each["kind"] == "CronJob")
    pod = cron_job["spec"]["jobTemplate"]["spec"]["template"]["spec"]
    run = run_pod(cluster, pod, cron_job["metadata"]["namespace"])
    assert run.code in (0, 3), run  # 3 for what other tests have left
    return run


class Shop:
    def __init__(self, argocd, *tenants):
        self.cluster, self.name = argocd.cluster, unique("managed")
        self.kind = self.name.replace("-", "").capitalize() + "App"
        self.rgd = reference(keys.RGD_API_VERSION, keys.RGD_KIND, self.name)
        crd = f"{self.kind.lower()}s.{GROUP}"
        self.crd = reference("apiextensions.k8s.io/v1", "CustomResourceDefinition", crd)
        self.repository = argocd.repository()
        self.commit(*tenants)
        parameters = {"lifecycle": "managed"}
        self.app = argocd.application(
            self.repository, name=self.name, namespace=RECORDS_NAMESPACE, parameters=parameters
        )

    def commit(self, *tenants):
        fields = {"group": GROUP, "kind": self.kind, "name": self.name, "tenants": list(tenants)}
        self.repository.commit({"shop.py": SOURCE.format(**fields)})

    def sync(self):
        """The sync's final state, and the hook's run."""
        runs = []

        def kubelet(job):
            runs.append(run_pod(self.cluster, job["spec"]["template"]["spec"], RECORDS_NAMESPACE))
            return runs[0].code == 0

        self.app.start_sync()
        self.app.play_hook(RECORDS_NAMESPACE, kubelet)
        return self.app.wait_sync(), runs[0]

    def deploy(self):
        state, run = self.sync()
        assert state["phase"] == "Succeeded", (state, run)
        self.app.wait_healthy()
        return self

    def namespace(self, tenant):
        return self.cluster.get(namespace(f"{self.name}-{tenant}"))

    def instances(self):
        return self.cluster.list(f"{GROUP}/v1", self.kind)

    def records(self):
        found = map(parse_record, self.cluster.list("v1", "ConfigMap", RECORDS_NAMESPACE))
        return [record for record in found if record and self.name in record.rgds]


@pytest.fixture
def make_shop(argocd):
    install_roles(argocd.cluster)
    kubeconfig_of(argocd.cluster, "krender-claim", RECORDS_NAMESPACE)
    argocd.check_health_of(GROUP)
    made = []

    def make(*tenants):
        made.append(shop := Shop(argocd, *tenants))
        return shop

    yield make
    for shop in made:
        argocd.cluster.delete(shop.crd)


def test_the_life_of_managed_applications(argocd, make_shop):
    cluster = argocd.cluster
    deleted, pruned, orphaned = make_shop("a", "old"), make_shop("a", "b"), make_shop("a")
    adopted = cluster.create(namespace(f"{deleted.name}-old"))
    side_by_side(Shop.deploy, [deleted, pruned, orphaned])
    assert deleted.namespace("a")["metadata"]["annotations"][keys.CREATED_BY_RGD] == deleted.name
    assert keys.CREATED_BY_RGD not in deleted.namespace("old")["metadata"]["annotations"]
    spared = [adopted, pruned.namespace("a"), cluster.get(pruned.rgd), cluster.get(orphaned.rgd)]
    spared += [orphaned.namespace("a"), *orphaned.instances()]

    pruned.commit("a")
    deleted.app.delete(wait=False)
    orphaned.app.delete(cascade=False)
    pruned.deploy()
    cluster.wait_gone(deleted.app.target)
    assert deleted.namespace("a") and cluster.get(deleted.rgd) and pruned.namespace("b")
    run = sweep(cluster)

    gone = [deleted.namespace("a"), cluster.get(deleted.rgd), pruned.namespace("b")]
    assert (gone, deleted.instances(), deleted.records()) == ([None] * 3, [], []), run
    jobs = cluster.list("batch/v1", "Job", RECORDS_NAMESPACE)
    assert not [job for job in jobs if deleted.name in job["metadata"]["name"]]
    assert cluster.get(deleted.crd)
    assert all(is_alive(cluster, each) for each in spared)

    pruned.app.delete(wait=False)
    (record,) = orphaned.records()
    target = (f"{orphaned.kind}/a", "-n", "default", "--remove-record", record.app)
    run = job_as(cluster, "teardown", "teardown", *target)
    assert (run.code, orphaned.namespace("a"), cluster.get(orphaned.rgd)) == (0, None, None), run
    cluster.wait_gone(pruned.app.target)


def test_a_failed_claim_stops_the_sync_before_any_namespace_or_rgd(argocd, make_shop):
    shop = make_shop("a", "b")
    held = namespace(f"{shop.name}-a")
    held["metadata"]["labels"] = {keys.APPLYSET_PART_OF: "applyset-of-an-instance"}
    argocd.cluster.create(held)
    state, run = shop.sync()
    assert state["phase"] == "Failed" and "PRE_HOIST_NAMESPACE_CONFLICT" in run.stderr, run
    assert (shop.namespace("b"), argocd.cluster.get(shop.rgd)) == (None, None)
    shop.app.delete()
    argocd.cluster.delete(held)
