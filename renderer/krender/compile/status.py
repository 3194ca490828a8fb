"""The status that a composition returns, as kro's `schema.status`, or why kro cannot carry it."""

from __future__ import annotations

from typing import Any

from krender.authoring.compositions import Condition
from krender.authoring.models.fields import ModelField, model_fields
from krender.compile.resources import Graph
from krender.compile.static_types import as_kro_sees_it, openapi, statically
from krender.core.diagnostics import RenderError, refuse
from krender.expr.nodes import (
    Call,
    Entry,
    ListLiteral,
    Literal,
    MapLiteral,
    Node,
    Select,
    children,
    free_names,
    walk,
)
from krender.expr.types import DYN, STRING, ListOf, Scalar, Struct
from krender.trace import attributes, build, comparisons, runs
from krender.trace.fitting import Fitter, as_node
from krender.trace.graph import HOISTED_NAME, MEANT_CONSTANT, ONE_BY_ONE
from krender.trace.reading import cases, narrow, type_name
from krender.trace.state import decide
from krender.trace.values import Run, Sym, mismatch

_CONDITION = Scalar("condition")
_SPEC_IN_STATUS = (0, 9, 3)


class Status:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.run = graph, graph.run
        self.types: dict[str, Any] = {}  # by dotted path, the schema that kro will infer

    def compile(self, model: type, returned: Any, location: Any) -> dict[str, Any]:
        def checked(each: Any) -> Any:
            if each is None or attributes.class_of(each) is not model:
                message = f"the composition returns {type_name(each)}, not {model.__name__}"
                raise mismatch(message, f"end each path with `return {model.__name__}(...)`")
            return each

        self.location = location
        return self.fields(model, cases(checked, returned, none=True), "")

    def fields(self, model: type, value: Any, parent: str) -> dict[str, Any]:
        made = {}
        for name, field in model_fields(model).items():
            path = f"{parent}{field.name}"
            with self.run.problems.collecting(self.location):
                held = attributes.attribute(value, name)
                if (tree := self.field(field, held, path)) not in (None, {}, []):
                    made[field.name] = tree
        return made

    def field(self, field: ModelField, value: Any, path: str) -> Any:
        type_ = field.shape.type
        if path == "state":
            raise _refusal(
                "STATUS_OVERWRITTEN", path, "kro overwrites it with its own", "rename it"
            )
        if path == "conditions":
            return self.conditions(type_, value)
        if isinstance(type_, Struct) and type_.model and _is_always_made_here(value):
            return self.fields(type_.model, value, f"{path}.")
        if isinstance(value, Sym) and getattr(value._node, "function", None) == ONE_BY_ONE:
            return self.one_by_one(children(value._node)[0], path)
        fitter = Fitter()
        present, content = fitter.fit(value, type_, f"status.{path}")
        fitter.problems.raise_errors()
        if present == build.FALSE:
            return None
        traced = build.ternary(present, as_node(content, type_), build.call("omit", DYN))
        self.run.check_reads(traced, [])
        self.check_carried(path, traced)
        node = statically(self.run, self.graph.final(as_node(content, type_)), type_)
        if present != build.TRUE:
            return build.optional(self.graph.final(present), node)
        seen = type_ if build.is_simple_type(type_) else as_kro_sees_it(self.run, node)
        if schema := openapi(seen):
            self.types[path] = schema
        return self.reading_something(node)

    def one_by_one(self, node: Node, path: str) -> Any:
        parts: Any = children(node)
        if parts and not any(getattr(each, "optional", False) for each in parts):
            if isinstance(node, ListLiteral):
                return [self.one_by_one(each.value, path) for each in parts]
            if isinstance(node, MapLiteral) and all(type(x.key) is Literal for x in parts):
                return {each.key.value: self.one_by_one(each.value, path) for each in parts}
        self.run.check_reads(node, [])
        self.check_carried(path, node)
        return self.reading_something(self.graph.final(node))

    def reading_something(self, node: Node) -> Node:
        """kro refuses a status field that reads neither a resource nor the instance."""
        name = Select(Select(self.run.schema, "metadata"), "name", type=STRING)
        return node if free_names(node) else build.mentioning(name, node)

    def check_carried(self, path: str, node: Node) -> None:
        calls = {each.function for each in walk(node) if isinstance(each, Call)}
        names, too_old = set(free_names(node)), self.run.settings.kro_version < _SPEC_IN_STATUS
        if HOISTED_NAME in calls and (
            not _reads_beside_namespaces(node) or (too_old and names <= {"schema"})
        ):
            raise _refusal(
                "HOIST_WEAKENED_STATUS_FIELD",
                path,
                "it is only the name of a Namespace, which is rendered beside the RGD, "
                "so it would say nothing of the cluster",
                "read it from a resource inside, as in `app.metadata.namespace`",
            )
        if not names and MEANT_CONSTANT not in calls:
            fix = "read it from a resource; if a constant is meant, write `cel.constant(value)`, "
            raise _refusal(
                "STATUS_CONSTANT", path, "it is a constant", fix + "on kro 0.9.3 or later"
            )
        if "schema" in names or not names:
            self.require_recent_kro(path, "STATUS_SPEC_ONLY", "it reads the spec or is a constant")

    def require_recent_kro(self, path: str, code: str, why: str) -> None:
        if self.run.settings.kro_version < _SPEC_IN_STATUS:
            fix = 'read it from a resource, or set `kro_version = "0.9.3"`'
            raise _refusal(code, path, f"{why}, which needs kro 0.9.3", fix)

    def conditions(self, type_: Any, value: Any) -> list[Node]:
        if not (isinstance(type_, ListOf) and getattr(type_.item, "model", None) is Condition):
            fix = "rename it, or declare it as `list[krender.Condition]`"
            raise _refusal("STATUS_OVERWRITTEN", "conditions", "kro keeps it for conditions", fix)
        parts = [] if narrow(value) is None else runs.parts_of(value)
        if parts:
            self.require_recent_kro("conditions", "STATUS_OVERWRITTEN", "it has the author's own")
        kinds = [
            part.type for part in parts if not isinstance(part, Run) and isinstance(part.type, str)
        ]
        for kind in (each for each in kinds if kinds.count(each) > 1):
            fix = "give each condition its own type"
            raise _refusal("DUPLICATE_CONDITION", "conditions", f"`{kind}` is in it twice", fix)
        nodes = [
            runs.rows([part], _condition, _CONDITION)
            if isinstance(part, Run)
            else _condition(part)[1]
            for part in parts
        ]
        for node in nodes:
            self.run.check_reads(node, [])
        return [self.reading_something(self.graph.final(node)) for node in nodes]


