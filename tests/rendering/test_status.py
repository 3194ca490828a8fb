import json

import pytest

from tests.rendering.graphs import FULL, GRAPHS
from tests.support import composed, expansion_of, refusals, render_text, rgd_in

OLD = {"kro_version": "0.9.2"}


def returning(value, declared="x: str", namespace='"shop"'):
    field = declared.partition(":")[0]
    body = f"""
        ns = simple.Namespace(id="ns", name={namespace})
        web = pod(namespace=ns.metadata.name)
        return Status({field}={value})
    """
    return composed(body, status=declared)


@pytest.mark.parametrize(
    ("code", "source", "settings"),
    [
        ("STATUS_CONSTANT", returning('"x"'), {}),
        ("STATUS_CONSTANT", returning("[]", "x: list[str]"), {}),
        ("STATUS_CONSTANT", returning("Port(name=web.metadata.name)", "x: Port"), {}),
        ("STATUS_SPEC_ONLY", returning("spec.name"), OLD),
        ("STATUS_SPEC_ONLY", returning('cel.constant("x")'), OLD),
        ("STATUS_OVERWRITTEN", returning("web.metadata.name", "state: str"), {}),
        ("STATUS_OVERWRITTEN", returning("[web.metadata.name]", "conditions: list[str]"), {}),
        (
            "STATUS_OVERWRITTEN",
            returning('[Condition(type="A")]', "conditions: list[Condition]"),
            OLD,
        ),
        (
            "DUPLICATE_CONDITION",
            returning('[Condition(type="A")] * 2', "conditions: list[Condition]"),
            {},
        ),
        ("TYPE_MISMATCH", returning("web.status.readyReplicas"), {}),
        ("OPTIONAL_UNGUARDED", returning("spec.host"), {}),
        *(
            ("HOIST_WEAKENED_STATUS_FIELD", returning(value, namespace=name), settings)
            for value in ("ns.metadata.name", 'f"web.{ns.metadata.name}.svc"')
            for name in ('"shop"', "spec.name")
            for settings in ({}, OLD)
        ),
    ],
)
def test_a_field_that_kro_cannot_carry_is_refused_by_name(tmp_path, code, source, settings):
    found = refusals(tmp_path, source, **settings)[0]
    field = source.partition("class Status(Model):\n    ")[2].partition(":")[0]
    assert (found.code, found.path.split(".")[1]) == (code, field)
    assert found.source_line().startswith("return Status(")


@pytest.mark.parametrize(
    ("source", "settings", "wanted"),
    [
        (returning('cel.constant("x")'), {}, "x"),
        (returning("spec.name"), {}, "app"),
        (returning("web.metadata.namespace"), OLD, "shop"),
        (returning('f"{web.metadata.name}.{ns.metadata.name}"'), OLD, "app.shop"),
        (returning("spec.host", "x: str | None = None"), {}, None),
        (returning("None", "x: str | None = None"), OLD, None),
        (returning('[Condition(type="A")]', "conditions: list[Condition]"), {}, None),
    ],
)
def test_the_near_misses_are_carried(tmp_path, source, settings, wanted):
    assert expansion_of(render_text(tmp_path, source, **settings)).status.get("x") == wanted


def test_the_refusal_of_a_constant_names_the_way_out(tmp_path):
    assert "cel.constant" in refusals(tmp_path, returning('"x"'))[0].fix


def test_a_counter_left_out_at_zero_makes_ready_false_and_not_missing(tmp_path):
    objects = render_text(tmp_path, composed(**GRAPHS["status"], spec=FULL))
    web = {"apiVersion": "apps/v1", "kind": "Deployment", "status": {}}
    web["metadata"] = {"name": "one", "namespace": "home", "generation": 1}
    status = expansion_of(objects, [web]).status
    assert (status["ready"], status["ratio"], status["version"]) == (False, 0, 3)


def test_a_model_that_is_none_is_left_out_whole(tmp_path):
    source = returning("Port(name=web.metadata.name) if spec.on else None", "x: Port | None")
    assert expansion_of(render_text(tmp_path, source)).status == {}


def test_statuses_returned_from_branches_are_merged(tmp_path):
    body = """
        web = pod()
        if spec.on:
            return Status(x=web.metadata.name)
        return Status(x="off")
    """
    for on, wanted in ((True, "app"), (False, "off")):
        objects = render_text(tmp_path, composed(body, status="x: str", spec={"on": on}))
        assert expansion_of(objects).status == {"x": wanted}


def test_a_path_that_returns_no_status_is_refused(tmp_path):
    body = "if spec.on:\n    return Status(x=pod().metadata.name)"
    assert refusals(tmp_path, composed(body, status="x: str"))[0].code == "TYPE_MISMATCH"


def test_the_rgd_says_which_types_kro_will_infer(tmp_path):
    source = returning("sorted(p.number for p in spec.ports)", "x: list[int]")
    notes = rgd_in(render_text(tmp_path, source))["metadata"]["annotations"]
    wanted = {"x": {"type": "array", "items": {"type": "integer"}}}
    assert json.loads(notes["krender.dev/status-types"]) == wanted


def test_a_flag_left_out_when_false_reads_as_false(tmp_path):
    objects = render_text(tmp_path, returning("web.spec.paused", "x: bool"))
    web = {"apiVersion": "apps/v1", "kind": "Deployment", "status": {}}
    web["metadata"] = {"name": "app", "namespace": "shop", "generation": 1}
    assert expansion_of(objects, [web]).status == {"x": False}
