"""How kro judges a change to the CRD that it generates, and what it fails to notice.

kro refuses a "breaking" change and keeps the old CRD. It applies a "compatible" one. An "unseen"
change alone leaves the CRD stale; it lands, unchecked, with the next change that kro applies.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from krender.core import keys
from krender.core.objects import Object, dig, served_kind
from krender.core.simpleschema import (
    IMMUTABLE_RULE,
    LIST_MAP_KEYS,
    LIST_TYPE,
    PRESERVE_UNKNOWN,
    VALIDATIONS,
    Schema,
    spec_schema,
    stored_json,
)

Verdict = Literal["breaking", "compatible", "unseen"]
Version = tuple[int, int, int]

IDENTITY_PATHS = ("schema.group", "schema.kind", "schema.apiVersion", "schema.scope")

_UNTYPED = "x-krender-untyped"  # marks a status field of which only the name is known
_KROS_STATUS_FIELDS = ("state", "conditions")
_KROS_COLUMNS = ["State", "Ready", "Age"]
# kro compares the value's text with the API server's, in which these characters are escaped.
_RESPELT_ENUM = "kro takes an enum value with <, > or & in it for removed, at every change"
_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


@dataclass(frozen=True)
class Change:
    verdict: Verdict
    path: str  # `spec.ports[*].name`, `spec.labels.*`, `status.url`; `schema.…` for the CRD itself
    what: str  # never quotes a default, which may be a secret

    @property
    def is_bindings_migration(self) -> bool:
        """Whether this is a part of turning v0.32's fixed bindings into the map."""
        return self.path.startswith(f"spec.{keys.ARTIFACT_BINDINGS_FIELD}.")


@dataclass(frozen=True)
class _Definition:
    """What is compared, from an RGD or from a CRD."""

    identity: tuple[str, str, str, str]  # as IDENTITY_PATHS
    spec: Schema
    status: Schema
    columns: list[Object]
    aliases: dict[str, list[str]]
    metadata: dict[str, dict[str, str]]


def compare_rgds(old: Object, new: Object, kro_version: Version = (0, 9, 3)) -> list[Change]:
    """Raises RenderError if a SimpleSchema is one that kro refuses."""
    return list(_compare(_of_rgd(old), _of_rgd(new), kro_version))


def compare_with_crd(rgd: Object, crd: Object, kro_version: Version = (0, 9, 3)) -> list[Change]:
    """What applying `rgd` asks of the live `crd`. Raises RenderError as `compare_rgds` does."""
    wanted = _of_rgd(rgd)
    return list(_compare(_of_crd(crd, wanted), wanted, kro_version))


def status_types(rgd: Object) -> dict[str, Schema]:
    """The recorded type of each status leaf, by dotted path; none if the record is damaged."""
    try:
        types = json.loads(dig(rgd, "metadata", "annotations", keys.STATUS_TYPES) or "{}")
    except (TypeError, ValueError):
        return {}
    entries = types.items() if isinstance(types, dict) else ()
    return {path: schema for path, schema in entries if isinstance(schema, dict)}


def _of_rgd(rgd: Object) -> _Definition:
    schema = dig(rgd, "spec", "schema") or {}
    status = schema.get("status")
    return _Definition(
        (*served_kind(rgd), schema.get("apiVersion", ""), schema.get("scope") or "Namespaced"),
        spec_schema(rgd),
        _authors_status(
            _status_schema(status if isinstance(status, dict) else {}, "", status_types(rgd))
        ),
        _columns(schema),
        _aliases(schema),
        {part: dig(schema, "metadata", part) or {} for part in ("labels", "annotations")},
    )


