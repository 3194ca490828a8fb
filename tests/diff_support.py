"""Small graphs, and short views of a diff."""

from krender.core import keys
from krender.diff.compare import compare
from krender.diff.context import Target
from tests.diff_cases import CLAIM_SPEC, make, make_rgd

HONOURING = Target((0, 10, 0), frozenset({"DeletionPolicy"}))
ORPHANED = {keys.DELETION_POLICY: "Orphaned"}


def node(id, template, annotations=None, **options):
    if annotations:
        template["metadata"]["annotations"] = annotations
    return {"id": id, "template": template} | options


def claim(id="data", name="data", **options):
    return node(id, make("v1", "PersistentVolumeClaim", name, spec=CLAIM_SPEC), **options)


def config(id="config", name="config", data=None, **options):
    return node(id, make("v1", "ConfigMap", name, data=data or {"a": "b"}), **options)


def instance(name="shop", kind="App", namespace="ns", group="example.com", **spec):
    return make(f"{group}/v1", kind, name, namespace, spec=spec)


def app(resources, schema=None, **spec):
    """An RGD and one instance."""
    return [make_rgd(schema, resources), instance(**spec)]


def found(old, new, category, target=None):
    """The findings of a category, without those about instances outside the render."""
    return [f for f in compare(old, new, target) if f.category == category and not f.rgd]


def names(old, new, category, target=None):
    return [finding.subject.name for finding in found(old, new, category, target)]


def fails(old, new, target=None):
    return any(finding.fails for finding in compare(old, new, target))


def notes(findings):
    return " ".join(note for finding in findings for note in finding.notes)
