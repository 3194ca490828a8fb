"""What every part of one diff needs to know."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from krender.core import keys
from krender.core.crd_changes import Version
from krender.core.objects import Object, dig, identity, is_crd, is_rgd, served_kind
from krender.diff.secrecy import Secrecy
from krender.diff.side import GroupKind, Side


@dataclass(frozen=True)
class Target:
    """The cluster that the change is for."""

    kro_version: Version = (0, 9, 3)
    feature_gates: frozenset[str] = frozenset()
    crds: Sequence[Object] = field(default=(), repr=False)

    @property
    def honours_deletion_policy(self) -> bool:
        return self.kro_version >= (0, 10, 0) and "DeletionPolicy" in self.feature_gates


class Context:
    def __init__(self, old: Sequence[Object], new: Sequence[Object], target: Target) -> None:
        self.target = target
        crds = [*target.crds, *filter(is_crd, old)]
        self.old = Side(old, [*filter(is_crd, new), *crds])
        self.new = Side(new, crds)
        # An RGD that leaves git but stays in the cluster goes on serving its kind.
        for rgd in filter(is_rgd, old):
            if identity(rgd) not in self.new.objects and has_sync_option(rgd, "Prune=false"):
                self.new.rgds.setdefault(served_kind(rgd), rgd)
        self.secrecy = Secrecy(self.old), Secrecy(self.new)
        self.stale: set[GroupKind] = set()  # kinds whose CRD kro leaves as it was


def has_sync_option(obj: Object, option: str) -> bool:
    options = dig(obj, "metadata", "annotations", keys.SYNC_OPTIONS)
    return option in (each.strip() for each in str(options).split(","))
