"""The options that every resource takes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from krender.authoring.handles import ResourceHandle
from krender.authoring.templates import Draft
from krender.core import keys
from krender.core.diagnostics import RenderError, refuse, suggest
from krender.expr.nodes import Literal, Node, Select, Ternary, Var, free_names
from krender.expr.types import STRING, Struct
from krender.trace import build, calls, comparisons, mappings, runs, strings
from krender.trace.fitting import Fitter, as_node
from krender.trace.graph import SELF, Resource
from krender.trace.places import choose, or_default, when
from krender.trace.reading import cases, type_name
from krender.trace.state import decide
from krender.trace.values import Each, Sym, When, is_function, mismatch
from krender.validation.deletion_policy import policy_problem

NAMES = ("ready_when", "include_when", "depends_on", "deletion_policy")


def refuse_unknown(given: Mapping[str, Any], known: tuple[str, ...] = ()) -> None:
    for name in given:
        if name not in NAMES:
            fix = suggest(name, (*known, *NAMES))
            raise refuse("UNKNOWN_ARGUMENT", f"there is no argument `{name}`", fix=fix)


def condition(include_when: Any) -> Node:
    if include_when is True:
        return build.TRUE
    if is_function(include_when):
        raise mismatch("`include_when` takes a condition, not a function", "drop the `lambda:`")
    if isinstance(include_when, (str, list, tuple)):
        fix = "write the condition in Python, joined by `and`, or with `cel.expr(..., type=bool)`"
        raise mismatch(f"`include_when` takes a condition, not a {type_name(include_when)}", fix)
    return comparisons.truth(include_when)


def _bad_readiness(id_: str, message: str, fix: str) -> RenderError:
    return refuse("INVALID_READY_WHEN", message, fix=fix, path=f"{id_}.ready_when")


def readiness(resource: Resource, ready_when: Any) -> Node | None:
    if ready_when is None:
        return None
    id_ = resource.id
    if resource.is_namespace:
        raise _bad_readiness(
            id_, "kro does not manage a Namespace, and cannot wait for it", "remove it"
        )
    if not is_function(ready_when):
        raise _bad_readiness(id_, "`ready_when` takes a function", "write `lambda self: ...`")
    if getattr(ready_when, "__module__", "") == "krender.authoring.simple":
        return _default_test(ready_when, resource.kind.type)
    result = calls.apply(ready_when, Sym(Var(SELF, type=resource.kind.type), observed=True))
    test = comparisons.truth(result)
    if test == build.FALSE or isinstance(result, str):
        raise _bad_readiness(id_, "this does not depend on the object", "return a test on `self`")
    if others := [name for name in free_names(test) if name != SELF]:
        what = {"schema": "the spec"}.get(others[0], f"`{others[0]}`")
        raise _bad_readiness(
            id_,
            f"kro lets `ready_when` read only its own object, and this reads "
            f"{'an item of the loop' if others[0].startswith('%') else what}",
            "read the value back from the object, as in `self.spec.replicas`",
        )
    return None if test == build.TRUE else test


@cache
def _default_test(rule: Callable[[Any], Any], kind: Struct) -> Node:
    """A short form's rule reads only its own object, so every resource can share the result."""
    return comparisons.truth(rule(Sym(Var(SELF, type=kind), observed=True)))


def add_dependencies(draft: Draft, depends_on: Any) -> None:
    """kro orders by references alone, so each dependency is read in an annotation."""
    if type(depends_on) is tuple and not depends_on:
        return
    given = [depends_on] if isinstance(depends_on, Sym) else depends_on
    pieces = [cases(_mention, each, none=True) for each in _members(runs.parts_of(given))]
    if pieces := [each for each in pieces if not isinstance(each, str)]:
        if draft.is_namespace:
            message = "a Namespace is applied before the graph, and can wait for nothing in it"
            raise refuse("INVALID_DEPENDENCY", message, fix="remove `depends_on`", path=draft.id)
        draft.annotate(keys.DEPENDS_ON, strings.METHODS["join"](",", pieces))


