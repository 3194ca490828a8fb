import pytest

from krender.core import keys
from krender.diff.compare import compare
from tests.diff_cases import CLAIM_SPEC, edited, make, make_rgd
from tests.diff_support import (
    HONOURING,
    ORPHANED,
    app,
    claim,
    config,
    fails,
    found,
    instance,
    names,
    node,
    notes,
)

SWITCH = {"on": "boolean | default=true", "keep": "boolean | default=false"}
WHEN_ON = ["${schema.spec.on}"]
STAYS = {keys.SYNC_OPTIONS: "Delete=false, Prune=false"}


def deleted(old, new, target=None):
    return {f.subject.name: f.what for f in found(old, new, "will-delete", target)}


def annotated(obj, annotations):
    return edited(obj, "metadata.annotations", annotations)


def test_equal_sides_have_no_findings():
    side = app([claim(), config(name="${data.metadata.uid}")])
    assert compare(side, side) == []


def test_deletions_are_listed_for_each_instance_with_claims_first():
    named = "${schema.metadata.name}"
    secret = node("key", make("v1", "Secret", named))
    resources = [config(name=named), secret, claim(name=named, includeWhen=WHEN_ON)]
    instances = [instance("a", on=False), instance("b")]
    old, new = [make_rgd(SWITCH, resources), *instances], [make_rgd(SWITCH), *instances]
    assert [(f.instance.name, f.subject.kind) for f in found(old, new, "will-delete")] == [
        ("b", "PersistentVolumeClaim"),
        ("b", "Secret"),
        ("b", "ConfigMap"),
        ("a", "Secret"),
        ("a", "ConfigMap"),
    ]


def test_only_the_loss_of_state_fails():
    old = app([claim(), config()])
    assert deleted(old, app([claim()])) == {"config": "leaves the graph"}
    assert not fails(old, app([claim()]))
    assert fails(old, app([config()]))


def test_a_new_id_for_the_same_object_deletes_nothing():
    findings = compare(app([claim("data")]), app([claim("volume")]))
    assert {finding.category for finding in findings} == {"compatible"}


def test_turning_off_spreads_to_dependants():
    resources = [config(includeWhen=WHEN_ON), claim(name="${config.metadata.name}-data")]
    assert deleted(app(resources, SWITCH), app(resources, SWITCH, on=False)) == {
        "config-data": "is turned off with config, which it reads",
        "config": "is turned off",
    }
    assert deleted(app(resources, SWITCH, on=False), app(resources, SWITCH)) == {}


def test_a_renamed_child_and_a_dropped_item():
    schema = {"name": "string", "items": "[]string"}
    each = config(name="${item}", forEach=[{"item": "${schema.spec.items}"}])
    resources = [claim(name="${schema.spec.name}"), each]
    old = [make_rgd(schema, resources), edited(instance(items=["a", "b", "c"]), "spec.name", "old")]
    new = [old[0], edited(instance(items=["c", "a"]), "spec.name", "new")]
    assert deleted(old, new) == {
        "old": "is renamed, and PersistentVolumeClaim ns/new is a new object",
        "b": "is no longer in its collection",
    }


def test_an_external_reference_does_not_keep_a_child():
    reference = {"id": "data", "externalRef": make("v1", "PersistentVolumeClaim", "data")}
    assert "external reference" in deleted(app([claim()]), app([reference]))["data"]
    assert deleted(app([reference]), app([])) == {}


@pytest.mark.parametrize(
    "successor", [instance("store"), instance(namespace="other"), instance(kind="Shop")]
)
def test_a_renamed_instance_takes_its_children(successor):
    old = app([claim()])
    new = [
        make_rgd(None, [claim()], name=successor["kind"].lower(), kind=successor["kind"]),
        successor,
    ]
    lost = deleted(old, new)
    assert list(lost) == ["data", "shop"]
    assert lost["shop"].startswith("is renamed")
    assert ("made again" in notes(found(old, new, "will-delete"))) == (
        successor["metadata"]["namespace"] == "ns"
    )
    assert fails(old, new)


def test_an_instance_with_no_state_may_leave():
    old = app([config()])
    assert sorted(deleted(old, old[:1])) == ["config", "shop"]
    assert not fails(old, old[:1])


