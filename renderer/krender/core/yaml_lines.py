"""The line of a field in a YAML file. The file is read again, and only for a message."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import yaml

from krender.core.diagnostics import Location


def field_line(where: Location, steps: Sequence[str | int]) -> Location:
    """The line of the last step that is written in the object that starts at `where`."""
    node = next((each for each in _objects(where) if each.start_mark.line + 1 == where.line), None)
    line = where.line
    for step in steps:
        if isinstance(node, yaml.MappingNode):
            mark, node = next((pair for pair in node.value if pair[0].value == step), (None, None))
        elif isinstance(node, yaml.SequenceNode) and step in range(len(node.value)):
            mark = node = node.value[step]
        else:
            break
        line = mark.start_mark.line + 1 if mark else line
    return Location(where.file, line)


def _objects(where: Location) -> Iterator[yaml.Node]:
    try:
        with open(where.file, "rb") as file:
            loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
            pending = list(yaml.compose_all(file, loader))
    except (OSError, yaml.YAMLError):
        return
    for node in pending:
        if isinstance(node, yaml.MappingNode):
            yield node
            items = (value for key, value in node.value if key.value == "items")
            pending.extend(x for each in items if isinstance(each.value, list) for x in each.value)
