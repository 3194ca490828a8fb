"""`krender-job adopt`, with kro running and the admission policy installed."""

import itertools
import json
import time

import pytest

from krender.core import keys
from krender.live.guard import ADOPTING
from tests.cluster import ApiError, condition, reference, wait_until
from tests.cluster.tools import ROOT
from tests.live import deploy_renders, deploy_support
from tests.live.deploy_support import (
    annotated,
    codes,
    distinct_calls,
    finish_rollouts,
    marks,
    meanwhile,
    note,
    slow_text,
    the,
)
from tests.live.job_support import after_write, is_write, side_by_side, to_yaml

new_case = deploy_support.new_case

CONFLICT = "PRE_HOIST_NAMESPACE_CONFLICT"
SECURITY = "pod-security.kubernetes.io/enforce"


@pytest.fixture(scope="module", autouse=True)
def policy(cluster):
    installed = cluster.apply_file(ROOT / "kustomize" / "admission-policy" / "policy.yaml")
    yield
    for obj in installed:
        cluster.delete(obj)


def old_file(case, *, names=("one",), namespace=None, extra=(), **schema):
    """An RGD that holds the Namespace of each instance, and instances that record nothing."""
    template = reference("v1", "Namespace", "${schema.spec.space}")
    template["metadata"]["labels"] = {SECURITY: "baseline"}
    resources = [namespace or {"id": "ns", "template": template}, note(), *extra]
    rgd = case.rgd(resources=resources, **schema)
    instances = [case.instance(name, space=space_of(case, name)) for name in names]
    del rgd["metadata"]["labels"]
    for instance in instances:
        del instance["metadata"]["annotations"]
    return [rgd, *instances]


def space_of(case, instance):
    return case.space if instance == "one" else f"{case.space}-{instance}"


def assert_free(case, name=None):
    namespace = case.live_namespace(name)
    metadata = namespace["metadata"]
    assert namespace["status"]["phase"] == "Active"
    owners = metadata.get("managedFields", ())
    left = [*metadata["labels"].items(), *marks(namespace).items(), *owners]
    assert not [each for each in map(str, left) if "kro.run" in each or "applyset" in each]
    assert metadata["labels"].get("app.kubernetes.io/managed-by") != "kro"
    assert not {keys.CREATED_BY_RGD, ADOPTING, "krender.dev/fence"} & set(marks(namespace))


def record_of(case, name="one"):
    return json.loads(marks(case.live_instance(name))[keys.HOISTED_NAMESPACES])


def denied(cluster, rgd, **options):
    try:
        cluster.apply(rgd, manager="argocd-controller", **options)
    except ApiError as error:
        assert CONFLICT in str(error)
        return True
    return False


def test_typekros_pre_hoist_sample_is_stopped_and_then_adopted(
    kro, new_case, shared_data, tmp_path
):
    case = new_case()
    case.start(case.sample(shared_data, "pre-hoist.yaml"))
    render, before = deploy_renders.shop(case, tmp_path), case.uids()
    assert {kind for kind, _, _ in before} >= {"Namespace", "ConfigMap", "Service", "Deployment"}

    for command in ("guard", "claim", "verify", "deploy"):
        assert case.space in case.refuses(CONFLICT, command, render)["message"]
    wait_until(lambda: denied(kro, the(keys.RGD_KIND, render), dry_run=True))
    planned = case.succeeds("adopt", render, "--dry-run")
    assert not planned.writes

    settings, turns = reference("v1", "ConfigMap", "shop-settings", case.space), itertools.count()
    with meanwhile(lambda: kro.patch(settings, body={"data": {"turn": str(next(turns))}}), 0.03):
        run = case.succeeds("adopt", render)
    steps = [[(e["action"], e["name"]) for e in each.report["changed"]] for each in (planned, run)]
    assert steps[0] == steps[1]
    assert_free(case)
    assert case.uids() == before and record_of(case, "shop") == [case.space]
    assert case.live_namespace()["metadata"]["labels"][SECURITY] == "baseline"
    assert not case.succeeds("adopt", render).writes

    with meanwhile(lambda: finish_rollouts(kro, case.space)):
        case.succeeds("deploy", render)
    assert case.uids() == before
    kro.delete(case.live_instance("shop"), wait=True)
    assert_free(case)


