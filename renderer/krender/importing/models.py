"""An RGD's spec as `Model` classes, and values as calls of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from krender.authoring.models import Model
from krender.authoring.models.fields import cluster_name
from krender.core.simpleschema import (
    IMMUTABLE_RULE,
    LIST_MAP_KEYS,
    LIST_TYPE,
    PRESERVE_UNKNOWN,
    VALIDATIONS,
    Schema,
)
from krender.importing.layout import (
    INDENT,
    Bracket,
    Code,
    Labelled,
    call,
    constant,
    fits,
    flat,
    lines,
    listed,
    mapping,
)
from krender.importing.names import SCALARS, Names, pascal_case, snake_case
from krender.importing.source import FieldKey

_OPTIONS = {
    "minimum": "ge",
    "maximum": "le",
    **dict.fromkeys(["minLength", "minItems"], "min_length"),
    **dict.fromkeys(["maxLength", "maxItems"], "max_length"),
    "pattern": "pattern",
}
# A field of such a name would hide a method, or a type from the annotations below it.
_NOT_FOR_FIELDS = {*dir(Model), *SCALARS.values(), "list", "dict", "l"}
_LONGEST_ANNOTATION = 40


class ModelField(NamedTuple):
    python_name: str
    nullable: bool


class Models:
    """The classes and aliases of one module, each before its first use."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.blocks: list[list[str]] = []
        self.fields: dict[FieldKey, ModelField] = {}
        self.classes: dict[str, str] = {}  # by the struct's name
        self._alike: dict[tuple[str, ...], str] = {}

    def define(self, body: Sequence[str], *wanted: str, shared: bool = True) -> str:
        if shared and body and tuple(body) in self._alike:
            return self._alike[tuple(body)]
        name = self.names.new(*wanted)
        self.blocks.append([f"class {name}(Model):", *(body or [INDENT + "pass"])])
        if shared:
            self._alike[tuple(body)] = name
        return name

    def struct(
        self, schema: Schema, path: str, needed: set[FieldKey], *wanted: str, shared: bool = True
    ) -> str:
        """`path` is the struct's name. A field that is `needed` is never None."""
        body: list[str] = []
        names = field_names(schema.get("properties", {}))
        for key, member in schema.get("properties", {}).items():
            listed_ = key in schema.get("required", ())
            given = bool(member.get("default"))  # then it may fill in what its class needs
            hint = pascal_case(key)
            annotation = self.annotation(
                member, f"{path}.{key}", set() if given else needed, hint, wanted[0] + hint
            )
            default = self.default(member, f"{path}.{key}", needed)
            nullable = not (listed_ or "default" in member or (path, key) in needed)
            self.fields[path, key] = ModelField(names[key], nullable)
            options = {"default": "None"} if nullable else dict(default)
            options |= self.options(member, f"{path}.{key}")
            if not nullable and listed_ == bool(default):
                options["crd_required"] = repr(listed_)
            body += field_lines(key, names[key], annotation + " | None" * nullable, options)
        self.classes[path] = self.define(body, *wanted, shared=shared)
        return self.classes[path]

    def annotation(self, schema: Schema, path: str, needed: set[FieldKey], *wanted: str) -> str:
        if "enum" in schema:
            choices = [flat(constant(each)) for each in dict.fromkeys(schema["enum"])]
            return self.short(Bracket("Literal[", choices, "]"), *wanted)
        if schema["type"] in SCALARS:
            return SCALARS[schema["type"]]
        if schema.get(PRESERVE_UNKNOWN):
            return "dict[str, Any]"
        if (item := schema.get("items") or schema.get("additionalProperties")) is None:
            return self.struct(schema, path, needed, *wanted)
        wanted = tuple(f"{each}Item" for each in wanted)
        held = self.annotation(item, path, set(), *wanted)
        if options := self.options(item, path):
            held = self.short(Bracket("Annotated[", [held, call("Field", **options)], "]"), *wanted)
        return f"list[{held}]" if "items" in schema else f"dict[str, {held}]"

    def short(self, annotation: Code, *wanted: str) -> str:
        if len(text := flat(annotation)) <= _LONGEST_ANNOTATION:
            return text
        if (text,) not in self._alike:
            name = self._alike[text,] = self.names.new(*wanted)
            self.blocks.append([*lines(annotation, lead=f"{name} = ")])
        return self._alike[text,]

    def default(self, schema: Schema, path: str, needed: set[FieldKey]) -> dict[str, Code]:
        if "default" not in schema:
            return {}
        if schema["default"] != {} or not _is_struct(schema):
            return {"default": self.value(schema, path, schema["default"])}
        if self.needs_more(schema, path, needed):
            return {}  # kro gives the struct its `{}` unasked
        return {"default_factory": self.classes[path]}

    def needs_more(self, schema: Schema, path: str, needed: set[FieldKey]) -> bool:
        """Whether the class cannot be called without arguments."""
        return any(
            not self.default(member, f"{path}.{key}", needed)
            for key, member in schema.get("properties", {}).items()
            if not self.fields[path, key].nullable
        )

    def options(self, schema: Schema, path: str) -> dict[str, Code]:
        found = {name: schema[key] for key, name in _OPTIONS.items() if key in schema}
        if schema.get(LIST_TYPE) == "set":
            found["unique_items"] = True
        elif LIST_TYPE in schema:
            found["list_type"] = schema[LIST_TYPE]
        if keys := schema.get(LIST_MAP_KEYS):
            found["list_map_keys"] = [self.python_name(path, key) for key in keys]
        rules = [each["rule"] for each in schema.get(VALIDATIONS, ())]
        if IMMUTABLE_RULE in rules:
            found["immutable"] = True
        if rules := [each for each in rules if each != IMMUTABLE_RULE]:
            found["validation"] = rules if rules[1:] else rules[0]
        if "description" in schema:
            found["description"] = schema["description"]
        return {name: constant(value) for name, value in found.items()}

    def python_name(self, path: str, key: str) -> str:
        return self.fields[path, key].python_name if (path, key) in self.fields else key

    def value(self, schema: Schema, path: str, value: Any) -> Code:
        """Null is left out, as the API server prunes it. A misfit is left for the render."""
        if isinstance(value, list) and "items" in schema:
            return listed(self.value(schema["items"], path, each) for each in value)
        if not isinstance(value, dict) or schema.get(PRESERVE_UNKNOWN):
            return constant(value)
        given = {key: each for key, each in value.items() if each is not None}
        if item := schema.get("additionalProperties"):
            return mapping((key, self.value(item, path, each)) for key, each in given.items())
        if not _is_struct(schema) or not given.keys() <= schema.get("properties", {}).keys():
            return constant(given)
        arguments = [
            Labelled(
                f"{self.python_name(path, key)}=",
                self.value(schema["properties"][key], f"{path}.{key}", each),
            )
            for key, each in given.items()
        ]
        return Bracket(f"{self.classes[path]}(", arguments, ")")


def _is_struct(schema: Schema) -> bool:
    is_map = "additionalProperties" in schema or PRESERVE_UNKNOWN in schema
    return schema["type"] == "object" and not is_map


def field_names(keys: Iterable[str]) -> dict[str, str]:
    names = Names(_NOT_FOR_FIELDS)
    return {key: names.new(snake_case(key)) for key in keys}


def field_lines(key: str, name: str, annotation: str, options: dict[str, Code]) -> Iterator[str]:
    declared = f"{name}: {annotation}"
    if cluster_name(name) != key:
        options = {**options, "name": constant(key)}
    if not options:
        return iter([INDENT + declared])
    only = flat(options["default"]) if [*options] == ["default"] else "[]"
    if only[-1] not in ")]}" and fits(line := f"{INDENT}{declared} = {only}"):
        return iter([line])
    return lines(call("Field", **options), 1, f"{declared} = ")
