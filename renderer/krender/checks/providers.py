"""What makes Secrets and ConfigMaps, with their keys, and what is made twice."""

from __future__ import annotations

from typing import Any

from krender.checks.naming import check_data_keys
from krender.checks.subjects import Subject, named
from krender.checks.values import UNKNOWN, all_of, at, entries, is_text, mapping
from krender.checks.world import Provider
from krender.core.assumed import Assumed
from krender.core.objects import Object, Steps

_Keys = frozenset[str] | None
_TLS_KEYS = frozenset({"tls.crt", "tls.key", "ca.crt"})
_ISSUERS = ("cert-manager.io/issuer", "cert-manager.io/cluster-issuer", "kubernetes.io/tls-acme")
_SEALED_INTO = ("sealedsecrets.bitnami.com/managed", "sealedsecrets.bitnami.com/patch")


def _keys(*maps: Any) -> _Keys:
    if not all(isinstance(each, dict | None) for each in maps):
        return None
    return frozenset(key for each in maps for key in each or ())


def config_map(subject: Subject, obj: Object) -> Provider:
    check_data_keys(subject, obj, "data", "binaryData")
    return Provider(subject, _keys(obj.get("data"), obj.get("binaryData")))


def secret(subject: Subject, obj: Object) -> Provider:
    check_data_keys(subject, obj, "data", "stringData")
    data = obj.get("data"), obj.get("stringData")
    type_, notes = obj.get("type"), mapping(at(obj, "metadata", "annotations"))
    filled_in = type_ == "kubernetes.io/service-account-token" or not isinstance(type_, str | None)
    has_values = any(is_text(value) for each in data for value in mapping(each).values())
    # One with no values is a placeholder, for another of this name to fill.
    sole = has_values and notes.keys().isdisjoint(_SEALED_INTO)
    return Provider(subject, None if filled_in else _keys(*data), sole)


def _makes(subject: Subject, name: Any, steps: Steps, keys: _Keys, *, sole: bool = True) -> None:
    provider = Provider(subject, keys, sole)
    subject.world.provide("Secret", subject.namespace, name, provider)
    if sole:
        subject.later(_check_sole, name, steps)


def _check_sole(subject: Subject, name: Any, steps: Steps) -> None:
    if subject.facts is not None or not subject.certain:
        return  # of a template, its instances tell
    for other in subject.world.find(subject, "Secret", subject.namespace, name):
        rival = other.subject
        if rival is subject or (rival.kind, rival.name) == (subject.kind, subject.name):
            continue
        if other.sole and rival.certain and (rival.kind == "Secret" or str(rival) < str(subject)):
            made = named("Secret", subject.namespace, name)
            where = f" at {rival.origin.location}" if rival.origin.location else ""
            message = f"{made} is provided twice: by {subject}, and by {rival}{where}"
            subject.error("DUPLICATE_OBJECT", steps, message, "rename or remove one of them", name)
            return


def sops_secret(subject: Subject, obj: Object) -> None:
    templates = at(obj, "spec", "secretTemplates")
    if all_of(templates) is None:
        _makes(subject, UNKNOWN, (), None)
    for n, each in entries(templates):
        name = each.get("name")
        hidden = isinstance(name, str) and name.startswith("ENC[")
        keys = _keys(each.get("data"), each.get("stringData"))
        _makes(subject, UNKNOWN if hidden else name, ("spec", "secretTemplates", n, "name"), keys)


def sealed_secret(subject: Subject, obj: Object) -> None:
    keys = _keys(at(obj, "spec", "encryptedData"), at(obj, "spec", "template", "data"))
    _makes(subject, subject.name, ("metadata", "name"), keys)


def external_secret(subject: Subject, obj: Object) -> None:
    spec, target = obj.get("spec"), at(obj, "spec", "target")
    listed = all_of(at(spec, "data"), "secretKey")
    open_ended = at(spec, "dataFrom") not in (None, []) or at(target, "template") is not None
    keys = None if open_ended or listed is None else frozenset(map(str, listed))
    name = at(target, "name")
    steps: Steps = ("spec", "target", "name")
    sole = at(target, "creationPolicy") in (None, "Owner")
    if name in (None, ""):
        name, steps = subject.name, ("metadata", "name")
    _makes(subject, name, steps, keys if sole else None, sole=sole)


def certificate(subject: Subject, obj: Object) -> None:
    more = (at(obj, "spec", key) is not None for key in ("keystores", "additionalOutputFormats"))
    if (name := at(obj, "spec", "secretName")) is not None:
        _makes(subject, name, ("spec", "secretName"), None if any(more) else _TLS_KEYS)


def issued_for(ingress: Subject, obj: Object, name: Any) -> bool:
    """Whether cert-manager makes this TLS Secret of an Ingress."""
    notes = at(obj, "metadata", "annotations")
    if issued := notes is not None and (not isinstance(notes, dict) or notes.keys() & _ISSUERS):
        _makes(ingress, name, (), _TLS_KEYS, sole=False)
    return bool(issued)


def trust_bundle(subject: Subject, obj: Object) -> None:
    """trust-manager writes it to many namespaces."""
    for field, kind in (("configMap", "ConfigMap"), ("secret", "Secret")):
        if at(obj, "spec", "target", field) is not None:
            subject.world.provide(kind, UNKNOWN, subject.name, Provider(subject))


def claims_of(stateful_set: Subject, templates: Any) -> None:
    namespace = stateful_set.namespace if isinstance(stateful_set.namespace, str) else None
    for each in templates if isinstance(templates, list) else [UNKNOWN]:
        parts = (at(each, "metadata", "name"), stateful_set.name, "*")
        pattern = "-".join(part if isinstance(part, str) else "*" for part in parts)
        stateful_set.world.declared.add(Assumed("PersistentVolumeClaim", pattern, namespace))