def test_every_instance_is_covered_whatever_its_status_shows(kro, new_case):
    """Author conditions hide kro's, and an instance that is never ready shows no recovery."""
    case = new_case()
    status = {"conditions": ['${runtime.newCondition({type: "Fine", status: "True"})}']}
    waiting = note(id="waiting", readyWhen=['${waiting.data.text == "hello"}'])
    case.start(old_file(case, names=("one", "two"), extra=[waiting], status=status))
    unready = kro.patch(case.instance("two"), body={"spec": {"text": "never"}})
    kro.wait(unready, until=lambda live: live["status"]["state"] == "IN_PROGRESS")
    before = case.uids()

    case.succeeds("adopt", case.file(case.rgd(resources=[note(), waiting], status=status)))
    for name in ("one", "two"):
        assert_free(case, space_of(case, name))
        assert record_of(case, name) == [space_of(case, name)]
    # The file's Namespace is as the file has it; the other keeps what its template gave it.
    assert SECURITY not in case.live_namespace()["metadata"]["labels"]
    assert SECURITY in case.live_namespace(space_of(case, "two"))["metadata"]["labels"]
    assert case.uids() == before
    assert condition(case.live_instance(), "Fine") and not condition(case.live_instance(), "Ready")


def test_namespaces_from_a_loop_are_adopted_too(kro, new_case):
    case = new_case()
    names = '${[schema.spec.space, schema.spec.space + "-b"]}'
    loop = {"id": "ns", "forEach": [{"n": names}], "template": reference("v1", "Namespace", "${n}")}
    case.start(old_file(case, namespace=loop))
    before = case.uids()
    case.succeeds("adopt", case.file())
    assert record_of(case) == [case.space, f"{case.space}-b"]
    for name in record_of(case):
        assert_free(case, name)
    assert case.uids() == before


def test_an_instance_that_appears_midway_is_fenced_as_well(kro_default, new_case):
    case = new_case()
    rgd, first, late = old_file(case, names=("one", "late"))
    case.start([rgd, first])

    def newcomer(request):
        if b"released-" in request.content and not case.live_instance("late"):
            kro_default.wait_ready(kro_default.apply(late))

    case.succeeds("adopt", case.file(), before=newcomer)
    assert_free(case, space_of(case, "late"))


def test_neither_a_deleted_rgd_nor_a_vanished_instance_stops_it(kro_default, new_case):
    case = new_case()
    rgd, _, vanishing = old = old_file(case, names=("one", "gone"))
    case.start(old)
    kro_default.delete(rgd, wait=True)
    kro_default.patch(vanishing, body={"metadata": {"finalizers": None}})
    kro_default.delete(vanishing, wait=True)
    before = case.uids()
    case.succeeds("adopt", case.file())
    for name in ("one", "gone"):
        assert_free(case, space_of(case, name))
    assert case.uids() == before


def test_an_instance_that_the_new_graph_breaks_is_named(kro_default, new_case):
    case = new_case()
    case.start(old_file(case))
    unfit = note()
    unfit["template"]["metadata"]["labels"] = {"text": "not a label"}
    run = case.succeeds("adopt", case.file(case.rgd(resources=[unfit])))
    assert codes(run) == ["NOT_READY"]
    assert_free(case)


def test_what_could_not_end_well_is_refused_before_any_fence(kro_default, new_case):
    case, stranger = new_case(), new_case()
    case.start(old_file(case))
    case.refuses("CRD_BREAKING_CHANGE", "adopt", case.file(case.rgd({"text": "integer"})))
    problem = stranger.refuses("ADOPTION_IMPOSSIBLE", "adopt", [case.namespace(), stranger.rgd()])
    assert f"{case.kind} {case.home}/one" in problem["message"]
    case.refuses("ADOPTION_IMPOSSIBLE", "adopt", [case.namespace(), old_file(case)[0]])
    kro_default.apply(annotated(old_file(case)[1], {"kro.run/reconcile": "suspended"}))
    case.refuses("INSTANCE_SUSPENDED", "adopt", case.file())


def test_a_graph_that_kro_refuses_leaves_the_fence_and_can_be_corrected(kro_default, new_case):
    case = new_case()
    case.start(old_file(case))
    before = case.uids()
    run = case.job("adopt", case.file(case.rgd(resources=[note("${schema.spec.typo}")])))
    assert codes(run) == ["RGD_REFUSED"] and "fence stays" in run.report["notes"][0], run
    assert "not finished" in case.refuses(CONFLICT, "guard", [case.rgd()])["message"]
    case.succeeds("adopt", case.file())
    assert_free(case)
    assert case.uids() == before


def test_without_kros_answer_the_rgd_is_not_touched(kro, new_case):
    case = new_case()
    case.start(old_file(case))
    before = case.uids()
    kro.stop()
    assert codes(case.job("adopt", case.file(), "--timeout", "0.5")) == ["TIMED_OUT"]
    assert case.live_rgd()["metadata"]["generation"] == 1
    kro.start()
    case.succeeds("adopt", case.file())
    assert_free(case)
    assert case.uids() == before


