"""Builds JSON-like values from PyYAML's events. Use it through `yamlio`."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from typing import Any

import yaml

from krender.core.diagnostics import Diagnostic, Location, RenderError
from krender.core.objects import MAX_DEPTH
from krender.core.text import decode, paste_damage
from krender.core.yaml_scalars import ScalarError, as_key, through_json, typed

ALIAS_BUDGET = 400_000  # values that one file's aliases may expand to
_CHARACTERS_PER_VALUE = 32
_Parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]"
)
_SPACE = re.compile(r"[ \t\r\n]*")
_UNICODE_SPACES = ("\xa0", "\u2002", "\u2003", "\u202f", "\u3000")
_SYNTAX_FIX = "indent with spaces, not tabs; quote text that holds `: ` or starts with punctuation"


def read_documents(
    data: str | bytes, file: str, *, flatten: bool = False, echoes: bool = False
) -> list[tuple[Any, Location]]:
    text = decode(data, file)
    reader = _Reader(text, file)
    reader.echoes = echoes
    documents = _json_documents(text) or reader.documents()
    found = [(value, line) for value, line in documents if value is not None]
    if flatten:
        found = [each for value, line in found for each in _items(value, line, reader.lines)]
    return [(value, Location(file, line)) for value, line in found]


def _error(code: str, message: str, fix: str, location: Location) -> RenderError:
    return RenderError(Diagnostic(code, message, fix, location, sensitive=True))


def _items(value: Any, line: int, lines: dict[int, int]) -> Iterator[tuple[Any, int]]:
    kind = value.get("kind") if isinstance(value, dict) else None
    is_list = kind == "List" or (str(kind).endswith("List") and "items" in value)
    if is_list and isinstance(value.get("items"), list | None):
        for item in value.get("items") or ():
            yield from _items(item, lines.get(id(item), line), lines)
    else:
        yield value, line


def _json_documents(text: str) -> list[tuple[Any, int]]:
    """Nothing unless all is sound JSON: the YAML parser then reads it, or says what is wrong."""
    decoder = json.JSONDecoder(object_pairs_hook=_unique)
    documents, line, counted, end = [], 1, 0, 0
    try:
        while (start := _skip_space(text, end)) < len(text):
            if text[start] != "{":
                return []
            line, counted = line + text.count("\n", counted, start), start
            value, end = decoder.raw_decode(text, start)
            documents.append((_from_json(value, 0), line))
            if "\\ud" in text[start:end].lower():
                json.dumps(value, ensure_ascii=False).encode()  # fails for half a surrogate pair
    except (ValueError, OverflowError, RecursionError):
        return []
    return documents


def _skip_space(text: str, start: int) -> int:
    match = _SPACE.match(text, start)
    return match.end() if match else start


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError
    return mapping


def _from_json(value: Any, depth: int) -> Any:
    if depth > MAX_DEPTH or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError
    if isinstance(value, dict):
        return {key: _from_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_from_json(item, depth + 1) for item in value]
    return through_json(value)


class _Reader:
    def __init__(self, text: str, file: str) -> None:
        self.text, self.file = text, file
        self.lines: dict[int, int] = {}  # of the mappings that may be a List's items, by id
        self.anchors: dict[str, Any] = {}
        self.budget = ALIAS_BUDGET
        self.echoes = False  # whether a key may come again with the very same value
        self.event: Any = None

    def documents(self) -> list[tuple[Any, int]]:
        self._check_characters()
        self.parser: Any = _Parser(self.text)
        documents = []
        try:
            while not isinstance(self._next(), yaml.StreamEndEvent):
                if isinstance(self.event, yaml.DocumentStartEvent):
                    self.anchors.clear()
                    line = self._next().start_mark.line + 1
                    documents.append((through_json(self._value(0)), line))
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except ScalarError as error:
            raise self._refuse("YAML_SYNTAX", str(error), "quote it if it is text") from None
        return documents

    def _next(self) -> Any:
        self.event = self.parser.get_event()
        return self.event

    def _value(self, depth: int) -> Any:
        event = self.event
        value: Any
        if type(event) is yaml.ScalarEvent:
            value = typed(event.value, event.tag, not event.style)
        elif type(event) is yaml.AliasEvent:
            return self._copy(self._anchored(str(event.anchor)), depth)
        else:
            self._check_depth(depth)
            is_mapping = type(event) is yaml.MappingStartEvent
            value = self._mapping(depth) if is_mapping else self._sequence(depth)
        if event.anchor is not None:
            self.anchors[event.anchor] = value
        return value

    def _sequence(self, depth: int) -> list[Any]:
        items = []
        while type(self._next()) is not yaml.SequenceEndEvent:
            items.append(through_json(self._value(depth + 1)))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        written: set[str] = set()
        if depth == 2:
            self.lines[id(mapping)] = self.event.start_mark.line + 1
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key = as_key(self._value(depth + 1))
            if key in written:
                fix = "keep one of the two; if a new object starts here, put `---` before it"
                twice = self._refuse("YAML_DUPLICATE_KEY", f"the key `{key}` appears twice", fix)
                if self.echoes and self._next():
                    again = through_json(self._value(depth + 1))
                    if repr(again) == repr(mapping[key]):
                        continue
                raise twice
            if key.startswith(_UNICODE_SPACES) and not getattr(event, "style", True):
                message = "this line is indented with no-break or Unicode spaces"
                raise self._refuse("YAML_SYNTAX", message, "type plain spaces, or quote the key")
            self._next()
            if key == "<<" and type(event) is yaml.ScalarEvent and not event.style:
                self._merge(mapping, self._value(depth + 1))
            else:
                mapping[key] = through_json(self._value(depth + 1))
                written.add(key)
        return mapping

    def _merge(self, mapping: dict[str, Any], merged: Any) -> None:
        """As in kubectl, and unlike the specification, `<<` overrides the keys above it."""
        for source in reversed(merged) if isinstance(merged, list) else [merged]:
            if not isinstance(source, dict):
                message = "`<<` merges only a mapping or a list of mappings"
                raise self._refuse("YAML_SYNTAX", message, "quote `<<` if it is a key")
            mapping.update(source)

    def _anchored(self, anchor: str) -> Any:
        if anchor not in self.anchors:  # not named: it may be a password that starts with *
            message = "this alias has no finished anchor above it in its document"
            raise self._refuse("YAML_SYNTAX", message, "quote text that starts with `*`")
        return self.anchors[anchor]

    def _copy(self, value: Any, depth: int) -> Any:
        """No two places share an object, so changing one never changes another."""
        self.budget -= 1 + (len(value) // _CHARACTERS_PER_VALUE if isinstance(value, str) else 0)
        if self.budget < 0:
            message = f"this file's aliases expand to more than {ALIAS_BUDGET:,} values"
            raise self._refuse("YAML_TOO_LARGE", message, "use fewer aliases, or split the file")
        self._check_depth(depth)
        if isinstance(value, dict):
            return {self._copy(k, depth): self._copy(v, depth + 1) for k, v in value.items()}
        if isinstance(value, list):
            return [self._copy(item, depth + 1) for item in value]
        return value

    def _check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            message = f"this is nested more than {MAX_DEPTH} levels deep"
            raise self._refuse("YAML_TOO_LARGE", message, "flatten it")

    def _check_characters(self) -> None:
        if match := _UNPRINTABLE.search(self.text):
            where = Location(self.file, self.text.count("\n", 0, match.start()) + 1)
            message = f"YAML does not allow the character U+{ord(match[0]):04X}"
            fix = "save the file as UTF-8; write a control character as an escape in double quotes"
            raise _error("FILE_ENCODING", message, fix, where)

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> RenderError:
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        message = f"this is not valid YAML: {error.problem}"
        start = error.context_mark.line + 1 if error.context_mark else line
        if error.context and start != line:
            message += f" ({error.context} that starts on line {start})"
        fix = paste_damage(self.text, start, line - 1, line) or _SYNTAX_FIX
        return _error("YAML_SYNTAX", message, fix, Location(self.file, line))

    def _refuse(self, code: str, message: str, fix: str) -> RenderError:
        return _error(code, message, fix, Location(self.file, self.event.start_mark.line + 1))
