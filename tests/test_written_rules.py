"""kro's rules on hand-written RGDs: each mistake gives one diagnostic, and its near miss none."""

import pytest

from krender.core.diagnostics import Location, Problems, RenderError
from krender.core.options import Settings
from krender.rgd.written import written_graph
from krender.schemas.catalog import Catalog
from tests.rgd_support import config_map, deployment, instance_of, obj, rgd
from tests.support import render_folder
from tests.written_cases import CASES, INNER, OMITTING, USES_OF_INNER, graph, looped, status, value
from tests.written_mutations import MUTATIONS, mutants
from tests.written_support import accepted_samples, diagnostics, errors, samples, stand_ins


def said(found):
    return "; ".join(f"{each.code} at {each.path}" for each in found)


@pytest.mark.parametrize("name", CASES)
def test_case(tmp_path, name):
    case = CASES[name]
    found = diagnostics(tmp_path, [case.rgd], kro_version=case.versions[-1])
    assert said(found) == case.said
    assert all((each.severity == "warning") == (case.verdict == "works") for each in found)


@pytest.mark.parametrize("name", OMITTING)
def test_omit_with_its_gate(tmp_path, name):
    found = diagnostics(tmp_path, [OMITTING[name].rgd], feature_gates=["CELOmitFunction"])
    assert said(found) == OMITTING[name].said


@pytest.mark.parametrize(
    ("definition", "version", "expected"),
    [
        (status(a="${schema.spec.name}"), "0.9.2", "KRO_TOO_OLD at schema.status.a"),
        (status(a="${cm.kind}"), "0.9.2", ""),
        (graph(config_map("graphengine")), "0.10.0", "RESERVED_ID at graphengine.id"),
        (value("a ${b"), "0.10.0", "CEL_SYNTAX at cm.data.k"),
        (graph(plural="demos"), "0.9.4", "KRO_TOO_OLD at schema.plural"),
        (graph(plural="demos"), "0.10.0", ""),
    ],
)
def test_older_and_newer_targets(tmp_path, definition, version, expected):
    assert said(errors(tmp_path, [definition], kro_version=version)) == expected


BROKEN = """\
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: {name: web}
spec:
  schema:
    apiVersion: v1
    kind: Web
    spec:
      size: int  # SIMPLESCHEMA_INVALID
      port: integer | default=0 minimum=1  # SIMPLESCHEMA_INVALID
      name: string | required=true
    status:
      ip: ${svc.spec.clusterIp}  # CEL_UNKNOWN_FIELD
  resources:
    - id: script
      readywhen: []  # UNKNOWN_FIELD
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: "${schema.spec.size.anything}"}
        data:
          run.sh: |
            echo ${schema.spec.name}

            cd ${HOME}  # CEL_UNKNOWN_NAME
            echo ${schema.spec.port}  # CEL_TYPE
    - id: svc
      template:
        apiVersion: v1
        kind: Service
        metadata: {name: a}
        spec:
          ports:
            - {name: a, port: 80}
            - {name: a, port: 81}
    - id: secret
      template:
        apiVersion: v1
        kind: Secret
        metadata: {name: a}
        stringData:
          pin: 424242  # TYPE_MISMATCH
"""


def test_every_problem_comes_at_once_at_its_own_line_and_none_twice(tmp_path):
    found = errors(tmp_path, BROKEN)
    lines = enumerate(BROKEN.splitlines(), 1)
    marked = [(number, line.partition("# ")[2]) for number, line in lines if "# " in line]
    assert sorted((each.location.line, each.code) for each in found) == marked
    assert "424242" not in "".join(map(str, found))
    assert '${"${"}' in next(each.fix for each in found if "HOME" in each.message)


def test_deployment_mistakes_come_with_them_once_the_spec_is_sound(tmp_path):
    text = BROKEN.replace("size: int ", "size: object ").replace("default=0", "default=1")
    found = {each.location.line: each.code for each in errors(tmp_path, text)}
    assert (found[25], found[35]) == ("CEL_UNKNOWN_NAME", "DUPLICATE_PORT")


def test_written_graph_raises_the_errors_and_hands_over_the_warnings(tmp_path):
    where, warnings = Location("app.py", 3), Problems()
    found = written_graph(value("a ${b"), where, Catalog(), Settings(tmp_path), warnings)
    assert [*found.resources] == ["cm"] and [x.code for x in warnings.found] == ["LATER_KRO_BREAKS"]
    with pytest.raises(RenderError) as caught:
        written_graph(value(1), where, Catalog(), Settings(tmp_path))
    assert [(x.code, x.location) for x in caught.value.diagnostics] == [("TYPE_MISMATCH", where)]


def using(kind="Demo", spec=None, **options):
    used = obj(kind, "a", api_version="example.com/v1", spec=spec or {})
    return {"id": "inner", "template": used, **options}


