"""How a graph names objects that it does not make: by name, or by their labels."""

from __future__ import annotations

from typing import Any

from krender.authoring.templates import namespace_entry
from krender.core.diagnostics import refuse
from krender.expr.nodes import Node
from krender.expr.types import STRING
from krender.schemas.catalog import Kind
from krender.schemas.openapi import builtin_type
from krender.trace.fitting import Fitter
from krender.trace.reading import cases
from krender.trace.session import Session
from krender.trace.values import Sym

_LABEL_SELECTOR = "io.k8s.apimachinery.pkg.apis.meta.v1.LabelSelector"


def reference(
    run: Session, id_: str, kind: Kind, name: Any, namespace: Any, selector: Any
) -> dict[str, Any]:
    """An `externalRef`."""
    fitter, path = Fitter(), f"{id_}.metadata"
    if selector is None:
        metadata = {"name": fitter.required(name, STRING, f"{path}.name")}
        metadata |= namespace_entry(run, fitter, kind, namespace, f"{path}.namespace")
    else:
        metadata = {"selector": _selector(run, fitter, selector, f"{path}.selector")}
        if namespace is not None:
            metadata["namespace"] = fitter.required(namespace, STRING, f"{path}.namespace")
    run.problems.add(*fitter.problems.found)
    return {"apiVersion": kind.api_version, "kind": kind.kind, "metadata": metadata}


def label_selector(given: Any) -> Any:
    """A dict of labels is short for `matchLabels`."""
    keys = getattr(given._node.type, "members", None) if isinstance(given, Sym) else given
    spelt = isinstance(keys, dict) and ("matchLabels" in keys or "matchExpressions" in keys)
    return given if spelt else {"matchLabels": given}


def _selector(run: Session, fitter: Fitter, given: Any, path: str) -> Any:
    made = fitter.required(cases(label_selector, given), builtin_type(_LABEL_SELECTOR), path)
    whole = isinstance(made, Node) or any(isinstance(each, Node) for each in made.values())
    if whole and run.settings.kro_version < (0, 9, 4):
        raise refuse(
            "KRO_TOO_OLD",
            "before kro 0.9.4, a selector's keys must be constants",
            fix='write the labels one by one, or set `kro_version = "0.9.4"`',
            path=path,
        )
    return made
