"""Every import follows the order of the table in docs/architecture.md."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "renderer" / "krender"
TABLE = (ROOT / "docs" / "architecture.md").read_text().partition("| Under `renderer")[2]
ORDER = re.findall(r"(?m)^\| `(\w+)", TABLE.partition("\n\n")[0])
# ruff keeps imports in these forms, and parsing the package would take a second.
IMPORT = re.compile(
    r"(?m)^ *(?:from (krender[\w.]*|\.[\w.]*) import (\([^)]*|.*)|import (krender\S*))"
)

# By file, the part that it may import from a later row.
EXCEPTIONS = {
    # Code is rewritten as it loads, or ahead of that in the idle parent.
    ("load/hook.py", "trace"),
    ("load/ahead.py", "trace"),
    # The child process is forked to run the pipeline.
    ("load/worker.py", "pipeline"),
    # The tracer makes symbolic models, and a model's field may be symbolic.
    ("trace/attributes.py", "authoring.models"),
    ("trace/fitting.py", "authoring.models"),
    ("trace/models.py", "authoring.models"),
    ("trace/running.py", "authoring.models"),
    ("trace/running.py", "authoring.compositions"),
    # Public names, which are loaded on first use.
    ("__init__.py", "integrations"),
    ("__init__.py", "testing"),
}


def imported(source):
    """Dotted names below the package. A public name is `__init__`'s."""
    for module, names, whole in IMPORT.findall(source):
        assert not module.startswith("."), "write the import from `krender`"
        words = re.findall(r"\w+", names.partition("#")[0])
        for name in [whole] if whole else [f"{module}.{word}" for word in words]:
            below = name.partition(".")[2]
            yield below if below.partition(".")[0] in ORDER else "__init__"


def may_import(file, name):
    own, other = re.split(r"[/.]", file)[0], name.partition(".")[0]
    if own == "live":
        return other in ("core", "live")
    return ORDER.index(other) <= ORDER.index(own)


def test_the_table_lists_every_part():
    parts = {each.relative_to(PACKAGE).parts[0] for each in PACKAGE.rglob("*.py")}
    assert sorted(ORDER) == sorted(each.removesuffix(".py") for each in parts)


def test_imports_follow_the_order_and_each_exception_is_needed():
    against = set()
    for path in PACKAGE.rglob("*.py"):
        file = path.relative_to(PACKAGE).as_posix()
        allowed = [part for owner, part in EXCEPTIONS if owner == file]
        for name in imported(path.read_text()):
            if not may_import(file, name):
                part = next((x for x in allowed if f"{name}.".startswith(f"{x}.")), name)
                against.add((file, part))
    assert against == EXCEPTIONS


@pytest.mark.parametrize(
    ("file", "source", "is_allowed"),
    [
        ("emit/x.py", "from krender.compile.status import Status", True),
        (
            "compile/x.py",
            "def late():\n    from krender.emit import (\n        order,\n    )",
            False,
        ),
        ("core/x.py", "import krender.expr.nodes", False),
        ("load/x.py", "from krender import pipeline", False),
        ("checks/x.py", "from krender import Model", False),
        ("integrations/x.py", "from krender import Model", True),
        ("live/x.py", "from krender.expr import nodes", False),
        ("cli/x.py", "from krender.live import bundle", False),
    ],
)
def test_each_form_of_import_is_judged(file, source, is_allowed):
    assert [may_import(file, name) for name in imported(source)] == [is_allowed]
