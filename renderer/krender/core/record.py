"""The records of what is wanted, as the renderer writes them and the job reads them.

An instance records its Namespaces in an annotation. A managed Application records its Namespaces
and RGDs in a ConfigMap, which also holds the file that its hook hands to `krender-job claim`.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from krender.core import keys
from krender.core.objects import Object, annotations, dig, is_namespace, is_rgd, labels

RECORDS_NAMESPACE = "krender-records"
RECORD_LABEL = "krender.dev/record"  # its value is the format's version
RECORD_FORMAT = "v1"
RECORD_PREFIX = "record-"
CLAIMS_KEY = "claims.yaml"


@dataclass(frozen=True)
class Record:
    app: str
    namespaces: frozenset[str]
    rgds: frozenset[str]

    def to_config_map(self) -> Object:
        metadata = {
            "name": RECORD_PREFIX + app_slug(self.app),
            "namespace": RECORDS_NAMESPACE,
            "labels": {RECORD_LABEL: RECORD_FORMAT},
        }
        data = {
            "app": self.app,
            "namespaces": json.dumps(sorted(self.namespaces)),
            "rgds": json.dumps(sorted(self.rgds)),
        }
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def app_slug(app: str) -> str:
    """A readable part of an object's name that no other app shares."""
    readable = re.sub(r"[^a-z0-9]+", "-", app.lower())[:32].strip("-")
    digest = hashlib.sha256(app.encode(errors="replace")).hexdigest()[:16]
    return f"{readable}-{digest}" if readable else digest


def is_record(config_map: Object) -> bool:
    """By label or by name, so that a record which lost one of them still counts."""
    named = config_map["metadata"]["name"].startswith(RECORD_PREFIX)
    return named or RECORD_LABEL in labels(config_map)


def parse_record(config_map: Object) -> Record | None:
    """None if it is damaged, or in a format that this version does not know."""
    app = dig(config_map, "data", "app")
    namespaces, rgds = (_names(dig(config_map, "data", key)) for key in ("namespaces", "rgds"))
    known = labels(config_map).get(RECORD_LABEL) == RECORD_FORMAT
    if not (known and app) or namespaces is None or rgds is None:
        return None
    return Record(app, frozenset(namespaces), frozenset(rgds))


def hoisted_namespaces(instance: Object) -> list[str] | None:
    """The Namespaces that an instance records. None if the record is missing or damaged."""
    return _names(annotations(instance).get(keys.HOISTED_NAMESPACES))


def claim_stubs(objects: Sequence[Object]) -> list[Object]:
    """A render cut down to what `claim` and `guard` read: no spec, template or secret."""
    instances = [obj for obj in objects if keys.RGD_NAME in labels(obj)]
    hoisted = {name for instance in instances for name in hoisted_namespaces(instance) or ()}
    namespaces = [o for o in objects if is_namespace(o) and o["metadata"]["name"] in hoisted]
    return [
        *map(_stub, namespaces),
        *(_rgd_stub(obj) for obj in objects if is_rgd(obj)),
        *map(_stub, instances),
    ]


def _stub(obj: Object) -> Object:
    metadata = _only(obj["metadata"], "name", "namespace")
    if kept := _only(labels(obj), keys.LIFECYCLE, keys.RGD_NAME):
        metadata["labels"] = kept
    if kept := _only(annotations(obj), keys.HOISTED_NAMESPACES):
        metadata["annotations"] = kept
    return _only(obj, "apiVersion", "kind") | {"metadata": metadata}


def _rgd_stub(rgd: Object) -> Object:
    """A template that is a Namespace keeps its kind, which tells that the RGD is not hoisted."""
    schema = _only(dig(rgd, "spec", "schema") or {}, "apiVersion", "group", "kind", "scope")
    namespaces = [
        {"id": resource.get("id"), "template": {"apiVersion": "v1", "kind": "Namespace"}}
        for resource in dig(rgd, "spec", "resources") or ()
        if (dig(resource, "template", "apiVersion"), dig(resource, "template", "kind"))
        == ("v1", "Namespace")
    ]
    return _stub(rgd) | {"spec": {"schema": schema, "resources": namespaces}}


def _only(mapping: Object, *wanted: str) -> Object:
    return {key: mapping[key] for key in wanted if key in mapping}


def _names(text: object) -> list[str] | None:
    try:
        names = json.loads(text) if isinstance(text, str) else None
    except (ValueError, RecursionError):
        return None
    valid = isinstance(names, list) and all(isinstance(name, str) and name for name in names)
    return names if valid else None
