"""CEL that the author wrote, as a node of the graph."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from krender.authoring.handles import handle_of
from krender.core.diagnostics import refuse, user_location
from krender.expr.checker import check
from krender.expr.nodes import (
    Call,
    Has,
    Index,
    Macro,
    Node,
    Select,
    Var,
    free_names,
    map_children,
    walk,
)
from krender.expr.parser import parse
from krender.expr.types import DYN, Dyn, OptionalOf, Struct, Type
from krender.schemas.counters import omitted_at_zero
from krender.trace import build, guards
from krender.trace.compatibility import incompatibility
from krender.trace.places import choose
from krender.trace.reading import narrow, node_of, python_name
from krender.trace.session import Session
from krender.trace.values import Choice, Sym, mismatch


def checked(run: Session, node: Node) -> Node:
    """A call whose operands are the tracer's own nodes, with its type."""
    operands: dict[str, Node] = {}

    def held(operand: Node) -> Node:
        if not free_names(operand) or isinstance(operand, Var):
            return operand
        operands[name := f"_value{len(operands)}"] = operand
        return Var(name, type=operand.type)

    typed = check(map_children(node, held), {}, kro_version=run.settings.kro_version)
    return build.substitute(typed, operands)


def read_strictly(value: Any) -> Any:
    """A field's value, without the None or the zero that Python sees where it is absent."""
    match narrow(value):
        case Choice(Has(operand, name), Sym(node) as held, None) if node == Select(operand, name):
            return held
        case Sym(Call("orValue", _, Select(operand, name, True) as counter)) if _is_counter(
            operand.type, name
        ):
            return Sym(_strict(counter))
        case Sym() as held:
            return Sym(held._whole())
        case Choice() | None:
            fix = "give it the field itself, as in `cel.awaited(spec.host)`"
            raise mismatch("kro can wait only for a field of the spec or of a resource", fix)
    return value


def _is_counter(parent: Type, name: str) -> bool:
    struct = parent.value if isinstance(parent, OptionalOf) else parent
    return isinstance(struct, Struct) and omitted_at_zero(struct, name) is not None


def _strict(node: Node) -> Node:
    if isinstance(node, Select | Index) and isinstance(node.type, OptionalOf):
        return replace(node, operand=_strict(node.operand), optional=False, type=node.type.value)
    return node


def import_text(
    run: Session,
    text: str,
    values: Mapping[str, Node],
    declared: Type | None,
    *,
    guarded: bool = True,
) -> Any:
    """`values` are the nodes that names in the text stand for."""
    node = _in_this_composition(run, _with_own_variables(parse(text)), values)
    facts, location = run.facts(), user_location()

    def check_all() -> Node:
        scope: dict[str, Type] = {each.id: each.variable.type for each in run.effects}
        scope |= {"schema": run.schema.type} | {name: v.type for name, v in values.items()}
        typed = check(node, scope, kro_version=run.settings.kro_version)
        _check_gate(run, typed)
        if guarded:
            guards.check_guards(typed, facts, {each.id: each.condition for each in run.effects})
        if (
            declared
            and typed.type != declared
            and incompatibility(typed.type, declared) is not None
        ):
            message = f"the expression gives {python_name(typed.type)}, not {python_name(declared)}"
            raise mismatch(message, "change `type=`, or convert the result")
        return typed

    def check_later() -> None:
        with run.problems.collecting(location):
            _namespace_names(run, check_all(), too_soon=True)

    known = {"schema", *values, *(each.id for each in run.effects)}
    if known.issuperset(free_names(node)):
        typed = _namespace_names(run, check_all())
    else:  # it names a resource that is declared further down
        run.deferred.append(check_later)
        typed = replace(node, type=declared or DYN)
    return _as_value(build.substitute(typed, values), declared)


def _as_value(node: Node, declared: Type | None) -> Any:
    if isinstance(node.type, OptionalOf):
        held = _as_value(build.method(node, "value", node.type.value), declared)
        return choose(build.method(node, "hasValue", build.TRUE.type), held, None)
    if str(node.type) in ("condition", "list(condition)"):  # no Python type stands for kro's own
        node = replace(node, type=DYN)
    if declared and isinstance(node.type, Dyn):
        node = replace(node, type=declared)
    if declared == build.TYPE_OF[float] != node.type:
        node = build.call("double", declared, node)
    return Sym(node)


def _with_own_variables(node: Node) -> Node:
    """A macro's variable must not capture an id in a value that is put inside it."""
    if not isinstance(node, Macro):
        return map_children(node, _with_own_variables)
    # Outermost first, or an inner macro's new name could capture an outer one's old.
    fresh = {name: build.fresh(DYN) for name in node.variables}
    args = (_with_own_variables(build.substitute(each, fresh)) for each in node.args)
    target = _with_own_variables(node.target)
    return build.macro(node.name, target, tuple(fresh.values()), node.type, *args)


def _in_this_composition(run: Session, node: Node, values: Mapping[str, Node]) -> Node:
    names = [name for name in free_names(node) if name not in values]
    if "schema" in names and len(run.callers) > 1:
        raise refuse(
            "CEL_SCHEMA_INLINED",
            "this composition is called inside another, whose spec `schema` would be",
            fix='pass the value as a part: `cel.expr(spec.name, " + ...")`',
        )
    if not run.prefix:
        return node
    return build.substitute(node, {name: Var(run.full_id(name)) for name in names})


def _check_gate(run: Session, node: Node) -> None:
    if not run.can_omit and any(isinstance(n, Call) and n.function == "omit" for n in walk(node)):
        fix = "use None in Python, or add the gate to `feature_gates` if kro has it on"
        raise refuse("KRO_TOO_OLD", "`omit()` needs the gate CELOmitFunction", fix=fix)


def _namespace_names(run: Session, node: Node, *, too_soon: bool = False) -> Node:
    """A Namespace is not in the RGD, so its name's expression stands for it."""
    match node:
        case Select(Select(Var(name), "metadata"), "name") | Var(name):
            if (found := run.find(name)) is not None and found.is_namespace:
                handle = handle_of(found)
                whole = isinstance(node, Var) or too_soon or found.loops
                return handle._whole() if whole else node_of(handle.metadata.name)
    return map_children(node, lambda child: _namespace_names(run, child, too_soon=too_soon))
