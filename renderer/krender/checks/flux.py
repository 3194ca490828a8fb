"""The sources, Secrets and ConfigMaps that Flux's objects read."""

from __future__ import annotations

from krender.checks.references import Reference, needs, resolve
from krender.checks.subjects import Subject
from krender.checks.values import at, entries, is_name
from krender.checks.world import namespace_key
from krender.core.objects import Object

_SOURCE = ("spec", "chart", "spec", "sourceRef")


def check_release(subject: Subject, obj: Object) -> None:
    _check_repository(subject, at(obj, *_SOURCE))
    for n, source in entries(at(obj, "spec", "valuesFrom")):
        kind, name, key = source.get("kind"), source.get("name"), source.get("valuesKey")
        required = source.get("optional") in (None, False)
        if kind in ("Secret", "ConfigMap") and is_name(name) and required:
            steps, key = ("spec", "valuesFrom", n), "values.yaml" if key in (None, "") else key
            keys = [((*steps, "valuesKey"), key)] if isinstance(key, str) else []
            wanted = Reference(str(kind), subject.namespace, name, (*steps, "name"), "", keys)
            subject.later(resolve, wanted)


def _check_repository(subject: Subject, source: object) -> None:
    if at(source, "kind") == "HelmRepository" and is_name(name := at(source, "name")):
        namespace = namespace_key(at(source, "namespace") or subject.namespace)
        subject.later(_near_miss, Reference("HelmRepository", namespace, name, _SOURCE, ""))


def _near_miss(subject: Subject, wanted: Reference) -> None:
    """Repositories are commonly shared, so only one of that name in another namespace tells."""
    if subject.world.named.get((wanted.kind, wanted.name)):
        resolve(subject, wanted)


def check_source(subject: Subject, obj: Object) -> None:
    for field in ("secretRef", "certSecretRef"):
        needs(subject, "Secret", at(obj, "spec", field, "name"), ("spec", field, "name"))
