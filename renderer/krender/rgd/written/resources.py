"""What kro asks of a resource before it reads any expression: its id, kind and metadata."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from krender.core import keys
from krender.core.objects import Object, Steps, dig
from krender.expr.types import ListOf, Struct, Type
from krender.rgd.written.expressions import leaves
from krender.rgd.written.fields import check_literals
from krender.rgd.written.references import check_reference
from krender.rgd.written.report import RESOURCES, Report
from krender.schemas.catalog import Catalog, Kind, object_meta
from krender.schemas.openapi import ANY_KIND
from krender.validation.deletion_policy import written_policy_problem
from krender.validation.names import LONGEST_LABEL, RESERVED_IDS, as_id

MOST_DIMENSIONS = 10  # kro's default


class Entry(NamedTuple):
    """One item of `spec.resources`, however broken."""

    steps: Steps
    id: str
    given: Object
    key: str  # template or externalRef
    kind: Kind | None  # None where it has no schema here

    @property
    def body(self) -> Object:
        return self.given.get(self.key) or {}

    @property
    def metadata(self) -> Object:
        found = self.body.get("metadata")
        return found if isinstance(found, dict) else {}

    @property
    def iterators(self) -> list[tuple[Steps, str, str | None]]:
        dimensions = enumerate(self.given.get("forEach") or ())
        return [
            ((*self.steps, "forEach", at, name), name, text)
            for at, each in dimensions
            for name, text in (each or {}).items()
        ]

    @property
    def selects(self) -> bool:
        return self.key == "externalRef" and "selector" in self.metadata

    @property
    def is_collection(self) -> bool:
        return self.selects or bool(self.given.get("forEach"))

    @property
    def is_crd(self) -> bool:
        return self.kind is not None and self.kind.kind == "CustomResourceDefinition"

    @property
    def type(self) -> Struct:
        return self.kind.type if self.kind else ANY_KIND

    @property
    def type_in_scope(self) -> Type:
        return ListOf(self.type) if self.is_collection else self.type


def entries_of(rgd: Object, find: Callable[[str, str], Kind | None]) -> list[Entry]:
    entries = []
    for at, given in enumerate(dig(rgd, "spec", "resources") or ()):
        if given is not None:
            key = "externalRef" if "externalRef" in given else "template"
            api_version, kind = dig(given, key, "apiVersion"), dig(given, key, "kind")
            named = isinstance(api_version, str) and isinstance(kind, str)
            known = find(api_version, kind) if named else None
            entries.append(Entry((*RESOURCES, at), given.get("id") or "", given, key, known))
    return entries


def check_ids(entries: list[Entry], report: Report) -> None:
    ids: set[str] = set()
    for entry in (each for each in entries if each.given.get("id") is not None):
        steps = (*entry.steps, "id")
        _check_word(entry.id, "an id", ids, steps, report)
        if len(entry.id) > LONGEST_LABEL and entry.key == "template":
            message = f"kro puts an id in a label, and this is over {LONGEST_LABEL} characters"
            report.error("ID_TOO_LONG", steps, message, "shorten it")
    for entry in entries:
        taken = set(ids)
        for steps, name, _ in entry.iterators:
            _check_word(name, "an iterator", taken, steps, report)
        if len(entry.iterators) > MOST_DIMENSIONS:
            message, fix = f"kro takes {MOST_DIMENSIONS} iterators at most", "join some lists"
            report.error("RGD_MALFORMED", (*entry.steps, "forEach"), message, fix)


def _check_word(word: str, what: str, taken: set[str], steps: Steps, report: Report) -> None:
    if not re.fullmatch("[a-z][a-zA-Z0-9]*", word):
        message = f"`{word}` cannot be {what}: it takes letters and digits, a lower-case one first"
        report.error("INVALID_ID", steps, message, f"write `{as_id(word)}`")
    elif word in ("true", "false"):
        message = f"`{word}` cannot be {what}, and YAML reads `y`, `n`, `on` and `off` as booleans"
        report.error("RESERVED_ID", steps, message, "put it in quotes, or choose another")
    elif word in RESERVED_IDS:
        message = f"`{word}` cannot be {what}: kro keeps it for itself"
        report.error(
            "RESERVED_ID",
            steps,
            message,
            f"choose another, such as `app{word[0].upper()}{word[1:]}`",
        )
    elif word in taken:
        message = f"`{word}` is already an id or an iterator"
        report.error("DUPLICATE_ID", steps, message, "give each its own name")
    elif word == "graphengine":
        report.error_from((0, 10, 0), "RESERVED_ID", steps, f"keeps `{word}`", "choose another")
    taken.add(word)


def check_entry(entry: Entry, catalog: Catalog, report: Report, *, cluster_scoped: bool) -> None:
    given, steps = entry.given, (*entry.steps, entry.key)
    if ("template" in given) == ("externalRef" in given):
        message = "a resource needs exactly one of `template` and `externalRef`"
        fix = "give each an id of its own" if "template" in given else "give it one"
        report.error("RGD_MALFORMED", steps, message, fix)
    if "externalRef" in given and given.get("forEach"):
        message, fix = "an externalRef cannot have `forEach`", "use `metadata.selector` for many"
        report.error("RGD_MALFORMED", (*entry.steps, "forEach"), message, fix)
    if given.get(entry.key) is None:
        return
    if entry.key == "template":
        _check_template(entry, steps, report)
    elif isinstance(entry.body.get("metadata"), dict):
        check_reference(entry.metadata, (*steps, "metadata"), report)
    _check_kind(entry, steps, catalog, report)
    if entry.kind and isinstance(entry.body.get("metadata"), dict):
        _check_namespace(entry, (*steps, "metadata", "namespace"), report, cluster_scoped)


def _check_kind(entry: Entry, steps: Steps, catalog: Catalog, report: Report) -> None:
    api_version, kind = entry.body.get("apiVersion"), entry.body.get("kind")
    if not isinstance(api_version, str) or not isinstance(kind, str):
        return
    message = f"no cluster serves `{kind}` as `{api_version}`"
    if "${" in api_version + kind:
        field = "kind" if "${" in kind else "apiVersion"
        fix = "write it out; for a choice, write one resource for each, with `includeWhen`"
        report.error("RGD_MALFORMED", (*steps, field), f"`{field}` cannot be an expression", fix)
    elif not re.fullmatch(r"([^/]+/)?[^/]+ [A-Za-z]([-\w]*\w)?", f"{api_version} {kind}"):
        fix = "write them as in `apiVersion: apps/v1` and `kind: Deployment`"
        report.error("INVALID_KIND", (*steps, "kind"), message, fix)
    elif entry.kind is None and (certain := Catalog().misspelling(api_version, kind)):
        field = "apiVersion" if certain.startswith(f"{kind} is served") else "kind"
        report.error("INVALID_KIND", (*steps, field), message, certain)
    elif entry.kind is None and (likely := catalog.misspelling(api_version, kind)):
        message = f"no CRD here serves `{kind}` as `{api_version}`, but one is much like it"
        report.warn("RGD_MAY_FAIL", (*steps, "kind"), message, likely)


def _check_template(entry: Entry, steps: Steps, report: Report) -> None:
    body, metadata = entry.body, entry.metadata
    for field, shape in (("apiVersion", str), ("kind", str), ("metadata", dict)):
        if not isinstance(body.get(field), shape):
            what = "it as a map, with a `name`" if shape is dict else "it as a string"
            code = "RGD_MALFORMED" if field in body else "MISSING_FIELD"
            report.error(code, (*steps, field), f"a template needs `{field}`", f"write {what}")
    if isinstance(body.get("metadata"), dict) and metadata.get("name") in (None, ""):
        message = "kro accepts a template with no name, but can never apply it"
        report.error("MISSING_FIELD", (*steps, "metadata", "name"), message, "add `name`")
    if entry.is_crd:
        for inside, value in leaves({**body, "metadata": None}, steps):
            if isinstance(value, str) and re.search(r"(?s)\$\{.*\}", value):
                message = "in a CustomResourceDefinition, only `metadata` may hold expressions"
                report.error("EXPRESSION_IN_CRD", inside, message, "write it without `${`")
    elif entry.kind:
        rest = {key: x for key, x in body.items() if key not in ("apiVersion", "kind", "metadata")}
        check_literals(rest, entry.type, steps, report)
    check_literals(metadata, object_meta(), (*steps, "metadata"), report)  # alike in every kind
    for field in ("labels", "annotations"):
        for key in metadata[field] if isinstance(metadata.get(field), dict) else ():
            _check_own_key(entry, (*steps, "metadata", field, key), report)


def _check_own_key(entry: Entry, steps: Steps, report: Report) -> None:
    field, key = steps[-2], str(steps[-1])
    if field == "labels" and key.startswith(keys.KRO_PREFIX):
        message = f"kro refuses a label under `{keys.KRO_PREFIX}`, since it sets those itself"
        report.error("RESERVED_KEY", steps, message, "remove it, or use a prefix of your own")
    elif key == keys.DELETION_POLICY:
        gated = (
            report.kro_version >= (0, 10, 0) and "DeletionPolicy" in report.settings.feature_gates
        )
        if not gated and not written_policy_problem(entry.body, report.settings):
            fix = "remove it: it has no effect before kro 0.10.0 with the gate DeletionPolicy"
            report.error_from((0, 9, 4), "RESERVED_KEY", steps, f"refuses `{key}`", fix)
    elif key.startswith((keys.KRO_PREFIX, f"internal.{keys.KRO_PREFIX}")):
        fix = "remove it, or use a prefix of your own"
        report.error_from((0, 9, 4), "RESERVED_KEY", steps, f"refuses `{key}` in a template", fix)


def _check_namespace(entry: Entry, steps: Steps, report: Report, cluster_scoped: bool) -> None:
    assert entry.kind
    kind, namespace = entry.kind.kind, entry.metadata.get("namespace")
    is_set = "namespace" in entry.metadata if entry.key == "template" else bool(namespace)
    if not entry.kind.namespaced and is_set:
        report.error("INVALID_NAMESPACE", steps, f"a {kind} is in no namespace", "remove it")
    needs_one = cluster_scoped and entry.kind.namespaced and not entry.selects
    if needs_one and not str(namespace or "").strip():
        message = f"a {kind} needs a namespace, and an instance of `scope: Cluster` has none"
        report.error("INVALID_NAMESPACE", steps, message, "set `metadata.namespace`")
