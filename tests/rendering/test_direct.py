import pytest

from tests.rendering.graphs import FULL, GRAPHS
from tests.support import children_in, composed, refusals, render_text

WAVE = "argocd.argoproj.io/sync-wave"


def direct(tmp_path, body, **more):
    return render_text(tmp_path, composed(body, **more), mode="direct")


def waves(objects):
    return [(each["metadata"]["name"], each["metadata"]["annotations"][WAVE]) for each in objects]


def test_children_come_in_waves_after_their_namespace(tmp_path):
    body = """
        home = simple.Namespace(id="ns", name="shop").metadata.name
        z = config("z", {"k": spec.name}, namespace=home)
        y = config("y", {"k": z.data["k"]}, namespace=home)
        web = pod(namespace=home, depends_on=[y])
        config("other", include_when=spec.on)
        return Status(ready=web.status.readyReplicas > 0)
    """
    objects = direct(tmp_path, body, status="ready: bool")
    assert waves(objects) == [("shop", "-20"), ("z", "0"), ("y", "1"), ("app", "2")]
    assert objects[2]["data"] == {"k": "app"}
    assert "${" not in repr(objects)
    assert "depends-on" not in repr(objects)


@pytest.mark.parametrize("name", ["optionals", "loops", "text", "kinds"])
def test_it_gives_the_objects_that_kro_would_make(tmp_path, name):
    def bare(objects):
        found = [{**each, "metadata": {**each["metadata"], "annotations": 0}} for each in objects]
        return sorted(found, key=lambda each: (each["kind"], each["metadata"]["name"]))

    source = composed(**GRAPHS[name], spec=FULL)
    by_kro = [each for made in children_in(render_text(tmp_path, source)).values() for each in made]
    assert bare(render_text(tmp_path, source, mode="direct")) == bare(by_kro)


def test_a_nested_instance_is_replaced_by_its_children(tmp_path):
    body = (
        'own = instance(inner, "x", id="own", spec={"name": "in"})\nconfig("a", depends_on=[own])'
    )
    objects = direct(tmp_path, body, before=GRAPHS["composed"]["before"])
    assert waves(objects) == [("x-in", "-20"), ("in", "0"), ("a", "1")]


def test_with_no_namespace_the_children_have_none(tmp_path):
    (child,) = direct(tmp_path, "pod()", after='instance(app, "one", spec={})')
    assert "namespace" not in child["metadata"]


def test_an_orphaned_child_is_never_pruned(tmp_path):
    (child,) = direct(tmp_path, 'config("a", deletion_policy="Orphaned")')
    notes = child["metadata"]["annotations"]
    assert notes["argocd.argoproj.io/sync-options"] == "Prune=false,Delete=false"
    assert "kro.run/deletion-policy" not in notes


@pytest.mark.parametrize(
    ("body", "reference"),
    [
        ('pod(image=simple.Service(id="svc", name="s").spec.clusterIP)', "svc.spec.clusterIP"),
        ('config("a", include_when=pod().status.readyReplicas > 0)', "app.status"),
        (
            'pod(image=external("e", api_version="v1", kind="ConfigMap", name="e").data["k"])',
            "e.data",
        ),
        ("pod(image=meta.uid)", "metadata.uid"),
    ],
)
def test_what_only_a_cluster_can_answer_is_refused_by_name(tmp_path, body, reference):
    assert render_text(tmp_path, composed(body))
    (found,) = refusals(tmp_path, composed(body), mode="direct")
    assert found.code == "DIRECT_MODE_RUNTIME_VALUE"
    assert reference in found.message
