"""CRDs as typed factories: TypedDicts for what is written, and classes for what is read."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from keyword import iskeyword
from typing import Any

from krender.core.diagnostics import RenderError
from krender.core.objects import dig
from krender.core.simpleschema import PRESERVE_UNKNOWN, Schema
from krender.importing.documents import Document
from krender.importing.layout import (
    INDENT,
    Bracket,
    Code,
    call,
    constant,
    excused,
    flat,
    lines,
    mapping,
    quoted,
)
from krender.importing.module import imports_for
from krender.importing.names import MODULE_NAMES, SCALARS, Names, is_name, pascal_case, snake_case

_TYPE_NAMES = frozenset({*SCALARS.values(), "list", "dict"})
_IMPLIED = ("apiVersion", "kind", "metadata")
_METADATA = "k8s.ObjectMetaDict"
_LONGEST_ANNOTATION, _LONGEST_NAME = 48, 40
_HEAD = '''\
"""Typed factories, made by `krender import`.

List the CRDs under `crds` in krender.toml, so that a render checks them too.
"""

'''


def written_factories(crds: Sequence[Document]) -> str:
    types = _Types()
    for crd in crds:
        versions = _served(crd)
        for version in versions:
            kind = crd.object["spec"]["names"]["kind"]
            suffix = "" if version is versions[0] else f" {version['name']}"
            api_version = f"{crd.object['spec']['group']}/{version['name']}"
            schema = dig(version, "schema", "openAPIV3Schema")
            types.factory(api_version, kind, kind + suffix, _as_schema(schema))
    body, before = "", ""
    for block in types.blocks:
        apart = any(each.startswith(("class ", "def ")) for each in (before, block))
        body, before = body + "\n" * (1 + apart) + block + "\n", block
    return (
        _HEAD
        + "".join(f"{line}\n" for line in imports_for(body))
        + "\n".join(map(excused, body.split("\n")))
    )


def _served(crd: Document) -> list[dict[str, Any]]:
    """The stored version first, which gets the plain name."""
    spec = crd.object.get("spec")
    versions = dig(spec, "versions") if isinstance(dig(spec, "versions"), list) else []
    served = [x for x in versions if dig(x, "served") and isinstance(x.get("name"), str)]
    if not (
        served and all(isinstance(x, str) for x in (dig(spec, "group"), dig(spec, "names", "kind")))
    ):
        message = "it lacks its group, its kind or a served version"
        raise RenderError(
            crd.problem("IMPORT_BAD_CRD", message, "use the operator's own CRD, in v1")
        )
    return sorted(served, key=lambda each: not each.get("storage"))


def _as_schema(value: Any) -> Schema:
    return value if isinstance(value, dict) else {}


def _members(schema: Schema) -> Iterator[tuple[str, Schema, bool]]:
    """And whether each must be given."""
    required = schema["required"] if isinstance(schema.get("required"), list) else ()
    for key, member in _as_schema(schema.get("properties")).items():
        yield key, _as_schema(member), key in required and "default" not in _as_schema(member)


class _Types:
    def __init__(self) -> None:
        self.names = Names(MODULE_NAMES | {"metadata", "options", "wave", "body"})
        self.blocks: list[str] = []
        self.alike: dict[str, str] = {}  # a CRD repeats what Go had as one type

    def factory(self, api_version: str, kind: str, title: str, schema: Schema) -> None:
        name, function = self.names.new(pascal_case(title)), self.names.new(snake_case(title))
        own = [each for each in _members(schema) if each[0] not in _IMPLIED]
        if not own:  # a CRD that keeps any fields
            own = [("spec", {}, False), ("status", {}, False)]
        read = {"apiVersion": "str", "kind": "str", "metadata": "k8s.ObjectMeta"}
        read |= {key: self.of(member, name, key, False) for key, member, _ in own}
        self.blocks.append(f"class {name}(Handle):\n{_attributes(read)}")
        arguments = Names(
            {"id", "metadata", "wave", "options", "body", "resource", "manifest", "cast"}
        )
        parameters: list[Code] = ["*", f"metadata: {_METADATA}"]
        entries: list[tuple[str, Code]] = [
            ("apiVersion", quoted(api_version)),
            ("kind", quoted(kind)),
        ]
        entries.append(("metadata", "metadata"))
        for key, member, required in own:
            if key != "status":
                argument = arguments.new(key if is_name(key) else snake_case(key))
                type_ = self.of(member, name, key, True)
                parameters.append(f"{argument}: {type_}{'' if required else ' | None = None'}")
                entries.append((key, argument))
        body = [*lines(mapping(entries), 1, "body = ")]
        options = f"**options: Unpack[k8s.Options[{name}]]"
        self.function(
            Bracket(f"{function}(", ["id: str", *parameters, options], ")"),
            name,
            ['    """A resource of a composition."""', *body],
            call("cast", name, call("resource", "id", "body", "**options")),
        )
        plain = self.names.new(f"{function}_manifest")
        self.function(
            Bracket(f"{plain}(", [*parameters, "wave: int | None = None"], ")"),
            "None",
            ['    """A plain object, at module level."""', *body],
            call("manifest", "body", "wave"),
        )

    def function(self, signature: Code, returns: str, body: list[str], last: Code) -> None:
        head = lines(signature, lead="def ", tail=f" -> {returns}:")
        end = lines(last, 1, "" if returns == "None" else "return ")
        self.blocks.append("\n".join([*head, *body, *end]))

    def of(self, schema: Schema, kind: str, key: str, written: bool) -> str:
        """The annotation of a field that is written, or else read."""
        type_, choices = schema.get("type"), schema.get("enum")
        if schema.get("x-kubernetes-int-or-string"):
            return "int | str"
        if written and isinstance(choices, list) and type_ in ("string", "integer"):
            listed = [*dict.fromkeys(flat(constant(x)) for x in choices if type(x) in (str, int))]
            return self.short(Bracket("Literal[", listed, "]"), kind, key) if listed else "Any"
        if isinstance(type_, str) and type_ in SCALARS:
            return SCALARS[type_]
        if type_ == "array":
            item = self.of(_as_schema(schema.get("items")), kind, key, written)
            return self.short(f"Sequence[{item} | None]" if written else f"list[{item}]", kind, key)
        if type_ != "object":
            return "Any"
        if not _as_schema(schema.get("properties")) or schema.get(PRESERVE_UNKNOWN):
            item = self.of(_as_schema(schema.get("additionalProperties")), kind, key, written)
            if not written:
                return "Any" if item == "Any" else self.short(f"dict[str, {item}]", kind, key)
            return self.short(f"Mapping[str, {item}{' | None' * (item != 'Any')}]", kind, key)
        return self.typed_dict(schema, kind, key) if written else self.handle(schema, kind, key)

    def define(self, text: str, kind: str, key: str, suffix: str = "") -> str:
        """`text` has a NUL for the name."""
        if text not in self.alike:
            word = pascal_case(key)[:_LONGEST_NAME]
            own = word if key not in ("spec", "status", "metadata") else kind + word
            self.alike[text] = name = self.names.new(
                own + suffix, (kind + word)[-_LONGEST_NAME:].lstrip("0123456789") + suffix
            )
            self.blocks.append(text.replace("\0", name))
        return self.alike[text]

    def short(self, annotation: Code, kind: str, key: str) -> str:
        if len(flat(annotation)) <= _LONGEST_ANNOTATION:
            return flat(annotation)
        if isinstance(annotation, Bracket):  # split whatever the name's length
            items = "".join(f"{INDENT}{flat(each)},\n" for each in annotation.items)
            annotation = f"{annotation.open}\n{items}{annotation.close}"
        return self.define(f"\0 = {flat(annotation)}", kind, key, "Value")

    def handle(self, schema: Schema, kind: str, key: str) -> str:
        read = {
            x: self.of(member, kind, x, False) for x, member, _ in _members(schema) if is_name(x)
        }
        return self.define(f"class \0:\n{_attributes(read)}", kind, key) if read else "Any"

    def typed_dict(self, schema: Schema, kind: str, key: str) -> str:
        fields = {}
        for name, member, required in _members(schema):
            type_ = self.of(member, kind, name, True)
            fields[name] = f"Required[{type_}]" if required else f"{type_} | None"
        if all(name.isidentifier() and not iskeyword(name) and name[:2] != "__" for name in fields):
            body = "\n".join(f"{INDENT}{name}: {type_}" for name, type_ in fields.items())
            text = f"class \0(TypedDict, total=False):\n{body}"
        else:
            body = "".join(f"{INDENT * 2}{quoted(x)}: {type_},\n" for x, type_ in fields.items())
            text = f'\0 = TypedDict(\n    "\0",\n    {{\n{body}    }},\n    total=False,\n)'
        return self.define(text, kind, key, "Dict")


def _attributes(types: dict[str, str]) -> str:
    """A field called `list` hides that type from the annotations after it."""
    hidden = "|".join(sorted(_TYPE_NAMES.intersection(types))) or "(?!)"
    return "\n".join(
        f"{INDENT}{name}: " + re.sub(rf"\b(?:{hidden})\b", r"builtins.\g<0>", type_)
        for name, type_ in types.items()
        if is_name(name)
    )