def test_a_kind_with_no_schema_is_unchecked_and_one_with_a_schema_is_not(tmp_path):
    outer = rgd(
        using(spec={"any": "${1}"}, readyWhen=["${inner.status.ready}"]),
        looped(config_map("cm"), "${inner.status.names}", includeWhen=["${inner.status.?on}"]),
        kind="Outer",
    )
    assert [each.code for each in diagnostics(tmp_path, [outer])] == ["NO_SCHEMA"]
    assert {each.code for each in errors(tmp_path, [outer, *stand_ins([outer])])} == {"CEL_TYPE"}


@pytest.mark.parametrize(("spec", "ready", "expected"), USES_OF_INNER)
def test_another_rgds_kind_has_its_spec_and_its_inferred_status(tmp_path, spec, ready, expected):
    outer = rgd(using(spec=spec, readyWhen=[f"${{{ready}}}"]), kind="Outer")
    assert said(diagnostics(tmp_path, [outer, INNER])) == expected


def test_rgds_that_use_each_other_and_their_own_kind_come_to_an_end(tmp_path):
    first = rgd(using("Other"), status={"a": "${inner.status.b}"})
    second = rgd(using(), kind="Other", status={"b": "${inner.status.a}"})
    found = errors(tmp_path, [first, second, instance_of(first)])
    assert [each.code for each in found] == ["DEPENDENCY_CYCLE"]
    own = rgd(using())
    assert said(diagnostics(tmp_path, [own, instance_of(own)])) == "RGD_MAY_FAIL at inner.kind"


def test_two_kinds_cannot_share_a_plural(tmp_path):
    twin = rgd(kind="DEMO") | {"metadata": {"name": "twin"}}
    assert said(errors(tmp_path, [rgd(), twin])) == "DUPLICATE_OBJECT at schema.kind"
    assert errors(tmp_path, [rgd(), rgd(kind="Other")]) == []


_FIELDS = {
    "name": 'string | required=true pattern="^[a-z]+$"',
    "size": 'string | enum="s,l" default=s',
    "count": 'integer | minimum=1 validation="self != 7"',
    "tags": "[]string | uniqueItems=true",
}


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"name": "a", "size": None, "count": 1, "tags": ["a", "b"]}, ""),
        ({"count": 1}, "MISSING_FIELD at spec.name"),
        ({"name": "A", "count": 1}, "INVALID_VALUE at spec.name"),
        ({"name": "a", "count": 1, "size": "m"}, "INVALID_VALUE at spec.size"),
        ({"name": "a", "count": 0}, "INVALID_VALUE at spec.count"),
        ({"name": "a", "count": 7}, "INVALID_VALUE at spec.count"),
        ({"name": "a", "count": "1"}, "TYPE_MISMATCH at spec.count"),
        ({"name": "a", "count": 1, "tags": ["a", "a"]}, "INVALID_VALUE at spec.tags[1]"),
        ({"name": "a", "count": 1, "nam": "a"}, "UNKNOWN_FIELD at spec.nam"),
        ({"name": "a"}, "INSTANCE_HANGS at app.spec.replicas"),
    ],
)
def test_an_instance_is_checked_against_its_rgd(tmp_path, spec, expected):
    definition = rgd(deployment(replicas="${schema.spec.count}"), spec=_FIELDS)
    found = diagnostics(tmp_path, [definition, instance_of(definition, spec)])
    assert said(x for x in found if x.code != "SPEC_FIELD_UNGUARDED") == expected


@pytest.mark.parametrize("mode", ["kro", "direct"])
def test_an_rgd_and_its_instance_are_still_passed_through(tmp_path, mode):
    objects = [value("${schema.spec.name}"), instance_of(rgd(), {"name": "a"})]
    assert diagnostics(tmp_path, objects, mode=mode) == []
    rendered = render_folder(tmp_path, mode=mode).objects
    assert [(x["kind"], x["spec"]) for x in rendered] == [(x["kind"], x["spec"]) for x in objects]


def test_a_warning_is_silenced_at_its_line(tmp_path):
    text = BROKEN[: BROKEN.index("      size")] + "      a: string\n  resources:\n"
    text += "  - {id: a, template: {apiVersion: v1, kind: Secret, metadata: {name: '${schema.spec.a}'}}}"  # noqa: E501
    assert said(diagnostics(tmp_path, text)) == "SPEC_FIELD_UNGUARDED at schema.spec.a"
    text = text.replace("a: string", "a: string  # krender: ignore[SPEC_FIELD_UNGUARDED]")
    assert diagnostics(tmp_path, text, strict=True) == []


def test_kros_samples_get_kros_verdicts(tmp_path, shared_data):
    differing = {}
    for file, accepted in samples(shared_data).items():
        if bool(found := errors(tmp_path, file.read_text())) == accepted:
            differing[file.name] = [each.code for each in found]
    assert differing == {"core-dns.yaml": ["YAML_DUPLICATE_KEY"]}  # a live test shows that mistake


def test_no_mutation_leaves_an_error_without_a_field_and_a_fix(tmp_path, shared_data):
    small = {k: x for k, x in accepted_samples(shared_data).items() if k.startswith("test/")}
    found = [
        x for *_, rgd in mutants(small, 2 * len(MUTATIONS), 0) for x in errors(tmp_path, [rgd])
    ]
    assert len(found) > len(MUTATIONS) and all(x.path and x.fix and x.location for x in found)
