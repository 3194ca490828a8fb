"""References by name: the object must be there, and so must the keys that are read of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from krender.checks.subjects import Subject, named
from krender.checks.values import correction, entries, is_name, is_text, listing
from krender.core.objects import Steps

_IN_EVERY_NAMESPACE = {("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt")}
_USER_ROLES = ("cluster-admin", "admin", "edit", "view")
_Keys = Sequence[tuple[Steps, str]]


class Reference(NamedTuple):
    kind: str
    namespace: Any
    name: Any
    steps: Steps
    how: str  # as in "the volume `data` of", to stand before the subject
    keys: _Keys = ()


def needs(subject: Subject, kind: str, name: Any, steps: Steps, how: str = "") -> None:
    """Something in the subject's own namespace."""
    if is_text(name):
        subject.later(resolve, Reference(kind, subject.namespace, name, steps, how))


def reads(
    subject: Subject, kind: str, source: Any, steps: Steps, how: str, field: str = "name"
) -> None:
    """A Secret or a ConfigMap, as a variable or a volume refers to one."""
    if not isinstance(source, dict) or source.get("optional") not in (None, False):
        return
    if is_name(name := source.get(field)):
        keys = [
            ((*steps, "items", n, "key"), x.get("key")) for n, x in entries(source.get("items"))
        ]
        keys.append(((*steps, "key"), source.get("key")))
        known = [(place, key) for place, key in keys if isinstance(key, str)]
        wanted = Reference(kind, subject.namespace, name, (*steps, field), how, known)
        subject.later(resolve, wanted)


def resolve(subject: Subject, wanted: Reference) -> None:
    world, (kind, namespace, name) = subject.world, wanted[:3]
    providers = world.find(subject, kind, namespace, name)
    if providers and not wanted.keys:
        return
    declared = world.declared.find(kind, namespace, name) if isinstance(name, str) else None
    held = [each.facts for each in providers]
    if declared and (not providers or (declared.name == name and not declared.unless_held)):
        held.append(declared.keys)  # something else may add to what the render holds
    if held and None not in held:
        _check_keys(subject, wanted, [key for keys in held for key in sorted(keys)])
    if providers or world.may_hold(kind, namespace, name):
        return
    external = declared is not None or _is_built_in(kind, namespace, name)
    if declared or not external:
        world.needs.append((subject, wanted, external))
    if not external:
        _report_missing(subject, wanted)


def _is_built_in(kind: str, namespace: Any, name: str) -> bool:
    if kind == "ClusterRole":
        return name in _USER_ROLES or name.startswith("system:")
    if kind == "Role":
        return name == "extension-apiserver-authentication-reader" or name.startswith("system:")
    if (kind, name) == ("Service", "kubernetes"):
        return namespace == "default" or not isinstance(namespace, str)
    return (kind, name) in _IN_EVERY_NAMESPACE


def _report_missing(subject: Subject, wanted: Reference) -> None:
    kind, namespace, name, steps, how = wanted[:5]
    message = (
        f"{how}{subject} needs {named(kind, namespace, name)}, which this render does not hold"
    )
    fix = f"add it, or if something else makes it, write {how_to_declare(kind, name)}"
    places = subject.world.named.get((kind, name), ())
    if other := next((each for each in places if isinstance(each, str)), None):
        message += f"; there is one in the namespace `{other}`, and it must be in `{namespace}`"
    subject.warn("MISSING_REFERENCE", steps, message, fix, name)


def how_to_declare(kind: str, name: Any) -> str:
    return f'`assume_exists("{kind}", "{name}")`, or `external = ["{kind} {name}"]` in krender.toml'


def _check_keys(subject: Subject, wanted: Reference, held: list[str]) -> None:
    for steps, key in wanted.keys:
        if key in held:
            continue
        source = f"the {wanted.kind} `{wanted.name}`"
        message = f"{wanted.how}{subject} reads the key `{key}`, and {source} has {listing(held)}"
        if held:
            subject.error("MISSING_KEY", steps, message, correction(key, held, "add the key"), key)
        else:  # an empty one is often there for a controller to fill
            fix = "add the key, or if a controller does, declare the object with `assume_exists`"
            subject.warn("MISSING_KEY", steps, message, fix, key)
