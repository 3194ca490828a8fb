"""What one render holds and what it expects from elsewhere, for App-of-Apps."""

from __future__ import annotations

from typing import NamedTuple

from krender.core.diagnostics import Location
from krender.core.frozen import frozen


class Ref(NamedTuple):
    kind: str
    namespace: str | None  # None for a cluster-scoped kind
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {'/'.join(filter(None, (self.namespace, self.name)))}"


@frozen
class Provide:
    ref: Ref
    location: Location | None
    keys: frozenset[str] | None = None  # or a Service's ports, where all are known
    instance: Location | None = None  # whose child it is


@frozen
class Need:
    """A reference that the render itself does not meet."""

    ref: Ref
    consumer: str  # as in Deployment shop/api
    location: Location | None
    path: str | None = None
    keys: frozenset[str] = frozenset()  # that it reads
    external: bool = False  # declared to exist, so that it needs no provider


@frozen
class Inventory:
    provides: tuple[Provide, ...] = ()
    needs: tuple[Need, ...] = ()
