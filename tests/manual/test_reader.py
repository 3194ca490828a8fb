"""A page that is wrong fails, however it is wrong."""

import pytest

from tests.manual.pages import matches
from tests.manual.reader import Reader, environment

GOOD = """from krender import manifest
manifest({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}})
"""
BAD = GOOD + "misspelt\n"


def block(info, text):
    return f"```{info}\n{text}```\n"


APP, RENDER = 'python title="app.py"', block("console", "$ render app.py\n...\n")
WRONG = {
    "untitled": (block("python", BAD), "misspelt"),
    "named by no command": (block(APP, BAD), "misspelt"),
    "overwritten": (block(APP, BAD) + block(APP, GOOD) + RENDER, "misspelt"),
    "changed since": (block(APP, GOOD) + RENDER + block('diff title="app.py"', "+oh\n"), "oh"),
    "a test": (block('python title="test_a.py"', "def test_a(): assert 0\n"), "1 failed"),
    "a hidden failure": (block(APP, BAD) + RENDER, "exit 1"),
    "other output": (block("console", "$ echo one\ntwo\n"), "echo one"),
    "a stale diff": (block(APP, GOOD) + block('diff title="app.py"', "-gone\n"), "not there"),
    "another language": (block("py", GOOD), "start a block"),
    "as text": (block("text", GOOD), "is Python"),
    "in a list": ("- Item\n\n  ```python\n  import krender\n  misspelt\n  ```\n", "misspelt"),
    "quoted": ("> ```python\n> misspelt\n> ```\n", "stray fence"),
}


@pytest.mark.parametrize(("text", "cause"), WRONG.values(), ids=WRONG)
def test_a_wrong_page_fails(tmp_path, text, cause):
    (page := tmp_path / "page.md").write_text(text)
    with pytest.raises(AssertionError, match=cause):
        Reader(tmp_path / "page", environment(tmp_path / "home")).follow(page)


@pytest.mark.parametrize(
    ("shown", "verdict"),
    [
        ("one|two|three", True),
        ("...|t...o|...", True),
        ("one|...|two|three|...", True),
        ("one|two", False),
        ("two|...", False),
        ("one...three", False),
        ("...|three|...|one|...", False),
    ],
)
def test_only_dots_skip(shown, verdict):
    assert matches(shown.split("|"), "one\ntwo\nthree\n") is verdict
