"""A silence that can have no effect is reported."""

import pytest

from tests.cli_support import config_map_py, config_map_yaml
from tests.support import render_folder, write

APP = config_map_py("a")


def silences(folder, files):
    warnings = render_folder(write(folder, {"app.py": APP} | files)).warnings
    assert {each.code for each in warnings} <= {"UNKNOWN_SILENCE"}
    return [
        (each.location.file.rpartition("/")[2], each.location.line, each.fix) for each in warnings
    ]


@pytest.mark.parametrize(
    ("comment", "fix"),
    [
        ("ignore[NO_SCHEMA]", None),
        ("ignore[NO_SCHEMA, MISSING_FIELD] for now", None),
        ("ignored, this is prose", None),
        ("ignore[NO_SHEMA]", "did you mean `NO_SCHEMA`?"),
        ("ignore[NEVER_EQUAL, no_schema]", "did you mean `NO_SCHEMA`?"),
        ("ignore[DUPLICATE_ID]", "remove it from the silence"),
        ("ignore[ZZZ]", "write it as the warning does; `krender explain` lists the codes"),
        ("ignore", "write `# krender: ignore[CODE]`"),
    ],
)
def test_in_a_comment(tmp_path, comment, fix):
    files = {
        "app.py": f"{APP}import _lib",
        "_lib.py": f"x = 1\ny = 2  # krender: {comment}\n",
        "plain.yaml": f"{config_map_yaml('b')}# krender: {comment}\n",
    }
    assert silences(tmp_path, files) == (
        [("_lib.py", 2, fix), ("plain.yaml", 4, fix)] if fix else []
    )


def test_a_docstring_may_show_one(tmp_path):
    assert silences(tmp_path, {"app.py": f'"""Write\n# krender: ignore[CODE]\n"""\n{APP}'}) == []


def test_in_the_settings(tmp_path):
    settings = 'silence = [\n  "NO_SCHEMA",\n  "NEVER_EQUALS",\n]'
    found = silences(tmp_path, {"krender.toml": settings})
    assert found == [("krender.toml", 3, "did you mean `NEVER_EQUAL`?")]
