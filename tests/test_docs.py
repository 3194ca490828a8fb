"""The manual lists every diagnostic code, and its links lead somewhere."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def codes_in(file):
    """A code is the first upper-case string that a call is given."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        first = node.args[0] if isinstance(node, ast.Call) and node.args else None
        name = ast.unparse(node.func) if first else ""
        is_text = isinstance(first, ast.Constant) and isinstance(first.value, str)
        if is_text and re.fullmatch(r"[A-Z]+(_[A-Z0-9]+)+", first.value) and "environ" not in name:
            yield first.value


def test_every_code_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    codes = {code for file in (ROOT / "renderer").rglob("*.py") for code in codes_in(file)}
    assert len(codes) > 100
    assert sorted(code for code in codes if f"`{code}" not in manual) == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_every_link_leads_somewhere():
    links = [
        (page, *target.partition("#")[::2])
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:)([^) ]+)\)", page.read_text(encoding="utf-8"))
    ]
    assert links
    for page, file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), f"{page.name}: {file}"
        assert not anchor or anchor in anchors_of(target), f"{page.name}: {file}#{anchor}"
