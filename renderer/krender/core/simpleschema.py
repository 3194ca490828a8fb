"""An RGD's SimpleSchema as the OpenAPI schema that kro generates from it."""

from __future__ import annotations

import copy
import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, NoReturn

from krender.core.diagnostics import Diagnostic, RenderError, suggest
from krender.core.objects import MAX_DEPTH, Object, dig, extent

Schema = dict[str, Any]

PRESERVE_UNKNOWN = "x-kubernetes-preserve-unknown-fields"
VALIDATIONS = "x-kubernetes-validations"
LIST_TYPE = "x-kubernetes-list-type"
LIST_MAP_KEYS = "x-kubernetes-list-map-keys"
IMMUTABLE_RULE = "self == oldSelf"

_MAX_DEPTH = 16
_MOST_PARTS = 150_000  # of all uses of named types; the API server stores far fewer
_RESPELT = "x-krender-respelt"
_SCALARS = {"string": "string", "integer": "integer", "float": "number", "boolean": "boolean"}
_MEANT = {"number": "float", "double": "float", "int": "integer", "any": "object"}
_BOOLEANS = dict.fromkeys(["1", "t", "T", "true", "TRUE", "True"], True) | dict.fromkeys(
    ["0", "f", "F", "false", "FALSE", "False"], False
)
_ANY_TYPE = ("required", "default", "description", "validation", "immutable", "minimum", "maximum")
_MARKER_TYPES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_ANY_TYPE, ()),
    "enum": ("string", "integer"),
    **dict.fromkeys(["pattern", "minLength", "maxLength"], ("string",)),
    **dict.fromkeys(["minItems", "maxItems", "uniqueItems", "listType", "listMapKey"], ("array",)),
}
_DEFAULT_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
_MARKER_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\w+|.', re.DOTALL)
_MARKER_SLIPS = (
    (r"\w +=|\w= ", "remove the spaces round `=`"),
    (r"\w='", "put the value in double quotes; single ones mean nothing here"),
    (r"\brequired\s*$", "write `required=true`"),
)
_DEFAULT_FORMS = {
    "string": 'escape each `\\` and `"` as in JSON, and then a second time',
    "boolean": "write `true` or `false`",
    "integer": "write a whole number",
    "number": "write a number",
}
_MARKER_FORM = 'write `TYPE | marker=value marker="two words"`'


def spec_schema(rgd: Object) -> Schema:
    """The schema of `spec` in the CRD that kro generates for this RGD."""
    schema = dig(rgd, "spec", "schema")
    return to_openapi(dig(schema, "spec") or {}, dig(schema, "types") or {})


def to_openapi(fields: Mapping[str, Any], types: Mapping[str, Any] | None = None) -> Schema:
    """Raises RenderError for what kro refuses. No message quotes a marker's value."""
    for path, value in (("schema.spec", fields), ("schema.types", types or {})):
        if not isinstance(value, Mapping):
            _refuse(path, "it is not a map", "write a map from each name to its type")
    builder = SchemaBuilder(types or {})
    for name in builder.types:  # kro builds the unused ones too
        builder.named(name, "schema.types")
    return builder.struct(fields, "schema.spec")


def stored_json(value: Any) -> str:
    """The text in which the API server gives a default back, and so the one to write.

    kro compares defaults as text. Any other spelling makes it patch the CRD on every pass, and a
    whole number written `1.0` makes it do so in an endless loop.
    """
    if isinstance(value, dict):
        members = (f"{stored_json(key)}:{stored_json(value[key])}" for key in sorted(value))
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(stored_json, value)) + "]"
    if isinstance(value, float):
        if value and not 1e-6 <= abs(value) < 1e21:
            return repr(value).replace("e-0", "e-")
        return format(Decimal(repr(value)), "f").removesuffix(".0")
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[<>&\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text)


def has_respelt_default(rgd: Object) -> bool:
    """Whether a default that kro compares is not written as `stored_json` writes it."""
    schema = dig(rgd, "spec", "schema")
    builder = SchemaBuilder(dig(schema, "types") or {}, mark_respelt=True)
    pending = [builder.struct(dig(schema, "spec") or {}, "schema.spec")]
    for each in pending:
        pending += [*each.get("properties", {}).values(), *filter(None, [each.get("items")])]
    return any(each.get(_RESPELT) for each in pending)


def with_defaults(schema: Schema, value: Any) -> Any:
    """A copy of `value` as the API server defaults it. None stands for an absent value."""
    if value is None and not schema.get("nullable"):
        value = schema.get("default")
    if isinstance(value, list) and "items" in schema:
        return [with_defaults(schema["items"], item) for item in value]
    if not isinstance(value, dict):
        return copy.deepcopy(value)
    result = {}
    for key in {**value, **schema.get("properties", {})}:
        member = member_schema(schema, key)
        if member is None:
            result[key] = copy.deepcopy(value[key])
        elif value.get(key) is not None or "default" in member:
            result[key] = with_defaults(member, value.get(key))
        elif key in value and member.get("nullable"):
            result[key] = None
    return result


