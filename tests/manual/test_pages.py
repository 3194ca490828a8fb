"""The manual's blocks run, and its links lead somewhere."""

import re
import shutil

import pytest

from tests.manual.pages import PAGES, ROOT, name_of, prose_of
from tests.manual.reader import Reader, environment

CONTRIBUTING = ROOT / "CONTRIBUTING.md"


@pytest.mark.parametrize("page", [x for x in PAGES if x != CONTRIBUTING], ids=name_of)
def test_a_page_does_what_it_shows(page, tmp_path):
    Reader(tmp_path / "page", environment(tmp_path / "home")).follow(page)


def test_the_additions_work_in_a_copy_of_the_source(tmp_path):
    source = shutil.copytree(ROOT / "renderer", tmp_path / "page" / "renderer")
    env = environment(tmp_path / "home", PYTHONPATH=str(source))
    reader = Reader(tmp_path / "page", env, fork=False)
    reader.follow(CONTRIBUTING)


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def links_of(page):
    for target in re.findall(r"\]\((?!https?:)([^) ]+)\)", prose_of(page)):
        file, _, anchor = target.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


def test_every_link_leads_somewhere():
    broken = [
        f"{name_of(page)}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert not broken, "\n".join(broken)


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) - {target for target, _ in links_of(PAGES[0])} == set()


def test_every_page_that_the_source_names_exists():
    files = [x for top in ("renderer", "kustomize") for x in (ROOT / top).rglob("*")]
    texts = (x.read_text("utf-8") for x in files if x.suffix in (".py", ".yaml", ".txt"))
    named = {each for text in texts for each in re.findall(r"docs/[\w/-]+\.md", text)}
    assert named
    assert {each for each in named if not (ROOT / each).exists()} == set()
