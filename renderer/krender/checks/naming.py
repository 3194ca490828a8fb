"""The names and labels of objects, by the API server's rules for each kind."""

from __future__ import annotations

from typing import Any

from krender.checks.subjects import Subject
from krender.checks.values import at, is_text, mapping
from krender.core.objects import Steps
from krender.validation.names import is_data_key, is_dns_name, is_label_key, is_label_value

_LABEL = "lower-case letters, digits and `-`, with a letter or digit at each end"
_SUBDOMAIN = (
    "lower-case letters, digits, `-` and `.`, with a letter or digit round each dot and end"
)
_NO_DOTS = ("Namespace", "Service", "StatefulSet")
_LONGEST = {"CronJob": 52, "Job": 63, **dict.fromkeys(_NO_DOTS, 63)}
# Their names need only fit in a URL, or have a rule of their own.
_FREELY_NAMED = frozenset(
    """Role ClusterRole RoleBinding ClusterRoleBinding APIService CertificateSigningRequest Event
    PodDisruptionBudget IPAddress CSIDriver""".split()  # noqa: SIM905
)


def check_metadata(subject: Subject, obj: dict[str, Any], *, has_schema: bool) -> None:
    if not isinstance(metadata := obj.get("metadata"), dict):
        return
    kind, name = subject.kind, metadata.get("name")
    if is_text(name) and (rule := _broken_rule(kind, name, obj)):
        # A kind with no schema may be an aggregated API's, with rules of its own.
        report = subject.error if has_schema else subject.warn
        message = f"`{name}` cannot be the name of this {obj['kind']}"
        report("INVALID_NAME", ("metadata", "name"), message, f"use {rule}", name)
    check_label_name(subject, metadata.get("namespace"), ("metadata", "namespace"), "a namespace")
    check_labels(subject, metadata.get("labels"), ("metadata", "labels"))
    for key in mapping(metadata.get("annotations")):
        if not is_label_key(str(key).lower()):
            message = f"`{key}` cannot be an annotation's key, in {subject}"
            fix = "write `name` or `example.com/name`, with up to 63 letters, digits and -._"
            subject.error("INVALID_NAME", ("metadata", "annotations", key), message, fix, key)


def check_data_keys(subject: Subject, obj: dict[str, Any], *fields: str) -> None:
    for field in fields:
        for key in mapping(obj.get(field)):
            if isinstance(key, str) and not is_data_key(key):
                # One that is malformed may be a value in the wrong place.
                shown = "one of the keys" if subject.kind == "Secret" else f"the key `{key}`"
                steps: Steps = (field,) if subject.kind == "Secret" else (field, key)
                fix = "use letters, digits, `-`, `_` and `.`; a volume's `items` can give it a path"
                subject.error("INVALID_NAME", steps, f"{shown} of {subject} is malformed", fix)


def _broken_rule(kind: str, name: str, obj: dict[str, Any]) -> str | None:
    if kind in _FREELY_NAMED:
        in_url = name not in (".", "..") and "/" not in name and "%" not in name
        return None if in_url else "a name with no `/` or `%`"
    longest, dots = _LONGEST.get(kind, 253), kind not in _NO_DOTS
    if kind == "Job" and at(obj, "spec", "manualSelector") not in (None, False):
        longest = 253  # or else it goes into a label
    if len(name) > longest or not is_dns_name(name, dots):
        return f"up to {longest} {_SUBDOMAIN if dots else _LABEL}"
    return "a name that starts with a letter" if kind == "Service" and name[0].isdigit() else None


def check_label_name(subject: Subject, name: Any, steps: Steps, what: str) -> None:
    """A name that must be a DNS label."""
    if is_text(name) and (len(name) > 63 or not is_dns_name(name, False)):
        message = f"`{name}` cannot be the name of {what}, in {subject}"
        subject.error("INVALID_NAME", steps, message, f"use up to 63 {_LABEL}", name)


def check_labels(subject: Subject, labels: Any, steps: Steps) -> None:
    for key, value in labels.items() if isinstance(labels, dict) else ():
        if not is_label_key(key):
            message = f"`{key}` cannot be a label's key, in {subject}"
            fix = "write `name` or `example.com/name`, with a name that could be a label's value"
            subject.error("INVALID_NAME", (*steps, key), message, fix, key)
        if isinstance(value, str) and not is_label_value(value):
            how = f"has {len(value)} characters" if len(value) > 63 else "is malformed"
            fix = (
                "use up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each "
                "end; an annotation takes any text"
            )
            message = f"the value of the label `{key}` of {subject} {how}"
            subject.error("INVALID_VALUE", (*steps, key), message, fix, value)
