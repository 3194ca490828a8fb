"""Ready compositions that install charts through Flux. Each module has `Spec` and `bootstrap`."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from krender.load.hook import PackageFinder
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

# They are natural Python, so they are rewritten however they come to be imported.
sys.meta_path.insert(0, PackageFinder(__name__))

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}", name=name)
        trace, running.trace = running.trace, None  # its first use may be inside a composition
        try:
            return import_module(f"{__name__}.{name}")
        finally:
            running.trace = trace

    def __dir__() -> list[str]:
        return __all__