def member_schema(schema: Schema, key: str) -> Schema | None:
    """The schema of a struct's field or a map's entry; None where there is none."""
    member = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
    return member if isinstance(member, dict) else None


def _refuse(path: str, cause: str, fix: str) -> NoReturn:
    message = f"kro refuses this SimpleSchema: {cause}"
    raise RenderError(Diagnostic("SIMPLESCHEMA_INVALID", message, fix, path=path))


class SchemaBuilder:
    def __init__(self, types: Mapping[str, Any], mark_respelt: bool = False) -> None:
        self.types = types
        self.mark_respelt = mark_respelt
        self.built: dict[str, tuple[Schema, bool]] = {}
        self.building: list[str] = []
        self.parts = 0

    def struct(self, fields: Mapping[str, Any], path: str) -> Schema:
        built = {str(name): self.field(value, f"{path}.{name}") for name, value in fields.items()}
        schema: Schema = {"type": "object"}
        if built:
            schema["properties"] = {name: member for name, (member, _) in built.items()}
        if required := sorted(name for name, (_, needed) in built.items() if needed):
            schema["required"] = required
        elif any("default" in member for member, _ in built.values()):
            schema["default"] = {}
        return schema

    def field(self, value: Any, path: str) -> tuple[Schema, bool]:
        """The field's schema, and whether it is required."""
        if isinstance(value, Mapping):
            return self.struct(value, path), False
        if not isinstance(value, str):
            _refuse(path, "a field is neither a string nor a map", _MARKER_FORM)
        type_name, bar, markers = value.partition("|")
        schema, required = self.of_type(type_name.strip(), path)
        for key, text in _markers(markers, path) if bar else ():
            _check_marker(key, schema, path)
            if key == "required":
                required |= _boolean(key, text, path)
            else:
                _apply_marker(schema, key, text, path)
            if key == "default" and key in schema and self.mark_respelt:
                written = f'"{text}"' if schema["type"] == "string" else text
                schema[_RESPELT] = written != stored_json(schema[key])
        if LIST_MAP_KEYS in schema and schema.get(LIST_TYPE) != "map":
            _refuse(path, "listMapKey is set on a list that is no map", "add `listType=map`")
        return schema, required

    def of_type(self, name: str, path: str, depth: int = 0) -> tuple[Schema, bool]:
        if depth > _MAX_DEPTH:
            _refuse(path, f"a type nests more than {_MAX_DEPTH} deep", "name a part in `types`")
        if name in _SCALARS:
            return {"type": _SCALARS[name]}, False
        if name == "object":
            return {"type": "object", PRESERVE_UNKNOWN: True}, False
        for prefix, json_type, key in (
            ("[]", "array", "items"),
            ("map[string]", "object", "additionalProperties"),
        ):
            if name.startswith(prefix):
                inner, _ = self.of_type(name.removeprefix(prefix).strip(), path, depth + 1)
                return {"type": json_type, key: inner}, False
        if name.startswith("map["):
            _refuse(path, "a map's keys are not strings", "write `map[string]T`")
        return self.named(name, path)

    def named(self, name: str, path: str) -> tuple[Schema, bool]:
        if name not in self.types:
            word = re.split(r"[\s=]", name)[0]  # with the bar forgotten, a default may follow
            known = [*_SCALARS, "object", *map(str, self.types)]
            fix = _MARKER_FORM if word != name else suggest(_MEANT.get(word, word), known)
            _refuse(path, f"the type `{word}{'' if word == name else ' ...'}` is unknown", fix)
        if name in self.building:
            chain = " -> ".join([*self.building[self.building.index(name) :], name])
            _refuse(path, f"types form a cycle: {chain}", "use `object` for the inner value")
        if name not in self.built:
            self.building.append(name)
            with suppress(RecursionError):
                self.built[name] = self.field(self.types[name], f"schema.types.{name}")
            self.building.pop()
        depth, parts = extent(self.built[name][0]) if name in self.built else (math.inf, 0)
        self.parts += parts
        if depth > MAX_DEPTH or self.parts > _MOST_PARTS:
            cause = "its types, once written out, are too deep or too many for a CRD"
            _refuse(path, cause, "use `object` for the inner value")
        schema, required = self.built[name]
        return json.loads(json.dumps(schema)), required  # a copy, made quickly