def test_namespaces_and_rgds_with_prune_false_stay():
    namespace = make("v1", "Namespace", "ns")
    old = [annotated(namespace, STAYS), make_rgd()]
    assert sorted(names(old, [], "kept")) == ["app", "ns"]
    assert not fails(old, [])
    assert sorted(deleted([namespace, annotated(make_rgd(), {})], [])) == ["app", "ns"]
    assert fails([namespace], [])
    managed = edited(old[0], "metadata.labels", {keys.LIFECYCLE: "managed"})
    assert "sweeper" in notes(compare([managed], []))


def test_what_stays_in_the_cluster_still_takes_part():
    rgd, shop = app([claim(includeWhen=WHEN_ON)], SWITCH)
    assert deleted([rgd, shop], [instance(on=False)]) == {"data": "is turned off"}
    kept = annotated(shop, STAYS)
    assert deleted([rgd, kept], [make_rgd(SWITCH)]) == {"data": "leaves the graph"}
    assert deleted([rgd, kept], [rgd]) == {}


@pytest.mark.parametrize(
    ("obj", "stateful"),
    [
        (make("v1", "PersistentVolumeClaim"), True),
        (make("apps/v1", "StatefulSet"), True),
        (make("postgresql.cnpg.io/v1", "Cluster"), True),
        (make("apps/v1", "Deployment"), False),
        (make("gateway.networking.k8s.io/v1", "HTTPRoute"), False),
        (make("argoproj.io/v1alpha1", "Application"), False),
        (
            edited(
                make("argoproj.io/v1alpha1", "Application"),
                "metadata.finalizers",
                ["resources-finalizer.argocd.argoproj.io/background"],
            ),
            True,
        ),
    ],
)
def test_a_plain_object_that_leaves(obj, stateful):
    assert deleted([obj], []) == {"x": "leaves the render"}
    assert fails([obj], []) == stateful


def test_a_hook_is_neither_pruned_nor_immutable():
    job = make("batch/v1", "Job", spec={"template": {"spec": {"hostname": "a"}}})
    hook = annotated(job, {"argocd.argoproj.io/hook": "Sync"})
    assert deleted([hook], []) == {}
    assert not fails([hook], [edited(hook, "spec.template.spec.hostname", "b")])
    assert fails([job], [edited(job, "spec.template.spec.hostname", "b")])


def test_force_and_replace_delete_what_changes():
    old = annotated(claim()["template"], {keys.SYNC_OPTIONS: "Force=true,Replace=true"})
    assert list(deleted([old], [edited(old, "spec.storageClassName", "b")])) == ["data"]


def test_a_namespace_that_is_written_out_may_be_the_same():
    old = claim()["template"]
    assert names([old], [edited(old, "metadata.namespace", "ns")], "may-delete") == ["data"]
    role = make("rbac.authorization.k8s.io/v1", "ClusterRole")
    assert not found([role], [edited(role, "metadata.namespace", "ns")], "may-delete")


def test_a_plain_object_that_moves_into_a_graph_is_pruned():
    plain = edited(claim()["template"], "metadata.namespace", "ns")
    assert "for a graph" in deleted([plain], app([claim()]))["data"]
    assert not fails([annotated(plain, STAYS)], app([claim()]))


def test_a_shrinking_stateful_set_may_take_claims():
    spec = {
        "replicas": 3,
        "volumeClaimTemplates": [{"metadata": {"name": "d"}, "spec": CLAIM_SPEC}],
    }
    old = make("apps/v1", "StatefulSet", "db", "ns", spec=spec)
    new = edited(old, "spec.replicas", 1)
    assert deleted([old], [new]) == {}
    new = edited(new, "spec.persistentVolumeClaimRetentionPolicy.whenScaled", "Delete")
    assert list(deleted([old], [new])) == ["d-db-1", "d-db-2"]


def test_a_namespace_that_leaves_an_rgd_is_deleted_though_it_is_rendered():
    namespace = make("v1", "Namespace", "shop")
    old, new = app([node("ns", namespace)]), [annotated(namespace, STAYS), *app([])]
    assert list(deleted(old, new)) == ["shop"]
    assert "krender-job adopt" in notes(found(old, new, "will-delete"))
    [unseen] = [finding for finding in compare(old[:1], new[:2]) if finding.fails]
    assert "krender-job adopt" in notes([unseen])


