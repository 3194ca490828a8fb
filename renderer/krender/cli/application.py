"""What Argo CD tells a plugin about the Application, as the options of a render."""

from __future__ import annotations

import json
import os
import posixpath
import re
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from krender.core.diagnostics import Diagnostic, RenderError
from krender.load.flags import FLAGS, read_options
from krender.load.imports import project_root

_VALUE_KEYS = ("string", "array", "map")


def application_options(environment: Mapping[str, str]) -> dict[str, Any]:
    """The options of `render_paths`, from the variables that Argo CD sets."""
    given = _parameters(environment.get("ARGOCD_APP_PARAMETERS") or "null")
    known = {flag.name: flag for flag in FLAGS}
    return {
        "app": _app_id(environment),
        "destination_namespace": environment.get("ARGOCD_APP_NAMESPACE") or None,
        "root_in_repository": _root_in_repository(environment),
        **read_options(given, known, "Application parameter", None),
    }


def _root_in_repository(environment: Mapping[str, str]) -> str | None:
    """Argo CD may send the repository without its `.git`."""
    if (path := environment.get("ARGOCD_APP_SOURCE_PATH")) is None:
        return None
    upward = os.path.relpath(project_root(os.getcwd()))
    return posixpath.normpath(posixpath.join(path.strip("/"), upward))


def _parameters(text: str) -> list[tuple[str, Any]]:
    """An entry may hold a string, an array and a map at once. None of them is dropped."""
    try:
        return [
            (str(entry["name"]), value)
            for entry in json.loads(os.fsencode(text)) or ()
            for value in [entry[key] for key in _VALUE_KEYS if entry.get(key)] or [None]
        ]
    except (ValueError, TypeError, KeyError, AttributeError):
        message = "ARGOCD_APP_PARAMETERS is not a JSON list of named parameters"
        fix = 'write it as Argo CD does: [{"name": "strict", "string": "true"}]'
        raise RenderError(Diagnostic("OPTION_INVALID", message, fix)) from None


def _app_id(environment: Mapping[str, str]) -> str | None:
    """Clusters store this, so its recipe must not change. One Application may have many sources."""
    if not (name := environment.get("ARGOCD_APP_NAME")):
        return None
    repository = environment.get("ARGOCD_APP_SOURCE_REPO_URL", "").rstrip("/").removesuffix(".git")
    path = posixpath.normpath(environment.get("ARGOCD_APP_SOURCE_PATH", ""))
    digest = sha256(os.fsencode("\n".join([name, repository, path]))).hexdigest()[:12]
    readable = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-")
    return f"{readable}-{digest}".lstrip("-")
