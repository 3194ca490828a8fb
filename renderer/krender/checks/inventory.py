"""What a render provides and what it lacks, for an App-of-Apps to match up."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from krender.checks.world import World
from krender.core.needs import Inventory, Need, Provide, Ref


def inventory_of(world: World) -> Inventory:
    return Inventory(tuple(_provides(world)), tuple(_needs(world)) if world.needs else ())


def _provides(world: World) -> Iterator[Provide]:
    for (kind, name), places in world.named.items():
        for namespace, providers in places.items():
            if not isinstance(namespace, str | None):
                continue
            for subject, _, sole in providers:
                if subject.certain and (sole or subject.kind == kind):
                    keys = _keys(kind, [each.facts for each in providers])
                    ref = Ref(kind, namespace, name)
                    yield Provide(ref, subject.origin.location, keys, subject.instance)
                    break


def _keys(kind: str, held: list[Any]) -> frozenset[str] | None:
    if kind not in ("Secret", "ConfigMap", "Service") or None in held:
        return None
    if kind == "Service":
        return held[0].known_ports() or None
    return frozenset().union(*held) or None  # an empty one is often there for a controller to fill


def _needs(world: World) -> Iterator[Need]:
    from krender.checks.findings import instance_at_fault, path_of, written_at

    lines: dict[Any, Any] = {}
    for subject, wanted, external in world.needs:
        kind, namespace, name, steps, _, keys = wanted
        if not isinstance(namespace, str | None):
            continue
        where = subject.origin.location if external else instance_at_fault(subject, steps, name)
        if where is None and (where := lines.get((subject.origin, steps))) is None:
            where = lines[subject.origin, steps] = written_at(subject.origin, steps, name)
        read, path = frozenset(key for _, key in keys), path_of(subject, steps)
        yield Need(Ref(kind, namespace, name), str(subject), where, path, read, external)
