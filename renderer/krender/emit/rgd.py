"""A compiled composition as a ResourceGraphDefinition. Here, and only here, CEL becomes text."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from krender.compile.compositions import Compiled
from krender.compile.resources import GraphResource
from krender.core import keys
from krender.core.diagnostics import refuse
from krender.core.objects import Object, split_api_version
from krender.expr.nodes import Literal, Macro, Node, Select, Var, map_children
from krender.expr.printer import to_template
from krender.expr.types import STRING
from krender.trace import build


def rgd_of(compiled: Compiled) -> Object:
    definition = compiled.composition.definition
    group, version = split_api_version(definition.api_version)
    schema = {"group": group, "apiVersion": version, "kind": definition.kind}
    schema["scope"] = definition.scope  # kro's CRD requires it, though it has a default
    schema |= {key: value for key, value in compiled.schema.items() if value}
    if "status" in schema:
        schema["status"] = written(schema["status"])
    extras = dict(definition.extras or {})
    schema |= extras.pop("crd", {})
    metadata: dict[str, Any] = {"name": definition.name, **extras}
    if compiled.status_types:
        types = json.dumps(compiled.status_types, separators=(",", ":"), sort_keys=True)
        metadata["annotations"] = {**extras.get("annotations", {}), keys.STATUS_TYPES: types}
    return {
        "apiVersion": keys.RGD_API_VERSION,
        "kind": keys.RGD_KIND,
        "metadata": metadata,
        "spec": {"schema": schema, "resources": [*map(_resource, compiled.resources)]},
    }


def _resource(resource: GraphResource) -> dict[str, Any]:
    made: dict[str, Any] = {"id": resource.id}
    if resource.include_when is not None:
        made["includeWhen"] = [_expression(resource.include_when)]
    if resource.for_each is not None:
        made["forEach"] = [{resource.for_each[0]: _expression(resource.for_each[1])}]
    if resource.ready_when is not None:
        made["readyWhen"] = [_expression(resource.ready_when)]
    return {**made, "externalRef" if resource.external else "template": written(resource.template)}


def written(template: Any) -> Any:
    if type(template) is str and "$" not in template:
        return template
    if isinstance(template, dict):
        return {key: written(each) for key, each in template.items()}
    if isinstance(template, list):
        return [*map(written, template)]
    if isinstance(template, Literal):
        template = template.value
    if isinstance(template, str):
        return to_template([template])
    if not isinstance(template, Node):
        return template
    if type(template) is Select:
        return _expression(template)
    pieces = build.operands(template, "+") if template.type == STRING else [template]
    return to_template([*map(_part, pieces)])


def _part(piece: Node) -> str | Node:
    return (
        piece.value if isinstance(piece, Literal) and isinstance(piece.value, str) else named(piece)
    )


def _expression(node: Node) -> str:
    return to_template([named(node)])


def named(node: Node, names: dict[str, str] | None = None, depth: int = 0) -> Node:
    """Macro variables named by depth, since kro loses track of one that hides another."""
    names = names or {}
    root = node
    while type(root) is Select:
        root = root.operand
    if type(root) is Var and root.name not in names and not root.name.startswith("%"):
        return node
    if isinstance(node, Var) and node.name.startswith("%"):
        message = (
            "an item of a loop over a symbolic list is read after that loop, through a closure"
        )
        raise refuse("LOOP_STATE", message, fix="collect values in the loop, not functions")
    if isinstance(node, Var):
        return replace(node, name=names[node.name]) if node.name in names else node
    if not isinstance(node, Macro):
        return map_children(node, lambda child: named(child, names, depth))
    own = {old: build.bound_name(depth + n) for n, old in enumerate(node.variables)}
    args = tuple(named(arg, names | own, depth + len(own)) for arg in node.args)
    target = named(node.target, names, depth)
    return replace(node, target=target, variables=tuple(own.values()), args=args)
