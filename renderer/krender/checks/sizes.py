"""Objects that are too large to apply or to store, or nested too deeply."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from krender.core import keys
from krender.core.diagnostics import Diagnostic
from krender.core.objects import annotations as annotations_of
from krender.core.objects import dig, extent, group_kind, identity, is_rgd, resources_of
from krender.core.output import Output

STORED_BYTES = (1536 - 2) << 10  # etcd's default, less what the API server and kro add
DATA_BYTES = 1 << 20  # of a ConfigMap or a Secret
ANNOTATION_BYTES = 256 << 10  # of all together; client-side apply keeps the object in one
DEPTH = 200  # room for a YAML file's 150 levels inside an RGD
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), skipkeys=True, default=str)
_MOST_BYTES_A_CHARACTER = 6
_SHRINK = "keep large files in an image or a volume"


def as_json(output: Output) -> str:
    return _ENCODER.encode(output.object)


def size_problems(output: Output, text: str) -> Iterator[Diagnostic]:
    """`text` is the object as JSON."""
    if text.count("{") + text.count("[") > DEPTH and extent(output.object)[0] > DEPTH:
        message = f"{_name(output)} is nested more than {DEPTH} levels deep"
        yield Diagnostic("OBJECT_TOO_DEEP", message, "flatten it", output.location)
    elif len(text) * _MOST_BYTES_A_CHARACTER > ANNOTATION_BYTES // 2:
        size = _as_go_writes(text)
        if problem := _unstorable(output, size) or _unappliable(output, size):
            yield problem


def _unstorable(output: Output, size: int) -> Diagnostic | None:
    obj, fix = output.object, f"split it, or {_SHRINK}"
    parts = {
        f"`{dig(each, 'id')}` of {_name(output)}": dig(each, "template")
        for each in (resources_of(obj) if is_rgd(obj) else ())
    }
    for name, part in (parts | {_name(output): obj}).items():
        if (held := _data_bytes(part)) > DATA_BYTES:
            message = f"{name} holds {held:,} bytes, and the API server takes {DATA_BYTES:,}"
            return Diagnostic("OBJECT_TOO_LARGE", message, fix, output.location, sensitive=True)
    if size <= STORED_BYTES or group_kind(obj) in (("", "ConfigMap"), ("", "Secret")):
        return None
    message = f"{_name(output)} takes {size:,} bytes, and the API server stores {STORED_BYTES:,}"
    if parts:
        largest = max(parts, key=lambda name: len(_ENCODER.encode(parts[name])))
        fix = f"move its largest part, {largest.partition(' of ')[0]}, out of it, or {_SHRINK}"
    return Diagnostic("OBJECT_TOO_LARGE", message, fix, output.location, sensitive=True)


def _unappliable(output: Output, size: int) -> Diagnostic | None:
    own = annotations_of(output.object)
    size += len(f"{_LAST_APPLIED}\n") + (0 if own else len('"annotations":{},'))
    size += sum(_bytes(f"{key}{value}") for key, value in own.items())
    if size <= ANNOTATION_BYTES:
        return None
    message = (
        f"a client-side apply fails on {_name(output)}: it would write {size:,} bytes of "
        f"annotations, and {ANNOTATION_BYTES:,} are allowed"
    )
    options, where = str(own.get(keys.SYNC_OPTIONS)), output.location
    if is_rgd(output.object):
        fix = "use `kubectl apply --server-side`, as Argo CD will for an RGD, or split it"
    elif output.generated:
        fix = f"an instance is never applied server-side: shorten its spec, or {_SHRINK}"
        return Diagnostic("OBJECT_TOO_LARGE", message, fix, where, sensitive=True)
    elif "ServerSideApply=true" in options or "Replace=true" in options:
        return None
    else:
        fix = f"annotate it with `{keys.SYNC_OPTIONS}: ServerSideApply=true`, or split it"
    return Diagnostic("NEEDS_SERVER_SIDE_APPLY", message, fix, where, None, "warning", True)


def _data_bytes(obj: Any) -> int:
    """The least that a ConfigMap or a Secret holds. An expression's length says nothing."""
    kind = dig(obj, "kind") if dig(obj, "apiVersion") == "v1" else None
    if kind not in ("ConfigMap", "Secret"):
        return 0
    encoded, plain = ("binaryData", "data") if kind == "ConfigMap" else ("data", "stringData")
    sizes = {key: len("".join(x.split()).rstrip("=")) * 3 // 4 for key, x in _texts(obj, encoded)}
    return sum((sizes | {key: _bytes(text) for key, text in _texts(obj, plain)}).values())


def _texts(obj: Any, field: str) -> Iterator[tuple[str, str]]:
    values = dig(obj, field)
    for key, text in values.items() if isinstance(values, dict) else ():
        if isinstance(text, str) and not text.startswith("${"):
            yield key, text


def _as_go_writes(text: str) -> int:
    escaped = 5 * sum(map(text.count, "<>&")) + 3 * sum(map(text.count, "\u2028\u2029"))
    return _bytes(text) + escaped


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


def _name(output: Output) -> str:
    _, kind, _, name = identity(output.object)
    return f"{'the RGD' if is_rgd(output.object) else kind} `{name}`"
