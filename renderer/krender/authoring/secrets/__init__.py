"""Where the Secret of a contract's member comes from. Nothing here encrypts or decrypts."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from krender.authoring.secrets.backends import Backend, Existing, FromStore, Plain
from krender.authoring.secrets.files import Sealed, Sops

__all__ = ["Backend", "existing", "from_store", "plain", "sealed", "sops"]


def from_store(
    store: str,
    *,
    key: str | None = None,
    remote: Mapping[str, str | Mapping[str, str]] | None = None,
    cluster: bool = False,
    name: str | None = None,
    refresh_interval: str | None = None,
    creation_policy: Literal["Owner", "Orphan", "Merge", "None"] | None = None,
    deletion_policy: Literal["Delete", "Merge", "Retain"] | None = None,
    immutable: bool | None = None,
) -> Backend:
    """An ExternalSecret that reads a SecretStore, or with `cluster` a ClusterSecretStore.

    Each of the Secret's keys is a property of the store's entry `key`, or with no `key` an entry
    of its own. `remote` gives some keys another entry, or a whole `remoteRef`.
    """
    target = {
        "creationPolicy": creation_policy,
        "deletionPolicy": deletion_policy,
        "immutable": immutable,
    }
    return FromStore(name, store, cluster, key, remote, refresh_interval, target)


def sops(path: str | os.PathLike[str], *, name: str | None = None) -> Backend:
    """A committed SopsSecret, at a path from the calling file."""
    return Sops(name, path)


def sealed(path: str | os.PathLike[str], *, name: str | None = None) -> Backend:
    """A committed SealedSecret, at a path from the calling file."""
    return Sealed(name, path)


def existing(*, name: str | None = None, source: Mapping[str, str] | None = None) -> Backend:
    """A Secret that something else makes. A `source` is kept as `.source`, and never rendered."""
    return Existing(name, source)


def plain(
    source: Mapping[str, str],
    *,
    name: str | None = None,
    type: str | None = None,
    immutable: bool | None = None,
) -> Backend:
    """A Secret with these values, which anyone who sees the render can read. It warns."""
    return Plain(name, source, type, immutable)


if not TYPE_CHECKING:
    # Editors demand the source. A render goes on to `bind`, which can name the Secret.
    plain.__defaults__ = (None,)
