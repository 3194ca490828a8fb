"""Runs a composition's function: on its own, or inside another."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from types import FunctionType
from typing import TYPE_CHECKING, Any

from krender.authoring.models.fields import model_fields, model_type
from krender.authoring.models.values import fill
from krender.core.diagnostics import Diagnostic, RenderError, refuse
from krender.core.options import Settings
from krender.expr.nodes import Select, Var
from krender.expr.types import INT, STRING, ListOf, MapOf, Member, Struct
from krender.load.hook import REWRITTEN
from krender.schemas.catalog import Catalog
from krender.trace import attributes, build, calls, mappings, runs
from krender.trace.fitting import Fitter, as_node
from krender.trace.own_metadata import AuthorsEntries
from krender.trace.reading import cases, read, type_name
from krender.trace.session import Session, session
from krender.trace.values import Each, Sym, is_irregular, mismatch

if TYPE_CHECKING:
    from krender.authoring.compositions import Composition


class _OwnMetadata(Sym):
    __slots__ = ()

    def _member(self, name: str) -> Any:
        members = self._node.type.members  # type: ignore[attr-defined]
        if name == "namespace" and name not in members:
            message = "an instance of a cluster-scoped composition has no namespace"
            raise refuse("UNKNOWN_FIELD", message, fix="take the namespace from the spec")
        if name not in members:
            return None
        node = Select(self._node, name, type=members[name].type)
        return AuthorsEntries(node) if isinstance(node.type, MapOf) else Sym(node)


class _Instance(Sym):
    __slots__ = ()

    def _member(self, name: str) -> Any:
        type_ = self._node.type.members[name].type  # type: ignore[attr-defined]
        if name == "metadata":
            return _OwnMetadata(Select(self._node, name, type=type_))
        return Sym(Select(self._node, name, type=model_type(type_.model)))


def own_instance(run: Session) -> Any:
    return _Instance(run.schema)


def new_session(comp: Composition[Any, Any], settings: Settings, catalog: Catalog) -> Session:
    texts = ("name", "namespace", "uid") if comp.namespaced else ("name", "uid")
    metadata = {name: Member(STRING, required=True) for name in texts}
    metadata |= {name: Member(MapOf(STRING)) for name in ("labels", "annotations")}
    metadata["generation"] = Member(INT, required=True)
    members = {
        "apiVersion": Member(STRING, required=True),
        "kind": Member(STRING, required=True),
        "metadata": Member(Struct("Metadata", lambda: metadata), required=True),
        "spec": Member(replace(comp.spec_with_bindings, model=comp.spec), required=True),
    }
    schema = Var("schema", type=Struct("schema", lambda: members))
    return Session(settings, catalog, schema, comp.namespaced)


def run_function(comp: Composition[Any, Any], run: Session) -> Any:
    """The status that the function returns. The session must be running."""
    instance = own_instance(run)
    try:
        status = _call(comp, run, instance.spec, instance.metadata)
    except RenderError:
        if run.refusal is None:
            raise
    except Exception as error:
        if run.refusal is None and run.is_divided:
            raise _raised_sometimes(error) from error
        if run.refusal is None:
            raise
    if run.refusal is not None or run.layers:
        raise run.left_open()
    return status


def _raised_sometimes(error: Exception) -> RenderError:
    from krender.load.failures import failure

    (diagnostic,) = failure(error).diagnostics
    if not re.search(r"\braise\b", diagnostic.source_line()):
        return RenderError(diagnostic)
    return RenderError(
        Diagnostic(
            "CONDITIONAL_EXCEPTION",
            f"this raises {type(error).__name__} for some instances only, and kro cannot raise",
            'refuse such a spec with `Field(validation="...")`, bounds or a Literal type',
            diagnostic.location,
        )
    )


def call_user(function: Callable[..., Any], *args: Any) -> Any:
    own = getattr(function, "__module__", "").startswith("krender.")
    if (
        isinstance(function, FunctionType)
        and not own
        and function.__code__.co_filename not in REWRITTEN
    ):
        raise refuse(
            "NOT_REWRITTEN",
            f"`{function.__name__}` was loaded without krender's import hook, "
            "so its `if` and `is None` would be settled too soon",
            fix="load its file through `render` or pytest, and wrap it in no installed decorator",
        )
    return calls.apply(function, *args)


def _call(comp: Composition[Any, Any], run: Session, spec: Any, meta: Any) -> Any:
    if comp in run.callers:
        chain = " -> ".join(each.definition.kind for each in [*run.callers, comp])  # type: ignore[attr-defined]
        message = f"a composition contains itself: {chain}"
        raise refuse("DEPENDENCY_CYCLE", message, fix="take one of them out")
    run.callers.append(comp)
    try:
        return call_user(comp.function, *((spec, meta) if comp.takes_metadata else (spec,)))
    finally:
        run.callers.pop()


def survey(comp: Composition[Any, Any], outer: Session) -> Session:
    """The composition's own run, to learn its artifacts and whether it has Namespaces."""
    run = new_session(comp, outer.settings, outer.catalog)
    run.callers = list(outer.callers)
    with run.running():
        run_function(comp, run)
    return run


def as_model(comp: Composition[Any, Any], spec: Any) -> Any:
    def checked(each: Any) -> Any:
        if not issubclass(attributes.class_of(each), comp.spec):
            name = comp.spec.__name__
            message = f"{comp.definition.kind} takes a {name}, not a {type_name(each)}"
            raise mismatch(message, f"write `{name}(...)`")
        return each

    return cases(checked, spec)


def inline(comp: Composition[Any, Any], spec: Any, meta: Any, id_: str | None) -> Any:
    run = session("calling a composition")
    outer, prefix = run.prefix, run.prefix if id_ is None else run.full_id(id_)
    given = cases(_with_symbolic_lists, as_model(comp, spec))
    run.prefix = prefix
    try:
        return _call(comp, run, given, own_instance(run).metadata if meta is None else meta)
    finally:
        run.prefix = outer


def _with_symbolic_lists(value: Any) -> Any:
    """A loop over a field declares each id once, whether the caller's list is constant or not."""
    if not hasattr(type(value), "model_fields"):
        return value

    def field(held: Any, type_: Any) -> Any:
        if isinstance(type_, ListOf) and isinstance(held, list):
            fitted = Fitter().required(held, type_, "spec")
            variable = build.fresh(type_.item)
            source = replace(as_node(fitted, type_), type=type_)
            return [Each(variable, source, [read(variable)])]
        if isinstance(type_, MapOf) and isinstance(held, dict) and not is_irregular(held):
            if not held:
                return Sym(build.map_of([], type_.value)) if build.is_simple_type(type_) else held
            return mappings.from_pairs([runs.as_one_run(mappings.items(held))])
        return _with_symbolic_lists(held)

    made = object.__new__(type(value))
    fields = model_fields(type(value)).items()
    fill(made, {name: field(getattr(value, name), each.shape.type) for name, each in fields})
    return made
