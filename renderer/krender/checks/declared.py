"""The objects that a project declares to exist elsewhere, as an index."""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from krender.checks.selectors import Selector
from krender.checks.values import OWN_NAMESPACE, at, mapping
from krender.core.assumed import Assumed
from krender.expr.evaluator import evaluate
from krender.expr.nodes import Node, free_names
from krender.expr.values import EvaluationError
from krender.rgd.graph import Expression, Resource
from krender.trace import build
from krender.trace.graph import unwrapped


class Declared:
    def __init__(self) -> None:
        # By kind and name, then by namespace. None stands for a name or namespace with a wildcard.
        self._index: dict[tuple[str, str | None], dict[str | None, dict[Any, Assumed]]] = {}

    def add(self, assumed: Assumed) -> None:
        name, namespace = assumed.name, assumed.namespace
        exact = None if "*" in name or "=" in name else name
        place = None if namespace is None or "*" in namespace else namespace
        held = self._index.setdefault((assumed.kind, exact), {}).setdefault(place, {})
        if held.setdefault(assumed[:4], assumed).unless_held:
            held[assumed[:4]] = assumed

    def find(self, kind: str, namespace: Any, name: str) -> Assumed | None:
        """The one that names it exactly comes first."""
        for key in (name, None) if self._index else ():
            for each in self._near(kind, key, namespace):
                if key is not None or fnmatchcase(name, each.name):
                    return each
        return None

    def has_labelled(self, kind: str, namespace: Any, selector: Selector) -> bool:
        for each in self._near(kind, None, namespace):
            key, _, pattern = each.name.partition("=")
            for wanted in selector.requirements:
                values = (
                    fnmatchcase(x, pattern) if type(x) is str else True for x in wanted.values
                )
                if key == "*" or (key == wanted.key and (not wanted.values or any(values))):
                    return True
        return False

    def _near(self, kind: str, name: str | None, namespace: Any) -> Iterator[Assumed]:
        places = self._index.get((kind, name), {})
        known = isinstance(namespace, str)
        for place in (namespace, None) if known else places:
            for each in places.get(place, {}).values():
                if not known or each.namespace is None or fnmatchcase(namespace, each.namespace):
                    yield each


def of_external(resource: Resource) -> list[Assumed]:
    """What an `externalRef` says to exist."""
    metadata = resource.body["metadata"]
    name, namespace = (_node_or_text(metadata.get(key)) for key in ("name", "namespace"))
    if name is not None:
        own = OWN_NAMESPACE if resource.namespaced else None
        return [Assumed(resource.kind, name, namespace or own)]
    labels = mapping(at(metadata, "selector", "matchLabels")).items()
    names = (f"{key}={value if isinstance(value, str) else '*'}" for key, value in labels)
    return [Assumed(resource.kind, each, namespace) for each in names]


def _node_or_text(value: Any) -> Node | str | None:
    if isinstance(value, Expression):
        return value.node
    return None if value is None else str(value)


def for_instance(assumed: Assumed, scope: dict[str, Any]) -> Assumed:
    """One that a composition declares. What the scope does not tell becomes a wildcard."""
    name, namespace = (_text(each, scope) for each in (assumed.name, assumed.namespace))
    return assumed._replace(name=name, namespace=namespace)


def _text(value: Any, scope: dict[str, Any]) -> Any:
    if not isinstance(value, Node):
        return value

    def part(node: Node) -> str:
        try:
            text = evaluate(node, scope) if scope.keys() >= {*free_names(node)} else None
        except EvaluationError:
            text = None
        return text if isinstance(text, str) else "*"

    return "".join(map(part, build.operands(unwrapped(value), "+")))