def _markers(text: str, path: str) -> Iterator[tuple[str, str]]:
    key: str | None = None
    word, depth = "", 0
    for token in (match[0] for match in _MARKER_TOKEN.finditer(text)):
        depth += (token in "[{") - (token in "]}")
        if token == '"' or depth < 0:
            _refuse(path, "a quote or bracket has no partner", _MARKER_FORM)
        if token == "=" and key is None and depth == 0:
            key, word = word, ""
        elif not token.isspace() or depth > 0:
            word += token
        elif key is not None:
            yield key, _unquoted(word)
            key, word = None, ""
    if depth > 0:
        _refuse(path, "a bracket is not closed", _MARKER_FORM)
    if key is None:
        cause = "the markers end in a space, or in a marker with no value"
        fix = next((fix for slip, fix in _MARKER_SLIPS if re.search(slip, text)), _MARKER_FORM)
        _refuse(path, cause, fix)
    yield key, _unquoted(word)


def _unquoted(word: str) -> str:
    if word.startswith('"') and word.endswith('"'):
        return re.sub(r'\\(["\\])', r"\1", word[1:-1])
    return word


def _check_marker(key: str, schema: Schema, path: str) -> None:
    if key.startswith("|"):
        _refuse(
            path, "there is a second `|`", "write one `|`, and then only spaces between markers"
        )
    if key not in _MARKER_TYPES:
        # Not quoted: an unquoted default with a space in it runs on into the next marker's name.
        _refuse(path, "a marker is unknown", suggest(key, _MARKER_TYPES))
    if (types := _MARKER_TYPES[key]) and schema["type"] not in types:
        cause = f"`{key}` is for {' and '.join(types)} fields, not {schema['type']}"
        _refuse(path, cause, "remove the marker")


def _apply_marker(schema: Schema, key: str, text: str, path: str) -> None:
    if key in ("pattern", "validation") and not (text if key == "pattern" else text.strip()):
        _refuse(path, f"`{key}` is empty", "remove the marker")
    match key:
        case "default" if text in ("null", "") and schema["type"] in ("array", "object"):
            schema.pop(key, None)
        case "default":
            schema[key] = _default(schema["type"], text, path)
        case "description" if not text:
            schema.pop(key, None)
        case "description" | "pattern":
            schema[key] = text
        case "minimum" | "maximum":
            schema[key] = _number(key, text, path)
        case "minLength" | "maxLength" | "minItems" | "maxItems":
            schema[key] = _integer(key, text, path)
        case "enum":
            schema[key] = _enum(schema["type"], text, path)
        case "validation":
            _add_rule(schema, text, "validation failed")
        case "immutable" if _boolean(key, text, path):
            _add_rule(schema, IMMUTABLE_RULE, "field is immutable")
        case "uniqueItems" if _boolean(key, text, path):
            _set_list_type(schema, "set", path)
        case "listType":
            _set_list_type(schema, text, path)
        case "listMapKey":
            if text in schema.setdefault(LIST_MAP_KEYS, []):
                _refuse(path, "a listMapKey is repeated", "name each key once")
            schema[LIST_MAP_KEYS].append(text)


def _add_rule(schema: Schema, rule: str, message: str) -> None:
    schema.setdefault(VALIDATIONS, []).append({"rule": rule, "message": message})


def _set_list_type(schema: Schema, list_type: str, path: str) -> None:
    if list_type not in ("atomic", "set", "map"):
        _refuse(path, "the listType is unknown", "use one of: atomic, map, set")
    if schema.setdefault(LIST_TYPE, list_type) != list_type:
        _refuse(path, "two markers give different list types", "keep one; uniqueItems means `set`")


def _default(json_type: str, text: str, path: str) -> Any:
    try:
        value = json.loads(f'"{text}"' if json_type == "string" else text, parse_constant=int)
        json.dumps(value, allow_nan=False)  # 1e999 reads as an infinity
    except (ValueError, RecursionError):
        value = None
    if type(value) not in _DEFAULT_TYPES[json_type] or extent(value)[0] > MAX_DEPTH:
        fix = _DEFAULT_FORMS.get(json_type, 'write it as JSON, as in `["a"]` or `{"a":1}`')
        _refuse(path, f"the default is not a valid {json_type}", fix)
    return value


def _enum(json_type: str, text: str, path: str) -> list[Any]:
    values = [value.strip() for value in text.split(",")]
    if not all(values):
        _refuse(path, "an enum value is empty", 'write `enum="a,b"`')
    return [value if json_type == "string" else _integer("enum", value, path) for value in values]


def _boolean(key: str, text: str, path: str) -> bool:
    if text not in _BOOLEANS:
        _refuse(path, f"`{key}` is neither true nor false", f"write `{key}=true`")
    return _BOOLEANS[text]


def _integer(key: str, text: str, path: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]{1,19}", text):
        _refuse(path, f"`{key}` is not an integer", "write a whole number")
    return int(text)


def _number(key: str, text: str, path: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        _refuse(path, f"`{key}` is not a number", "write a number")
    return int(value) if value.is_integer() else value
