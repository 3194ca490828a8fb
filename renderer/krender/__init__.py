"""Kubernetes platforms written in Python.

Names load on first use, so that `krender discover` and `krender-job` never import pydantic.
"""

from __future__ import annotations

TYPE_CHECKING = False  # importing `typing` would slow every command's start
if TYPE_CHECKING:
    from krender import integrations, testing
    from krender.authoring import apps, cel, env, k8s, secrets, simple
    from krender.authoring.artifacts import artifact
    from krender.authoring.assumed import assume_exists
    from krender.authoring.compositions import (
        Column,
        Composition,
        Condition,
        Metadata,
        composition,
        publish,
    )
    from krender.authoring.declarations import manifest, parameter
    from krender.authoring.graphs import Schema, resource_graph
    from krender.authoring.handles import Handle
    from krender.authoring.helm import helm_release, helm_repository
    from krender.authoring.helm.status import helm_release_condition_summary
    from krender.authoring.instances import instance
    from krender.authoring.models import Field, Model
    from krender.authoring.resources import collection, external, resource
    from krender.authoring.yaml_files import yaml_file
    from krender.authoring.yaml_files.overrides import Override

__all__ = [
    "Column",
    "Composition",
    "Condition",
    "Field",
    "Handle",
    "Metadata",
    "Model",
    "Override",
    "Schema",
    "apps",
    "artifact",
    "assume_exists",
    "cel",
    "collection",
    "composition",
    "env",
    "external",
    "helm_release",
    "helm_release_condition_summary",
    "helm_repository",
    "instance",
    "integrations",
    "k8s",
    "manifest",
    "parameter",
    "publish",
    "resource",
    "resource_graph",
    "secrets",
    "simple",
    "testing",
    "yaml_file",
]

_MODULES = {
    name: f"authoring.{name}" for name in ("apps", "cel", "env", "k8s", "secrets", "simple")
}
_HOMES = {
    "artifacts": ("artifact",),
    "assumed": ("assume_exists",),
    "compositions": ("Column", "Composition", "Condition", "Metadata", "composition", "publish"),
    "declarations": ("manifest", "parameter"),
    "graphs": ("Schema", "resource_graph"),
    "handles": ("Handle",),
    "helm": ("helm_release", "helm_repository"),
    "helm.status": ("helm_release_condition_summary",),
    "instances": ("instance",),
    "models": ("Field", "Model"),
    "resources": ("collection", "external", "resource"),
    "yaml_files": ("yaml_file",),
    "yaml_files.overrides": ("Override",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module 'krender' has no attribute {name!r}", name=name)
        home = next((home for home, names in _HOMES.items() if name in names), None)
        if home is None:
            found = import_module(f"krender.{_MODULES.get(name, name)}")
        else:
            found = getattr(import_module(f"krender.authoring.{home}"), name)
        globals()[name] = found
        return found

    def __dir__() -> list[str]:
        return __all__