def _of_crd(crd: Object, wanted: _Definition) -> _Definition:
    spec = crd["spec"]
    version = spec["versions"][0]
    fields = dig(version, "schema", "openAPIV3Schema", "properties") or {}
    columns = _columns(version)
    are_kros = not wanted.columns and [column["name"] for column in columns] == _KROS_COLUMNS
    # A live CRD holds the labels of others too, and kro never removes one.
    metadata = {
        part: {key: dig(crd, "metadata", part, key) for key in entries}
        for part, entries in wanted.metadata.items()
    }
    return _Definition(
        (spec["group"], spec["names"]["kind"], version["name"], spec["scope"]),
        fields.get("spec") or {"type": "object"},
        _authors_status(fields.get("status") or {"type": "object"}),
        [] if are_kros else columns,
        _aliases(spec["names"]),
        metadata,
    )


def _columns(holder: Object) -> list[Object]:
    columns = [x for x in holder.get("additionalPrinterColumns") or () if isinstance(x, dict)]
    return [{key: value for key, value in column.items() if value} for column in columns]


def _aliases(holder: Object) -> dict[str, list[str]]:
    return {key: holder.get(key) or [] for key in ("shortNames", "categories")}


def _status_schema(value: Any, path: str, types: Mapping[str, Schema]) -> Schema:
    if isinstance(value, dict):
        members = {
            name: _status_schema(member, f"{path}.{name}" if path else name, types)
            for name, member in value.items()
            if member not in ({}, [])  # with no expression beneath it, kro makes no field
        }
        return {"type": "object", "properties": members}
    return types.get(path, {_UNTYPED: True})


def _authors_status(status: Schema) -> Schema:
    """Without kro's own fields, which it adds whether or not the author names them."""
    fields = status.get("properties", {})
    kept = {name: member for name, member in fields.items() if name not in _KROS_STATUS_FIELDS}
    return _without_descriptions({**status, "properties": kept})


def _without_descriptions(schema: Schema) -> Schema:
    """kro writes notes of its own on some inferred types."""
    result = {key: value for key, value in schema.items() if key != "description"}
    for key in ("items", "additionalProperties"):
        if isinstance(result.get(key), dict):
            result[key] = _without_descriptions(result[key])
    if members := result.get("properties"):
        result["properties"] = {name: _without_descriptions(s) for name, s in members.items()}
    return result


def _compare(old: _Definition, new: _Definition, kro: Version) -> Iterator[Change]:
    for path, before, after in zip(IDENTITY_PATHS, old.identity, new.identity, strict=True):
        if before != after:
            yield Change("breaking", path, f"changes from {before} to {after}")
    yield from _schemas("spec", old.spec, new.spec, kro)
    yield from _schemas("status", old.status, new.status, kro)
    presentation: Verdict = "compatible" if kro >= (0, 9, 4) else "unseen"
    if old.columns != new.columns:
        yield Change(presentation, "schema.additionalPrinterColumns", "the printer columns change")
    for key in new.aliases:
        if old.aliases[key] != new.aliases[key]:
            yield Change(presentation, f"schema.{key}", "the list changes")
    for part in new.metadata:
        if old.metadata[part] != new.metadata[part]:
            yield Change("unseen", f"schema.metadata.{part}", f"the CRD's {part} change")


def _schemas(path: str, old: Schema, new: Schema, kro: Version) -> Iterator[Change]:
    if _UNTYPED in old or _UNTYPED in new:
        return
    if old.get("type") != new.get("type"):
        yield Change("breaking", path, f"the type changes from {_type(old)} to {_type(new)}")
        return
    for key in ("description", "default"):
        if old.get(key) != new.get(key):
            yield Change("compatible", path, f"the {key} {_how(old.get(key), new.get(key))}")
    yield from _constraints(path, old, new)
    yield from _enum(path, old.get("enum"), new.get("enum"), kro)
    yield from _fields(path, old, new, kro)
    yield from _unseen(path, old, new, kro)
    if "items" in old and "items" in new:
        yield from _schemas(f"{path}[*]", old["items"], new["items"], kro)


def _type(schema: Schema) -> str:
    return str(schema.get("type", "any"))


