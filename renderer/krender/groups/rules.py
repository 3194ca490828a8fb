"""The rules between Applications: each need has one provider, and that comes first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from krender.checks.declared import Declared
from krender.core.assumed import Assumed
from krender.core.diagnostics import Diagnostic
from krender.core.needs import Ref
from krender.core.provided import covers
from krender.groups import wording
from krender.groups.contents import CLAIMS, Contents, Offer, Want


class Member(NamedTuple):
    name: str | None  # None for the objects that are rendered beside the group
    wave: int
    contents: Contents
    given: Declared | None = None  # what its group provides


_Found = tuple[Member, Offer]


class Ledger:
    def __init__(self, members: Sequence[Member], assumed: Declared) -> None:
        self.members, self.assumed = sorted(members, key=lambda each: each.wave), assumed
        self.by_name: dict[tuple[str, str], dict[str | None, list[_Found]]] = {}
        self.charts: list[_Found] = []
        self.from_outside: list[Want] = []  # an outer group may still have them in the wrong order
        for member in self.members:
            for offer in member.contents.offers:
                if offer.basis == "chart":
                    self.charts.append((member, offer))
                    continue
                by_namespace = self.by_name.setdefault(_name(offer.ref), {})
                by_namespace.setdefault(offer.ref.namespace, []).append((member, offer))

    def problems(self) -> Iterator[Diagnostic]:
        yield from self._duplicates()
        is_whole = all(each.contents.state != "refused" for each in self.members)
        for member in self.members:
            for want in member.contents.wants if member.name else ():
                # A child that was refused may be the provider.
                yield from self._judged(member, want, is_whole or want.ref.kind in CLAIMS)

    def _duplicates(self) -> Iterator[Diagnostic]:
        first: dict[tuple[object, ...], _Found] = {}
        # An RGD and its kind are one mistake, as are the children of an instance.
        said: set[tuple[object, ...]] = set()
        for member in self.members:
            for offer in map(_at_its_instance, member.contents.offers):
                is_namespace = offer.ref.kind == "Namespace"
                if offer.basis == "chart" or (is_namespace and offer.basis != "rendered"):
                    continue
                cluster = None if _name(offer.ref)[0] in CLAIMS else offer.cluster
                key = (_name(offer.ref)[0] if cluster is None else offer.ref.kind, *offer.ref[1:])
                other, earlier = first.setdefault((cluster, *key), (member, offer))
                mistake = (earlier.owner, earlier.location, offer.owner, offer.location)
                is_other = other is not member and (other.name or member.name)
                follows = ((offer.ref.kind == "Kind" or offer.instance) and mistake in said) or (
                    offer.owner == earlier.owner and offer.ref.kind != "Application"
                )
                if is_other and not follows:
                    said.add(mistake)
                    yield (wording.shared if is_namespace else wording.twice)(earlier, offer)
                given = None if is_namespace else _find(member.given, offer.ref)
                if given is not None and (given.namespace, given.name) == offer.ref[1:]:
                    yield wording.twice_with_group(offer, given)

    def _judged(self, member: Member, want: Want, may_be_missing: bool) -> Iterator[Diagnostic]:
        found = self._offers(want)
        if want.consumer is not None:  # to name a destination does not create it
            found = [each for each in found if each[1].basis != "implied"]
        in_time = [offer for other, offer in found if other.wave <= member.wave]
        given = None if in_time else _find(member.given, want.ref)
        if in_time:
            known = [each for each in in_time if each.keys is not None]
            best = next((each for each in known if each.basis == "rendered"), None)
            yield from _lacking(want, best or (known or in_time)[0])
        elif given is None and found:
            other, offer = found[0]
            yield from _lacking(want, offer)
            if want.waits:
                own = member.contents.offers
                is_own = any(each.basis == "implied" and each.ref == want.ref for each in own)
                yield wording.too_late(want, offer, str(member.name), other.name, is_own)
        elif given := given or _find(self.assumed, want.ref):
            self.from_outside.append(want._replace(required=False))
            yield from _lacking(
                want, Offer(want.ref, want.cluster, None, given.location, given.keys)
            )
        elif not want.required:
            self.from_outside.append(want)
        elif may_be_missing:
            unread = [str(x.name) for x in self.members if x.contents.state == "unread"]
            yield wording.missing(want, self._alike(want), unread)

    def _offers(self, want: Want) -> list[_Found]:
        by_namespace = self.by_name.get(_name(want.ref), {})
        homes = by_namespace if want.ref.namespace is None else (want.ref.namespace, None)
        found = [each for home in homes for each in by_namespace.get(home, ())]
        if want.ref.kind == "Kind":
            kind, _, group = want.ref.name.partition(".")
            found += [each for each in self.charts if covers([each[1].ref.name], (group, kind))]
        return [x for x in found if want.ref.kind in CLAIMS or x[1].cluster == want.cluster]

    def _alike(self, want: Want) -> list[Offer]:
        kind = _name(want.ref)[0]
        return [x for m in self.members for x in m.contents.offers if _name(x.ref)[0] == kind]


def _at_its_instance(offer: Offer) -> Offer:
    """Two instances collide by their values, and their template is one."""
    return offer._replace(location=offer.instance) if offer.instance else offer


def _name(ref: Ref) -> tuple[str, str]:
    """A custom kind may have its group after a dot, and a hand-written need has none."""
    return ref.kind.partition(".")[0], ref.name


def _find(declared: Declared | None, ref: Ref) -> Assumed | None:
    return declared.find(_name(ref)[0], ref.namespace, ref.name) if declared else None


def _lacking(want: Want, offer: Offer) -> Iterator[Diagnostic]:
    for key in sorted(want.keys - offer.keys) if offer.keys is not None else ():
        yield wording.lacking(want, offer, key)
