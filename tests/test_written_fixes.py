"""What `check` tells the author of a hand-written RGD to do."""

import pytest

from tests.rgd_support import config_map, instance_of
from tests.written_cases import cm, field, graph, looped, value
from tests.written_support import diagnostics


@pytest.mark.parametrize(
    ("definition", "advice"),
    [
        (field("string | default = a"), "remove the spaces round `=`"),
        (field("string | default='a b'"), "double quotes"),
        (field("string | required"), "write `required=true`"),
        (field("string | default=a | required=true"), "write one `|`"),
        (field("boolean | default=yes"), "write `true` or `false`"),
        (field("[]string | default=[a]"), 'as in `["a"]`'),
        (value("${schema.spec.a-b}", spec={"a-b": "string | default=a"}), "`a__dash__b`"),
        (value("${schema.spec.y}", spec={"true": "string | default=a"}), "quote `y`"),
        (cm(name="${n}", forEach=[{"false": '${["a"]}'}]), "put it in quotes"),
        (value('${schema.spec.labels.map(k, k).distinct().join(",")}'), "sort the keys"),
        (value('${cel.bind(x, ",", schema.spec.labels.map(k, k).join(x))}'), "sort the keys"),
        (graph(looped(config_map("a"), readyWhen=["${each.?immutable}"])), "`.orValue(false)`"),
        (graph(config_map("a")) | {"kind": "ResourceGraphDefintion"}, "`ResourceGraphDefinition`"),
    ],
)
def test_the_fix_names_the_slip(tmp_path, definition, advice):
    assert any(advice in each.fix for each in diagnostics(tmp_path, [definition]))


@pytest.mark.parametrize(("length", "codes"), [(63, []), (64, ["INVALID_NAME"])])
def test_an_instances_name_must_fit_in_a_label(tmp_path, length, codes):
    objects = [definition := value("a"), instance_of(definition, name="a" * length)]
    assert [each.code for each in diagnostics(tmp_path, objects)] == codes


def test_a_limit_is_told_in_words(tmp_path):
    found = diagnostics(tmp_path, [graph(kind="web") | {"metadata": {"name": "a" * 64}}])
    assert {each.message for each in found} == {"this is malformed", "this has over 63 characters"}
