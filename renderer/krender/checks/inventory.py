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
        has_keys = kind in ("Secret", "ConfigMap")
        for namespace, providers in places.items():
            if not isinstance(namespace, str | None):
                continue
            for subject, _, sole in providers:
                if subject.certain and (sole or subject.kind == kind):
                    held: list[Any] = [each.facts for each in providers] if has_keys else [None]
                    # An empty one is often there for a controller to fill.
                    keys = None if None in held else frozenset().union(*held) or None
                    yield Provide(Ref(kind, namespace, name), subject.origin.location, keys)
                    break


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
