"""A file that the parent compiled ahead behaves as one that the child compiles."""

import warnings

import pytest

from krender.core.diagnostics import RenderError
from krender.load import ahead
from tests.cli_support import config_map_py, write
from tests.support import composed, render_folder

SOURCES = {  # and whether it is compiled ahead
    "composition": (composed("if spec.on: config('a', {'k': ' '.join({'b', 'a'})})"), True),
    "failure": ("import krender\n\ndef f():\n    return 1 / 0\nf()", True),
    "standard-name": ("import krender\ndef f():\n    from calendar import x", True),
    "latin-1": (b"# coding: latin-1\r\n" + config_map_py("a", "'\xe9'").encode("latin-1"), True),
    "syntax-error": ("import krender\nx = (", False),
    "late-syntax-error": ("import krender\ndef f():\n    nonlocal x", False),
    "syntax-warning": (config_map_py("a", "str(1 is 1) + '\\d'"), False),
    "large": (config_map_py("a") + "#" * 40_000, False),
}


def outcome(folder):
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            found = render_folder(folder).objects
        except RenderError as error:
            found = error.diagnostics
    return found, [(str(each.message), each.lineno) for each in warned]


@pytest.mark.parametrize("name", SOURCES)
def test_the_outcome_is_the_same(tmp_path, monkeypatch, name):
    source, is_ahead = SOURCES[name]
    entry = write(tmp_path, {"app.py": source, "calendar.py": "x = 1"}) / "app.py"
    expected = outcome(tmp_path)
    prepared = ahead.compile_ahead([entry], tmp_path)
    assert bool(prepared) == is_ahead
    for file, each in prepared.items():
        monkeypatch.setitem(ahead.RECEIVED, file, each)
    assert (outcome(tmp_path), ahead.RECEIVED) == (expected, {})