def test_nested_instances_are_followed():
    inner = make_rgd(SWITCH, [claim(includeWhen=WHEN_ON)], name="db", kind="Db")
    nested = node("db", make("example.com/v1", "Db", "db", spec={"on": "${schema.spec.on}"}))
    old = [inner, *app([nested], SWITCH)]
    assert deleted(old, [inner, *app([nested], SWITCH, on=False)]) == {"data": "is turned off"}
    assert deleted(old, [edited(inner, "spec.resources", []), *old[1:]]) == {
        "data": "leaves the graph"
    }
    lost = found(old, [inner, *app([], SWITCH)], "will-delete")
    assert [(f.subject.name, f.instance.name) for f in lost] == [("data", "shop"), ("db", "shop")]


def test_a_graph_that_holds_its_own_kind_ends():
    itself = node("next", make("example.com/v1", "App", "${schema.metadata.name}x", spec={}))
    old = app([itself, claim(name="${schema.metadata.name}")])
    assert fails(old, old[:1])
    assert names(old, app([itself]), "may-delete") == ["shopx"]


class TestOrphaned:
    def test_it_keeps_a_child_only_on_a_kro_that_honours_it(self):
        old, new = app([claim(annotations=ORPHANED)]), app([])
        assert names(old, new, "kept", HONOURING) == ["data"]
        assert not fails(old, new, HONOURING)
        assert not fails(old, old[:1], HONOURING)
        assert "protects nothing" in notes(found(old, new, "will-delete"))
        assert fails(old, new, type(HONOURING)((0, 10, 0)))

    @pytest.mark.parametrize(
        "new",
        [
            app([claim(annotations=ORPHANED, includeWhen=WHEN_ON)], SWITCH, on=False),
            app([claim(name="other", annotations=ORPHANED)], SWITCH),
            app([claim(annotations=ORPHANED)], SWITCH)[:1],
        ],
    )
    def test_added_in_the_same_change_it_comes_too_late(self, new):
        old = app([claim(includeWhen=WHEN_ON)], SWITCH)
        assert "same change" in notes(found(old, new, "will-delete", HONOURING))
        assert fails(old, new, HONOURING)

    @pytest.mark.parametrize("keep", [True, False])
    def test_an_expression_is_worked_out(self, keep):
        policy = {keys.DELETION_POLICY: '${schema.spec.keep ? "Orphaned" : "Delete"}'}
        resources = [claim(annotations=policy, includeWhen=WHEN_ON)]
        new = app(resources, SWITCH, on=False, keep=keep)
        lost = found(app(resources, SWITCH), new, "will-delete", HONOURING)
        assert [finding.subject.name for finding in lost] == ["data"]
        assert ("same change" in notes(lost)) == keep
        assert not fails(app(resources, SWITCH, keep=True), new, HONOURING)


class TestWhatOnlyAClusterKnows:
    BY_UID = claim(name="data-${schema.metadata.uid}")
    BY_STATUS = claim(includeWhen=["${svc.status.loadBalancer.ingress.size() > 0}"])
    SERVICE = node("svc", make("v1", "Service", "svc", spec={"ports": [{"port": 80}]}))

    def test_an_unknown_name_that_is_made_alike_is_the_same(self):
        assert not fails(app([self.BY_UID]), app([self.BY_UID | {"id": "other"}, config()]))

    def test_an_unknown_name_that_is_made_otherwise_may_be_deleted(self):
        old, new = app([self.BY_UID]), app([claim(name="disk-${schema.metadata.uid}")])
        assert names(old, new, "may-delete") == ["<data>"]
        assert fails(old, new)
        assert names(app([claim()]), old, "may-delete") == ["data"]
        assert names(old, app([]), "will-delete") == ["<data>"]

    def test_a_condition_on_a_status(self):
        old = app([self.SERVICE, self.BY_STATUS])
        assert not fails(old, app([self.SERVICE, self.BY_STATUS, config()]))
        assert not fails(old, app([self.SERVICE, claim()]))
        assert names(app([self.SERVICE, claim()]), old, "may-delete") == ["data"]
        assert names(old, app([self.SERVICE]), "may-delete") == ["data"]
        other_service = edited(self.SERVICE, "template.spec.type", "NodePort")
        assert names(old, app([other_service, self.BY_STATUS]), "may-delete") == ["data"]

    def test_a_collection_over_a_run_time_list(self):
        def side(source):
            reference = {"id": "zones", "externalRef": make("v1", "ConfigMap", source)}
            items = [{"zone": '${zones.data.all.split(",")}'}]
            return app([reference, claim(name="${zone}", forEach=items)])

        assert not fails(side("a"), [*side("a")[:1], edited(instance(), "metadata.labels.a", "b")])
        assert names(side("a"), side("b"), "may-delete") == ["<data>"]

    def test_a_spec_change_without_the_rgd(self):
        old = edited(instance(size=1), "metadata.labels", {keys.RGD_NAME: "app"})
        assert names([old], [edited(old, "spec.size", 2)], "may-delete") == ["shop"]
        assert "cannot be listed" in notes(found([old], [], "will-delete"))
        assert fails([old], [])


