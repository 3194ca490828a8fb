"""What diff says will be deleted, against what the real kro prunes."""

import base64

import pytest

from krender.diff.compare import compare
from krender.diff.context import Target
from tests.cluster import condition, unique, wait_until
from tests.diff_cases import edited, make, make_rgd
from tests.diff_support import ORPHANED, claim, config, instance, node
from tests.live.diff_support import remove, version_of

KINDS = ("ConfigMap", "PersistentVolumeClaim", "Secret", "Namespace")


class Project:
    """One RGD with its instances, in a Namespace of its own."""

    def __init__(self, kro):
        self.kro, self.name = kro, kro.create_namespace(unique("prunes"))
        self.group = f"{self.name}.example.com"

    def rgd(self, schema, resources):
        return make_rgd(schema, resources, name=self.name, group=self.group)

    def instance(self, name="shop", **spec):
        return instance(name, namespace=self.name, group=self.group, **spec)

    def sync(self, objects):
        for obj in objects:
            self.kro.wait_ready(self.kro.apply(obj))

    def children(self):
        """The uid of each child that is not on its way out."""
        selector = f"kro.run/instance-group={self.group}"
        return {
            (kind, obj["metadata"]["name"]): obj["metadata"]["uid"]
            for kind in KINDS
            for obj in self.kro.list("v1", kind, labels=selector)
            if "deletionTimestamp" not in obj["metadata"]
        }

    def lost_since(self, before):
        now = self.children()
        return {name for name, uid in before.items() if now.get(name) != uid}

    def predicted(self, old, new, category):
        findings = compare(old, new, Target(version_of(self.kro)))
        listed = (f.subject for f in findings if f.category == category and not f.rgd)
        return {(subject.kind, subject.name) for subject in listed if subject.kind in KINDS}

    def wait_for_prune(self, before, canary):
        """A pass that has pruned the canary and then reported Ready has pruned all it will."""
        wait_until(lambda: canary in self.lost_since(before), what=f"the end of {canary}")
        for each in self.kro.list(f"{self.group}/v1", "App"):
            self.kro.wait_ready(each)
        return self.lost_since(before)

    def close(self):
        instances = self.kro.list(f"{self.group}/v1", "App")
        for each in instances:
            self.kro.delete(each, wait=True)
        remove(self.kro, [self.rgd(None, [])])
        self.kro.delete("v1", "Namespace", self.name)


@pytest.fixture
def project(kro):
    made = Project(kro)
    yield made
    made.close()


@pytest.mark.every_kro
def test_will_delete_is_what_kro_prunes(project):
    schema = {
        "cache": "boolean | default=true",
        "logs": "boolean | default=true",
        "suffix": "string",
        "zones": "[]string",
    }
    common = [
        config("stays", "stays"),
        config("cache", "cache", includeWhen=["${schema.spec.cache}"]),
        config("reader", "reader", {"a": "${cache.data.a}"}),
        config("logs", "logs", includeWhen=["${schema.spec.logs}"]),
        claim("named", "named-${schema.spec.suffix}"),
        config("zones", "zone-${zone}", forEach=[{"zone": "${schema.spec.zones}"}]),
    ]
    hoisted = make("v1", "Namespace", unique("hoisted"))
    before_only = [
        claim("dropped", "dropped"),
        config("oldId", "same-object"),
        node("ns", hoisted),
        node("key", make("v1", "Secret", "key", stringData={"a": "1", "b": "2"})),
    ]
    after_only = [
        config("newId", "same-object"),
        node("key", make("v1", "Secret", "key", stringData={"a": "1"})),
    ]
    old = [
        project.rgd(schema, [*common, *before_only]),
        project.instance(suffix="a", zones=["a", "b", "c"]),
    ]
    new = [
        project.rgd(schema | {"logs": "boolean | default=false"}, [*common, *after_only]),
        project.instance(suffix="b", zones=["c", "a"], cache=False),
    ]
    project.sync(old)
    before = project.children()
    project.sync(new)
    lost = project.wait_for_prune(before, ("ConfigMap", "zone-b"))
    assert lost == project.predicted(old, new, "will-delete")
    assert len(lost) == 6
    assert project.predicted(old, new, "may-delete") == set()
    ignored = {f.path for f in compare(old, new) if f.category == "not-applied"}
    assert ignored == {"spec.logs", "stringData.b"}
    assert project.kro.get(new[1])["spec"]["logs"] is True
    secret = project.kro.get("v1", "Secret", "key", project.name)
    assert base64.b64decode(secret["data"]["b"]) == b"2"


def test_a_renamed_instance_loses_its_children(project):
    rgd = project.rgd(None, [claim(), config()])
    old, new = [rgd, project.instance("shop")], [rgd, project.instance("store")]
    project.sync(old)
    before = project.children()
    project.kro.delete(old[1], wait=True)
    project.sync(new)
    assert project.children().keys() == before.keys()
    assert project.lost_since(before) == project.predicted(old, new, "will-delete") == before.keys()


def test_the_new_graph_prunes_for_the_old_spec(project):
    old = [project.rgd(None, [claim()]), project.instance()]
    gated = [claim(includeWhen=["${schema.spec.disk}"])]
    new = [project.rgd({"disk": "boolean | default=false"}, gated), project.instance(disk=True)]
    project.sync(old)
    before = project.children()
    project.sync(new[:1])
    lost = project.wait_for_prune(before, ("PersistentVolumeClaim", "data"))
    assert lost == project.predicted(old, new, "may-delete")


def test_a_graph_that_is_refused_as_breaking_still_prunes(project):
    def side(field, *more):
        gated = config("route", "route", includeWhen=[f"${{has(schema.spec.{field})}}"])
        return [
            project.rgd({field: "string"}, [config(), gated, *more]),
            project.instance(**{field: "a"}),
        ]

    kro, old, new = project.kro, side("host", claim()), side("hostname")
    project.sync(old)
    before = project.children()
    kro.wait(kro.apply(new[0]), until=lambda rgd: condition(rgd, "KindReady")["status"] == "False")
    kro.patch("v1", "ConfigMap", "config", project.name, body={"data": {"a": "drift"}})
    lost = project.wait_for_prune(before, ("PersistentVolumeClaim", "data"))
    assert project.predicted(old, new, "will-delete") == {("PersistentVolumeClaim", "data")}
    assert project.predicted(old, new, "may-delete") == {("ConfigMap", "route")}
    assert lost == {("PersistentVolumeClaim", "data"), ("ConfigMap", "route")}


@pytest.mark.every_kro
def test_orphaned_protects_nothing(project):
    # As one expression, since kro 0.9.4 refuses the annotation where it can see it.
    marked = edited(claim(), "template.metadata.annotations", f"${{{ORPHANED}}}")
    old = [project.rgd(None, [marked, config()]), project.instance()]
    new = [project.rgd(None, [config()]), project.instance()]
    project.sync(old)
    before = project.children()
    project.sync(new)
    lost = project.wait_for_prune(before, ("PersistentVolumeClaim", "data"))
    assert lost == project.predicted(old, new, "will-delete")
    assert "protects nothing" in compare(old, new)[0].notes[0]
