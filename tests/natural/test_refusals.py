"""Each mistake, the line that is blamed, and a legal near miss."""

from pathlib import Path

import pytest

from tests.support import composed, refusals, render_text


def _cases():
    for case in Path(__file__).with_name("refusals.txt").read_text().split("\n== ")[1:]:
        code, bodies = case.split("\n", 1)
        mistake, near_miss = bodies.split("\n-- but\n")
        yield pytest.param(code, mistake, near_miss, id=f"{code} {mistake[:50]}")


@pytest.mark.parametrize(("code", "mistake", "near_miss"), list(_cases()))
def test_the_mistake_is_refused_at_its_line_and_the_near_miss_is_not(
    tmp_path, code, mistake, near_miss
):
    source = composed(mistake)
    first = refusals(tmp_path, source)[0]
    assert first.code == code, str(first)
    blamed = next((line for line in mistake.splitlines() if line.endswith("#!")), mistake).strip()
    through_helper = "config(" in blamed or "pod(" in blamed
    line = source.splitlines()[first.location.line - 1].strip()
    assert line == blamed or (through_helper and line.startswith("return simple.")), str(first)
    assert first.fix
    assert render_text(tmp_path, composed(near_miss))
