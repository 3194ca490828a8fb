"""The editor shows an unbound member or a missing source, and accepts the examples."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli_support import invoke

ROOT = Path(__file__).parents[2]
SAMPLE = Path(__file__).with_name("typed_sample.py")
CHECKERS = {
    "mypy": ["--strict", "--follow-imports=silent"],
    "pyright": ["--pythonpath", sys.executable],
}


@pytest.mark.typing
@pytest.mark.parametrize("checker", CHECKERS)
def test_exactly_the_wrong_lines_are_reported(checker, tmp_path, monkeypatch):
    monkeypatch.setenv("PYRIGHT_PYTHON_IGNORE_WARNINGS", "1")  # or it asks PyPI for a newer one
    invoke("init", tmp_path)
    right = [ROOT / "compositions/environment/api.py", *tmp_path.glob("*.py")]
    folder = ROOT if checker == "mypy" else tmp_path  # for its cache, and for its imports
    command = [sys.executable, "-m", checker, *CHECKERS[checker], SAMPLE, *right]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    reported = re.findall(r"(\w+\.py):(\d+)(?::\d+ -|:) (?:error|warning)", done.stdout)
    lines = enumerate(SAMPLE.read_text().splitlines(), start=1)
    wrong = {(SAMPLE.name, str(number)) for number, line in lines if line.endswith("# wrong")}
    assert set(reported) == wrong, done.stdout + done.stderr
