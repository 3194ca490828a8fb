"""An RGD's outer shape, and what the API server asks of the CRD that is made from it."""

from __future__ import annotations

from typing import Any

from krender.core import keys
from krender.core.objects import Object, Steps, dig
from krender.core.options import KroVersion, dotted, upgrade_to
from krender.core.simpleschema import LIST_TYPE, PRESERVE_UNKNOWN, Schema
from krender.rgd.written.report import SCHEMA, Report
from krender.rgd.written.values import FIX, faults, well_typed
from krender.validation.names import is_label_key

_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_NAME_PART = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_LATER_FIELDS: dict[Steps, KroVersion] = {
    (*SCHEMA, "shortNames"): (0, 9, 4),
    (*SCHEMA, "categories"): (0, 9, 4),
    (*SCHEMA, "plural"): (0, 10, 0),
    (*SCHEMA, "metadata", "validation"): (0, 10, 0),
}


def _struct(*required: str, **members: Schema) -> Schema:
    return {"type": "object", "properties": members, "required": required}


def _list(items: Schema, **more: Any) -> Schema:
    return {"type": "array", "items": items, **more}


def _map(values: Schema, **more: Any) -> Schema:
    return {"type": "object", "additionalProperties": values, **more}


def _text(pattern: str, fix: str, **more: Any) -> Schema:
    return {"type": "string", "pattern": f"^(?:{pattern})$", FIX: fix, **more}


def _choice(*values: str) -> Schema:
    return {"type": "string", "enum": values}


_STRING: Schema = {"type": "string"}
_FILLED: Schema = {"type": "string", "minLength": 1}
_FREE: Schema = {"type": "object", PRESERVE_UNKNOWN: True}
_CONDITIONS = _list({**_STRING, FIX: "write each as one `${...}`"})
_DOMAIN = _text(
    rf"{_LABEL}(\.{_LABEL})*",
    "use up to 63 lower-case letters, digits, `-` and `.`, since kro puts it in a label",
    maxLength=63,
)
_LABEL_VALUE = _text(f"({_NAME_PART})?", "write a string of up to 63 letters, digits, `-_.`")
_SHORT_NAME = _text("[a-z]([-a-z0-9]*[a-z0-9])?", "use lower-case letters, digits and `-`")
_SHORT_NAMES = _list({**_SHORT_NAME, "maxLength": 63}, maxItems=32, **{LIST_TYPE: "set"})
_COLUMN = _struct(
    *("name", "type", "jsonPath"),
    name=_FILLED,
    type=_choice("boolean", "date", "integer", "number", "string"),
    jsonPath=_text(r"(?s)\..*", "start it with a dot, as in `.status.state`"),
    format=_choice(
        "", "byte", "date", "date-time", "double", "float", "int32", "int64", "password"
    ),
    description=_STRING,
    priority={"type": "integer"},
)
_SCHEMA = _struct(
    *("apiVersion", "kind"),
    apiVersion=_text(
        "v[0-9]+(alpha[0-9]+|beta[0-9]+)?",
        "write the version alone, as in `v1` or `v1alpha1`; the group has its own field",
    ),
    # Its list kind must fit in 63 characters.
    kind=_text("[A-Z][a-zA-Z0-9]{0,58}", "use up to 59 letters and digits, with a capital first"),
    group=_DOMAIN,
    scope=_choice("Namespaced", "Cluster"),
    spec=_FREE,
    types=_FREE,
    status=_FREE,
    additionalPrinterColumns=_list(_COLUMN),
    metadata=_struct(labels=_map(_LABEL_VALUE), annotations=_map(_STRING), validation=_FREE),
    shortNames=_SHORT_NAMES,
    categories=_SHORT_NAMES,
    plural=_SHORT_NAME,
)
_ITERATOR = "write one iterator in each entry, as in `- name: ${schema.spec.names}`"
_RESOURCE = _struct(
    "id",
    id=_STRING,
    template=_FREE,
    externalRef=_struct(
        *("apiVersion", "kind", "metadata"),
        apiVersion=_STRING,
        kind=_STRING,
        metadata=_struct(name=_FILLED, namespace=_STRING, selector={}),
    ),
    readyWhen=_CONDITIONS,
    includeWhen=_CONDITIONS,
    forEach=_list(
        _map({**_STRING, FIX: _ITERATOR}, minProperties=1, maxProperties=1, **{FIX: _ITERATOR})
    ),
)
_RGD = _struct(
    "spec",
    apiVersion=_choice(keys.RGD_API_VERSION),
    kind=_STRING,
    metadata=_FREE,
    spec=_struct("schema", schema=_SCHEMA, resources=_list(_RESOURCE)),
    status=_FREE,
)


def checked_shape(report: Report) -> Object:
    """The RGD as it is stored, with None for each part of a wrong type."""
    for fault in faults(report.obj, _RGD, ()):
        report.error(*fault)
    if (name := dig(report.obj, "metadata", "name")) is not None:
        for fault in faults(name, _DOMAIN, ("metadata", "name")):
            report.error(*fault._replace(code="INVALID_NAME"))
    rgd: Object = well_typed(report.obj, _RGD)
    for steps, version in _LATER_FIELDS.items():
        if report.kro_version < version and dig(rgd, *map(str, steps)) is not None:
            message = f"`{steps[-1]}` needs kro {dotted(version)} or later"
            report.error("KRO_TOO_OLD", steps, message, f"remove it, or {upgrade_to(version)}")
    _check_crd_names(dig(rgd, *map(str, SCHEMA)) or {}, report)
    return rgd


def _check_crd_names(schema: Object, report: Report) -> None:
    group = schema.get("group") or "kro.run"
    approved = "api-approved.kubernetes.io" in (dig(schema, "metadata", "annotations") or {})
    if "." not in group or (f".{group}".endswith((".k8s.io", ".kubernetes.io")) and not approved):
        message = f"a CRD cannot be in the group `{group}`"
        fix = "use a domain of yours, such as `example.com`"
        report.error("INVALID_NAME", (*SCHEMA, "group"), message, fix)
    for field in ("labels", "annotations"):
        for key in dig(schema, "metadata", field) or {}:
            if not is_label_key(key if field == "labels" else key.lower()):
                fix = "write `name` or `example.com/name`, in letters, digits and `-_.`"
                steps = (*SCHEMA, "metadata", field, key)
                report.error("INVALID_NAME", steps, f"`{key}` cannot be a key of {field}", fix)
