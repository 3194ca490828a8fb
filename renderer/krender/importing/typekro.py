"""What TypeKro's output, and krender's own, keep outside the graph: Namespaces and artifacts."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from krender.authoring.artifacts import key
from krender.core import keys
from krender.core.diagnostics import RenderError
from krender.core.objects import Object, dig, identity, is_namespace, labels
from krender.core.objects import annotations as annotations_of
from krender.emit.order import KEPT, NAMESPACE_WAVE
from krender.emit.rgd import written
from krender.importing.documents import Document
from krender.importing.layout import quoted
from krender.importing.names import Names

_MAP_OF_MAPS = "map[string]map[string]string"
_LIKELY_NAMES = ("build", "image", "digest", "tag", "url", "uri", "ref", "version", "bundle")
# Every render puts these on a Namespace and on an RGD.
RENDERED_ANNOTATIONS = {keys.FLUX_PRUNE: "disabled", keys.COMPARE_OPTIONS: "IgnoreExtraneous"}


def has_bindings(rgd: Object) -> bool:
    return dig(rgd, "spec", "schema", "spec", keys.ARTIFACT_BINDINGS_FIELD) is not None


def update_bindings(rgd: Document, *, allowed: bool) -> None:
    """TypeKro 0.32 declared each output as a field, which no composition does."""
    if not has_bindings(rgd.object):
        return
    fields = rgd.object["spec"]["schema"]["spec"]
    if isinstance(fields[keys.ARTIFACT_BINDINGS_FIELD], dict):
        if not allowed:
            message = "its artifact bindings have TypeKro 0.32's schema, and krender's is a map"
            fix = "import with --migrate-v032, then apply `render --migrate-v032` once"
            steps = ("spec", "schema", "spec", keys.ARTIFACT_BINDINGS_FIELD)
            raise RenderError(rgd.problem("IMPORT_NEEDS_MIGRATION", message, fix, steps))
        fields[keys.ARTIFACT_BINDINGS_FIELD] = _MAP_OF_MAPS


def artifact_names(objects: Sequence[Object]) -> dict[str, str]:
    """Python's text for each key. Only hashes are stored, so the words at hand are tried.

    A key that none of them gives is named by a constant.
    """
    rgds = json.dumps([each for each in objects if has_bindings(each)])
    hashes = dict.fromkeys(re.findall(r"\b[ro]_[0-9a-f]{64}\b", rgds))
    words = {*_LIKELY_NAMES, *re.findall(r"[A-Za-z][\w-]{0,20}", rgds)} if hashes else ()
    known = {key(prefix, word): quoted(word) for word in words for prefix in "ro"}
    constants = Names()
    return {
        x: known.get(x) or constants.new("ARTIFACT" if x[0] == "r" else "OUTPUT") for x in hashes
    }


def recorded_namespaces(instance: Object) -> list[str]:
    with suppress(KeyError, ValueError, TypeError):
        if isinstance(found := json.loads(annotations_of(instance)[keys.HOISTED_NAMESPACES]), list):
            return [*map(str, found)]
    return []


def restore_namespace(rgd: Object, instances: list[Object], others: list[Object]) -> list[Object]:
    """Puts back in the graph a hoisted Namespace that one spec field names, and gives its copies.

    So each instance keeps its record, by which a teardown finds the Namespace.
    """
    records = [
        recorded_namespaces(x) for x in instances if keys.HOISTED_NAMESPACES in annotations_of(x)
    ]
    at_hand = {identity(each).name: each for each in others if is_namespace(each)}
    resources = dig(rgd, "spec", "resources")
    if not (isinstance(resources, list) and instances and len(records) == len(instances)):
        return []
    if not all(len(record) == 1 and record[0] in at_hand for record in records):
        return []
    copies = [at_hand[name] for (name,) in records]
    shapes = [{**each, "metadata": _own_metadata(each)} for each in copies]
    homes = dict.fromkeys(str(dig(x, "template", "metadata", "namespace")) for x in resources)
    for home in homes if all(each == shapes[0] for each in shapes) else ():
        field = re.fullmatch(r"\$\{schema\.spec\.(\w+)\}", home)
        if [[dig(x, "spec", field[1]) if field else home] for x in instances] == records:
            template, ids = written(shapes[0]), {dig(each, "id") for each in resources}
            template["metadata"] = {"name": home, **template["metadata"]}
            id_ = next(x for n in range(len(ids) + 1) if (x := f"ns{n or ''}") not in ids)
            resources.insert(0, {"id": id_, "template": template})
            return copies
    return []


def _own_metadata(namespace: Object) -> Object:
    rendered = RENDERED_ANNOTATIONS | {keys.SYNC_OPTIONS: ",".join(KEPT)}
    rendered |= {keys.SYNC_WAVE: str(NAMESPACE_WAVE)}
    notes = {k: x for k, x in annotations_of(namespace).items() if rendered.get(k) != x}
    notes.pop(keys.CREATED_BY_RGD, None)
    own = {k: x for k, x in labels(namespace).items() if k != keys.LIFECYCLE}
    metadata = {**namespace["metadata"], "name": None, "labels": own, "annotations": notes}
    return {key: each for key, each in metadata.items() if each}
