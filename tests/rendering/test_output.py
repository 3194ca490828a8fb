"""Order, waves and the annotations that Argo CD and Flux read."""

import pytest

from krender.core.diagnostics import RenderError
from tests.rendering.graphs import GRAPHS, WIDGET
from tests.support import composed, refusals, render_folder, render_text, write

CONFIG = '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "plain"}}'


def notes(obj):
    return {
        key.rpartition("/")[2]: value
        for key, value in obj["metadata"].get("annotations", {}).items()
    }


def test_order_waves_and_sync_options(tmp_path):
    after = f'instance(app, "one", namespace="home", spec={{}})\nmanifest({CONFIG})'
    source = composed(**GRAPHS["composed"], after=after)
    objects = render_text(write(tmp_path, {"crd.yaml": WIDGET}), source)
    kept, rgd = "Prune=false,Delete=false", "ResourceGraphDefinition"
    assert [
        (x["kind"], *map(notes(x).get, ("sync-wave", "sync-options", "prune"))) for x in objects
    ] == [
        ("Namespace", "-20", kept, "disabled"),
        ("Namespace", "-20", kept, "disabled"),
        ("CustomResourceDefinition", "-15", None, None),
        (rgd, "-10", f"{kept},ServerSideApply=true", "disabled"),
        (rgd, "-9", f"{kept},ServerSideApply=true", "disabled"),
        ("ConfigMap", None, None, None),
        ("App", "0", "SkipDryRunOnMissingResource=true", None),
    ]
    assert (
        notes(objects[0])["compare-options"]
        == notes(objects[3])["compare-options"]
        == "IgnoreExtraneous"
    )


def test_wave_overrides_and_carries_the_instance_along(tmp_path):
    after = f'instance(app, "one", spec={{}})\nmanifest({CONFIG}, wave=-1)'
    objects = render_text(tmp_path, composed("pod()", options="wave=3", after=after))
    assert [notes(each)["sync-wave"] for each in objects] == ["3", "-1", "4"]


def instance_with(arguments):
    return composed("pod()", after=f"instance(app, {arguments}, spec={{}})")


def with_sync_option(option):
    return instance_with(f'"one", annotations={{"argocd.argoproj.io/sync-options": "{option}"}}')


@pytest.mark.parametrize(
    ("code", "mistake", "near_miss"),
    [
        ("WAVE_ORDER", instance_with('"one", wave=-10'), instance_with('"one", wave=-9')),
        ("INVALID_WAVE", instance_with('"one", wave="1"'), instance_with('"one", wave=1')),
        ("INVALID_NAME", instance_with(repr("a" * 64)), instance_with(repr("a" * 63))),
        (
            "INVALID_VALUE",
            instance_with('"a", labels={"a": "b c"}'),
            instance_with('"a", labels={"a": ""}'),
        ),
        ("UNKNOWN_ARGUMENT", instance_with('"one", id="x"'), instance_with('"one"')),
        (
            "INSTANCE_SERVER_SIDE",
            with_sync_option("ServerSideApply=true"),
            with_sync_option("Prune=false"),
        ),
        (
            "INVALID_NAME",
            composed("pod()").replace("example.com/", "apps/"),
            composed("pod()").replace("example.com/", ""),
        ),
        (
            "INVALID_NAME",
            composed("pod()", options='name="A"'),
            composed("pod()", options='name="a.b"'),
        ),
        (
            "INVALID_COMPOSITION",
            composed("pod()").replace(" -> None", ""),
            composed("pod()").replace(", meta: Metadata", ""),
        ),
        ("OUTSIDE_COMPOSITION", composed("pass", after="pod()"), composed("pod()", after="")),
        (
            "DUPLICATE_OBJECT",
            composed("pod()", after=f"manifest({CONFIG})\n" * 2),
            composed("pod()", after="publish(app)"),
        ),
        (
            "UNKNOWN_FIELD",
            composed("pod()", after=f"manifest({CONFIG} | {{'dat': {{}}}})"),
            composed("pod()", after=f"manifest({CONFIG} | {{'data': None}})"),
        ),
        (
            "MISSING_FIELD",
            composed("pod()", after="manifest({'kind': 'Secret'})"),
            composed("pod()", after=f"manifest({CONFIG})"),
        ),
        ("NOTHING_RENDERED", "import krender", f"import krender\nkrender.manifest({CONFIG})"),
    ],
    ids=lambda value: value if value.isupper() else "",
)
def test_refusals(tmp_path, code, mistake, near_miss):
    assert refusals(tmp_path, mistake)[0].code == code
    assert render_text(tmp_path, near_miss)


def test_two_instances_cannot_manage_one_child(tmp_path):
    def source(namespace):
        both = (
            f'instance(app, "{n}", namespace="{s}", spec={{}})'
            for n, s in (("a", "x"), ("b", namespace))
        )
        return composed("pod()", after="\n".join(both))

    assert refusals(tmp_path, source("x"))[0].code == "DUPLICATE_OBJECT"
    assert len(render_text(tmp_path, source("y"))) == 3


def test_a_warning_can_be_made_an_error_or_silenced(tmp_path):
    line = 'same = spec.size == "large"'
    write(tmp_path, {"app.py": composed(f"{line}\npod()")})
    assert [each.code for each in render_folder(tmp_path).warnings] == ["NEVER_EQUAL"]
    with pytest.raises(RenderError, match="NEVER_EQUAL"):
        render_folder(tmp_path, strict=True)
    assert render_text(
        tmp_path, composed(f"{line}  # krender: ignore[NEVER_EQUAL]\npod()"), strict=True
    )
    write(tmp_path, {"krender.toml": 'silence = ["NEVER_EQUAL"]'})
    assert render_text(tmp_path, composed(f"{line}\npod()"), strict=True)


def test_parameters_come_from_outside_and_an_unread_one_warns(tmp_path):
    write(tmp_path, {"app.py": composed('pod(image=parameter("image", "default"))')})
    given = render_folder(tmp_path, parameters={"image": "a=b"})
    assert ('"image": "a=b"' in repr(given.objects).replace("'", '"'), given.warnings) == (True, ())
    (warning,) = render_folder(tmp_path, parameters={"imag": "x"}).warnings
    assert (warning.code, warning.fix) == ("UNUSED_PARAMETER", "did you mean `image`?")
