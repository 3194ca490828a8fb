"""The registry describes exactly the codes of the source, and the manual's page is made from it."""

import re
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from krender.cli.explain import explain, page
from krender.codes import LEVELS, entries, levels

ROOT = Path(__file__).parents[1]
REPORTED = re.compile(r'\b(?:Diagnostic|Veto|failure|refuse)\(\s*"([A-Z][A-Z0-9_]+)"')
IN_CAPS = re.compile(r'"([A-Z][A-Z0-9]+(?:_[A-Z0-9]+)+)"(?![:}])')  # and in no dict of variables
NO_CODE = re.compile(
    r"(ARGOCD|GITHUB|GIT|KRENDER|KUBERNETES|LC|LD|DYLD|SC)_|\w+_PROXY$|TYPE_CHECKING$"
)


def codes_in(text, *, is_composition=False):
    """A composition may name any variable, so only what it is seen to report counts."""
    others = () if is_composition else IN_CAPS.findall(text)
    return {*REPORTED.findall(text), *(each for each in others if not NO_CODE.match(each))}


def test_codes_are_found_wherever_they_are_written():
    text = 'f("AA_B1" if x else "K8S_X"); refuse("LONE"); g("GET"); environ["KRENDER_DEBUG"]'
    assert codes_in(text) == {"AA_B1", "K8S_X", "LONE"}
    assert codes_in(text, is_composition=True) == {"LONE"}


def test_the_registry_holds_exactly_the_codes_of_the_source():
    used = set()
    for file in (ROOT / "renderer").rglob("*.py"):
        text = file.read_text(encoding="utf-8")
        used |= codes_in(text, is_composition=file.parent.name == "integrations")
    described = Counter(each.code for each in entries())
    assert sorted(used - described.keys()) == [], "describe these in renderer/krender/codes/"
    assert sorted(described.keys() - used) == [], "nothing reports these"
    assert [code for code, count in described.items() if count > 1] == []


def test_every_entry_is_whole():
    for each in entries():
        assert each.level in LEVELS, each.code
        assert each.summary.endswith(".") and "\n" not in each.summary, each.code
        assert len(each.detail.split()) >= 2, each.code
    assert levels() == {each.code: each.level for each in entries()}, "put `level` first"


def test_the_page_is_not_stale():
    committed = (ROOT / "docs/diagnostics.md").read_text(encoding="utf-8")
    assert committed == page(entries()), "run `krender explain --markdown > docs/diagnostics.md`"


def explained(*arguments):
    return CliRunner().invoke(explain, arguments)


@pytest.mark.parametrize("word", ["NO_SCHEMA", "no_schema", "no-schema", "NO_SCHEMA:"])
def test_a_code_is_explained_however_it_is_typed(word):
    result = explained(word)
    assert result.exit_code == 0
    assert result.stdout.startswith("NO_SCHEMA (warning): A custom kind goes unchecked")
    assert "under `crds`" in result.stdout and "# krender: ignore[NO_SCHEMA]" in result.stdout


def test_only_a_renders_warning_is_said_to_be_silenced():
    assert "ignore[" not in explained("DUPLICATE_ID").stdout
    assert "ignore[" not in explained("BACKUP_NOT_FOUND").stdout


def test_a_link_is_printed_as_its_page():
    assert "docs/expressions.md lists them all" in " ".join(
        explained("untranslatable").stdout.split()
    )


@pytest.mark.parametrize(
    ("word", "hint"),
    [
        ("DUPLICAT_ID", "did you mean DUPLICATE_ID"),
        ("hoist", "PRE_HOIST_NAMESPACE_CONFLICT"),
        ("zzz", "`krender explain` lists them all"),
        ("", "`krender explain` lists them all"),
    ],
)
def test_an_unknown_code_is_wrong_usage_with_the_near_names(word, hint):
    result = explained(word)
    assert (result.exit_code, result.stdout) == (2, "")
    assert hint in result.stderr


def test_with_no_code_every_one_is_listed():
    listed = re.findall(r"^  (\w+)  ", explained().stdout, re.MULTILINE)
    assert sorted(listed) == sorted(levels())
    assert explained("--markdown").stdout == page(entries())
    assert explained("--markdown", "NO_SCHEMA").exit_code == 2
