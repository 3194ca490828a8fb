"""What a render is asked for, and what it gives back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from krender.core.assumed import Assumed
from krender.core.diagnostics import Diagnostic
from krender.core.frozen import frozen
from krender.core.needs import Inventory
from krender.core.objects import Object

KroVersion = tuple[int, int, int]
Mode = Literal["kro", "direct"]
Lifecycle = Literal["plain", "managed"]


@dataclass(frozen=True)
class Settings:
    """krender.toml with the flags of one render laid over it."""

    root: Path  # a render reads nothing outside it
    kro_version: KroVersion = (0, 9, 3)
    feature_gates: frozenset[str] = frozenset()
    crds: tuple[Path, ...] = ()  # files and folders
    root_in_repository: str = "."  # Argo CD takes a path from the top of the repository
    lifecycle: Lifecycle = "plain"
    job_image: str | None = None  # of the claim hook
    mode: Mode = "kro"
    parameters: Mapping[str, str] = field(default_factory=dict)
    app: str | None = None
    destination_namespace: str | None = None  # the Application's
    migrate_v032: bool = False
    allow_breaking: tuple[str, ...] = ()  # kinds
    strict: bool = False
    silenced: frozenset[str] = frozenset()  # codes of warnings
    external: tuple[Assumed, ...] = ()  # objects that something else makes


@frozen
class Rendered:
    objects: tuple[Object, ...]  # in the order of output
    warnings: tuple[Diagnostic, ...] = ()
    notes: tuple[str, ...] = ()  # for stderr, such as a runbook
    inventory: Inventory = Inventory()  # stays in the rendering process
    children: tuple[str, ...] = ()  # the folders that were rendered for its Applications


def dotted(version: KroVersion) -> str:
    return ".".join(map(str, version))


def upgrade_to(version: KroVersion) -> str:
    return f'upgrade kro, and set `kro_version = "{dotted(version)}"` in krender.toml'
