"""The API server's OpenAPI and discovery, stripped to what krender reads."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import httpx

from krender.schemas.builtin import file_of
from scripts.schema_generator import CREDIT, MARK, go_source

Schema = dict[str, Any]

# Listed as required, though the API server fills them in.
SERVER_DEFAULTS = {
    ("io.k8s.api.rbac.v1.RoleRef", "apiGroup"): "rbac.authorization.k8s.io",
    ("io.k8s.api.batch.v1.PodFailurePolicyOnPodConditionsPattern", "status"): "True",
}
_KEPT_FORMATS = ("byte", "date-time", "int-or-string")


@dataclass(frozen=True)
class Server:
    version: str
    kinds: dict[str, dict[str, Any]]  # by `apiVersion Kind`
    definitions: dict[str, Schema]


def read_server(http: httpx.Client) -> Server:
    def get(path: str) -> Any:
        return http.get(path).raise_for_status().json()

    # Discovery lists a group's preferred version first.
    versions = [each["groupVersion"] for g in get("/apis")["groups"] for each in g["versions"]]
    kinds, definitions = {}, {}
    for api_version in ("v1", *versions):
        path = "/api/v1" if api_version == "v1" else f"/apis/{api_version}"
        schemas = get(f"/openapi/v3{path}")["components"]["schemas"]
        definitions.update(schemas)
        for resource in sorted(get(path)["resources"], key=lambda each: each["name"]):
            if "/" not in resource["name"]:
                kinds[f"{api_version} {resource['kind']}"] = {
                    "definition": _definition_of(api_version, resource["kind"], schemas),
                    "namespaced": resource["namespaced"],
                    "appliable": {"create", "patch"} <= set(resource["verbs"]),
                }
    return Server(get("/version")["gitVersion"].removeprefix("v"), kinds, definitions)


def _definition_of(api_version: str, kind: str, schemas: dict[str, Schema]) -> str:
    group, _, version = api_version.rpartition("/")
    wanted = {"group": group, "version": version, "kind": kind}
    marker = "x-kubernetes-group-version-kind"
    return next(name for name, schema in schemas.items() if wanted in schema.get(marker, ()))


def files(server: Server) -> dict[str, str]:
    """The text of each file, by its name."""
    minor, patch = server.version.split(".")[1:]
    release = f"v0.{minor}.{patch}"
    omitted = go_source.omitted_when_zero(release)
    everything = {
        name: _definition(name, schema, omitted.get(name, set()))
        for name, schema in server.definitions.items()
    }
    roots = [everything[kind["definition"]] for kind in server.kinds.values()]
    used = _reached(everything, ({"$ref": kind["definition"]} for kind in server.kinds.values()))
    in_status = _reached(everything, (root["properties"].get("status", {}) for root in roots))
    contents: dict[str, dict[str, Any]] = {}
    for name in used:
        contents.setdefault(file_of(name), {})[name] = everything[name]
    counters = {
        name: _counters(schema, omitted.get(name, set()), name in in_status)
        for name, schema in everything.items()
        if name in used
    }
    contents["index"] = {
        "kubernetes": f"1.{minor}",
        "served": server.kinds,
        "servedElsewhere": sorted(go_source.kinds_in_use(release, int(minor)) - set(server.kinds)),
        "omittedAtZero": {name: fields for name, fields in counters.items() if fields},
    }
    return {f"{name}.json": _text(content, name == "index") for name, content in contents.items()}


def _definition(name: str, schema: Schema, omitted: set[str]) -> Schema:
    stripped = _stripped(schema)
    for field, each in stripped.get("properties", {}).items():
        if (name, field) in SERVER_DEFAULTS:
            each["default"] = SERVER_DEFAULTS[name, field]
        if field in omitted and "" not in each.get("enum", [""]):
            each["enum"] = [*each["enum"], ""]  # Go cannot tell it from a field left out
    if stripped == {"type": "object"}:  # RawExtension and its like hold any object
        stripped["x-kubernetes-preserve-unknown-fields"] = True
    return stripped


def _stripped(schema: Schema) -> Schema:
    if reference := schema.get("allOf", [schema])[0].get("$ref"):
        return {"$ref": reference.rpartition("/")[2]}
    kept: Schema = {key: schema[key] for key in ("type", "required", "enum") if key in schema}
    if schema.get("format") in _KEPT_FORMATS:
        kept["format"] = schema["format"]
    if schema.get("default"):  # a zero is only Go's zero value, which nothing fills in
        kept["default"] = schema["default"]
    for key in ("items", "additionalProperties"):
        if key in schema:
            kept[key] = _stripped(schema[key])
    if "properties" in schema:
        kept["properties"] = {name: _stripped(each) for name, each in schema["properties"].items()}
    return kept


def _reached(definitions: dict[str, Schema], starts: Iterable[Schema]) -> list[str]:
    found: set[str] = set()
    pending = list(starts)
    while pending:
        for name in set(_references(pending.pop())) - found:
            found.add(name)
            pending.append(definitions[name])
    return sorted(found)


def _references(schema: Schema) -> Iterator[str]:
    if "$ref" in schema:
        yield schema["$ref"]
    inner = [schema[key] for key in ("items", "additionalProperties") if key in schema]
    for each in (*inner, *schema.get("properties", {}).values()):
        yield from _references(each)


def _counters(schema: Schema, omitted: set[str], in_status: bool) -> list[str]:
    """Outside a status, an absent number is one that the cluster has yet to fill in."""
    types = ("integer", "boolean") if in_status else ("boolean",)
    return [
        field
        for field, each in schema.get("properties", {}).items()
        if field in omitted and each.get("type") in types
    ]


def _text(content: dict[str, Any], spread: bool) -> str:
    marked = {"_generated": f"{MARK} {CREDIT}", **content}
    return json.dumps(marked, indent=1) + "\n" if spread else one_to_a_line(marked)


def one_to_a_line(content: dict[str, Any]) -> str:
    """So that a new release gives a readable diff."""
    lines = (json.dumps({key: each}, separators=(",", ":"))[1:-1] for key, each in content.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"
