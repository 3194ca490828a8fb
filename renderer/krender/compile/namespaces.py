"""Hoisting: a composition's Namespaces, worked out for each instance and rendered beside the RGD.

Inside the RGD, kro would delete a Namespace, and all in it, with the instance.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from krender.core.diagnostics import Diagnostic, Location, RenderError
from krender.core.objects import Object
from krender.expr.evaluator import OMIT, EvaluationError, Unknown, evaluate, unknown_in
from krender.expr.nodes import Node, free_names
from krender.trace.graph import Resource, unwrapped
from krender.trace.state import Loop, Scope
from krender.validation.names import name_problems


def _unresolved(namespace: Resource, why: str, fix: str, where: Location | None) -> RenderError:
    message = f"the Namespace `{namespace.id}` is rendered before any instance runs, and {why}"
    code = "UNRESOLVED_KRO_NAMESPACE_OWNERSHIP"
    return RenderError(Diagnostic(code, message, fix, where, namespace.id))


def check_known_offline(namespace: Resource) -> None:
    own = {"schema", *(loop.variable.name for loop in namespace.loops)}
    for name in (name for node in namespace.nodes() for name in free_names(node)):
        if name not in own:
            fix = "take its name, its metadata and its condition from the spec"
            raise _unresolved(namespace, f"it reads `{name}`", fix, namespace.location)


def hoisted(namespace: Resource, instance: Object, where: Location | None) -> list[Object]:
    """The Namespaces that one declaration stands for, for one instance."""
    unknown = {name: Unknown.at(f"meta.{name}") for name in ("namespace", "uid", "generation")}
    schema = {**instance, "metadata": unknown | instance["metadata"]}

    def value(node: Node, variables: Mapping[str, Any]) -> Any:
        try:
            result = evaluate(unwrapped(node), variables)
        except EvaluationError as error:
            why = f"it cannot be worked out for this instance: {error}"
            raise _unresolved(namespace, why, "correct the instance's spec", where) from None
        if (waits := unknown_in(result)) is not None:
            fix = "take it from the spec, or give the instance its `namespace=`"
            raise _unresolved(namespace, f"it needs {waits.references[0]}", fix, where)
        return result

    def turns(scopes: Sequence[Scope], variables: dict[str, Any]) -> Iterator[dict[str, Any]]:
        match scopes:
            case []:
                yield variables
            case [Loop(variable, source), *rest]:
                for item in value(source, variables):
                    yield from turns(rest, {**variables, variable.name: item})
            case [Node() as test, *rest] if value(test, variables):
                yield from turns(rest, variables)

    def filled(template: Any, variables: dict[str, Any]) -> Any:
        if isinstance(template, dict):
            entries = ((key, filled(each, variables)) for key, each in template.items())
            return {key: each for key, each in entries if each is not OMIT}
        if isinstance(template, list):
            return [x for x in (filled(each, variables) for each in template) if x is not OMIT]
        return value(template, variables) if isinstance(template, Node) else template

    made = [
        filled(namespace.template, each) for each in turns(namespace.scopes, {"schema": schema})
    ]
    names = (each["metadata"]["name"] for each in made)
    if isinstance(namespace.template["metadata"]["name"], str):
        where = namespace.location  # no instance can change it
    if bad := [d for n in names for d in name_problems("a Namespace's name", n, where, dots=False)]:
        raise RenderError(*bad)
    return made
