"""Traced resources in the forms that kro has: `includeWhen`, `forEach` and `readyWhen`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from krender.authoring.resources import within_scopes
from krender.compile.readiness import ready_when
from krender.compile.static_types import as_kro_sees_it, statically
from krender.core.diagnostics import Diagnostic, RenderError
from krender.core.frozen import frozen
from krender.core.objects import dig, group_kind, is_crd
from krender.core.provided import covers
from krender.expr.nodes import (
    Binary,
    Call,
    Index,
    Macro,
    Node,
    Select,
    Var,
    free_names,
    walk,
)
from krender.expr.types import BOOL, DYN, STRING, ListOf, Struct
from krender.trace import build, logic, runs
from krender.trace.dependencies import dependencies
from krender.trace.fitting import as_node
from krender.trace.graph import Resource, has_expression, map_nodes, nodes_in, unwrapped
from krender.trace.session import Session
from krender.validation.characters import unwritable
from krender.validation.names import RESERVED_IDS

# kro finds an expression again by its path, which these keys break.
_BREAKS_PATHS = re.compile(r'^$|^[^.]*\[[^.]*$|\..*"|".*\.', re.DOTALL)
_NEVER_FAILS = frozenset(
    {"dyn", "string", "size", "orValue", "hasValue", "optional.of", "optional.none"}
)


@frozen
class GraphResource:
    id: str
    template: dict[str, Any]
    external: bool
    include_when: Node | None
    for_each: tuple[str, Node] | None
    ready_when: Node | None


class Graph:
    """The resources that stay in the RGD."""

    def __init__(self, run: Session) -> None:
        self.run = run
        self.resources = [
            each for each in run.effects if not each.is_namespace and each.condition != build.FALSE
        ]
        self.crds = [each for each in self.resources if is_crd(each.template)]
        self.providing = {each.id: found for each in self.resources if (found := each.provides)}
        self.outliving = _needed_by_outliving_readers(self.resources)
        self.single_items = {
            each.id: build.index(Var(each.id, type=ListOf(each.kind.type)), 0, each.kind.type)
            for each in self.resources
            if each.id in self.outliving and not each.loops
        }

    def final(self, node: Node) -> Node:
        node = unwrapped(node)
        return build.substitute(node, self.single_items) if self.single_items else node

    def compile(self, resource: Resource) -> GraphResource:
        template = _protected(map_nodes(resource.template, self.final))
        if found := unwritable(template) or self.unserved_kind(resource):
            raise RenderError(replace(found, path=resource.id))
        is_collection = bool(resource.loops) or resource.id in self.outliving
        subject = Var("each" if is_collection else resource.id, type=resource.kind.type)
        condition = build.TRUE if resource.id in self.outliving else resource.condition
        compiled = GraphResource(
            resource.id,
            template,
            resource.external,
            None if condition == build.TRUE else statically(self.run, self.final(condition), BOOL),
            None,
            resource.ready_when and ready_when(self.run, resource.ready_when, subject),
        )
        return self.repeated(resource, compiled) if is_collection else compiled

    def unserved_kind(self, resource: Resource) -> Diagnostic | None:
        kind = group_kind(resource.template)
        for each in self.crds:
            spec = each.template.get("spec")
            if (dig(spec, "group"), dig(spec, "names", "kind")) == kind:
                message = f"kro builds a graph only once {kind[1]} exists, and `{each.id}` makes it"
                fix = "declare the CRD at module level, with `manifest` or `yaml_file`"
                return Diagnostic("CRD_IN_SAME_GRAPH", message, fix)
        for id_, entries in self.providing.items() if self.run.settings.mode == "kro" else ():
            if covers(entries, kind):
                message = f"kro builds a graph only once {kind[1]} exists, and `{id_}` installs it"
                fix = "move this to a composition of its own, which is then put in a later wave"
                return Diagnostic("CRD_IN_SAME_GRAPH", message, fix)
        return None

    def repeated(self, resource: Resource, compiled: GraphResource) -> GraphResource:
        """One iterator stands for all its loops, since one of kro's cannot read another."""
        name, template = self.iterator_name(resource), compiled.template
        variables = [loop.variable for loop in resource.loops]
        item: Node
        if not variables:  # a list of its name, or an empty one
            item = as_node(resource.template["metadata"]["name"], STRING)
            template["metadata"]["name"] = iterator = Var(name, type=STRING)
        elif len(variables) == 1:
            item, iterator = variables[0], Var(name, type=variables[0].type)
            template = map_nodes(template, lambda n: build.substitute(n, {item.name: iterator}))  # type: ignore[attr-defined]
        else:
            item, iterator = build.list_of(map(build.dyn, variables)), Var(name, type=ListOf(DYN))
            held = {v.name: build.index(iterator, n, v.type) for n, v in enumerate(variables)}
            template = map_nodes(template, lambda node: build.substitute(node, held))
        _check_identity(resource, template, name)
        outer = 0 if resource.id in self.outliving else resource.scopes.index(resource.loops[0])
        parts = within_scopes(resource, None, skip=outer)
        source = self.final(runs.rows_as_given(parts, lambda *_: (build.TRUE, item), item.type))
        if not isinstance(as_kro_sees_it(self.run, source), ListOf):
            source = runs.ordinary_list(source)
        template = map_nodes(template, lambda node: _only_for_an_item(node, iterator))
        return replace(compiled, template=template, for_each=(name, source))

    def iterator_name(self, resource: Resource) -> str:
        name = resource.id + ("Item" if resource.loops else "Name")
        while name in RESERVED_IDS or self.run.find(name):
            name += "X"
        return name


