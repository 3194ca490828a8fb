"""What one run of a composition declares."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from krender.core import keys
from krender.core.diagnostics import Location
from krender.core.frozen import frozen
from krender.core.provided import entries_of, provided_by
from krender.expr.nodes import Call, Entry, Literal, Node, Select, Var, map_children, walk
from krender.expr.types import ListOf
from krender.schemas.catalog import Kind
from krender.trace import build
from krender.trace.state import Loop, Scope

# Wrappers that say where a value came from. They are gone before anything is printed.
HOISTED_NAME = "@hoisted"
MEANT_CONSTANT = "@constant"
ONE_BY_ONE = "@one_by_one"
SELF = "%self"  # the resource, in its `ready_when`


@frozen
class Resource:
    id: str
    kind: Kind
    template: dict[str, Any]  # JSON with nodes for leaves; for an external one, the reference
    scopes: tuple[Scope, ...]  # the tests and loops round it, outermost first
    location: Location | None
    ready_when: Node | None = None
    external: bool = False

    @property
    def is_namespace(self) -> bool:
        return not self.external and self.kind.kind == "Namespace" and self.kind.api_version == "v1"

    @property
    def loops(self) -> list[Loop]:
        return [scope for scope in self.scopes if isinstance(scope, Loop)] if self.scopes else []

    @property
    def is_list(self) -> bool:
        return bool(self.loops) or (self.external and "selector" in self.template["metadata"])

    @property
    def condition(self) -> Node:
        """The tests outside all of its loops."""
        if not self.scopes:
            return build.TRUE
        outer = self.scopes[: self.scopes.index(self.loops[0])] if self.loops else self.scopes
        return build.every(*(scope for scope in outer if isinstance(scope, Node)))

    @property
    def exists(self) -> Node:
        """All the tests round it, those inside its loops too."""
        return build.every(*(scope for scope in self.scopes if isinstance(scope, Node)))

    @property
    def variable(self) -> Var:
        return Var(self.id, type=ListOf(self.kind.type) if self.is_list else self.kind.type)

    @property
    def provides(self) -> list[str]:
        """The custom kinds that it installs, as the annotation lists them."""
        notes = self.template["metadata"].get("annotations")
        if not isinstance(notes, Node):
            return provided_by(self.template)
        key = Literal(keys.PROVIDES_CRDS)  # some other annotation has made them one expression
        values = (each.value for each in walk(notes) if isinstance(each, Entry) and each.key == key)
        texts = (
            each.value for value in values for each in walk(value) if isinstance(each, Literal)
        )
        return [entry for text in texts for entry in entries_of(str(text))]

    def nodes(self) -> Iterator[Node]:
        """All that decides its template, and whether and how often it exists."""
        tests = [scope.source if isinstance(scope, Loop) else scope for scope in self.scopes]
        return nodes_in([*tests, self.template])

    def nodes_with_facts(self) -> Iterator[tuple[Node, list[Node]]]:
        facts: list[Node] = []
        for scope in self.scopes:
            yield scope.source if isinstance(scope, Loop) else scope, facts
            facts = facts if isinstance(scope, Loop) else [*facts, scope]
        yield from ((node, facts) for node in nodes_in(self.template))


def nodes_in(template: Any) -> Iterator[Node]:
    pending = [template]
    while pending:
        if type(each := pending.pop()) is str:
            continue
        if isinstance(each, dict):
            pending += reversed(each.values())
        elif isinstance(each, list):
            pending += reversed(each)
        elif isinstance(each, Node):
            yield each


def map_nodes(template: Any, change: Callable[[Node], Any]) -> Any:
    if isinstance(template, dict):
        return {k: x if type(x) is str else map_nodes(x, change) for k, x in template.items()}
    if isinstance(template, list):
        return [map_nodes(each, change) for each in template]
    return change(template) if isinstance(template, Node) else template


def unwrapped(node: Node) -> Node:
    root = node
    while type(root) is Select:
        root = root.operand
    if type(root) is Var:
        return node
    if isinstance(node, Call) and node.function in (HOISTED_NAME, MEANT_CONSTANT, ONE_BY_ONE):
        return unwrapped(node.args[0])
    return map_children(node, unwrapped)


def has_expression(template: Any) -> bool:
    """Literal text that holds `${` becomes one, to escape it."""
    if isinstance(template, (dict, list)):
        return any(
            map(has_expression, template.values() if isinstance(template, dict) else template)
        )
    return "${" in template if isinstance(template, str) else isinstance(template, Node)
