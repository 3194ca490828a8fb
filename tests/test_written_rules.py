"""kro's rules on hand-written RGDs: each mistake gives one diagnostic, and its near miss none."""

import pytest

from tests.written_cases import CASES
from tests.written_support import diagnostics


@pytest.mark.parametrize("name", CASES)
def test_case(tmp_path, name):
    case = CASES[name]
    for version in case.versions:
        found = diagnostics(tmp_path, [case.rgd], kro_version=version)
        assert "; ".join(f"{each.code} at {each.path}" for each in found) == case.said
        assert all((each.severity == "warning") == (case.verdict == "works") for each in found)