def _how(old: Any, new: Any) -> str:
    return "is added" if old is None else "is removed" if new is None else "changes"


def _constraints(path: str, old: Schema, new: Schema) -> Iterator[Change]:
    before, after = old.get("pattern"), new.get("pattern")
    if before != after:
        verdict: Verdict = "compatible" if after is None else "breaking"
        yield Change(verdict, path, f"the pattern {_how(before, after)}")
    for bound in _BOUNDS:
        before, after = old.get(bound), new.get(bound)
        if before == after:
            continue
        if after is None:
            yield Change("compatible", path, f"{bound} {before} is removed")
        elif before is None:
            yield Change("breaking", path, f"{bound} {after} is added")
        else:
            tighter = (after > before) == bound.startswith("min")
            what = f"{bound} goes from {before} to {after}"
            yield Change("breaking" if tighter else "compatible", path, what)


def _enum(
    path: str, old: list[Any] | None, new: list[Any] | None, kro: Version
) -> Iterator[Change]:
    if old and new:
        if lost := [value for value in old if value not in new]:
            yield Change("breaking", path, f"the enum loses {json.dumps(lost)[1:-1]}")
        if any(stored_json(v) != json.dumps(v, ensure_ascii=False) for v in old if v in new):
            yield Change("breaking", path, _RESPELT_ENUM)
        if gained := [value for value in new if value not in old]:
            yield Change("compatible", path, f"the enum gains {json.dumps(gained)[1:-1]}")
    elif new:
        yield Change("breaking" if kro >= (0, 10, 0) else "unseen", path, "an enum is added")
    elif old:
        yield Change("unseen", path, "the enum is removed")


def _fields(path: str, old: Schema, new: Schema, kro: Version) -> Iterator[Change]:
    before, after = old.get("properties", {}), new.get("properties", {})
    for name in sorted({*before, *after}):
        here = f"{path}.{name}"
        was_required, required = name in old.get("required", ()), name in new.get("required", ())
        if name not in after:
            yield Change("breaking", here, "the field is removed")
        elif name not in before:
            if required and "default" not in after[name]:
                yield Change("breaking", here, "a required field with no default is added")
            else:
                yield Change("compatible", here, "the field is added")
        else:
            if required and not was_required:
                yield Change("breaking", here, "the field becomes required")
            elif was_required and not required:
                yield Change("compatible", here, "the field becomes optional")
            elif required and "default" in before[name] and "default" not in after[name]:
                yield Change("breaking", here, "a required field loses its default")
            yield from _schemas(here, before[name], after[name], kro)


def _unseen(path: str, old: Schema, new: Schema, kro: Version) -> Iterator[Change]:
    before, after = ({rule["rule"] for rule in side.get(VALIDATIONS, ())} for side in (old, new))
    for rules, how in ((after - before, "added"), (before - after, "removed")):
        if IMMUTABLE_RULE in rules:
            yield Change("unseen", path, f"immutability is {how}")
        if rules - {IMMUTABLE_RULE}:
            yield Change("unseen", path, f"a validation rule is {how}")
    for key, name in ((LIST_TYPE, "list type"), (LIST_MAP_KEYS, "list key"), ("format", "format")):
        if old.get(key) != new.get(key):
            yield Change("unseen", path, f"the {name} {_how(old.get(key), new.get(key))}")
    if _shape(old) != _shape(new):
        yield Change("unseen", path, f"{_shape(old)} becomes {_shape(new)}")
    values = old.get("additionalProperties"), new.get("additionalProperties")
    if isinstance(values[0], dict) and isinstance(values[1], dict):
        for change in _schemas(f"{path}.*", values[0], values[1], kro):
            if change.what != _RESPELT_ENUM:
                yield replace(change, verdict="unseen")


def _shape(schema: Schema) -> str:
    if "additionalProperties" in schema:
        return "a map"
    return "a free-form object" if schema.get(PRESERVE_UNKNOWN) else "a struct"
