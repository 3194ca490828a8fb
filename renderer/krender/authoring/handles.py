"""What a resource's declaration returns: the object as the cluster will have it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from krender.core.diagnostics import refuse
from krender.expr.nodes import Node, Select, free_names
from krender.expr.types import STRING, ListOf, MapOf
from krender.trace import build, guards
from krender.trace.graph import HOISTED_NAME, Resource
from krender.trace.own_metadata import AuthorsEntries
from krender.trace.session import session
from krender.trace.state import current, decide, settled
from krender.trace.values import Sym, from_node


class Handle:
    """Any resource's handle, for annotations."""

    __slots__ = ()


class ResourceHandle(Sym, Handle):
    __slots__ = ("_exists", "_name", "_resource")

    def __init__(self, resource: Resource, node: Node, name: Node, exists: Node) -> None:
        super().__init__(node, observed=True)
        self._resource, self._name, self._exists = resource, name, exists

    def _changed(self, change: Callable[[Node], Node]) -> Sym:
        exists = settled(change(self._exists))
        return type(self)(self._resource, change(self._node), change(self._name), exists)

    def _whole(self) -> Node:
        if self._resource.is_namespace:
            raise refuse(
                "HOISTED_NAMESPACE_REFERENCE",
                f"the Namespace `{self._resource.id}` is rendered beside the RGD, "
                "so kro can read nothing of it but its name",
                fix="use `.metadata.name`, or read the live object with `external(...)`",
                path=self._resource.id,
            )
        if not decide(self._exists):
            refusal = guards.not_always_there(self._resource.id)
            if self._resource.loops:
                raise refusal
            # The `include_when` of the resource that it goes into may yet guard it.
            session("a handle").doubtful_reads.setdefault(self._resource.id, refusal)
        return self._node

    def _member(self, name: str) -> Any:
        if name != "metadata":
            return None
        node = Select(self._node, name, type=self._resource.kind.type.members[name].type)
        return _Metadata(self._resource, node, self._name, self._exists)


class _Metadata(ResourceHandle):
    __slots__ = ()

    def _member(self, name: str) -> Any:
        if name in ("labels", "annotations") and not self._resource.external:
            return AuthorsEntries(Select(self._whole(), name, type=MapOf(STRING)))
        if name != "name" or not (self._resource.scopes or self._resource.is_namespace):
            return None
        exists = {each.id: each.condition for each in session("a handle").effects}
        if not decide(self._exists):
            guards.check_guards(self._name, current().facts(), exists)
        if self._resource.is_namespace:
            return Sym(build.call(HOISTED_NAME, STRING, self._name))
        return from_node(self._name)


def handle_of(resource: Resource) -> ResourceHandle:
    """Inside a loop, it is the item that this turn makes."""
    metadata = resource.template["metadata"]
    name, namespace = (_as_node(metadata.get(key, "")) for key in ("name", "namespace"))
    node: Node = resource.variable
    if resource.loops:
        item = build.fresh(resource.kind.type)
        varies = any(loop.variable.name in free_names(namespace) for loop in resource.loops)
        wanted = {"name": name, "namespace": namespace} if varies else {"name": name}
        same = [
            build.compare("==", Select(Select(item, "metadata"), k), v) for k, v in wanted.items()
        ]
        node = build.index(build.filtered(node, item, build.every(*same)), 0, item.type)
    return ResourceHandle(resource, node, name, resource.exists)


def list_of(resource: Resource) -> Sym:
    assert isinstance(resource.variable.type, ListOf)
    return Sym(resource.variable, observed=True)


def _as_node(value: Any) -> Node:
    return value if isinstance(value, Node) else build.literal(value)