def _members(parts: runs.Parts) -> list[Any]:
    found: list[Any] = []
    for part in parts:
        if isinstance(part, When):
            found.extend(choose(part._test, each, None) for each in _members(part._items))
        elif isinstance(part, Each):
            whole = isinstance(part._source, Var) and not part._source.name.startswith("%")
            found.extend([Sym(part._source)] if whole else runs.leaves([part]))
        else:
            found.extend(_members(runs.parts_of(part)) if isinstance(part, list) else [part])
    return found


def _mention(target: Any) -> Any:
    match target:
        case None | []:
            return ""
        case ResourceHandle(_resource=resource) if resource.is_namespace:
            return ""  # it is there before any instance
        case ResourceHandle(_resource=resource) if resource.loops:
            return choose(resource.condition, _mention(Sym(resource.variable)), "")
        case ResourceHandle(Var() as node, _exists=exists):
            name = Sym(Select(Select(node, "metadata"), "name", type=STRING))
            return name if decide(exists) else choose(exists, name, "")
        case Sym(Var(name) as node) if not name.startswith("%") and name != "schema":
            # The same text whatever the size, so that a new item changes no dependant.
            return Sym(build.mentioning(node, build.literal(name)))
    raise refuse(
        "INVALID_DEPENDENCY",
        f"`depends_on` takes handles, not a {type_name(target)}",
        fix="pass what the resource's declaration returned, or `collection(id)`",
    )


def _bad_policy(draft: Draft, code: str, message: str, fix: str) -> RenderError:
    return refuse(code, message, fix=fix, path=f"{draft.id}.deletion_policy")


def add_deletion_policy(draft: Draft, policy: Any) -> None:
    policy = _take_policy(draft, policy)
    if policy is None:
        return
    fitter = Fitter()
    node = as_node(fitter.required(or_default(policy, "Delete"), STRING, draft.id), STRING)
    possible = {None} if fitter.problems.found else _possible_values(node)
    if draft.is_namespace:
        possible -= {"Orphaned"}  # kro never deletes a hoisted Namespace
    owners = comparisons.truth(or_default(draft.metadata.get("ownerReferences"), None))
    owned = decide(build.every(owners, comparisons.equal(Sym(node), "Orphaned"))) is not False
    if found := policy_problem(possible, owned, draft.run.settings):
        raise _bad_policy(draft, found.code, found.message, found.fix)
    if "Orphaned" in possible:  # deleting is kro's default, and 0.9.4 rejects the annotation
        draft.annotate(keys.DELETION_POLICY, Sym(node))


def _take_policy(draft: Draft, option: Any) -> Any:
    """The raw annotation counts as the option."""
    if draft.metadata.get("annotations") is None:
        return option
    pairs = draft.pairs("annotations")

    def is_policy(pair: Any) -> bool:
        return isinstance(pair[0], str) and pair[0] == keys.DELETION_POLICY

    written = runs.map_parts(pairs, lambda pair: [pair] * is_policy(pair))
    if not written:
        return option
    if option is not None:
        message = "the deletion policy is given twice, as an option and as an annotation"
        raise _bad_policy(draft, "INVALID_DELETION_POLICY", message, "keep only the option")
    others = runs.map_parts(pairs, lambda pair: when(build.literal(not is_policy(pair)), [pair]))
    draft.metadata["annotations"] = mappings.from_pairs(others) or None
    return mappings.get(mappings.from_pairs(written), keys.DELETION_POLICY)


def _possible_values(node: Node) -> set[object]:
    match node:
        case Literal(value):
            return {value}
        case Ternary(_, then, otherwise):
            return _possible_values(then) | _possible_values(otherwise)
    if getattr(node, "function", None) == "orValue":
        held = getattr(node.target.type.value, "choices", ())  # type: ignore[attr-defined]
        return {*(held or [None]), *_possible_values(node.args[0])}  # type: ignore[attr-defined]
    return set(getattr(node.type, "choices", ()) or [None])
