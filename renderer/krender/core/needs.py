"""What one render holds and what it expects from elsewhere, for App-of-Apps."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from krender.core.diagnostics import Location


class Ref(NamedTuple):
    kind: str
    namespace: str | None  # None for a cluster-scoped kind
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {'/'.join(filter(None, (self.namespace, self.name)))}"


@dataclass(frozen=True)
class Provide:
    ref: Ref
    location: Location | None
    keys: frozenset[str] | None = None  # of a Secret or ConfigMap, where all are known


@dataclass(frozen=True)
class Need:
    """A reference that the render itself does not meet."""

    ref: Ref
    consumer: str  # as in Deployment shop/api
    location: Location | None
    path: str | None = None
    keys: frozenset[str] = frozenset()  # that it reads
    external: bool = False  # declared to exist, so that it needs no provider


@dataclass(frozen=True)
class Inventory:
    provides: tuple[Provide, ...] = ()
    needs: tuple[Need, ...] = ()
