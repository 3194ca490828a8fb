"""`krender-job claim` and `guard`, with no more rights than Argo CD's hook has."""

import threading

import httpx
import pytest

from krender.core import keys
from krender.core.record import RECORDS_NAMESPACE, claim_stubs
from tests.live import deploy_support
from tests.live.deploy_support import codes, marks
from tests.live.job_support import install, kubeconfig_of, side_by_side

new_case = deploy_support.new_case

CONFLICT = "PRE_HOIST_NAMESPACE_CONFLICT"


@pytest.fixture
def new_hook(cluster, new_case):
    install(cluster)

    def make():
        case = new_case()
        case.kubeconfig = kubeconfig_of(cluster, "krender-claim", RECORDS_NAMESPACE)
        return case

    return make


def stubs(case, rgd=None, **spec):
    """As the hook gets them."""
    instance = case.instance(**spec)
    instance["metadata"]["labels"] = {keys.RGD_NAME: case.name}
    return claim_stubs([case.namespace(instance["spec"]["space"]), rgd or case.rgd(), instance])


def label(case, name, labels):
    namespace = case.namespace(name)
    namespace["metadata"]["labels"] = labels
    return case.cluster.apply(namespace)


def test_a_new_namespace_is_stamped_and_one_that_exists_never_is(cluster, new_hook):
    case = new_hook()
    assert case.succeeds("claim", stubs(case), "--dry-run").names("changed") == [
        f"Namespace/{case.space}"
    ]
    assert not case.live_namespace()
    case.succeeds("claim", stubs(case))
    assert marks(case.live_namespace()) == {keys.CREATED_BY_RGD: case.name}
    assert case.live_namespace()["metadata"]["labels"][keys.LIFECYCLE] == "plain"
    assert not case.succeeds("claim", stubs(case)).writes

    before = cluster.get("v1", "Namespace", cluster.create_namespace(f"old-{case.id}"))
    run = case.succeeds("claim", stubs(case, space=f"old-{case.id}"))
    assert "never delete it" in run.report["notes"][0]
    assert cluster.get(before) == before


def test_of_two_claims_that_race_exactly_one_owns_the_namespace(kro, new_hook):
    rivals = [new_hook(), new_hook()]
    for attempt in range(5):
        name, both_ready = f"{rivals[0].space}-{attempt}", threading.Barrier(2, timeout=120)

        def claim(case, name=name, both_ready=both_ready):
            def together(request):
                if request.method == "POST":
                    both_ready.wait()

            return case.succeeds("claim", stubs(case, space=name), before=together)

        runs = side_by_side(claim, rivals)
        assert [len(run.writes) for run in runs] == [1, 1]
        (winner,) = (case for case, run in zip(rivals, runs, strict=True) if run.report["changed"])
        assert marks(kro.get("v1", "Namespace", name))[keys.CREATED_BY_RGD] == winner.name


def test_a_namespace_on_its_way_out_is_waited_for_and_then_owned(cluster, new_hook):
    case = new_hook()
    old = label(case, case.space, {"kro.run/owned": "true"})
    cluster.patch(old, body={"metadata": {"finalizers": ["example.com/hold"]}})
    cluster.delete(old)
    run = case.job("claim", stubs(case), "--timeout", "0.3")
    assert codes(run) == ["TIMED_OUT"] and "still being deleted" in run.stderr, run

    cluster.patch(old, body={"metadata": {"finalizers": None}})
    case.succeeds("claim", stubs(case))
    assert case.live_namespace()["metadata"]["uid"] != old["metadata"]["uid"]
    assert marks(case.live_namespace())[keys.CREATED_BY_RGD] == case.name


@pytest.mark.parametrize(
    ("labels", "refused"),
    [
        ({keys.APPLYSET_PART_OF: "applyset-x"}, True),
        ({"kro.run/anything": "x"}, True),
        ({"typekro.io/kro-instance-namespace": "true", "kro.runner/x": "x"}, False),
    ],
)
def test_a_namespace_in_the_file_must_not_be_kros(cluster, new_hook, labels, refused):
    case = new_hook()
    label(case, case.space, labels)
    for command in ("guard", "claim"):
        if refused:
            fix = case.refuses(CONFLICT, command, stubs(case))["fix"]
            assert "krender-job adopt" in fix and "delete that instance" in fix
        else:
            case.succeeds(command, stubs(case))


def test_nor_may_one_of_another_instance_of_the_kind(cluster, new_hook):
    case, other = new_hook(), f"other-{new_hook().id}"
    held = {"kro.run/instance-kind": case.kind, "kro.run/node-id": "ns"}
    label(case, other, held | {"kro.run/instance-group": "example.org"})
    case.succeeds("guard", stubs(case))
    label(case, other, held | {"kro.run/instance-group": "example.com"})
    assert other in case.refuses(CONFLICT, "claim", stubs(case))["message"]

    # An RGD that goes on holding it makes kro delete nothing.
    template = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": other}}
    case.succeeds("guard", stubs(case, case.rgd(resources=[{"id": "ns", "template": template}])))


def test_a_guard_that_cannot_list_passes_nothing(cluster, new_hook):
    case = new_hook()
    case.refuses("API_UNAVAILABLE", "claim", stubs(case), before=lambda _: httpx.Response(503))
