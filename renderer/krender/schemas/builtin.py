"""The generated data on Kubernetes' kinds and some custom ones. A file is read when needed."""

from __future__ import annotations

import json
import os
from functools import cache
from typing import Any

_DATA = os.path.join(os.path.dirname(__file__), "data")


@cache
def _read(name: str) -> Any:
    with open(os.path.join(_DATA, f"{name}.json"), "rb") as file:
        return json.load(file)


def file_of(definition_name: str) -> str:
    """`apps` for io.k8s.api.apps.v1.Deployment, `meta` for what the groups share."""
    parts = definition_name.split(".")
    return "meta" if parts[2] == "apimachinery" else parts[-3]


def definition(name: str) -> dict[str, Any]:
    """A stripped OpenAPI schema, in which `$ref` holds the bare name of another."""
    found: dict[str, Any] = _read(file_of(name))[name]
    return found


def kubernetes_version() -> str:
    return str(_read("index")["kubernetes"])


def served() -> dict[str, dict[str, Any]]:
    """By `apiVersion Kind`, the preferred version first: definition, namespaced, appliable."""
    kinds: dict[str, dict[str, Any]] = _read("index")["served"]
    return kinds


def served_elsewhere() -> list[str]:
    """Each `apiVersion Kind` that needs a flag or a later Kubernetes, and has no schema here."""
    kinds: list[str] = _read("index")["servedElsewhere"]
    return kinds


def omitted_zeros() -> dict[str, list[str]]:
    """By definition, the numbers and booleans of a status that are left out when zero."""
    fields: dict[str, list[str]] = _read("index")["omittedAtZero"]
    return fields


def bundled(api_version: str, kind: str) -> dict[str, Any] | None:
    """Of a custom kind whose schema is shipped, such as Flux's: namespaced, schema."""
    group = api_version.partition("/")[0]
    if f"{group}.json" not in _bundled_files():
        return None
    found: dict[str, Any] | None = _read(f"crds/{group}").get(f"{api_version} {kind}")
    return found


@cache
def _bundled_files() -> list[str]:
    return os.listdir(os.path.join(_DATA, "crds"))