def _is_always_made_here(model: Any) -> bool:
    """Field by field, one that is None would come out as `{}`."""
    is_none = comparisons.truth(comparisons.compare("is", model, None))
    return not isinstance(narrow(model), Sym) and is_none == build.FALSE


def _condition(condition: Any, _: object = ()) -> tuple[Node, Node]:
    def word(status: Any) -> Any:
        if status is None:
            return "Unknown"
        return Sym(build.ternary(comparisons.truth(status), "True", "False"))

    if isinstance(condition, Sym) and condition._node.type == DYN and _is_raw(condition._node):
        return build.TRUE, condition._node
    fitter, entries = Fitter(), []
    for name in ("type", "status", "reason", "message"):
        value = getattr(condition, name)
        given = cases(word, value, none=True) if name == "status" else value
        present, content = fitter.fit(given, STRING, f"status.conditions.{name}")
        if decide(present) is not False:
            entries.append(
                Entry(Literal(name), build.ternary(present, as_node(content, STRING), ""))
            )
    fitter.problems.raise_errors()
    return build.TRUE, build.call("runtime.newCondition", _CONDITION, build.map_of(entries, STRING))


def _is_raw(node: Node) -> bool:
    """Whether `cel.expr` has made the condition itself."""
    return any(isinstance(x, Call) and x.function == "runtime.newCondition" for x in walk(node))


def _reads_beside_namespaces(node: Node) -> bool:
    if isinstance(node, Call) and node.function == HOISTED_NAME:
        return False
    if not children(node):
        return any(not name.startswith("_") for name in free_names(node))
    return any(map(_reads_beside_namespaces, children(node)))


def _refusal(code: str, path: str, why: str, fix: str) -> RenderError:
    message = f"kro cannot carry the status field `{path}`: {why}"
    return refuse(code, message, fix=fix, path=f"status.{path}")
