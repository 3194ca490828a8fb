"""Every built-in kind: `k8s.Deployment(id=, metadata=, spec=, **options)`.

The names are made when they are asked for. k8s.pyi has their types.
"""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import Any

from krender.authoring import k8s_kinds
from krender.core.diagnostics import Diagnostic, RenderError, suggest, user_location


class _UnknownKind(RenderError, AttributeError):
    """A refusal that `hasattr` also understands."""


def __getattr__(name: str) -> Any:
    kinds = k8s_kinds.api_versions()
    if name in kinds:
        return k8s_kinds.kind_class(name)
    if not name[:1].isalpha():
        raise AttributeError(name)
    if name in _names_in_stub():  # annotations are evaluated, so these must exist too
        return dict if name.endswith("Dict") or name == "Options" else Any
    fix = suggest(name, kinds)
    if not fix.startswith("did you mean"):
        fix = 'for any other kind, write resource(id, {"apiVersion": ..., "kind": ...})'
    raise _UnknownKind(Diagnostic("K8S_UNKNOWN_KIND", f"k8s has no `{name}`", fix, user_location()))


def __dir__() -> list[str]:
    return sorted(k8s_kinds.api_versions())


@cache
def _names_in_stub() -> frozenset[str]:
    stub = Path(__file__).with_suffix(".pyi").read_text(encoding="utf-8")
    return frozenset(re.findall(r"^(?:class )?([A-Z]\w+)", stub, re.MULTILINE))
