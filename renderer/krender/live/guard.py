"""Find the Namespaces that kro would delete, with all in them, if the file were applied."""

from collections.abc import Iterator
from typing import NamedTuple

from krender.core import keys
from krender.core.diagnostics import Diagnostic
from krender.core.objects import Object, annotations, labels, served_kind
from krender.live.bundle import Bundle, namespace_ids
from krender.live.client import Client
from krender.live.instances import (
    INSTANCE_KIND_LABEL,
    NODE_ID_LABEL,
    RGD_LABEL,
    is_terminating,
    name_of,
)
from krender.live.resources import NAMESPACES

ADOPTING = "krender.dev/adopting"  # annotation on a Namespace, until `adopt` ends: the RGD's name

_WAYS_OUT = (
    "to keep the Namespace and all in it, run `krender-job adopt -f FILE`; "
    "to start afresh and lose its contents, delete that instance, let kro finish, and try again"
)


class Conflict(NamedTuple):
    namespace: Object
    rgd: Object | None  # the one in the file whose instance holds it, if there is one


def guard_problems(client: Client, bundle: Bundle) -> list[Diagnostic]:
    """Needs nothing but a list of Namespaces. One that is being deleted is past saving."""
    namespaces = client.list(NAMESPACES, metadata_only=True)
    return [
        _refusal(conflict)
        for conflict in conflicts(bundle, namespaces)
        if is_kros(conflict.namespace) and not is_terminating(conflict.namespace)
    ]


def conflicts(bundle: Bundle, namespaces: list[Object]) -> Iterator[Conflict]:
    """A new RGD prunes for all its instances, so a Namespace need not be in the file to count."""
    wanted = {*bundle.namespaces, *bundle.recorded_namespaces}
    for namespace in namespaces:
        if is_kros(namespace) or ADOPTING in annotations(namespace):
            rgd = next((rgd for rgd in bundle.rgds if _leaves(namespace, rgd)), None)
            if rgd or name_of(namespace) in wanted:
                yield Conflict(namespace, rgd)


def is_kros(namespace: Object) -> bool:
    return any(
        k == keys.APPLYSET_PART_OF or k.startswith(keys.KRO_PREFIX) for k in labels(namespace)
    )


def holder_of(namespace: Object) -> str:
    """In words, as far as the labels tell."""
    found = labels(namespace)
    place = (found.get(f"kro.run/instance-{part}") for part in ("namespace", "name"))
    if name := "/".join(filter(None, place)):
        return f"{found.get(INSTANCE_KIND_LABEL, 'the instance')} {name}"
    return "an ApplySet" if keys.APPLYSET_PART_OF in found else "a kro instance"


def _leaves(namespace: Object, rgd: Object) -> bool:
    """Whether it is a child under the RGD of that kind now, and is none under this one."""
    found, (group, kind) = labels(namespace), served_kind(rgd)
    if found.get(NODE_ID_LABEL) in namespace_ids(rgd):
        return False
    if INSTANCE_KIND_LABEL in found:
        its_group = found.get("kro.run/instance-group", group)
        return (its_group, found[INSTANCE_KIND_LABEL]) == (group, kind)
    marks = annotations(namespace)
    return name_of(rgd) in (
        marks.get(ADOPTING),
        found.get(RGD_LABEL),
        marks.get(keys.CREATED_BY_RGD),
    )


def _refusal(conflict: Conflict) -> Diagnostic:
    namespace, rgd = conflict
    subject, fix = f"the Namespace {name_of(namespace)}", _WAYS_OUT
    if ADOPTING in annotations(namespace):
        message = f"the adoption of {subject} was begun and not finished"
        fix = "run `krender-job adopt -f FILE` again"
    elif rgd:
        message = (
            f"{subject} is a child of {holder_of(namespace)}, but the RGD {name_of(rgd)} in this "
            "file does not hold it, so kro would delete it with everything in it"
        )
    else:
        message = (
            f"{subject} is a child of {holder_of(namespace)}, which deletes it with everything "
            "in it once it is no longer declared there"
        )
    return Diagnostic("PRE_HOIST_NAMESPACE_CONFLICT", message, fix)