@pytest.mark.exhaustive
def test_a_slow_reconcile_of_the_old_graph_cannot_take_the_namespace_back(kro, new_case):
    """kro chooses the graph as a reconcile begins, and here reads the Namespace seconds later."""
    case = new_case()
    slow = note(slow_text('schema.spec.text == "slow" ? 6000 : 0'))
    slow["template"]["metadata"]["namespace"] = case.home
    rgd, instance = old_file(case)
    rgd["spec"]["resources"] = [slow, rgd["spec"]["resources"][0]]
    case.start([rgd, instance])
    before = case.uids()

    def begin_a_slow_one(request):
        writes_rgd = is_write(request) and request.url.path.endswith(case.name)
        if writes_rgd and case.live_instance()["spec"]["text"] != "slow":
            kro.patch(instance, body={"spec": {"text": "slow"}})
            time.sleep(1)

    quick = slow | {"template": slow["template"] | {"data": {"text": "quick"}}}
    case.succeeds("adopt", case.file(case.rgd(resources=[quick])), before=begin_a_slow_one)
    kro.wait_ready(kro.patch(instance, body={"spec": {"text": "changed"}}))
    assert_free(case)
    assert case.uids() == before


@pytest.mark.exhaustive
def test_the_way_by_hand_in_the_manual_keeps_the_namespace(kro, new_case):
    case = new_case()
    case.start(old_file(case))
    before = case.uids()
    kro.stop()
    found = case.live_namespace()["metadata"]["labels"]
    doomed = [key for key in found if key.startswith(("kro.run/", "applyset.kubernetes.io/"))]
    doomed.append("app.kubernetes.io/managed-by")
    kro.kubectl("label", "namespace", case.space, *(f"{key}-" for key in doomed))
    record = f'{keys.HOISTED_NAMESPACES}=["{case.space}"]'
    kro.kubectl("-n", case.home, "annotate", case.crd_name, "one", record)
    case.succeeds("verify", case.file())
    wait_until(lambda: not denied(kro, case.rgd(), dry_run=True))
    apply = ("apply", "--server-side", "--force-conflicts", "-f", "-", "-l", keys.LIFECYCLE)
    kro.kubectl(*apply, input="---\n" + to_yaml(case.file()))
    kro.start()
    kro.wait_ready(case.rgd())
    case.succeeds("deploy", case.file(text="changed"))
    assert case.uids() == before


def survives_cuts(kro, new_case, choose_cuts):
    """After a cut, a sync may push the new RGD: the policy refuses it, or it does no harm."""
    model = new_case()
    model.start(old_file(model))
    wait_until(lambda: denied(kro, model.rgd(), dry_run=True), what="the policy to take effect")
    whole = model.succeeds("adopt", model.file())

    def cut_and_resume(job):
        case, (cut, sync) = job
        case.start(old_file(case))
        before = case.uids()
        wait_until(lambda: denied(kro, case.rgd(), dry_run=True))
        first = case.job("adopt", case.file(), cut_after=cut)
        if sync:
            denied(kro, case.rgd())
        time.sleep(1)  # kro's chance to do harm
        assert case.uids() == before, first
        case.succeeds("adopt", case.file())
        assert_free(case)
        assert case.uids() == before and record_of(case) == [case.space]
        assert case.live_rgd()["spec"]["resources"] == case.rgd()["spec"]["resources"]
        kro.wait_ready(case.live_instance())
        case.clean_up()
        return first.code is None

    cuts = choose_cuts(distinct_calls(whole), len(whole.writes))
    were_cut = side_by_side(cut_and_resume, [(new_case(), cut) for cut in cuts], workers=8)
    assert sum(were_cut) >= len(cuts) * 0.8  # a run's length varies with kro's speed


def after_call(count):
    return lambda run: distinct_calls(run) == count


def test_adopt_resumes_after_a_sample_of_cuts(kro, new_case):
    def sample(_calls, writes):
        return [(after_write(n), n % 2) for n in range(1, writes + 1, 5)]

    survives_cuts(kro, new_case, sample)


@pytest.mark.exhaustive
def test_adopt_resumes_after_a_cut_at_every_call(kro, new_case):
    def every(calls, writes):
        return [(after_call(n), False) for n in range(1, calls + 1)] + [
            (after_write(n), True) for n in range(1, writes + 1)
        ]

    survives_cuts(kro, new_case, every)
