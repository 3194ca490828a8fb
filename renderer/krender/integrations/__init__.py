"""Ready compositions that install charts through Flux. Each module has `Spec` and `bootstrap`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import TYPE_CHECKING

from krender.load import hook
from krender.trace.values import running

if TYPE_CHECKING:
    from krender.integrations import (
        cert_manager,
        chart,
        clickhouse,
        clickstack,
        cnpg,
        external_dns,
        inngest,
        nats,
        rook,
        runtime,
        valkey,
    )

__all__ = [
    "cert_manager",
    "chart",
    "clickhouse",
    "clickstack",
    "cnpg",
    "external_dns",
    "inngest",
    "nats",
    "rook",
    "runtime",
    "valkey",
]


class _Loader(hook.Loader):
    def exec_module(self, module: ModuleType) -> None:
        trace, running.trace = running.trace, None  # its first use may be inside a composition
        try:
            super().exec_module(module)
        finally:
            running.trace = trace


class _Finder:
    """The modules are natural Python, so they are rewritten however they come to be imported."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(f"{__name__}.") else None
        if spec is not None and spec.origin is not None:
            spec.loader = _Loader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _Finder())

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}", name=name)
        return import_module(f"{__name__}.{name}")

    def __dir__() -> list[str]:
        return __all__