class TestInstancesOutsideTheRender:
    @pytest.mark.parametrize(
        "resources",
        [
            [config(includeWhen=WHEN_ON)],
            [config(includeWhen=WHEN_ON), claim(name="other")],
            [config(includeWhen=WHEN_ON), claim(includeWhen=WHEN_ON)],
            [config(includeWhen=WHEN_ON), claim(annotations={"a": "${config.data.a}"})],
        ],
    )
    def test_a_graph_change_may_delete(self, resources):
        old = [make_rgd(SWITCH, [config(includeWhen=WHEN_ON), claim()])]
        failing = [f for f in compare(old, [make_rgd(SWITCH, resources)]) if f.fails]
        assert [(f.category, f.rgd, f.resource) for f in failing] == [("may-delete", "app", "data")]

    def test_a_condition_that_goes_deletes_nothing(self):
        old, new = make_rgd(SWITCH, [claim(includeWhen=WHEN_ON)]), make_rgd(SWITCH, [claim()])
        assert {finding.category for finding in compare([old], [new])} == {"compatible"}

    def test_a_name_that_is_read_from_another_resource_is_that_name(self):
        old = make_rgd(None, [config(name="shop"), claim(name="${config.metadata.name}")])
        assert not fails([old], [make_rgd(None, [claim(name="shop")])])

    def test_rendered_instances_decide_the_exit_code(self):
        old, new = app([claim()], SWITCH), app([claim(includeWhen=WHEN_ON)], SWITCH)
        assert [f.resource for f in compare(old, new) if f.category == "may-delete"] == ["data"]
        assert not fails(old, new)


class TestWhileTheChangeLands:
    def test_the_new_graph_meets_the_old_spec(self):
        gated = [claim(includeWhen=["${schema.spec.disk}"])]
        old = app([claim()])
        risky = app(gated, {"disk": "boolean | default=false"}, disk=True)
        assert "old spec" in notes(found(old, risky, "may-delete"))
        assert fails(old, risky)
        assert not fails(old, app(gated, {"disk": "boolean | default=true"}, disk=True))

    def test_new_templates_run_on_the_old_crd(self):
        def side(field):
            resources = [config(includeWhen=[f"${{has(schema.spec.{field})}}"])]
            return app(resources, {field: "string"}, **{field: "a"})

        old, new = side("host"), side("hostname")
        assert "old CRD" in notes(found(old, new, "may-delete"))
        assert [finding.path for finding in found(old, new, "not-applied")] == ["spec.hostname"]

    def test_an_instance_keeps_the_default_that_it_was_created_with(self):
        resources = [claim(includeWhen=WHEN_ON)]
        old, new = (
            app(resources, SWITCH),
            app(resources, SWITCH | {"on": "boolean | default=false"}),
        )
        assert deleted(old, new) == {}
        assert [finding.path for finding in found(old, new, "not-applied")] == ["spec.on"]
        assert list(deleted(app(resources, SWITCH, on=True), new)) == ["data"]

    def test_a_graph_that_hangs_is_breaking(self):
        schema = {"note": "string"}
        old, new = app([config()], schema), app([config(data={"a": "${schema.spec.note}"})], schema)
        assert [finding.path for finding in found(old, new, "breaking")] == ["config.data.a"]


@pytest.mark.parametrize(("name", "count"), [("string(schema.spec.a)", 0), ("schema.spec.b", 1)])
def test_converting_a_string_to_one_renames_nothing(name, count):
    old, new = (
        [make_rgd({"a": "string", "b": "string"}, [claim(name=f"${{{each}}}-data")])]
        for each in (name, "schema.spec.a")
    )
    assert sum(finding.category == "may-delete" for finding in compare(old, new)) == count
