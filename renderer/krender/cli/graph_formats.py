"""A picture as text: a tree for the terminal, Mermaid, or DOT."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from krender.cli.graph_picture import Arrow, Key, Picture, Shape

_MERMAID_SHAPES: dict[Shape, tuple[str, str]] = {
    "collection": ("[[", "]]"),
    "external": ("[/", "/]"),
    "status": ("([", "])"),
    "instance": ("(", ")"),
    "namespace": ("{{", "}}"),
}
_DOT_SHAPES: dict[Shape, str] = {
    "collection": "shape=box3d",
    "external": "style=dashed",
    "status": "shape=ellipse",
    "instance": "style=rounded",
    "namespace": "shape=folder",
}
_TREE_VERBS = {"if": "its condition reads", "for each": "its list reads"}
_MOST_FIELDS = 3  # on an arrow of a drawing


def tree(picture: Picture) -> Iterator[str]:
    for number, (title, boxes) in enumerate(picture.items()):
        yield from [""] * bool(number)
        yield title
        for box in boxes:
            is_last = box is boxes[-1]
            yield f"{'└' if is_last else '├'}── {_joined(box.title, box.notes)}"
            for arrow in box.arrows:
                stem = f"{' ' if is_last else '│'}   {'└' if arrow is box.arrows[-1] else '├'}── "
                verb = _TREE_VERBS.get(arrow.verb, arrow.verb)
                yield stem + _joined(f"{verb} {arrow.target[1] or arrow.target[0]}", arrow.fields)


def mermaid(picture: Picture) -> Iterator[str]:
    def quoted(*lines: str) -> str:
        escaped = (re.sub(r'["#&<>`|\\%$]', lambda x: f"#{ord(x[0])};", each) for each in lines)
        return '"' + "<br>".join(escaped) + '"'

    names = _names(picture)
    yield "flowchart LR"
    for title, boxes in picture.items():
        yield f"  subgraph {names[title, '']}[{quoted(title)}]"
        for box in boxes:
            start, end = _MERMAID_SHAPES.get(box.shape, ("[", "]"))
            yield f"    {names[title, box.title]}{start}{quoted(box.title, *box.notes)}{end}"
        yield "  end"
    for source, arrow in _arrows(picture):
        line = "-->" if arrow.verb == "reads" else "-.->"
        yield f"  {names[source]} {line}|{quoted(*_label(arrow))}| {names[arrow.target]}"


def dot(picture: Picture) -> Iterator[str]:
    def quoted(*lines: str) -> str:
        escaped = (re.sub(r'["\\]', r"\\\g<0>", each).replace("&", "&amp;") for each in lines)
        return '"' + r"\n".join(escaped) + '"'

    names = _names(picture)
    yield from ("digraph {", "  rankdir=LR", "  compound=true", "  node [shape=box]")
    for title, boxes in picture.items():
        yield f"  subgraph cluster_{names[title, '']} {{"
        yield f"    label={quoted(title)}"
        # An arrow cannot end at a cluster, and an empty one is not drawn.
        yield f"    {names[title, '']} [shape=point, style=invis]"
        for box in boxes:
            shape = f", {_DOT_SHAPES[box.shape]}" if box.shape in _DOT_SHAPES else ""
            yield f"    {names[title, box.title]} [label={quoted(box.title, *box.notes)}{shape}]"
        yield "  }"
    for source, arrow in _arrows(picture):
        more = "" if arrow.verb == "reads" else ", style=dashed"
        if not arrow.target[1] and arrow.target[0] != source[0]:
            more += f", lhead=cluster_{names[arrow.target]}"
        yield f"  {names[source]} -> {names[arrow.target]} [label={quoted(*_label(arrow))}{more}]"
    yield "}"


FORMATS: dict[str, Callable[[Picture], Iterator[str]]] = {
    "tree": tree,
    "mermaid": mermaid,
    "dot": dot,
}


def drawn(picture: Picture, form: str) -> str:
    """A name in YAML may hold anything, and must not move a terminal's cursor."""
    lines = (re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", each) for each in FORMATS[form](picture))
    return "".join(f"{line}\n" for line in lines)


def _joined(head: str, rest: tuple[str, ...]) -> str:
    return f"{head}: {', '.join(rest)}" if rest else head


def _names(picture: Picture) -> dict[Key, str]:
    """Numbers, since an id such as `end` or `node` is a keyword. No title stands for the group."""
    found = (
        (title, name)
        for title, boxes in picture.items()
        for name in ("", *(x.title for x in boxes))
    )
    return {key: f"n{number}" for number, key in enumerate(dict.fromkeys(found))}


def _arrows(picture: Picture) -> Iterator[tuple[Key, Arrow]]:
    for title, boxes in picture.items():
        yield from (((title, box.title), arrow) for box in boxes for arrow in box.arrows)


def _label(arrow: Arrow) -> list[str]:
    shown, rest = arrow.fields[:_MOST_FIELDS], len(arrow.fields) - _MOST_FIELDS
    verb = [] if arrow.verb == "reads" and shown else [arrow.verb]
    return [*verb, *shown, *([f"and {rest} more"] if rest > 0 else [])]
