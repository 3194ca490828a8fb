"""Other projects' CRDs, stripped to what krender reads. Each API group becomes one file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from scripts.schema_generator import MARK
from scripts.schema_generator.data import Schema, one_to_a_line

_KEPT = ("type", "required", "enum", "default", "x-kubernetes-int-or-string")
_KEPT += ("x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource")
_KEPT_FORMATS = ("byte", "date", "date-time", "duration")


def files(sources: Iterable[tuple[Path, str]]) -> dict[str, str]:
    """The text of each file by its name, from files of CRDs, each with its credit."""
    groups: dict[str, dict[str, Any]] = {}
    for path, credit in sources:
        for crd in filter(None, yaml.load_all(path.read_text(), yaml.CSafeLoader)):
            spec = crd["spec"]
            kinds = groups.setdefault(spec["group"], {"_generated": f"{MARK} {credit}"})
            for version in spec["versions"]:
                if version["served"] and not version.get("deprecated"):
                    kinds[f"{spec['group']}/{version['name']} {spec['names']['kind']}"] = {
                        "namespaced": spec["scope"] == "Namespaced",
                        "schema": _stripped(version["schema"]["openAPIV3Schema"]),
                    }
    return {f"{group}.json": one_to_a_line(kinds) for group, kinds in groups.items()}


def _stripped(schema: Schema) -> Schema:
    kept = {key: schema[key] for key in _KEPT if key in schema}
    if schema.get("format") in _KEPT_FORMATS:
        kept["format"] = schema["format"]
    for key in ("items", "additionalProperties"):
        if key in schema:
            kept[key] = _stripped(schema[key]) if isinstance(schema[key], dict) else schema[key]
    if "properties" in schema:
        kept["properties"] = {name: _stripped(each) for name, each in schema["properties"].items()}
    return kept