def _needed_by_outliving_readers(resources: Sequence[Resource]) -> set[str]:
    """kro drops all that reads an excluded resource, but keeps what reads an empty collection."""
    reads, by_id = dependencies(resources), {each.id: each for each in resources}
    found: set[str] = set()
    pending = list(resources)
    while pending:
        reader = pending.pop()
        facts = [] if reader.id in found else [reader.condition]
        for read in (by_id[id_] for id_ in reads[reader.id] if id_ not in found):
            if not logic.decide(read.condition, facts):
                if read.external:
                    raise _cannot_outlive(reader, read)
                found.add(read.id)
                pending.append(read)
    return found


def _cannot_outlive(reader: Resource, read: Resource) -> RenderError:
    return RenderError(
        Diagnostic(
            "CONDITIONAL_EXTERNAL",
            f"kro would drop `{reader.id}` whenever the external `{read.id}` is left out",
            f"declare `{reader.id}` under the same condition, or use `selector=` with no condition",
            reader.location,
            reader.id,
        )
    )


def _check_identity(resource: Resource, template: Mapping[str, Any], iterator: str) -> None:
    identity = [template["metadata"].get(key) for key in ("name", "namespace")]
    if not any(iterator in free_names(node) for node in nodes_in(identity)):
        raise RenderError(
            Diagnostic(
                "COLLECTION_NAME",
                f"every `{resource.id}` of this loop would have the same name",
                "put the item in the name or the namespace, or move the resource out of the loop",
                resource.location,
                f"{resource.id}.metadata.name",
            )
        )


def _only_for_an_item(node: Node, iterator: Var) -> Node:
    """kro evaluates what does not read the iterator even for an empty list, where it may fail."""
    if iterator.name in free_names(node) or all(map(_never_fails, walk(node))):
        return node
    return build.mentioning(iterator, node)


def _never_fails(node: Node) -> bool:
    match node:
        case Select(Select(_, "metadata"), "name" | "namespace" | "uid") | Select(_, "metadata"):
            return True
        case Select(operand, name, False):
            members = operand.type.members if isinstance(operand.type, Struct) else {}
            own = "schema" in free_names(operand)
            return own and (name == "spec" or (name in members and members[name].always_present))
        case Call(function):
            return function in _NEVER_FAILS
    return not isinstance(node, Index | Macro) and not (
        isinstance(node, Binary) and node.operator in "/%"
    )


def _protected(template: Any) -> Any:
    """Changes the template in place."""
    if isinstance(template, list):
        template[:] = map(_protected, template)
    elif isinstance(template, dict):
        for key, value in template.items():
            if not key.isalnum() and _BREAKS_PATHS.search(key) and has_expression(value):
                return build.dyn(as_node(template, DYN))
        for key, value in template.items():
            if type(value) is dict or type(value) is list:
                template[key] = _protected(value)
    return template
