"""`krender explain`: what a diagnostic code means. It also writes the manual's page of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

import click
from click.shell_completion import CompletionItem

from krender.cli.output import print_result
from krender.codes import LEVELS, Entry, entries, levels

_PAGE = """\
<!-- Generated from renderer/krender/codes/ by: krender explain --markdown > docs/diagnostics.md -->

# Diagnostics

Each problem that `krender` or `krender-job` reports has a code, which never changes.
`krender explain CODE` prints its entry, and `krender explain` lists them all.

| Level | Meaning |
|---|---|
{levels}
To drop a render's warning, end its line with `# krender: ignore[CODE]`, or list the code under
`silence` in `krender.toml`. Errors cannot be silenced.
"""


def _complete(_: click.Context, __: click.Parameter, start: str) -> list[CompletionItem]:
    return [CompletionItem(code) for code in sorted(levels()) if code.startswith(start.upper())]


@click.command()
@click.argument("code", required=False, shell_complete=_complete)
@click.option("--markdown", is_flag=True, help="Print every entry, as the manual's page.")
def explain(code: str | None, markdown: bool) -> None:
    """Say what a diagnostic CODE means and how to fix it, or list the codes."""
    if code is None:
        print_result(page(entries()) if markdown else _listing(entries()))
    elif markdown:
        raise click.UsageError("--markdown prints every code, and takes no CODE")
    else:
        print_result(_text(_find(code)))


def page(known: Iterable[Entry]) -> str:
    parts = [_PAGE.format(levels="".join(f"| {key} | {text} |\n" for key, text in LEVELS.items()))]
    for title, section in _sections(known).items():
        parts.append(f"## {title}\n")
        parts += [
            f"### {each.code}\n\n*{each.level.capitalize()}.* {each.summary}\n\n"
            f"{each.detail.strip()}\n"
            for each in section
        ]
    return "\n".join(parts)


def _sections(known: Iterable[Entry]) -> dict[str, list[Entry]]:
    """The commands other than the render, whose titles start with their names, come last."""
    sections: dict[str, list[Entry]] = {}
    for each in sorted(known, key=lambda e: (e.section.startswith("krender"), e.section, e.code)):
        sections.setdefault(each.section, []).append(each)
    return sections


def _listing(known: Sequence[Entry]) -> str:
    parts = []
    for title, section in _sections(known).items():
        width = max(len(each.code) for each in section)
        parts.append(f"{title}\n" + "".join(f"  {e.code:{width}}  {e.summary}\n" for e in section))
    return "\n".join(parts)


def _text(entry: Entry) -> str:
    detail = re.sub(r"\[[^\]]+\]\(([\w-]+\.md)[^)]*\)", r"docs/\1", entry.detail.strip())
    text = f"{entry.code} ({entry.level}): {entry.summary}\n\n{detail}\n"
    if "warning" in entry.level and not entry.section.startswith(("krender", "Import")):
        text += (
            f"\nTo drop the warning, end its line with `# krender: ignore[{entry.code}]`,\n"
            "or list the code under `silence` in krender.toml.\n"
        )
    return text


def _find(word: str) -> Entry:
    known = {each.code: each for each in entries()}
    # As it may be pasted from a message or a comment.
    code = re.sub(r"[-\s]+", "_", word.strip(" \t:`[]")).upper()
    if code in known:
        return known[code]
    holding = [each for each in sorted(known) if code and code in each]
    near = list(dict.fromkeys([*holding, *get_close_matches(code, known, cutoff=0.7)]))[:8]
    hint = f"did you mean {', '.join(near)}?" if near else "`krender explain` lists them all"
    raise click.UsageError(f"there is no code `{word}`; {hint}")
