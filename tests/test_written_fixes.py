"""What `check` tells the author of a hand-written RGD to do."""

import pytest

from tests.rgd_support import config_map
from tests.written_cases import field, graph, value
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
        (graph(config_map("a")) | {"kind": "ResourceGraphDefintion"}, "`ResourceGraphDefinition`"),
    ],
)
def test_the_fix_names_the_slip(tmp_path, definition, advice):
    assert advice in diagnostics(tmp_path, [definition])[0].fix
