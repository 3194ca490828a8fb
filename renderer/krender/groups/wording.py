"""How the rules between Applications word what they find."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from krender.core.assumed import Assumed
from krender.core.diagnostics import Diagnostic, did_you_mean
from krender.core.needs import Ref
from krender.groups.contents import CLAIMS, Offer, Want

_CALLS = {"Application": "App"}
_OWN_CALLS = "Secret SecretValues ConfigMap ServiceAccount PersistentVolumeClaim Service Namespace"


def missing(want: Want, alike: Sequence[Offer], unread: Sequence[str]) -> Diagnostic:
    """`alike` are all the offers of its kind."""
    ref = want.ref
    message = f"{_needs(want)}, and nothing provides it"
    fix = f"list an Application that provides it before `{want.owner}`"
    if ref.kind == "Kind" and want.consumer:
        message = f"{_needs(want)}, and no Application publishes its RGD"
        fix = f"list the Application that renders the RGD before `{want.owner}`, or `publish` it"
    fix += f"; if it exists already, add `{_call(ref)}` to the group's `provides`"
    if unread and ref.kind not in CLAIMS:
        fix += f", or to that of `{'`, `'.join(unread[:3])}`, whose objects krender does not see"
    if namesake := next((each for each in alike if each.ref.name == ref.name), None):
        place = "namespace" if namesake.cluster == want.cluster else "cluster"
        there = namesake.ref.namespace if place == "namespace" else namesake.cluster
        message += f"; {_who(namesake.owner)} has one of that name in the {place} `{there}`"
    else:
        names = {each.ref.name for each in alike} - {want.owner or ""}
        if near := did_you_mean(ref.name, names):
            fix = f"{near} If not, {fix}"
    return Diagnostic("MISSING_PROVIDER", message, fix, want.location, want.path)


def too_late(
    want: Want, offer: Offer, consumer: str, provider: str | None, is_own: bool
) -> Diagnostic:
    """`is_own` says that it is the consumer's destination, which may have been made beforehand."""
    message = f"{_needs(want)}, and {_who(offer.owner)} provides it only in a later wave"
    fix = f"move `{provider}` before `{consumer}`, or let them share a wave in an inner list"
    if provider is None:
        fix = f"give it a wave before that of `{consumer}`"
    if is_own:
        fix += f"; if it exists already, add `{_call(want.ref)}` to the group's `provides`"
    problem = Diagnostic("PROVIDER_AFTER_CONSUMER", message, fix, want.location, want.path)
    return replace(problem, severity="warning") if is_own else problem


def lacking(want: Want, offer: Offer, key: str) -> Diagnostic:
    keys = sorted(offer.keys or ())
    has = f"only {', '.join(keys)}" if keys else "no keys"
    provider = _who(offer.owner) if offer.owner else "the group"
    message = (
        f"{_consumer(want)} reads the key `{key}` of {_thing(want.ref)}, and {provider} provides "
        f"it with {has}"
    )
    if want.ref.kind == "Service":
        message = f"{_consumer(want)} sends to the port `{key}`, and {provider} provides "
        message += f"{_thing(want.ref)} with {has}"
        fix = "give a `port` of the Service as `number`, or a port's name as `name`"
        return Diagnostic("UNKNOWN_PORT", message, fix, want.location, want.path)
    fix = did_you_mean(key, keys) or f"add the key at {offer.location}, or correct it"
    return Diagnostic("MISSING_KEY", message, fix, want.location, want.path)


def twice(earlier: Offer, offer: Offer) -> Diagnostic:
    thing, fix = _thing(offer.ref), "provide it from one Application only, or rename one of the two"
    message = (
        f"{thing} is provided twice: by {_who(earlier.owner)} at {earlier.location}, and by "
        f"{_who(offer.owner)}"
    )
    if earlier.owner == offer.owner:
        message = f"{thing} is provided twice: here, and at {earlier.location}"
        fix = "give each its own name; one folder may serve many"
    elif offer.ref.kind.startswith(("Kind", "ResourceGraphDefinition")):
        fix = (
            "render the definition from one Application, and let the others import the "
            "composition from there without `publish`"
        )
    return Diagnostic("DUPLICATE_PROVIDER", message, fix, offer.location)


def twice_with_group(offer: Offer, given: Assumed) -> Diagnostic:
    message = (
        f"{_thing(offer.ref)} is provided twice: by the group at {given.location}, and by "
        f"{_who(offer.owner)}"
    )
    fix = "take it out of the group's `provides`, which are for what no Application makes"
    return Diagnostic("DUPLICATE_PROVIDER", message, fix, offer.location)


def shared(earlier: Offer, offer: Offer) -> Diagnostic:
    message = (
        f"{_who(earlier.owner)} and {_who(offer.owner)} both render {_thing(offer.ref)}, and "
        "Argo CD lets an object have one owner, so they will be OutOfSync in turn"
    )
    fix = "render it from the first only; any number of Applications may deploy into it"
    return Diagnostic("SHARED_NAMESPACE", message, fix, offer.location, severity="warning")


def _needs(want: Want) -> str:
    return f"{_consumer(want)} needs {_thing(want.ref)}"


def _consumer(want: Want) -> str:
    return f"{want.consumer}, in {_who(want.owner)}," if want.consumer else _who(want.owner)


def _who(owner: str | None) -> str:
    return f"the Application `{owner}`" if owner else "the render that holds the group"


def _thing(ref: Ref) -> str:
    if ref.kind == "Application":
        return f"the Application `{ref.name}`"
    return f"the kind {ref.name}" if ref.kind == "Kind" else str(ref)


def _call(ref: Ref) -> str:
    kind = ref.kind.partition(".")[0]
    arguments = f'"{ref.name}"' + (f', namespace="{ref.namespace}"' if ref.namespace else "")
    if kind in (*_OWN_CALLS.split(), "Image", "Kind", *_CALLS):
        return f"apps.{_CALLS.get(kind, kind)}({arguments})"
    return f'apps.Object("{kind}", {arguments})'
