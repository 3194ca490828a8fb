"""The manual's pages, and their fenced blocks. docs/development.md says what each kind means."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
# Any other language is refused, so that `py` or `shell` cannot take a block out of the tests.
LANGUAGES = (
    *("python", "console", "diff"),
    *("sh", "text", "yaml", "toml", "json", "dockerfile", "mermaid"),
)
PROGRAMS = ("helm", "kustomize", "kubectl", "krender-job")  # these make a block a live one

_FENCED = re.compile(r"^( *)(`{3,}|~{3,})([^\n`]*)\n(.*?)^\1\2 *$", re.MULTILINE | re.DOTALL)


class Command(NamedTuple):
    line: str
    shown: list[str]


class Block(NamedTuple):
    place: str  # the page and the line
    language: str
    title: str | None
    text: str

    @property
    def commands(self):
        if self.language != "console":
            return []
        before, *parts = re.split(r"^\$ ", self.text.replace("\\\n", " "), flags=re.MULTILINE)
        assert parts and not before, f"{self.place}: a console block starts with `$ `"
        return [Command(lines[0], lines[1:]) for lines in map(str.splitlines, parts)]

    @property
    def is_live(self):
        starts = rf"(^|[|&;(] *)({'|'.join(PROGRAMS)}) "
        return any(re.search(starts, each.line) for each in self.commands)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks_of(page):
    text, blocks = page.read_text(encoding="utf-8"), []
    for match in _FENCED.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        place = f"{page.name}:{line}"
        info = re.fullmatch(r'(\w+)(?: title="([^"]+)")?', match[3])
        assert info and info[1] in LANGUAGES, f"{place}: start a block with one of {LANGUAGES}"
        body = textwrap.dedent(match[4]) if match[1] else match[4]
        is_python = (info[2] or "").endswith(".py") or re.search(r"^from krender\b", body, re.M)
        assert not is_python or info[1] in ("python", "diff", "console"), f"{place}: is Python"
        assert info[1] != "python" or (info[2] or ".py").endswith(".py"), f"{place}: is no .py"
        assert info[1] != "diff" or info[2], f"{place}: give the file as the title"
        blocks.append(Block(place, info[1], info[2], body))
    assert not re.search(r"^[> ]*(```|~~~)", prose_of(page), re.M), f"{page.name}: a stray fence"
    return blocks


def prose_of(page):
    return _FENCED.sub("", page.read_text(encoding="utf-8"))


def matches(shown, output):
    """A line `...` stands for any lines, and `...` within a line for any text."""
    parts = [
        r"(?:.*\n)*?"
        if line.strip() == "..."
        else ".*".join(map(re.escape, line.rstrip().split("..."))) + r"\n"
        for line in shown
    ]
    lines = "".join(f"{line.rstrip()}\n" for line in output.rstrip().splitlines())
    return re.fullmatch("".join(parts), lines) is not None


def patched(text, diff):
    """A diff with no headers. Each hunk, between lines of `@@`, must fit in exactly one place."""
    for hunk in re.split(r"^@@\n", diff, flags=re.MULTILINE):
        lines = [line or " " for line in hunk.splitlines()]
        old, new = ("".join(f"{x[1:]}\n" for x in lines if x[0] != sign) for sign in "+-")
        if not old:
            text += new
            continue
        assert f"\n{text}".count(f"\n{old}") == 1, f"these lines are not there once:\n{old}"
        text = f"\n{text}".replace(f"\n{old}", f"\n{new}")[1:]
    return text
