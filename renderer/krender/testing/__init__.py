"""Test compositions in pytest, with no cluster: see docs/preview.md."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from krender.core.diagnostics import RenderError
    from krender.expr.values import Unknown
    from krender.testing.preview import Preview, expand

__all__ = ["Preview", "RenderError", "Unknown", "expand"]

# Imported on first use, since every pytest run loads the plugin from this package.
_MODULES = {
    "Preview": "krender.testing.preview",
    "RenderError": "krender.core.diagnostics",
    "Unknown": "krender.expr.values",
    "expand": "krender.testing.preview",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)
