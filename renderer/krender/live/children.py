"""The objects that kro has made for an instance, found by their labels."""

import json
from collections.abc import Collection, Iterable

from krender.core import keys
from krender.core.objects import Object, annotations, dig, labels
from krender.live.client import Client
from krender.live.errors import failure
from krender.live.instances import APPLYSET_ID_LABEL, INSTANCE_ID_LABEL, NODE_ID_LABEL, name_of, uid

_SET_KINDS = "applyset.kubernetes.io/contains-group-kinds"


def list_children(client: Client, instance: Object) -> list[Object]:
    """Metadata only, fenced ones included. kro notes a kind before it first writes one."""
    if not (noted := list(filter(None, annotations(instance).get(_SET_KINDS, "").split(",")))):
        return []
    discovery, selector = client.discover(), f"{INSTANCE_ID_LABEL}={uid(instance)}"
    found = []
    for kind, _, group in (entry.strip().partition(".") for entry in noted):
        if resource := discovery.find(group, kind):
            found += client.list(resource, labels=selector, metadata_only=True)
        elif any(version.partition("/")[0] == group for version in discovery.unknown):
            message = f"the server of {group} does not answer, so the children cannot be listed"
            raise failure("DISCOVERY_INCOMPLETE", message, fix="repair its APIService")
    return found


def is_member(child: Object, instance: Object) -> bool:
    """Whether kro counts the child as this instance's, which it does not behind a fence."""
    return labels(child).get(keys.APPLYSET_PART_OF, "") == labels(instance).get(APPLYSET_ID_LABEL)


def is_instance(obj: Object) -> bool:
    return _SET_KINDS in annotations(obj)


def is_orphaned(child: Object) -> bool:
    return annotations(child).get(keys.DELETION_POLICY) == "Orphaned"


def node_id(child: Object) -> str:
    return labels(child).get(NODE_ID_LABEL, "")


def is_selected(child: Object, selectors: Collection[str]) -> bool:
    """A selector is `ID`, or `ID/NAME` for one item of a collection."""
    return node_id(child) in selectors or f"{node_id(child)}/{name_of(child)}" in selectors


def declared_ids(rgd: Object | None) -> list[str]:
    resources = dig(rgd, "spec", "resources") or ()
    return [resource["id"] for resource in resources if "template" in resource]


def known_selectors(rgd: Object | None, children: Iterable[Object]) -> set[str]:
    known = set(declared_ids(rgd))
    for child in children:
        known |= {node_id(child), f"{node_id(child)}/{name_of(child)}"}
    return known


def noted_selectors(instance: Object, key: str) -> set[str]:
    """What an earlier run wrote on the instance with `note_selectors`."""
    try:
        return set(map(str, json.loads(annotations(instance).get(key, "[]"))))
    except (ValueError, TypeError):
        message = f"the annotation {key} of {name_of(instance)} is not a JSON array"
        raise failure("ANNOTATION_DAMAGED", message, fix="correct or remove it") from None


def note_selectors(key: str, selectors: Iterable[str]) -> dict[str, str]:
    return {key: json.dumps(sorted(selectors), separators=(",", ":"))}
